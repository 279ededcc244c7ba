"""A run, the variant that it is a seed of, and the variants on a corpus."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from alsweep.core.scoring import Scorer
from alsweep.core.tasks import TASKS, Task
from alsweep.storage.factors import Factors
from alsweep.storage.records import Episode, Summary
from alsweep.storage.run_folder import RunFolder
from alsweep.study.report.statistics.authorship import Authorship


@dataclass(frozen=True)
class Run:
    """A finished run. Its episodes are held without their queries, which are most of the bulk."""

    folder: RunFolder
    summary: Summary
    episodes: list[Episode]
    config: Mapping[str, Any]
    authorship: Authorship = field(default_factory=Authorship)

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

    @property
    def variants(self) -> list[Variant]:
        """Those with a finished run."""
        return [variant for variant in self.planned if variant.runs]

    @property
    def runs(self) -> list[Run]:
        return [run for variant in self.planned for run in variant.runs.values()]


def paired_runs(one: Variant, other: Variant) -> tuple[list[Run], list[Run]]:
    """Each one's runs with the seeds that both have finished."""
    seeds = [seed for seed in one.runs if seed in other.runs]
    return [one.runs[seed] for seed in seeds], [other.runs[seed] for seed in seeds]
