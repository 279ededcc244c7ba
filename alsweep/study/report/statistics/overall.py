"""One verdict over several corpora, which are its units."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from alsweep.study.report.statistics.comparisons import Comparison, Judged, verdict_on
from alsweep.study.report.statistics.estimates import Estimate, holm
from alsweep.study.report.statistics.findings import Findings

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
        return Estimate.of(list(self.differences.values()))

    @property
    def wins(self) -> int:
        return sum(difference > 0 for difference in self.differences.values())

    @property
    def losses(self) -> int:
        return sum(difference < 0 for difference in self.differences.values())

    @property
    def verdict(self) -> Judged:
        is_enough = len(self.by_corpus) >= FEWEST_CORPORA
        return verdict_on(self.difference, self.p_adjusted if is_enough else None)

    def corpora_with(self, verdict: Judged) -> int:
        """On how many the corpus's own verdict is this one."""
        return sum(all(c.verdict == verdict for c in each) for each in self.by_corpus.values())


def overall(everything: Sequence[Findings]) -> list[Overall]:
    """The best first; nothing for one corpus. A variant is known across corpora by its name."""
    corpora = _by_source(everything)
    pairs: dict[tuple[str, str], dict[str, list[Comparison]]] = defaultdict(dict)
    for corpus, splits in corpora.items():
        for each in (each for findings in splits for each in findings.comparisons):
            pairs[each.variant.name, each.baseline.name].setdefault(corpus, []).append(each)
    ranks = mean_ranks(everything)
    found = [Overall(*names, by, ranks.get(names[0])) for names, by in pairs.items() if len(by) > 1]
    adjusted = holm([each.difference.p_value or 0.0 for each in found])
    return sorted(
        (replace(each, p_adjusted=p) for each, p in zip(found, adjusted, strict=True)),
        key=lambda each: (each.baseline, -each.difference.mean),
    )


def mean_ranks(everything: Sequence[Findings]) -> dict[str, float]:
    """Over the corpora that have every variant. Equal scores share their ranks."""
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
