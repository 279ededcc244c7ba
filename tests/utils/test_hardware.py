"""No test here needs a GPU: `cards` stands in for PyTorch's view of them."""

import contextvars
import subprocess
import sys

import pytest
import torch

from alsweep.utils import hardware
from alsweep.utils.errors import InputError, one_line
from alsweep.utils.hardware import chosen_device, chosen_precision, worker_number

TOO_OLD = "CUDA error: no kernel image is available for execution on the device\nCompile with..."
FULL = "CUDA error: out of memory"


@pytest.fixture
def cards(monkeypatch):
    """Takes each card's fault, or None, and gives the list of those that were made current."""

    def plug_in(*faults):
        def ones(size, device):
            if fault := faults[torch.device(device).index]:
                raise RuntimeError(fault)
            return torch.zeros(size)

        monkeypatch.setattr(hardware, "_gpu_count", lambda: len(faults))
        monkeypatch.setattr(torch, "ones", ones)
        monkeypatch.setattr(torch.cuda, "set_device", (taken := []).append)
        return taken

    monkeypatch.setattr(hardware.os, "environ", {})
    with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=True):
        yield plug_in
    hardware._fault_of.cache_clear()


def test_auto_passes_over_a_card_that_cannot_run_a_kernel(cards):
    taken = cards(TOO_OLD, None)
    assert (chosen_device("auto"), taken) == ("cuda:1", [1])


def test_without_a_usable_card_auto_says_why_and_cuda_is_refused(cards, monkeypatch):
    monkeypatch.setattr(hardware.log, "warning", lambda text, *parts: said.append(text % parts))
    taken, said = cards(TOO_OLD), []
    assert (chosen_device("auto"), taken) == ("cpu", [])
    assert said == [f"PyTorch cannot use GPU 0: {TOO_OLD.splitlines()[0]}"]
    for wanted in ("cuda", "cuda:0"):
        with pytest.raises(InputError, match=r"no kernel image.*\n.*device=cpu"):
            chosen_device(wanted)
    with pytest.raises(InputError, match="sees 1 CUDA"):
        chosen_device("cuda:1")


@pytest.mark.parametrize(("faults", "said"), [([TOO_OLD], "no kernel image"), ([], "sees no CUDA")])
def test_a_job_that_was_given_a_card_must_use_it(cards, faults, said):
    cards(*faults)
    hardware.os.environ["SLURM_JOB_GPUS"] = "0"
    with pytest.raises(InputError, match=f"gave this job a GPU.*{said}.*\n.*cu126"):
        chosen_device("auto")
    assert chosen_device("cpu") == "cpu"


def test_a_chosen_card_repeats_its_results_in_true_float32(cards):
    cards(None)
    assert chosen_device("auto") == "cuda"
    cudnn = torch.backends.cudnn
    assert (cudnn.deterministic, cudnn.benchmark, cudnn.allow_tf32) == (True, False, False)
    assert not torch.backends.cuda.cudnn_sdp_enabled()
    assert hardware.os.environ["CUBLAS_WORKSPACE_CONFIG"] == ":4096:8"


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [("auto", [0, 1, 2, 0, 1]), ("cuda", [0, 1, 2, 0, 1]), ("cuda:1", [1] * 5), ("cpu", [])],
)
def test_workers_take_the_cards_in_turn_unless_one_is_named(cards, wanted, expected):
    taken = cards(None, None, None)
    for number in range(5):
        worker = contextvars.copy_context()
        worker.run(worker_number.set, number)
        worker.run(chosen_device, wanted)
    assert taken == expected


def test_a_full_card_gives_advice_and_is_not_taken_for_an_unusable_one(cards):
    cards(FULL)
    with pytest.raises(InputError, match=r"launcher\.workers"):
        chosen_device("auto")


def test_every_wording_of_a_full_card_gives_advice():
    for error in (
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB."),
        RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"),
    ):
        assert "launcher.runs_per_job" in one_line(error)
    assert one_line(RuntimeError("out of ideas")) == "RuntimeError: out of ideas"


@pytest.mark.parametrize(
    ("features", "expected"),
    [
        ("AuthenticAMD avx2", "float32"),
        ("AuthenticAMD avx512f avx512_bf16", "bfloat16"),
        ("GenuineIntel avx512f avx512_bf16", "float32"),
        ("GenuineIntel avx512_bf16 amx_bf16", "bfloat16"),
    ],
)
def test_auto_takes_bfloat16_only_on_a_processor_where_it_is_faster(
    monkeypatch, features, expected
):
    monkeypatch.setattr(hardware, "cpu_features", lambda: set(features.split()))
    assert chosen_precision("auto", "cpu") == expected
    assert [chosen_precision(p, "cpu") for p in ("float32", "bfloat16")] == ["float32", "bfloat16"]


@pytest.mark.parametrize(("capability", "expected"), [((7, 5), "float32"), ((8, 0), "bfloat16")])
def test_auto_takes_bfloat16_from_ampere_on(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert chosen_precision("auto", "cuda") == expected


def test_choosing_a_precision_for_the_cpu_imports_no_torch():
    code = f"import sys, {hardware.__name__} as h; h.chosen_precision('auto', 'cpu')\n"
    code += "print(*sys.modules)"
    assert "torch" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
