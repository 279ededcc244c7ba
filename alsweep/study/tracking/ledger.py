"""What MLflow already has of a sweep, so that repeating a finished one costs next to nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from alsweep.study.tracking.location import is_sqlite, sqlite_file
from alsweep.study.tracking.ownership import WITH_DELETED
from alsweep.utils.files import digest, read_json, write_json

_FILE, _RECEIPT = ".mlflow.json", "alsweep.mirrored"


def stamp(*files: Path, also: object = None) -> str:
    """Changes whenever one of the files is written or moved."""
    found = {str(file.absolute()): file.stat() for file in files if file.exists()}
    return digest([{name: (s.st_size, s.st_mtime_ns) for name, s in found.items()}, also])[:12]


@dataclass
class Ledger:
    """It counts only for a store that holds its hash, which a new or restored one does not."""

    stamps: dict[str, str] = field(default_factory=dict)  # by run id
    report_link: str | None = None
    report_stamp: str | None = None

    @classmethod
    def of(cls, sweep: Path, uri: str, client: Callable[[], Any]) -> "Ledger":
        """An SQLite file that nobody has touched since is not even opened."""
        if stored := read_json(sweep / _FILE):
            ledger = cls(stored["stamps"], stored["report_link"])
            if is_sqlite(uri) and stored["database"] == stamp(sqlite_file(uri)):
                return cls(ledger.stamps, ledger.report_link, stored["report_stamp"])
            judgement = f"tags.`{_RECEIPT}` = '{ledger._hash}'"
            if client().search_experiments(WITH_DELETED, filter_string=judgement):
                return ledger  # with the report to check, since a user may have deleted its run
        return cls()

    def save(self, sweep: Path, uri: str, client: Any, experiment: str) -> None:
        client.set_experiment_tag(experiment, _RECEIPT, self._hash)
        database = stamp(sqlite_file(uri)) if is_sqlite(uri) else None
        write_json(sweep / _FILE, vars(self) | {"database": database})

    @property
    def _hash(self) -> str:
        return digest([self.stamps, self.report_link])[:12]
