import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.storage.records import crossings
from alsweep.storage.run_folder import RunFolder, find_runs
from tests.helpers import DOCUMENTS, TAGGING, outcomes

SWEEP = Path("multirun/default")


def test_the_files_keep_the_contract(cli, here):
    output = cli(f"{TAGGING} strategy=random,margin -m seed=0-1")
    assert "model-labelled" in output and "4 finished" in output and "2 paired seeds" in output
    assert [path.name for path in here.iterdir()] == ["multirun"]
    assert [path.name for path in SWEEP.parent.iterdir()] == ["default"]
    assert len(list(SWEEP.glob("shared/full-data-*.json"))) == 2, "one fit for each seed"

    for run in find_runs(SWEEP):
        visible = {path.name for path in run.path.glob("[!.]*")}
        journals = {"episodes.jsonl", "predictions.jsonl"}
        assert visible == {"config.yaml", "summary.json", "run.log", *journals}
        summary, lines = (
            run.summary(),
            [json.loads(line) for line in run.journal.read_text().splitlines()],
        )
        assert (summary["format"], summary["status"], summary["threads"]) == (1, "finished", 1)
        assert list(summary["choices"]) == [
            "data",
            "learner",
            "encoding",
            "warm_start",
            "strategy",
            "oracle",
            "budget",
            "stop",
        ]
        assert [(line["episode"], line["labeled"], line["cost"]) for line in lines] == [
            (0, 32, 32), (1, 64, 64), (2, 96, 96),
        ]  # fmt: skip
        assert all(len(query["answer"]) == query["length"] for query in lines[0]["queries"])
        for split, needed in summary["samples_to"].items():
            for level, samples in needed.items():
                goal = summary["full_data"][split]["f1"] * int(level) / 100
                assert samples == next(
                    (x["labeled"] for x in lines if x[split]["f1"] >= goal), None
                )


def test_only_what_is_new_is_run_and_a_continued_run_equals_a_long_one(cli):
    command = f"{DOCUMENTS} strategy=margin"
    cli(f"{command} full_data=false")
    (run,) = find_runs(SWEEP)
    first = run.journal.read_bytes()
    assert "1 finished already" in cli(f"{command} budget.episodes=2 full_data=false")
    assert "3 to run" in cli(f"plan {command} budget.episodes=5 -m seed=0-2")
    assert "Estimated time" in cli(f"plan {command} seed=1")

    cli(f"{command} budget.episodes=5 -m seed=0-1")
    assert run.journal.read_bytes().startswith(first) and len(run.episodes()) == 5
    cli(f"{command} budget.episodes=5 -m seed=0-1 name=at_once")
    assert outcomes(SWEEP) == outcomes("multirun/at_once")

    cli(f"{command} fresh=true")
    assert len(run.episodes()) == 3 and run.journal.read_bytes() != first


@given(st.integers(0, 60))
def test_a_journal_cut_anywhere_gives_its_whole_lines_and_can_be_continued(tmp_path_factory, cut):
    run = RunFolder(tmp_path_factory.mktemp("run"))
    lines = [{"episode": number} for number in range(3)]
    for line in lines:
        run.append(line)
    run.journal.write_bytes(kept := run.journal.read_bytes()[:cut])
    assert run.episodes() == lines[: kept.count(b"\n")]
    run.append({"episode": 9})
    assert run.episodes() == [*lines[: kept.count(b"\n")], {"episode": 9}]


def test_a_score_equal_to_the_full_data_score_reaches_100_percent():
    history = [{"episode": n, "dev": {"f1": f1}} for n, f1 in enumerate([0.1, 0.55, 0.5, 0.57])]
    reached = crossings(history, {"dev": {"f1": 0.57}, "test": None})
    assert {level: at["episode"] for level, at in reached["dev"].items()} == {
        "90": 1,
        "95": 1,
        "99": 3,
        "100": 3,
    }


@pytest.mark.parametrize("command", ["status", "report", "sync"])
def test_stored_results_of_format_1_open_without_their_corpus(cli, command):
    shutil.copytree(Path(__file__).parent / "format1", "old/sweep")
    expected = {
        "status": "4 finished",
        "report": "2 paired seeds",
        "sync": "4 runs up to date",
    }
    assert expected[command] in cli(f"{command} old/sweep")
