"""A user's own corpus, in whatever form it was saved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from annotated_types import Len

from alsweep.config.fields import Neutral
from alsweep.core.corpus import Corpus
from alsweep.data.file.assembly import Assembly, Rows
from alsweep.data.formats.delimited import DELIMITED
from alsweep.data.formats.layout import Found, Layout
from alsweep.data.formats.reading import Format
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class File(Assembly):
    """A file or a folder, in any format of docs/data.md."""

    path: Path
    format: Format | None = None
    encoding: str | None = None
    quote: Annotated[Annotated[str, Len(1, 1)] | None, Neutral(None)] = None

    def load(self) -> Corpus:
        return self.read([self.path])

    def read(self, paths: Sequence[Path]) -> Corpus:
        """These files as one corpus for a study, with its splits."""
        return self.corpus_of(self.found_in(paths))

    def rows(self, paths: Sequence[Path], remembered: Collection[str] = ()) -> Rows:
        """Every row, for a project: labelled or not, and with no column guessed to hold labels.

        `remembered` names settings that were given for earlier files, whose columns these may lack.
        """
        return self.rows_of(self.found_in(paths, remembered), remembered=remembered)

    def found_in(self, paths: Sequence[Path], remembered: Collection[str] = ()) -> Found:
        found = Layout(self.format, self.encoding, self.quote, self.column_names).found(paths)
        is_table = any(part.contents.kind.startswith(DELIMITED) for part in found.parts)
        if self.quote and not is_table and "quote" not in remembered:
            raise InputError(f"data.quote is for CSV and TSV, and {paths[0]} is neither. Unset it.")
        return found
