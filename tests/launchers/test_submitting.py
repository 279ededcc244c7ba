"""What reaches sbatch, and what is made of squeue's answers, with stand-ins for the two."""

import os
from pathlib import Path

import pytest

from alsweep.core.texts import Texts
from alsweep.launchers.encoding import ToEncode, encode_with, jobs_worth, submit_after_shares
from alsweep.launchers.local import Local
from alsweep.launchers.queue import queued_jobs, wait_of
from alsweep.launchers.slurm import Job
from alsweep.utils.errors import InputError
from tests.helpers import DOCUMENTS, write
from tests.launchers import slow
from tests.launchers.cluster import launcher_for

SBATCH = """#!/bin/sh
number=$(ls {here}/sent/*.sh 2>/dev/null | wc -l)
if [ -e {here}/cap-$number ]; then rm {here}/cap-$number; echo QOSMaxSubmitJob >&2; exit 1; fi
cp "$1" {here}/sent/$number.sh; env > {here}/sent/$number.env
for task in 0 1; do echo 10${{number}}_$task None >> {here}/queue; done
echo Submitted batch job 10$number
"""
TEXTS = Texts(slow.TEXTS)


class Nothing(Job):
    def work(self):
        pass


@pytest.fixture(autouse=True)
def stand_ins(here, monkeypatch):
    (here / "sent").mkdir()
    scripts = {"sbatch": SBATCH.format(here=here), "squeue": f"#!/bin/sh\ncat {here}/queue\n"}
    scripts |= dict.fromkeys(["srun", "scontrol"], "#!/bin/sh\n")
    for name, script in (scripts | {"scancel": f'#!/bin/sh\necho "$@" >> {here}/gone\n'}).items():
        write(f"bin/{name}", script).chmod(0o755)
    write("queue", "")
    monkeypatch.setenv("PATH", str(here / "bin"), prepend=os.pathsep)
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))


def sent():
    """The options of each submission."""
    return [
        dict(line[10:].partition("=")[::2] for line in lines if line.startswith("#SBATCH --"))
        for lines in (file.read_text().splitlines() for file in sorted(Path("sent").glob("*.sh")))
    ]


@pytest.mark.parametrize(
    ("settings", "cards"),
    [
        ("learner=kernel_ridge", [True, False]),
        ("learner=logreg,mlp", [True, True, False]),
        ("learner=logreg,mlp device=cpu", [False, False]),
        ("learner=logreg device=cuda", [True, True]),
    ],
)
def test_the_encoding_job_and_the_runs_ask_for_a_card_only_to_use_it(
    cli, word_model, settings, cards
):
    places = "launcher.partition=big launcher.cpu_partition=small launcher.constraint=a100"
    encoding = f"encoding=minilm encoding.model={word_model}"
    cli(f"{DOCUMENTS} {encoding} {settings} launcher=slurm {places} launcher.wait=false -m")
    asked = [(job["partition"], job.get("gpus-per-node"), job.get("constraint")) for job in sent()]
    assert asked == [("big", "1", "a100") if card else ("small", None, None) for card in cards]


def test_no_way_of_asking_for_a_card_reaches_a_job_that_uses_none():
    ways = "hydra.launcher.gres=gpu:a100:1 hydra.launcher.cpus_per_gpu=4"
    ways += " hydra.launcher.gpus_per_task=1 +hydra.launcher.additional_parameters.gpus=1"
    slurm = launcher_for(f"launcher.gpus=0 {ways}")
    for gpu in (True, False):
        slurm.submit(Path("jobs"), [Nothing()], gpu=gpu)
    with_card, without = sent()
    assert slurm.asks_for_gpus and not launcher_for("launcher.gpus=0").asks_for_gpus
    assert with_card.keys() - without.keys() == {"gres", "cpus-per-gpu", "gpus", "gpus-per-task"}
    assert without["cpus-per-task"] == "1"


def test_a_job_takes_nothing_from_the_allocation_that_submits_it(monkeypatch):
    kept = {"SLURM_CONF": "/site.conf", "SBATCH_ACCOUNT": "mine"}
    hidden = {"SLURM_CPU_BIND": "cores", "SLURM_MEM_PER_CPU": "1", "CUDA_VISIBLE_DEVICES": "3"}
    hidden |= {"SBATCH_PARTITION": "overruled"}
    for name, value in (kept | hidden).items():
        monkeypatch.setenv(name, value)
    before = dict(os.environ)
    launcher_for("launcher.partition=big").submit(Path("jobs"), [Nothing()], gpu=True)
    seen = dict(line.partition("=")[::2] for line in Path("sent/0.env").read_text().splitlines())
    assert kept.items() <= seen.items() and not hidden.keys() & seen.keys()
    assert dict(os.environ) == before


def test_invalid_account_is_waited_out_but_a_hopeless_array_is_not():
    write("queue", "1_0 PartitionTimeLimit\n2 Dependency\n3_0 InvalidAccount\n")
    queue = queued_jobs("user")
    assert wait_of(["3_0"], queue) == ("SLURM gives the reason InvalidAccount.", ())
    assert wait_of(["1", "2", "3_0"], queue).stuck_jobs == ("1", "2", "3_0")
    assert wait_of(["1", "4"], queue) is None


def test_an_array_that_leaves_no_room_for_its_last_job_is_halved():
    write("cap-1", "")
    chain = submit_after_shares(launcher_for(), Path("jobs"), [], 8, Nothing(), gpu=False)
    assert chain == ["101", "102"] and "100" in Path("gone").read_text()
    assert sent()[1]["array"] == "0-3%4" and sent()[2]["dependency"] == "afterany:101"


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_added_texts_are_encoded_in_the_precision_of_the_rest(precision):
    first = ToEncode(slow.Slow(), TEXTS, TEXTS, precision=precision)
    assert encode_with(Local(), first, Path("jobs")) == precision
    assert (
        encode_with(launcher_for(), ToEncode(slow.Slow(), TEXTS, TEXTS), Path("jobs")) == precision
    )
    more = ToEncode(slow.Slow(), Texts((*slow.TEXTS, "9999")), TEXTS)
    parcel = more.parcel_in(Path("jobs"))
    assert jobs_worth(more, parcel, launcher_for()) == 0 and not sent()
    parcel.write(more)
    assert parcel.finish() == precision and slow.finished_shards()[6:] == [("None", 1)]
    parcel.encode_share(0, 2)  # as the jobs of a second command would, which find it done
    assert parcel.finish() == precision and not parcel.file.exists()


def test_a_second_call_waits_for_the_jobs_of_the_first(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    work, slurm = ToEncode(slow.Slow(), TEXTS, TEXTS), launcher_for()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("alsweep.launchers.encoding._waited_for", interrupted)
        encode_with(slurm, work, Path("jobs"))
    write("jobs/100_outcome.json", '{"failure": "The disk is full."}')
    with pytest.raises(InputError, match="job 100 failed: The disk is full"):
        encode_with(slurm, work, Path("jobs"))
    assert len(sent()) == 1
