"""A notebook that owns the loop."""

import json

import pytest

import alsweep
from tests.project.playing import (
    OTHER,
    SMALL,
    TRUTHS,
    answer,
    asked,
    documents,
    exported,
    history,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(40)


def opened(cli, truth=TRUTH, settings=""):
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt {SMALL} {settings}")
    return alsweep.open_project("p")


def told(project, count, truth=TRUTH, annotator="a1"):
    batch = project.ask(count, annotator=annotator)
    project.tell(dict(zip(batch["id"], map(truth.get, batch["text"]), strict=True)), annotator)
    return list(batch["text"])


@pytest.mark.parametrize("task", TRUTHS)
def test_the_loop_ends_with_the_budget_and_asks_nothing_twice(cli, task):
    truth = TRUTHS[task](40)
    project, texts = opened(cli, truth, f"data.task={task} budget.total=30"), []
    while batch := told(project, 5, truth):
        texts += batch
    assert len(set(texts)) == len(texts) == 30
    assert set(texts[-8:]) == set(asked("p")), "the open batch is taken over last"
    assert project.status() == status(cli, "p") and project.status()["state"] == "done"
    rows = list(map(json.loads, cli("export p").splitlines()))
    assert all(row.get("spans", row.get("label")) == truth[row["text"]] for row in rows)


def test_people_on_different_channels_get_different_items(cli):
    project = opened(cli)
    first, second = (list(project.ask(6, annotator=name)["text"]) for name in ("a1", "a2"))
    assert list(project.ask(6, annotator="A1")["text"]) == first
    answer("p", TRUTH)
    cli("project next p")
    assert len({*first, *second, *asked("p")}) == 12 + len(asked("p")) >= 28


def test_an_item_that_both_channels_answer_has_two_opinions(cli):
    project = opened(cli, settings="budget.total=8")
    assert sorted(told(project, 20)) == sorted(asked("p"))
    answer("p", {text: OTHER[label] for text, label in TRUTH.items()})
    cli("project next p")
    assert len(project.status()["review"]) == 8


def test_an_item_that_is_left_open_returns_to_the_others(cli, monkeypatch):
    project = opened(cli)
    monkeypatch.setattr("alsweep.project.project.LEASE_SECONDS", 0)
    assert list(project.ask(3, "a1")["id"]) == list(project.ask(3, "a2")["id"])


def test_a_share_goes_to_a_second_person(cli):
    project = opened(cli, settings="oracle.overlap=0.5")
    first = told(project, 8)
    assert len(set(first) & set(told(project, 8, annotator="a2"))) == 4


@pytest.mark.parametrize(
    ("task", "wrong", "cause"),
    [
        ("classification", "fod", "Did you mean 'food'"),
        ("classification", None, "is not a label"),
        ("classification", ["food", "sport"], "Give it one"),
        ("classification", [[0, 2, "food"]], "a label's name"),
        ("multilabel", ["food", "art"], "'art' is not a label"),
        ("tagging", "food", "a list of spans"),
        ("tagging", [[0, 999, "food"]], "covers no word"),
        ("tagging", [[0, 3, "food"], [2, 5, "sport"]], "two spans share"),
        ("tagging", [["0", 1.5, "food"]], "is not a span"),
    ],
)
def test_a_wrong_label_or_id_stores_nothing_of_the_call(cli, task, wrong, cause):
    project = opened(cli, settings=f"data.task={task}")
    first, second = project.ask(2)["id"]
    with pytest.raises(alsweep.InputError, match=cause):
        project.tell({first: "skip", second: wrong})
    with pytest.raises(alsweep.InputError, match="has the id 'nothing'"):
        project.tell({first: "skip", "nothing": "skip"})
    assert history("p") == [] and project.status()["skipped"] == 0


def test_the_history_says_who_gave_what_and_what_it_corrects(cli):
    project = opened(cli)
    (id,) = project.ask(1, "a1")["id"]
    for label in ("food", "food", "sport"):
        project.tell({id: label}, "a1")
    project.withdraw([id], "a1")
    said = [(e.marks, e.by, e.channel, e.action, e.revises) for e in history("p")]
    assert said == [
        (("food",), "a1", "python", "answer", None),
        (("sport",), "a1", "python", "answer", 1),
        (None, "a1", "python", "withdraw", 2),
    ]
    assert {e.draw for e in history("p")} < {"random", "strategy"} and all(
        e.time for e in history("p")
    )
    assert list(project.ask(1, "a2")["id"]) == [id]


def test_an_id_that_clashes_gets_a_suffix_and_is_exported_as_it_came(cli):
    texts = list(TRUTH)
    write_table("a.csv", enumerate(texts[:3]), ["id", "text"])
    write_table("b.csv", enumerate(texts[3:6]), ["id", "text"])
    cli(f"project new p 'data.path=[a.csv,b.csv]' {SMALL}")
    project = alsweep.open_project("p")
    assert sorted(project.ask(9)["id"]) == ["0", "0-2", "1", "1-2", "2", "2-2"]
    project.tell({0: "food", "0-2": "sport"})
    rows = map(json.loads, cli("export p").splitlines())
    assert [(row["id"], row["text"]) for row in rows] == [("0", texts[0]), ("0", texts[3])]


def test_labels_are_renamed_merged_and_restored(cli):
    truth = documents(40, ("food", "sport", "art"))
    project = opened(cli, truth, "'data.labels=[food,sport,art]'")
    before = {text: truth[text] for text in told(project, 12, truth)}

    cli("project relabel p food=sport sport=food")
    assert exported(cli, "p") == {text: OTHER.get(label, label) for text, label in before.items()}
    cli("project relabel p --undo")
    assert "are now: food, leisure" in cli("project relabel p sport=leisure art=leisure")
    answer("p", truth)  # the file that is out has the old names
    cli("project next p")
    assert set(exported(cli, "p").values()) == {"food", "leisure"}

    unclear = [text for text in asked("p")[:8] if truth[text] != "food"]
    assert f"{len(unclear)} items will be asked" in cli("project relabel p --undo")
    assert exported(cli, "p").items() >= before.items()
    assert sorted(told(project, len(unclear), truth)) == sorted(unclear)
    assert exported(cli, "p").items() <= truth.items()
    cli("project relabel p leisure=")
    assert project.status()["labels"] == ["food", "sport", "art"]


def test_a_label_is_split_by_asking_about_its_items_again(cli):
    opened(cli, settings="budget.total=8")
    answer("p", TRUTH)
    cli("project next p 'data.labels=[soup]'")
    finer = {text: "soup" if "soup" in text else label for text, label in TRUTH.items()}
    cli("project relabel p --ask-again food")
    cli("project next p")
    assert sorted(asked("p")[8:]) == sorted(t for t in asked("p")[:8] if TRUTH[t] == "food")
    answer("p", finer)
    assert "Done" in cli("project next p")
    assert exported(cli, "p").items() <= finer.items() and not status(cli, "p")["review"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fod=meal", "Did you mean 'food'"),
        ("food=sport", "too few labels"),
        ("food", "OLD=NEW"),
        ("--undo", "nothing to undo"),
        ("", "Give OLD=NEW"),
        ("--ask-again art", "not a label"),
    ],
)
def test_a_relabelling_that_makes_no_sense_is_refused(cli, words, cause):
    opened(cli)
    assert cause in cli(f"project relabel p {words}", status=2)
