"""One verdict over several corpora, which are its units."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from alsweep.pages.tables import NONE, Table
from alsweep.study.report.comparisons import Comparison
from alsweep.study.report.curves import View
from alsweep.study.report.estimates import (
    Estimate,
    Judged,
    Statement,
    estimate_cell,
    holm,
    verdict_on,
)
from alsweep.study.report.findings import Findings
from alsweep.utils.wording import listed, points

FEWEST_CORPORA = 5


@dataclass(frozen=True)
class Overall:
    """A variant against its baseline, on every corpus that compares the two."""

    variant: str
    baseline: str
    by_corpus: dict[str, list[Comparison]]  # one for each split
    mean_rank: float | None  # 1 is the best; None if no corpus has all variants
    p_adjusted: float | None = None

    @property
    def differences(self) -> dict[str, float]:
        return {
            corpus: fmean(each.difference.mean for each in comparisons)
            for corpus, comparisons in self.by_corpus.items()
        }

    @property
    def difference(self) -> Estimate:
        return Estimate.of(list(self.differences.values()), lowest=-1)

    @property
    def wins(self) -> int:
        return sum(difference > 0 for difference in self.differences.values())

    @property
    def losses(self) -> int:
        return sum(difference < 0 for difference in self.differences.values())

    @property
    def has_enough_corpora(self) -> bool:
        return len(self.by_corpus) >= FEWEST_CORPORA

    @property
    def interval(self) -> tuple[float, float] | None:
        return self.difference.interval if self.has_enough_corpora else None

    @property
    def verdict(self) -> Judged:
        return verdict_on(self.difference, self.p_adjusted if self.has_enough_corpora else None)

    def corpora_with(self, verdict: Judged) -> int:
        """The number of corpora whose own verdict is this one."""
        return sum(all(c.verdict == verdict for c in each) for each in self.by_corpus.values())


def overall(everything: Sequence[Findings]) -> list[Overall]:
    """Each comparison over the corpora, in the user's order or best first. Names match variants."""
    corpora = _by_source(everything)
    pairs: dict[tuple[str, str], dict[str, list[Comparison]]] = defaultdict(dict)
    for corpus, splits in corpora.items():
        for each in (each for findings in splits for each in findings.tests):
            pairs[each.variant.name, each.baseline.name].setdefault(corpus, []).append(each)
    ranks = mean_ranks(everything)
    found = [Overall(*names, by, ranks.get(names[0])) for names, by in pairs.items() if len(by) > 1]
    adjusted = holm([each.difference.p_value or 0.0 for each in found])
    found = [replace(each, p_adjusted=p) for each, p in zip(found, adjusted, strict=True)]
    if not any(findings.results.is_picked for findings in everything):
        return sorted(found, key=lambda each: (each.baseline, -each.difference.mean))
    by_names = {(each.variant, each.baseline): each for each in found}
    shown = (each for findings in everything for each in findings.comparisons)
    order = dict.fromkeys((each.variant.name, each.baseline.name) for each in shown)
    return [by_names[names] for names in order if names in by_names]


def mean_ranks(everything: Sequence[Findings]) -> dict[str, float]:
    """Each variant's mean rank, over the corpora that have them all. Ties share their ranks."""
    names = {each.variant.name for findings in everything for each in findings.standings}
    ranks = defaultdict(list)
    for splits in _by_source(everything).values():
        scores = defaultdict(list)
        for each in (each for findings in splits for each in findings.standings):
            scores[each.variant.name].append(each.score.mean)
        means = {name: fmean(values) for name, values in scores.items()}
        for name, mean in means.items() if means.keys() == names else ():
            ahead = sum((other > mean) + (other >= mean) for other in means.values())
            ranks[name].append((ahead + 1) / 2)
    return {name: fmean(values) for name, values in ranks.items()}


def _by_source(everything: Sequence[Findings]) -> dict[str, list[Findings]]:
    """Splits of one corpus are no evidence about others, so they count once."""
    sources = defaultdict(list)
    for findings in everything:
        sources[findings.results.source].append(findings)
    return {splits[0].results.name: splits for splits in sources.values()}


def overall_statement(overall: Overall, view: View) -> Statement:
    verb = {"better": "beats", "worse": "loses to", "inconclusive": "is not clearly apart from"}
    mean = f"{points(overall.difference.mean, '+')} {view.metric_name} points on average"
    claim = f"against {overall.baseline}: {mean}"
    if overall.interval:
        interval = "95% interval {} to {}".format(*map(points, overall.interval))
        claim = f"{verb[overall.verdict]} {overall.baseline} overall: {mean} ({interval})"
    predicate = (
        f"{claim}. It is ahead on {overall.wins} of {len(overall.by_corpus)} corpora"
        f"{_clearly(overall, 'better')}"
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
    if any(each.interval for each in everything):
        notes.append("Corpora are the units here, so an interval is for others like these.")
    return notes


def _clearly(overall: Overall, verdict: Judged) -> str:
    return f" (clearly on {count})" if (count := overall.corpora_with(verdict)) else ""


def overall_table(everything: Sequence[Overall]) -> Table:
    return Table(
        "overall",
        "The mean of the corpora's differences, in points. A win is a corpus on which the variant "
        "is ahead, however slightly. Rank 1 is the best.",
        [
            *("Variant", "Baseline", "Verdict", "Difference"),
            *("Corpora", "Wins", "Losses", "Mean rank"),
        ],
        [
            [
                *(each.variant, each.baseline, each.verdict),
                estimate_cell(each.difference) if each.interval else points(each.difference.mean),
                *map(str, (len(each.by_corpus), each.wins, each.losses)),
                f"{each.mean_rank:.2f}" if each.mean_rank else NONE,
            ]
            for each in everything
        ],
        text_columns=3,
    )
