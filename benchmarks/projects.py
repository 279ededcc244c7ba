"""Real projects, played through their files: the model that one gives, and the time of a step."""

import csv
import io
import json
import os
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from statistics import fmean, median
from unittest.mock import patch

import numpy as np

from alsweep.cli.main import main
from alsweep.core.texts import Texts
from alsweep.data.documents import SentencePolarity
from benchmarks.measuring import Row, python, seconds

LABELS = ("data.labels=[neg,pos]", "data.label_names={neg:negative,pos:positive}")
QUICK_WIDTH = 384  # of e5_small


def rows() -> Iterator[Row]:
    yield quality()
    yield from speed()


def sentences() -> dict[str, str]:
    """Each with its label, in a fixed random order."""
    corpus = SentencePolarity(path=Path(os.environ["ALSWEEP_DATA"]) / "sentence_polarity").load()
    pairs = sorted({item.text: item.labels[0] for item in corpus.items}.items())
    return dict(random.Random(0).sample(pairs, len(pairs)))


def quality(seeds: int = 5) -> Row:
    truth, accuracies, held = sentences(), [], 0
    with tempfile.TemporaryDirectory() as scratch:
        pool = _written(Path(scratch, "pool.jsonl"), list(truth)[:2000])
        unseen = _written(Path(scratch, "new.jsonl"), list(truth)[2000:3000])
        for seed in range(seeds):
            project = Path(scratch, str(seed))
            settings = (f"data.path={pool}", *LABELS, "budget.total=400", f"seed={seed}")
            _command("project", "new", project, *settings)
            while (status := _status(project))["state"] == "waiting":
                _answer(project, truth)
                _command("project", "next", project)
            predicted = map(json.loads, _command("predict", project, unseen).splitlines())
            accuracies.append(fmean(row["label"] == truth[row["text"]] for row in predicted))
            held += status["estimate"]["low"] <= accuracies[-1] <= status["estimate"]["high"]
    return Row(
        f"accuracy on 1,000 new sentences after {status['labelled']} labels, {seeds} seeds",
        f"{fmean(accuracies):.1%} ({min(accuracies):.1%} to {max(accuracies):.1%})",
        f"the estimate's interval held it {held} times",
    )


def speed(size: int = 100_000) -> Iterator[Row]:
    """A document is two sentences. Random vectors stand in for the encoder's, in its cache."""
    labels, rng = sentences(), random.Random(0)
    texts, truth = list(labels), {}
    while len(truth) < size:
        first, second = rng.sample(texts, 2)
        truth[f"{first} {second}"] = labels[first]
    with tempfile.TemporaryDirectory() as scratch, patch.dict(os.environ, ALSWEEP_CACHE=scratch):
        pool = _written(Path(scratch, "pool.jsonl"), list(truth))
        for encoding in ("e5_small", "hashing"):
            project = Path(scratch, encoding)
            settings = (f"data.path={pool}", *LABELS, f"encoding={encoding}", "budget.initial=320")
            with patch("alsweep.encodings.transformer.TransformerEncoder._raw", _stand_ins):
                _command("project", "new", project, *settings)
                _answer(project, truth)
                _command("project", "next", project)
            times = []
            for _ in range(3):
                _answer(project, truth)
                step = partial(python, "-m", "alsweep", "project", "next", project)
                times.append(seconds(step))
            work = f"`project next` on {size:,} documents with `{encoding}`"
            labelled = f"up to {_status(project)['labelled']} labels"
            yield Row(work, f"{median(times):.1f} s", labelled)


def _stand_ins(encoder: object, texts: Texts) -> np.ndarray:
    return np.random.default_rng().standard_normal((len(texts), QUICK_WIDTH), np.float32)


def _command(*words: object) -> str:
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()) as logged:
        if main(list(map(str, words))):
            raise RuntimeError(logged.getvalue())
    return printed.getvalue()


def _status(project: Path) -> dict:
    return json.loads(_command("project", "status", project, "--json"))


def _written(file: Path, texts: Sequence[str]) -> Path:
    file.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return file


def _answer(project: Path, truth: Mapping[str, str]) -> None:
    file = max((project / "labels").glob("batch-*.csv"))
    with file.open(encoding="utf-8-sig", newline="") as batch:
        asked = list(csv.DictReader(batch))
    with file.open("w", encoding="utf-8", newline="") as batch:
        answers = [
            (row["id"], row["text"], truth.get(row["text"]) or truth[row["text"][1:]])
            for row in asked  # a text that looks like a formula has gained an apostrophe
        ]
        csv.writer(batch).writerows([("id", "text", "label"), *answers])
