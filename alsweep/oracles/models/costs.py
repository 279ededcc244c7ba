"""What a model's answers will cost, and have cost."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsweep.core.corpus import Corpus
from alsweep.core.query import Query
from alsweep.oracles.models.annotator import CachedAnnotator, Question, ReplyCache, TokenCounts
from alsweep.utils.arrays import Floats
from alsweep.utils.wording import amount, counted, listed

_SAMPLE = 2000  # items whose requests are measured


@dataclass(frozen=True)
class CostForecast:
    items: int  # that are still to be bought
    tokens: TokenCounts
    price: float | None  # None: the annotator has no prices

    def in_words(self, unit: str | None) -> str:
        price = "no known price (give oracle.price_in and price_out)"
        if self.price is not None:
            price = f"a price of about {money(self.price, unit)}"
        return (
            f"{counted(self.items, 'new item')}, with about {self.tokens.sent:,.0f} tokens sent "
            f"and {self.tokens.received:,.0f} received, at {price}"
        )


def forecast_cost(
    annotator: CachedAnnotator,
    corpus: Corpus,
    folder: Path,
    *,
    sizes: Iterable[float] = (1.0,),
    items: int | None = None,
    also: Iterable[Query] = (),
) -> CostForecast:
    """The cost of that many more `items` of the pool, or of all. Cached answers are free.

    `sizes` are the shares of an item that can be asked for, and `also` are queries outside the
    pool.
    """
    cache = annotator.cache(folder)
    queries = (Query(item, size, 0) for size in sorted(sizes) for item in corpus.ids("pool"))
    in_pool = annotator.questions(queries, corpus)

    def unsettled(questions: Iterable[Question]) -> int:
        return len({question.key for question in questions if not cache.settles(question.key)})

    count = int(min(unsettled(in_pool), math.inf if items is None else items))
    count += unsettled(annotator.questions(also, corpus))
    tokens = TokenCounts(*count * _tokens_per_item(annotator, in_pool, cache, corpus))
    return CostForecast(
        count, tokens, annotator.price_of(count, tokens) if annotator.has_prices else None
    )


def _tokens_per_item(
    annotator: CachedAnnotator, questions: Sequence[Question], cache: ReplyCache, corpus: Corpus
) -> Floats:
    """Tokens sent and received per item: from the texts' lengths, scaled to the server's counts."""

    def by_length(some: Sequence[Question]) -> Floats:
        items = (question.item for question in some[:: 1 + len(some) // _SAMPLE])
        return np.mean(annotator.likely_tokens(items, corpus), axis=0)

    seen = [question for question in questions if cache.settles(question.key)]
    counts = [(reply.tokens_in, reply.tokens_out) for each in seen for reply in cache.to(each.key)]
    if not np.any(counts):
        return by_length(questions)
    return by_length(questions) * np.sum(counts, axis=0) / len(seen) / by_length(seen)


def spending_in_words(cache: ReplyCache, unit: str | None) -> Iterator[str]:
    """Lines on what has been bought so far, and on whatever about it the user should know."""
    if not (bought := [reply for reply in cache if reply.tokens_in]):
        return
    sent, received = sum(r.tokens_in for r in bought), sum(r.tokens_out for r in bought)
    price = f", at a price of {money(cache.spent, unit)}" * bool(cache.spent)
    yield (
        f"{counted(len(bought), 'request')} so far, with {sent:,} tokens sent and "
        f"{received:,} received{price}."
    )
    if others := sorted({reply.other_model for reply in bought} - {""}):
        yield f"The server says that {listed(others)} answered. Is that your oracle.model?"
    latest = map(cache.latest, dict.fromkeys(reply.key for reply in cache))
    if faults := Counter(reply.fault for reply in latest if reply.abstains):
        yield (
            f"The model abstained on {counted(faults.total(), 'item')}. Most often "
            f"{faults.most_common(1)[0][0]}."
        )


def money(price: float, unit: str | None) -> str:
    return f"{amount(price)} {unit or ''}".rstrip()
