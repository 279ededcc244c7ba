"""The config of one point of a sweep: the chosen options' files, and then its settings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import Incompatible
from alsweep.composing.config_files import config_files, hydras_defaults
from alsweep.composing.frozen import OF_ANY_STRATEGY, Config, node_layers, node_of, slots_in
from alsweep.composing.grammar import written
from alsweep.composing.grid import DELETED, Point, as_overrides
from alsweep.composing.hydra_settings import GRID, TABLES, filled_in, honoured, refuse_if_unused
from alsweep.composing.interpolation import Interpolations, MissingValue
from alsweep.composing.scalars import TEXT_SETTINGS, RawScalar, as_declared, type_within
from alsweep.config.building import TARGET, locate
from alsweep.config.groups import GROUP_NAMES, GROUPS
from alsweep.config.identity import parameters
from alsweep.utils.errors import InputError, suggest

_NO_SETTINGS = ("corpus_budget", "hydra.runtime", "hydra.overrides", "hydra.run", "hydra.sweep")


@dataclass
class Composition:
    """The chosen options' files, merged and not yet resolved."""

    config: Config
    choices: dict[str, Any]
    point: Point
    interpolations: Interpolations
    unused: list[str] = field(default_factory=list)  # keys that these options do not have

    def set(self, key: str, value: Any) -> None:
        *path, last = key.split(".")
        if key.startswith(f"{GRID}."):  # whose own keys have dots
            path, last = GRID.split("."), key.removeprefix(f"{GRID}.")
        node: Any = self.config
        declared: Any = TEXT_SETTINGS
        for depth, name in enumerate([*path, last]):
            place: Any = _place(node, path[:depth], name)
            if place is None:
                self.unused.append(key)
                return
            declared = type_within(declared, node, place)
            if depth < len(path):
                if isinstance(node, dict) and node.get(place) is None:
                    node[place] = {}
                node = node[place]
        if value is not DELETED:
            node[place] = as_declared(value, declared)
        elif isinstance(node, list) or place in node:
            del node[place]

    def resolved(self, *path: str) -> Any:
        try:
            return self.interpolations.resolved(self.config, *path)
        except MissingValue as missing:
            group = str(missing).partition(".")[0]
            owner = f"{group}={self.choices[group]}" if group in self.choices else "This config"
            raise Incompatible(group, f"{owner} needs a value: add {missing}=...") from None

    def job_config(self) -> Config:
        """The resolved config without `hydra`. The variants stay as they are, being overrides."""
        return {
            key: node if key == "variants" else self.resolved(key)
            for key, node in self.config.items()
            if key != "hydra"
        }


def _place(node: Any, path: list[str], name: str) -> str | int | None:
    """The key or index of `name` in this node, or None if the node takes no such setting.

    A component takes its class's arguments, and a setting that is a table takes any key.
    """
    if isinstance(node, list):
        return int(name) if name.isdecimal() and int(name) < len(node) else None
    if not isinstance(node, dict):
        return None
    if name in node:
        return name
    if TARGET in node:
        return name if name in parameters(locate(node[TARGET], ".".join(path))) else None
    is_table = len(path) > 1 and (path[0] != "hydra" or ".".join(path).startswith(TABLES))
    return name if is_table else None


class Composer:
    def __init__(self, catalogue: Catalogue, config_name: str = "config") -> None:
        self.catalogue = catalogue
        self.files = config_files(catalogue, config_name)
        self._interpolations = Interpolations()

    def compose(self, point: Point, implied: Point | None = None, number: int = 0) -> Composition:
        """A group's value is an option's name, or a whole node from the Python API.

        `implied` are options that follow from the point, such as those of its recipe.
        """
        chosen = point | (implied or {})
        groups = {key: value for key, value in chosen.items() if _is_group(key)}
        nodes = {group: node for group, node in groups.items() if isinstance(node, Mapping)}
        names = {group: name for group, name in groups.items() if group not in nodes}
        composition = Composition(*self._from_files(names), point, self._interpolations)
        config, choices = composition.config, composition.choices
        for group, node in nodes.items():
            config[group] = dict.fromkeys(OF_ANY_STRATEGY) if group == "strategy" else {}
            config[group] |= as_declared(node)
            choices[group] = str(node.get(TARGET)).rpartition(".")[2].lower()
        settings = {key: value for key, value in point.items() if key not in groups}
        for group in GROUPS:
            self._wrap(config.get(group) or {}, group, settings)
        for key, value in settings.items():
            composition.set(_addressed(key, config, settings), value)
        for key in composition.unused:
            refuse_if_unused(key)
        _lift_default_episodes(composition)
        _lift_default_initial(composition)
        hydra = honoured(config.get("hydra"), hydras_defaults())
        overrides = as_overrides({key: [value] for key, value in point.items()})
        config["hydra"] = filled_in(hydra, self.files.config_name, choices, overrides, number)
        return composition

    def check_keys(self, compositions: Sequence[Composition], given: Iterable[str]) -> None:
        """Refuse a key that none of these runs has.

        A key that was not `given` comes from a preset, and may be for an option that was overruled.
        """
        used = {key for c in compositions for key in c.point.keys() - c.unused}
        of_presets = (key for c in compositions for key in c.unused if not self.owners(key))
        for key in (*given, *of_presets):
            if key not in used:
                raise self.unknown_key(key, compositions)

    def owners(self, key: str) -> list[str]:
        """The options that have this setting."""
        group, _, setting = key.partition(".")
        return self.catalogue.options_with(group, setting)

    def unknown_key(self, key: str, compositions: Sequence[Composition]) -> InputError:
        group, first = key.partition(".")[0], compositions[0].config
        if owners := self.owners(key):
            chosen = ",".join(dict.fromkeys(str(c.choices[group]) for c in compositions))
            return InputError(
                f"{group}={chosen} has no setting {key}. These options have: {', '.join(owners)}."
            )
        if key.startswith("hydra.launcher.") and len(first["hydra"]["launcher"]) == 1:
            return InputError(f"The local launcher has no setting {key}. Add launcher=slurm.")
        known = {*GROUP_NAMES, *(key for c in compositions for key in _keys(c.config))}
        same_name = [other for other in sorted(known) if other.endswith(f".{key}")]
        advice = f"Did you mean '{same_name[0]}'?" if same_name else suggest(key, known)
        if advice.startswith("Choose"):
            part = "hydra" if group == "hydra" else "job"
            advice = f"See every setting with alsweep --cfg {part}."
        return InputError(f"There is no setting {key}. {advice}")

    def _wrap(self, node: Config, key: str, settings: Point) -> None:
        """A wrapper names options of its own group: put their nodes in their places."""
        group = key.partition(".")[0]
        for slot in slots_in(node, key):
            node[slot] = as_declared(settings.pop(f"{key}.{slot}", node[slot]))
            if not isinstance(node[slot], Mapping) or TARGET not in node[slot]:
                node[slot] = node_of(self._from_files({group: node[slot]})[0], group)
            self._wrap(node[slot], f"{key}.{slot}", settings)

    def _from_files(self, options: Point) -> tuple[Config, dict[str, Any]]:
        names: dict[str, str | tuple[str, ...]] = {}
        for group, option in options.items():
            if group == "experiment" and is_no_option(option):
                continue
            if option is DELETED:
                refuse_if_unused(group.replace("/", "."))
                raise InputError(f"Every run needs a {group}. See its options with alsweep list.")
            if isinstance(option, list) and group not in GROUP_NAMES:  # as of hydra/callbacks
                names[group] = tuple(map(written, option))
            else:
                names[group] = str(option) if isinstance(option, str) else written(option)
            if group in GROUP_NAMES:
                self.catalogue.check(group, names[group])
        return self.files.composed(names)


def _addressed(key: str, config: Config, settings: Point) -> str:
    """A setting that a wrapper lacks goes to what it wraps, unless that has been given its own."""
    group, _, rest = key.partition(".")
    if group not in GROUPS:
        return key
    name = rest.partition(".")[0]
    keys = [
        f"{owner}.{rest}"
        for owner, node in node_layers(config.get(group) or {}, group)
        if _place(node, [owner], name) and name not in slots_in(node, owner)
    ]
    if key in keys:
        return key
    if len(unset := [each for each in keys if each not in settings]) > 1:
        raise InputError(f"{key} could mean {' or '.join(unset)}. Write the one that you mean.")
    return unset[0] if unset else key


def _lift_default_episodes(composition: Composition) -> None:
    """budget.total or a goal replaces a corpus's number of episodes, but not the user's."""
    budget = composition.config.get("budget") or {}
    is_default = "corpus_budget." in str(budget.get("episodes"))
    has_total = "total" in budget and composition.resolved("budget", "total") is not None
    if is_default and (has_total or composition.choices["goal"] != "model"):
        budget["episodes"] = None


def _lift_default_initial(composition: Composition) -> None:
    """budget.initial_words takes the place of a default budget.initial, but not of the user's."""
    budget = composition.config.get("budget") or {}
    if "initial_words" in budget and composition.resolved("budget", "initial_words") is not None:
        if "initial" in budget and "corpus_budget." not in str(budget["initial"]):
            raise InputError(
                "budget.initial and budget.initial_words both size the first batch. Give only one."
            )
        budget.pop("initial", None)


def is_no_option(option: Any) -> bool:
    return (option.value if isinstance(option, RawScalar) else option) in (None, DELETED)


def _is_group(key: str) -> bool:
    return key in GROUP_NAMES or "/" in key.removeprefix(GRID).partition(".")[0]


def _keys(node: Any, prefix: str = "") -> Iterator[str]:
    if TARGET in node:
        yield from (f"{prefix}{name}" for name in parameters(locate(node[TARGET], prefix)))
    for name, value in node.items():
        if f"{prefix}{name}" not in _NO_SETTINGS and name != TARGET:
            yield f"{prefix}{name}"
            if isinstance(value, dict):
                yield from _keys(value, f"{prefix}{name}.")
