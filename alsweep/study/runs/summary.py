"""The contents of summary.json, at a run's start and at its end."""

import platform
import re
import socket
import subprocess
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from alsweep import __version__
from alsweep.composing.frozen import Config
from alsweep.core.corpus import Corpus
from alsweep.core.needs import Need
from alsweep.data.inspection import flaws_of
from alsweep.encodings.base import commits_of
from alsweep.loop.context import RunContext
from alsweep.loop.journal import now
from alsweep.oracles.abstaining import Reserve
from alsweep.storage.records import FORMAT, CorpusRecord, Episode, Scores, Summary, crossings

_LIBRARIES = (
    *("numpy", "scipy", "scikit-learn", "numba", "umap-learn"),
    *("torch", "transformers", "tokenizers", "sentence-transformers"),
)


def opening_summary(config: Config, earlier: Summary | None) -> Summary:
    """The first summary. It needs only the config, so that any later failure can be recorded."""
    blank: Summary = {
        "format": FORMAT,
        "status": "running",
        "seed": config["seed"],
        "choices": config["identity"]["choices"],
        "version": __version__,
        "device": config["device"],
        "precision": "float32",
        "uses_precision": False,
        "model_commits": {},
        "threads": config["threads"],
        "host": socket.gethostname(),
        "created": now(),
        "corpus": {
            "task": "",
            "items": {},
            "labels": [],
            "notes": [],
            "pool": {"lengths": {}, "labels": {}, "topics": {}},
        },
        "unit": "cost",
        "outside_budget": {},
        "clusters": None,
        "episodes": 0,
        "ended": None,
        "message": None,
        "full_data": None,
        "samples_to": None,
        "cost_to": None,
    }
    if earlier:
        blank["created"], blank["full_data"] = earlier["created"], earlier["full_data"]
        blank["precision"] = earlier["precision"]
        blank["model_commits"] = earlier["model_commits"]
    return blank


def describe_run(summary: Summary, config: Config, context: RunContext) -> None:
    components, corpus = context.components, context.corpus
    summary["device"], summary["precision"] = context.hardware.device, context.hardware.precision
    summary["environment"] = environment(context.hardware.device, config["import_from"][0])
    summary["uses_precision"] = components.uses(Need.PRECISION)
    summary["model_commits"] = commits_of(components.pretrained, context.hardware)
    summary["corpus"] = _corpus_record(corpus)
    summary["unit"] = getattr(components.budget, "unit", "cost")
    if corpus.sizes["dev"] and components.uses(Need.DEV):
        summary["outside_budget"]["dev"] = corpus.sizes["dev"]
    if components.needs(Need.NEUTRALITY) and (asked := len(Reserve.of(corpus).neutrality)):
        summary["outside_budget"]["neutrality"] = asked
    if components.needs(Need.CLUSTERS):
        summary["clusters"] = context.cluster_map.file.relative_to(context.folder).as_posix()


def add_thresholds(
    summary: Summary, history: Sequence[Episode], full_data: dict[str, Scores | None]
) -> None:
    reached = crossings(history, full_data).items()
    summary["full_data"] = full_data
    summary["samples_to"] = {
        split: {level: at["labeled"] if at else None for level, at in levels.items()}
        for split, levels in reached
    }
    summary["cost_to"] = {
        split: {level: at["cost"] if at else None for level, at in levels.items()}
        for split, levels in reached
    }


def _corpus_record(corpus: Corpus) -> CorpusRecord:
    pool = corpus.splits["pool"]
    lengths = Counter(corpus.texts.lengths[corpus.ids("pool")].tolist())
    return {
        "task": str(corpus.task),
        "items": corpus.sizes,
        "labels": list(corpus.labels),
        "notes": [*corpus.notes, *flaws_of(corpus)],
        "pool": {
            "lengths": {str(length): count for length, count in sorted(lengths.items())},
            "labels": dict(sorted(corpus.label_counts(pool).items())),
            "topics": dict(Counter(item.topic for item in pool if item.topic is not None)),
        },
    }


@cache
def environment(device: str, folder: str) -> dict[str, str | None]:
    """`folder` is the working folder of the command. None stands for what is not there."""
    return {
        "python": platform.python_version(),
        **{library: _version(library) for library in _LIBRARIES},
        "processor": _processor(),
        "gpu": None if device == "cpu" else _card(device),
        "commit": _commit(folder),
    }


def _version(library: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(library)
    return None


def _processor() -> str:
    with suppress(OSError):
        if name := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return name[1]
    return platform.processor() or platform.machine()


def _card(device: str) -> str:
    import torch

    return torch.cuda.get_device_name(device)


def _commit(folder: str) -> str | None:
    """With `-dirty` after it if tracked files have changed."""
    command = ["git", "-C", folder, "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    with suppress(OSError, subprocess.SubprocessError):
        return (
            subprocess.check_output(command, stderr=subprocess.DEVNULL, timeout=10).decode().strip()
        )
    return None
