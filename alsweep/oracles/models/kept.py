"""Every reply that a model gave, kept with the results so that none is paid for twice.

It is one file of lines that only grows, under a lock, which also holds on a shared file system.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from alsweep.core.items import Labels
from alsweep.utils.storage import lock


@dataclass(frozen=True)
class Reply:
    key: str  # of its question
    labels: Labels | None  # None: the model gave no valid answer
    confidence: float | None = None
    tokens_in: int = 0
    tokens_out: int = 0
    paid: float = 0.0  # for the tokens, at the prices of that day
    fault: str | None = None  # why there are no labels
    is_final: bool = True  # or else the question is put again


_REPLY = TypeAdapter(Reply)


@dataclass
class KeptReplies:
    file: Path
    spent: float = 0.0
    _by_key: defaultdict[str, list[Reply]] = field(default_factory=lambda: defaultdict(list))
    _bytes_read: int = 0

    def __post_init__(self) -> None:
        self._catch_up()

    def to(self, key: str) -> list[Reply]:
        """The replies to a question, oldest first."""
        return self._by_key.get(key, [])

    def settles(self, key: str) -> bool:
        return any(reply.is_final for reply in self.to(key))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One process asks at a time, and first reads what the others were told."""
        with lock(self.file.with_name(f".{self.file.stem}.lock")):
            if self._catch_up():
                self._append(b"\n")
            yield

    def add(self, reply: Reply) -> None:
        """Only during a turn."""
        self._append(_REPLY.dump_json(reply, exclude_defaults=True) + b"\n")

    def _append(self, content: bytes) -> None:
        with self.file.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._catch_up()

    def _catch_up(self) -> bytes:
        """Take in the new whole lines. Gives the rest, which is being written or was torn."""
        try:
            with self.file.open("rb") as file:
                file.seek(self._bytes_read)
                *lines, rest = file.read().split(b"\n")
        except FileNotFoundError:
            return b""
        for line in lines:
            self._bytes_read += len(line) + 1
            with suppress(ValidationError):  # a torn line; its question is put again
                reply = _REPLY.validate_json(line)
                self._by_key[reply.key].append(reply)
                self.spent += reply.paid
        return rest
