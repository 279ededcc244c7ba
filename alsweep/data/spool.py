"""A long sequence that waits on disk, so that a file can be gone through many times."""

import pickle
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import TypeVar

T = TypeVar("T")

BATCH = 1000


class Spool(Collection[T]):
    """Keeps its first values in memory, and the others in a file that even a kill removes."""

    def __init__(self, values: Iterable[T]) -> None:
        remaining = iter(values)
        self._first = list(islice(remaining, BATCH))
        self._size = len(self._first)
        self._offsets: list[int] = []
        while batch := list(islice(remaining, BATCH)):
            try:
                if not self._offsets:
                    self._file = tempfile.TemporaryFile()  # noqa: SIM115
                    weakref.finalize(self, self._file.close)
                self._offsets.append(self._file.tell())
                pickle.dump(batch, self._file)
                self._file.flush()
            except OSError as error:
                raise OSError(f"The temporary folder (TMPDIR) is unusable: {error}") from error
            self._size += len(batch)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[T]:
        yield from self._first
        for offset in self._offsets:
            self._file.seek(offset)
            yield from pickle.load(self._file)

    def __contains__(self, wanted: object) -> bool:
        return any(value == wanted for value in self)
