import json
import re
from pathlib import Path

import pytest

from alsweep.core.texts import Texts
from alsweep.encodings.base import encoded
from alsweep.launchers.encoding import ToEncode, encode_with
from alsweep.storage.run_folder import find_runs
from alsweep.study.runs.state import states_of
from alsweep.study.tracking.location import uri_for
from alsweep.study.tracking.ui import serving
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware
from tests.helpers import DOCUMENTS, ROOT, outcomes, start, wait_for, write
from tests.launchers import slow
from tests.launchers.cluster import launcher_for, running_cluster, slurm
from tests.study.launching import faults
from tests.study.tracking.records import assert_mirrored_once

pytestmark = [pytest.mark.slurm, pytest.mark.xdist_group("slurm")]

SWEEP = Path("multirun/default")
ON_SLURM = "launcher=slurm launcher.partition=gpu launcher.mem_gb=2 tracking.enabled=true"


@pytest.fixture(scope="module")
def cluster():
    with pytest.MonkeyPatch.context() as patch, running_cluster(patch) as root:
        yield root


@pytest.fixture(autouse=True)
def on_cue(cluster, here, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    faults.install()


def run_of(seed):
    return next(SWEEP.glob(f"*on_cue-s{seed}-*"))


def job_of(seed):
    return json.loads((run_of(seed) / ".job.json").read_text())["slurm"]


def states():
    return [state.name for state in states_of(find_runs(SWEEP)).values()]


def test_a_grid_over_both_nodes_with_a_requeue_equals_the_local_sweep(cli, cluster):
    grid = f"{faults.COMMAND} strategy=random,on_cue -m seed=0-2"
    for seed in (0, 1):
        write(f"hold-{seed}", "")
    submitter = start(f"{grid} {ON_SLURM} launcher.cpus=2")
    wait_for(lambda: Path("held-0").exists() and Path("held-1").exists(), 240)
    assert set(slurm("squeue", "--noheader", "--states=R", "--format=%N").split()) == {"n1", "n2"}

    write("conf/strategy/on_cue.yaml", "_target_: edited.while.Queued\n")
    slurm("scontrol", "requeue", job_of(0))  # SIGTERM, then SIGKILL
    slurm("scancel", "--signal=USR2", job_of(1))  # the warning before a time limit
    wait_for(
        lambda: all((run_of(s) / "run.log").read_text().count("from episode") == 2 for s in (0, 1)),
        240,
    )
    for seed in (0, 1):
        Path(f"hold-{seed}").unlink()
    output = submitter.communicate()[0]

    assert submitter.returncode == 0, output
    assert output.count("Submitted") == 2 and "does the shared work" in output
    assert "from episode 2" in (run_of(0) / "run.log").read_text()
    faults.install()
    cli(f"{grid} output_dir=local")
    assert outcomes(SWEEP) == outcomes("local/default")
    assert_mirrored_once(uri_for(Path("multirun")), SWEEP)


def test_a_detached_sweep_is_not_submitted_twice_and_status_tells_what_slurm_hides(
    cli, monkeypatch
):
    command = f"{faults.COMMAND} {ON_SLURM} launcher.wait=false -m seed=0-2"
    write("raise-0", "")
    write("hold-1", "")
    cli(command)
    assert set(states()) == {"queued"} and not list(Path("cache").glob("*/encodings/*/*.npy"))
    with monkeypatch.context() as user:
        user.setenv("SQUEUE_PARTITION", "short")
        user.setenv("SQUEUE_STATES", "CANCELLED")
        assert not slurm("squeue", "--noheader"), "the variables do hide the jobs"
        assert "Submitted" not in cli(command)

    wait_for(lambda: states() == ["failed", "running", "finished"], 240)
    slurm("scancel", "--signal=KILL", job_of(1))
    wait_for(lambda: states()[1] == "died")
    status = cli("status", status=1)
    assert "planted in seed 0" in status and "left the queue" in status
    assert not Path("multirun/mlflow.db").exists(), "nodes never write to SQLite"

    for cue in ("raise-0", "hold-1"):
        Path(cue).unlink()
    output = cli(f"{command} launcher.wait=true launcher.runs_per_job=2")
    assert ": 1 job(s)" in output and "shared work" not in output and "3 finished" in output


def test_nodes_log_to_a_server_with_no_submitter_left(cli, here):
    with serving(f"sqlite:///{here}/server.db", 0) as (address, _):
        launcher = "hydra/launcher=submitit_slurm hydra.launcher.gpus_per_node=1"
        submitter = start(
            f"{faults.COMMAND} {launcher} tracking.enabled=true tracking.uri={address}"
        )
        next(line for line in submitter.stdout if "Waiting" in line)
        submitter.kill()
        wait_for(lambda: not slurm("squeue", "--noheader"), 240)
        assert_mirrored_once(address, SWEEP)


def test_only_work_that_uses_a_card_asks_for_one_and_it_fails_if_it_cannot(cli, word_model):
    """This PyTorch cannot use the cluster's cards, which are no real ones."""
    command = f"{DOCUMENTS} encoding=minilm encoding.model={word_model} learner=logreg,mlp -m"
    slurm("scontrol", "update", "PartitionName=gpu", "State=DOWN")  # so that the jobs wait
    cli(f"{command} {ON_SLURM} launcher.cpu_partition=cpu launcher.wait=false")
    asked = slurm("squeue", "--noheader", "--sort=i", "--format=%P %b").splitlines()
    slurm("scontrol", "update", "PartitionName=gpu", "State=UP")
    encoding, mlp, logreg = (line.split() for line in asked)
    assert encoding == mlp and mlp[0] == "gpu" and "gpu:1" in mlp[1] and logreg == ["cpu", "N/A"]

    wait_for(lambda: states() == ["failed", "failed"], 240)
    assert "gave this job a GPU" in (status := cli("status", status=1)) and "cu126" in status
    assert not list(Path("cache").glob("*/items")), "nothing was encoded on a core instead"
    wait_for(lambda: not slurm("squeue", "--noheader"))


def test_an_array_encodes_for_a_sweep_and_killed_jobs_cost_only_their_shards(cli, monkeypatch):
    monkeypatch.setattr("alsweep.launchers.encoding.CHARACTERS_PER_JOB", 50_000)
    rows = (json.dumps({"text": text, "label": "ab"[n % 2]}) for n, text in enumerate(slow.TEXTS))
    write("texts.jsonl", "\n".join(rows))
    write("conf/encoding/slow.yaml", f"_target_: {slow.__name__}.Slow\n")
    command = "data=file data.path=texts.jsonl recipe=paper encoding=slow budget.episodes=2"
    command += " tracking.enabled=false full_data=false"
    for task in (0, 1):
        write(f"hold-{task}", "")
    output = cli(f"{command} launcher=slurm launcher.wait=false")
    array = re.search(r"Array (\d+) encodes the corpus in 3 jobs", output)[1]
    wait_for(lambda: Path("held-0").exists() and Path("held-1").exists(), 240)
    slurm("scancel", "--signal=KILL", f"{array}_0")
    slurm("scontrol", "requeue", f"{array}_1")
    wait_for(lambda: not Path("/proc", Path("held-1").read_text()).exists())
    Path("hold-1").unlink()
    wait_for(lambda: states() == ["finished"], 240)

    # Each job held on to its second shard. The last job did the killed one's, and no other.
    jobs, sizes = zip(*slow.finished_shards(), strict=True)
    assert sorted(jobs) == ["0", "1", "1", "2", "2", "None"] and sum(sizes) == len(slow.TEXTS)
    monkeypatch.setenv("ALSWEEP_CACHE", str(Path("alone").absolute()))
    cli(f"{command} output_dir=local")
    shared, alone = (next(Path(c).glob("*/encodings/*/rows.npy")) for c in ("cache", "alone"))
    assert shared.read_bytes() == alone.read_bytes()
    assert outcomes(SWEEP) == outcomes("local/default")


def test_an_array_encodes_for_a_project(cli, monkeypatch):
    monkeypatch.setattr("alsweep.launchers.encoding.CHARACTERS_PER_JOB", 100_000)
    write("texts.txt", "\n".join(slow.TEXTS))
    write("conf/encoding/slow.yaml", f"_target_: {slow.__name__}.Slow\n")
    settings = "data.path=texts.txt 'data.labels=[a,b]' recipe=paper encoding=slow strategy=margin"
    assert "64 of 64 items" in cli(f"project new p {settings} launcher=slurm launcher.mem_gb=2")
    assert {job for job, _ in slow.finished_shards()} == {"0", "1"}


def test_one_call_encodes_on_the_cluster_also_from_inside_a_job(monkeypatch):
    monkeypatch.setattr("alsweep.launchers.encoding.CHARACTERS_PER_JOB", 100_000)
    # With these, srun would refuse to start in the new jobs.
    monkeypatch.setenv("SLURM_CPU_BIND", "quiet,mask_cpu:0xF000000000000")
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "4000")
    texts = Texts(slow.TEXTS)
    work = ToEncode(slow.Slow(), texts, texts, precision="float32")
    launcher = launcher_for("launcher.mem_gb=2")
    assert encode_with(launcher, work, Path("jobs")) == "float32"
    assert {job for job, _ in slow.finished_shards()} == {"0", "1"}
    assert encoded(work.encoding, texts, texts, Hardware())[:, 0].tolist() == list(
        range(len(texts))
    )

    write("raise", "")
    more = Texts((*slow.TEXTS, "9999"))
    with pytest.raises(InputError, match=r"not encoded.*failed: ValueError: planted in 1 text"):
        encode_with(launcher, ToEncode(slow.Slow(), more, more), Path("jobs"))


def test_what_slurm_refuses_is_explained(cli):
    assert "invalid partition" in cli(
        f"{faults.COMMAND} launcher=slurm launcher.partition=nope", status=2
    )


def test_a_job_that_can_never_start_is_explained_and_makes_way(cli):
    command = f"{faults.COMMAND} launcher=slurm launcher.partition=short -m seed=0-1"
    output = cli(command, status=2)
    assert "PartitionTimeLimit" in output and "launcher.timeout_min" in output
    assert not slurm("squeue", "--noheader")

    cli(f"{command} launcher.wait=false")
    wait_for(lambda: "2 queued: SLURM will never start it" in cli("status"))
    assert "2 finished" in cli(f"{command} launcher.timeout_min=10 launcher.runs_per_job=2")
    wait_for(lambda: not slurm("squeue", "--noheader"))


def test_seeds_are_added_in_rounds_while_the_command_waits_and_hooks_fire_on_the_nodes(cli):
    hydra = {"callbacks": {"a": {"_target_": "hydra.experimental.callbacks.PickleJobInfoCallback"}}}
    write("conf/experiment/hooked.yaml", f"# @package _global_\nhydra: {json.dumps(hydra)}")
    launcher = "launcher=slurm launcher.gpus=0 launcher.runs_per_job=10 launcher.cpus=1"
    grid = "strategy=random,margin seed=auto settle.max_seeds=6 full_data=false"
    output = cli(f"experiment=hooked {DOCUMENTS} {grid} {launcher}")
    assert output.count("Submitted") == 2 and "12 finished" in output
    assert len(list(SWEEP.glob("**/job_return.pickle"))) == 12
