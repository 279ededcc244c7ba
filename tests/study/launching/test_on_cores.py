import os
import resource
import signal
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.state import states_of
from tests.helpers import ROOT, outcomes, start, wait_for, write
from tests.study.launching import faults

SWEEP = Path("multirun/default")
COMMAND = f"{faults.COMMAND} launcher.workers=2 -m seed=0-3"


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("unbroken"))
        faults.install()
        output = start(COMMAND).communicate()[0]
        assert "4 finished" in output
        return outcomes(SWEEP)


@pytest.fixture
def repeat(cli, unbroken):
    """After any fault, the same command completes the sweep as if nothing had happened."""
    faults.install()

    def repeat():
        for cue in Path().glob("*-?"):
            cue.unlink()
        kept = {run: run.episodes() for run in find_runs(SWEEP)}
        cli(COMMAND)
        assert outcomes(SWEEP) == unbroken
        assert all(run.episodes()[: len(lines)] == lines for run, lines in kept.items())

    return repeat


def states():
    return [state.name for state in states_of(find_runs(SWEEP)).values()]


def held(*seeds, **options):
    for seed in seeds:
        write(f"hold-{seed}", "")
    sweep = start(COMMAND, **options)
    wait_for(lambda: all(Path(f"held-{seed}").exists() for seed in seeds))
    return sweep


@pytest.mark.slow
def test_runs_that_raise_or_are_killed_fail_alone_each_with_its_cause(cli, repeat):
    for cue in ("raise-0", "die-1", "raise-2"):
        write(cue, "")
    for output in (cli(COMMAND, status=1), cli("status", status=1)):
        assert all(
            cause in output
            for cause in ("planted in seed 0", "SIGKILL", "planted in seed 2", "run.log")
        )
    assert states() == ["failed", "failed", "failed", "finished"]
    assert "Traceback" in find_runs(SWEEP)[2].log.read_text()
    assert "planted in seed 0" in cli("report")
    repeat()


@pytest.mark.slow
def test_ctrl_c_ends_the_sweep_quietly(repeat):
    sweep = held(
        0,
        1,
        start_new_session=True,
    )
    assert states() == ["running", "running", "queued", "queued"]
    os.killpg(sweep.pid, signal.SIGINT)
    output = sweep.communicate()[0]
    assert sweep.returncode == 130 and "Traceback" not in output
    assert states() == ["died", "died", "not started", "not started"]
    repeat()


@pytest.mark.slow
def test_workers_do_not_outlive_a_killed_sweep(repeat):
    held(0, 1).kill()
    wait_for(lambda: states() == ["died", "died", "not started", "not started"])
    repeat()


@pytest.mark.slow
def test_two_sweeps_on_one_folder_do_each_episode_once(cli, repeat):
    first = held(0)
    assert "queued or running" in cli(f"{COMMAND} fresh=true", status=2)
    second = start(COMMAND)
    wait_for(lambda: len(list(SWEEP.glob("jobs/*.lock"))) == 2)
    Path("hold-0").unlink()
    assert ["4 finished" in sweep.communicate()[0] for sweep in (first, second)] == [True, True]
    assert all(run.log.read_text().count("Episode") == 4 for run in find_runs(SWEEP))
    repeat()


@pytest.mark.slow
def test_a_disk_that_fills_up_tears_a_line_and_loses_no_other(repeat):
    sweep = start(
        COMMAND, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
    )
    output = sweep.communicate()[0]
    assert sweep.returncode == 1 and "File too large" in output and "Traceback" not in output
    assert all(
        run.episodes() and not run.journal.read_bytes().endswith(b"\n") for run in find_runs(SWEEP)
    )
    repeat()


@pytest.mark.slow
def test_damaged_files_of_finished_runs_and_of_the_cache_are_mended(cli, repeat, here, monkeypatch):
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    cli(COMMAND)
    runs = find_runs(SWEEP)
    damaged = [runs[0].journal, runs[1].path / "summary.json", *here.glob("cache/**/data.npy")]
    for file in damaged:
        file.write_bytes(file.read_bytes()[:-30])
    (runs[2].path / "config.yaml").write_text("")
    repeat()


@pytest.mark.slow
def test_hydras_submitit_local_launcher_gives_the_same_results(cli, unbroken, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    faults.install()
    cli(f"{COMMAND} hydra/launcher=submitit_local")
    assert outcomes(SWEEP) == unbroken and list(SWEEP.glob("jobs/*_submitted.pkl"))


def test_a_cluster_launcher_never_runs_locally_in_silence(cli, monkeypatch):
    monkeypatch.setenv("PATH", "")
    for launcher in ("launcher=slurm", "hydra/launcher=submitit_slurm"):
        assert "no sbatch" in cli(launcher, status=2)


def test_each_run_keeps_to_its_threads(cli):
    write(
        "counting.py",
        "import threadpoolctl, torch, sklearn.cluster\n"
        "class Counting:\n"
        "    def select(self, pool, allowance, rng):\n"
        "        counts = {p['num_threads'] for p in threadpoolctl.threadpool_info()}\n"
        "        pool.note(str(counts | {torch.get_num_threads()}))\n"
        "        return allowance.fill(pool.ids)\n",
    )
    write("conf/strategy/counting.yaml", "_target_: counting.Counting\n")
    cli(f"{faults.COMMAND} strategy=counting")
    assert find_runs(SWEEP)[0].episodes()[1]["notes"] == ["{1}"]
