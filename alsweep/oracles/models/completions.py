"""What a chat server sends back, and how sure the model was of its answer."""

import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

T = TypeVar("T")


class Token(BaseModel):
    token: str
    logprob: float = Field(le=1e-3)  # rounding may put it just above 0
    top_logprobs: "list[Token] | None" = None

    @property
    def chance(self) -> float:
        return min(1.0, math.exp(self.logprob))


_TOKENS = TypeAdapter(list[Token])
_MESSAGE = ("choices", 0, "message")


@dataclass(frozen=True)
class Completion:
    """The JSON of a response. Any part of it may be missing or malformed."""

    body: Any

    @classmethod
    def of(cls, text: str | bytes) -> "Completion":
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError):
            return cls(None)

    @property
    def error(self) -> str:
        return self._at(str, "error", "message") or str(self._at(object, "error") or "")

    @property
    def error_status(self) -> int | None:
        """A gateway may answer 200, and put the status of the server behind it here."""
        code = self._at(int, "error", "code")
        return code if code in range(400, 600) else None

    @property
    def has_message(self) -> bool:
        return self.is_refusal or self._at(dict, *_MESSAGE) is not None

    @property
    def content(self) -> str:
        """Without the reasoning that some servers leave in front of the answer."""
        parts = range(len(self._at(list, *_MESSAGE, "content") or ()))
        texts = (self._at(str, *_MESSAGE, "content", part, "text") or "" for part in parts)
        content = self._at(str, *_MESSAGE, "content") or "".join(texts)
        return content if content.lstrip().startswith("{") else content.rpartition("</think>")[2]

    @property
    def is_refusal(self) -> bool:
        return bool(self._at(str, *_MESSAGE, "refusal")) or self._finish_reason == "content_filter"

    @property
    def was_cut_off(self) -> bool:
        return self._finish_reason == "length"

    @property
    def tokens_in(self) -> int:
        """0 if the server does not say."""
        return self._count("prompt")

    @property
    def tokens_out(self) -> int:
        """Some servers show a model's reasoning only in the total."""
        rest = self._count("total") - self.tokens_in if self.tokens_in else 0
        return max(self._count("completion"), rest)

    @property
    def model(self) -> str:
        return self._at(str, "model") or ""

    @property
    def tokens(self) -> list[Token]:
        """Empty, unless the server gave a log-probability for each."""
        try:
            return _TOKENS.validate_python(self._at(list, "choices", 0, "logprobs", "content"))
        except ValidationError:
            return []

    @property
    def _finish_reason(self) -> str | None:
        return self._at(str, "choices", 0, "finish_reason")

    def _count(self, kind: str) -> int:
        return max(0, self._at(int, "usage", f"{kind}_tokens") or 0)

    def _at(self, kind: type[T], *path: str | int) -> T | None:
        """What lies at the end of the path, if that is of this kind."""
        value = self.body
        try:
            for step in path:
                value = value[step]
        except (LookupError, TypeError):
            return None
        return value if isinstance(value, kind) else None


def confidence_in(tokens: Sequence[Token], field: str, names: Collection[str]) -> float:
    """The probability of the tokens that spell the field's value. Layout does not count.

    Some servers report probabilities from before the schema ruled tokens out. So within a label's
    name, each is renormalised over the token and the alternatives that begin another label.
    """
    text = "".join(each.token for each in tokens)
    value = re.match(rf'(?s).*"{field}"\s*:\s*"?(.*?)"?\s*\}}[^}}]*$', text)
    first, last = value.span(1) if value else (0, len(text))
    quoted = [json.dumps(name, ensure_ascii=False) for name in names]
    labels = list(re.finditer("|".join(map(re.escape, quoted)), text))

    def rivals(token: Token, start: int, label: re.Match[str]) -> Iterator[Token]:
        for other in token.top_logprobs or ():
            begun = (text[:start] + other.token)[label.start() :]
            leads_to = [name for name in quoted if name[: len(begun)] == begun[: len(name)]]
            if leads_to and label[0] not in leads_to:
                yield other

    confidence = 1.0
    for token, end in zip(tokens, accumulate(len(each.token) for each in tokens), strict=True):
        start, among = end - len(token.token), 1.0
        if end <= first or last <= start or token.token.isspace():
            continue
        label = next((at for at in labels if at.start() + 1 < end and start < at.end() - 1), None)
        if label and any(other.token == token.token for other in token.top_logprobs or ()):
            among = token.chance + sum(rival.chance for rival in rivals(token, start, label))
        confidence *= token.chance and token.chance / among
    return round(confidence, 6)
