"""The WNUT 2017 corpus of emerging entities, in its makers' layout."""

from dataclasses import dataclass
from pathlib import Path

from alsweep.data.corpus import Corpus, Item
from alsweep.data.credits import CREDITS
from alsweep.data.ids import ContentIds
from alsweep.data.published import locate, published_text

FILES = {
    "pool": "wnut17train.conll",
    "dev": "emerging.dev.conll",
    "test": "emerging.test.annotated",
}


@dataclass(frozen=True)
class Wnut17:
    path: Path

    def load(self) -> Corpus:
        ids = ContentIds()
        splits: dict[str, list[Item]] = {}
        for split, name in FILES.items():
            splits[split] = []
            text = published_text(locate("wnut17", self.path, name)).replace("\n\t\n", "\n\n")
            for block in text.strip().split("\n\n"):
                tokens, tags = zip(*(line.split("\t") for line in block.split("\n")), strict=True)
                sentence = " ".join(tokens)
                splits[split].append(Item(ids.next(sentence), sentence, tags, tokens))
        return Corpus("tagging", splits, notes=[CREDITS["wnut17"]])
