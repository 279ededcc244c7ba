"""`alsweep label` on 100,000 documents, by the wall clock, with annotators who call it by HTTP."""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import numpy as np

from alsweep.project.project import open_project
from alsweep.storage.history import Entry
from alsweep.storage.store import Store
from benchmarks.measuring import KEPT, ROOT, Row, cpu_seconds, family_of, megabytes
from benchmarks.projects import documents, random_vectors

SIZE, ANNOTATORS = 100_000, 10
SECONDS = 45  # of labelling, at each size
READING = 1.0  # seconds that an annotator takes for a text, on average
LABELS = "data.labels=[neg,pos]"


class Screen:
    """The command, and one person's connection to it."""

    def __init__(self, link: str, process: int, name: str = "a0") -> None:
        self.link, self.process, self.name = link, process, name

    def call(self, path: str, body: object = None) -> Any:
        address, method = urlsplit(self.link), "GET" if body is None else "POST"
        headers = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}
        with closing(HTTPConnection(address.netloc)) as connection:
            content = None if body is None else json.dumps(body)
            connection.request(method, f"/api/{path}?annotator={self.name}", content, headers)
            reply = connection.getresponse()
            if reply.status != 200:
                raise RuntimeError(reply.read())
            return json.load(reply)

    @property
    def processes(self) -> list[int]:
        """The server, and then its workers."""
        return family_of(self.process)

    @property
    def megabytes(self) -> float:
        """The sum of their peaks, with the files that they have mapped."""
        return megabytes(self.processes, "VmHWM")


def rows() -> Iterator[Row]:
    truth = documents(SIZE)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "texts.csv")
        with file.open("w", encoding="utf-8", newline="") as table:
            csv.writer(table).writerows([("id", "text"), *enumerate(truth)])
        folder = file.with_name("texts-project")
        with patch.dict(os.environ, XDG_CONFIG_HOME=scratch, ALSWEEP_CACHE=scratch):
            yield from new_file(file, folder, truth)
        with patch.dict(os.environ, XDG_CONFIG_HOME=scratch, ALSWEEP_CACHE=str(KEPT / "screen")):
            for labels in (500, 5000):
                yield from encoded(folder, labels, truth)


def new_file(file: Path, folder: Path, truth: Mapping[str, str]) -> Iterator[Row]:
    """With the real encoder at work. The project is kept as it was before anyone answered."""
    started = time.perf_counter()
    with serving(file, LABELS) as screen:
        screen.call("next")
        wall, cpu = time.perf_counter() - started, cpu_seconds(screen.processes)
        yield Row(
            f"first text of a new file of {SIZE:,}", f"{wall:.1f} s ({cpu:.1f} CPU s)", "30 s"
        )
        while not screen.call("state")["activity"].get("done"):
            time.sleep(0.5)
        unused = shutil.copy(folder / "project.db", folder.parent)
        yield from latencies("while encoding", team_work(screen, truth))
        yield Row("memory while encoding", f"{screen.megabytes:,.0f} MB", "2,000 MB")
    shutil.move(unused, folder / "project.db")


def encoded(folder: Path, labels: int, truth: Mapping[str, str]) -> Iterator[Row]:
    """Random vectors stand in for the encoder's. Labelling ends at about this many labels."""
    with closing(open_project(folder)) as project, random_vectors():
        store = project.store
        while (missing := labels - ANNOTATORS * SECONDS // 2 - len(store.history.answers)) > 0:
            project.choose(batches=-(-missing // 64))
            leased = project.requests.lease("a0", missing, 60)
            said = ((store.id_of(r.item), truth[store.text(r.item).text]) for r in leased)
            project.record(said, Entry(0, None, "a0"))
    with serving(folder) as screen, closing(open_project(folder)) as project:
        while not project.is_assessed:
            time.sleep(0.5)
        with watching_choices(project.store, screen.processes[1:]) as delays:
            times = team_work(screen, truth)
        size = f"about {labels:,} labels"
        yield from latencies(f"while it learns from {size}", times)
        (middle, cpu_middle), (most, cpu_most) = np.percentile(delays, [50, 100], axis=0)
        yield Row(
            f"from an answer to a choice that rests on it, at {size}",
            f"median {middle:.1f} s, at most {most:.1f} s "
            f"({cpu_middle:.1f} and {cpu_most:.1f} CPU s of the worker)",
            "3 s" if labels <= 500 else "15 s",
        )
        for by, what in [("words", "funny"), ("item", "17")]:
            started = time.perf_counter()
            screen.call("search", {"by": by, "what": what})
            kind = "words" if by == "words" else "likeness"
            yield Row(f"search by {kind}", f"{time.perf_counter() - started:.1f} s")
        yield Row(f"memory at {size}", f"{screen.megabytes:,.0f} MB", "2,000 MB")


@contextmanager
def serving(*words: object) -> Iterator[Screen]:
    command = [sys.executable, "-m", "alsweep", "label", *map(str, words), "--no-browser"]
    environment = {k: v for k, v in os.environ.items() if not k.endswith("_NUM_THREADS")}
    environment["PYTHONPATH"] = str(ROOT)
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Screen(process.stdout.readline().split()[-1], process.pid)
        finally:
            process.kill()


def team_work(screen: Screen, truth: Mapping[str, str]) -> np.ndarray:
    """For each answer, the seconds until it is acknowledged, and then until the next item is there.

    As the page does, each annotator also asks for the state after each answer.
    """

    def work(number: int) -> list[tuple[float, float]]:
        own, rng = Screen(screen.link, screen.process, f"a{number}"), random.Random(number)
        (item,), times, end = own.call("next")["items"], [], time.perf_counter() + SECONDS
        while time.perf_counter() < end:
            time.sleep(rng.uniform(0, 2 * READING))
            started = time.perf_counter()
            own.call("answers", {"id": item["id"], "label": truth[item["text"]]})
            stored = time.perf_counter()
            (item,) = own.call("next")["items"]
            times.append((stored - started, time.perf_counter() - stored))
            own.call("state")
        return times

    with ThreadPoolExecutor(ANNOTATORS) as pool:
        return np.concatenate(list(pool.map(work, range(1, ANNOTATORS + 1))))


def latencies(when: str, times: np.ndarray) -> Iterator[Row]:
    stored, given = (np.percentile(1000 * each, [50, 99]) for each in times.T)
    form = "median {:.0f} ms, 99th percentile {:.0f} ms"
    yield Row(f"next item for {ANNOTATORS} annotators, {when}", form.format(*given), "100 ms")
    yield Row(f"the same: an answer is on disk ({len(times)} answers)", form.format(*stored))


@contextmanager
def watching_choices(store: Store, worker: list[int]) -> Iterator[list[np.ndarray]]:
    """For each answer, the time until the queue was filled by a model that had learnt it.

    Each is a pair: by the wall clock, and in CPU time, which says more on a busy machine.
    """
    seen: dict[int, np.ndarray] = {}
    delays, is_over, before = list[np.ndarray](), threading.Event(), store.history.last

    def watch() -> None:
        nonlocal before
        while seen or not is_over.is_set():
            last, learnt = store.history.last, store.fact("chosen_at")[1]
            now = np.array([time.perf_counter(), cpu_seconds(worker)])
            seen.update(dict.fromkeys(range(before + 1, last + 1), now))
            delays.extend(now - seen.pop(number) for number in list(seen) if number <= learnt)
            before = last
            time.sleep(0.05)

    (thread := threading.Thread(target=watch, daemon=True)).start()
    yield delays
    is_over.set()
    thread.join()
