"""Each kind of model is saved, all else is removed, and a new process must predict as its run."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pytest
import yaml

from alsweep.core.tasks import TASKS
from alsweep.storage.predictions import read_held_out, read_predictions
from alsweep.storage.run_folder import find_runs
from alsweep.testing.cases import LABELS, planted_corpus
from tests.helpers import ROOT, write

BRIEF, TUNED = "learner.max_epochs=8 learner.lr=0.05", "learner.max_steps=30 learner.lr=0.01"
KINDS = [  # the task, the learner, the encoding, and their settings
    ("classification", "logreg", "tfidf", "encoding.ngrams=2"),
    ("classification", "logreg", "glove", "encoding.path=vectors.txt"),
    ("classification", "mlp", "hashing", BRIEF),
    ("classification", "kernel_ridge", "tfidf", ""),
    ("classification", "kernel_ridge", "e5_small", "encoding.model=bert encoding.layers=[0,1]"),
    ("classification", "sgd", "sentence", ""),
    ("classification", "finetune", "tfidf", f"learner.model=bert {TUNED}"),
    ("classification", "setfit", "tfidf", f"learner.model=bert {TUNED}"),
    ("multilabel", "logreg", "joined", ""),
    ("multilabel", "mlp", "word2vec", f"encoding.path=vectors.txt {BRIEF}"),
    ("multilabel", "kernel_ridge", "minilm", "encoding.model=bert"),
    ("multilabel", "finetune", "tfidf", f"learner.model=bert {TUNED} precision=bfloat16"),
    ("multilabel", "setfit", "tfidf", f"learner.model=bert {TUNED}"),
    ("tagging", "lin_crf", "fasttext", f"encoding.path=vectors.txt {BRIEF}"),
    ("tagging", "bilstm_crf", "hashing", f"{BRIEF} precision=bfloat16"),
    ("tagging", "bilstm_cnn_crf", "hashing", BRIEF),
    ("tagging", "context_crf", "minilm", "encoding.model=bert precision=bfloat16"),
    ("classification", "kernel_ridge", "e5_small_smoothed", "encoding.model=bert"),
    ("tagging", "adaptive_crf", "e5_small", "encoding.model=bert"),
    ("tagging", "sgd", "hashing", ""),
    ("tagging", "finetune", "minilm", f"learner.model=bert {TUNED}"),
]
OPTIONS = {
    "learner/sgd": {"_target_": "sklearn.linear_model.SGDClassifier"},
    "encoding/sentence": {"_target_": "alsweep.encodings.sentence.SentenceModel", "model": "bert"},
    "encoding/joined": {
        "_target_": "alsweep.encodings.joined.Joined",
        "parts": [
            {"_target_": "alsweep.encodings.tfidf.Tfidf"},
            {"_target_": "alsweep.encodings.transformer.ClsToken", "model": "bert", "scaled": True},
        ],
    },
}
FORMAT_1 = json.loads(Path(__file__).with_name("format1.json").read_text())  # class: its arguments
WITHOUT_A_NETWORK = """
import json, sys
from pathlib import Path

def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(f"{event}: {arguments}")

sys.addaudithook(refuse)
import alsweep

answers = []
for folder, precision, texts, topics in json.load(sys.stdin):
    table = alsweep.load_model(folder, precision=precision).predict(texts, topics)
    assert table["confidence"].between(0, 1).all()
    answers.append(table["tags" if "tags" in table else "label"].tolist())
print(json.dumps(answers))
"""


def test_the_kinds_cover_every_built_in_learner_and_encoding():
    def target(group, name):
        file = ROOT / "conf" / group / f"{name}.yaml"
        return (OPTIONS.get(f"{group}/{name}") or yaml.safe_load(file.read_text()))["_target_"]

    for place, group in enumerate(["learner", "encoding"], 1):
        built_in = {target(group, file.stem) for file in (ROOT / "conf" / group).glob("*.yaml")}
        assert built_in <= {target(group, kind[place]) for kind in KINDS}


def test_the_classes_that_saved_models_name_still_take_their_arguments():
    """Users keep their folders. A new argument needs a default that gives the old behaviour."""
    for name, arguments in FORMAT_1.items():
        kind = resolve_name(name)
        assert f"{kind.__module__}:{kind.__qualname__}" == name
        inspect.signature(kind).bind(**dict.fromkeys(arguments.split()))


def write_inputs(word_model):
    shutil.copytree(word_model, "bert")
    rng = np.random.default_rng(0)
    words = [f"{stem}{number}" for stem in (*LABELS, "any") for number in range(6)]
    write("vectors.txt", "".join(f"{w} {' '.join(map(str, rng.normal(size=30)))}\n" for w in words))
    for name, settings in OPTIONS.items():
        write(f"conf/{name}.yaml", settings)
    records = {}
    for name, task in TASKS.items():
        records[name] = [
            task.record(item) | {"split": split, "topic": f"any{rng.integers(6)}"}
            for split in ("pool", "dev", "test")
            for item in planted_corpus(task).splits[split]
        ]
        write(f"{name}.jsonl", "\n".join(map(json.dumps, records[name])))
    return {record["id"] + name: record for name in TASKS for record in records[name]}


def last_predictions(sweep, task):
    """The ids of the test items, and what the run itself stored for them."""
    (run,) = find_runs(sweep)
    test = read_held_out(sweep, run.config()["identity"]["corpus"], "test")
    ids = read_predictions(run, run.episodes(), "test")[-1]
    answers = task.answers(ids, test.bounds, run.summary()["corpus"]["labels"])
    return test.ids, list(map(task.written, answers))


@pytest.mark.slow
def test_each_kind_stands_alone(cli, here, word_model, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    records, kept = write_inputs(word_model), tmp_path_factory.mktemp("kept")
    asked, wanted = [], []
    for number, (task, learner, encoding, settings) in enumerate(KINDS):
        cli(
            f"name={number} data=file data.path={task}.jsonl data.task={task} learner={learner} "
            f"encoding={encoding} budget.initial=30 budget.batch=20 budget.episodes=2 "
            f"recipe=paper full_data=false tracking.enabled=false {settings}"
        )
        assert "Warning" not in cli(f"save multirun/{number} -o model")
        shutil.move("model", kept / str(number))
        ids, answers = last_predictions(Path(f"multirun/{number}"), TASKS[task])
        assert len(set(map(str, answers))) > 1, "a constant would prove nothing"
        test = [records[name + task] for name in ids]
        texts = [record.get("tokens") or record["text"] for record in test]
        precision = "bfloat16" if "bfloat16" in settings else "auto"
        asked.append((str(number), precision, texts, [record["topic"] for record in test]))
        wanted.append(answers)

    monkeypatch.chdir(kept)
    shutil.rmtree(here)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "HF_HOME": str(here)}
    done = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_NETWORK],
        **{"input": json.dumps(asked), "env": environment, "capture_output": True, "text": True},
    )
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    for kind, got, answers in zip(KINDS, json.loads(done.stdout), wanted, strict=True):
        assert got == answers, kind
    assert not here.exists(), "something was cached"

    states = "".join(file.read_text() for file in kept.glob("*/model/state.json"))
    named = set(re.findall(r'"class": "(.*?)"', states))
    assert named and named <= FORMAT_1.keys(), "record new classes in format1.json"

    copied = set(kept.glob("*/code/**/*"))  # alsweep itself, for MLflow
    files = set(filter(Path.is_file, kept.rglob("*"))) - copied
    plain = {"", ".json", ".md", ".txt", ".yaml"}
    assert {file.suffix for file in files} == {".safetensors", ".skops", *plain}
    for file in files:
        if file.suffix == ".skops":
            assert {Path(n).suffix for n in zipfile.ZipFile(file).namelist()} <= {".json", ".npy"}
        elif file.suffix in plain:
            assert str(here) not in file.read_text(), file
