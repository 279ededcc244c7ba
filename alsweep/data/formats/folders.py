"""What a folder holds, apart from what operating systems and publishers add."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_SYSTEM = re.compile(r"(\.|~\$).*|__macosx|thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL)
# LICENSE-MIT is a licence, while license_renewal.txt may well be data.
_DOCUMENTATION = re.compile(
    r"(?i:readme.*|licen[cs]e([-_](cc|mit|apache|gpl|bsd)\b.*|\..*)?)|LICEN[CS]E.*"
)


def is_clutter(path: Path | os.DirEntry[str]) -> bool:
    if _SYSTEM.fullmatch(path.name) or path.name == "LICENSES":
        return True
    return bool(_DOCUMENTATION.fullmatch(path.name)) and not path.is_dir()


def entries(folder: Path) -> list[Path]:
    return [Path(entry) for entry in _listed(folder) if not is_clutter(entry)]


def files_below(folder: Path, *, with_clutter: bool = False) -> Iterator[Path]:
    """A hidden folder, such as .git, counts as one file of clutter."""
    for entry in _listed(folder):
        path = folder / entry.name
        if is_clutter(entry):
            yield from [path] if with_clutter else []
        elif not entry.is_dir():
            yield path
        elif not any(map(path.samefile, path.parents)):  # a link may lead in a circle
            yield from files_below(path, with_clutter=with_clutter)


def _listed(folder: Path) -> list[os.DirEntry[str]]:
    """Unlike paths, these know whether they are folders without asking the disk again."""
    return sorted(os.scandir(folder), key=lambda entry: entry.name)
