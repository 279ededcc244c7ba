"""What annotation tools hand back. The files in `cases` are exports of Label Studio 1.23.2."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from tests.helpers import ROOT, write
from tests.project.playing import (
    OTHER,
    SMALL,
    answer,
    asked,
    documents,
    exported,
    status,
    write_table,
    write_texts,
)

CASES = ROOT / "tests/data/cases/label_studio"
NAMES = "data.task=tagging data.labels=[PER,LOC] learner=lin_crf learner.max_epochs=1"
TRUTH = documents(8)


def tasks_in(name):
    return json.loads((CASES / name).read_text())


def begin(cli, texts, settings=""):
    write("pool.json", [{"text": text} for text in texts])
    cli(f"project new p data.path=pool.json {SMALL} warm_start=random {settings}")


def tagged(cli):
    rows = map(json.loads, cli("export p").splitlines())
    return [
        word
        for row in rows
        for word, tag in zip(row["tokens"], row["tags"], strict=True)
        if tag == "B-PER"
    ]


@pytest.fixture
def sentences_out(cli):
    begin(cli, [task["data"]["text"] for task in tasks_in("ner-skipped-emoji.json")], NAMES)


def test_a_skipped_task_is_an_abstention(cli, sentences_out):
    shutil.copy(CASES / "ner-skipped-emoji.json", "p/labels")
    assert "7 of 8 items; 1 skipped" in cli("project next p")
    assert sorted(tagged(cli)) == ["Jordan", "José", "Mira", "Mira", "Tomas", "Tomas"]


def test_a_csv_export_lacks_the_skipped_task_and_has_both_annotators(cli, sentences_out):
    shutil.copy(CASES / "ner-two-annotators-disagree.csv", "p/labels")
    printed = cli("project next p")
    assert "1 of 8 items need a label" in printed and "leave out skipped tasks" in printed
    (doubt,) = status(cli, "p")["review"]
    assert doubt["why"] == "user 1: Jordan (PER), Paris (LOC) | user 2: Paris (LOC)"


@pytest.mark.slow
def test_neither_a_suggestion_nor_a_second_persons_skip_counts(cli):
    tasks = tasks_in(name := "ner-suggestions-two-annotators.json")
    begin(cli, [task["data"]["text"] for task in tasks], NAMES)
    shutil.copy(CASES / name, "p/labels")
    assert "Labelled: 8 of 8" in cli("project next p")
    assert sorted(tagged(cli)) == ["Hana", "Hana", "José", "Priya", "Priya"]
    assert status(cli, "p")["review"] == []


@pytest.mark.parametrize("form", ["json", "csv"])
def test_choices_may_have_any_name(cli, form):
    rows = tasks_in(name := "docs-choices-named-sentiment.min.json")
    truth = {row["text"].removeprefix("'"): row["sentiment"] for row in rows}
    begin(cli, truth, "data.labels=[good,bad]")
    if form == "json":
        shutil.copy(CASES / name, "p/labels")
    else:
        write_table("p/labels/export.csv", map(dict.values, rows), header=rows[0])
    cli("project next p")
    assert exported(cli, "p") == truth


@pytest.mark.parametrize("older_is_copied_last", [False, True])
def test_the_newer_of_two_exports_wins(cli, older_is_copied_last):
    rows = tasks_in("docs-choices-named-sentiment.min.json")
    begin(cli, [row["text"].removeprefix("'") for row in rows], "data.labels=[good,bad]")
    older = write("p/labels/monday.json", rows)
    cli("project next p")
    rows[0] |= {"sentiment": "bad", "updated_at": "2026-12-26T08:00:00Z"}
    newer = write("p/labels/tuesday.json", rows)
    os.utime(newer if older_is_copied_last else older, (0, 0))
    assert "changed from good to bad (user 1, in tuesday.json)" in cli("project next p")
    assert "changed" not in cli("project next p")
    assert exported(cli, "p")[rows[0]["text"]] == "bad" and not status(cli, "p")["review"]


def test_doccanos_zip_has_a_file_for_each_annotator(cli):
    begin(cli, TRUTH)
    with zipfile.ZipFile("p/labels/1f3c.zip", "w") as archive:
        for name, texts in {"a1": list(TRUTH)[:5], "a2": list(TRUTH)[3:]}.items():
            rows = (
                {"id": n, "text": text, "label": [TRUTH[text]] * (text in texts), "Comments": []}
                for n, text in enumerate(TRUTH)
            )
            archive.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    cli("project next p")
    assert exported(cli, "p") == TRUTH
    agreement = status(cli, "p")["agreement"]
    assert (agreement["items"], agreement["annotators"]) == (2, ["a1", "a2"])


def test_doccanos_entities_are_read(cli):
    begin(cli, ["😀 Mira left Oslo", "Nobody came"], NAMES)
    span = {"id": 1, "label": "PER", "start_offset": 3, "end_offset": 7}
    rows = [("😀 Mira left Oslo", [span]), ("Nobody came", [])]
    rest = {"relations": [], "Comments": []}
    write("p/labels/admin.json", [{"text": t, "entities": e, **rest} for t, e in rows])
    assert "Labelled: 2 of 2" in cli("project next p")
    assert tagged(cli) == ["Mira"]


@pytest.mark.parametrize("name", ["export.conll", "batch-001.ods", "done/batch-001.csv", "a.json"])
def test_a_file_that_is_not_read_is_named(cli, name):
    begin(cli, TRUTH)
    write(f"p/labels/{name}", [{"text": "soup", "verdict": "food"}])
    assert f"{Path(name).parts[0]} was not read" in cli("project next p")


@pytest.mark.slow
def test_a_run_that_is_no_project_points_out_an_edited_label(cli):
    write_texts("texts.txt", TRUTH)
    command = f"data=file data.path=texts.txt {SMALL} oracle=human tracking.enabled=false"
    assert "Then repeat the command" in cli(command)
    answer(sweep := "multirun/default", TRUTH)
    cli(command)
    answer(sweep, edited := {(text := asked(sweep)[0]): OTHER[TRUTH[text]]})
    assert "Add fresh=true once" in cli(command)
    assert "old label" not in cli(f"{command} fresh=true")
    assert exported(cli, sweep) == TRUTH | edited


@pytest.mark.parametrize("command", ["project new p", "data=file oracle=human"])
@pytest.mark.slow
def test_a_target_without_labels_gets_advice_that_can_be_followed(cli, command):
    write_texts("texts.txt", TRUTH)
    settings = f"{command} data.path=texts.txt {SMALL} stop=target tracking.enabled=false"
    for share in ("", "data.dev=0.1"):
        printed = cli(f"{settings} {share}", status=2)
        assert "labelled" in printed and "set data.dev" not in printed
    write_table("both/dev.csv", documents(6, seed=1).items())
    write_table("both/train.csv", ([text] for text in TRUTH), header=["text"])
    assert "need a label" in cli(settings.replace("texts.txt", "both"))
