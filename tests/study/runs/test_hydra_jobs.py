import json
import os
import pickle
from collections import Counter
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, ROOT, write
from tests.study.launching import faults

CALLBACK = """
import json, logging, os
from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback

class Diary(Callback):
    def __init__(self, file, folder):
        self.file, self.folder = file, folder

    def note(self, hook, **facts):
        with open(self.file, "a") as file:
            print(json.dumps({"hook": hook, **facts}), file=file)

    def on_run_start(self, config, config_name):
        self.note("run_start")

    def on_run_end(self, config, config_name, job_return):
        self.note("run_end", status=job_return.status.name, value=str(job_return._return_value))

    def on_multirun_start(self, config, config_name):
        self.note("multirun_start", overrides=list(config.hydra.overrides.task))

    def on_multirun_end(self, config, config_name):
        logging.getLogger("diary").info("The sweep in %s is over.", config.hydra.sweep.dir)
        self.note("multirun_end")

    def on_job_start(self, config, *, task_function):
        logging.getLogger("diary").debug("In detail")
        assert HydraConfig.get().runtime.output_dir == self.folder
        self.note("job_start", seed=config.seed, folder=self.folder, mood=os.getenv("MOOD"))

    def on_job_end(self, config, job_return):
        self.note("job_end", status=job_return.status.name, overrides=job_return.overrides)
"""
PRESET = """# @package _global_
hydra:
  callbacks:
    diary:
      _target_: diary.Diary
      file: ${hydra:runtime.cwd}/diary.jsonl
      folder: ${hydra:runtime.output_dir}
    log: {_target_: hydra.experimental.callbacks.LogJobReturnCallback}
    pickle: {_target_: hydra.experimental.callbacks.PickleJobInfoCallback}
"""
SMALL = {"data": "demo_documents", "budget.episodes": 1, "full_data": False}
SMALL |= {"encoding": "hashing", "tracking.enabled": False}


@pytest.fixture(autouse=True)
def callbacks(here, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    write("diary.py", CALLBACK)
    write("conf/experiment/watched.yaml", PRESET)
    write("conf/hydra/callbacks/watched.yaml", PRESET)


def diary(hook=None):
    notes = map(json.loads, Path("diary.jsonl").read_text().splitlines())
    return [note for note in notes if hook in (None, note["hook"])]


def hooks():
    return [note["hook"] for note in diary()]


@pytest.mark.parametrize(
    "launcher",
    ["launcher=local", pytest.param("hydra/launcher=submitit_local", marks=pytest.mark.slow)],
)
def test_a_sweeps_hooks_fire_once_and_a_jobs_once_for_each_run_carried_out(cli, here, launcher):
    command = f"{DOCUMENTS} experiment=watched {launcher} launcher.workers=1 budget.episodes=1"
    command += " encoding=hashing full_data=false"
    assert f"The sweep in {here}/multirun/default is over." in cli(f"{command} seed=0-1")
    assert hooks() == ["multirun_start", *["job_start", "job_end"] * 2, "multirun_end"]
    runs = find_runs(here / "multirun/default")
    assert [(note["seed"], note["folder"]) for note in diary("job_start")] == [
        (seed, str(run.path)) for seed, run in enumerate(runs)
    ]
    assert "seed=0,1" in diary()[0]["overrides"] and "seed=1" in diary()[-2]["overrides"]

    cli(f"{command} seed=0-1")
    assert set(Counter(hooks()).values()) == {2}


def test_a_single_runs_hooks_and_hydras_own_callbacks_get_what_they_expect():
    frame = alsweep.run(SMALL | {"hydra/callbacks": "watched", "tracking.uri": "http://a:secret@b"})
    assert hooks() == ["run_start", "job_start", "job_end", "run_end"]
    (run,) = find_runs(Path("multirun/default"))
    returned = pickle.loads((run.path / ".hydra/job_return.pickle").read_bytes())
    assert returned.return_value["test"]["f1"] == frame["test_f1"].item()
    assert run.config()["learner"]["C"] == returned.cfg.learner.C
    assert returned.hydra_cfg.hydra.runtime.choices.data == "demo_documents"
    assert diary()[-1]["value"] == str(returned.return_value)
    assert "Succeeded with return value" in run.log.read_text()
    assert "In detail" not in run.log.read_text()
    assert not any(b"secret" in f.read_bytes() for f in run.path.rglob("*") if f.is_file())
    assert run.id == alsweep.run(SMALL | {"name": "plain"})["run"].item()


def test_a_failed_run_reaches_the_hooks_and_still_fails(cli):
    faults.install()
    write("raise-0", "")
    assert "planted in seed 0" in cli(
        f"{faults.COMMAND} encoding=hashing hydra/callbacks=watched", status=1
    )
    assert [note["status"] for note in diary()[2:]] == ["FAILED", "FAILED"]
    assert "planted in seed 0" in diary("run_end")[0]["value"]


@pytest.mark.parametrize("verbose", [True, "diary", ["other", "diary"]])
def test_verbose_and_env_set_hold_within_the_run(verbose):
    settings = {"hydra.verbose": verbose, "hydra.job.env_set.MOOD": 1, "experiment": "watched"}
    alsweep.run(SMALL | settings)
    assert "In detail" in find_runs(Path("multirun/default"))[0].log.read_text()
    assert diary("job_start")[0]["mood"] == "1" and "MOOD" not in os.environ


def test_a_hook_that_raises_is_a_warning_in_the_log_as_in_hydra(recwarn):
    alsweep.run(SMALL | {"experiment": "watched", "hydra.callbacks.diary.folder": "elsewhere"})
    (run,) = find_runs(Path("multirun/default"))
    assert "Diary.on_job_start raised AssertionError" in run.log.read_text()
    assert run.summary()["status"] == "finished"


def test_a_callback_that_cannot_be_made_is_refused_before_any_work(cli):
    printed = cli(f"{DOCUMENTS} +hydra.callbacks.mine._target_=diary.Diary", status=2)
    assert "hydra.callbacks" in printed and "'file'" in printed
    assert not Path("multirun").exists()
