"""A paragraph of method for a paper, and the commands that repeat the study."""

from collections import defaultdict
from collections.abc import Iterator

from alsweep.study.report.findings import Findings
from alsweep.study.report.settling import FIRST_LOOK
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.utils.wording import listed


def method(findings: Findings) -> str:
    """A paragraph for a paper."""
    results, view = findings.results, findings.view
    summary, variants = results.runs[0].summary, results.variants
    sizes = summary["corpus"]["items"]
    splits = "" if len({run.corpus for run in results.runs}) == 1 else ", drawn anew for each seed"
    seeds = " to ".join(dict.fromkeys(str(f(len(v.runs) for v in variants)) for f in (min, max)))
    extent = f" from {view.axis.quantity(*findings.span)}" if findings.span else ""
    software = (f"{part} {' or '.join(values)}" for part, values in environments(results).items())
    sentences = [
        f"We ran active learning on {results.name} ({sizes['pool']:,} items in the pool and "
        f"{sizes[view.split]:,} in the {view.split} set{splits}), with {seeds} seeds per variant.",
        *(f"{variant.name} used {_components(variant)}." for variant in variants),
        f"A run's score is its mean {view.score_name} along the learning curve{extent}.",
        *_statistics(findings),
        f"The software was alsweep {summary.get('version', '')}".rstrip()
        + (f" ({shown})." if (shown := ", ".join(software)) else "."),
    ]
    return " ".join(sentences)


def commands(results: CorpusResults) -> list[str]:
    """Those that made the runs. Release 1 did not record them."""
    return list(dict.fromkeys(filter(None, (run.config.get("command") for run in results.runs))))


def _components(variant: Variant) -> str:
    groups = ("learner", "encoding", "warm_start", "strategy", "oracle")
    parts = [f"the {group.replace('_', ' ')} {variant.factors[group]}" for group in groups]
    used = listed(parts, limit=len(parts))
    if not variant.models:
        return used
    share = f"{variant.model_labelled:.0%}"
    return f"{used}; {share} of its items were model-labelled, by {listed(variant.models)}"


def _statistics(findings: Findings) -> Iterator[str]:
    if not any(each.difference.interval for each in findings.comparisons):
        return
    yield "Variants were compared seed by seed, with 95% t intervals and Holm's correction."
    if all(each.difference.items for each in findings.comparisons):
        yield (
            f"The variance over seeds was increased by that over {findings.view.split} items, "
            "estimated by the jackknife, with Satterthwaite's degrees of freedom."
        )
    if findings.settling:
        yield (
            f"Seeds were doubled from {FIRST_LOOK} until each comparison settled, with the 5% "
            "level divided among the looks in shares fixed beforehand."
        )


def environments(results: CorpusResults) -> dict[str, list[str]]:
    """What the runs recorded for each part of the environment, and each model from the hub."""
    found = defaultdict(set)
    for run in results.runs:
        models = run.summary.get("model_commits", {})
        for part, value in (run.summary.get("environment", {}) | models).items():
            found[part].add(value)
    return {part: sorted(filter(None, values)) for part, values in found.items() if any(values)}
