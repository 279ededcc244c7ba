"""The runs that a command asks for, and what is left to do of them."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from alsweep.composing.frozen import Config
from alsweep.composing.ids import targets_in
from alsweep.config.identity import content_key
from alsweep.config.trust import remember
from alsweep.core.needs import Need
from alsweep.loop.context import RunContext
from alsweep.storage.records import Summary
from alsweep.storage.run_folder import RunFolder
from alsweep.study.planning.sweep_options import SweepOptions
from alsweep.study.report.citations import store_citations
from alsweep.study.runs.execution import device_for, do_shared_work, hardware_of
from alsweep.study.runs.full_data import forget_full_data
from alsweep.study.runs.state import is_done, states_of
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class PlannedRun:
    folder: RunFolder
    config: Config
    context: RunContext
    fresh: bool = False

    @property
    def begun(self) -> Summary | None:
        return self.folder.summary() if self.folder.episode_count() and not self.fresh else None

    @property
    def uses_gpu(self) -> bool:
        """Whether it would use a GPU, once its corpus is encoded."""
        return device_for(self.config, self.context.components.runs_on_gpu) != "cpu"

    def on_this_machine(self) -> RunContext:
        hardware = hardware_of(self.config, self.context.components, self.begun)
        return replace(self.context, hardware=hardware)

    @property
    def episodes(self) -> int:
        """How many to expect, at most."""
        context, budget = self.context, self.context.components.budget
        pool = context.corpus.ids("pool")
        cost = context.allowance.costs(pool).mean()
        first = context.first_items
        left = min((len(pool) - first) * cost, budget.left(first * cost))
        until_empty = 1 + math.ceil(max(0, left) / budget.batch)
        return min(budget.episodes or until_empty, until_empty)


@dataclass(frozen=True, eq=False)
class Plan:
    options: SweepOptions
    runs: Sequence[PlannedRun]
    hydra_config: Config | None = None  # for the callbacks of the whole command
    has_auto_seeds: bool = False  # then only as many of the runs are needed as it takes

    @cached_property
    def to_do(self) -> list[PlannedRun]:
        return [
            run for run in self.runs if self.options.fresh or not is_done(run.folder, run.config)
        ]

    @property
    def folders(self) -> list[RunFolder]:
        return [run.folder for run in self.runs]

    def freeze(self, runs: Sequence[PlannedRun]) -> None:
        """Write each run's whole config. No later change to a YAML file affects these runs."""
        store_citations(self.options.folder, (run.config for run in self.runs))
        named = {name for run in self.runs for name in targets_in(run.config)}
        remember(self.options.folder, (name for name in named if not name.startswith("alsweep.")))
        if self.options.fresh:
            states = states_of(run.folder for run in runs)
            if busy := [run.id for run, state in states.items() if state.is_active]:
                raise InputError(
                    f"fresh=true, but {busy[0]} is queued or running. Wait, or stop it."
                )
        for run in runs:
            if self.options.fresh:
                run.folder.clear()
                forget_full_data(run.folder.sweep, run.config)
            run.folder.write_config(run.config)
        for run in self.runs:
            if not run.folder.has_config():
                run.folder.write_config(run.config)


def with_distinct_shared_work(runs: Sequence[PlannedRun]) -> list[PlannedRun]:
    def shared_work(context: RunContext) -> str:
        parts = context.components
        clustering = parts.needs(Need.CLUSTERS) and content_key(parts.clustering)
        readers = map(content_key, [parts.encoding, *parts.pretrained])
        return repr([context.corpus.fingerprint, parts.needs(Need.TEXT), *readers, clustering])

    return list({shared_work(run.context): run for run in runs}.values())


def prepare(runs: Sequence[PlannedRun]) -> None:
    """Encode and cluster here and now, once for all the runs."""
    said: set[str] = set()
    for run in with_distinct_shared_work(runs):
        context = run.on_this_machine()
        clustered: object = context.components.clustered_encoding
        for reader in context.components.pretrained:
            if reader is clustered:
                continue  # to judge word vectors, their file would be read once more
            line = reader.coverage(context.encoded_corpus.texts)
            if line and line not in said:
                log.warning(line)  # which a notebook shows too
                said.add(line)
        do_shared_work(context)
