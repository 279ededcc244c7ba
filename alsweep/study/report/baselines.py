"""The variants that a user names: which are shown, and which each is compared with."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import replace

import yaml

from alsweep.storage.factors import Factors, as_text, differing_keys, group_of
from alsweep.study.report.report_options import Pick, require_known
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.utils.errors import InputError
from alsweep.utils.wording import listed

# Plain ways of doing things. The first that only some variants follow marks the baselines.
_DEFAULTS: tuple[Factors, ...] = (
    {"strategy": "random"},
    {"warm_start": "random"},
    {"oracle": "gold"},
    {"oracle.votes": "1"},
    {"recipe": "paper"},
    {"recipe": "quick"},
)
_TERM = re.compile(r"(?:\[[^\]]*\]|[^,\s])+")  # commas inside brackets belong to a list


def find_variants(text: str, variants: Sequence[Variant], flag: str) -> list[Variant]:
    """The variants that a name, a strategy or `key=value` pairs mean. Errors name `flag`."""
    if named := [variant for variant in variants if text.strip() in (variant.name, variant.was)]:
        return named
    wanted = dict(_parse_term(term, variants, flag) for term in _TERM.findall(text))
    if not wanted or not (found := _matching(wanted, variants)):
        names = "; ".join(sorted({variant.name for variant in variants}))
        raise InputError(f"{flag}: no variant matches '{text}'. The variants are: {names}.")
    return found


def picked(corpora: Sequence[CorpusResults], picks: Sequence[Pick]) -> list[CorpusResults]:
    """With only these variants shown, in this order and under these names."""
    everyone = [variant for results in corpora for variant in results.planned]
    if not (picks and everyone):
        return list(corpora)
    names: dict[Variant, str | None] = {}
    for pick in picks:
        for variant in find_variants(pick.wanted, everyone, "--variant"):
            names[variant] = pick.name or names.get(variant)
    found = []
    for results in corpora:
        shown = [
            replace(variant, name=name or variant.name, was=variant.name)
            for variant, name in names.items()
            if variant in results.planned
        ]
        for name in {variant.name for variant in shown}:
            if len(same := [variant.was or "" for variant in shown if variant.name == name]) > 1:
                raise InputError(
                    f"--variant: {listed(same)} would have the same name, '{name}'. Name each "
                    f"by itself, as in --variant {shlex.quote(f'{same[0]} as {name}')}."
                )
        if shown:
            hidden = [variant for variant in results.variants if variant not in names]
            found.append(replace(results, planned=shown, hidden=hidden, is_picked=True))
    return found


def pair_with_baselines(
    results: CorpusResults, chosen: Sequence[Variant] | None
) -> dict[Variant, Variant]:
    """Each variant's nearest baseline, out of those chosen or else the default ones."""
    if chosen is None:
        matches = (_matching(wanted, results.planned) for wanted in _DEFAULTS)
        chosen = next((found for found in matches if 0 < len(found) < len(results.planned)), [])
    baselines = [variant for variant in results.variants if variant in chosen]
    return {
        variant: min(baselines, key=lambda baseline: _distance(variant, baseline))
        for variant in (*results.variants, *results.hidden)
        if baselines and variant not in baselines
    }


def _distance(variant: Variant, baseline: Variant) -> tuple[int, ...]:
    """A recipe matters most, the first batch and the stop rule least. A tie goes to the plainer."""
    keys = differing_keys(variant.factors, baseline.factors)
    major = sum(group_of(key) not in ("warm_start", "stop") for key in keys)
    plain = sum(wanted.items() <= baseline.factors.items() for wanted in _DEFAULTS)
    return "recipe" in keys, major, len(keys), -plain


def _matching(wanted: Factors, variants: Sequence[Variant]) -> list[Variant]:
    return [variant for variant in variants if wanted.items() <= variant.factors.items()]


def _parse_term(term: str, variants: Sequence[Variant], flag: str) -> tuple[str, str]:
    key, equals, value = term.partition("=")
    if not equals:
        key, value = "strategy", term
    require_known(flag, key, {key for variant in variants for key in variant.factors})
    known = {variant.factors[key] for variant in variants if key in variant.factors}
    if value not in known and _canonical(value) in known:
        value = _canonical(value)
    if not equals:  # a misspelt name is offered too
        known |= {variant.name for variant in variants}
    require_known(f"{flag} {key}" if equals else flag, value, known)
    return key, value


def _canonical(value: str) -> str:
    """The value in one spelling, so that `1.0` finds `1`, and `[0.3, 1]` finds `[0.3,1]`."""
    try:
        return as_text(yaml.safe_load(value))
    except (yaml.YAMLError, TypeError, ValueError):
        return value
