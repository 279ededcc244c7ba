"""What happened while a corpus was read."""

from collections import Counter
from dataclasses import dataclass, field

from alsweep.data.formats.record import Record


@dataclass
class Doubts:
    """What the user should hear of: how often it happened, and where first."""

    spans: int = 0  # that the files mark by their offsets
    remarks: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    places: dict[str, str] = field(default_factory=dict)

    def add(self, doubt: str, record: Record) -> None:
        self.counts[doubt] += 1
        self.places.setdefault(doubt, record.place())

    def warnings(self) -> list[str]:
        counted = (f"{d} ({n:,}, first at {self.places[d]})." for d, n in self.counts.items())
        return [*self.remarks, *counted]
