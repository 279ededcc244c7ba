"""What the page shows of a corpus below its verdict, in reading order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from alsweep.pages.canvas import Picture, drawing
from alsweep.pages.fonts import fonts_for
from alsweep.pages.tables import Table
from alsweep.study.report import tables
from alsweep.study.report.annotator_tables import agreement_notes, agreement_table, price_table
from alsweep.study.report.figures.clusters import cluster_pictures
from alsweep.study.report.figures.differences import difference_picture, overall_picture
from alsweep.study.report.figures.prices import price_picture
from alsweep.study.report.figures.queries import prefix_picture, selection_pictures, timing_picture
from alsweep.study.report.figures.scores import curve_pictures
from alsweep.study.report.prose.method import commands, method
from alsweep.study.report.prose.verdict import Judgement, Verdict
from alsweep.study.report.run_tables import prefix_table, run_table, selection_table, timing_table
from alsweep.study.report.statistics.findings import Findings
from alsweep.study.report.statistics.selection import selection
from alsweep.study.report.statistics.timing import timing
from alsweep.study.report.statistics.variants import CorpusResults, Variant
from alsweep.study.report.statistics.view import COST
from alsweep.utils.wording import listed


@dataclass(frozen=True)
class Section:
    title: str
    pictures: list[Picture] = field(default_factory=list)
    table: Table | None = None
    notes: list[str] = field(default_factory=list)
    folded: bool = False  # the table only gives the pictures' numbers, so it starts closed


def sections(verdict: Verdict) -> list[Section]:
    findings, results = verdict.findings, verdict.results
    if not results.variants:
        return []
    fonts = fonts_for(_names_in(results))
    with drawing(fonts.families):
        if findings is None:
            found = list(_on_runs(results.variants))
        else:
            ranked = [each.variant for each in findings.standings]
            found = [*_on_scores(findings), *_on_runs(ranked), _on_method(findings)]
    if fonts.missing:
        found[0].notes.append(
            f"No font on this machine has '{min(fonts.missing)}', so the figures show boxes; the "
            "tables have the text. Install the Noto font for that script, and report again."
        )
    return found


def overall_sections(judgement: Judgement) -> list[Section]:
    names = "".join(_names_in(findings.results) for findings in judgement.findings)
    with drawing(fonts_for(names).families):
        picture = overall_picture(judgement.overall, judgement.findings[0].view)
    return [
        Section("Differences from the baseline", [picture], tables.overall_table(judgement.overall))
    ]


def _on_method(findings: Findings) -> Section:
    repeats = [f"To repeat it: {command}" for command in commands(findings.results)]
    return Section("Method", notes=[method(findings), *repeats])


def _names_in(results: CorpusResults) -> str:
    """All of the user's text that a figure may show."""
    corpus = results.runs[0].summary["corpus"]
    settings = (value for variant in results.variants for value in variant.factors.values())
    return "".join([results.name, *corpus["labels"], *corpus["pool"]["topics"], *settings])


def _on_scores(findings: Findings) -> Iterator[Section]:
    title = "Learning curves" if findings.has_curves else "Scores"
    cost = "Cost is what the budget charged for all queries, answered or not, and for every vote."
    notes = [cost] if findings.view.axis is COST else []
    yield Section(title, curve_pictures(findings), tables.score_table(findings), notes)
    yield from _on_annotators(findings)
    if findings.comparisons:
        table = tables.comparison_table(findings)
        yield Section("Differences from the baseline", [difference_picture(findings)], table)
    if findings.has_thresholds:
        yield Section("Reaching the full-data score", table=tables.threshold_table(findings))
    if scores := findings.label_scores:
        table = tables.label_table(scores, findings.view.split)
        yield Section("Scores by label", table=table, folded=len(table.rows) > 30)
    if findings.stoppings:
        yield Section("Stop rules", table=tables.stopping_table(findings))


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
