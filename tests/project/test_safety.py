"""No answer is lost and no item goes out twice, whatever happens to a command."""

import itertools
import os
import shutil
from pathlib import Path

import pytest

from alsweep.project import watching
from alsweep.project.folder import ProjectFolder
from alsweep.project.steps import advance
from tests.helpers import start, wait_for
from tests.project.playing import (
    SMALL,
    answer,
    asked,
    batches,
    documents,
    exported,
    fill,
    journal,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(40)
NEW = f"project new p data.path=texts.txt {SMALL} budget.total=20"


class Killed(BaseException):
    pass


def is_killed(cli, capsys, command, at_write):
    """Each lasting write ends in fsync. None gets through from this one on, as after a kill."""
    writes = itertools.count()

    def fsync(_):
        if next(writes) >= at_write:
            raise Killed

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        try:
            cli(command)
        except Killed:
            capsys.readouterr()
            return True
    return False


def outcome(cli):
    lines = [(line["queries"], line["cost"]) for line in journal("p")]
    return lines, asked("p"), status(cli, "p")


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
        assert status(cli, "p")["labelled"] == 8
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
    assert (len(journal("p")), len(asked("p")), len(set(asked("p")))) == (1, 16, 16)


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
    folder = ProjectFolder(here / "p")
    step = advance(folder)
    monkeypatch.setattr(watching, "sleep", lambda _: next(meanwhile)())
    (last,) = watching.further_steps(folder, step)
    assert (last.status.state, last.status.labelled) == ("done", 8)
    assert caplog.text.count("Still watching") == 1


def test_watch_fits_when_people_pause_or_finish_and_not_after_each_answer(cli, here, monkeypatch):
    write_texts("texts.txt", TRUTH)
    cli(NEW)
    looks, texts, pause = [], asked("p"), watching.LOOKS_IN_A_PAUSE
    arriving = iter([*texts[:3], *[None] * (pause + 5), *texts[3:]])

    def sleep(_):
        looks.append(text := next(arriving))
        answer("p", {text: TRUTH.get(text)})

    monkeypatch.setattr(watching, "sleep", sleep)
    steps = watching.further_steps(ProjectFolder(here / "p"), advance(ProjectFolder(here / "p")))
    assert "5 of 8 items" in next(steps).status.message and len(looks) == 3 + pause
    assert next(steps).status.labelled == 8 and looks[-1] == texts[-1]
