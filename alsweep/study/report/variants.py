"""A sweep's runs, sorted by corpus, variant and seed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path, PurePath
from typing import Any
from zlib import crc32

import numpy as np

from alsweep.core.scoring import Scorer
from alsweep.core.tasks import TASKS, Task
from alsweep.storage.factors import (
    SPLIT_SEED,
    Factors,
    as_text,
    factors_of,
    group_of,
    method_key,
    name_among,
    seed_draws_split,
)
from alsweep.storage.predictions import HeldOut, read_held_out, read_predictions
from alsweep.storage.records import Episode, Identity, Summary, is_model_labelled
from alsweep.storage.run_folder import RunFolder
from alsweep.utils.arrays import Ints
from alsweep.utils.errors import InputError

_UNFINISHED = {"running": "not finished", "waiting": "waiting for labels"}


@dataclass(frozen=True)
class Authorship:
    models: tuple[str, ...] = ()  # that were asked
    asks_people: bool = True  # simulated ones too
    model_labelled: int = 0
    without_confidence: int = 0  # of the models' answers

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Authorship":
        queries = [query for episode in episodes for query in episode["queries"]]
        judgements = [judgement for query in queries for judgement in query.get("receipts", ())]
        if not (by_models := [judgement for judgement in judgements if judgement.get("is_model")]):
            return cls()
        return cls(
            models=tuple(dict.fromkeys(judgement["by"] for judgement in by_models)),
            asks_people=not all(map(is_model_labelled, queries)),
            model_labelled=sum(is_model_labelled(q) and q["answer"] is not None for q in queries),
            without_confidence=sum("said" in r and "confidence" not in r for r in by_models),
        )


@dataclass(frozen=True, eq=False)
class Run:
    """A finished run. Its episodes are held without their queries, which are most of the bulk."""

    folder: RunFolder
    summary: Summary
    episodes: list[Episode]
    config: Mapping[str, Any]
    authorship: Authorship = field(default_factory=Authorship)
    batches: Sequence[Ints] = ()  # for each episode, a checksum of each labelled item's id

    @property
    def corpus(self) -> str:
        """Its fingerprint."""
        return self.config["identity"]["corpus"]

    @property
    def task(self) -> Task:
        return TASKS[self.summary["corpus"]["task"]]

    @property
    def scorer(self) -> Scorer:
        return self.task.scorer(tuple(self.summary["corpus"]["labels"]))

    def predictions(self, split: str) -> tuple[HeldOut, Sequence[Ints]] | None:
        """The gold labels, and each episode's predictions. None unless all were stored."""
        if not (episodes := read_predictions(self.folder, self.episodes, split)):
            return None
        gold = _held_out(self.folder.sweep, self.corpus, split)
        return (gold, episodes) if gold else None


@dataclass(eq=False)
class Variant:
    """The runs that differ only in their seed."""

    name: str
    factors: Factors
    runs: dict[int, Run] = field(default_factory=dict)  # by seed
    left_out: dict[int, str] = field(default_factory=dict)  # seed: why
    was: str | None = None  # its own name, if the user has picked it

    @property
    def first_run(self) -> Run:
        return next(iter(self.runs.values()))

    @property
    def models(self) -> list[str]:
        """The model annotators that it asked."""
        return sorted({name for run in self.runs.values() for name in run.authorship.models})

    @property
    def model_labelled(self) -> float:
        """The share of its labels that they gave."""
        labels = sum(run.episodes[-1]["labeled"] for run in self.runs.values())
        return sum(run.authorship.model_labelled for run in self.runs.values()) / max(labels, 1)


@dataclass(frozen=True)
class CorpusResults:
    """The variants on one corpus: on one split of it, or on a split for each seed."""

    name: str
    planned: list[Variant]
    source: str = ""  # the same for other splits of the corpus
    is_picked: bool = False  # `planned` is then the user's choice, in their order
    hidden: Sequence[Variant] = ()  # the finished variants that they did not pick

    @property
    def variants(self) -> list[Variant]:
        """The variants that have a finished run."""
        return [variant for variant in self.planned if variant.runs]

    @property
    def runs(self) -> list[Run]:
        return [run for variant in self.planned for run in variant.runs.values()]


def paired_runs(one: Variant, other: Variant) -> tuple[list[Run], list[Run]]:
    """Each one's runs with the seeds that both have finished."""
    seeds = [seed for seed in one.runs if seed in other.runs]
    return [one.runs[seed] for seed in seeds], [other.runs[seed] for seed in seeds]


@dataclass(frozen=True, eq=False)
class _Planned:
    folder: RunFolder
    config: Mapping[str, Any]

    @property
    def identity(self) -> Identity:
        return self.config["identity"]

    @cached_property
    def data(self) -> Factors:
        """A user's file goes by its own name, and not by its option's."""
        identity = self.identity
        settings = {k: as_text(v) for k, v in identity["settings"].items() if group_of(k) == "data"}
        name = identity["choices"]["data"]
        name = PurePath(self.config["data"]["path"]).name if name == "file" else name
        return {"data": name, **settings}

    @cached_property
    def source(self) -> str:
        return repr(sorted((self.data | {SPLIT_SEED: ""}).items()))


def read_results(folders: Iterable[RunFolder]) -> tuple[list[CorpusResults], list[str]]:
    """The results on each corpus, and a message for each folder that cannot be read."""
    planned, unreadable = [], []
    for folder in folders:
        try:
            planned.append(_Planned(folder, folder.config()))
        except InputError as error:
            unreadable.append(str(error))
    corpora = _pooled(_grouped(planned, lambda run: run.identity["corpus"]))
    names = _corpus_names(corpora)
    found = [
        CorpusResults(name, _variants(runs), runs[0].source)
        for name, runs in zip(names, corpora, strict=True)
    ]
    return sorted(found, key=lambda results: results.name), unreadable


def _grouped(runs: Iterable[_Planned], key: Callable[[_Planned], object]) -> list[list[_Planned]]:
    groups = defaultdict(list)
    for run in runs:
        groups[key(run)].append(run)
    return list(groups.values())


def _splits_in(runs: Iterable[_Planned]) -> set[str]:
    return {run.identity["corpus"] for run in runs}


def _pooled(splits: list[list[_Planned]]) -> list[list[_Planned]]:
    """The splits that `data.split_seed=${seed}` drew count as one corpus."""
    drawn = [run for runs in splits for run in runs if seed_draws_split(run.identity)]
    for pool in _grouped(drawn, lambda run: run.source):
        own = [runs for runs in splits if set(runs) <= set(pool)]  # used for no other seed
        if own and len(_splits_in(pool)) == len({run.identity["seed"] for run in pool}) > 1:
            splits = [*(runs for runs in splits if runs not in own), pool]
    return splits


def _corpus_names(corpora: Sequence[list[_Planned]]) -> list[str]:
    everyone = [
        runs[0].data | ({SPLIT_SEED: "${seed}"} if len(_splits_in(runs)) > 1 else {})
        for runs in corpora
    ]
    names = [name_among(data, everyone, "data") for data in everyone]
    return [
        f"{name} {runs[0].identity['corpus'][:8]}" if names.count(name) > 1 else name
        for name, runs in zip(names, corpora, strict=True)
    ]


def _variants(planned: Sequence[_Planned]) -> list[Variant]:
    groups = _grouped(planned, lambda run: method_key(run.identity))
    everyone = [factors_of(runs[0].identity, runs[0].config["recipe"]) for runs in groups]
    for factors in everyone:
        factors.pop(SPLIT_SEED, None)
    variants = []
    for factors, runs in zip(everyone, groups, strict=True):
        variant = Variant(name_among(factors, everyone, fallback="strategy"), factors)
        for run in sorted(runs, key=lambda run: run.identity["seed"]):
            try:
                variant.runs[run.identity["seed"]] = _finished(run.folder, run.config)
            except InputError as reason:
                variant.left_out[run.identity["seed"]] = str(reason)
        variants.append(variant)
    return sorted(variants, key=lambda variant: variant.name)


def _finished(folder: RunFolder, config: Mapping[str, Any]) -> Run:
    summary = folder.summary()
    if summary is None:
        raise InputError("never started")
    if summary["status"] != "finished":
        state = _UNFINISHED.get(summary["status"], summary["status"])
        raise InputError(f"{state} ({summary['message']})" if summary["message"] else state)
    episodes = folder.episodes()
    if not episodes:
        raise InputError("the journal is missing or empty")
    authorship, batches = Authorship.of(episodes), []
    for episode in episodes:
        labelled = (query["id"] for query in episode["queries"] if query["answer"] is not None)
        batches.append(np.array([crc32(ascii(name).encode()) for name in labelled], np.int64))
        episode["queries"] = []
    return Run(folder, summary, episodes, config, authorship, batches)


@lru_cache(maxsize=128)
def _held_out(sweep: Path, corpus: str, split: str) -> HeldOut | None:
    return read_held_out(sweep, corpus, split)
