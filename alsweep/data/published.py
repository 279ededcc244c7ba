"""Finding and reading the files of a named corpus, whose layout is known."""

import csv
import io
from collections.abc import Iterator, Sequence
from pathlib import Path

from alsweep.data.formats.decoding import detected_encoding, read_bytes, shared_encoding
from alsweep.data.formats.record import Record, error_at
from alsweep.utils.errors import InputError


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
