"""How sure a model was of its answer, from the log-probabilities of its tokens."""

import json
import math
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from pydantic import BaseModel, Field


class Token(BaseModel):
    token: str
    logprob: float = Field(le=1e-3)  # rounding may put it just above 0
    top_logprobs: "list[Token] | None" = None

    @property
    def chance(self) -> float:
        return min(1.0, math.exp(self.logprob))


def confidence_in(tokens: Sequence[Token], field: str, names: Collection[str]) -> float:
    """The probability of the tokens that spell the field's value. Layout does not count.

    A server may give the chances from before the schema ruled tokens out. So within a label's
    name, a token is weighed only against those that would have led to another label.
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
