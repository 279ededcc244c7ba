"""What sets variants apart, and names made from that."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from alsweep.storage.records import Identity
from alsweep.utils.files import digest

Factors: TypeAlias = dict[str, str]  # a group or a dotted setting: its value as text

SPLIT_SEED = "data.split_seed"

_SELF_EXPLANATORY = ("recipe", "strategy", "learner", "encoding", "data")  # first, with no key
_HASH = re.compile(r"[0-9a-f]{16,}")


def factors_of(identity: Identity, recipe: Mapping[str, str]) -> Factors:
    """`recipe` is the frozen config's: its name, and what it chooses."""
    values = {"goal": "model"} | identity["choices"] | identity["settings"]
    values |= {"recipe": recipe["name"]}
    values |= {f"{group}.code": revision for group, revision in identity["code"].items()}
    values |= {f"recipe.{group}": option for group, option in recipe.items()}
    return {key: as_text(value) for key, value in values.items()}


def method_key(identity: Identity) -> str:
    """The same for runs that differ only in their seed or their split."""
    settings = identity["settings"] | {SPLIT_SEED: None}
    return digest([identity["choices"], settings, identity["code"]])


def seed_draws_split(identity: Identity) -> bool:
    """Whether the split follows the run's seed, as with `data.split_seed=${seed}`."""
    return bool(identity["settings"].get(SPLIT_SEED) == identity["seed"])


def as_text(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(as_text, value))}]"
    if isinstance(value, str):
        return _HASH.sub(lambda match: match[0][:8], value)
    return json.dumps(value).removesuffix(".0")


def group_of(key: str) -> str:
    return key.partition(".")[0]


def differing_keys(one: Factors, other: Factors) -> list[str]:
    """The keys on which two variants differ, but not those that another difference implies.

    Two learners' own settings are implied, for example, and so are the choices of two recipes.
    """
    return [
        key
        for key in sorted(one.keys() | other.keys(), key=_naming_order)
        if one.get(key) != other.get(key)
        and all(one.get(owner) == other.get(owner) for owner in _owners(key))
        and not _follows_from_recipes(key, one, other)
    ]


def _follows_from_recipes(key: str, one: Factors, other: Factors) -> bool:
    if one.get("recipe") == other.get("recipe"):
        return key.startswith("recipe.")
    chosen = f"recipe.{key}"
    return chosen in one | other and all(
        side.get(chosen, side[key]) == side[key] for side in (one, other)
    )


def _owners(key: str) -> list[str]:
    """Such as `oracle` and `oracle.inner`, for `oracle.inner.votes`."""
    return [key[:place] for place, character in enumerate(key) if character == "."]


def name_among(factors: Factors, everyone: Sequence[Factors], fallback: str) -> str:
    """Such as `atlas (lin_crf, warm_start=kmeans)`; if nothing differs, the `fallback` option."""
    keys = {key for other in everyone for key in differing_keys(factors, other) if key in factors}
    if factors.get("strategy") == "replay":  # which means nothing without its source
        keys |= {"strategy", "strategy.source"} & factors.keys()
    first, *rest = (
        _phrase(key, factors[key], group_is_named=group_of(key) in keys)
        for key in sorted(keys or {fallback}, key=_naming_order)
    )
    return f"{first} ({', '.join(rest)})" if rest else first


def _phrase(key: str, value: str, group_is_named: bool) -> str:
    if key in _SELF_EXPLANATORY:
        return value
    return f"{key.split('.', 1)[-1] if group_is_named else key}={value}"


def _naming_order(key: str) -> tuple[int, list[str]]:
    group = group_of(key)
    return (*_SELF_EXPLANATORY, group).index(group), key.split(".")
