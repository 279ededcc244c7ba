"""Which variant each variant is compared with."""

import re
from collections.abc import Sequence

import yaml

from alsweep.storage.factors import Factors, as_text, differing_keys, group_of
from alsweep.study.report.options import require_known
from alsweep.study.report.variants import CorpusResults, Variant
from alsweep.utils.errors import InputError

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


def find_baselines(text: str, variants: Sequence[Variant]) -> list[Variant]:
    """The variants that `--baseline` describes."""
    if named := [variant for variant in variants if variant.name == text.strip()]:
        return named
    wanted = dict(_parse_term(term, variants) for term in _TERM.findall(text))
    if not wanted or not (found := _matching(wanted, variants)):
        names = "; ".join(sorted({variant.name for variant in variants}))
        raise InputError(f"--baseline: no variant matches '{text}'. The variants are: {names}.")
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
        for variant in results.variants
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


def _parse_term(term: str, variants: Sequence[Variant]) -> tuple[str, str]:
    key, equals, value = term.partition("=")
    if not equals:
        key, value = "strategy", term
    require_known("--baseline", key, {key for variant in variants for key in variant.factors})
    known = {variant.factors[key] for variant in variants if key in variant.factors}
    if value not in known and _canonical(value) in known:
        value = _canonical(value)
    if not equals:  # a misspelt name is offered too
        known |= {variant.name for variant in variants}
    require_known(f"--baseline {key}" if equals else "--baseline", value, known)
    return key, value


def _canonical(value: str) -> str:
    """So that `1.0` finds `1`, and `[0.3, 1]` finds `[0.3,1]`."""
    try:
        return as_text(yaml.safe_load(value))
    except (yaml.YAMLError, TypeError, ValueError):
        return value
