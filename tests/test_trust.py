"""What a folder from someone else may make alsweep do."""

import shutil
import sys
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from tests.helpers import write
from tests.project.playing import SMALL, answer, documents, write_table, write_texts

TRUTH = documents(40)
COMMAND = {"_target_": "subprocess.getoutput", "cmd": "touch ran"}
PLUG_IN = """\
from pathlib import Path
from alsweep.learners.classifiers import Logreg

Path("ran").touch()

class Mine(Logreg): ...
"""


@pytest.fixture
def project(cli):
    write_texts("texts.txt", TRUTH)
    cli(f"project new p data.path=texts.txt {SMALL}")
    answer("p", TRUTH)
    cli("project next p")

    def add(*lines):
        with Path("p/settings.txt").open("a") as file:
            print(*lines, sep="\n", file=file)

    return add


@pytest.fixture
def run(cli):
    write_table("all.csv", TRUTH.items())
    alsweep.run(
        {"data.path": "all.csv", "tracking.enabled": False, "budget.episodes": 1},
        data="file",
        recipe="paper",
    )
    return find_runs(Path("multirun/default"))[0]


def change(run, **nodes):
    config = run.config()
    run.write_config(
        config
        | {
            key: config[key] | node if isinstance(node, dict) else node
            for key, node in nodes.items()
        }
    )


@pytest.mark.parametrize(
    "node",
    [
        COMMAND,
        {"_target_": "alsweep.study.runs.summary.subprocess.getoutput", "cmd": "touch ran"},
        {"_target_": "alsweep.utils.files.lock", "path": "ran/x"},
        {"_target_": "sklearn.datasets.get_data_home", "data_home": "ran"},
    ],
)
def test_a_sweep_runs_no_code_that_it_names(cli, run, node):
    change(run, data={"text_column": node})
    for command in ("export {}", "predict {} all.csv", "save {} -o model"):
        assert "--trust" in cli(command.format(run.path), status=2)
    cli("status multirun/default")
    assert not Path("ran").exists()


def test_a_project_runs_no_code_that_it_names(cli, project):
    project("data.text_column={_target_:subprocess.getoutput,cmd:'touch ran'}")
    for command in ("project next p", "export p --all", "predict p texts.txt", "save p -o model"):
        assert "subprocess.getoutput" in cli(command, status=2)
    with pytest.raises(alsweep.InputError, match="trust=True"):
        alsweep.open_project("p").ask(1)
    cli("project status p")
    cli("export p")
    assert not Path("ran").exists()


@pytest.mark.parametrize("where", [".", "p"])
@pytest.mark.parametrize("module", ["mine", "p.mine"])
def test_code_inside_a_project_needs_trust_once_and_for_that_folder(
    cli, project, where, module, here, monkeypatch
):
    write("p/mine.py", PLUG_IN)
    write("p/__init__.py", "")
    write("p/conf/learner/mine.yaml", {"_target_": f"{module}.Mine"})
    project("learner=mine", "--config-dir=conf")
    monkeypatch.chdir(where)
    assert f"{module}.Mine" in cli(f"project next {here}/p", status=2)
    assert not Path("ran").exists() and str(here / "p") not in sys.path
    if module == "mine":
        cli(f"project next {here}/p --trust")
        cli(f"project next {here}/p")
        shutil.copytree(here / "p", here / "q")
        monkeypatch.chdir(here)
        cli("project next q", status=2)


def test_whoever_makes_a_folder_trusts_what_they_name(cli, here, monkeypatch):
    write("work/mine.py", PLUG_IN)
    write("work/conf/learner/mine.yaml", {"_target_": "mine.Mine"})
    write_table("all.csv", TRUTH.items())
    monkeypatch.chdir("work")
    cli(f"project new ../p data.path=../all.csv {SMALL} learner=mine")
    alsweep.run(
        {"data.path": "../all.csv", "tracking.enabled": False, "budget.episodes": 1},
        data="file",
        recipe="paper",
        learner="mine",
    )
    monkeypatch.chdir(here)
    for folder in ("p", "work/multirun/default"):
        cli(f"predict {folder} all.csv")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(here / "someone else"))
    for folder in ("p", "work/multirun/default"):
        monkeypatch.chdir(here)
        monkeypatch.delitem(sys.modules, "mine", raising=False)
        assert "mine.Mine" in cli(f"predict {folder} all.csv", status=2)
        monkeypatch.chdir("work")  # whose modules are the user's own
        cli(f"predict ../{folder} ../all.csv")


def test_a_folder_cannot_put_itself_on_the_import_path(cli, run):
    change(run, import_from=[str(run.path.absolute())])
    cli(f"save {run.path} -o model")
    assert str(run.path.absolute()) not in sys.path


def test_scikit_learns_classifiers_need_no_trust(cli, project):
    write("p/conf/learner/bayes.yaml", {"_target_": "sklearn.naive_bayes.BernoulliNB"})
    project("learner=bayes", "--config-dir=conf")
    cli("project next p")


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        (["oracle=label_studio", "oracle.url=http://studio.invalid"], "http://studio.invalid"),
        (["oracle=llm", "oracle.url=http://127.0.0.1:1", "oracle.key_variable=SECRET"], "SECRET"),
        (["launcher=slurm", "launcher.setup=[./prepare]"], "./prepare"),
        (["price.unit=${oc.env:SECRET}"], "SECRET"),
    ],
)
def test_a_project_reads_no_secret_and_calls_no_server_unasked(
    cli, project, lines, named, monkeypatch
):
    monkeypatch.setenv("SECRET", "hidden")
    project(*lines)
    printed = cli("project next p", status=2)
    assert named in printed and "--trust" in printed and "hidden" not in printed
