"""The verdict in plain words. It ends every sweep, so it imports no plotting or table library."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from alsweep.storage.run_folder import RunFolder
from alsweep.study.report.baselines import find_variants, picked
from alsweep.study.report.caveats import caveats, left_out, mixed_conditions
from alsweep.study.report.comparisons import comparison_predicate
from alsweep.study.report.curves import Span
from alsweep.study.report.estimates import Statement
from alsweep.study.report.findings import Findings, examine, score_predicate
from alsweep.study.report.overall import (
    Overall,
    mean_ranks,
    overall,
    overall_caveats,
    overall_statement,
)
from alsweep.study.report.people import (
    HEADLINE,
    PeoplesShare,
    peoples_shares,
    share_caveats,
    share_statement,
)
from alsweep.study.report.prices import best_buy_statements
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.stopping import stopping_predicate
from alsweep.study.report.teachers import teacher_statement
from alsweep.study.report.variants import CorpusResults, read_results
from alsweep.utils.terminal import printable

_MOST_STATEMENTS = 15
_MOST_LEFT_OUT = 5


@dataclass(frozen=True, eq=False)
class Verdict:
    """The verdict on one corpus."""

    results: CorpusResults
    findings: Findings | None
    headline: str
    statements: list[Statement]
    caveats: list[str]
    left_out: list[str]
    shares: Sequence[PeoplesShare] = ()

    def lines(self) -> list[str]:
        sentences = [str(statement) for statement in self.statements]
        notes = [*_first(self.left_out, _MOST_LEFT_OUT), *self.caveats]
        return [
            self.headline,
            *(f"  {sentence}" for sentence in _first(sentences, _MOST_STATEMENTS)),
            *(f"  - {note}" for note in notes),
        ]


@dataclass(frozen=True)
class SweepVerdict:
    """The verdicts on all of a sweep's corpora."""

    verdicts: list[Verdict]
    unreadable: list[str]

    @property
    def findings(self) -> list[Findings]:
        return [verdict.findings for verdict in self.verdicts if verdict.findings]

    @cached_property
    def overall(self) -> list[Overall]:
        return overall(self.findings)

    @cached_property
    def over_corpora(self) -> Verdict | None:
        if not self.overall:
            return None
        view, ranks = self.findings[0].view, mean_ranks(self.findings)
        statements = [overall_statement(each, view) for each in self.overall]
        return Verdict(
            CorpusResults("all corpora", []),
            None,
            f"Over all corpora, by mean {view.score_name} along the learning curves:",
            statements if self.findings[0].results.is_picked else _decided_first(statements),
            overall_caveats(self.overall, ranks),
            [],
        )

    @property
    def in_reading_order(self) -> list[Verdict]:
        """Those that name a winner or a loser come first. Too few corpora give no verdict."""
        verdicts = list(self.verdicts)
        if self.over_corpora:
            is_tested = any(each.has_enough_corpora for each in self.overall)
            verdicts.insert(0 if is_tested else len(verdicts), self.over_corpora)
        return sorted(verdicts, key=lambda each: not any(s.is_decided for s in each.statements))

    def lines(self) -> list[str]:
        blocks = [verdict.lines() for verdict in self.in_reading_order]
        if self.unreadable:
            blocks.append(_first(self.unreadable, _MOST_LEFT_OUT))
        lines = [printable(line) for block in blocks for line in ("", *block)][1:]
        return lines or ["There are no runs, so there is no verdict."]


def verdict_lines(runs: Sequence[RunFolder], options: ReportOptions) -> list[str]:
    return judge(runs, options).lines()


def judge(runs: Sequence[RunFolder], options: ReportOptions) -> SweepVerdict:
    corpora, unreadable = read_results(runs)
    corpora = picked(corpora, options.variants)
    everyone = [variant for results in corpora for variant in results.planned]
    chosen = None
    if options.baseline and everyone:
        chosen = find_variants(options.baseline, everyone, "--baseline")
    verdicts = [
        _with_shares(_verdict(results, findings, options), peoples_shares(results, chosen))
        for results, findings in zip(corpora, examine(corpora, options), strict=True)
    ]
    return SweepVerdict(verdicts, [f"Left out: {message}" for message in unreadable])


def _verdict(results: CorpusResults, findings: Findings | None, options: ReportOptions) -> Verdict:
    if findings is None:
        lack = f"there are no {options.split} scores" if results.runs else "no run has finished"
        title = f"On {results.name} {lack}, so there is no verdict."
        return Verdict(results, None, title, [], [], left_out(results))
    notes = caveats(findings, options)
    missing = left_out(results, equal_seeds=findings.settling is None)
    claims = statements(findings) + annotator_statements(findings)
    return Verdict(results, findings, headline(findings), claims, notes, missing)


def _with_shares(verdict: Verdict, shares: Sequence[PeoplesShare]) -> Verdict:
    """Where every variant is to label the whole corpus, its model's scores are beside the point."""
    results, claims = verdict.results, list(map(share_statement, shares))
    notes = list(share_caveats(results, shares))
    if results.runs and all("goal" in run.summary for run in results.runs):
        title = f"On {results.name}, {HEADLINE}:"
        notes += mixed_conditions(results)
        return replace(verdict, headline=title, statements=claims, caveats=notes, shares=shares)
    claims, notes = verdict.statements + claims, notes + verdict.caveats
    return replace(verdict, statements=claims, caveats=notes, shares=shares)


def _first(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit:
        return lines
    return [*lines[: limit - 1], f"... and {len(lines) - limit + 1} more, on the report's page."]


def headline(findings: Findings) -> str:
    """What was measured."""
    view, corpus = findings.view, findings.results.name
    if not findings.has_curves:
        return f"On {corpus}, by {view.score_name} after the one episode that was run:"
    if spans := [each.span for each in findings.comparisons]:
        span = min(start for start, _ in spans), max(end for _, end in spans)
    elif findings.span:
        span = findings.span
    else:
        return f"On {corpus}, by the last {view.score_name}, as the curves share no range:"
    extent = view.axis.quantity(*span)
    return f"On {corpus}, by mean {view.score_name} along the learning curve ({extent}):"


def statements(findings: Findings) -> list[Statement]:
    """The comparisons, or else a ranking; then what stop rules did."""
    view = findings.view
    widths = [_width(each.span) for each in findings.comparisons if findings.has_curves]
    wide = 0.9 * max(widths, default=0)  # a narrower range than the headline's is worth a mention
    compared = [
        Statement(
            each.variant.name,
            comparison_predicate(each, view, _width(each.span) < wide),
            each.verdict,
        )
        for each in findings.comparisons
    ]
    if not findings.results.is_picked:
        compared = _decided_first(compared)
    ranked = [
        Statement(each.variant.name, score_predicate(each, view)) for each in findings.standings
    ]
    stopped = [
        Statement(each.variant.name, stopping_predicate(each, view)) for each in findings.stoppings
    ]
    return (compared or ranked) + stopped


def _decided_first(statements: list[Statement]) -> list[Statement]:
    return sorted(statements, key=lambda each: not each.is_decided)


def _width(span: Span) -> float:
    return span[1] - span[0]


def annotator_statements(findings: Findings) -> list[Statement]:
    return [
        *(statement for market in findings.markets for statement in best_buy_statements(market)),
        *(teacher_statement(each, findings.view) for each in findings.teachings),
    ]
