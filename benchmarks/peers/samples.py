"""Samples of the named corpora, small enough to encode on a laptop."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.words import first_words
from alsweep.data.named import Document, NamedDocuments


@dataclass(frozen=True)
class Sample:
    """The start of the pool and of the test set, both of which a named corpus has shuffled."""

    of: Any
    pool: int
    test: int
    words: int | None = None  # kept of each text; None keeps all

    def load(self) -> Corpus:
        whole = self.of.load()
        splits = {
            split: [self._cut(item) for item in whole.splits[split][:size]]
            for split, size in (("pool", self.pool), ("test", self.test))
        }
        return replace(whole, splits=splits, notes=[*whole.notes, "A subset."])

    def _cut(self, item: Item) -> Item:
        return replace(item, text=first_words(item.text, self.words)) if self.words else item


class WebGenres(NamedDocuments):
    """The sentences of UD English EWT's dev set, each labelled with the genre that it is from."""

    def credit(self) -> str:
        return "UD English EWT (Silveira et al. 2014), CC BY-SA 4.0."

    def documents(self) -> Iterator[Document]:
        sentence = r"^# sent_id = (\w+)-.*\n(?:#.*\n)*?# text = (.*)"
        for genre, text in re.findall(sentence, self.path.read_text("utf-8"), re.MULTILINE):
            yield Document(text, genre)
