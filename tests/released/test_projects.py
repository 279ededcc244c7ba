"""Projects that a release stored must go on, with all their labels."""

import json
import shutil
from pathlib import Path

import pytest

import alsweep
from alsweep.storage.migrations import projects
from tests.project.playing import all_rows, asked, history, status
from tests.released.make import answer_batches, first_word
from tests.released.test_sweeps import labelled_texts

PROJECTS = ["team", "sets", "apostrophes", "own", "gold", "escalated"]
COUNTS = ["state", "pool", "labelled", "existing", "model_labelled", "skipped", "spent", "price"]


@pytest.mark.parametrize("name", PROJECTS)
@pytest.mark.slow
def test_a_project_opens_with_its_labels_and_its_model(name, released, cli):
    released("249f443", name)
    project = f"projects/{name}"
    then = json.loads(Path(project, "status.json").read_text())
    originals = {file.name: file.read_bytes() for file in Path(project).rglob("*.json*")}
    now = set(map(repr, labelled_texts(cli(f"export {project}"))))
    before = set(map(repr, labelled_texts(Path(f"expected/{project}.jsonl").read_text())))
    # Answers in the open batch did not count until it was complete.
    assert now >= before and len(now) - len(before) == 4 * (name == "team")
    if name != "team":
        assert {key: status(cli, project)[key] for key in COUNTS} == {
            key: then[key] for key in COUNTS
        }
    assert {file.name: file.read_bytes() for file in Path(project).rglob("*.json*")} == originals
    cli(f"save {project} -o model")
    assert cli("predict model pool.txt").count("confidence") >= 30


@pytest.mark.parametrize("name", PROJECTS[:4])
def test_a_project_goes_on_with_its_open_batch(name, released, cli):
    released("249f443", name)
    sent = asked(project := f"projects/{name}")
    cli(f"project next {project}")
    assert asked(project) == sent
    for file in Path(project).glob("labels/batch-001*"):
        shutil.move(file, ".")
    answer_batches(project)
    cli(f"project next {project}")
    standing = status(cli, project)
    assert standing["labelled"] + standing["skipped"] - standing["existing"] == 20
    assert len(set(asked(project)) | set(sent)) == 30


def test_every_opinion_is_kept_and_the_rows_get_their_columns(released, cli):
    released("249f443", "team")
    then = json.loads(Path("projects/team/status.json").read_text())
    ledger = json.loads(Path("projects/team/labels/kept/ledger.json").read_text())
    cli("project next projects/team")
    entries = [entry for entry in history("projects/team") if entry.role != "existing"]
    assert len(entries) == sum(map(len, ledger["opinions"].values()))
    now = status(cli, "projects/team")
    assert now["agreement"] == then["agreement"]
    assert [row["why"] for row in now["review"]] == [row["why"] for row in then["review"]] != []
    rows = all_rows(cli, "projects/team")
    assert [(row["id"], row["shelf"]) for row in rows[:60]] == [
        (f"R{n}", str(n % 3)) for n in range(60)
    ]
    assert rows[60]["label"] == rows[10]["label"]


def test_spans_become_what_people_marked_in_their_files(released, cli):
    released("249f443", "apostrophes")
    cli("project next projects/apostrophes")
    rows = [json.loads(line) for line in cli("export projects/apostrophes").splitlines()]
    assert any("'" in row["text"] for row in rows)
    assert all(row["spans"] == first_word(row["text"]) for row in rows)


def test_a_migration_that_is_cut_short_harms_nothing(released, cli, monkeypatch):
    released("249f443", "team")
    before = {file: file.read_bytes() for file in Path("projects").rglob("*") if file.is_file()}
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(projects._Ledger, "take_in", lambda *_: 1 / 0)
        alsweep.open_project("projects/team")
    assert {
        file: file.read_bytes() for file in Path("projects").rglob("*") if file.is_file()
    } == before
    assert alsweep.open_project("projects/team").status()["labelled"] == 17
