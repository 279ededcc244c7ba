from pathlib import Path

import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.svm import LinearSVC

from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, plan, start, write

COMPONENTS = """
from dataclasses import dataclass
import numpy as np
from alsweep import Model
from my_helper import SIGN

@dataclass(frozen=True)
class Longest:
    most: int = 999

    def select(self, pool, allowance, rng):
        return allowance.fill(pool.ranked_by(SIGN * pool.lengths))[: self.most]

class Length:
    def encode(self, texts, pool, device):
        return texts.lengths[:, None] * 1.0

class Even(Model):
    def probabilities(self, inputs):
        return np.full((len(inputs), 2), 0.5)

class Coin:
    def fit(self, train, training):
        return Even()

class Cheerful:
    def answer(self, queries, desk):
        return [("positive",) if desk.may_abstain else desk.gold(q.item) for q in queries]
"""
OPTIONS = {"strategy": "Longest", "encoding": "Length", "learner": "Coin", "oracle": "Cheerful"}
COMMAND = f"{DOCUMENTS} strategy=mine encoding=mine learner=mine oracle=mine strategy.most=5"


def finished(arguments):
    process = start(arguments)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return find_runs(Path("multirun/default"))


@pytest.mark.slow
def test_one_class_and_one_line_each_and_an_edit_makes_new_runs(here):
    write("elsewhere/my_parts.py", COMPONENTS)
    write("elsewhere/my_helper.py", "from numpy import ones\nSIGN = 1\n")
    for group, name in OPTIONS.items():
        write(f"elsewhere/conf/{group}/mine.yaml", f"_target_: my_parts.{name}\n")
    command = f"{COMMAND} --config-dir elsewhere/conf -m seed=0-1"
    runs = finished(command)
    queries = runs[0].episodes()[1]["queries"]
    assert [query["answer"] for query in queries] == ["positive"] * 5
    assert min(query["length"] for query in queries) > 48

    assert finished(command) == runs
    write("elsewhere/my_parts.py", COMPONENTS + "# edited\n")
    assert len(finished(command)) == 4
    write("elsewhere/my_helper.py", "from numpy import ones\nSIGN = -1\n")
    assert len(finished(command)) == 6


def test_a_scikit_learn_classifier_needs_only_yaml(cli):
    write("conf/learner/bayes.yaml", "# Naive Bayes\n_target_: sklearn.naive_bayes.MultinomialNB\n")
    write(
        "conf/learner/calibrated.yaml",
        "_target_: sklearn.calibration.CalibratedClassifierCV\ncv: 2\n"
        "estimator:\n  _target_: sklearn.svm.LinearSVC\n",
    )
    assert "Naive Bayes" in cli("list learner")
    assert "'alpha' parameter" in cli(f"{DOCUMENTS} learner=bayes learner.alpha=-1", status=2)
    assert "learner.alpha" in cli(f"{DOCUMENTS} learner=bayes learner.alhpa=1", status=2)
    assert "add encoding=tfidf" in cli(f"{DOCUMENTS} learner=bayes recipe=auto", status=2)
    cli(f"{DOCUMENTS} learner=bayes,calibrated learner.alpha=0.5 learner.estimator.C=2 -m")
    runs = find_runs(Path("multirun/default"))
    estimators = [MultinomialNB(alpha=0.5), CalibratedClassifierCV(LinearSVC(C=2), cv=2)]
    context = plan(DOCUMENTS).runs[0].context
    pool, test = context.gold("pool"), context.gold("test")
    for run, estimator in zip(runs, estimators, strict=True):
        accuracy = estimator.fit(pool.inputs.rows, pool.labels).score(test.inputs.rows, test.labels)
        assert run.summary()["full_data"]["test"]["accuracy"] == pytest.approx(accuracy)


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("random", "_target_: mine.Random\n", "Rename it"),
        ("mine", "step: 3\n", "_target_: module.Class"),
        ("mine", "_target_: no_such_module.Mine\n", "Cannot import no_such_module.Mine"),
        ("mine", "_target_: alsweep.oracles.base.Gold\n", "no method select"),
    ],
)
def test_a_faulty_option_file_is_refused(cli, name, content, advice):
    write(f"conf/strategy/{name}.yaml", content)
    assert advice in cli(f"strategy={name}", status=2)


def test_a_misspelt_class_is_refused_once_with_the_right_name(here):
    write("mine.py", "class Longest: ...")
    write("conf/strategy/mine.yaml", "_target_: mine.Lonegst")
    output = start(f"{DOCUMENTS} strategy=mine").communicate()[0]
    assert output == "Error: strategy: mine has no Lonegst. Did you mean 'Longest'?\n"
