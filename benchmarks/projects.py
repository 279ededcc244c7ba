"""Real projects, played through their files: the model that one gives, and the time of a step."""

import csv
import io
import json
import os
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np

from alsweep.cli.main import main
from alsweep.core.texts import Texts
from alsweep.data.documents import SentencePolarity
from benchmarks.measuring import Row, cost_of

LABELS = ("data.labels=[neg,pos]", "data.label_names={neg:negative,pos:positive}")
QUICK_WIDTH = 384  # of e5_small


def rows() -> Iterator[Row]:
    yield quality()
    yield from many_labels()


def sentences() -> dict[str, str]:
    """Each with its label, in a fixed random order."""
    corpus = SentencePolarity(path=Path(os.environ["ALSWEEP_DATA"]) / "sentence_polarity").load()
    pairs = sorted({item.text: item.labels[0] for item in corpus.items}.items())
    return dict(random.Random(0).sample(pairs, len(pairs)))


def quality(seeds: int = 5) -> Row:
    truth, accuracies, held = sentences(), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        pool = written(Path(scratch, "pool.jsonl"), list(truth)[:2000])
        unseen = written(Path(scratch, "new.jsonl"), list(truth)[2000:3000])
        for seed in range(seeds):
            project = Path(scratch, str(seed))
            settings = (f"data.path={pool}", *LABELS, "budget.total=400", f"seed={seed}")
            command("project", "new", project, *settings)
            while (status := _status(project))["state"] == "waiting":
                answer(project, truth)
                command("project", "next", project)
            predicted = map(json.loads, command("predict", project, unseen).splitlines())
            accuracies.append(fmean(row["label"] == truth[row["text"]] for row in predicted))
            held += status["estimate"]["low"] <= accuracies[-1] <= status["estimate"]["high"]
    return Row(
        f"accuracy on 1,000 new sentences after {status['labelled']} labels, {seeds} seeds",
        f"{fmean(accuracies):.1%} ({min(accuracies):.1%} to {max(accuracies):.1%})",
        f"the estimate's interval held it {held} times",
    )


def many_labels(pool: int = 30_000) -> Iterator[Row]:
    for labels in (2_000, 3_000, 20_000):
        with labelled_project(pool, labels) as (project, truth):
            with_batch, idle = [], []
            for _ in range(3):
                answer(project, truth)
                with_batch.append(cost_of("project", "next", project))
                idle.append(cost_of("project", "next", project))
        work = f"`project next` with {labels:,} labels of {pool:,} documents"
        yield Row(work, str(sorted(with_batch)[1]), f"with nothing new {sorted(idle)[1]}")


def documents(size: int) -> dict[str, str]:
    """Each is two sentences, and has the label of the first."""
    truth, rng = dict[str, str](), random.Random(0)
    texts = list(of_sentence := sentences())
    while len(truth) < size:
        first, second = rng.sample(texts, 2)
        truth[f"{first} {second}"] = of_sentence[first]
    return truth


def random_vectors() -> AbstractContextManager[object]:
    """In place of the encoder's. They go into the cache, so give it one of its own."""
    return patch("alsweep.encodings.transformer.TransformerEncoder._raw", _stand_ins)


@contextmanager
def labelled_project(size: int, labels: int) -> Iterator[tuple[Path, dict[str, str]]]:
    """With its texts' true labels. Their vectors are random."""
    truth = documents(size)
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, ALSWEEP_CACHE=scratch):
        project, pool = Path(scratch, "project"), written(Path(scratch, "pool.jsonl"), list(truth))
        settings = (f"data.path={pool}", *LABELS, "recipe=quick", "warm_start=random")
        with random_vectors():
            command("project", "new", project, *settings, f"budget.initial={labels - 128}")
            answer(project, truth)
            command("project", "next", project)
        yield project, truth


def _stand_ins(encoder: object, texts: Texts) -> np.ndarray:
    return np.random.default_rng().standard_normal((len(texts), QUICK_WIDTH), np.float32)


def command(*words: object) -> str:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as logged:
        if main(list(map(str, words))):
            raise RuntimeError(logged.getvalue())
    return printed.getvalue()


def _status(project: Path) -> dict:
    return json.loads(command("project", "status", project, "--json"))


def written(file: Path, texts: Sequence[str]) -> Path:
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return file


def answer(project: Path, truth: Mapping[str, str]) -> None:
    file = max((project / "labels").glob("batch-*.csv"))
    with file.open(encoding="utf-8-sig", newline="") as batch:
        asked = list(csv.DictReader(batch))
    with file.open("w", encoding="utf-8", newline="") as batch:
        answers = [
            (row["id"], row["text"], truth.get(row["text"]) or truth[row["text"][1:]])
            for row in asked  # a text that looks like a formula has gained an apostrophe
        ]
        csv.writer(batch).writerows([("id", "text", "label"), *answers])
