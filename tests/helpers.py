import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from alsweep.budgets.options import Items
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.grid import parse_overrides
from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Encoded, Examples, Inputs
from alsweep.core.items import Item
from alsweep.core.model import Model
from alsweep.core.tasks import CLASSIFICATION
from alsweep.core.texts import Texts
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.learners.classifiers import Logreg
from alsweep.learners.taggers import LinCrf
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.storage.run_folder import find_runs
from alsweep.study.planning.planner import Planner

ROOT = Path(__file__).parents[1]
TAGGING = "encoding=hashing budget.episodes=3 learner.max_epochs=3 tracking.enabled=false"
DOCUMENTS = "data=demo_documents budget.episodes=3 tracking.enabled=false"


def plan(overrides):
    catalogue = Catalogue()
    return Planner(catalogue).plan(parse_overrides(overrides.split(), catalogue), multirun=True)


def start(arguments, **options):
    """alsweep in a process of its own, as a user starts it."""
    command = [sys.executable, "-m", "alsweep", *arguments.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    # A shell starts a background job deaf to Ctrl-C, and its children would inherit that.
    options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    return subprocess.Popen(command, env=environment, **pipes, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def outcomes(sweep):
    """What must not depend on how, when or where a sweep's runs were carried out."""
    return {
        run.id: (
            [(line["queries"], line["dev"], line["test"]) for line in run.episodes()],
            run.summary()["full_data"],
            run.summary()["samples_to"],
        )
        for run in find_runs(Path(sweep))
    }


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return path


def context_of(corpus, folder=Path(), **components):
    tagging = corpus.task == "tagging"
    defaults = {
        "encoding": Hashing(32, 256),
        "learner": LinCrf(lr=0.05, max_epochs=5) if tagging else Logreg(),
        "budget": Items(10, 10, 3),
    }
    return RunContext(Components(**defaults | components), EncodedCorpus(corpus), folder)


def history_of(context):
    history = []
    run_episodes(context, [], history.append)
    return history


def random_sentences(lengths, dim=6, tags=3, seed=0):
    rng = np.random.default_rng(seed)
    tokens = tuple(tuple("wörd"[: rng.integers(1, 5)] for _ in range(n)) for n in lengths)
    matrix = rng.normal(size=(sum(lengths), dim)).astype(np.float32)
    encoded = Encoded(Texts(tuple(map(" ".join, tokens)), tokens), lambda: matrix)
    return Examples(Inputs(encoded, np.arange(len(lengths))), rng.integers(tags, size=sum(lengths)))


@dataclass(frozen=True)
class Coordinates:
    """An encoding for documents that are written as their own vectors."""

    def encode(self, texts, pool, device):
        return np.array([list(map(float, words)) for words in texts])


def corpus_of_points(points, labels=None):
    labels = ["ab"[n % 2] for n in range(len(points))] if labels is None else labels
    items = [
        Item(str(n), " ".join(map(repr, point)), (label,))
        for n, (point, label) in enumerate(zip(np.asarray(points).tolist(), labels, strict=True))
    ]
    return Corpus(CLASSIFICATION, {"pool": items}, ("a", "b"))


@dataclass
class Fixed(Model):
    """Probabilities looked up by row."""

    table: np.ndarray

    def probabilities(self, inputs):
        return self.table[inputs.row_numbers]
