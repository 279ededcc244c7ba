"""The AURC corpus of argument units, in its makers' layout."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item, Labels
from alsweep.core.spans import Span, split_words, tags_of, word_spans
from alsweep.core.tasks import TAGGING
from alsweep.data.download import CREDITS
from alsweep.data.formats.record import Record
from alsweep.data.named import locate, published_rows

_SPLITS = {"Train": "pool", "Dev": "dev", "Test": "test"}


@dataclass(frozen=True)
class Aurc:
    path: Path
    domain: Literal["in", "cross"] = "in"

    def load(self) -> Corpus:
        data = locate("aurc", self.path, "AURC_DATA.tsv")
        split_of = self._splits(locate("aurc", data.parent, "AURC_DOMAIN_SPLITS.tsv"))
        splits: dict[str, list[Item]] = {split: [] for split in _SPLITS.values()}
        unused = 0
        for row in published_rows(data, ["sentence_hash", "sentence", "merged_segments"]):
            if split := split_of.get(row.fields.get("sentence_hash", "")):
                splits[split].append(_item(row))
            else:
                unused += 1
        skipped = {f"in no {self.domain}-domain split": unused} if unused else {}
        return Corpus(TAGGING, splits, skipped=skipped, notes=[CREDITS["aurc"]])

    def _splits(self, path: Path) -> dict[str, str]:
        column = "In-Domain" if self.domain == "in" else "Cross-Domain"
        return {
            row.fields["sentence_hash"]: _SPLITS[row.fields[column]]
            for row in published_rows(path, ["sentence_hash", column])
            if row.fields.get(column) in _SPLITS
        }


def _item(row: Record) -> Item:
    text = row.fields.get("sentence", "")
    if not (words := split_words(text)):
        raise row.error(
            "the sentence is empty. AURC's makers publish labels without text, which their "
            "download.sh fills in; `alsweep data download aurc` gives the steps."
        )
    if "merged_segments" not in row.fields:
        raise row.error("merged_segments is empty. Download the file again.")
    workers = [cell for name, cell in row.fields.items() if name.startswith("ANNOTATOR_")]
    return Item(
        id=row.fields["sentence_hash"],
        text=text,
        labels=_tags(row.fields["merged_segments"], words),
        tokens=tuple(word.label for word in words),
        topic=row.fields.get("topic"),
        opinions=tuple(_tags(cell, words) for cell in workers),
    )


def _tags(cell: str, words: list[Span]) -> Labels:
    places = re.findall(r"\((\d+),(\d+)\)", cell)
    stances = re.findall(r"pro|con", cell)
    # Not strict: one worker's cell has a span without a stance, which then counts as no argument.
    spans = [
        Span(int(start), int(start) + int(length), stance)
        for (start, length), stance in zip(places, stances, strict=False)
    ]
    return tags_of(word_spans(words, spans), len(words), bio=False, outside="non")
