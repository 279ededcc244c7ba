"""Writes that survive a crash, and locks, of kinds that also hold on NFS."""

import hashlib
import json
import os
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from filelock import FileLock, Timeout

T = TypeVar("T")


def digest(value: object) -> str:
    """A hash of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def scratch_name(path: Path) -> Path:
    """A name beside `path` that no other process, on any host, will use."""
    return path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")


@cache
def json_form(kind: type) -> Any:
    """pydantic's adapter, imported late: `make gpu-check` runs the loop where that is missing."""
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def write_atomically(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old content or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = scratch_name(path)
    try:
        with scratch.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    write_atomically(path, json.dumps(value, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    """What the file holds, or None if it is missing or is not JSON."""
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def lock(path: Path, timeout: float = -1) -> FileLock:
    """A kernel lock: it ends with its process, so a killed holder leaves nothing to clean up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path, timeout=timeout)


def is_held(path: Path) -> bool:
    if not path.exists():
        return False
    try:
        with FileLock(path, timeout=0.05):  # another that only asks holds it for a moment
            return False
    except Timeout:
        return True
    except OSError:  # in a folder that we may only read
        return False


def shared_json(path: Path, compute: Callable[[], T]) -> T:
    """The value in the file. Of the processes that find none, one computes it and the rest wait."""
    if (value := read_json(path)) is None:
        with lock(path.with_name(f".{path.stem}.lock")):
            if (value := read_json(path)) is None:
                write_json(path, value := compute())
    return value
