"""A project from its first batch to its model, through the files."""

import shutil
from contextlib import closing
from statistics import fmean

import pytest

import alsweep
from alsweep.core.items import random_keys
from alsweep.project.folder import ProjectFolder
from alsweep.storage.run_folder import find_runs
from alsweep.strategies.audit import DEFAULT_SHARE
from tests.helpers import write
from tests.project.playing import (
    LABELS,
    SMALL,
    TRUTHS,
    answer,
    asked,
    batches,
    documents,
    exported,
    history,
    play,
    rows_of,
    status,
    write_texts,
)

STUDIO = "oracle=label_studio oracle.url=http://studio.invalid"


@pytest.mark.slow
@pytest.mark.parametrize("task", TRUTHS)
def test_raw_text_becomes_a_model_with_an_estimate(cli, here, task):
    truth, unseen = TRUTHS[task](300), TRUTHS[task](50, seed=1)
    write_texts("texts.txt", truth)
    budget = "budget.initial=90 budget.batch=90 budget.total=200"
    cli(f"project new p data.path=texts.txt data.task={task} {LABELS} {budget}")
    first = status(cli, "p")
    assert (first["state"], first["labelled"], first["estimate"]) == ("waiting", 0, None)

    last = play(cli, "p", truth)
    assert (last["state"], last["labelled"], len(batches("p"))) == ("done", 200, 3)
    assert len(set(asked("p"))) == len(asked("p")) == 200
    estimate = last["estimate"]
    assert 0.6 < estimate["low"] <= estimate["value"] <= estimate["high"] <= 1
    assert ("accuracy" in estimate["metric"]) == (task == "classification")
    assert last["forecast"]
    assert all(at["labels"] > 200 and at["low"] <= at["high"] for at in last["forecast"])
    assert "200" in (here / "p" / "status.html").read_text()

    cli("save p -o model")
    predicted = alsweep.load_model("model").predict(list(unseen))
    if task == "tagging":
        got = [[[s["start"], s["end"], s["label"]] for s in spans] for spans in predicted["spans"]]
    else:
        got = list(predicted["label"])
        assert exported(cli, "p").items() <= truth.items()
    assert fmean(said == true for said, true in zip(got, unseen.values(), strict=True)) > 0.85


@pytest.mark.slow
def test_a_project_asks_what_the_simulation_asks(cli, here):
    settings = "data=demo_documents encoding=hashing budget.total=50 strategy.audit=0.3"
    cli(f"{settings} recipe=auto full_data=false tracking.enabled=false")
    cli(f"project new p {settings} oracle=gold")
    (simulated,) = find_runs(here / "multirun" / "default")
    with closing(ProjectFolder.at("p").open_store()) as store:
        ids = [store.id_of(entry.item) for entry in history("p")]
    assert ids == [query["id"] for line in simulated.episodes() for query in line["queries"]]
    assert status(cli, "p")["scores"]["test"] == simulated.episodes()[-1]["test"]


def test_it_can_be_moved_and_outlives_its_file(cli, here, monkeypatch):
    truth = documents(40)
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt {SMALL} budget.total=20")
    answer("p", truth)
    cli("project next p")
    predicted = cli("predict p texts.txt")
    (here / "texts.txt").unlink()
    (here / "away").mkdir()
    shutil.move("p", "away/q r")
    monkeypatch.chdir("away")

    assert str(here / "away/q r/labels/batch-002.csv") in cli("project status 'q r'")
    assert len(exported(cli, "'q r'")) == 8
    write_texts("new.txt", truth)
    assert cli("predict 'q r' new.txt") == predicted
    answer("q r", truth)
    assert "Labelled: 16 of 40" in cli("project next 'q r'")
    assert not (here / "p").exists()


def test_the_answers_of_a_half_filled_batch_count_at_once(cli):
    truth = documents(30)
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt {SMALL}")
    answer("p", {text: truth[text] for text in asked("p")[:5]})
    assert "3 of 8 items need a label" in cli("project next p")
    assert len(batches("p")) == 1
    assert exported(cli, "p") == {text: truth[text] for text in asked("p")[:5]}
    assert sum(score["count"] for score in status(cli, "p")["label_scores"]) == 5

    cli("project next p --new-batch")
    assert set(asked("p")[5:8]) < set(asked("p")[8:])


def test_audit_items_go_out_without_a_suggestion(cli):
    truth = documents(40)
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt {SMALL} oracle.suggestions=true")
    answer("p", truth)
    cli("project next p")
    rows = rows_of(batches("p")[1])
    is_audit = list(random_keys((row["id"] for row in rows), seed=0) < DEFAULT_SHARE)
    assert [not row["suggestion"] for row in rows] == is_audit and len(set(is_audit)) == 2


@pytest.mark.slow
def test_options_of_ones_own_are_found_from_any_working_folder(cli, here, monkeypatch):
    write_texts("texts.txt", documents(20))
    write("conf/strategy/mine.yaml", "_target_: alsweep.strategies.random.Random\n")
    cli(f"project new p data.path=texts.txt {SMALL} strategy=mine oracle.folder=inbox")
    monkeypatch.chdir("p")
    assert str(here / "inbox" / "batch-001.csv") in cli("project next .")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("new p data.path=texts.txt", "'data.labels=[yes,no]'"),
        (f"new p {SMALL}", "add data.path="),
        (f"new p data.path=nowhere.txt {SMALL}", "nowhere.txt does not exist"),
        (f"new p data.path=texts.txt {SMALL} budget.totl=9", "budget.total"),
        (f"new p data.path=texts.txt {SMALL} data.lables=9", "data.labels"),
        (f"new p data.path=texts.txt {SMALL} seed=0-3", "a project is one run"),
        (f"new p data.path=texts.txt {SMALL} name=x", "no setting name"),
        (f"new p data.path=texts.txt {SMALL} launcher.wait=false", "no setting launcher.wait"),
        (f"new p data.path=texts.txt {SMALL} data.dev=0.1", "none has"),
        (f"new p data.path=texts.txt {SMALL} data.label_column=gold", "no column 'gold'"),
        (f"new p data.path=texts.txt {SMALL} --watch", "--watch is for"),
        (f"new data.path=texts.txt {SMALL}", "Name the folder first"),
        (f"new texts.txt data.path=texts.txt {SMALL}", "is a file"),
        (f"new p data.path=texts.txt {SMALL} oracle=label_studio", "Set oracle.url"),
        (f"new p data.path=texts.txt {SMALL} {STUDIO.replace('//', '//me:pw@')}", "no password"),
        (f"new p data.path=texts.txt {SMALL} {STUDIO}", "LABEL_STUDIO_API_KEY is not set"),
        ("next p", "p is no project"),
        ("status p --json", "p is no project"),
    ],
)
def test_a_refused_command_leaves_nothing(cli, here, monkeypatch, command, cause):
    monkeypatch.delenv("LABEL_STUDIO_API_KEY", raising=False)
    write_texts("texts.txt", documents(20))
    assert cause in cli(f"project {command}", status=2)
    assert [path.name for path in here.iterdir()] == ["texts.txt"]


def test_new_overwrites_nothing(cli):
    write_texts("texts.txt", documents(20))
    theirs = write("q/settings.txt", "mine")
    assert "in the way" in cli(f"project new q data.path=texts.txt {SMALL}", status=2)
    assert theirs.read_text() == "mine"
    cli(f"project new p data.path=texts.txt {SMALL}")
    assert "a project already" in cli(f"project new p data.path=texts.txt {SMALL}", status=2)
