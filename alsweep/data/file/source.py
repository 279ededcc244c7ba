"""A user's own corpus, in whatever form it was saved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.tasks import Task, TaskName
from alsweep.data.file.assembly import Assembly, with_ids
from alsweep.data.file.column_settings import ColumnSettings
from alsweep.data.file.columns import Columns, listed
from alsweep.data.file.layout import Layout, unread_files
from alsweep.data.file.raw_items import RawItem
from alsweep.data.file.tally import Tally
from alsweep.data.formats.folders import is_clutter
from alsweep.data.formats.reading import Format


@dataclass(frozen=True)
class File(Assembly):
    path: Path
    format: Format | None = None
    encoding: str | None = None

    def load(self) -> Corpus:
        return self.read([self.path])

    def read(self, paths: Sequence[Path]) -> Corpus:
        given = (self.text_column, self.label_column, self.split_column, self.id_column)
        names = _names(*given, self.sentence_column)
        layout = Layout(self.format, self.encoding, names)
        parts = [part for path in paths for part in layout.parts(path)]
        unread = [file for path in paths for file in unread_files(path, parts)]
        clutter = list(filter(is_clutter, unread))
        others = [file for file in unread if not is_clutter(file)]
        passed_over = Counter(
            {
                f"file(s) of documentation or of the system ({_some(clutter)})": len(clutter),
                f"file(s) in no split or class ({_some(others)})": len(others),
            }
        )
        return self.assemble(" with ".join(map(str, paths)), parts, +passed_over)


def read_unlabelled(path: Path, task: Task, text_column: Columns | None = None) -> list[Item]:
    """Every item that has a text, in the order of the file and without labels."""
    settings = ColumnSettings(task=cast(TaskName, task), text_column=text_column, label_column=[])
    files = [contents for contents, _ in Layout(columns=_names(text_column)).parts(path)]
    raw_items = [
        RawItem(record, item)
        for reader in settings.readers(files, Tally())
        for record in reader.contents.records
        if (item := reader.read(record))
    ]
    return [raw_item.item for raw_item in with_ids(raw_items, strict=False)]


def _names(*settings: Columns | None) -> list[str]:
    return [name for given in settings for name in listed(given) if name and isinstance(name, str)]


def _some(files: Sequence[Path]) -> str:
    names = list(dict.fromkeys(file.name for file in files))
    return ", ".join(names[:3] + ["..."] * (len(names) > 3))
