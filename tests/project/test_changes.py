"""What changes while a project runs is taken in, and nothing is asked again."""

import json
from pathlib import Path

import pytest

from tests.helpers import write
from tests.project.playing import (
    OTHER,
    SMALL,
    all_rows,
    answer,
    asked,
    batches,
    documents,
    exported,
    fill,
    label_sets,
    play,
    rows_of,
    sentences,
    spans_in,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(30)


@pytest.fixture
def under_way(cli):
    """One batch is in, and the second is out."""
    write_texts("texts.txt", TRUTH)
    cli(f"project new p data.path=texts.txt {SMALL} budget.total=12")
    answer("p", TRUTH)
    cli("project next p")


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_a_larger_total_goes_on_from_a_finished_project(cli, under_way):
    assert play(cli, "p", TRUTH)["labelled"] == 12
    cli("project next p budget.total=15")
    assert play(cli, "p", TRUTH)["labelled"] == 15
    assert len(set(asked("p"))) == len(asked("p")) == 15


def test_a_corrected_label_reaches_the_model_even_when_done(cli, under_way):
    play(cli, "p", TRUTH)
    write_texts("new.txt", ["soup bread rice"])
    assert json.loads(cli("predict p new.txt"))["label"] == "food"
    flipped = {text: OTHER[TRUTH[text]] for text in asked("p")}
    for file in batches("p"):
        fill(file, flipped)
    assert "changed from" in cli("project next p")
    assert exported(cli, "p") == flipped
    assert json.loads(cli("predict p new.txt"))["label"] == "sport"
    assert (status(cli, "p")["state"], len(asked("p"))) == ("done", 12)


def test_a_label_that_becomes_a_skip_leaves_the_counts(cli, under_way):
    fill(batches("p")[0], {asked("p")[0]: "skip"})
    cli("project next p")
    assert [status(cli, "p")[key] for key in ("labelled", "skipped", "spent")] == [7, 1, 8]


def test_a_new_label_can_answer_the_open_batch(cli, under_way):
    odd_one = asked("p")[-1]
    answer("p", TRUTH | {odd_one: "art"})
    assert "'art' is not a label" in cli("project next p", status=2)
    cli("project next p 'data.labels=[art]' 'data.label_names={art: painting}'")
    assert exported(cli, "p") == {text: TRUTH[text] for text in asked("p")} | {odd_one: "art"}
    cli("project next p 'data.labels=[food,sport]'")
    assert status(cli, "p")["labels"] == ["food", "sport", "art"]


@pytest.mark.slow
def test_a_new_kind_of_span_can_be_marked(cli):
    truth = sentences(12)
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt data.task=tagging {SMALL} budget.total=8")
    answer("p", truth | {asked("p")[0]: [[0, asked("p")[0].index(" "), "art"]]})
    cli("project next p 'data.labels=[food,sport,art]'")
    assert spans_in(cli, "p")[asked("p")[0]][0][2] == "art"


@pytest.mark.parametrize("how", ["appended", "apart", "together"])
@pytest.mark.slow
def test_more_text_joins_the_pool_once(cli, under_way, how):
    more, before = documents(10, seed=1), asked("p")
    file = "texts.txt" if how == "appended" else "more.txt"
    write_texts(file, more if how == "apart" else more | TRUTH)
    named = "" if how == "appended" else f"data.path={file}"
    assert "10 new texts" in cli(f"project next p {named} budget.total=99 budget.batch=30")
    assert asked("p") == before
    assert play(cli, "p", TRUTH | more)["labelled"] == 40
    assert sorted(asked("p")) == sorted(TRUTH | more)


def test_the_settings_file_can_be_edited(cli, under_way):
    more = write_texts("more.txt", documents(10, seed=1)).absolute()
    with Path("p/settings.txt").open("a") as settings:
        settings.write(f"data.path={more}\r\n  budget.total=30\n\n")
    assert "10 new texts" in cli("project next p")
    assert status(cli, "p")["total"] == 30


def test_another_file_under_the_old_name_is_not_taken_unasked(cli, under_way):
    write_texts("texts.txt", documents(10, seed=1))
    assert "none of the project's texts" in cli("project next p")
    assert status(cli, "p")["pool"] == 30


def test_existing_labels_are_free_and_never_asked(cli):
    old = dict(list(TRUTH.items())[:10]) | documents(4, seed=1)
    write_table("old.csv", old.items(), header=("body", "verdict"))
    write_texts("texts.txt", TRUTH)
    columns = "data.text_column=body data.label_column=verdict"
    cli(f"project new p 'data.path=[old.csv,texts.txt]' {columns} encoding=hashing budget.total=6")
    last = play(cli, "p", TRUTH)
    assert (last["labelled"], last["existing"], last["spent"], last["pool"]) == (20, 14, 6, 34)
    assert not old.keys() & asked("p")
    assert exported(cli, "p").items() >= old.items()
    write_texts("more.txt", documents(3, seed=2))
    assert "3 new texts" in cli("project next p data.path=more.txt")


def test_existing_labels_may_come_later_and_people_overrule_them(cli, under_way):
    answered, is_open = asked("p")[0], asked("p")[-1]
    unasked = next(text for text in TRUTH if text not in asked("p"))
    late = {answered: OTHER[TRUTH[answered]], is_open: TRUTH[is_open], unasked: TRUTH[unasked]}
    write_table("late.csv", late.items())
    printed = cli("project next p data.path=late.csv")
    assert "To review: 1 item" in printed
    assert "3 of 4 items need a label" in printed
    assert exported(cli, "p") == {text: TRUTH[text] for text in [*asked("p")[:8], is_open, unasked]}

    write_table("late.csv", (late | {unasked: OTHER[TRUTH[unasked]]}).items())
    cli("project next p")
    assert exported(cli, "p")[unasked] == OTHER[TRUTH[unasked]]


@pytest.mark.slow
def test_a_file_that_is_labelled_in_full_is_done_at_once(cli):
    write_table(
        "all.csv", [(n, *row) for n, row in enumerate(TRUTH.items())], ("id", "text", "label")
    )
    assert "give `next` data.path=FILE" in cli("project new p data.path=all.csv encoding=hashing")
    assert [row["id"] for row in all_rows(cli, "p")] == list(map(str, range(30)))
    more = documents(3, seed=1)
    write_table("more.csv", enumerate(more), ("id", "text"))
    cli("project next p data.path=more.csv")
    assert play(cli, "p", more)["labelled"] == 33
    assert exported(cli, "p") == TRUTH | more


@pytest.mark.slow
def test_a_dev_set_is_drawn_from_the_existing_labels(cli):
    write_table("part.csv", [*TRUTH.items(), *((text, "") for text in documents(9, seed=1))])
    cli("project new p data.path=part.csv encoding=hashing data.dev=0.2 stop=target")
    assert (status(cli, "p")["existing"], status(cli, "p")["pool"]) == (24, 33)
    assert status(cli, "p")["scores"]["dev"]["accuracy"] > 0.5


def test_a_blank_cell_is_not_taken_for_an_empty_set_of_labels(cli):
    truth = label_sets(20)
    write_table("part.csv", [(text, ";".join(labels)) for text, labels in truth.items()])
    printed = cli("project new p data.path=part.csv data.task=multilabel encoding=hashing")
    assert "counts as not yet labelled" in printed
    assert sorted(asked("p")) == sorted(text for text, labels in truth.items() if not labels)


def test_a_text_with_two_labels_goes_to_review(cli):
    text = next(iter(TRUTH))
    write_table("all.csv", [*TRUTH.items(), (text, OTHER[TRUTH[text]])])
    cli("project new p data.path=all.csv encoding=hashing")
    assert (
        status(cli, "p")["review"][0]["why"]
        == f"all.csv: {TRUTH[text]} | all.csv: {OTHER[TRUTH[text]]}"
    )


def test_another_learner_keeps_the_labels_and_the_open_batch(cli, under_way):
    before = rows_of(batches("p")[-1])
    cli("project next p learner=logreg learner.C=3 strategy=margin")
    assert (rows_of(batches("p")[-1]), status(cli, "p")["labelled"]) == (before, 8)
    assert "add '~learner.C'" in cli("project next p learner=kernel_ridge", status=2)
    cli("project next p learner=kernel_ridge ~learner.C")
    assert "learner.C" not in Path("p/settings.txt").read_text()


@pytest.mark.slow
def test_a_stop_rule_can_be_lifted(cli):
    write_texts("texts.txt", TRUTH)
    rule = "stop=uncertainty stop.below=1 stop.patience=1"
    cli(f"project new p data.path=texts.txt {SMALL} {rule}")
    assert "stop rule" in play(cli, "p", TRUTH)["message"]
    assert "Waiting" in cli("project next p stop=never ~stop.below ~stop.patience")


def test_a_refused_change_is_not_remembered(cli, under_way):
    write("bad.csv", "text,label\nsome text,drink\n")
    before = contents("p")
    for change, cause in {
        "seed=1": "cannot change its seed",
        "strategy.audit=0.5": "cannot change its strategy.audit",
        "budget=tokens": "cannot change its budget",
        "data.task=tagging": "Start a new one",
        "data.text_column=body": "together with data.path",
        "data.path=bad.csv": "'drink' is not in data.labels",
        "data.lables=x": "Did you mean 'data.labels'?",
        "'data.labels=[art]' learner.nothing=1": "no setting learner.nothing",
        "budget.total=-1": "budget.total",
        "fresh=true": "no setting fresh",
    }.items():
        assert cause in cli(f"project next p {change}", status=2)
        assert contents("p") == before
