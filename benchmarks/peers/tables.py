"""The tables of docs/benchmark.md, from the report's own statistics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isinf
from statistics import fmean, median

from alsweep.study.planning.plan import Plan
from alsweep.study.report.findings import Findings
from alsweep.study.report.overall import Overall
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.thresholds import race
from alsweep.study.report.variants import Variant
from alsweep.study.report.verdict import SweepVerdict, judge
from alsweep.utils.wording import points
from benchmarks.peers.timing import cpu_seconds, encoding_of

OURS = ("quick", "strong")
Table = list[list[str]]


@dataclass(frozen=True)
class Tables:
    plan: Plan
    metric: str = "f1"

    @cached_property
    def against(self) -> dict[str, SweepVerdict]:
        """As `alsweep report --baseline recipe=quick` has it, and likewise for strong."""
        return {
            ours: judge(self.plan.folders, ReportOptions(f"recipe={ours}", metric=self.metric))
            for ours in OURS
        }

    @property
    def corpora(self) -> list[Findings]:
        return self.against["quick"].findings

    @property
    def variants(self) -> list[Variant]:
        return self.corpora[0].results.variants

    def scores(self) -> Table:
        rows = [[f"test {self.metric} along the curve", *self._corpus_names, "mean"]]
        for variant in self.variants:
            means = [
                next(s.score.mean for s in findings.standings if s.variant.name == variant.name)
                for findings in self.corpora
            ]
            rows.append([variant.name, *map(points, [*means, fmean(means)])])
        return rows

    def verdicts(self) -> Table:
        rows = [["ours", "peer", "our lead", "verdict on the peer", "we lead", "clearly", "trail"]]
        for ours, each in self._overall():
            low, high = each.difference.interval
            lead = f"{points(-each.difference.mean, '+')} ({points(-high)} to {points(-low)})"
            counts = (each.losses, each.corpora_with("worse"), each.corpora_with("better"))
            rows.append([ours, each.variant, lead, each.verdict, *map(str, counts)])
        return rows

    def peers_ahead(self) -> Table:
        rows = [["corpus", "peer", "ahead of", "by", "verdict"]]
        for ours, each in self._overall():
            for corpus, (found,) in each.by_corpus.items():
                if (difference := found.difference).mean > 0:
                    size = "{} ({} to {})".format(
                        *map(points, (difference.mean, *difference.interval))
                    )
                    rows.append([corpus, each.variant, ours, size, found.verdict])
        return rows

    def labels(self) -> Table:
        """Ours and the peer's, to the score that the peer ends with."""
        rows = [["ours", "peer", *self._corpus_names]]
        for ours, each in self._overall():
            view, cells = self.corpora[0].view, []
            for (found,) in each.by_corpus.values():
                result = race(found.baseline, found.variant, view)
                ends = (result.variant_at, result.baseline_at) if result else ()
                cells.append(" : ".join("never" if isinf(x) else f"{x:.0f}" for x in ends))
            rows.append([ours, each.variant, *cells])
        return rows

    def cpu_time(self) -> Table:
        seconds, runs = cpu_seconds(self.plan), {run.folder: run for run in self.plan.runs}
        rows = [["CPU seconds, mean over corpora", "encoding", "a run"]]
        for name in (variant.name for variant in self.variants):
            everywhere = [v for f in self.corpora for v in f.results.variants if v.name == name]
            encoding = fmean(seconds[encoding_of(runs[v.first_run.folder])] for v in everywhere)
            run = fmean(median(seconds[r.folder.id] for r in v.runs.values()) for v in everywhere)
            rows.append([name, f"{encoding:.1f}", f"{run:.1f}"])
        return rows

    @property
    def _corpus_names(self) -> list[str]:
        return [findings.results.name.removesuffix("_sample") for findings in self.corpora]

    def _overall(self) -> Iterator[tuple[str, Overall]]:
        peers = [each.name for each in self.variants if each.factors["recipe"] not in OURS]
        for ours, judgement in self.against.items():
            by_name = {each.variant: each for each in judgement.overall}
            yield from ((ours, by_name[peer]) for peer in peers)


def markdown(table: Sequence[Sequence[str]]) -> str:
    header, *rows = (f"| {' | '.join(row)} |" for row in table)
    return "\n".join([header, "|---" * len(table[0]) + "|", *rows])
