"""Items kept on disk: a file is checked and counted before any work, in little memory."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from alsweep.core.items import ContentIds, Item, content_name
from alsweep.data.file.spelling import whole_number


@dataclass(frozen=True)
class Spool:
    database: sqlite3.Connection

    def __len__(self) -> int:
        return self._count("*")

    def __iter__(self) -> Iterator[Item]:
        """With ids by the rules of `with_ids`."""
        count = len(self)
        own = next((c for c in ("number", "given") if self._count(f"DISTINCT {c}") == count), None)
        use = "1" if own else "row_number() OVER (PARTITION BY content ORDER BY rowid)"
        query = f"SELECT {own or 'content'}, {use}, item FROM items ORDER BY rowid"
        for name, times, item in self.database.execute(query):
            text, tokens, topic = json.loads(item)
            yield Item(ContentIds.nth(name, times), text, None, tokens and tuple(tokens), topic)

    def _count(self, what: str) -> int:
        return self.database.execute(f"SELECT count({what}) FROM items").fetchone()[0]


@contextmanager
def spooled(items: Iterable[Item]) -> Iterator[Spool]:
    rows = (
        (
            item.id or None,
            whole_number(item.id),
            content_name(item.text),
            json.dumps([item.text, item.tokens, item.topic]),
        )
        for item in items
    )
    with closing(sqlite3.connect("")) as database:  # a temporary file, which even a kill removes
        try:
            database.execute("CREATE TABLE items (given, number, content, item)")
            database.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", rows)
            yield Spool(database)
        except sqlite3.OperationalError as error:
            raise OSError(
                f"The temporary folder (TMPDIR) cannot hold the texts: {error}"
            ) from error
