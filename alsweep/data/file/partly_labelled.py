"""The files of a real project, in which some rows may have labels already."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from alsweep.core.items import Item
from alsweep.core.spans import OUTSIDE
from alsweep.data.file.assembly import by_split, with_ids
from alsweep.data.file.columns import find_column, listed
from alsweep.data.file.doubts import Doubts
from alsweep.data.file.raw_items import ItemReader, RawItem
from alsweep.data.file.source import File
from alsweep.data.file.usable import usable
from alsweep.data.formats.record import Contents, is_blank
from alsweep.utils.errors import InputError

_BLANK = "A blank cell counts as not yet labelled. Write [] in those to which no label applies"


@dataclass(frozen=True)
class PartlyLabelled(File):
    """Rows without a label stay in the pool. Ids are unique only within each file."""

    needs_label_column: bool = True  # whether some file must have the one that is named

    def readers(self, files: Sequence[Contents], doubts: Doubts) -> list[ItemReader]:
        named = listed(self.label_column)
        is_lacking = named and not any(find_column(file, named[0]) for file in files)
        if is_lacking and not self.needs_label_column:
            return replace(self, label_column=None).readers(files, doubts)
        return super().readers(files, doubts)

    def _given(self, contents: Contents, setting: str) -> list[str]:
        """Bare texts may come beside a table, whose columns the settings name."""
        is_bare = len(contents.columns) == 1 or list(contents.columns) == ["text", "label"]
        return [] if is_bare else super()._given(contents, setting)

    def _raw_items(
        self, reader: ItemReader, given: str | None, skipped: Counter[str]
    ) -> list[RawItem]:
        raw_items = super()._raw_items(reader, given, skipped)
        marks_nothing = not any({*(raw.item.labels or ())} - {OUTSIDE} for raw in raw_items)
        for place, raw in enumerate(raw_items):
            if raw.split != "pool" or raw.item.labels is None:
                continue
            if not marks_nothing:
                if not _is_left_blank(raw, reader.label_column or ""):
                    continue
                reader.doubts.add(_BLANK, raw.record)
            raw_items[place] = replace(raw, item=replace(raw.item, labels=None))
        return with_ids(raw_items, strict=bool(self._given(reader.contents, "id_column")))

    def _usable(
        self, raw_items: Sequence[RawItem], skipped: Counter[str], doubts: Doubts
    ) -> list[RawItem]:
        others = [raw for raw in raw_items if not _is_open(raw)]
        return [*usable(others, skipped, doubts), *filter(_is_open, raw_items)]

    def _splits(self, raw_items: Sequence[RawItem]) -> dict[str, Sequence[Item]]:
        """Those that the files do not give are drawn from the labelled rows."""
        given = {"pool": (), **by_split(raw for raw in raw_items if not _is_open(raw))}
        if not given["pool"] and (self.dev or self.test or self.reserve):
            raise InputError(
                "data.dev and data.test are shares of the rows that have labels, and none has. "
                "Leave them out, or add a labelled file, as in 'data.path=[labelled.csv,pool.txt]'."
            )
        splits = self.complete(given)
        return splits | {"pool": [*splits["pool"], *(r.item for r in raw_items if _is_open(r))]}


def _is_open(raw: RawItem) -> bool:
    return raw.split == "pool" and raw.item.labels is None


def _is_left_blank(raw: RawItem, column: str) -> bool:
    """Several label columns go by their names joined with +."""
    return not raw.item.labels and all(
        is_blank(raw.record.fields.get(c)) for c in column.split("+")
    )
