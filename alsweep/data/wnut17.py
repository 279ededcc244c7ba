"""The WNUT 2017 corpus of emerging entities, in its makers' layout."""

from dataclasses import dataclass, replace
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.tasks import TAGGING
from alsweep.data.download import CREDITS
from alsweep.data.file.rows import RowReader
from alsweep.data.formats.conll import read_conll
from alsweep.data.formats.decoding import read_text
from alsweep.data.named import locate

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
            sentences = read_conll(read_text(locate("wnut17", self.path, name)))
            reader = RowReader(sentences, TAGGING, "tokens", "tags")
            items = filter(None, (reader.read(record).item for record in sentences.records))
            splits[split] = [replace(item, id=ids.next(item.text)) for item in items]
        return Corpus(TAGGING, splits, notes=[CREDITS["wnut17"]])
