"""Arrays that are costly to compute: made once, found by content, and memory-mapped by all."""

import hashlib
import logging
import os
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from alsweep.utils.arrays import Matrix, as_float32, is_sparse
from alsweep.utils.files import digest, lock, read_json, write_json

Arrays = Mapping[str, NDArray[Any]]

log = logging.getLogger(__name__)


_only_reading = ContextVar("only_reading", default=False)


class NotCached(Exception):
    pass


def is_cached(work: Callable[[], object]) -> bool:
    """Whether all that `work` takes from the cache is there. None of it is computed."""
    token = _only_reading.set(True)
    try:
        work()
    except NotCached:
        return False
    finally:
        _only_reading.reset(token)
    return True


def cache_folder() -> Path:
    return Path(os.environ.get("ALSWEEP_CACHE") or user_cache_path("alsweep")).expanduser()


def cached_arrays(kind: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """Processes that ask at the same moment wait for the first. A damaged entry is made anew."""
    entry = cache_folder() / kind / digest(key)[:32]
    if (arrays := _open(entry)) is not None:
        return arrays
    if _only_reading.get():
        raise NotCached
    with lock(entry.with_suffix(".lock")):
        if (arrays := _open(entry)) is not None:
            return arrays
        if (entry / "checksums.json").exists():
            log.warning("The cache entry %s is damaged; computing it again.", entry)
        return _store(entry, compute())


def entries_with(kind: str, name: str, wanted: Callable[[NDArray[Any]], Any]) -> Iterator[Arrays]:
    """The sound entries of a kind whose array of this name is wanted. No others are read whole."""
    for finished in sorted((cache_folder() / kind).glob("*/checksums.json")):
        with suppress(OSError, ValueError, EOFError):
            if wanted(_map(finished.parent, name)) and (arrays := _open(finished.parent)):
                yield arrays


def cached_matrix(kind: str, key: object, compute: Callable[[], Matrix]) -> Matrix:
    arrays = cached_arrays(kind, key, lambda: _as_arrays(compute()))
    if "rows" in arrays:
        return arrays["rows"]
    from scipy.sparse import csr_array

    parts = (arrays["data"], arrays["indices"], arrays["indptr"])
    return csr_array(parts, shape=tuple(arrays["shape"]))


def content_digest(path: Path) -> str:
    """A hash of a file, or of a folder's files. It is remembered: vector files are gigabytes."""
    if path.is_dir():
        names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
        visible = [name for name in names if not any(p.startswith(".") for p in name.parts)]
        return digest({name.as_posix(): content_digest(path / name) for name in visible})
    status = path.stat()
    state = [str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    memo = cache_folder() / "digests" / digest(state)[:32]
    if isinstance(remembered := read_json(memo), str):
        return remembered
    with path.open("rb") as file:
        result = hashlib.file_digest(file, "sha256").hexdigest()
    if status.st_size > 1 << 24:
        with suppress(OSError):
            write_json(memo, result)
    return result


def _as_arrays(matrix: Matrix) -> Arrays:
    if not is_sparse(rows := as_float32(matrix)):
        return {"rows": rows}
    shape = np.array(rows.shape)
    return {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr, "shape": shape}


def _store(entry: Path, arrays: Arrays) -> Arrays:
    shutil.rmtree(entry, ignore_errors=True)
    entry.mkdir(parents=True, exist_ok=True)
    try:
        for name, array in arrays.items():
            np.save(entry / f"{name}.npy", array)
    except OSError:
        shutil.rmtree(entry, ignore_errors=True)  # a full disk should not stay full
        raise
    # Written last, so that an entry without it is known to be unfinished.
    write_json(entry / "checksums.json", {name: _checksum(entry, name) for name in arrays})
    return {name: _map(entry, name) for name in arrays}


def _open(entry: Path) -> Arrays | None:
    checksums = read_json(entry / "checksums.json")
    with suppress(OSError):
        if isinstance(checksums, dict) and all(
            _checksum(entry, name) == checksum for name, checksum in checksums.items()
        ):
            return {name: _map(entry, name) for name in checksums}
    return None


def _map(entry: Path, name: str) -> NDArray[Any]:
    return np.asarray(np.load(entry / f"{name}.npy", mmap_mode="r"))


def _checksum(entry: Path, name: str) -> int:
    checksum = 0
    with (entry / f"{name}.npy").open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
