"""Expand the grid, read the data, compose for its task, validate, and name each run."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from alsweep.config.groups import GROUPS
from alsweep.core.wrappers import in_role
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.loop.context import RunContext
from alsweep.oracles.base import AsksPeople
from alsweep.planning.advice import unknown_key
from alsweep.planning.catalogue import Catalogue
from alsweep.planning.compatibility import check_compatible, warnings_on
from alsweep.planning.composer import Composer, Composition
from alsweep.planning.grid import (
    DELETED,
    Axes,
    Point,
    parse_overrides,
    points_of,
    study_points,
    variant_lists,
)
from alsweep.planning.options import SweepOptions, run_options
from alsweep.planning.plan import Plan, PlannedRun
from alsweep.planning.recipes import recipe_choices
from alsweep.results.folder import RunFolder
from alsweep.runs.config import assemble, import_from, parts_of, source_of, with_checked_settings
from alsweep.runs.ids import identity_of, run_id
from alsweep.utils.errors import InputError

log = logging.getLogger(__name__)


@dataclass
class Planner:
    catalogue: Catalogue = field(default_factory=Catalogue)
    config_name: str = "config"

    def __post_init__(self) -> None:
        import_from(self.catalogue.import_folders)
        self._composer = Composer(self.catalogue, self.config_name)
        self._corpora: dict[str, EncodedCorpus] = {}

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
        for warning in dict.fromkeys(w for run in runs.values() for w in warnings_on(run.context)):
            log.warning("Warning: %s", warning)
        if len(runs) > 1 and any(
            in_role(run.context.components.oracle, AsksPeople) for run in runs.values()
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
            raise unknown_key(unknown[0], compositions, self.catalogue)
        # A preset's key may belong to an option that was overruled.
        for composition in compositions:
            for key in set(composition.unused) - used:
                if not self.catalogue.options_with(*key.partition(".")[::2]):
                    raise unknown_key(key, compositions, self.catalogue)
        return compositions

    def encoded_corpus(self, composition: Composition) -> EncodedCorpus:
        for key in composition.unused:  # before a missing corpus can hide the mistake
            if key.startswith("data.") and not self.catalogue.options_with(*key.split(".", 1)):
                raise unknown_key(key, [composition], self.catalogue)
        node = composition.resolved("data")
        if repr(node) not in self._corpora:
            self._corpora[repr(node)] = EncodedCorpus(source_of({"data": node}).load())
        return self._corpora[repr(node)]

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
                for variants in variant_lists(config.get("variants"))
            ]
            yield from study_points(axes, variants, command | {k: [v] for k, v in preset.items()})

    def _for_task(self, point: Point) -> Composition:
        composition = self._composer.compose(point)
        defaults = recipe_choices(composition, self.encoded_corpus(composition).corpus.task)
        missing = {
            group: name for group, name in defaults.items() if not composition.choices[group]
        }
        return self._composer.compose(missing | point) if missing else composition

    def _planned(self, resolved: Any, composition: Composition, sweep: SweepOptions) -> PlannedRun:
        encoded_corpus = self.encoded_corpus(composition)
        config = with_checked_settings(
            {
                "name": sweep.name,
                "device": sweep.device,
                "precision": sweep.precision,
                "threads": sweep.threads,
                **run_options(resolved),
                **{group: resolved[group] for group in GROUPS},
                "import_from": self.catalogue.import_folders,
            }
        )
        corpus, choices = (
            encoded_corpus.corpus,
            {group: composition.choices[group] for group in GROUPS},
        )
        config["full_data"] &= corpus.pool_is_labelled and bool(
            corpus.sizes["dev"] or corpus.sizes["test"]
        )
        config["recipe"] = {"name": composition.choices["recipe"]}
        config["recipe"] |= recipe_choices(composition, corpus.task)
        parts = parts_of(config)
        context = RunContext(assemble(parts, config), encoded_corpus, sweep.folder)
        check_compatible(context, choices)
        config["identity"] = identity_of(config, choices, parts, corpus)
        folder = RunFolder(sweep.folder / run_id(config["identity"]))
        return PlannedRun(folder, config, context, sweep.fresh)


def _same_options(first: SweepOptions, other: SweepOptions) -> SweepOptions:
    if differing := [key for key, value in vars(first).items() if value != getattr(other, key)]:
        raise InputError(
            f"{differing[0]} must be the same for the whole sweep. Use a command for each."
        )
    return first
