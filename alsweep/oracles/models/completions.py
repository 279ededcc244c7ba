"""What a chat server sends back. Any part of it may be missing or malformed."""

from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from alsweep.oracles.models.confidence import Token

T = TypeVar("T")

_TOKENS = TypeAdapter(list[Token])


@dataclass(frozen=True)
class Completion:
    body: Any

    @property
    def content(self) -> str:
        return self._at(str, "choices", 0, "message", "content") or ""

    @property
    def was_cut_off(self) -> bool:
        return self._at(str, "choices", 0, "finish_reason") == "length"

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
