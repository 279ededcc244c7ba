"""Learning curves, and the view that says which score and which measure of effort they plot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np

from alsweep.storage.predictions import HeldOut
from alsweep.storage.records import Scores
from alsweep.study.report.estimates import Estimate
from alsweep.study.report.predicted import Predicted
from alsweep.study.report.report_options import ReportOptions, require_known
from alsweep.study.report.variants import CorpusResults, Run
from alsweep.utils.arrays import Floats, Ints
from alsweep.utils.errors import InputError
from alsweep.utils.wording import amount

Span: TypeAlias = tuple[float, float]
_BY_LABEL = ("f1", "precision", "recall")


@dataclass(frozen=True)
class Curve:
    """A run's score at each episode. `x` never falls, but it may stand still."""

    x: Floats
    y: Floats

    def mean_over(self, span: Span) -> float:
        """By trapezoids, cut at the ends of the span."""
        start, end = span
        at_start, at_end = np.interp(span, self.x, self.y)
        if start == end or len(self.x) == 1:
            return float(at_start)
        inside = (start <= self.x) & (self.x <= end)
        area = np.trapezoid([at_start, *self.y[inside], at_end], [start, *self.x[inside], end])
        return float(area / (end - start))

    def weights_over(self, span: Span) -> Floats:
        """What each episode's score counts in `mean_over`."""
        return _weights(tuple(self.x), span)


@dataclass(frozen=True)
class SeedCurves:
    """Several seeds' curves, as far as all of them go: a row per seed, a column per episode."""

    xs: Floats
    ys: Floats

    @classmethod
    def of(cls, curves: Sequence[Curve]) -> "SeedCurves":
        episodes = min(len(curve.x) for curve in curves)
        return cls(
            np.array([curve.x[:episodes] for curve in curves]),
            np.array([curve.y[:episodes] for curve in curves]),
        )

    @property
    def mean(self) -> Curve:
        return Curve(self.xs.mean(axis=0), self.ys.mean(axis=0))

    @property
    def estimates(self) -> list[Estimate]:
        return [Estimate.of(scores) for scores in self.ys.T]


def common_span(curves: Sequence[Curve]) -> Span | None:
    """The range that all cover. Single episodes are compared wherever on the axis they lie."""
    starts = [float(curve.x[0]) for curve in curves]
    if all(len(curve.x) == 1 for curve in curves):
        return min(starts), max(starts)
    start, end = max(starts), min(float(curve.x[-1]) for curve in curves)
    return (start, end) if start <= end else None


@lru_cache(maxsize=256)
def _weights(x: tuple[float, ...], span: Span) -> Floats:
    return np.array([Curve(np.array(x), only_one).mean_over(span) for only_one in np.eye(len(x))])


Amount = Literal["labeled", "tokens", "judged", "cost", "price"]  # keys of an episode


@dataclass(frozen=True)
class Axis:
    name: str
    field: Amount
    title: str
    template: str  # for an amount in a sentence
    less: str
    more: str

    def values(self, run: Run) -> list[float]:
        return [episode[self._field_of(run)] for episode in run.episodes]

    def is_recorded_by(self, run: Run) -> bool:
        return self._field_of(run) in run.episodes[0]

    def _field_of(self, run: Run) -> Amount:
        """In a run that asks for whole sentences, every word that is shown is judged."""
        is_whole = self.field == "judged" and "judged" not in run.episodes[0]
        return "tokens" if is_whole else self.field

    def quantity(self, *values: float) -> str:
        """Such as `64 labels`, or `a cost of 50 to 675`."""
        return self.template.replace("{}", " to ".join(dict.fromkeys(map(amount, values))), 1)


ITEMS = Axis("items", "labeled", "Labelled items", "{} labels", "fewer labels", "more labels")
TOKENS = Axis("tokens", "tokens", "Words shown", "{} words", "fewer words", "more words")
JUDGED = Axis("judged", "judged", "Words judged", "{} words judged", "fewer words", "more words")
COST = Axis("cost", "cost", "Cost", "a cost of {}", "lower cost", "higher cost")


@dataclass(frozen=True)
class View:
    split: str
    metric: str
    axis: Axis
    _known: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def metric_name(self) -> str:
        name, _, label = self.metric.partition(":")
        return name.replace("f1", "F1").replace("_", " ") + (f" ({label})" if label else "")

    @property
    def score_name(self) -> str:
        return f"{self.split} {self.metric_name}"

    def curve(self, run: Run) -> Curve:
        if (key := (run, self.axis)) not in self._known:
            x = np.array(self.axis.values(run), dtype=float)
            self._known[key] = Curve(x, self._scores_of(run))
        return self._known[key]

    def curves(self, runs: Sequence[Run]) -> list[Curve]:
        return [self.curve(run) for run in runs]

    def full_score(self, run: Run) -> float | None:
        return _scores(run.summary["full_data"], self.split).get(self.metric)

    def full_scores(self, runs: Sequence[Run]) -> list[float]:
        """Of those runs that have a full-data fit."""
        return [score for run in runs if (score := self.full_score(run)) is not None]

    def influences(self, run: Run, span: Span) -> tuple[HeldOut, Floats] | None:
        """Each item's pull on the run's mean score over the span, if it stored its predictions."""
        if (key := (run, "influences")) not in self._known:
            predicted = Predicted.of(run, self.split)
            self._known[key] = predicted and (predicted.gold, predicted.influences(self.metric))
        if not self._known[key]:
            return None
        gold, by_episode = self._known[key]
        return gold, self.curve(run).weights_over(span) @ by_episode

    def labelled(self, run: Run, span: Span) -> tuple[Ints, Floats]:
        """The items that the run learnt from, and the share of the span for which it had each."""
        from_then_on = self.curve(run).weights_over(span)[::-1].cumsum()[::-1]
        return np.concatenate(run.batches), np.repeat(from_then_on, list(map(len, run.batches)))

    def _scores_of(self, run: Run) -> Floats:
        if ":" not in self.metric:
            return np.array([_scores(episode, self.split)[self.metric] for episode in run.episodes])
        if not (predicted := Predicted.of(run, self.split)):
            raise InputError(
                f"--metric {self.metric} needs each episode's predictions, and {run.folder.id} "
                "did not store them. Repeat its command with fresh=true."
            )
        return predicted.scores(self.metric)


def choose_view(results: CorpusResults, options: ReportOptions) -> View | None:
    """None if there are no scores to judge by. Dev stands in for test, but never test for dev."""
    for split in (options.split, "dev"):
        if results.runs and (scores := _scores(results.runs[0].episodes[0], split)):
            name, colon, label = options.metric.partition(":")
            require_known("--metric", name, _BY_LABEL if colon else scores)
            if colon:
                require_known("--metric", label, results.runs[0].scorer.kinds)
            return View(split, options.metric, _choose_axis(results, options.axis))
    return None


def shared_axes(results: CorpusResults) -> dict[str, Axis]:
    """The axes that mean the same in every run."""
    axes = [ITEMS, TOKENS, JUDGED]
    if len({run.summary["unit"] for run in results.runs}) == 1:
        axes.append(COST)
    units = {variant.factors.get("price.unit", "") for variant in results.variants}
    if len(units) == 1 and all("price" in run.episodes[0] for run in results.runs):
        unit = units.pop()
        title, template = (
            (f"Price ({unit})", f"{{}} {unit}") if unit else ("Price", "a price of {}")
        )
        axes.append(Axis("price", "price", title, template, "lower price", "higher price"))
    return {axis.name: axis for axis in axes}


def _choose_axis(results: CorpusResults, name: str | None) -> Axis:
    axes = shared_axes(results)
    if name is None:
        if "cost" not in axes:
            return TOKENS
        unit = axes[results.runs[0].summary["unit"]]
        for axis in (TOKENS, JUDGED) if unit is TOKENS else (unit,):
            if all(axis.values(run) == COST.values(run) for run in results.runs):
                return axis
        return COST
    if name not in axes:
        raise InputError(
            f"--axis: the runs on {results.name} do not all record '{name}' in one unit. "
            f"Choose from: {', '.join(axes)}."
        )
    return axes[name]


def _scores(by_split: Mapping[str, Any] | None, split: str) -> Scores:
    return (by_split or {}).get(split) or {}
