import shlex
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from alsweep.study.launching import on_cores
from alsweep.study.runs.execution import execute
from tests.helpers import DOCUMENTS, ROOT, outcomes, write
from tests.study.report.sweeps import verdict_of

SWEEP = Path("multirun/default")
AUTO = f"{DOCUMENTS} full_data=false seed=auto -m"


@pytest.fixture
def carried_out(monkeypatch):
    """The runs that were launched. They run in this process, which is quicker."""
    done = []

    def carry_out(plan, count):
        done.extend(execute(run.folder) or run.folder for run in plan.to_do)
        return {}

    monkeypatch.setattr(on_cores, "carry_out", carry_out)
    return done


def seeds_by(key):
    return Counter(run.identity()["choices"][key] for run in find_runs(SWEEP))


def test_only_open_comparisons_get_more_seeds_and_repeating_adds_none(cli, carried_out):
    # With whole items, random_cheapest draws what random draws.
    command = f"{AUTO} strategy=random,random_cheapest,margin settle.max_seeds=7"
    output = cli(command)
    assert seeds_by("strategy") == {"random": 7, "margin": 7, "random_cheapest": 5}
    assert "Stopped at settle.max_seeds=7. Left open: margin against random." in output
    assert "Left out" not in output
    assert "Left open" in cli(command) and len(carried_out) == 19

    later = alsweep.compare()["comparisons"].set_index("variant")
    assert later["outcome"].to_dict() == {"margin": "open", "random_cheapest": "equal"}
    (SWEEP / "shared/settling.json").unlink()
    plain = alsweep.compare()["comparisons"].set_index("variant")
    assert later.loc["margin", "low"] < plain.loc["margin", "low"], "it allows for the looks"


def test_the_first_variant_is_the_baseline_where_none_is_plain(cli, carried_out):
    assert "Every comparison is settled" in cli(f"{AUTO} learner.C=10,10.001")
    assert "learner.C=10.001 scores exactly as learner.C=10 does" in verdict_of(SWEEP)


def test_no_round_starts_that_would_pass_the_minutes(cli, carried_out):
    output = cli(f"{AUTO} strategy=random,margin settle.minutes=0.0001")
    assert "Stopped at settle.minutes" in output and len(carried_out) == 10


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        (AUTO, "Name two"),
        (f"{AUTO} strategy=random,margin launcher=slurm launcher.wait=false", "launcher.wait=true"),
        (f"{AUTO} strategy=random,margin settle.max_seeds=1", "settle.max_seeds=1 is refused"),
        (f"{DOCUMENTS} settle.margin=2", "is for seed=auto"),
    ],
)
def test_what_cannot_settle_is_refused_before_any_work(cli, overrides, advice):
    assert advice in cli(overrides, status=2) and not SWEEP.exists()


@pytest.mark.slow
def test_a_plain_script_sweeps_in_parallel_and_the_recorded_command_repeats_it(cli, carried_out):
    settings = {"budget.episodes": 2, "tracking.enabled": False, "data.split_seed": "${seed}"}
    script = f"""
import sys; sys.path.insert(0, {str(ROOT)!r})
import alsweep
print("started")
runs = alsweep.sweep({settings}, data="demo_documents", strategy="random,margin", seed=range(2))
print(len(runs), alsweep.compare(metric="accuracy")["comparisons"].loc[0, "seeds"])
"""
    output = subprocess.check_output([sys.executable, write("study.py", script)], text=True)
    assert output.split() == ["started", "8", "2"]

    run = find_runs(SWEEP)[0]
    assert run.summary()["environment"]["python"] == sys.version.split()[0]
    _, *words = shlex.split(run.config()["command"])
    cli(shlex.join([*words, "output_dir=again", "tracking.enabled=false"]))
    assert outcomes("again/default") == outcomes(SWEEP)
