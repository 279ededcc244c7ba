"""`seed=auto`: when it looks at the results, how strictly, and the note that it leaves.

Each look may spend its own share of the 5% of false verdicts, and the shares add up to 1. A share
follows from the number of seeds alone, so a later report, or a higher limit, changes none.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from alsweep.utils.files import read_json, write_json

FIRST_LOOK = 5  # seeds; each later look has twice as many
_SHARES = (0.1, 0.25, 0.25, 0.25)  # the later looks each get half of what is left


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


def looks(most: int) -> Iterator[int]:
    """How many seeds there are at each."""
    seeds = FIRST_LOOK
    while seeds < most:
        yield seeds
        seeds *= 2
    yield most


def share_of_look(seeds: int) -> float:
    earlier = len(list(looks(seeds))) - 1
    if earlier < len(_SHARES):
        return _SHARES[earlier]
    return (1 - sum(_SHARES)) / 2 ** (earlier - len(_SHARES) + 1)
