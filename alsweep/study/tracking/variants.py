"""The param `variant`, which the seeds of one way of labelling share."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from alsweep.storage.factors import (
    SPLIT_SEED,
    Factors,
    factors_of,
    method_key,
    name_among,
    seed_draws_split,
)
from alsweep.storage.records import variant_key
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking.contents import params_of
from alsweep.utils.files import digest

VARIANT = "variant"
_KEY, _NAME = "alsweep.variant", "alsweep.variant_name"  # hashes, which need no quoting in a search
_LONGEST_NAME = 200


class _Variant(NamedTuple):
    key: str
    factors: Factors


class VariantNames:
    """Names as in the report, but given once: a param cannot change when a sweep gains variants."""

    def __init__(self, client: Any, experiment: str, sweep: Path) -> None:
        self.client, self.experiment, self.sweep = client, experiment, sweep
        self._variants: dict[str, _Variant] = {}  # by run id
        self._names: dict[str, str] = {}  # by key

    def params_and_tags(self, run: RunFolder, shown: Any) -> tuple[dict[str, str], dict[str, str]]:
        if _KEY in shown.data.tags:
            return {VARIANT: shown.data.params[VARIANT]}, {}
        if run.id not in self._variants:
            runs = filter(RunFolder.has_config, {run, *find_runs(self.sweep)})
            self._variants = _variants_of({other.id: other.config() for other in runs})
        if (key := self._variants[run.id].key) not in self._names:
            sibling = self._run_with(_KEY, key)
            self._names[key] = sibling.data.params[VARIANT] if sibling else self._new_name(run)
        name = shown.data.params.get(VARIANT, self._names[key])
        return {VARIANT: name}, {_KEY: key, _NAME: digest(name)[:12]}

    def _new_name(self, run: RunFolder) -> str:
        """One that no other variant in the experiment has."""
        (key, factors), params = self._variants[run.id], params_of(run.identity())
        # What later variants are most likely to differ in is named from the start.
        rivals = [factors | {"strategy": ""}, factors | {"recipe": "paper"}]
        rivals += dict(self._variants.values()).values()
        name = name_among(factors, rivals, "strategy")[:_LONGEST_NAME]
        if holder := self._holder_of(name):  # such as one from another folder
            differing = (k for k in params if holder.data.params.get(k) != params[k])
            rivals.append(factors | dict.fromkeys(differing, ""))
            name = name_among(factors, rivals, "strategy")[:_LONGEST_NAME]
        return f"{name} {key[:6]}" if holder and self._holder_of(name) else name

    def _holder_of(self, name: str) -> Any | None:
        return self._run_with(_NAME, digest(name)[:12])

    def _run_with(self, tag: str, value: str) -> Any | None:
        query = f"tags.`{tag}` = '{value}'"
        found = self.client.search_runs([self.experiment], query, max_results=1)
        return found[0] if found else None


def _variants_of(configs: Mapping[str, Mapping[str, Any]]) -> dict[str, _Variant]:
    """By run id. Runs whose seeds each drew a split are one variant, with the key of the first."""
    variants = {
        run: _Variant(variant_key(c["identity"])[:12], factors_of(c["identity"], c["recipe"]))
        for run, c in configs.items()
    }
    seeds = Counter(variant.key for variant in variants.values())
    drawn: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for run, config in configs.items():
        identity = config["identity"]
        if seed_draws_split(identity) and seeds[variants[run].key] == 1:
            source = digest([method_key(identity), config.get("data", {}).get("path")])
            drawn[source].append((identity["seed"], run))
    for runs in drawn.values():
        if len(dict(runs)) == len(runs) > 1:
            key, factors = variants[min(runs)[1]]
            variants |= {run: _Variant(key, factors | {SPLIT_SEED: "${seed}"}) for _, run in runs}
    return variants
