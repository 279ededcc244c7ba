"""The tables whose columns scripts may rely on. Scores are unrounded fractions."""

from collections.abc import Callable, Iterator
from itertools import product
from math import isinf
from statistics import fmean
from typing import NamedTuple, TypeAlias

from alsweep.study.report.comparisons import Comparison, pair_matrix
from alsweep.study.report.findings import Findings
from alsweep.study.report.overall import Overall
from alsweep.study.report.people import PeoplesShare
from alsweep.study.report.variants import Variant
from alsweep.study.report.verdict import SweepVerdict

_Rows: TypeAlias = Iterator[tuple[Variant, list[object]]]
_COMMON = "corpus variant strategy metric split axis"
_NO_INTERVAL = (None, None)
OPTIONAL = ("budgets", "pairs", "labels", "prices", "annotators", "people", "overall")


class Export(NamedTuple):
    header: list[str]
    rows: list[list[object]]


def exports(verdict: SweepVerdict) -> dict[str, Export]:
    """By name. The first three are always there, and the others where they have rows."""

    def export(columns: str, rows_of: Callable[[Findings], _Rows], axis: str = "") -> Export:
        rows = [
            [*_common(findings, variant), axis or findings.view.axis.name, *values]
            for findings in verdict.findings
            for variant, values in rows_of(findings)
        ]
        return Export(f"{_COMMON} {columns}".split(), rows)

    tables = {
        "curves": export("episode x seeds mean low high full_data", _curves),
        "thresholds": export("threshold target crossing low high reached_by seeds", _thresholds),
        "comparisons": export(
            "baseline changes start end seeds difference low high p p_adjusted verdict "
            "seeds_for_one_point seed_low seed_high items outcome",
            _comparisons,
        ),
    }
    if any(findings.at_budgets for findings in verdict.findings):
        tables["budgets"] = export("budget seeds mean low high", _budgets)
    if any(findings.pairs for findings in verdict.findings):
        tables["pairs"] = export(
            "other start end seeds difference low high p p_adjusted verdict", _pairs
        )
    if any(findings.label_scores for findings in verdict.findings):
        tables["labels"] = export("label count f1", _labels)
    if any(findings.markets for findings in verdict.findings):
        tables["prices"] = export(
            "budget seeds mean low high lead lead_low lead_high verdict", _prices, axis="price"
        )
    if any(findings.teachings for findings in verdict.findings):
        tables["annotators"] = export(
            "annotator items label count precision recall f1 trained_f1", _annotators
        )
    if rows := [_share(v.results.name, each) for v in verdict.verdicts for each in v.shares]:
        columns = "corpus variant seeds share low high baseline difference difference_low"
        columns += " difference_high p_adjusted verdict wrong breaches"
        tables["people"] = Export(columns.split(), rows)
    if verdict.overall:
        columns = "variant baseline corpora wins losses mean_rank difference low high verdict"
        tables["overall"] = Export(columns.split(), list(map(_overall, verdict.overall)))
    return tables


def _share(corpus: str, each: PeoplesShare) -> list[object]:
    share, difference = each.share, each.difference
    return [
        *(corpus, each.variant.name, share.seeds, share.mean, *(share.interval or _NO_INTERVAL)),
        *(each.baseline and each.baseline.name, difference and difference.mean),
        *((difference and difference.interval) or _NO_INTERVAL),
        *(each.p_adjusted, each.verdict if difference else None),
        *((fmean(each.wrong), each.breaches) if each.wrong else (None, None)),
    ]


def _common(findings: Findings, variant: Variant) -> list[str]:
    view, strategy = findings.view, variant.factors["strategy"]
    return [findings.results.name, variant.name, strategy, view.metric, view.split]


def _curves(findings: Findings) -> _Rows:
    for standing in findings.standings:
        full = standing.full.mean if standing.full else None
        curve = zip(standing.bundle.mean.x.tolist(), standing.bundle.estimates, strict=True)
        for episode, (x, score) in enumerate(curve):
            interval = score.interval or _NO_INTERVAL
            yield standing.variant, [episode, x, score.seeds, score.mean, *interval, full]


def _thresholds(findings: Findings) -> _Rows:
    for variant, crossings in findings.crossings.items():
        for each in crossings:
            places = (
                f"> {each.end:.10g}" if x is not None and isinf(x) else x
                for x in (each.at, *(each.interval or _NO_INTERVAL))
            )
            yield variant, [each.threshold, each.target, *places, each.reached_by, each.seeds]


def _comparisons(findings: Findings) -> _Rows:
    for each in findings.comparisons:
        difference = each.difference
        values: list[object] = [
            *(each.baseline.name, "; ".join(each.changes.values()), *_test(each)),
            difference.seeds_for_one_point,
            *(difference.over_seeds_alone.interval or _NO_INTERVAL),
            *(difference.items or None, each.outcome),
        ]
        yield each.variant, values


def _budgets(findings: Findings) -> _Rows:
    for variant, scores in findings.at_budgets.items():
        for budget, score in scores.items():
            if score:
                yield variant, [budget, score.seeds, score.mean, *(score.interval or _NO_INTERVAL)]


def _pairs(findings: Findings) -> _Rows:
    for row in pair_matrix(findings.order, findings.pairs):
        yield from ((each.variant, [each.baseline.name, *_test(each)]) for each in row if each)


def _test(each: Comparison) -> list[object]:
    difference = each.difference
    return [
        *(*each.span, difference.seeds, difference.mean, *(difference.interval or _NO_INTERVAL)),
        *(difference.p_value, each.p_adjusted, each.verdict),
    ]


def _labels(findings: Findings) -> _Rows:
    if scores := findings.label_scores:
        for variant, by_label in scores.f1.items():
            yield from (
                (variant, [label, scores.counts[label], f1]) for label, f1 in by_label.items()
            )


def _prices(findings: Findings) -> _Rows:
    for market in findings.markets:
        for buy, variant in product(market.best_buys, market.variants):
            if score := market.score(variant, budget := buy.span[0]):
                values = [budget, score.seeds, score.mean, *(score.interval or _NO_INTERVAL)]
                lead = [
                    buy.difference.mean,
                    *(buy.difference.interval or _NO_INTERVAL),
                    buy.verdict,
                ]
                is_best = variant is buy.variant
                yield variant, [*values, *(lead if is_best else [None] * len(lead))]


def _annotators(findings: Findings) -> _Rows:
    for each in findings.teachings:
        for label, count in each.counts.items():
            own = (each.teacher(f"{name}:{label}") for name in ("precision", "recall", "f1"))
            trained = each.student(f"f1:{label}")
            yield each.variant, [each.name, each.split, label, count, *own, trained]


def _overall(each: Overall) -> list[object]:
    counts = [len(each.by_corpus), each.wins, each.losses]
    difference = [each.difference.mean, *(each.interval or _NO_INTERVAL)]
    return [each.variant, each.baseline, *counts, each.mean_rank, *difference, each.verdict]
