"""What a command would make of a project. All is checked here, and nothing is written."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from alsweep.composing.assembly import Config, component, node_layers
from alsweep.composing.configurator import Configurator
from alsweep.composing.grid import Point, parse_overrides
from alsweep.config.building import TARGET
from alsweep.config.groups import GROUPS
from alsweep.core.needs import Need, states
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.project.folder import ProjectFolder
from alsweep.project.intake import Intake
from alsweep.project.kept import Kept, KeptCorpus
from alsweep.project.settings import Settings
from alsweep.study.planning.plan import PlannedRun
from alsweep.utils.errors import InputError

_AUDIT = "it decides which items the estimate rests on"
_FIXED = {
    "seed": _AUDIT,
    "strategy.audit": _AUDIT,
    f"budget.{TARGET}": "what was spent is counted in its unit",
    "precision": "a run keeps the one that it began with",
}


@dataclass(frozen=True)
class Draft:
    settings: Settings
    kept: KeptCorpus
    before: KeptCorpus | None
    run: PlannedRun


def drafted(folder: ProjectFolder, overrides: Sequence[str], config_dirs: Sequence[Path]) -> Draft:
    before = KeptCorpus.open(folder.corpus) if folder.exists() else None
    earlier = Settings.open(folder.settings) if before else Settings.default()
    settings = earlier.changed_by(overrides, config_dirs)
    given = parse_overrides(overrides, settings.catalogue).keys()
    point = settings.point | {"output_dir": str(folder.path.parent), "name": folder.path.name}
    try:
        configurator = Configurator(settings.catalogue)
        intake = _intake(configurator, point, given)
        kept = intake.into(before) if before else intake.first()
        corpus = EncodedCorpus(kept.corpus)
        composition = configurator.compose(point, corpus)
        configurator.composer.check_keys([composition], point)
        composition.config["data"] = Kept.node(folder.corpus, like=intake.node)
        run = configurator.freeze(composition, corpus, folder.path)
    except InputError as error:
        stale = [key for key in earlier.lines.keys() - given if f"no setting {key}. " in str(error)]
        if not stale:
            raise
        raise InputError(f"{error} The project remembers it; add '~{stale[0]}'.") from error
    if folder.run.has_config():
        _check_fixed(folder.run.config(), run.config)
    if point.get("recipe") == "auto":  # chosen once, so that new texts cannot change the encoder
        settings = settings.changed_by([f"recipe={composition.choices['recipe']}"], [])
    settings = settings.with_paths_fixed(partial(_is_path, run.config), folder.path)
    return Draft(settings, kept, before, PlannedRun(folder.run, run.config, run.context))


def _intake(configurator: Configurator, point: Point, given: Collection[str]) -> Intake:
    oracle = component({"oracle": configurator.node(point, "oracle")}, "oracle")

    def of_data(keys: Collection[str]) -> set[str]:
        return {key.split(".")[1] for key in keys if key.startswith("data.")}

    node = configurator.node(point, "data")
    return Intake(node, of_data(point), of_data(given), states(oracle, Need.GOLD, "needs"))


def _check_fixed(old: Config, new: Config) -> None:
    for key, reason in _FIXED.items():
        if _value(old, key) != _value(new, key):
            raise InputError(
                f"A project cannot change its {key.removesuffix(f'.{TARGET}')}, since {reason}. "
                "Export its labels, and start a new project with them."
            )


def _is_path(config: Config, key: str, value: str) -> bool:
    """The planner makes a path absolute, and names a model's folder by its content."""
    group, _, name = key.partition(".")
    owners = node_layers(config[group], group) if group in GROUPS and name else ()
    places = [key, *(f"{owner}.{name}" for owner, _ in owners)]  # a wrapper passes settings on
    return key == "data.path" or any(
        _value(config, place) == str(Path(value).expanduser().absolute())
        or str(config["identity"]["settings"].get(place)).startswith("content:")
        for place in places
    )


def _value(config: Config, key: str) -> Any:
    node: Any = config
    for name in key.split("."):
        node = node.get(name) if isinstance(node, dict) else None
    return node
