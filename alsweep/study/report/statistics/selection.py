"""What each variant asked for, against the rest of the pool."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from alsweep.storage.records import Episode, QueryRecord
from alsweep.study.report.statistics.variants import Variant


@dataclass
class ItemCounts:
    """Counts over some items, summed over seeds."""

    lengths: Counter[int] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    topics: Counter[str] = field(default_factory=Counter)

    @property
    def mean_length(self) -> float | None:
        words = sum(length * count for length, count in self.lengths.items())
        return words / self.lengths.total() if self.lengths else None

    def add(self, queries: Sequence[QueryRecord]) -> None:
        answers = [query["answer"] for query in queries]
        self.lengths.update(query["length"] for query in queries)
        self.labels.update(answer for answer in answers if isinstance(answer, str))
        self.labels.update(chain.from_iterable(each for each in answers if isinstance(each, list)))
        self.topics.update(query["topic"] for query in queries if query.get("topic"))


@dataclass(frozen=True)
class Selection:
    variant: Variant
    chosen: ItemCounts
    rest: ItemCounts
    sizes: Counter[float]  # of the queries after the first batch, which is always shown whole
    abstentions: int

    @property
    def abstention_rate(self) -> float:
        return self.abstentions / max(self.sizes.total(), 1)


def selection(variant: Variant) -> Selection:
    chosen, pool, sizes, abstentions = ItemCounts(), ItemCounts(), Counter[float](), 0
    for run in variant.runs.values():
        episodes, corpus = run.folder.episodes(), run.summary["corpus"]
        pool.lengths.update({int(n): count for n, count in corpus["pool"]["lengths"].items()})
        pool.labels.update(corpus["pool"]["labels"])
        pool.topics.update(corpus["pool"]["topics"])
        chosen.add(_queries(_first_half(episodes, corpus["items"]["pool"])))
        later = _queries(episodes[1:])
        sizes.update(query["size"] for query in later)
        abstentions += sum(query["answer"] is None for query in later)
    rest = ItemCounts(
        pool.lengths - chosen.lengths, pool.labels - chosen.labels, pool.topics - chosen.topics
    )
    return Selection(variant, chosen, rest, sizes, abstentions)


def _first_half(episodes: Sequence[Episode], pool_size: int) -> list[Episode]:
    """A run that empties the pool has chosen all of it, which says nothing of its taste."""
    first, *later = episodes
    return [
        first,
        *(each for each in later if each["labeled"] + each["abstained"] <= pool_size / 2),
    ]


def _queries(episodes: Iterable[Episode]) -> list[QueryRecord]:
    return [query for episode in episodes for query in episode["queries"]]
