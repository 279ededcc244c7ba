"""Every reply that a model gave, kept with the results so that none is paid for twice.

It is one file of lines that only grows, under a lock, which also holds on a shared file system.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from alsweep.core.items import Labels
from alsweep.utils.files import lock


@dataclass(frozen=True)
class Reply:
    key: str  # of its question
    labels: Labels | None  # None: the model gave no valid answer
    confidence: float | None = None
    tokens_in: int = 0
    tokens_out: int = 0
    paid: float = 0.0  # to a server, at the prices of that day
    fault: str | None = None  # why there are no labels
    is_final: bool = True  # or else the question is put again
    other_model: str = ""  # that the server says it asked, whatever name it was given


_REPLY = TypeAdapter(Reply)


class KeptReplies:
    spent: float
    _by_key: dict[str, list[Reply]]

    def __init__(self, file: Path) -> None:
        self.file = file
        self._read()

    def __iter__(self) -> Iterator[Reply]:
        return chain.from_iterable(self._by_key.values())

    def to(self, key: str) -> list[Reply]:
        """The replies to a question, oldest first."""
        return self._by_key.get(key, [])

    def settles(self, key: str) -> bool:
        return any(reply.is_final for reply in self.to(key))

    @contextmanager
    def turn(self) -> Iterator[None]:
        """One process asks at a time, and first reads what the others were told."""
        with lock(self.file.with_name(f".{self.file.stem}.lock")):
            content = self._read()
            if content and not content.endswith(b"\n"):  # or a torn line would spoil the next
                self._append(b"\n")
            yield

    def add(self, reply: Reply) -> None:
        """Only during a turn."""
        self._append(_REPLY.dump_json(reply, exclude_defaults=True) + b"\n")
        self.hold(reply)

    def hold(self, reply: Reply) -> None:
        """Take in a reply without storing it, so that a later batch puts its question again."""
        self._by_key.setdefault(reply.key, []).append(reply)
        self.spent += reply.paid

    def _append(self, content: bytes) -> None:
        with self.file.open("ab") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())

    def _read(self) -> bytes:
        """Always from the start: what was read without the lock may have been half written."""
        self._by_key, self.spent = {}, 0.0
        content = self.file.read_bytes() if self.file.exists() else b""
        for line in content.splitlines():
            with suppress(ValidationError):  # a torn line; its question is put again
                self.hold(_REPLY.validate_json(line))
        return content
