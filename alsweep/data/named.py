"""What the named corpora have in common: finding and reading files whose layout is known."""

import csv
import io
import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias

from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item, Labels
from alsweep.core.splitting import Splitting
from alsweep.core.tasks import CLASSIFICATION, Task
from alsweep.data.formats.decoding import detected_encoding, read_bytes, shared_encoding
from alsweep.data.formats.record import Record, error_at
from alsweep.data.label_names import NamesLabels
from alsweep.utils.errors import InputError

Edits: TypeAlias = Sequence[tuple[str, str]]  # patterns, and what replaces each in every text

_PLAIN_WORDS = {"neg": "negative", "pos": "positive", "auto": "cars"}


def edited(text: str, edits: Edits) -> str:
    for pattern, replacement in edits:
        text = re.sub(pattern, replacement, text)
    return text.strip()


class Document(NamedTuple):
    text: str
    label: str | Labels | None  # None where the paper discards the document
    split: str = "pool"


@dataclass(frozen=True)
class NamedDocuments(Splitting, NamesLabels, ABC):
    path: Path

    task: ClassVar[Task] = CLASSIFICATION
    edits: ClassVar[Edits] = ()

    @abstractmethod
    def documents(self) -> Iterator[Document]: ...

    @abstractmethod
    def credit(self) -> str: ...

    def plain_names(self, labels: Labels) -> Mapping[str, str]:
        return {label: _PLAIN_WORDS.get(label, label) for label in labels}

    def load(self) -> Corpus:
        ids = ContentIds()
        given = defaultdict(list)
        skipped: Counter[str] = Counter()
        for raw, label, split in self.documents():
            if not (text := edited(raw, self.edits)):
                skipped["without text"] += 1
            elif label is None:
                skipped["in none of the paper's classes"] += 1
            else:
                labels = (label,) if isinstance(label, str) else label
                given[split].append(Item(ids.next(text), text, labels))
        if len(Corpus.label_counts(given["pool"])) < 2:
            raise InputError(
                f"{self.path} holds training documents of fewer than two classes. "
                "Set data.path to a whole copy of the corpus."
            )
        splits = self.complete({split: self.shuffled(items) for split, items in given.items()})
        corpus = Corpus(self.task, splits, skipped=skipped, notes=[self.credit()])
        return self.with_label_names(replace(corpus, label_names=self.plain_names(corpus.labels)))


def locate(name: str, path: Path, *patterns: str) -> Path:
    """The first match at or just below `path`, since an archive may bring a folder of its own."""
    for pattern in patterns:
        if path.exists() and path.match(pattern):
            return path
        for depth in ("", "*/"):
            if matches := sorted(path.glob(depth + pattern)):
                return matches[0]
    raise not_found(name, path, patterns[0])


def not_found(name: str, path: Path, what: str) -> InputError:
    problem = f"{path} holds no {what}" if path.exists() else f"{path} does not exist"
    return InputError(
        f"{problem}. Run `alsweep data download {name}`, or set data.path to your copy."
    )


def published_text(path: Path, encoding: str | None = None) -> str:
    """These corpora circulate in UTF-8 and in Latin-1, sometimes both within one download."""
    content = read_bytes(path)
    encoding = encoding or detected_encoding(content, ("utf-8-sig", "utf-8", "latin-1"))
    return content.decode(encoding or "latin-1", "replace").removeprefix("\ufeff")


def published_texts(folder: Path) -> list[str]:
    """A text from each file, in the order of their names."""
    files = sorted(filter(Path.is_file, folder.glob("[!.]*")), key=lambda path: path.name)
    encoding = shared_encoding(files)
    return [published_text(file, encoding) for file in files]


def published_lines(path: Path, separator: str, columns: Sequence[str]) -> Iterator[Record]:
    """The lines of a file that has neither a header nor quoting."""
    for number, line in enumerate(published_text(path).rstrip().split("\n"), 1):
        cells = line.split(separator, len(columns) - 1)
        if len(cells) < len(columns):
            raise error_at(path, number, "the line is cut short. Download the file again.")
        yield Record(path, number, dict(zip(columns, cells, strict=True)))


def published_rows(
    path: Path, columns: Sequence[str], *, has_header: bool = True
) -> Iterator[Record]:
    """The rows of a CSV or TSV file, without their empty cells. `columns` must all be there."""
    lines = io.StringIO(published_text(path), newline="")
    reader = csv.reader(lines, delimiter="\t" if path.suffix == ".tsv" else ",")
    try:
        header = next(reader, []) if has_header else columns
        if missing := [column for column in columns if column not in header]:
            raise error_at(path, 1, f"no column '{missing[0]}'. For other layouts use data=file.")
        line = reader.line_num + 1
        for row in reader:
            yield Record(path, line, {k: v for k, v in zip(header, row, strict=False) if v})
            line = reader.line_num + 1
    except csv.Error as error:
        raise error_at(path, reader.line_num, f"{error}. Download the file again.") from error
