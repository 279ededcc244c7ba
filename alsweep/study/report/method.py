"""A paragraph of method for a paper, and the commands that repeat the study."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

from alsweep.pages.tables import escaped_for_latex
from alsweep.storage.factors import SPLIT_SEED
from alsweep.study.report.citations import Reference, built_in, references
from alsweep.study.report.findings import Findings
from alsweep.study.report.settling import FIRST_LOOK
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.utils.wording import listed

_Pieces: TypeAlias = Iterator[str | list[Reference]]

_GROUPS = ("learner", "encoding", "warm_start", "strategy", "oracle", "budget", "stop")
_BATCHES = {"items": "of {} items", "tokens": "of up to {} words", "cost": "that cost up to {}"}


@dataclass(frozen=True)
class Method:
    text: str
    latex: str  # with natbib's \citep
    references: list[Reference]


def method(findings: Findings) -> Method:
    text, latex, cited = "", "", dict[str, Reference]()
    for piece in (*_corpus(findings), *_variants(findings.results), *_statistics(findings)):
        if isinstance(piece, str):
            text, latex = text + piece, latex + escaped_for_latex(piece)
        elif new := {each.key: each for each in piece if each.key not in cited}:
            text += f" ({'; '.join(each.label for each in new.values())})"
            latex += rf"~\citep{{{','.join(new)}}}"
            cited |= new
    return Method(text, f"% Needs \\usepackage{{natbib}}.\n{latex}\n", list(cited.values()))


def commands(results: CorpusResults) -> list[str]:
    """The commands that made the runs, where they were recorded."""
    return list(dict.fromkeys(filter(None, (run.config.get("command") for run in results.runs))))


def environments(results: CorpusResults) -> dict[str, list[str]]:
    """What the runs recorded for each part of the environment, and each model from the hub."""
    found = defaultdict(set)
    for run in results.runs:
        models = run.summary.get("model_commits", {})
        for part, value in (run.summary.get("environment", {}) | models).items():
            found[part].add(value)
    return {part: sorted(filter(None, values)) for part, values in found.items() if any(values)}


def _corpus(findings: Findings) -> _Pieces:
    results, run = findings.results, findings.results.runs[0]
    sizes = run.summary["corpus"]["items"]
    others = [f"{size:,} {part} items" for part, size in sizes.items() if size and part != "pool"]
    split = "All runs used the same split"
    if len({each.corpus for each in results.runs}) > 1:
        split = "Each seed drew its own split, and all variants shared it"
    elif (seed := run.config["identity"]["settings"].get(SPLIT_SEED)) is not None:
        split += f"; the parts that the corpus does not give were drawn with split seed {seed}"
    yield f"We ran active learning on {results.name}"
    yield references(run, "data")
    pool = f"a pool of {sizes['pool']:,} items"
    yield f", with {listed([pool, *others])}. {split}. "


def _variants(results: CorpusResults) -> _Pieces:
    """What all share, and then what sets each apart."""
    variants = results.variants

    def in_words(variant: Variant, group: str) -> str:
        name = f"the {group.replace('_', ' ').replace('stop', 'stop rule')}"
        return _batches(variant) if group == "budget" else f"{name} {variant.factors[group]}"

    def used(users: list[Variant], groups: list[str]) -> _Pieces:
        for place, group in enumerate(groups):
            yield "" if not place else " and " if group == groups[-1] else ", "
            yield in_words(users[0], group)
            yield [each for user in users for each in references(user.first_run, group)]

    shared = [group for group in _GROUPS if len({in_words(v, group) for v in variants}) == 1]
    apart = [group for group in _GROUPS if group not in shared]
    if shared := [g for g in shared if (g, variants[0].factors[g]) != ("stop", "never")]:
        yield "Every run used "
        yield from used(variants, shared)
        yield ". "
    if len(variants) > 1:
        yield "We compared "
        is_plain = all([v.was or v.name] == [v.factors[group] for group in apart] for v in variants)
        separator = "," if is_plain or not apart else ";"
        for variant in variants:
            if variant is not variants[0]:
                yield f"{separator} and " if variant is variants[-1] else f"{separator} "
            yield variant.name
            if variant.was and variant.was != variant.name and "=" in variant.was:
                yield f" ({variant.was})"  # its settings, which the new name hides
            if is_plain:
                yield references(variant.first_run, apart[0])
            elif apart:
                yield ", with "
                yield from used([variant], apart)
        yield ". "
    for variant in variants:
        if variant.models:
            share, models = f"{variant.model_labelled:.0%}", listed(variant.models)
            yield f"In {variant.name}, {share} of the items were model-labelled, by {models}. "
    seeds = _range(len(variant.runs) for variant in variants)
    yield f"Each variant ran with {seeds} seed{'s' * (seeds != '1')}. "


def _batches(variant: Variant) -> str:
    runs = variant.runs.values()
    firsts = (run.episodes[0]["labeled"] + run.episodes[0]["abstained"] for run in runs)
    words = f"a first batch of {_range(firsts)} items"
    if first := variant.factors.get("budget.initial_words"):
        words = f"a first batch of {first} words"
    if (later := _range(len(run.episodes) - 1 for run in runs)) == "0":
        return words
    words += f" followed by {later} batch{'es' * (later != '1')}"
    size, unit = variant.factors.get("budget.batch"), variant.first_run.summary["unit"]
    words += f" {_BATCHES[unit].format(size)}" if size else ""
    if "judged" in variant.first_run.episodes[0]:
        reading = variant.factors.get("budget.reading", 0)
        words += f" (in parts of sentences, with each word of context counted as {reading})"
    return words


def _range(counts: Iterable[int]) -> str:
    ordered = sorted(counts)
    return " to ".join(dict.fromkeys([f"{ordered[0]:,}", f"{ordered[-1]:,}"]))


def _statistics(findings: Findings) -> _Pieces:
    view, tests = findings.view, [*findings.comparisons, *findings.pairs]
    known = {each.key: [each] for each in built_in()}
    yield f"A run's score is its {view.score_name}"
    if findings.has_curves and findings.span:
        yield f", averaged along the learning curve over {view.axis.quantity(*findings.span)}"
    yield ". "
    if any(each.difference.interval for each in tests):
        yield "Variants were compared by paired t tests over seeds, with Holm's correction"
        yield known["holm1979simple"]
        if all(each.difference.items for each in tests):
            yield (
                f". The tests and their 95% intervals also allow for the choice of {view.split} "
                "items, estimated by the jackknife, and for the overlap of the seeds' labelled "
                "sets, much as in the corrected resampled t test"
            )
            yield known["nadeau2003inference"]
        yield ". "
        if findings.settling:
            yield (
                f"Seeds were doubled from {FIRST_LOOK} until each comparison settled, with the 5% "
                "level divided among the looks in shares fixed beforehand. "
            )
    used = environments(findings.results).items()
    software = ", ".join(f"{part} {' or '.join(values)}" for part, values in used)
    version = findings.results.runs[0].summary.get("version", "")
    yield f"The software was alsweep {version}".rstrip() + (f" ({software})." if software else ".")
