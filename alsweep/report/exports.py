"""The three CSV files whose columns scripts may rely on. Scores are unrounded fractions."""

from collections.abc import Callable, Iterator, Sequence
from math import isinf
from typing import TypeAlias

from alsweep.data.writing import as_csv
from alsweep.report.statistics.findings import Findings
from alsweep.report.statistics.variants import Variant

_Rows: TypeAlias = Iterator[tuple[Variant, list[object]]]
_COMMON = "corpus variant strategy metric split axis"
_NO_INTERVAL = (None, None)


def exports(everything: Sequence[Findings]) -> dict[str, str]:
    """By file name."""

    def export(columns: str, rows_of: Callable[[Findings], _Rows]) -> str:
        rows = (
            [*_common(findings, variant), *values]
            for findings in everything
            for variant, values in rows_of(findings)
        )
        return as_csv(f"{_COMMON} {columns}".split(), rows)

    return {
        "curves.csv": export("episode x seeds mean low high full_data", _curves),
        "thresholds.csv": export(
            "threshold target crossing low high reached_by seeds", _thresholds
        ),
        "comparisons.csv": export(
            "baseline changes start end seeds difference low high p p_adjusted verdict "
            "seeds_for_one_point",
            _comparisons,
        ),
    }


def _common(findings: Findings, variant: Variant) -> list[str]:
    view, strategy = findings.view, variant.factors["strategy"]
    return [findings.results.name, variant.name, strategy, view.metric, view.split, view.axis.name]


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
            *(each.baseline.name, "; ".join(each.changes.values()), *each.span),
            *(difference.seeds, difference.mean, *(difference.interval or _NO_INTERVAL)),
            *(difference.p_value, each.p_adjusted, each.verdict, difference.seeds_for_one_point),
        ]
        yield each.variant, values
