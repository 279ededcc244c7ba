"""A sweep's runs, sorted by corpus, variant and seed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from alsweep.results.factors import Factors, factors_of, group_of, name_among
from alsweep.results.folder import RunFolder
from alsweep.results.records import Episode, Summary, variant_key
from alsweep.utils.errors import InputError

_UNFINISHED = {"running": "not finished", "waiting": "waiting for labels"}


@dataclass(frozen=True)
class Run:
    """A finished run. Its episodes are held without their queries, which are most of the bulk."""

    folder: RunFolder
    summary: Summary
    episodes: list[Episode]


@dataclass(eq=False)
class Variant:
    """The runs that differ only in their seed."""

    name: str
    factors: Factors
    runs: dict[int, Run] = field(default_factory=dict)  # by seed
    left_out: dict[int, str] = field(default_factory=dict)  # seed: why

    @property
    def first_run(self) -> Run:
        return next(iter(self.runs.values()))


@dataclass(frozen=True)
class CorpusResults:
    """The variants on one corpus and split. Nothing is compared across corpora."""

    name: str
    planned: list[Variant]

    @property
    def variants(self) -> list[Variant]:
        """Those with a finished run."""
        return [variant for variant in self.planned if variant.runs]

    @property
    def runs(self) -> list[Run]:
        return [run for variant in self.planned for run in variant.runs.values()]


_Planned = tuple[Mapping[str, Any], RunFolder]  # with its frozen config


def read_results(folders: Iterable[RunFolder]) -> tuple[list[CorpusResults], list[str]]:
    """The results on each corpus, and a message for each folder that cannot be read."""
    by_corpus: dict[str, dict[str, list[_Planned]]] = defaultdict(lambda: defaultdict(list))
    sources: dict[str, Factors] = {}
    unreadable = []
    for folder in folders:
        try:
            config = folder.config()
        except InputError as error:
            unreadable.append(str(error))
        else:
            identity = config["identity"]
            if identity["corpus"] not in sources:
                sources[identity["corpus"]] = _source_factors(config)
            by_corpus[identity["corpus"]][variant_key(identity)].append((config, folder))
    variants = {corpus: _variants(list(groups.values())) for corpus, groups in by_corpus.items()}
    names = _corpus_names(sources)
    corpora = [CorpusResults(names[corpus], members) for corpus, members in variants.items()]
    return sorted(corpora, key=lambda results: results.name), unreadable


def paired_runs(one: Variant, other: Variant) -> tuple[list[Run], list[Run]]:
    """Each one's runs with the seeds that both have finished."""
    seeds = [seed for seed in one.runs if seed in other.runs]
    return [one.runs[seed] for seed in seeds], [other.runs[seed] for seed in seeds]


def _variants(groups: Sequence[list[_Planned]]) -> list[Variant]:
    configs = [group[0][0] for group in groups]
    everyone = [factors_of(config["identity"], config.get("recipe")) for config in configs]
    variants = []
    for factors, group in zip(everyone, groups, strict=True):
        variant = Variant(name_among(factors, everyone, fallback="strategy"), factors)
        folders = {config["identity"]["seed"]: folder for config, folder in group}
        for seed, folder in sorted(folders.items()):
            try:
                variant.runs[seed] = _finished_run(folder)
            except InputError as reason:
                variant.left_out[seed] = str(reason)
        variants.append(variant)
    return sorted(variants, key=lambda variant: variant.name)


def _finished_run(folder: RunFolder) -> Run:
    summary = folder.summary()
    if summary is None:
        raise InputError("never started")
    if summary["status"] != "finished":
        state = _UNFINISHED.get(summary["status"], summary["status"])
        raise InputError(f"{state} ({summary['message']})" if summary["message"] else state)
    episodes = folder.episodes()
    if not episodes:
        raise InputError("the journal is missing or empty")
    for episode in episodes:
        episode["queries"] = []
    return Run(folder, summary, episodes)


def _source_factors(config: Mapping[str, Any]) -> Factors:
    """A user's file goes by its own name, and not by its option's."""
    factors = {k: v for k, v in factors_of(config["identity"]).items() if group_of(k) == "data"}
    if factors["data"] == "file":
        factors["data"] = PurePath(config["data"]["path"]).name
    return factors


def _corpus_names(sources: Mapping[str, Factors]) -> dict[str, str]:
    everyone = list(sources.values())
    names = {corpus: name_among(source, everyone, "data") for corpus, source in sources.items()}
    taken = list(names.values())
    return {
        corpus: f"{name} {corpus[:8]}" if taken.count(name) > 1 else name
        for corpus, name in names.items()
    }
