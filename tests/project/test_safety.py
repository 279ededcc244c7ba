"""No answer is lost and no item goes out twice, whatever happens to a command."""

import itertools
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import alsweep
from alsweep.project import steps
from alsweep.storage.database import Database
from tests.helpers import start, wait_for
from tests.project.playing import (
    SMALL,
    answer,
    asked,
    batches,
    documents,
    exported,
    fill,
    history,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(40)
NEW = f"project new p data.path=texts.txt {SMALL} budget.total=20"


CHANGES = ("INSERT", "UPDATE", "REPLACE", "DELETE")


class Killed(BaseException):
    pass


def is_killed(cli, capsys, command, at_write):
    """A lasting write is an fsync or a commit. None gets through from this one on."""
    writes, sql = itertools.count(), Database.sql

    def write(*_):
        if next(writes) >= at_write:
            raise Killed

    def sql_or_die(store, statement, *values):
        is_alone = not store._connection.in_transaction and statement.startswith(CHANGES)
        if statement == "COMMIT" or is_alone:
            write()
        return sql(store, statement, *values)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", write)
        patch.setattr(Database, "sql", sql_or_die)
        try:
            cli(command)
        except Killed:
            capsys.readouterr()
            return True
    return False


def outcome(cli):
    entries = [(entry.item, entry.marks, entry.by, entry.draw) for entry in history("p")]
    return entries, sorted(asked("p")), status(cli, "p")


@pytest.mark.slow
def test_new_can_be_killed_at_every_write(cli, capsys):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    unbroken = outcome(cli)
    for write in itertools.count():
        shutil.rmtree("p")
        if not is_killed(cli, capsys, NEW, write):
            break
        cli(NEW)
        assert outcome(cli) == unbroken
    assert write > 5


@pytest.mark.slow
def test_next_can_be_killed_at_every_write_of_a_change(cli, capsys):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    answer("p", TRUTH)
    cli("project next p")
    answer("p", TRUTH)
    fill(batches("p")[0], {asked("p")[0]: "skip"})
    write_table("more.csv", documents(6, ("art", "food"), seed=1).items())
    shutil.copytree("p", "before")
    change = "project next p data.path=more.csv 'data.labels=[food,sport,art]' budget.total=30"
    cli(change)
    unbroken = outcome(cli)
    for write in itertools.count():
        shutil.rmtree("p")
        shutil.copytree("before", "p")
        if not is_killed(cli, capsys, change, write):
            break
        assert status(cli, "p")["labelled"] >= 8
        cli("project next p" if "more.csv" in Path("p/settings.txt").read_text() else change)
        assert outcome(cli) == unbroken
    assert write > 8


@pytest.mark.slow
def test_commands_at_once_send_one_batch(cli):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    answer("p", TRUTH)
    for process in [start("project next p") for _ in range(2)]:
        assert "Labelled: 8 of 40" in process.communicate()[0]
    assert (len(history("p")), len(asked("p")), len(set(asked("p")))) == (8, 16, 16)


@pytest.mark.slow
def test_watch_goes_on_by_itself_until_done(cli):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    with start("project next p --watch") as watcher:
        try:
            for count in (1, 2, 3):
                wait_for(lambda count=count: len(batches("p")) == count)
                answer("p", TRUTH)
            printed = watcher.communicate(timeout=120)[0]
        finally:
            watcher.kill()
    assert (watcher.returncode, status(cli, "p")["state"]) == (0, "done"), printed
    assert exported(cli, "p") == {text: TRUTH[text] for text in asked("p")}


def test_watch_outlasts_a_mistyped_label_and_sees_a_new_one(cli, here, monkeypatch, caplog):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    meanwhile = iter(
        [
            lambda: answer("p", TRUTH | {asked("p")[0]: "art"}),
            lambda: None,
            lambda: cli("project next p 'data.labels=[food,sport,art]' budget.total=8"),
        ]
    )
    monkeypatch.setattr(steps, "sleep", lambda _: next(meanwhile)())
    (last,) = steps.further_steps(alsweep.open_project("p"))
    assert (last.state, last.labelled) == ("done", 8)
    assert caplog.text.count("Still watching") == 1


def test_watch_fits_when_people_pause_or_finish_and_not_after_each_answer(cli, here, monkeypatch):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    looks, texts, pause = [], asked("p"), steps.LOOKS_IN_A_PAUSE
    arriving = iter([*texts[:3], *[None] * (pause + 5), *texts[3:]])

    def sleep(_):
        looks.append(text := next(arriving))
        answer("p", {text: TRUTH.get(text)})

    monkeypatch.setattr(steps, "sleep", sleep)
    watched = steps.further_steps(alsweep.open_project("p"))
    assert "5 of 8 items" in next(watched).message and len(looks) == 3 + pause
    assert next(watched).labelled == 8 and looks[-1] == texts[-1]


@pytest.mark.parametrize("command", ["project next p", "project status p", "export p"])
@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (lambda content: content[: len(content) // 2], "is damaged"),
        (lambda content: b"", "is damaged"),
        (lambda content: content[:4096] + b"x" * (len(content) - 4096), "is damaged"),
        (lambda content: content[:63] + b"\x09" + content[64:], "newer alsweep"),
        (lambda content: None, "is missing"),
    ],
)
def test_a_store_that_cannot_be_read_is_named_and_left_alone(cli, command, harm, cause):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    store = Path("p/project.db")
    if (harmed := harm(store.read_bytes())) is None:
        store.unlink()
    else:
        store.write_bytes(harmed)
    assert cause in cli(command, status=2)
    assert (store.read_bytes() if store.exists() else None) == harmed


def test_a_full_disk_is_named_and_nothing_is_lost(cli):
    truth = documents(400)
    write_texts("texts.txt", truth)
    cli(NEW)
    project = alsweep.open_project("p")
    labels = {project.store.id_of(text.item): truth[text.text] for text in project.store.texts()}
    project.tell(dict([labels.popitem()]))
    project.store.sql("PRAGMA max_page_count = 1")  # which leaves it the pages that it has
    with pytest.raises(alsweep.InputError, match="disk is not full"):
        project.tell(labels)
    assert project.status()["labelled"] == status(cli, "p")["labelled"] == 1
    alsweep.open_project("p").tell(labels)
    assert project.status()["labelled"] == 400


def test_the_history_cannot_be_rewritten(cli):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    answer("p", TRUTH)
    cli("project next p")
    with closing(sqlite3.connect("p/project.db")) as connection:
        for statement in ("DELETE FROM history", "UPDATE history SET marks = NULL"):
            with pytest.raises(sqlite3.IntegrityError, match="append-only"):
                connection.execute(statement)
