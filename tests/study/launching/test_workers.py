from pathlib import Path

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
