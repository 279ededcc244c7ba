from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import alsweep
from alsweep.loop import components
from alsweep.storage.run_folder import find_runs
from alsweep.study.launching import on_cores
from alsweep.study.runs import execution
from alsweep.utils.hardware import worker_number
from tests.helpers import DOCUMENTS, write


class FillsTheCard:
    def select(self, pool, allowance, rng):
        Path(f"worker-{worker_number.get()}").touch()
        raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB.")


def test_each_worker_has_its_number_and_a_full_card_gives_advice(cli):
    write("conf/strategy/fills.yaml", "_target_: tests.study.launching.test_workers.FillsTheCard\n")
    output = cli(f"{DOCUMENTS} strategy=fills launcher.workers=2 -m seed=0,1", status=1)
    assert "The GPU ran out of memory" in output and "launcher.workers" in output
    assert sorted(file.name for file in Path().glob("worker-*")) == ["worker-0", "worker-1"]


def test_a_sweep_runs_from_a_thread(here):
    settings = {"data": "demo_documents", "budget.episodes": 1, "tracking.enabled": False}
    with ThreadPoolExecutor(1) as threads:
        results = threads.submit(alsweep.sweep, settings | {"full_data": False}).result()
    assert results.status.tolist() == ["finished"]


@pytest.mark.parametrize(
    ("learner", "wanted", "taken"),
    [("logreg", "auto", "cpu"), ("mlp", "auto", "auto"), ("logreg", "cuda", "cuda")],
)
def test_a_run_looks_for_a_card_only_to_use_it_and_reads_the_vectors_that_a_card_made(
    cli, word_model, monkeypatch, learner, wanted, taken
):
    def carry_out(plan, count):
        monkeypatch.setattr(components, "chosen_precision", lambda wanted, device: "float32")
        execution.execute(plan.folders[0])
        return {}

    asked = []
    monkeypatch.setenv("ALSWEEP_CACHE", "cache")
    monkeypatch.setattr(on_cores, "carry_out", carry_out)
    for module in (on_cores, components):
        monkeypatch.setattr(module, "chosen_device", lambda wanted: asked.append(wanted) or "cpu")
    monkeypatch.setattr(components, "chosen_precision", lambda wanted, device: "bfloat16")
    encoding = f"encoding=minilm encoding.model={word_model}"
    cli(f"{DOCUMENTS} {encoding} learner={learner} device={wanted} full_data=false")
    assert asked[-2:] == [wanted, taken], "first to encode, and then for the run"
    assert find_runs(Path("multirun/default"))[0].summary()["precision"] == "bfloat16"
    assert len(list(Path("cache").glob("*/items/*"))) == 1
