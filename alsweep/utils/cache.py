"""Arrays that are costly to compute: made once, found by content, and memory-mapped by all."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from alsweep.utils.arrays import Floats, Matrix, as_float32, is_sparse
from alsweep.utils.files import digest, lock, read_json, write_json

Arrays = Mapping[str, NDArray[Any]]

# Raise this when an entry with an unchanged key could be wrong, as after a fix to how words are
# split or models are loaded. Entries of other versions are never read.
VERSION = 2
MOST_BYTES_IN_MEMORY = 1 << 28
_CHECKSUMS = "checksums.json"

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


@dataclass(frozen=True)
class CacheEntry:
    """A folder of arrays. Its checksums are written last, so one without them is unfinished."""

    path: Path

    def open(self) -> Arrays | None:
        """Its arrays, or None if it is unfinished or damaged."""
        checksums = read_json(self.path / _CHECKSUMS)
        with suppress(OSError):
            if isinstance(checksums, dict) and checksums == self._checksums(checksums):
                return {name: self._map(name) for name in checksums}
        return None

    def peek(self, name: str) -> NDArray[Any] | None:
        """One of its arrays, unchecked: enough to decide whether to open it."""
        with suppress(OSError, ValueError, EOFError):
            return self._map(name)
        return None

    def store(self, arrays: Arrays) -> Arrays:
        shutil.rmtree(self.path, ignore_errors=True)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            for name, array in arrays.items():
                np.save(self.path / f"{name}.npy", array)
        except OSError:
            shutil.rmtree(self.path, ignore_errors=True)  # a full disk should not stay full
            raise
        write_json(self.path / _CHECKSUMS, self._checksums(arrays))
        return {name: self._map(name) for name in arrays}

    def _map(self, name: str) -> NDArray[Any]:
        return np.asarray(np.load(self.path / f"{name}.npy", mmap_mode="r"))

    def _checksums(self, names: Iterable[str]) -> dict[str, str]:
        return {name: content_digest(self.path / f"{name}.npy") for name in names}


def entries(kind: str) -> list[CacheEntry]:
    """The finished ones."""
    return [CacheEntry(file.parent) for file in sorted(_folder_of(kind).glob(f"*/{_CHECKSUMS}"))]


def cached_arrays(kind: str, key: object, compute: Callable[[], Arrays]) -> Arrays:
    """Processes that ask at the same moment wait for the first. A damaged entry is made anew."""
    entry = CacheEntry(_folder_of(kind) / digest(key)[:32])
    if (arrays := entry.open()) is not None:
        return arrays
    if _only_reading.get():
        raise NotCached
    with lock(entry.path.with_suffix(".lock")):
        if (arrays := entry.open()) is not None:
            return arrays
        if (entry.path / _CHECKSUMS).exists():
            log.warning("The cache entry %s is damaged; computing it again.", entry.path)
        return entry.store(compute())


def scratch_matrix(rows: int, columns: int) -> Floats:
    """Float32 rows to fill. A large one is mapped from a nameless file, which ends with it."""
    size = 4 * int(rows) * int(columns)
    if size <= MOST_BYTES_IN_MEMORY:
        return np.empty((rows, columns), np.float32)
    cache_folder().mkdir(parents=True, exist_ok=True)  # the temporary folder may be in memory
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        if hasattr(os, "posix_fallocate"):  # or else a full disk is a SIGBUS, and no OSError
            os.posix_fallocate(file.fileno(), 0, size)
        return np.asarray(np.memmap(file, np.float32, "w+", shape=(rows, columns)))


def cached_matrix(kind: str, key: object, compute: Callable[[], Matrix]) -> Matrix:
    arrays = cached_arrays(kind, key, lambda: _as_arrays(compute()))
    if "rows" in arrays:
        return arrays["rows"]
    from scipy.sparse import csr_array

    parts = (arrays["data"], arrays["indices"], arrays["indptr"])
    return csr_array(parts, shape=tuple(arrays["shape"]))


def content_digest(path: Path) -> str:
    """A hash of a file, or of a folder's files. A large file is read again only once it changes."""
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


def _folder_of(kind: str) -> Path:
    return cache_folder() / f"v{VERSION}" / kind
