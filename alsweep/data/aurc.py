"""The AURC corpus of argument units, in its makers' layout."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from alsweep.data.corpus import Corpus, Item, Labels
from alsweep.data.spans import Span, split_words, tags_of, word_spans

_SPLITS = {"Train": "pool", "Dev": "dev", "Test": "test"}


@dataclass(frozen=True)
class Aurc:
    path: Path
    domain: Literal["in", "cross"] = "in"

    def load(self) -> Corpus:
        column = "In-Domain" if self.domain == "in" else "Cross-Domain"
        split_of = {
            row["sentence_hash"]: _SPLITS.get(row[column])
            for row in _rows(self.path / "AURC_DOMAIN_SPLITS.tsv")
        }
        splits: dict[str, list[Item]] = {split: [] for split in _SPLITS.values()}
        for row in _rows(self.path / "AURC_DATA.tsv"):
            if split := split_of[row["sentence_hash"]]:
                splits[split].append(_item(row))
        return Corpus("tagging", splits)


def _rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def _item(row: dict[str, str]) -> Item:
    words = split_words(row["sentence"])
    cells = [cell for name, cell in row.items() if name.startswith("ANNOTATOR_") and cell]
    return Item(
        id=row["sentence_hash"],
        text=row["sentence"],
        labels=_tags(row["merged_segments"], words),
        tokens=tuple(word.label for word in words),
        topic=row["topic"],
        opinions=tuple(_tags(cell, words) for cell in cells),
    )


def _tags(cell: str, words: list[Span]) -> Labels:
    places = re.findall(r"\((\d+),(\d+)\)", cell)
    stances = re.findall(r"pro|con", cell)
    spans = [
        Span(int(start), int(start) + int(length), stance)
        for (start, length), stance in zip(places, stances, strict=True)
    ]
    return tags_of(word_spans(words, spans), len(words), bio=False, outside="non")
