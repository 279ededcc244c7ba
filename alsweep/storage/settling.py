"""The note that a sweep's seeds were added until its verdicts settled."""

from dataclasses import asdict, dataclass
from pathlib import Path

from alsweep.utils.files import read_json, write_json


@dataclass(frozen=True)
class Settling:
    """Every later report must allow for the looks that were taken, so it stays with the results."""

    margin: float  # a smaller difference is negligible; as a fraction
    baseline: str | None = None

    @classmethod
    def of(cls, sweep: Path) -> "Settling | None":
        stored = read_json(_file(sweep))
        return cls(stored["margin"], stored["baseline"]) if stored else None

    def store(self, sweep: Path) -> None:
        write_json(_file(sweep), asdict(self))


def _file(sweep: Path) -> Path:
    return sweep / "shared" / "settling.json"
