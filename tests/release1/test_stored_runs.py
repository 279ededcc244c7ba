"""Runs made by release 1's own code, taken from git, must open and go on under the present code."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from alsweep.study.tracking.store import open_client
from tests.helpers import ROOT, outcomes, write
from tests.release1.make_runs import answer_batches
from tests.release1.test_public_names import TARGETS

pytestmark = [pytest.mark.release1, pytest.mark.xdist_group("release1")]

RELEASE_1 = "ada5992"
DOCUMENTS = {"data": "demo_documents", "budget.episodes": 4}
SENTENCES = {"encoding": "hashing", "budget.episodes": 4}
PEOPLE = {"data": "file", "data.path": "pool.txt", "oracle": "human", "strategy": "margin"}
PEOPLE |= {"encoding": "hashing", "budget.initial": 8, "budget.batch": 4, "budget.episodes": 3}
CASES = {
    "tagging": SENTENCES | {"strategy": "atlas", "learner.max_epochs": 3},
    "noisy_tagging": SENTENCES | {"learner": "context_crf", "oracle": "noisy", "strategy": "badge"},
    "documents": DOCUMENTS | {"strategy": "margin", "strategy.subpool": 50, "stop": "agreement"},
    "prefix": DOCUMENTS
    | {"budget": "prefix", "oracle": "abstaining", "strategy": "subinstance_lp"},
    "noisy_prefix": DOCUMENTS | {"budget": "prefix", "oracle": "noisy", "oracle.abstain": True},
    "own_strategy": DOCUMENTS | {"strategy": "longest"},
    "copied_target": DOCUMENTS | {"strategy": "my_entropy", "learner": "my_logreg"},
    "people": PEOPLE | {"data.labels": ["good", "bad"]},
    "people_tagging": PEOPLE
    | {"data.task": "tagging", "data.labels": ["THING"], "learner": "context_crf"},
}
FILES = {
    "longest.py": """\
from alsweep import Allowance, Pool, Query


class Longest:
    tasks = ("classification",)
    needs = ("dev",)

    def select(self, pool: Pool, allowance: Allowance, rng) -> list[Query]:
        assert pool.inputs.texts.task == "classification"
        return allowance.fill(pool.ranked_by(pool.lengths))
""",
    "conf/strategy/longest.yaml": "_target_: longest.Longest\n",
    "conf/strategy/my_entropy.yaml": "_target_: alsweep.strategies.uncertainty.Entropy\n",
    "conf/learner/my_logreg.yaml": "_target_: alsweep.learners.classifiers.Logreg\nC: 2.0\n",
    "pool.txt": "".join(f"item{n} is {'fine' if n % 2 else 'poor'} today\n" for n in range(30)),
}


@pytest.fixture(scope="module")
def code(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    archive = subprocess.check_output(["git", "archive", RELEASE_1, "alsweep", "conf"], cwd=ROOT)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def released(code, tmp_path_factory):
    """The working folder of someone who used release 1."""
    work = tmp_path_factory.mktemp("work")
    for name, content in FILES.items():
        write(work / name, content)
    script = [sys.executable, Path(__file__).with_name("make_runs.py"), code, json.dumps(CASES)]
    environment = os.environ | {"PYTHONPATH": str(code), "ALSWEEP_CACHE": str(code / "cache")}
    subprocess.run(script, cwd=work, env=environment, check=True)
    return work


def mirrored(name):
    """MLflow's runs of a sweep, deleted ones too: for each its run id and its episodes."""
    client = open_client(f"sqlite:///{Path('stored/mlflow.db').absolute()}")
    experiment = client.get_experiment_by_name(name).experiment_id
    return {
        run.info.run_id: (
            run.data.tags["alsweep.run_id"],
            sorted(point.step for point in client.get_metric_history(run.info.run_id, "labeled")),
        )
        for run in client.search_runs([experiment], run_view_type=3)
    }


@pytest.mark.parametrize("name", CASES)
def test_runs_open_and_go_on_to_the_results_of_unbroken_ones(name, released, cli, monkeypatch):
    monkeypatch.chdir(released)
    sweep, by_people = f"stored/{name}", CASES[name].get("oracle") == "human"
    runs, in_mlflow = find_runs(Path(sweep)), mirrored(name)
    statuses = ["waiting"] if by_people else ["finished", "running"]
    assert [run.summary()["status"] for run in runs] == statuses

    assert ("1 waiting" if by_people else "1 died") in cli(f"status {sweep}", int(not by_people))
    assert len(alsweep.load_results(sweep)) == sum(run.episode_count() for run in runs)
    assert "index.html" in cli(f"report {sweep}")
    cli(f"sync {sweep}")
    assert mirrored(name) == in_mlflow
    assert cli(f"export {runs[0].path}") == Path(f"exports/{name}.jsonl").read_text()
    assert "Warning" not in cli(f"save {runs[0].path} -o models/{name}")  # of other scores
    assert cli(f"predict models/{name} pool.txt") == cli(f"predict {runs[0].path} pool.txt")

    settings = " ".join(f"'{key}={json.dumps(value)}'" for key, value in CASES[name].items())
    for _ in range(2 if by_people else 1):
        answer_batches(sweep)
        cli(f"{settings} name={name} output_dir=stored" + " -m seed=0,1" * (not by_people))
    assert outcomes(sweep) == outcomes(f"unbroken/{name}")
    assert all(run.summary()["status"] == "finished" for run in runs)
    assert mirrored(name) == {
        key: (run_id, list(range(len(outcomes(sweep)[run_id][0]))))
        for key, (run_id, _) in in_mlflow.items()
    }
    assert sorted(run_id for run_id, _ in in_mlflow.values()) == [run.id for run in runs]


SUBCLASSES = """\
import sys
from importlib import import_module
from pkgutil import resolve_name

class Mixin: ...

for target in sys.argv[2:]:
    for bases in (resolve_name(target),), (resolve_name(target), Mixin):
        mine = type("Mine", bases, {"__module__": __name__})
        print(target, import_module(sys.argv[1]).code_version(mine))
"""


def test_a_subclass_of_any_built_in_keeps_its_version(code, tmp_path):
    write(tmp_path / "mine.py", SUBCLASSES)
    targets = [
        f"alsweep.{module}:{name}"
        for module, names in TARGETS.items()
        for name in names.split()
        if module not in ("launchers.jobs", "results.folder")
    ]

    def versions(root, module):
        command = [sys.executable, tmp_path / "mine.py", module, *targets]
        printed = subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(root)})
        return printed.splitlines()

    then = versions(code, "alsweep.versions")
    assert len(then) == 120
    assert versions(ROOT, "alsweep.config.versions") == then
