"""Expand the grid, read the data, compose for its task, validate, and name each run."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field

from alsweep.composing.assembly import Config, assemble, import_from, source_of
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import check_compatible, warnings_on
from alsweep.composing.composer import Composer, Composition, is_no_option
from alsweep.composing.grammar import Globbed
from alsweep.composing.grid import (
    Axes,
    Point,
    parse_overrides,
    points_of,
    study_points,
    variant_lists,
)
from alsweep.composing.hydra_settings import GRID
from alsweep.composing.ids import identity_from, run_id
from alsweep.composing.misfits import Misfit, as_misfit_of, fitting
from alsweep.composing.parts import Parts
from alsweep.composing.recipes import recipe_choices
from alsweep.composing.unknown_keys import unknown_key
from alsweep.config.groups import GROUPS
from alsweep.core.wrappers import in_role
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.loop.context import RunContext
from alsweep.oracles.base import AsksPeople
from alsweep.storage.run_folder import RunFolder
from alsweep.study.planning.command_line import command_line
from alsweep.study.planning.hydra_jobs import as_hydra_job, for_the_command
from alsweep.study.planning.options import Settle, SweepOptions, run_options, sweep_keys
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)

AUTO = "auto"
_ONE_AT_A_TIME = "People label for one run at a time. Give one seed and one strategy."
_UNREAD = (
    "Warning: %s has no effect, since the learner reads the texts and no strategy here compares "
    "vectors. A learner that trains a transformer takes it from learner.model."
)


@dataclass
class Planner:
    catalogue: Catalogue = field(default_factory=Catalogue)
    config_name: str = "config"

    def __post_init__(self) -> None:
        import_from(self.catalogue.import_folders)
        self.composer = Composer(self.catalogue, self.config_name)
        self._corpora: dict[str, EncodedCorpus] = {}

    def plan(self, command: Axes, *, multirun: bool) -> Plan:
        multirun = multirun or self._implies_multirun(command)
        has_auto_seeds = any(point.get("seed") == AUTO for point in self._grid(command))
        if not has_auto_seeds and (keys := [key for key in command if key.startswith("settle.")]):
            raise InputError(f"{keys[0]} is for seed=auto. Add that, or leave this out.")
        if not multirun and (swept := [key for key, values in command.items() if len(values) > 1]):
            raise InputError(
                f"{swept[0]} has several values. Add -m to run them all, "
                f"or write {swept[0]}=[a,b] if you mean one list."
            )
        compositions = self.compositions(command)
        points, parts = [composition.point for composition in compositions], Parts()
        sweep, multirun = _sweep_options(compositions), multirun or len(points) > 1

        line = command_line(command, self.catalogue.extra_folders, self.config_name)

        def planned(number: int) -> PlannedRun:
            run = self._planned(compositions[number], parts, sweep)
            if isinstance(points[number].get("oracle"), Globbed) and _asks_people(run):
                raise Misfit("oracle", _ONE_AT_A_TIME)
            run.config["command"] = line
            run.config.update(as_hydra_job(compositions[number], run.folder, multirun))
            return run

        runs: dict[str, PlannedRun] = {}
        for run in fitting(points, planned).values():
            # Points that differ only in what is not in the id are one run: the longest.
            if run.folder.id not in runs or _length(run) > _length(runs[run.folder.id]):
                runs[run.folder.id] = run
        for warning in warnings_on(run.context for run in runs.values()):
            log.warning("Warning: %s", warning)
        chosen = [key for key in command if key.partition(".")[0] == "encoding"]
        if chosen and not any(run.context.components.reads_encoding for run in runs.values()):
            log.warning(_UNREAD, chosen[0])
        if len(runs) > 1 and any(map(_asks_people, runs.values())):
            raise InputError(_ONE_AT_A_TIME)
        configs = (run.config for run in runs.values())
        return Plan(sweep, list(runs.values()), for_the_command(configs, command), has_auto_seeds)

    def compositions(self, command: Axes) -> list[Composition]:
        """A setting goes to the runs whose options have it, and is refused if none has."""
        points = list(self._points(command))
        compositions = list(fitting(points, lambda n: self._for_task(points[n], n)).values())
        used = {key for c in compositions for key in c.point.keys() - c.unused}
        if unknown := [key for key in command if key not in used]:
            raise unknown_key(unknown[0], compositions, self.catalogue)
        # A preset's key may belong to an option that was overruled.
        for key in dict.fromkeys(key for c in compositions for key in c.unused if key not in used):
            if not self.catalogue.options_with(*key.partition(".")[::2]):
                raise unknown_key(key, compositions, self.catalogue)
        return compositions

    def encoded_corpus(self, composition: Composition) -> EncodedCorpus:
        for key in composition.unused:  # before a missing corpus can hide the mistake
            if key.startswith("data.") and not self.catalogue.options_with(*key.split(".", 1)):
                raise unknown_key(key, [composition], self.catalogue)
        node = composition.resolved("data")
        if repr(node) not in self._corpora:
            source = source_of({"data": node})
            with as_misfit_of("data"):
                self._corpora[repr(node)] = EncodedCorpus(source.load())
        return self._corpora[repr(node)]

    def _presets(self, command: Axes) -> Iterator[tuple[Point, Config]]:
        """Each with its config, as far as that decides what the grid is."""
        keys = [
            key for key in command if key in ("experiment", "hydra.mode") or key.startswith(GRID)
        ]
        for preset in points_of({key: command[key] for key in keys}):
            yield preset, self.composer.compose(preset).config

    def _implies_multirun(self, command: Axes) -> bool:
        return any(
            not is_no_option(preset.get("experiment")) or config["hydra"]["mode"] == "MULTIRUN"
            for preset, config in self._presets(command)
        )

    def _points(self, command: Axes) -> Iterator[Point]:
        """seed=auto stands for every seed that it may need."""
        for point in self._grid(command):
            if point.get("seed") == AUTO:
                settle = Settle.of(self.composer.compose(point).resolved("settle"))
                yield from (point | {"seed": seed} for seed in range(settle.max_seeds))
            else:
                yield point

    def _grid(self, command: Axes) -> Iterator[Point]:
        for preset, config in self._presets(command):
            grid = config["hydra"]["sweeper"]["params"] or {}
            if isinstance(config["seed"], str) and "${" not in config["seed"]:
                grid = {"seed": config["seed"], **grid}
            axes = parse_overrides(
                (f"{key}={value}" for key, value in grid.items()), self.catalogue
            )
            variants = [
                [parse_overrides(variant, self.catalogue) for variant in variants]
                for variants in variant_lists(config.get("variants"))
            ]
            yield from study_points(axes, variants, command | {k: [v] for k, v in preset.items()})

    def _for_task(self, point: Point, number: int) -> Composition:
        composition = self.composer.compose(point, number=number)
        defaults = recipe_choices(composition, self.encoded_corpus(composition).corpus.task)
        missing = {
            group: name for group, name in defaults.items() if not composition.choices[group]
        }
        return self.composer.compose(point, missing, number) if missing else composition

    def _planned(self, composition: Composition, known: Parts, sweep: SweepOptions) -> PlannedRun:
        resolved, encoded_corpus = composition.job_config(), self.encoded_corpus(composition)
        corpus, options = encoded_corpus.corpus, run_options(resolved)
        parts = known.of(resolved | options)
        choices = {group: composition.choices[group] for group in GROUPS}
        config = {
            "name": sweep.name,
            "device": sweep.device,
            "precision": sweep.precision,
            "threads": sweep.threads,
            **options,
            **{group: parts[group].node for group in GROUPS},
            "import_from": self.catalogue.import_folders,
            "recipe": {"name": composition.choices["recipe"]}
            | recipe_choices(composition, corpus.task),
        }
        config["full_data"] &= corpus.pool_is_labelled and bool(
            corpus.sizes["dev"] or corpus.sizes["test"]
        )
        made = {group: part.made for group, part in parts.items() if group != "data"}
        context = RunContext(assemble(made, config), encoded_corpus, sweep.folder)
        check_compatible(context, choices)
        descriptions = [part.description for part in parts.values()]
        config["identity"] = identity_from(descriptions, config, choices, corpus)
        folder = RunFolder(sweep.folder / run_id(config["identity"]))
        return PlannedRun(folder, config, context, sweep.fresh)


def _length(run: PlannedRun) -> tuple[int, float]:
    return run.episodes, run.context.components.budget.left(0)


def _asks_people(run: PlannedRun) -> bool:
    return in_role(run.context.components.oracle, AsksPeople) is not None


def _sweep_options(compositions: list[Composition]) -> SweepOptions:
    every = (
        ({key: c.resolved(key) for key in sweep_keys(c.config)}, c.resolved("hydra", "launcher"))
        for c in compositions
    )
    first, *others = (SweepOptions.of(*given) for given in {repr(g): g for g in every}.values())
    for other in others:
        if differing := [key for key, value in vars(first).items() if value != getattr(other, key)]:
            raise InputError(
                f"{differing[0]} must be the same for the whole sweep. Use a command for each."
            )
    return first
