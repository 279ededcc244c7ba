"""The verdict in plain words. It ends every sweep, so it imports no plotting or table library."""

from collections.abc import Sequence
from dataclasses import dataclass

from alsweep.report.caveats import caveats, left_out
from alsweep.report.findings import Findings, examine
from alsweep.report.lineups import Lineup, read_lineups
from alsweep.report.options import ReportOptions
from alsweep.report.statements import Statement, headline, statements
from alsweep.results.folder import RunFolder
from alsweep.terminal import printable

_MOST_STATEMENTS = 15
_MOST_LEFT_OUT = 5


@dataclass(frozen=True)
class Verdict:
    """On one lineup."""

    lineup: Lineup
    findings: Findings | None
    headline: str
    statements: list[Statement]
    caveats: list[str]
    left_out: list[str]

    def lines(self) -> list[str]:
        sentences = [str(statement) for statement in self.statements]
        notes = [*_first(self.left_out, _MOST_LEFT_OUT), *self.caveats]
        return [
            self.headline,
            *(f"  {sentence}" for sentence in _first(sentences, _MOST_STATEMENTS)),
            *(f"  - {note}" for note in notes),
        ]


@dataclass(frozen=True)
class Judgement:
    """On a sweep."""

    verdicts: list[Verdict]
    unreadable: list[str]

    def lines(self) -> list[str]:
        blocks = [verdict.lines() for verdict in self.verdicts]
        if self.unreadable:
            blocks.append(_first(self.unreadable, _MOST_LEFT_OUT))
        lines = [printable(line) for block in blocks for line in ("", *block)][1:]
        return lines or ["There are no runs, so there is no verdict."]


def verdict_lines(runs: Sequence[RunFolder], options: ReportOptions) -> list[str]:
    return judge(runs, options).lines()


def judge(runs: Sequence[RunFolder], options: ReportOptions) -> Judgement:
    lineups, unreadable = read_lineups(runs)
    verdicts = [
        _verdict(lineup, findings, options)
        for lineup, findings in zip(lineups, examine(lineups, options), strict=True)
    ]
    return Judgement(verdicts, [f"Left out: {message}" for message in unreadable])


def _verdict(lineup: Lineup, findings: Findings | None, options: ReportOptions) -> Verdict:
    if findings is None:
        lack = f"there are no {options.split} scores" if lineup.runs else "no run has finished"
        title = f"On {lineup.name} {lack}, so there is no verdict."
        return Verdict(lineup, None, title, [], [], left_out(lineup))
    notes = caveats(findings, options)
    return Verdict(
        lineup, findings, headline(findings), statements(findings), notes, left_out(lineup)
    )


def _first(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit:
        return lines
    return [*lines[: limit - 1], f"... and {len(lines) - limit + 1} more, on the report's page."]
