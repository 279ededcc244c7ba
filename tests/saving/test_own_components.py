"""Users' classes are saved by the same rule as ours, or refused with what to add."""

import shutil
from pathlib import Path

import pytest

from tests.helpers import DOCUMENTS, write

MINE = """
from dataclasses import dataclass, field

import numpy as np

from alsweep import Model


@dataclass
class Nearest(Model):
    centres: np.ndarray

    def probabilities(self, inputs):
        scores = np.exp(inputs.rows @ self.centres.T)
        return scores / scores.sum(axis=1, keepdims=True)


class Forgetful(Nearest):
    def __init__(self, given):
        self.centres = given


class Doubled(Nearest):
    def __init__(self, centres):
        self.centres = 9 * centres


class Closed(Nearest):
    def __init__(self, centres, hook=None):
        self.centres, self.hook = centres, lambda: None


@dataclass
class Centres:
    kind: str = "Nearest"

    def fit(self, train, training):
        rows, labels = train.inputs.rows, range(training.label_count)
        centres = [rows[train.labels == label].mean(axis=0) for label in labels]
        return globals()[self.kind](np.array(centres))


@dataclass
class PoolWords:
    words: list[str] = field(default_factory=list)

    def encode(self, texts, pool, device):
        words = self.words or self.commonest(pool)
        return np.array([[word in text for word in words] for text in texts], float)

    def commonest(self, pool):
        words, counts = np.unique([word for text in pool for word in text], return_counts=True)
        return words[counts > 5].tolist()


class KeptWords(PoolWords):
    def without_pool(self, pool):
        return KeptWords(self.commonest(pool))
"""


@pytest.fixture
def run(cli):
    write("mine.py", MINE)
    write("conf/learner/centres.yaml", {"_target_": "mine.Centres", "kind": "Nearest"})
    for name in ("PoolWords", "KeptWords"):
        write(f"conf/encoding/{name}.yaml", {"_target_": f"mine.{name}"})
    write("texts.txt", "A wonderful meal, and friendly too.\nIt was cold and broke at once.\n")
    return lambda overrides: cli(f"{DOCUMENTS} full_data=false {overrides}")


def test_dataclasses_are_saved_and_load_beside_their_module(run, cli, here, monkeypatch):
    run("learner=centres encoding=KeptWords")
    assert "mine.KeptWords and mine.Nearest" in cli("save multirun/default -o model")
    shutil.copytree("model", "elsewhere/copy")
    assert cli("predict elsewhere/copy texts.txt") == cli("predict multirun/default texts.txt")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(here / "someone else"))
    monkeypatch.chdir("elsewhere")
    assert "add --trust" in cli("predict copy ../texts.txt", status=2)


@pytest.mark.parametrize(
    ("overrides", "problem", "advice"),
    [
        ("learner=centres learner.kind=Forgetful", "its argument given", "a dataclass"),
        ("learner=centres learner.kind=Doubled", "other numbers", "a dataclass"),
        ("learner=centres learner.kind=Closed", "Closed.hook, a function", "a dataclass"),
        ("encoding=PoolWords", "Cannot save PoolWords", "without_pool(pool)"),
    ],
)
def test_what_cannot_be_saved_is_refused_and_still_predicts(run, cli, overrides, problem, advice):
    run(overrides)
    printed = cli("save multirun/default -o model", status=2)
    assert problem in printed and advice in printed
    assert not [path for path in Path().iterdir() if "model" in path.name]
    assert len(cli("predict multirun/default texts.txt").splitlines()) == 2


def test_an_estimator_that_skops_does_not_vouch_for_needs_trust(run, cli):
    write("conf/learner/tree.yaml", {"_target_": "sklearn.tree.DecisionTreeClassifier"})
    run("learner=tree")
    assert "--trust" in cli("save multirun/default -o model")
    shutil.copytree("model", "copy")
    assert "sklearn.tree._tree.Tree" in cli("predict copy texts.txt", status=2)
    wanted = cli("predict multirun/default texts.txt")
    for arguments in ("model texts.txt", "copy texts.txt --trust", "copy texts.txt"):
        assert cli(f"predict {arguments}") == wanted  # its maker trusts it, and others say so once
