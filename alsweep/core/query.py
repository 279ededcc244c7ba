"""Queries, their answers, and what one episode may spend."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

import numpy as np

from alsweep.core.items import Labels
from alsweep.core.spans import UNKNOWN_TAG
from alsweep.utils.arrays import Floats, Ints, Mask

_ROUNDING = 1e-9
_HOW_TO_ASK_FOR_PARTS = (
    "To ask for a part of a sentence, give the strategy the attribute needs = ('partial',), "
    "use budget=tokens, and call allowance.part(item, start, end)."
)


@dataclass(frozen=True)
class Judgement:
    """Who answered a query, with what, how surely, and at what price.

    An item gets one from each annotator who saw it. The last one gave its label.
    """

    by: str  # an annotator's name, or a model's
    is_model: bool = False
    confidence: float | None = None
    price: float | None = None  # None: the run's price.item and price.word apply
    tokens_in: int = 0
    tokens_out: int = 0
    said: Labels | None = None  # kept for a model, and for both oracles of an escalation
    votes: int = 1  # opinions that were bought and merged; each costs the run's price


UNNAMED = Judgement("annotator")  # the journal leaves it out if it is the only one


@dataclass(frozen=True)
class Query:
    """For the labels of an item, or for the tags of a sentence's words from `start` to `end`."""

    item: int  # its corpus-wide id
    size: float  # the share of it that is shown
    cost: float
    start: int | None = None  # None: the whole item is judged
    end: int | None = None  # exclusive

    @property
    def is_part(self) -> bool:
        return self.start is not None

    @property
    def words(self) -> slice:
        return slice(self.start, self.end)


@dataclass(frozen=True)
class Answer:
    query: Query
    labels: Labels | None  # for a part, of its words alone. None: the oracle abstained
    episode: int
    judgements: tuple[Judgement, ...] = ()

    @property
    def is_model_labelled(self) -> bool:
        return bool(self.judgements) and self.judgements[-1].is_model


def known_labels(answers: Iterable[Answer], lengths: Ints) -> dict[int, Labels]:
    """By item, all that the answers say. `lengths` has the words of every item of the corpus."""
    known: dict[int, Labels] = {}
    for answer in answers:
        query, labels = answer.query, answer.labels
        if labels is not None and query.is_part:
            tags = list(known.get(query.item) or [UNKNOWN_TAG] * lengths[query.item])
            tags[query.words] = labels
            labels = tuple(tags)
        if labels is not None:
            known[query.item] = labels
    return known


@dataclass(frozen=True, eq=False)
class PartPrices:
    """What a part of a sentence costs: the words that are judged, and the others as context."""

    lengths: Ints  # of every item of the corpus
    judging: float  # one word
    reading: float  # one word of context

    @property
    def extra(self) -> float:
        """What judging a word costs on top of showing it."""
        return self.judging - self.reading

    def of(self, ids: Ints | int, words: Ints | int) -> Floats:
        """The cost of showing these sentences, and having that many words of each judged."""
        return self.reading * self.lengths[ids] + self.extra * words


@dataclass(frozen=True, eq=False)
class Allowance:
    total: float
    tariff: Mapping[float, Floats]  # for each size on offer, the cost of every item of the corpus
    parts: PartPrices | None = None  # None: only whole sentences can be asked about

    @property
    def sizes(self) -> tuple[float, ...]:
        """From the smallest to 1."""
        return tuple(sorted(self.tariff))

    def at_most(self, total: float) -> "Allowance":
        """This allowance, capped at `total`. A whole number stays an int, since strategies count
        with it.
        """
        return (
            self if total >= self.total else replace(self, total=total if total % 1 else int(total))
        )

    def costs(self, ids: Ints, size: float = 1.0) -> Floats:
        return self._costs_at(size)[ids]

    def query(self, item: int, size: float = 1.0) -> Query:
        return Query(int(item), float(size), float(self._costs_at(size)[item]))

    def part(self, item: int, start: int, end: int) -> Query:
        """For the tags of a sentence's words from `start` up to `end`, counted from 0."""
        if self.parts is None:
            raise ValueError(f"Parts of sentences are not on offer. {_HOW_TO_ASK_FOR_PARTS}")
        length = self.parts.lengths[item]
        if not 0 <= start < end <= length or start % 1 or end % 1:
            raise ValueError(
                f"{start} to {end} is no part of a sentence of {length} words. "
                "Give whole numbers with 0 <= start < end <= its length."
            )
        cost = round(float(self.parts.of(item, end - start)), 9)
        return Query(int(item), 1.0, cost, int(start), int(end))

    def priced(self, query: Query) -> Query:
        """The same question, at what it costs here."""
        if query.start is None or query.end is None:
            return self.query(query.item, query.size)
        return self.part(query.item, query.start, query.end)

    def left(self, queries: Iterable[Query]) -> float:
        """What remains after these queries, plus a tolerance for rounding errors."""
        return self.total - sum(query.cost for query in queries) + _ROUNDING

    def within_reach(self, ids: Ints, queries: Sequence[Query], size: float = 1.0) -> Mask:
        """Which items could be added to these queries."""
        taken = np.isin(ids, [query.item for query in queries])
        return ~taken & (self.costs(ids, size) <= self.left(queries))

    def affordable(self, ids: Ints, sizes: Sequence[float]) -> Mask:
        """A row for each item and a column for each size: whether the allowance would pay.

        Where parts are on offer, it need only pay for one word.
        """
        if self.parts:
            return self.parts.of(ids, 1)[:, None] <= self.left([])
        return np.column_stack([self.within_reach(ids, [], size) for size in sizes])

    def fill(
        self,
        ranked: Iterable[int],
        size: float | Iterable[float] = 1.0,
        after: Sequence[Query] = (),
    ) -> list[Query]:
        """Take items in this order, passing over those that are taken or no longer fit.

        `size` is one for all, or one for each. `after` holds queries already chosen; they are
        paid for first, and are not part of the result.
        """
        cheapest = min(costs.min() for costs in self.tariff.values())
        left, taken = self.left(after), {query.item for query in after}
        queries = []
        sizes = size if isinstance(size, Iterable) else repeat(size)
        for item, shown in zip(ranked, sizes, strict=False):
            if left < cheapest:
                break
            if item not in taken and self._costs_at(shown)[item] <= left:
                queries.append(self.query(item, shown))
                taken.add(queries[-1].item)
                left -= queries[-1].cost
        return queries

    def take(self, ranked: Iterable[Query]) -> list[Query]:
        """Take queries in this order, at most one for an item, passing over what no longer fits."""
        left, taken = self.left([]), dict[int, Query]()
        for query in ranked:
            if query.item not in taken and query.cost <= left:
                taken[query.item] = query
                left -= query.cost
        return list(taken.values())

    def _costs_at(self, size: float) -> Floats:
        if size not in self.tariff:
            raise ValueError(
                f"The size {size} is not on offer, only: {', '.join(map(str, self.sizes))}. "
                f"budget=prefix sells the beginnings of documents. {_HOW_TO_ASK_FOR_PARTS}"
            )
        return self.tariff[size]
