"""The SQLite file of a store: its tables, its transactions, and what its failures mean."""

import json
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from alsweep.utils.errors import InputError

T = TypeVar("T")
_Job: TypeAlias = tuple[Callable[[], Any], Future[Any]]

FORMAT = 2  # of a project's folder, as docs/projects.md describes it
SYNCHRONOUS = "EXTRA"  # a commit outlasts a power cut that follows at once
_APPLICATION = 0x414C5357  # ALSW
_ROWS_PER_READ = 2000  # a reader holds up writers, so long reads are made in short steps
_PATIENCE = 600  # seconds; another command may be taking in a very large file
_CACHE_KIB = 65_536  # the indexes of a large file's rows fit, so that taking it in is quick
_ENCODER = json.JSONEncoder(ensure_ascii=False)

_TABLES = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE changes (number INTEGER PRIMARY KEY, time TEXT, name TEXT, value TEXT);
CREATE TABLE files (file INTEGER PRIMARY KEY, path TEXT, reading TEXT, checksum TEXT);
CREATE TABLE items (
    item INTEGER PRIMARY KEY, name TEXT UNIQUE, digest BLOB UNIQUE, split TEXT, random_key REAL,
    length INTEGER, text TEXT, topic TEXT, details TEXT
);
CREATE INDEX in_random_order ON items (split, random_key);
CREATE TABLE rows (
    row INTEGER PRIMARY KEY, id TEXT UNIQUE, item INTEGER, file INTEGER, position INTEGER,
    own_id TEXT, label TEXT, columns TEXT
);
CREATE INDEX of_item ON rows (item);
CREATE INDEX in_file_order ON rows (file, position);
CREATE TABLE history (
    number INTEGER PRIMARY KEY, item INTEGER, marks TEXT, given_by TEXT, role TEXT, channel TEXT,
    source TEXT, action TEXT, draw TEXT, details TEXT, revises INTEGER, time TEXT, cost REAL,
    words INTEGER, part TEXT
);
CREATE TRIGGER never_changed BEFORE UPDATE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER never_deleted BEFORE DELETE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TABLE requests (
    item INTEGER PRIMARY KEY, draw TEXT, cost REAL, rank INTEGER, is_firm INTEGER, since INTEGER,
    wanted INTEGER, received INTEGER, hint TEXT, handout INTEGER, batch INTEGER, shown_as TEXT,
    part TEXT
);
CREATE INDEX still_open ON requests (rank) WHERE received < wanted;
CREATE INDEX by_shown_id ON requests (shown_as);
CREATE TABLE leases (item INTEGER, holder TEXT, until REAL, PRIMARY KEY (item, holder));
CREATE TABLE parts_shown (item INTEGER, holder TEXT, part TEXT, UNIQUE (item, holder));
CREATE TABLE cells (
    source TEXT, item INTEGER, given_by TEXT, checksum TEXT, PRIMARY KEY (source, item, given_by)
);
"""


class StoreError(InputError):
    """The file cannot be read or written. What was asked of it may be right, and can be retried."""


class Database:
    """One file with a rollback journal, which also works on network drives and can be copied.

    Threads may share it. A transaction is on disk when it ends.
    """

    def __init__(self, file: Path, *, is_new: bool = False) -> None:
        self.file = file
        self.lock = threading.RLock()  # hold it to keep other threads from changing anything
        if not is_new and not file.is_file():
            raise StoreError(f"{file} is missing. Restore it from a backup; it holds the labels.")
        with self._explained():
            self._connection = sqlite3.connect(
                file, timeout=_PATIENCE, isolation_level=None, check_same_thread=False
            )
            self._connection.execute(f"PRAGMA synchronous = {SYNCHRONOUS}")
            self._connection.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            if is_new:
                marks = f"PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};"
                self._connection.executescript(f"BEGIN; {marks} {_TABLES} COMMIT;")
        if self.value("PRAGMA application_id") != _APPLICATION:
            raise self.damaged("it is no store of alsweep's")
        if self.value("PRAGMA user_version") > FORMAT:
            raise InputError(f"{file} was written by a newer alsweep. Upgrade to open it.")

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of it is stored, or none. Inside another transaction, it is a part of that one."""
        with self.lock:
            if self._connection.in_transaction:
                yield
                return
            self.sql("BEGIN IMMEDIATE")
            changes = self._connection.total_changes
            try:
                yield
                self.sql("COMMIT")
            except BaseException:
                if self._connection.total_changes != changes:
                    self._rolled_back()
                with self._explained():
                    self._connection.rollback()
                raise

    def sql(self, statement: str, *values: object) -> list[Any]:
        try:  # `_explained` would double the time of a short statement
            with self.lock:
                return self._connection.execute(statement, values).fetchall()
        except sqlite3.DatabaseError:
            with self._explained():
                raise

    def insert(self, statement: str, *values: object) -> int:
        """Gives the new row's number."""
        with self.lock:
            self.sql(statement, *values)
            return self.value("SELECT last_insert_rowid()")

    def sql_for_each(self, statement: str, values: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self._explained():
            self._connection.executemany(statement, values)

    def value(self, statement: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.sql(statement, *values)
        return rows[0][0] if rows else None

    def scan(self, statement: str, *values: object) -> Iterator[Any]:
        """The rows of a query that is ordered by its first column, and ends in `column > ?`."""
        last = -1
        while rows := self.sql(f"{statement} ORDER BY 1 LIMIT {_ROWS_PER_READ}", *values, last):
            yield from rows
            last = rows[-1][0]

    def check(self) -> None:
        """Read all of the file."""
        if (finding := self.value("PRAGMA quick_check(1)")) != "ok":
            raise self.damaged(finding.splitlines()[-1])

    def parsed(self, text: str | None) -> Any:
        try:
            return None if text is None else json.loads(text)
        except (ValueError, TypeError):
            raise self.damaged("a record cannot be read") from None

    def damaged(self, how: str) -> StoreError:
        return StoreError(
            f"{self.file} is damaged: {how}. It holds the labels, so restore it from a backup. "
            "Without one, sqlite3's command .recover can rescue most of it."
        )

    def _rolled_back(self) -> None:
        """Forget whatever was read during the transaction."""

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise  # our own fault
        except sqlite3.DatabaseError as error:
            kind = getattr(error, "sqlite_errorname", "")
            if kind.startswith("SQLITE_BUSY"):
                raise StoreError(
                    f"Another command is writing to {self.file}. Try again."
                ) from error
            if kind.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTO")):
                raise StoreError(
                    f"Cannot write to {self.file} ({error}). Check that the disk is not full or "
                    "read-only, and try again. All that was stored before is safe."
                ) from error
            raise self.damaged(str(error)) from error


class GroupCommit:
    """Work that many threads hand in at about the same time shares one transaction.

    A commit waits for the disk several times, so ten in a row would keep the last one waiting.
    """

    def __init__(self, database: Database) -> None:
        self._database, self._thread = database, ThreadPoolExecutor(1)
        self._waiting: deque[_Job] = deque()

    def run(self, work: Callable[[], T]) -> T:
        """Its changes are on disk when this returns. If other work fails, it is done again."""
        self._waiting.append((work, future := Future[T]()))
        self._thread.submit(self._commit_waiting)
        return future.result()

    def _commit_waiting(self) -> None:
        if jobs := [self._waiting.popleft() for _ in range(len(self._waiting))]:
            self._commit(jobs)

    def _commit(self, jobs: Sequence[_Job]) -> None:
        try:
            with self._database.transaction():
                results = [work() for work, _ in jobs]
        except Exception as error:
            if len(jobs) == 1:
                jobs[0][1].set_exception(error)
            for job in jobs if len(jobs) > 1 else ():  # one bad request must not fail the others
                self._commit([job])
        else:
            for (_, future), result in zip(jobs, results, strict=True):
                future.set_result(result)


def as_json(value: object) -> str | None:
    """Half an emoji, which SQLite refuses, is written as JSON escapes it."""
    if value is None:
        return None
    return _ENCODER.encode(value).encode(errors="backslashreplace").decode()
