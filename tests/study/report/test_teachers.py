from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

import alsweep
from alsweep.data.demo import DemoDocuments
from alsweep.storage.annotator_marks import read_marks, store_marks
from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, write
from tests.oracles.annotators import digit_of
from tests.study.report.sweeps import findings_of, query, verdict_of, write_predicted

LABELS, GOLD = ("pro", "con"), np.arange(400) % 2
SIGNED = [[query(receipts=[{"by": "m", "is_model": True}])]]
SCRIPTED = f"{DOCUMENTS} oracle=scripted oracle.wrong=2 oracle.silent=9 full_data=false"


def with_errors(places):
    return np.where(np.isin(np.arange(len(GOLD)), places), 1 - GOLD, GOLD)


def write_lessons(sweep, student, teacher, split, **choices):
    """Every seed gives the same, so that all doubt is from the items."""
    name = "i" if split == "test" else "other"
    items = [
        {"id": f"{name}{n}", "gold": [LABELS[GOLD[n]]], "said": [LABELS[said]]}
        for n, said in enumerate(teacher)
    ]
    for seed in range(3):
        run = write_predicted(sweep, seed, GOLD, [student], batches=SIGNED, **choices)
        store_marks(run, [{"by": "m", "split": split, "items": items[::-1]}])
    return findings_of(sweep, metric="accuracy").teachings[0]


def test_on_test_items_both_are_scored_on_the_same_ones_and_paired(tmp_path):
    student, teacher = with_errors([*range(30), *range(200, 400)]), with_errors(range(45))[:200]
    teaching = write_lessons(tmp_path, student, teacher, "test")
    gains = (student == GOLD)[:200].astype(int) - (teacher == GOLD[:200])
    assert teaching.lead.mean == pytest.approx(gains.mean())
    assert teaching.lead.item_variance == pytest.approx(gains.var(ddof=1) / 200)
    assert "beats its teacher, m: 85.0 against 77.5" in verdict_of(tmp_path, metric="accuracy")


def test_on_pool_items_the_doubts_of_two_samples_add_up(tmp_path):
    student, teacher = with_errors(range(60)), with_errors(range(45))[:200]
    teaching = write_lessons(tmp_path, student, teacher, "pool")
    hits = (student == GOLD, teacher == GOLD[:200])
    assert teaching.lead.item_variance == pytest.approx(sum(h.var(ddof=1) / len(h) for h in hits))
    assert teaching.lead.mean == pytest.approx(0.075)


def test_items_that_a_strategy_chose_give_no_verdict(tmp_path):
    teaching = write_lessons(tmp_path, GOLD, with_errors(range(200)), "pool", strategy="margin")
    assert teaching.verdict == "inconclusive"
    assert "is not tested against its teacher" in verdict_of(tmp_path)


@pytest.mark.slow
def test_a_real_sweep_reports_agreement_by_label_and_takes_test_items_later(cli):
    write("conf/oracle/scripted.yaml", "_target_: tests.oracles.annotators.Scripted")
    cli(SCRIPTED)
    (run,), corpus = find_runs(Path("multirun/default")), DemoDocuments(reserve=0.3).load()
    journal = run.journal.read_bytes()
    asked = [query["id"] for episode in run.episodes() for query in episode["queries"]]
    assert [mark["id"] for mark in read_marks(run)[0]["items"]] == asked

    cli(f"{SCRIPTED} oracle.test_items=1000")
    assert "model-labelled: 100% for" in verdict_of(Path("multirun/default"))
    assert run.journal.read_bytes() == journal
    items = [item for item in corpus.splits["test"] if digit_of(item) != 9]
    gold = np.array([corpus.labels.index(item.labels[0]) for item in items])
    said = gold ^ np.array([digit_of(item) < 2 for item in items])
    table = alsweep.compare()["annotators"]
    assert table["items"].tolist() == ["test", "test"]
    expected = precision_recall_fscore_support(gold, said)
    assert (
        pytest.approx(np.array(expected))
        == table[["precision", "recall", "f1", "count"]].to_numpy().T
    )
    assert "needs a test set" in cli(f"{SCRIPTED} data.test=0 oracle.test_items=5", status=2)
