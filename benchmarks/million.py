"""A project, its screen and a sweep on a million documents, against a tenth of them."""

import json
import os
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from unittest.mock import patch

from alsweep.core.texts import Texts
from alsweep.encodings.base import as_encoding
from alsweep.storage.run_folder import find_runs
from benchmarks.measuring import Cost, Row, context_for, cost_in, cost_of
from benchmarks.projects import LABELS, answer, documents, random_vectors, written
from benchmarks.screen import serving

SIZE = int(os.environ.get("ALSWEEP_BENCH_DOCUMENTS", 1_000_000))  # try it out with 20,000
HELD_OUT = 1000  # in the sweep's dev set, and in its test set
SETTINGS = ("recipe=quick", *LABELS, "budget.initial=436")  # the second batch makes 500 labels
EPISODES = 3

Costs = Iterator[tuple[str, Cost]]


def rows() -> Iterator[Row]:
    small = dict(_costs(SIZE // 10))
    for work, cost in _costs(SIZE):
        growth = f"time × {cost.cpu_seconds / small[work].cpu_seconds:.1f}"
        yield Row(f"{work}, {SIZE:,} documents", str(cost), f"a tenth: {small[work]}", growth)


def _costs(size: int) -> Costs:
    truth = documents(size + 2 * HELD_OUT)
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, ALSWEEP_CACHE=scratch, XDG_CONFIG_HOME=scratch),
    ):
        _encode(truth)
        yield from _project(Path(scratch), truth, size)
        yield from _sweep(Path(scratch), truth, size)


def _encode(truth: Mapping[str, str]) -> None:
    """Random vectors, as the model's own. Scaling and smoothing them is left to the commands."""
    context = context_for("data=demo_documents recipe=quick")
    hardware = context.components.hardware("cpu", "auto", {})
    texts = Texts((*truth, "negative", "positive"))
    with random_vectors():
        for shards in as_encoding(context.components.encoding).shards(texts, hardware):
            shards.complete()


def _project(scratch: Path, truth: Mapping[str, str], size: int) -> Costs:
    project, pool = scratch / "project", written(scratch / "pool.jsonl", list(truth)[:size])
    yield "`project new`", cost_of("project", "new", project, f"data.path={pool}", *SETTINGS)
    for _ in range(2):
        answer(project, truth)
        step = cost_of("project", "next", project)
    yield "`project next`", step
    yield "`export --all`", cost_of("export", project, "--all", "-o", scratch / "all.csv")
    with serving(project) as screen:
        while screen.call("state")["activity"]["stage"] != "ready":
            time.sleep(0.5)
        id = screen.call("next")["items"][0]["id"]
        while cost_in(screen.process, partial(time.sleep, 5)).cpu_seconds > 0.5:
            pass  # until the model is idle
        for kind, by, what in [("words", "words", "funny"), ("likeness", "item", id)]:
            search = partial(screen.call, "search", {"by": by, "what": what})
            yield f"search by {kind}", cost_in(screen.process, search)


def _sweep(scratch: Path, truth: Mapping[str, str], size: int) -> Costs:
    (corpus := scratch / "corpus").mkdir()
    records = (json.dumps({"text": text, "label": label}) + "\n" for text, label in truth.items())
    for split, count in {"train": size, "dev": HELD_OUT, "test": HELD_OUT}.items():
        with (corpus / f"{split}.jsonl").open("w") as file:
            file.writelines(islice(records, count))
    source = ("data=file", f"data.path={corpus}", f"output_dir={scratch}", "name=sweep")
    looks: list[list[Cost]] = [[] for _ in range(EPISODES + 1)]  # by the episodes that are done

    def watch(now: Cost) -> None:
        looks[sum(run.episode_count() for run in find_runs(scratch / "sweep"))].append(now)

    settings = (*SETTINGS, f"budget.episodes={EPISODES}", "tracking.enabled=false")
    whole = cost_of(*source, *settings, watch=watch)
    yield "a sweep, until its first episode is done", _between(looks[0])
    yield "its episode with 500 labels", _between(looks[EPISODES - 1])
    yield "its full-data fit", _between(looks[EPISODES])
    yield "the whole sweep", whole


def _between(looks: Sequence[Cost]) -> Cost:
    times, megabytes = zip(*looks, strict=True)
    return Cost(max(times) - times[0], max(megabytes))
