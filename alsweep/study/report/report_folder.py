"""A sweep's report folder: the page's sections in reading order, and the files behind them."""

import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from alsweep.data.writing import as_csv
from alsweep.pages.canvas import Picture, drawing, fonts_for
from alsweep.pages.frame import filled
from alsweep.pages.tables import Table, as_latex, as_lines
from alsweep.storage.run_folder import find_runs
from alsweep.study.report.budgets import budget_table
from alsweep.study.report.cluster_figures import cluster_pictures
from alsweep.study.report.comparisons import comparison_table, pair_table
from alsweep.study.report.curves import COST
from alsweep.study.report.exports import OPTIONAL, exports
from alsweep.study.report.figures import (
    budget_pictures,
    curve_pictures,
    difference_picture,
    overall_picture,
    pair_picture,
    price_picture,
)
from alsweep.study.report.findings import MOST_IN_PAIRS, Findings, score_table
from alsweep.study.report.method import Method, commands, method
from alsweep.study.report.overall import overall_table
from alsweep.study.report.people import share_table
from alsweep.study.report.predicted import label_table
from alsweep.study.report.prices import price_table
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.selection import (
    prefix_picture,
    prefix_table,
    selection,
    selection_pictures,
    selection_table,
)
from alsweep.study.report.stopping import stopping_table
from alsweep.study.report.teachers import agreement_notes, agreement_table
from alsweep.study.report.thresholds import threshold_table
from alsweep.study.report.timing import timing, timing_picture, timing_table
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.study.report.verdict import SweepVerdict, Verdict, judge
from alsweep.utils.errors import InputError
from alsweep.utils.files import write_atomically
from alsweep.utils.wording import counted, listed, seed_list


@dataclass(frozen=True)
class Section:
    title: str
    pictures: list[Picture] = field(default_factory=list)
    table: Table | None = None
    notes: list[str] = field(default_factory=list)
    folded: bool = False  # the table only gives the pictures' numbers, so it starts closed
    method: Method | None = None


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
            if section.method:
                yield f"tables/{self.folder}method.tex", section.method.latex
            if table := section.table:
                yield f"tables/{self.folder}{table.name}.csv", as_csv(table.header, table.rows)
                yield f"tables/{self.folder}{table.name}.tex", as_latex(table)


def write_report(sweep: Path, options: ReportOptions) -> list[str]:
    """Returns the lines for the terminal."""
    verdict = judge(find_runs(sweep), options)
    chapters = [_chapter(each, verdict) for each in verdict.in_reading_order]
    data = {f"{name}.csv": as_csv(*table) for name, table in exports(verdict).items()}
    methods = (section.method for each in chapters for section in each.sections if section.method)
    if cited := {each.key: each.bibtex for found in methods for each in found.references}:
        data["references.bib"] = "\n\n".join(cited.values()) + "\n"
    page = filled(
        Path(__file__).with_name("page.html.jinja"),
        title=sweep.resolve().name,
        chapters=chapters,
        unreadable=verdict.unreadable,
        exports=data,
    )
    illustrations = dict(file for chapter in chapters for file in chapter.files())
    _replace(sweep / "report", {**data, **illustrations, "index.html": page})

    lines = verdict.lines()
    for each in (each for each in verdict.verdicts if each.shares):
        lines += ["", *as_lines(share_table(each.shares))]
    for findings in verdict.findings:
        table = score_table(findings, brief=True)
        if findings.at:
            table = budget_table(findings.at_budgets, findings.view, findings.results.name)
        elif findings.has_thresholds:
            corpus = findings.results.name
            table = threshold_table(findings.crossings, findings.view, corpus, brief=True)
        lines += ["", *as_lines(table)]
    return [*lines, "", f"The full report: {sweep / 'report' / 'index.html'}"]


def _chapter(verdict: Verdict, whole: SweepVerdict) -> Chapter:
    if verdict is whole.over_corpora:
        return Chapter(verdict, overall_sections(whole), "overall/")
    slug = "-".join(re.findall(r"\w+", verdict.results.name, re.ASCII))[:60]
    folder = f"{whole.verdicts.index(verdict) + 1}-{slug}/" if len(whole.verdicts) > 1 else ""
    return Chapter(verdict, sections(verdict), folder)


def _replace(report: Path, files: dict[str, str | bytes]) -> None:
    for folder in ("figures", "tables"):  # an earlier report's must not pass for this one's
        shutil.rmtree(report / folder, ignore_errors=True)
    try:
        for name in ("references.bib", *(f"{table}.csv" for table in OPTIONAL)):
            (report / name).unlink(missing_ok=True)
        for name, content in files.items():
            write_atomically(report / name, content)
    except OSError as error:
        raise InputError(
            f"Cannot write {report}: {error.strerror}. Copy the sweep to where you can write."
        ) from error


def sections(verdict: Verdict) -> list[Section]:
    findings, results = verdict.findings, verdict.results
    if not results.variants:
        return []
    fonts = fonts_for(_names_in(results))
    with drawing(fonts.families):
        if findings is None:
            found = list(_on_runs(results.variants))
        else:
            found = [*_on_scores(findings), *_on_runs(findings.order), _on_method(findings)]
    if verdict.shares:
        found.insert(0, Section("Labelled by people", table=share_table(verdict.shares)))
    if fonts.missing:
        found[0].notes.append(
            f"No font on this machine has '{min(fonts.missing)}', so the figures show boxes; the "
            "tables have the text. Install the Noto font for that script, and report again."
        )
    return found


def overall_sections(verdict: SweepVerdict) -> list[Section]:
    names = "".join(_names_in(findings.results) for findings in verdict.findings)
    with drawing(fonts_for(names).families):
        picture = overall_picture(verdict.overall, verdict.findings[0].view)
    return [Section("Differences from the baseline", [picture], overall_table(verdict.overall))]


def _on_method(findings: Findings) -> Section:
    repeats = [f"To repeat it: {command}" for command in commands(findings.results)]
    found = method(findings)
    return Section("Method", notes=[found.text, *repeats], method=found)


def _names_in(results: CorpusResults) -> str:
    """All of the user's text that a figure may show."""
    corpus = results.runs[0].summary["corpus"]
    settings = (value for variant in results.variants for value in variant.factors.values())
    names = (variant.name for variant in results.variants)
    return "".join([results.name, *names, *corpus["labels"], *corpus["pool"]["topics"], *settings])


def _on_scores(findings: Findings) -> Iterator[Section]:
    title = "Learning curves" if findings.has_curves else "Scores"
    cost = "Cost is what the budget charged for all queries, answered or not, and for every vote."
    notes = [cost] if findings.view.axis is COST else []
    yield Section(title, curve_pictures(findings), score_table(findings), notes)
    if any(any(row.values()) for row in findings.at_budgets.values()):
        table = budget_table(findings.at_budgets, findings.view, findings.results.name)
        yield Section("Scores at budgets", budget_pictures(findings), table)
    yield from _on_annotators(findings)
    if findings.comparisons:
        table = comparison_table(findings.comparisons, findings.view)
        yield Section("Differences from the baseline", [difference_picture(findings)], table)
    if findings.pairs:
        table = pair_table(findings.order, findings.pairs, findings.view)
        yield Section("All pairs", [pair_picture(findings)], table, folded=True)
    elif len(findings.order) > MOST_IN_PAIRS:
        note = f"For a matrix of all pairs, pick up to {MOST_IN_PAIRS} variants with --variant."
        yield Section("All pairs", notes=[note])
    if findings.has_thresholds:
        table = threshold_table(findings.crossings, findings.view, findings.results.name)
        yield Section("Reaching the full-data score", table=table)
    if scores := findings.label_scores:
        table = label_table(scores, findings.view.split)
        yield Section("Scores by label", table=table, folded=len(table.rows) > 30)
    if findings.stoppings:
        yield Section("Stop rules", table=stopping_table(findings.stoppings, findings.view))


def _on_annotators(findings: Findings) -> Iterator[Section]:
    for number, market in enumerate(findings.markets, start=1):
        name = "prices" if number == 1 else f"prices-{number}"
        picture = price_picture(market, findings, name)
        yield Section("What the money buys", [picture], price_table(market, name))
    if taught := findings.teachings:
        table, notes = agreement_table(taught), agreement_notes(taught)
        yield Section("Model annotators", table=table, notes=notes, folded=len(table.rows) > 30)


def _on_runs(variants: Sequence[Variant]) -> Iterator[Section]:
    selections = [selection(variant) for variant in variants]
    taught = [variant.name for variant in variants if variant.models]
    yield Section(
        "What was chosen",
        selection_pictures(selections),
        selection_table(selections),
        [
            "The items that each variant asked for, against those that it left, over all seeds. "
            "Labels are the oracle's answers. A long run counts only until half the pool is used.",
            *(
                [f"The items of {listed(taught)} are model-labelled, all or some."]
                if taught
                else []
            ),
        ],
        folded=True,
    )
    if any(each.abstentions or each.sizes.keys() - {1} for each in selections):
        table = prefix_table(selections)
        yield Section("Prefixes and abstentions", [prefix_picture(selections)], table, folded=True)
    pictures, notes = cluster_pictures(variants)
    if pictures or notes:
        yield Section("Clusters", pictures, notes=notes)
    timings = [timing(variant) for variant in variants]
    yield Section("Time", [timing_picture(timings)], timing_table(timings), folded=True)
    yield Section("Corpus and runs", table=run_table(variants), notes=_about(variants))


def _about(variants: Sequence[Variant]) -> list[str]:
    summary = variants[0].first_run.summary
    corpus = summary["corpus"]
    sizes = ", ".join(f"{count:,} {part}" for part, count in corpus["items"].items() if count)
    shared = " ".join(
        f"{group}={option}"
        for group, option in summary["choices"].items()
        if all(variant.factors[group] == option for variant in variants)
    )
    return [
        *corpus["notes"],
        f"The task is {corpus['task']}. Items: {sizes}. All runs have: {shared}.",
    ]


def run_table(variants: Sequence[Variant]) -> Table:
    return Table(
        "runs",
        "The runs that count, and the fallbacks that they took most often.",
        ["Variant", "Finished", "Fallbacks"],
        [[each.name, seed_list(each.runs), _fallbacks(each)] for each in variants],
        text_columns=3,
    )


def _fallbacks(variant: Variant) -> str:
    episodes = (episode for run in variant.runs.values() for episode in run.episodes)
    notes = Counter(note for episode in episodes for note in episode.get("notes", []))
    told = (f"In {counted(count, 'episode')}: {note}" for note, count in notes.most_common(3))
    return " ".join(told) or "none"
