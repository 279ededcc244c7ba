"""What an MLflow run holds of one of ours: metrics, params, tags, a status and a description."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from alsweep.storage.factors import (
    SPLIT_SEED,
    Factors,
    factors_of,
    method_key,
    name_among,
    seed_draws_split,
)
from alsweep.storage.records import Episode, Identity, Summary, crossings, variant_key
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.tracking.ownership import episodes_in
from alsweep.utils.files import digest
from alsweep.utils.wording import counted

CURVE = "alsweep.curve"  # the tag by which the view averages runs

_DESCRIPTION, _AS_WRITTEN = "mlflow.note.content", "alsweep.description"
_LONGEST_PARAM = 6000
_METRICS_PER_BATCH = 800  # MLflow takes 1,000 entries, params and tags included
_STATUSES = {
    "running": "RUNNING",
    "died": "KILLED",
    "finished": "FINISHED",
    "failed": "FAILED",
    "waiting": "SCHEDULED",
}
_CHARTED = re.compile(r"(dev|test)_(f1|reached_\d+|spent_to_\d+)|share_by_people|goal_met")
VARIANT = "variant"
_KEY, _NAME = "alsweep.variant", "alsweep.variant_name"  # hashes, which need no quoting in a search
_LONGEST_NAME = 200


def corpus_key(config: Mapping[str, Any]) -> str:
    """Such as `trec-1a2b`. A chart shows one metric of all runs, so each corpus needs its own."""
    identity, data = config["identity"], config.get("data", {})
    name, place = identity["choices"]["data"], []
    if name in ("file", "hub"):
        source = data.get("path") or data.get("name", name)
        path = PurePath(source[0] if isinstance(source, list) else source)
        name, place = path.stem, [path.parent.name, path.name]
    settings = identity["settings"] | {SPLIT_SEED: None}
    of_data = {key: value for key, value in settings.items() if key.startswith("data.")}
    return re.sub(r"\W", "_", name)[:40] + "-" + digest([name, place, of_data])[:4]


def new_metrics(
    shown: Any, summary: Summary, history: Sequence[Episode], corpus: str
) -> Iterator[Any]:
    """Those that the MLflow run lacks. What the view charts is also logged under the corpus's key.

    Times come from the journal, so that MLflow takes a point that is logged twice for the same.
    """
    from mlflow.entities import Metric

    logged = shown.data.metrics
    is_known = any(key.endswith(f"/{corpus}") for key in logged)
    for line in history[episodes_in(shown) if is_known else 0 :]:
        for key, value in _with_corpus(_episode_values(line), corpus).items():
            yield Metric(key, value, line["time"], line["episode"])
    # At step 0, which the UI draws as bars; later where a continued run turns a miss into a hit.
    final = _threshold_values(summary, history) | _goal_values(summary)
    for key, value in _with_corpus(final, corpus).items():
        if logged.get(key) != value:
            yield Metric(key, value, summary["created"], len(history) - 1 if key in logged else 0)


def _with_corpus(values: dict[str, float], corpus: str) -> dict[str, float]:
    return values | {f"{k}/{corpus}": v for k, v in values.items() if _CHARTED.fullmatch(k)}


def _episode_values(episode: Any) -> dict[str, float]:
    totals = ("labeled", "tokens", "judged", "cost", "price")
    values = {key: episode[key] for key in totals if key in episode}
    if episode["abstained"]:
        values["abstained"] = episode["abstained"]
    for split in ("dev", "test"):
        values |= {f"{split}_{name}": score for name, score in (episode[split] or {}).items()}
    return values


def _threshold_values(summary: Summary, history: Sequence[Episode]) -> dict[str, float]:
    full_data = summary["full_data"]
    if not full_data or not history or summary["status"] != "finished":
        return {}
    values = {
        f"full_data_{split}_{name}": score
        for split, scores in full_data.items()
        for name, score in (scores or {}).items()
    }
    for split, levels in crossings(history, full_data).items():
        for level, at in levels.items():
            values[f"{split}_reached_{level}"] = float(bool(at))
            values[f"{split}_spent_to_{level}"] = (at or history[-1])["cost"]
            if at:
                values[f"{split}_samples_to_{level}"] = at["labeled"]
                values[f"{split}_cost_to_{level}"] = at["cost"]
    return values


def _goal_values(summary: Summary) -> dict[str, float]:
    if "goal" not in summary:
        return {}
    goal = summary["goal"]
    rows = goal["by_people"] + goal["by_model"]
    values = {"goal_met": float(goal["met"]), "share_by_people": goal["by_people"] / rows}
    return values | ({"share_wrong": goal["wrong"] / rows} if "wrong" in goal else {})


def params_of(identity: Identity) -> dict[str, str]:
    values = {**identity["choices"], "seed": identity["seed"], **identity["settings"]}
    return {
        re.sub(r"[^\w.\- /]", "_", key): (v if isinstance(v, str) else json.dumps(v))[
            :_LONGEST_PARAM
        ]
        for key, v in values.items()
    }


def tags_of(summary: Summary) -> dict[str, str]:
    record: Any = summary
    keys = ("status", "version", "device", "threads", "host", "ended", "message")
    values = {key: record[key] or "" for key in keys} | {"precision": summary["precision"]}
    values |= {k: json.dumps(record[k]) for k in ("environment", "model_commits") if record.get(k)}
    return {f"alsweep.{key}": str(value)[:1000] for key, value in values.items()}


def short_name(identity: Identity, run_id: str) -> str:
    """What tells runs apart comes first, since the UI cuts names short."""
    choices = identity["choices"]
    return f"{choices['strategy']} s{identity['seed']} {choices['learner']} {run_id[-10:-6]}"


def curve_name(variant: str, seed: int, state: str, episodes: int) -> str:
    """MLflow averages each episode over the runs that have it. So that a mean keeps its seeds from
    start to end, only finished runs of one length share a name.
    """
    if state == "finished":
        return f"{variant}, {counted(episodes, 'episode')}"
    return f"{state.upper().replace('DIED', 'KILLED')}: {variant}, seed {seed}"


def description_tags(shown: Any, text: str) -> dict[str, str]:
    """The tags that set the run's description. Empty once a user has edited or removed it."""
    present, written = (shown.data.tags.get(tag) for tag in (_DESCRIPTION, _AS_WRITTEN))
    if written != (present and digest(present)[:8]):
        return {}
    return {_DESCRIPTION: text, _AS_WRITTEN: digest(text)[:8]}


def log_news(
    client: Any, shown: Any, metrics: list[Any], params: Mapping[str, str], tags: Mapping[str, str]
) -> None:
    """The tags go last, since they say how many episodes are there."""
    from mlflow.entities import Param, RunTag

    new_params = [Param(*param) for param in params.items() - shown.data.params.items()]
    new_tags = [RunTag(*tag) for tag in tags.items() - shown.data.tags.items()]
    while len(metrics) > _METRICS_PER_BATCH:
        client.log_batch(shown.info.run_id, metrics[:_METRICS_PER_BATCH])
        del metrics[:_METRICS_PER_BATCH]
    if metrics or new_params or new_tags:
        client.log_batch(shown.info.run_id, metrics, new_params, new_tags)


def set_status(client: Any, shown: Any, state: str, history: Sequence[Episode]) -> None:
    status = _STATUSES[state]
    if status == "RUNNING" != shown.info.status:
        client.update_run(shown.info.run_id, status)
    elif status != shown.info.status:
        client.set_terminated(shown.info.run_id, status, history[-1]["time"] if history else None)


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
        """A name that no other variant in the experiment has."""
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
