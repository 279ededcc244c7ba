"""Writes a sweep's report folder."""

import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from alsweep.data.writing import as_csv
from alsweep.pages.frame import filled
from alsweep.pages.tables import as_latex, as_lines
from alsweep.storage.run_folder import find_runs
from alsweep.study.report.exports import exports
from alsweep.study.report.prose.verdict import Verdict, judge
from alsweep.study.report.sections import Section, overall_sections, sections
from alsweep.study.report.statistics.options import ReportOptions
from alsweep.study.report.tables import score_table, threshold_table
from alsweep.utils.errors import InputError
from alsweep.utils.files import write_atomically


@dataclass(frozen=True)
class Chapter:
    """One corpus's part of the report."""

    verdict: Verdict
    sections: list[Section]
    folder: str  # under figures/ and tables/; empty if the sweep has one corpus

    def files(self) -> Iterator[tuple[str, str | bytes]]:
        for section in self.sections:
            for picture in section.pictures:
                yield f"figures/{self.folder}{picture.name}.png", picture.png
                yield f"figures/{self.folder}{picture.name}.pdf", picture.pdf
            if table := section.table:
                yield f"tables/{self.folder}{table.name}.csv", as_csv(table.header, table.rows)
                yield f"tables/{self.folder}{table.name}.tex", as_latex(table)


def write_report(sweep: Path, options: ReportOptions) -> list[str]:
    """Returns the lines for the terminal."""
    judgement = judge(find_runs(sweep), options)
    chapters = _chapters(judgement.verdicts)
    if opening := judgement.opening:
        chapters.insert(0, Chapter(opening, overall_sections(judgement), "overall/"))
    data = {f"{name}.csv": as_csv(*table) for name, table in exports(judgement).items()}
    page = filled(
        Path(__file__).with_name("page.html.jinja"),
        title=sweep.resolve().name,
        chapters=chapters,
        unreadable=judgement.unreadable,
        exports=data,
    )
    illustrations = dict(file for chapter in chapters for file in chapter.files())
    _replace(sweep / "report", {**data, **illustrations, "index.html": page})

    lines = judgement.lines()
    for findings in judgement.findings:
        table = threshold_table if findings.has_thresholds else score_table
        lines += ["", *as_lines(table(findings, brief=True))]
    return [*lines, "", f"The full report: {sweep / 'report' / 'index.html'}"]


def _chapters(verdicts: Sequence[Verdict]) -> list[Chapter]:
    chapters = []
    for number, verdict in enumerate(verdicts, start=1):
        slug = "-".join(re.findall(r"\w+", verdict.results.name, re.ASCII))[:60]
        folder = f"{number}-{slug}/" if len(verdicts) > 1 else ""
        chapters.append(Chapter(verdict, sections(verdict), folder))
    return chapters


def _replace(report: Path, files: dict[str, str | bytes]) -> None:
    for folder in ("figures", "tables"):  # an earlier report's must not pass for this one's
        shutil.rmtree(report / folder, ignore_errors=True)
    try:
        for name in ("labels.csv", "overall.csv", "prices.csv", "annotators.csv"):
            (report / name).unlink(missing_ok=True)
        for name, content in files.items():
            write_atomically(report / name, content)
    except OSError as error:
        raise InputError(
            f"Cannot write {report}: {error.strerror}. Copy the sweep to where you can write."
        ) from error
