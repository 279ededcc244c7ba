"""Each label's share of the corpus, with an interval that allows for the model's errors."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import hypot

import numpy as np

from alsweep.goals.progress import Progress


@dataclass(frozen=True)
class LabelShare:
    """A label's share of the rows or, for tagging, of the sentences with such a span."""

    label: str
    share: float
    low: float  # of a 95% interval
    high: float
    could_hide: bool  # whether the allowance is large enough for all its rows to be wrong


def label_shares(
    progress: Progress, labels: Sequence[str], names_in: Callable[[str], Collection[str]]
) -> Iterator[LabelShare]:
    """The count in the data set, corrected by the errors in the check's sample.

    This is prediction-powered inference (Angelopoulos et al. 2023). Errors are few, so the missed
    and the false ones each get a gamma interval (Fay and Feuer 1997). The margins add in squares.
    """
    known, names_in = progress.known, cache(names_in)
    unchecked = known.is_open & ~progress.covered
    vouched, assumed = Counter[str](), Counter[str]()
    for item in np.flatnonzero(known.rows).tolist():
        if (label := progress.label_of(item)) is not None:
            for name in names_in(label):
                (assumed if unchecked[item] else vouched)[name] += int(known.rows[item])

    missed, false = defaultdict[str, list[int]](list), defaultdict[str, list[int]](list)
    check, drawn = progress.check, 1.0
    if check and progress.verdict:
        drawn = len(check.sample) / check.rows
        for item in {check.items[place] for place in check.sample if place < progress.verdict.cut}:
            said, frozen = known.by_people.get(item), set(names_in(check.label_of(item) or ""))
            if said is not None:
                for name in frozen.symmetric_difference(names_in(said)):
                    (false if name in frozen else missed)[name].append(int(known.rows[item]))
    step = max(1 / drawn, known.rows[progress.covered].max(initial=0)) * progress.covered.any()

    for name in labels:
        (more, fewest_more, most_more), (less, fewest_less, most_less) = (
            _unseen(errors[name], drawn, step) for errors in (missed, false)
        )
        count = vouched[name] + more - less
        low = count - hypot(more - fewest_more, most_less - less)
        high = count + hypot(most_more - more, less - fewest_less) + progress.rows_of(unchecked)
        shares = np.clip([count + assumed[name], low, high], 0, progress.rows) / progress.rows
        is_rare = vouched[name] + assumed[name] <= progress.goal.allowed(progress.rows)
        share, low, high = shares.round(6).tolist()
        yield LabelShare(name, share, low, high, is_rare and bool(progress.wrong_at_most))


def _unseen(found: Sequence[int], drawn: float, step: float) -> tuple[float, float, float]:
    """The rows with an error like these that the sample has missed: an estimate and its interval.

    `found` has each item's rows. `step` is what one more sampled error could have stood for.
    """
    from scipy.special import gammaincinv

    def quantile(mean: float, variance: float, level: float) -> float:
        return float(gammaincinv(mean**2 / variance, level) * variance / mean) if mean else 0.0

    rows = np.array(found, float)
    chance = 1 - (1 - drawn) ** rows  # that the item was drawn
    mean, variance = rows @ (1 / chance - 1), rows**2 @ ((1 - chance) / chance**2)
    high = quantile(mean + step, variance + step**2, 0.975)
    return float(mean), quantile(mean, variance, 0.025), high
