"""What a file says about one item, and where it says so."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from alsweep.errors import InputError


@dataclass(frozen=True, slots=True)
class Record:
    path: Path
    line: int  # where the record begins; the row, in a file that has no lines
    fields: dict[str, Any]

    def error(self, message: str) -> InputError:
        return error_at(self.path, self.line, message)


def error_at(path: Path, line: int, message: str) -> InputError:
    return InputError(f"{path}, line {line}: {message}")
