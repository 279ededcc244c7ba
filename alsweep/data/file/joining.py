"""Whether cells such as a#b are classes or labels that were joined."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_DECIMAL = re.compile(r"\d+,(0+|50?|25|75)")


@dataclass(frozen=True)
class Joining:
    """What speaks for a separator: parts that also stand alone, or in other places of a cell."""

    separator: str
    joined: Sequence[str]  # the distinct cells that hold it
    cells_explained: float  # the share of those rows in which every part is such a part
    parts_explained: float
    parts_move: bool
    is_exception: bool = False  # few rows and few labels are joined, as among ATIS's intents

    @classmethod
    def of(cls, texts: Counter[str], separator: str, whole: Collection[str]) -> "Joining":
        parts = {t: parts_of(t, separator) for t in texts if separator in t and t not in whole}
        joined = {text: cut for text, cut in parts.items() if all(cut)}
        if all(map(_DECIMAL.fullmatch, joined)):
            return cls(separator, [], 0, 0, parts_move=False)
        places = defaultdict(set)
        for cut in joined.values():
            for place, part in enumerate(cut):
                places[part].add(place)
        moving = {part for part, seen in places.items() if len(seen) > 1}
        labels = {*whole, *moving, *(text.strip("[]") for text in texts.keys() - parts.keys())}
        rows = sum(texts[text] for text in joined)
        explained = sum(texts[text] for text, cut in joined.items() if labels.issuperset(cut))
        return cls(
            separator,
            list(joined),
            cells_explained=explained / rows,
            parts_explained=len(labels & places.keys()) / len(places),
            parts_move=bool(moving),
            is_exception=rows < texts.total() / 5 and len(places) < len(labels) / 3,
        )

    @property
    def is_plausible(self) -> bool:
        return (self.parts_move or self.parts_explained > 0.5) and not self.is_exception

    @property
    def is_clear(self) -> bool:
        return self.is_plausible and len(self.joined) > 1 and self.cells_explained >= 0.9


def parts_of(cell: str, separator: str) -> list[str]:
    cell = cell.strip()
    bare = cell[1:-1] if cell[:1] + cell[-1:] == "[]" else cell  # as Spark prints a list
    return [part.strip() for part in bare.split(separator)]
