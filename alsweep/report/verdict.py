"""The verdict in plain words. It ends every sweep, so it imports no plotting or table library."""

from collections.abc import Sequence
from dataclasses import dataclass

from alsweep.report.caveats import caveats, left_out
from alsweep.report.findings import Findings, examine
from alsweep.report.options import ReportOptions
from alsweep.report.statements import Statement, headline, statements
from alsweep.report.studies import Study, read_studies
from alsweep.report.wording import printable
from alsweep.runs.folder import RunFolder

_MOST_STATEMENTS = 15
_MOST_LEFT_OUT = 5


@dataclass(frozen=True)
class Verdict:
    """On one study."""

    study: Study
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
    studies, unreadable = read_studies(runs)
    verdicts = [
        _verdict(study, findings, options)
        for study, findings in zip(studies, examine(studies, options), strict=True)
    ]
    return Judgement(verdicts, [f"Left out: {message}" for message in unreadable])


def _verdict(study: Study, findings: Findings | None, options: ReportOptions) -> Verdict:
    if findings is None:
        lack = f"there are no {options.split} scores" if study.runs else "no run has finished"
        title = f"On {study.name} {lack}, so there is no verdict."
        return Verdict(study, None, title, [], [], left_out(study))
    notes = caveats(findings, options)
    return Verdict(
        study, findings, headline(findings), statements(findings), notes, left_out(study)
    )


def _first(lines: list[str], limit: int) -> list[str]:
    if len(lines) <= limit:
        return lines
    return [*lines[: limit - 1], f"... and {len(lines) - limit + 1} more, on the report's page."]
