import shutil

import pytest

from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, plan

REPLAY = f"{DOCUMENTS} strategy=replay strategy.source=multirun/default encoding=hashing"


@pytest.mark.slow
def test_another_encoding_is_trained_on_each_seeds_queries_and_compared(cli, here):
    cli(f"{DOCUMENTS} budget=prefix oracle=abstaining strategy=random,static_aal -m seed=0-1")
    replay = f"{REPLAY} budget=prefix oracle=abstaining"
    assert "strategy.of=" in cli(replay, status=2)
    replay += " strategy.of=static_aal"
    assert "only for: 0, 1" in cli(f"{replay} seed=2", status=2)
    assert "another corpus or split" in cli(f"{replay} data.split_seed=1", status=2)
    assert "do not fit this budget" in cli(f"{replay} budget.batch=5", status=2)

    cli(f"{replay} budget.episodes=9 -m seed=0-1")
    runs = {
        (r.summary()["choices"]["strategy"], r.summary()["seed"]): r
        for r in find_runs(here / "multirun/default")
    }
    for seed in (0, 1):
        source, copy = (runs[name, seed].episodes() for name in ("static_aal", "replay"))
        assert [line["queries"] for line in copy] == [line["queries"] for line in source]
        assert copy[-1]["test"] != source[-1]["test"]
        assert runs["replay", seed].summary()["ended"] == "strategy"
    assert "replay" in cli("report --baseline static_aal")

    shutil.copytree("multirun/default", "moved")
    assert plan(f"{replay} strategy.source=moved").runs[0].folder.id == runs["replay", 0].id
