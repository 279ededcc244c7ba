"""From a file to a project, and back to the same project the next time."""

import shutil
import socket
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from alsweep.composing.grammar import values_of
from alsweep.project.screen.opening import Opening, _literal
from tests.helpers import write
from tests.project.playing import LABELS, documents, write_table, write_texts

TRUTH = documents(12)
SETTINGS = ["data.labels=[food,sport]", "encoding=hashing"]


def labels_after(path, overrides=SETTINGS):
    with closing(Opening(path, overrides).project()) as project:
        return project.folder.path.name, project.store.scheme.names


def test_the_page_asks_what_the_file_does_not_say_and_a_refused_answer_leaves_nothing(serve, here):
    rows = [
        (text, text[::-1], label if n < 6 else "") for n, (text, label) in enumerate(TRUTH.items())
    ]
    write_table(file := here / "it's a, b (1).csv", rows, ("Front", "Back", "Kind"))
    owner, project = serve(file, "encoding=hashing")
    questions = owner("state")["questions"]
    assert project is None and (questions["rows"], questions["text_column"]) == (12, None)
    assert [column["values"] for column in questions["columns"]] == [[], [], ["food", "sport"]]
    assert "data.labels" in owner("next", status=409)["error"]
    odd = ["1.10", "null", "a, b", "${oc.env:HOME}", "l'été", "C:\\", "[x]"]
    answers = {"task": "classification", "text_column": "front", "label_column": "kind"}
    assert "'sport'" in owner("project", answers | {"labels": odd}, status=400)["error"]
    assert [path.name for path in here.iterdir()] == [file.name]
    owner("project", answers | {"labels": [*odd, "food", "sport"]})
    state = owner("state")
    assert [label["name"] for label in state["labels"]] == [*odd, "food", "sport"]
    assert state["labelled"] == 6 and owner("next")["items"][0]["text"] in TRUTH
    assert labels_after(file, [])[1] == [*odd, "food", "sport"]


@given(st.text("a'\"\\${},=é ", min_size=1))
def test_what_is_typed_on_the_page_means_nothing_to_hydra(text):
    (value,) = values_of("key", _literal(text), [])
    assert OmegaConf.create({"key": value}).key == text


def test_a_file_with_some_labels_needs_no_questions(here):
    write_table(file := here / "a.csv", [*TRUTH.items(), ("more soup", "")])
    assert labels_after(file, ["encoding=hashing"]) == ("a-project", ["food", "sport"])


def test_the_same_command_reopens_the_project_also_after_a_renaming_or_a_move(here, cli):
    write_table(file := here / "in/texts.csv", [(text,) for text in TRUTH], ["body"])
    settings = [*SETTINGS, "data.text_column=body"]
    labels_after(file, settings)
    cli("project relabel in/texts-project food=meal")
    assert labels_after(file, settings) == ("texts-project", ["meal", "sport"])
    assert labels_after(write_texts(here / "in/texts.txt", ["soup"]))[0] == "texts.txt-project"
    (here / "in").rename("moved")
    with closing(Opening(here / "moved/texts.csv", ["budget.total=3"]).project()) as project:
        assert (project.status()["pool"], project.status()["total"]) == (12, 3)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.csv", "does not exist"),
        ("empty.txt", "empty.txt"),
        (f"texts.txt {LABELS} budget.totl=3", "budget.total"),
        ("texts.txt data.lables=[a,b]", "data.labels"),
        ("texts.txt data.path=other.txt", "project new"),
        ("texts.txt --url label.example", "https://HOST"),
        ("texts.txt --port 70000", "--port"),
        ("texts.txt --port TAKEN", "in use"),
    ],
)
def test_a_bad_command_is_refused_before_anything_is_served_or_made(here, cli, arguments, cause):
    write_texts("texts.txt", TRUTH)
    write("empty.txt", "")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = arguments.replace("TAKEN", str(taken.getsockname()[1]))
        assert cause in cli(f"label {arguments} --no-browser", status=2)
    assert not list(here.glob("*-project"))


def test_someone_elses_code_is_not_imported_without_trust(here, cli, monkeypatch):
    labels_after(write_texts(here / "texts.txt", TRUTH))
    theirs = shutil.copytree("texts-project", here / "theirs")
    write(theirs / "conf/strategy/own.yaml", "_target_: their_code.Own\n")
    write(
        theirs / "their_code.py",
        "from alsweep.strategies.random import Random\nclass Own(Random): ...",
    )
    with (theirs / "settings.txt").open("a") as settings:
        settings.write("strategy=own\n--config-dir=conf\n")
    assert "--trust" in cli("label theirs --no-browser", status=2)
    assert "their_code" not in sys.modules
    monkeypatch.setattr("alsweep.cli.screen.run", lambda screen, *_: None)
    monkeypatch.setattr("alsweep.cli.screen.Screen.serve", lambda _, project: project.close())
    monkeypatch.setattr("alsweep.cli.screen.signal.signal", lambda *_: None)
    cli("label theirs --trust --no-browser")
    cli("label theirs --no-browser")
