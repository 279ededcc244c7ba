"""What a stop rule saved, and what it gave up."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from alsweep.pages.tables import Table
from alsweep.storage.factors import differing_keys
from alsweep.study.report.curves import View
from alsweep.study.report.estimates import Estimate, estimate_cell, evidence
from alsweep.study.report.variants import CorpusResults, Run, Variant
from alsweep.utils.wording import amount, counted, points


@dataclass(frozen=True)
class Stopping:
    """Means over the runs that the rule ended."""

    variant: Variant
    twin: Variant | None  # the same without a stop rule; if None, the whole pool is the reference
    stopped: int
    labeled: float
    reference_labeled: float
    given_up: Estimate | None  # None without a twin or a full-data fit

    @property
    def saved(self) -> float:
        return self.reference_labeled - self.labeled


def stopping(variant: Variant, results: CorpusResults, view: View) -> Stopping | None:
    """What the variant's stop rule saved and lost, or None if it ended no run."""
    stopped = {seed: run for seed, run in variant.runs.items() if run.summary["ended"] == "stop"}
    if not stopped:
        return None
    twins = (
        other
        for other in results.variants
        if other.factors["stop"] == "never"
        and differing_keys(variant.factors, other.factors) == ["stop"]
        and all(_goes_as_far(other.runs.get(seed), run) for seed, run in stopped.items())
    )
    runs = list(stopped.values())
    if twin := next(twins, None):
        labeled = fmean(twin.runs[seed].episodes[-1]["labeled"] for seed in stopped)
        scores = [view.curve(twin.runs[seed]).y[-1] for seed in stopped]
    else:
        labeled = runs[0].summary["corpus"]["items"]["pool"]
        scores = view.full_scores(runs)
    last_scores = [curve.y[-1] for curve in view.curves(runs)]
    return Stopping(
        variant,
        twin,
        stopped=len(runs),
        labeled=fmean(run.episodes[-1]["labeled"] for run in runs),
        reference_labeled=labeled,
        given_up=Estimate.paired(scores, last_scores) if len(scores) == len(runs) else None,
    )


def _goes_as_far(twin: Run | None, run: Run) -> bool:
    return twin is not None and len(twin.episodes) >= len(run.episodes)


def stopping_predicate(stopping: Stopping, view: View) -> str:
    reference = "going on" if stopping.twin else "labelling the whole pool"
    predicate = (
        f"stops in {stopping.stopped} of "
        f"{counted(len(stopping.variant.runs), 'seed')}, at {amount(stopping.labeled)} labels on "
        f"average. Against {reference}, that saves {amount(stopping.saved)} labels "
        f"({stopping.saved / stopping.reference_labeled:.0%})"
    )
    if lost := stopping.given_up:
        proof = evidence(lost, "seed")
        predicate += f" and gives up {points(lost.mean)} {view.metric_name} points ({proof})"
    return predicate


def stopping_table(stoppings: Sequence[Stopping], view: View) -> Table:
    return Table(
        "stopping",
        "Means over the seeds that the stop rule ended, against the same variant without the rule, "
        "or else against the whole pool and the full-data score.",
        [
            *("Variant", "Against", "Seeds stopped", "Labels used", "Labels saved"),
            f"Points of {view.score_name} given up",
        ],
        [
            [
                each.variant.name,
                each.twin.name if each.twin else "the whole pool",
                f"{each.stopped} of {len(each.variant.runs)}",
                *(amount(each.labeled), amount(each.saved), estimate_cell(each.given_up)),
            ]
            for each in stoppings
        ],
        text_columns=2,
    )
