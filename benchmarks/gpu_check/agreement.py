"""The encoder and every learner: against the CPU, against themselves, and after a break."""

import os
import tempfile
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Examples
from alsweep.core.needs import Need, states
from alsweep.core.tasks import CLASSIFICATION, TAGGING, UNKNOWN
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.transformer import Transformer
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.loop.episodes import run_episodes
from alsweep.strategies.uncertainty import Margin
from alsweep.utils.arrays import Floats
from alsweep.utils.hardware import Hardware
from benchmarks.gpu_check.parts import OPTIONS, learner, random_corpus

# Of the distance from the CPU's float32 result, as a share of that result's own spread.
TOLERANCES = {"float32": 0.002, "bfloat16": 0.05}
SUBJECTS = (*OPTIONS, "encoder")
SIZES = 64, 12  # of the pool, and of dev and test. Only a full batch takes the usual kernels
BRIEF = {"max_epochs": 3, "max_steps": 3}
NO_DROPOUT = {"dropout": 0.0, "lstm_dropout": 0.0}  # each device draws masks in its own way


class Check(NamedTuple):
    what: str
    passed: bool
    found: str


def checks(model: str, device: str, subject: str) -> list[Check]:
    """Of one of the `SUBJECTS`. `model` is the folder of a transformer."""
    found = (
        _of_encoder(model, device) if subject == "encoder" else _of_learner(model, device, subject)
    )
    return list(found)


def _of_encoder(model: str, device: str) -> Iterator[Check]:
    for task, precision in product((TAGGING, CLASSIFICATION), TOLERANCES):
        rows = partial(_vectors, Transformer(model), random_corpus(task, *SIZES))
        hardware, name = Hardware(device, precision), f"encoder, {task}, {precision}"
        yield _checked(f"{name}, against the CPU", _like_cpu, rows, hardware)
        yield _checked(f"{name}, repeated", _repeats, rows, hardware)


def _of_learner(model: str, device: str, option: str) -> Iterator[Check]:
    usual = learner(option, model=model, **BRIEF)
    steady = learner(option, model=model, **BRIEF, **NO_DROPOUT)
    precisions = TOLERANCES if states(usual, Need.PRECISION, "uses") else ["float32"]
    for task, precision in product(usual.tasks, precisions):
        context = partial(_context, Transformer(model), random_corpus(task, *SIZES))
        hardware, name = Hardware(device, precision), f"{option}, {task}, {precision}"
        for what, check, made in [
            ("against the CPU", _like_cpu, partial(_probabilities, partial(context, steady))),
            ("repeated", _repeats, partial(_probabilities, partial(context, usual))),
            ("resumed", _resumes, partial(context, usual)),
        ]:
            yield _checked(f"{name}, {what}", check, made, hardware)


def _checked(what: str, check: Callable[..., tuple[bool, str]], *arguments: object) -> Check:
    """A crash fails this check alone, so that one visit to a card shows every fault."""
    try:
        return Check(what, *check(*arguments))
    except Exception:
        return Check(what, False, traceback.format_exc())


def _like_cpu(result: Callable[[Hardware], Floats], hardware: Hardware) -> tuple[bool, str]:
    wanted, limit = result(Hardware()), TOLERANCES[hardware.precision]
    error = np.linalg.norm(result(hardware) - wanted) / np.linalg.norm(wanted - wanted.mean(axis=0))
    return error <= limit, f"off by {error:.1e}, where {limit} is allowed"


def _repeats(result: Callable[[Hardware], Floats], hardware: Hardware) -> tuple[bool, str]:
    difference = np.abs(result(hardware) - result(hardware)).max()
    return difference == 0, f"off by {difference:.1g}"


def _resumes(context: Callable[[Hardware], RunContext], hardware: Hardware) -> tuple[bool, str]:
    unbroken = []
    run_episodes(context(hardware), [], unbroken.append)
    resumed = unbroken[:1]
    run_episodes(context(hardware), unbroken[:1], resumed.append)
    first, second = ([(e["queries"], e["test"]) for e in run] for run in (unbroken, resumed))
    return first == second, f"{'the same' if first == second else 'other'} queries and scores"


def _vectors(encoding: Transformer, corpus: Corpus, hardware: Hardware) -> Floats:
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, ALSWEEP_CACHE=empty):
        return np.array(encoding.rows(corpus.texts, corpus.texts, hardware))


def _context(encoding: Transformer, corpus: Corpus, made: Any, hardware: Hardware) -> RunContext:
    """Every device and precision gets the same vectors, so that only the learner differs."""
    shared = EncodedCorpus(corpus)
    components = Components(encoding, made, Margin(), budget=Items(16, 8, 2))
    context = RunContext(components, shared, Path(), hardware)
    vars(context)["encoded"] = shared.encoded(encoding, Hardware())
    return context


def _probabilities(context: Callable[[Hardware], RunContext], hardware: Hardware) -> Floats:
    run = context(hardware)
    run.held_out["dev"] = None  # or a tie on it might keep another epoch's weights
    pool = run.gold("pool")
    if pool.inputs.task.labels_words and states(run.components.learner, Need.PARTIAL, "provides"):
        labels = pool.labels.copy()
        labels[: len(labels) // 2 : 2] = UNKNOWN
        pool = Examples(pool.inputs, labels)
    return run.fit(pool).probabilities(run.gold("test").inputs)
