"""The advice, in a few plain sentences. Every figure is from the test set."""

from collections.abc import Iterator
from dataclasses import replace
from math import isinf

from alsweep.study.advice.candidates import Candidate
from alsweep.study.advice.race import Race
from alsweep.study.advice.sample import FEWEST_ITEMS, Sample
from alsweep.study.report.comparisons import Comparison
from alsweep.study.report.curves import SeedCurves, View, shared_axes
from alsweep.study.report.estimates import Estimate
from alsweep.study.report.predicted import with_items
from alsweep.study.report.thresholds import race as race_to_score
from alsweep.study.report.variants import Variant
from alsweep.utils.wording import counted, listed, points

TOO_SMALL = "This sample is too small to tell"


def advice(race: Race) -> list[str]:
    """A paragraph each: what to use and expect, against the baseline, against random, how sure."""
    parts = (_expectation(race), _against_plain(race), _against_random(race), _certainty(race))
    return [paragraph for part in parts if (paragraph := " ".join(part))]


def without_a_race(sample: Sample, default: Candidate) -> list[str]:
    return [
        f"{TOO_SMALL}: it has {counted(sample.corpus.sizes['pool'], 'labelled item')} to learn "
        f"from, and a comparison needs {FEWEST_ITEMS}. Begin with {default.name}, which suits "
        "its language. The project will estimate its own score as the labels come in."
    ]


def how_to_begin(sample: Sample, total: float | None) -> str:
    more = "more" if total is None else f"up to budget.total={total:.0f} more"
    text = f"The command below starts a project that uses the file's labels, and asks for {more}."
    if sample.corpus.skipped.get("without a label"):
        return text
    return (
        f"{text} Every text in the file has a label, so add those that have none: as further rows, "
        "or as a second file, as in 'data.path=[sample.csv,rest.csv]'."
    )


def _expectation(race: Race) -> Iterator[str]:
    variant, view = race.variant(race.chosen), race.test
    yield f"Use {_called(race.chosen, race)}."
    mean = SeedCurves.of(view.curves(list(variant.runs.values()))).mean
    half, end = mean.x[(len(mean.x) - 1) // 2], mean.x[-1]
    score = _score_at(end, variant, view)
    sentence = f"Expect an {view.metric_name} of {points(score.mean)}{_interval(score)}"
    sentence += f" from {view.axis.quantity(end)}"
    if price := shared_axes(race.dev.results).get("price"):
        sentence += f" ({price.quantity(price.values(variant.first_run)[-1])})"
    if half < end:
        sentence += f", and {points(mean.mean_over((half, half)))} from {view.axis.quantity(half)}"
    yield f"{sentence}."
    if full := view.full_scores([variant.first_run]):
        pool = variant.first_run.summary["corpus"]["items"]["pool"]
        yield f"All {pool:,} labels of the sample's pool give {points(full[0])}."


def _against_plain(race: Race) -> Iterator[str]:
    plain = race.candidates.plain
    if not (comparison := race.compared(race.chosen, plain, race.test)):
        yield "No recipe was ahead of it on the dev set by more than the margin."
        return
    called, size = _called(plain, race), _size(comparison)
    if comparison.verdict == "better":
        yield f"That beats {called}: {size}."
        yield from _saving(comparison, race.test, "the baseline")
    elif comparison.outcome in ("equal", "worse"):
        yield f"On the test set it is no better than {called}: {size}."
    else:
        yield f"{_cannot_tell(comparison)} whether that beats {called}: {size}."


def _against_random(race: Race) -> Iterator[str]:
    at_random, active = race.pair
    if not (comparison := race.compared(active, at_random, race.test)):
        return
    is_chosen = race.chosen.key in (at_random.key, active.key)
    model = "the same model" if is_chosen else active.model
    gain = f"with {model}, {active.choices['strategy']} against random sampling gives"
    gain += f" {_size(comparison)}"
    interval = comparison.difference.interval
    if comparison.verdict == "better":
        yield f"Active learning helps here: {gain}."
        yield from _saving(comparison, race.test, "random sampling")
        if race.chosen.key != active.key:
            yield "On the dev set the gain was too small to be worth choosing."
    elif interval and interval[1] <= race.margin:
        yield f"Active learning does not help here: {gain}."
    else:
        yield f"{_cannot_tell(comparison)} whether active learning helps: {gain}."


def _certainty(race: Race) -> Iterator[str]:
    chosen = race.variant(race.chosen)
    items = chosen.first_run.summary["corpus"]["items"]
    yield (
        f"The choice was made on {items['dev']:,} dev items, and the figures come from "
        f"{items['test']:,} test items and {counted(len(chosen.runs), 'seed')}. They hold for "
        "text like the sample's."
    )
    if rivals := dict.fromkeys(each.model for each in race.rivals):
        yield f"The dev set does not rule out {listed(rivals)}."


def _called(candidate: Candidate, race: Race) -> str:
    if candidate is not race.candidates.plain:
        return candidate.name
    choices = candidate.choices
    return f"the plain baseline ({choices['learner']} on {choices['encoding']}, at random)"


def _saving(comparison: Comparison, view: View, other: str) -> Iterator[str]:
    found = race_to_score(comparison.variant, comparison.baseline, view)
    if found and found.variant_at < found.baseline_at and not isinf(found.baseline_at):
        ours, theirs = map(view.axis.quantity, (found.variant_at, found.baseline_at))
        saved = f"{1 - found.variant_at / found.baseline_at:.0%} {view.axis.less}"
        yield f"It needs {ours} for the score that {other} reaches with {theirs}: {saved}."


def _cannot_tell(comparison: Comparison) -> str:
    if comparison.outcome == "limited":
        return TOO_SMALL
    return f"{counted(comparison.difference.seeds, 'seed')} on this sample cannot tell"


def _size(comparison: Comparison) -> str:
    difference = comparison.difference
    return f"{points(difference.mean, '+')} points along the curve{_interval(difference)}"


def _interval(estimate: Estimate) -> str:
    if not estimate.interval:
        return ""
    return " (95% interval {} to {})".format(*map(points, estimate.interval))


def _score_at(x: float, variant: Variant, view: View) -> Estimate:
    """The score at this effort. Its interval covers the test items' luck, which dominates here."""
    runs = list(variant.runs.values())
    score = Estimate.of([curve.mean_over((x, x)) for curve in view.curves(runs)])
    pulls = [pull for run in runs if (pull := view.influences(run, (x, x)))]
    if len(pulls) < len(runs):
        return score
    score = with_items(score, pulls)
    # A test set on which little goes wrong shows no variance. The rule of three still holds: a
    # kind of error that n items do not show may affect 3 in n.
    unseen = (3 / score.items / 1.96) ** 2
    return replace(score, item_variance=max(score.item_variance, unseen))
