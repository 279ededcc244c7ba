"""Records and tables as files that `data=file` reads and that a spreadsheet can safely open."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence

_FORMULA = re.compile(r"(?![+-]?[\d.]+(e[+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r\n])")  # but not a number


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """With an apostrophe before text that a spreadsheet would run as a formula."""
    file = io.StringIO()
    csv.writer(file).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in (header, *rows)
    )
    return file.getvalue()


def as_json_lines(records: Iterable[object]) -> str:
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    # Some readers end a line at these, too.
    return "".join(re.sub("[\x85\u2028\u2029]", _escaped, line) + "\n" for line in lines)


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
