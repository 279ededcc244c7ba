"""An item of a corpus, and ids for items that come without one."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

Labels: TypeAlias = tuple[str, ...]  # one for each word of a sentence, or those of a document


@dataclass(frozen=True, slots=True)
class Item:
    id: str  # unique in the corpus; journals name the item by it
    text: str
    labels: Labels | None  # None only in a pool that is still to be labelled
    tokens: tuple[str, ...] | None = None  # a sentence's words; None for a document
    topic: str | None = None
    opinions: tuple[Labels, ...] = ()  # what single annotators said, where that is known


class ContentIds:
    """Names items by their text, so that sorting a file or adding to it renames nothing."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def next(self, text: str) -> str:
        name = content_name(text)
        self._uses[name] += 1
        return self.nth(name, self._uses[name])

    @staticmethod
    def nth(name: str, use: int) -> str:
        return name if use == 1 else f"{name}-{use}"


def content_name(text: str) -> str:
    # The letter keeps a spreadsheet from taking an id such as 12e4 for a number.
    return "t" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:10]
