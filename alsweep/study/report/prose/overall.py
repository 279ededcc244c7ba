"""The verdict over several corpora, in plain words."""

from collections.abc import Sequence

from alsweep.study.report.prose.statements import Statement
from alsweep.study.report.statistics.comparisons import Judged
from alsweep.study.report.statistics.overall import FEWEST_CORPORA, Overall
from alsweep.study.report.statistics.view import View
from alsweep.utils.wording import listed, points


def overall_statement(overall: Overall, view: View) -> Statement:
    corpora, difference = len(overall.by_corpus), overall.difference
    assert difference.interval is not None
    low, high = map(points, difference.interval)
    verb = {"better": "beats", "worse": "loses to", "inconclusive": "is not clearly apart from"}
    claim = f"{verb[overall.verdict]} {overall.baseline} overall"
    if corpora < FEWEST_CORPORA:
        claim = f"against {overall.baseline}, on too few corpora for a verdict"
    predicate = (
        f"{claim}: {points(difference.mean, '+')} "
        f"{view.metric_name} points on average (95% interval {low} to {high}). It is ahead on "
        f"{overall.wins} of {corpora} corpora{_clearly(overall, 'better')}"
    )
    if overall.losses:
        predicate += f" and behind on {overall.losses}{_clearly(overall, 'worse')}"
    return Statement(overall.variant, predicate, overall.verdict)


def overall_caveats(everything: Sequence[Overall], ranks: dict[str, float]) -> list[str]:
    notes = []
    if ranks:
        ranked = (f"{name} {ranks[name]:.2f}" for name in sorted(ranks, key=ranks.__getitem__))
        notes.append(f"Mean ranks, where 1 is the best: {listed(ranked, limit=8)}.")
    if (fewest := min(len(each.by_corpus) for each in everything)) < FEWEST_CORPORA:
        notes.append(
            f"{fewest} corpora are too few to say what holds for others; a verdict takes "
            f"{FEWEST_CORPORA}. More seeds do not change that."
        )
    return [*notes, "Corpora are the units here, so an interval is for others like these."]


def _clearly(overall: Overall, verdict: Judged) -> str:
    return f" (clearly on {count})" if (count := overall.corpora_with(verdict)) else ""
