"""Expand the grid, read the data, compose for its task, validate, and name each run."""

import logging
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import Incompatible, blamed_on, compatible, warnings_on
from alsweep.composing.composer import Composition, is_no_option
from alsweep.composing.configurator import Configurator
from alsweep.composing.frozen import Config, source_of
from alsweep.composing.grammar import Globbed
from alsweep.composing.grid import (
    Axes,
    Point,
    as_overrides,
    parse_overrides,
    points_of,
    study_points,
    variant_lists,
)
from alsweep.composing.hydra_settings import GRID
from alsweep.composing.ids import run_id
from alsweep.core.wrappers import in_role
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.oracles.human import Human
from alsweep.storage.migrations.outdated import why_outdated
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.study.planning.sweep_options import Settle, SweepOptions, sweep_keys
from alsweep.study.runs.hydra_jobs import as_hydra_job, for_the_command
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted, seed_ranges

log = logging.getLogger(__name__)

AUTO = "auto"
_NO_GRID = {"seed": 0, "hydra": {"mode": None, "sweeper": {"params": None}}}
_OF_THIS_PLACE = ("fresh", "hydra", "hydra/launcher", "launcher", "output_dir", "tracking")
_NO_PARTS = (
    "The strategy asks about parts of sentences, which the batch files of oracle=human cannot "
    "show. Use a project and its screen: alsweep label FILE strategy=spans budget=tokens"
)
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
        self.configurator = Configurator(self.catalogue, self.config_name)
        self.composer = self.configurator.composer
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
        points = [composition.point for composition in compositions]
        sweep, multirun = sweep_options(compositions), multirun or len(points) > 1

        line = _command_line(command, self.catalogue.extra_folders, self.config_name)

        def planned(number: int) -> PlannedRun:
            composition = compositions[number]
            corpus = self.corpus_in(composition.resolved("data"))
            config, context = self.configurator.freeze(composition, corpus, sweep.folder)
            folder = RunFolder(sweep.folder / run_id(config["identity"]))
            run = PlannedRun(folder, config, context, sweep.fresh)
            if isinstance(points[number].get("oracle"), Globbed) and _asks_people(run):
                raise Incompatible("oracle", _ONE_AT_A_TIME)
            if context.components.asks_for_parts and _asks_people(run):
                raise Incompatible("oracle", _NO_PARTS)
            config |= {"command": line} | as_hydra_job(composition, folder, multirun)
            return run

        runs: dict[str, PlannedRun] = {}
        for run in compatible(points, planned).values():
            # Points that differ only in what is not in the id are one run: the longest.
            if run.folder.id not in runs or _length(run) > _length(runs[run.folder.id]):
                runs[run.folder.id] = run
        for warning in warnings_on(run.context for run in runs.values()):
            log.warning("Warning: %s", warning)
        _point_out_outdated(sweep.folder, list(runs.values()))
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
        compositions = list(compatible(points, lambda n: self._composed(points[n], n)).values())
        self.composer.check_keys(compositions, command)
        return compositions

    def corpus_of(self, point: Point) -> EncodedCorpus:
        return self.corpus_in(self.configurator.node(point, "data"))

    def corpus_in(self, node: Config) -> EncodedCorpus:
        """Each is read once."""
        if repr(node) not in self._corpora:
            source = source_of({"data": node})
            with blamed_on("data"):
                self._corpora[repr(node)] = EncodedCorpus(source.load())
        return self._corpora[repr(node)]

    def _presets(self, command: Axes) -> Iterator[tuple[Point, Config]]:
        """Each with its config, as far as that decides what the grid is."""
        keys = [
            key for key in command if key in ("experiment", "hydra.mode") or key.startswith(GRID)
        ]
        for preset in points_of({key: command[key] for key in keys}):
            is_plain = not preset and self.config_name == "config"  # which saves composing it
            yield preset, _NO_GRID if is_plain else self.composer.compose(preset).config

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

    def _composed(self, point: Point, number: int) -> Composition:
        return self.configurator.compose(point, self.corpus_of(point), number)


def _point_out_outdated(sweep: Path, planned: list[PlannedRun]) -> None:
    """Of stored runs that this command made once, and now makes anew."""
    new = {
        _method(run.config): run.context.corpus for run in planned if not run.folder.path.exists()
    }
    others = set(find_runs(sweep)) - {run.folder for run in planned} if new else ()
    reasons = Counter(
        why_outdated(run, new[_method(run.config())])
        for run in others
        if run.has_config() and _method(run.config()) in new
    )
    for reason in filter(None, reasons):
        log.warning(
            "%s of an earlier alsweep cannot go on, since %s. New ones are made beside them.",
            *(counted(reasons[reason], "run"), reason),
        )


def _method(config: Config) -> str:
    return repr([config["identity"]["choices"], config["data"].get("path")])


def _length(run: PlannedRun) -> tuple[int, float]:
    return run.episodes, run.context.components.budget.left(0)


def _asks_people(run: PlannedRun) -> bool:
    return in_role(run.context.components.oracle, Human) is not None


def sweep_options(compositions: list[Composition]) -> SweepOptions:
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


def _command_line(command: Axes, config_dirs: Sequence[Path], config_name: str) -> str:
    """The command that repeats the study, without where its runs go and who carries them out."""
    study = {
        key: values
        for key, values in command.items()
        if key.startswith(GRID) or key.partition(".")[0] not in _OF_THIS_PLACE
    }
    words = as_overrides(study)
    if all(isinstance(seed, int) for seed in study.get("seed", [None])):
        words[list(study).index("seed")] = f"seed={seed_ranges(study['seed'])}"
    words += [f"--config-dir={folder}" for folder in config_dirs]
    words += [f"--config-name={config_name}"] * (config_name != "config")
    return shlex.join(["alsweep", *words, "-m"])
