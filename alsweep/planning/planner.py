"""Expand the grid, read the data, compose for its task, validate, and name each run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from alsweep.components import TARGET, locate
from alsweep.encodings.shelf import Shelf
from alsweep.errors import InputError, suggest
from alsweep.groups import GROUP_NAMES, GROUPS, TASK_DEFAULTS
from alsweep.identity import parameters
from alsweep.oracles.base import AsksPeople
from alsweep.planning.catalogue import Catalogue
from alsweep.planning.compatibility import check_compatible
from alsweep.planning.composer import Composer, Composition
from alsweep.planning.grid import DELETED, Axes, Point, parse_overrides, points_of, study_points
from alsweep.planning.options import SweepOptions, run_options
from alsweep.planning.plan import Plan, PlannedRun
from alsweep.results.folder import RunFolder
from alsweep.runs.config import (
    identity_of,
    import_from,
    run_id,
    setup_of,
    source_of,
    with_checked_settings,
)
from alsweep.study import Study


@dataclass
class Planner:
    catalogue: Catalogue = field(default_factory=Catalogue)
    config_name: str = "config"

    def __post_init__(self) -> None:
        import_from(self.catalogue.import_folders)
        self._composer = Composer(self.catalogue, self.config_name)
        self._shelves: dict[str, Shelf] = {}

    def plan(self, command: Axes, *, multirun: bool) -> Plan:
        has_preset = any(name not in (None, DELETED) for name in command.get("experiment", ()))
        multirun = multirun or has_preset or command.get("hydra.mode") == ["MULTIRUN"]
        if not multirun and (swept := [key for key, values in command.items() if len(values) > 1]):
            raise InputError(
                f"{swept[0]} has several values. Add -m to run them all, "
                f"or write {swept[0]}=[a,b] if you mean one list."
            )
        compositions = self.compositions(command)
        runs: dict[str, PlannedRun] = {}
        sweep = None
        for composition in compositions:
            config = composition.resolved()
            options = SweepOptions.of(config)
            sweep = _same_options(sweep or options, options)
            run = self._planned(config, composition, sweep)
            # Points that differ only in what is not in the id are one run: the longest.
            if run.folder.id not in runs or run.episodes > runs[run.folder.id].episodes:
                runs[run.folder.id] = run
        assert sweep is not None
        if len(runs) > 1 and any(
            isinstance(run.study.setup.oracle, AsksPeople) for run in runs.values()
        ):
            raise InputError("People label for one run at a time. Give one seed and one strategy.")
        return Plan(sweep, list(runs.values()))

    def compositions(self, command: Axes) -> list[Composition]:
        """A setting goes to the runs whose options have it, and is refused if none has."""
        points = list(self._points(command))
        compositions = [self._for_task(point) for point in points]
        used = {
            key for p, c in zip(points, compositions, strict=True) for key in p.keys() - c.unused
        }
        if unknown := [key for key in command if key not in used]:
            raise self._unknown_key(unknown[0], compositions)
        # A preset's key may belong to an option that was overruled.
        for composition in compositions:
            for key in set(composition.unused) - used:
                if not self.catalogue.options_with(*key.partition(".")[::2]):
                    raise self._unknown_key(key, compositions)
        return compositions

    def shelf(self, composition: Composition) -> Shelf:
        for key in composition.unused:  # before a missing corpus can hide the mistake
            if key.startswith("data.") and not self.catalogue.options_with(*key.split(".", 1)):
                raise self._unknown_key(key, [composition])
        node = composition.resolved("data")
        if repr(node) not in self._shelves:
            self._shelves[repr(node)] = Shelf(source_of({"data": node}).load())
        return self._shelves[repr(node)]

    def _points(self, command: Axes) -> Iterator[Point]:
        for preset in points_of({key: command[key] for key in ("experiment",) if key in command}):
            config = self._composer.compose(preset).config
            grid = config["hydra"]["sweeper"]["params"] or {}
            if isinstance(config["seed"], str) and "${" not in config["seed"]:
                grid = {"seed": config["seed"], **grid}
            axes = parse_overrides(
                (f"{key}={value}" for key, value in grid.items()), self.catalogue
            )
            variants = [
                [parse_overrides(variant, self.catalogue) for variant in variants]
                for variants in _variant_lists(config.get("variants"))
            ]
            yield from study_points(axes, variants, command | {k: [v] for k, v in preset.items()})

    def _for_task(self, point: Point) -> Composition:
        composition = self._composer.compose(point)
        defaults = TASK_DEFAULTS[self.shelf(composition).corpus.task]
        missing = {
            group: name for group, name in defaults.items() if not composition.choices[group]
        }
        return self._composer.compose(missing | point) if missing else composition

    def _planned(self, resolved: Any, composition: Composition, sweep: SweepOptions) -> PlannedRun:
        shelf = self.shelf(composition)
        config = with_checked_settings(
            {
                "name": sweep.name,
                "device": sweep.device,
                "threads": sweep.threads,
                **run_options(resolved),
                **{group: resolved[group] for group in GROUPS},
                "import_from": self.catalogue.import_folders,
            }
        )
        corpus, choices = shelf.corpus, {group: composition.choices[group] for group in GROUPS}
        config["full_data"] &= corpus.pool_is_labelled and bool(
            corpus.sizes["dev"] or corpus.sizes["test"]
        )
        study = Study(setup_of(config), shelf, sweep.folder)
        check_compatible(study, choices)
        config["identity"] = identity_of(config, choices, study.setup, corpus)
        return PlannedRun(RunFolder(sweep.folder / run_id(config["identity"])), config, study)

    def _unknown_key(self, key: str, compositions: list[Composition]) -> InputError:
        group, _, setting = key.partition(".")
        if owners := self.catalogue.options_with(group, setting):
            chosen = ",".join(dict.fromkeys(str(c.choices[group]) for c in compositions))
            return InputError(
                f"{group}={chosen} has no setting {key}. These options have: {', '.join(owners)}."
            )
        if key in ("hydra.run.dir", "hydra.sweep.dir"):
            return InputError(f"{key} is not used: results go to <output_dir>/<name>. Set those.")
        known = {*GROUP_NAMES, *(key for c in compositions for key in _keys(c.config))}
        same_name = [other for other in sorted(known) if other.endswith(f".{key}")]
        advice = f"Did you mean '{same_name[0]}'?" if same_name else suggest(key, known)
        if advice.startswith("Choose"):
            advice = "See every setting with alsweep --cfg job."
        return InputError(f"There is no setting {key}. {advice}")


def _same_options(first: SweepOptions, other: SweepOptions) -> SweepOptions:
    if differing := [key for key, value in vars(first).items() if value != getattr(other, key)]:
        raise InputError(
            f"{differing[0]} must be the same for the whole sweep. Use a command for each."
        )
    return first


def _variant_lists(variants: Any) -> list[list[list[str]]]:
    """`variants` is a list of variants, each a list of overrides; or several such lists."""

    def is_variant_list(value: Any) -> bool:
        return (
            isinstance(value, list)
            and bool(value)
            and all(isinstance(v, list) and all(isinstance(text, str) for text in v) for v in value)
        )

    if not variants:
        return []
    if is_variant_list(variants):
        return [variants]
    if isinstance(variants, list) and all(map(is_variant_list, variants)):
        return variants
    raise InputError("A preset's variants are lists of overrides, as in [[strategy=random], ...].")


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    if TARGET in node:
        yield from (f"{prefix}{name}" for name in parameters(locate(node[TARGET], prefix)))
    for name, value in node.items():
        if name not in (TARGET, "corpus_budget"):
            yield f"{prefix}{name}"
            if isinstance(value, dict):
                yield from _keys(value, f"{prefix}{name}.")
