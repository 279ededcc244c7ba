"""Records and tables as files that `data=file` reads and that a spreadsheet can safely open."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence

# Not a number. Apostrophes before a formula get one more, so that taking one off is never wrong.
_FORMULA = re.compile(r"'*(?![+-]?[\d.]+(e[+-]?\d+)?\Z)(\s*[=+\-@]|[\t\r\n])")


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    return csv_rows([header, *rows])


def csv_rows(rows: Iterable[Iterable[object]]) -> str:
    """With lists as JSON, and an apostrophe before what a spreadsheet would run as a formula."""
    file = io.StringIO()
    csv.writer(file).writerows(map(_cell, row) for row in rows)
    return file.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, list):
        return json.dumps(value, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def unguarded(cell: str) -> str:
    """Without the apostrophe that `as_csv` put before it."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def as_json_lines(records: Iterable[object]) -> str:
    lines = (json.dumps(record, ensure_ascii=False) for record in records)
    # Some readers end a line at these, too.
    return "".join(re.sub("[\x85\u2028\u2029]", _escaped, line) + "\n" for line in lines)


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
