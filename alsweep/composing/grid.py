"""From overrides, and a preset's grid and variants, to the points of a sweep."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias, get_args

from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grammar import MAX_RUNS, check_size, values_of, written
from alsweep.composing.scalars import as_declared
from alsweep.core.wrappers import Slot
from alsweep.utils.errors import InputError
from alsweep.utils.wording import without_passwords

Axes: TypeAlias = dict[str, list[Any]]  # each key with the values to try
Point: TypeAlias = dict[str, Any]

DELETED = object()  # the value of ~key

_KEY = re.compile(r"(\+{0,2}|~)([A-Za-z_][\w./@-]*)(=.*)?", re.DOTALL)
_SEEDS = re.compile(r"\d+(-\d+)?(,\d+(-\d+)?)*", re.ASCII)


def parse_overrides(overrides: Iterable[str], catalogue: Catalogue) -> Axes:
    """Hydra's grammar, with ranges of seeds. A leading + changes nothing: every key is checked."""
    axes: Axes = {}
    for text in overrides:
        match = _KEY.fullmatch(text)
        if not match or not (match[3] or match[1] == "~"):
            raise InputError(f"'{text}' is not of the form key=value. See alsweep --help.")
        key, value = match[2], (match[3] or "")[1:]
        if match[1] == "~":
            axes[key] = [DELETED]
        elif key == "seed" and _SEEDS.fullmatch(value):
            axes[key] = seed_range(value)
        else:
            group = ".".join(name for name in key.split(".") if name not in get_args(Slot))
            axes[key] = values_of(key, value, list(catalogue.options.get(group, ())))
    return axes


def as_overrides(axes: Axes) -> list[str]:
    """The axes as overrides to be stored, and so without passwords."""
    overrides = (
        f"~{key}" if values[0] is DELETED else f"{key}={','.join(map(written, values))}"
        for key, values in axes.items()
    )
    return list(map(without_passwords, overrides))


def seed_range(text: str) -> list[int]:
    seeds: list[int] = []
    for part in text.split(","):
        first, _, last = part.partition("-")
        count = int(last or first) - int(first) + 1
        if not 1 <= count <= MAX_RUNS:
            raise InputError(f"seed={part}: a range rises, as in 0-9, by at most {MAX_RUNS:,}.")
        seeds += range(int(first), int(first) + count)
    return list(dict.fromkeys(seeds))


def points_of(axes: Axes) -> list[Point]:
    """Seeds vary fastest: neighbours then share a corpus, and do not wait for one full-data fit."""
    if empty := [key for key, values in axes.items() if not values]:
        raise InputError(f"{empty[0]} has no value to try.")
    check_size(math.prod(map(len, axes.values())))
    keys = sorted(axes, key=lambda key: (key != "data", key == "seed"))
    return [
        dict(zip(keys, values, strict=True)) for values in product(*(axes[key] for key in keys))
    ]


def variant_lists(variants: Any) -> list[list[list[str]]]:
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


def study_points(grid: Axes, lists: Sequence[Sequence[Axes]], command: Axes) -> list[Point]:
    """A preset's grid crossed with each list of its variants. The command line overrules both."""
    points: list[Point] = []
    for variants in product(*(_chosen(variants, command) for variants in lists)):
        named = {key: values for variant in variants for key, values in variant.items()}
        selectors = {next(iter(variant)) for variant in variants if variant}
        points += points_of(grid | named | {k: v for k, v in command.items() if k not in selectors})
        check_size(len(points))
    return points


def _chosen(variants: Sequence[Axes], command: Mapping[str, list[Any]]) -> list[Axes]:
    """A variant's first key selects it: each value given for that key goes to the variant that
    lists it, or else to the last.
    """
    selector = next(iter(variants[0]), None)
    if selector not in command or any(next(iter(v), None) != selector for v in variants):
        return [{key: command.get(key, values) for key, values in v.items()} for v in variants]
    assert selector is not None
    return [
        next((v for v in variants if as_declared(value) in as_declared(v[selector])), variants[-1])
        | {selector: [value]}
        for value in command[selector]
    ]
