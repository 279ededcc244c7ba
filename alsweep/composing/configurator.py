"""From overrides and a corpus to a checked run, for studies and projects alike."""

import logging
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.compatibility import check_compatible
from alsweep.composing.composer import Composer, Composition
from alsweep.composing.frozen import Config, assemble, checked_node, component
from alsweep.composing.grid import Point
from alsweep.composing.ids import Description, description_of, identity_from
from alsweep.composing.recipes import AUTO, QUICK, named_recipe, recipe_choices, recipe_for
from alsweep.config.building import converted
from alsweep.config.fields import Count, NonNegative, Whole
from alsweep.config.groups import GROUPS
from alsweep.config.trust import import_from
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.loop.context import RunContext
from alsweep.utils.hardware import check_device

log = logging.getLogger(__name__)

# The settings of a frozen config that belong to no component, with their types.
RUN_SETTINGS = {
    "name": str,
    "device": str,
    "precision": Literal["auto", "float32", "bfloat16"],
    "threads": Count,
    "seed": Whole,
    "full_data": bool,
    "keep_weights": NonNegative,
    "price": dict[str, Any],
}


class ConfiguredRun(NamedTuple):
    config: Config  # frozen: resolved and checked, with its identity
    context: RunContext


@dataclass
class Configurator:
    """Turns overrides into checked runs, and writes nothing.

    Call `compose` for each point, `composer.check_keys` for all, and then `freeze` for each.
    """

    catalogue: Catalogue = field(default_factory=Catalogue)
    config_name: str = "config"

    def __post_init__(self) -> None:
        import_from(self.catalogue.import_folders)
        self.composer = Composer(self.catalogue, self.config_name)
        self._parts: dict[tuple[str, str], _Part] = {}
        self._recipe_for = cache(_announced_recipe)

    def node(self, point: Point, group: str) -> Config:
        """The resolved node of a group that needs no corpus, such as `data`. Unknown keys are
        refused.
        """
        composition = self.composer.compose(point)
        for key in composition.unused:
            if key.startswith(f"{group}.") and not self.composer.owners(key):
                raise self.composer.unknown_key(key, [composition])
        node: Config = composition.resolved(group)
        return node

    def compose(self, point: Point, corpus: EncodedCorpus, number: int = 0) -> Composition:
        """With the recipe's options wherever the point and its files leave a group open."""
        composition = self.composer.compose(point)
        recipe = named_recipe(composition)
        if recipe == AUTO:
            recipe = self._recipe_for(corpus)
            composition = self.composer.compose(point, {"recipe": recipe})
        choices = recipe_choices(composition, corpus.corpus.task)
        left_open = {group: choices[group] for group in choices if not composition.choices[group]}
        return self.composer.compose(point, {"recipe": recipe} | left_open, number)

    def freeze(
        self, composition: Composition, encoded_corpus: EncodedCorpus, folder: Path
    ) -> ConfiguredRun:
        """Check each setting, make the components, and refuse those that do not fit together."""
        resolved, corpus = composition.job_config(), encoded_corpus.corpus
        config = _run_settings(resolved)
        groups = [group for group in GROUPS if group in resolved]  # a project has no `data`
        parts = {group: self._part(resolved | config, group) for group in (*groups, "price")}
        choices = {group: composition.choices[group] for group in GROUPS}
        config |= {group: parts[group].node for group in groups}
        config["import_from"] = self.catalogue.import_folders
        config["recipe"] = {"name": composition.choices["recipe"]}
        config["recipe"] |= recipe_choices(composition, corpus.task)
        can_score = bool(corpus.sizes["dev"] or corpus.sizes["test"])
        config["full_data"] &= corpus.pool_is_labelled and can_score

        made = {group: part.made for group, part in parts.items() if group != "data"}
        context = RunContext(assemble(made, config), encoded_corpus, folder)
        check_compatible(context, choices)
        descriptions = [part.description for part in parts.values()]
        config["identity"] = identity_from(descriptions, config, choices, corpus, folder)
        return ConfiguredRun(config, context)

    def _part(self, config: Config, group: str) -> "_Part":
        if (key := (group, repr(config[group]))) not in self._parts:
            node = checked_node(config, group) if group in GROUPS else config[group]
            self._parts[key] = _Part(group, node)
        return self._parts[key]


@dataclass(frozen=True)
class _Part:
    """A component. A sweep's runs share most of theirs, so each is checked and made only once."""

    group: str
    node: Config

    @cached_property
    def made(self) -> Any:
        return component({self.group: self.node}, self.group)

    @cached_property
    def description(self) -> Description:
        return description_of({self.group: self.node}, self.group, self.made)


def _announced_recipe(corpus: EncodedCorpus) -> str:
    recipe = recipe_for(corpus.pool)
    reason = "the texts are" if recipe == QUICK else "many of the texts are not"
    log.info("recipe=auto chose recipe=%s, since %s in English.", recipe, reason)
    return recipe


def _run_settings(config: Config) -> Config:
    settings = {key: converted(config.get(key), kind, key) for key, kind in RUN_SETTINGS.items()}
    check_device(settings["device"])
    return settings
