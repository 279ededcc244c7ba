"""A user's own corpus, in whatever form it was saved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.data.file.assembly import Assembly
from alsweep.data.file.columns import Columns, listed
from alsweep.data.file.layout import Layout, unread_files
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


def _names(*settings: Columns | None) -> list[str]:
    return [name for given in settings for name in listed(given) if name and isinstance(name, str)]


def _some(files: Sequence[Path]) -> str:
    names = list(dict.fromkeys(file.name for file in files))
    return ", ".join(names[:3] + ["..."] * (len(names) > 3))
