import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import pytest

import alsweep
from alsweep.learners.classifiers import Logreg
from alsweep.storage.run_folder import find_runs
from tests.helpers import write
from tests.project.playing import documents, write_table

pytestmark = pytest.mark.usefixtures("here")

SMALL = {"data": "demo_documents", "full_data": False, "tracking.enabled": False, "device": "cpu"}
fitted_in = []


@dataclass(frozen=True)
class Precise:
    uses: ClassVar = ("precision",)

    def fit(self, train, training):
        fitted_in.append(training.hardware.precision)
        return Logreg().fit(train, training)


def run(episodes, **settings):
    """The precisions of this command's fits, and the one that the only run records."""
    fitted_in.clear()
    alsweep.run(SMALL | {"budget.episodes": episodes, "learner": Precise()} | settings)
    (folder,) = find_runs(Path("multirun/default"))
    return set(fitted_in), folder.summary()["precision"]


def test_a_resumed_run_keeps_its_precision_and_a_fresh_one_does_not():
    assert run(1, precision="bfloat16") == ({"bfloat16"}, "bfloat16")
    assert run(2, precision="float32") == ({"bfloat16"}, "bfloat16")
    assert run(2, precision="float32", fresh=True) == ({"float32"}, "float32")


def test_a_run_that_release_1_began_goes_on_in_float32():
    run(1, precision="float32")
    (file,) = Path("multirun/default").glob("*/summary.json")
    summary = json.loads(file.read_text())
    del summary["precision"]
    file.write_text(json.dumps(summary))
    assert run(2, precision="bfloat16") == ({"float32"}, "float32")


def test_a_project_that_starts_from_existing_labels_takes_the_chosen_precision(cli):
    write("conf/learner/precise.yaml", f"_target_: {__name__}.Precise")
    write_table("part.csv", [*documents(8).items(), *((text, "") for text in documents(9, seed=1))])
    fitted_in.clear()
    cli("project new p data.path=part.csv encoding=hashing learner=precise precision=bfloat16")
    assert set(fitted_in) == {"bfloat16"}


def test_a_run_in_which_nothing_honours_the_precision_records_float32():
    assert run(1, precision="bfloat16", learner="logreg") == (set(), "float32")
