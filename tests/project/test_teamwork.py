"""What people do with files when they work together, none of which may cost a label."""

import json
import os
import shutil
import zipfile
from pathlib import Path, PurePosixPath

import openpyxl
import pytest

from alsweep.channels.returned_files import Returned
from alsweep.loop.context import RunContext
from tests.helpers import ROOT, write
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
    history,
    rows_of,
    sentences,
    spans_in,
    status,
    write_table,
    write_texts,
)

TRUTH = documents(40)
FLIPPED = {text: OTHER[label] for text, label in TRUTH.items()}
FIRST, REVIEW = Path("p/labels/batch-001.csv"), Path("p/labels/review/review.csv")


@pytest.fixture
def begun(cli):
    write_texts("texts.txt", TRUTH)
    cli(f"project new p data.path=texts.txt {SMALL} price.item=1")


def filled(truth):
    return [[row["id"], row["text"], truth[row["text"]]] for row in rows_of(FIRST)]


def as_csv(rows):
    return "".join(f"{','.join(row)}\n" for row in [["id", "text", "label"], *rows])


def in_a_zip(first, second):
    with zipfile.ZipFile("p/labels/both.zip", "w") as archive:
        archive.writestr("first/batch-001.csv", as_csv(first))
        archive.writestr("second/batch-001.csv", as_csv(second))


def in_two_zips(first, second):
    for name, rows in {"first": first, "second": second}.items():
        with zipfile.ZipFile(f"p/labels/{name}.zip", "w") as archive:
            archive.writestr("batch-001.csv", as_csv(rows))


def in_sheets(first, second, file="p/labels/batch-001.xlsx"):
    book = openpyxl.Workbook(write_only=True)
    for name, rows in {"first": first, "second": second}.items():
        sheet = book.create_sheet(name)
        for row in [["id", "text", "label"], *rows] if rows else ():
            sheet.append(row)
    book.save(file)


def in_unnamed_copies(first, second):
    write(FIRST, as_csv(first))
    write("p/labels/batch-001 (1).csv", as_csv(second))


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("batch-002.csv", ""),
        ("Copy of batch-002 (1).xlsx/Sheet1", ""),
        ("batch-002-second.csv", "second"),
        ("a1_batch_3.csv", "a1"),
        ("batch-003-A1.csv", "a1"),
        ("1f3c.zip/admin.jsonl", "admin"),
        ("a1.zip/all.jsonl", "a1"),
        ("all.zip/a.b/batch-001.csv", "a.b"),
    ],
)
def test_whose_a_file_is(file, name):
    assert Returned(None, PurePosixPath(file)).annotator == name


@pytest.mark.parametrize("hand_in", [in_a_zip, in_two_zips, in_sheets, in_unnamed_copies])
def test_two_peoples_files_are_two_opinions(cli, begun, hand_in):
    disputed = asked("p")[:3]
    hand_in(filled(TRUTH), filled(TRUTH | {text: FLIPPED[text] for text in disputed}))
    cli("project next p")
    entries = history("p")
    for file in Path("p/labels").iterdir():
        os.utime(file, (0, 0))
    cli("project next p")
    assert [doubt["text"] for doubt in status(cli, "p")["review"]] == disputed
    assert history("p") == entries and exported(cli, "p").items() <= TRUTH.items()


def test_corrections_stand_when_the_old_download_returns(cli, begun):
    fill(FIRST, FLIPPED)
    old = FIRST.read_bytes()
    cli("project next p")
    fill(FIRST, TRUTH)
    cli("project next p")
    FIRST.with_stem("batch-001 (1)").write_bytes(old)
    assert "changed" not in cli("project next p")
    assert exported(cli, "p").items() <= TRUTH.items() and not status(cli, "p")["review"]


def test_a_new_name_is_announced_and_can_be_joined_to_another(cli, begun):
    fill(FIRST, FLIPPED)
    cli("project next p")
    write("p/labels/batch-001-corrected.csv", as_csv(filled(TRUTH)))
    announcement = next(line for line in cli("project next p").splitlines() if "New annot" in line)
    assert (status(cli, "p")["price"], len(status(cli, "p")["review"])) == (16, 8)
    assert "annotator (also as corrected): 8 answers" in cli(
        announcement.partition(": alsweep ")[2]
    )
    assert (status(cli, "p")["price"], status(cli, "p")["review"]) == (8, [])
    assert exported(cli, "p").items() <= TRUTH.items()
    cli("project annotators p corrected=corrected")
    assert len(status(cli, "p")["review"]) == 8


def test_a_copied_folder_keeps_the_last_decision(cli, begun):
    in_a_zip(filled(TRUTH), filled(FLIPPED))
    cli("project next p")
    (id, text, _), *_ = filled(TRUTH)
    in_sheets([[id, text, FLIPPED[text]]], [], "p/labels/review/review.xlsx")
    cli("project next p")
    write(REVIEW, as_csv([[id, text, TRUTH[text]]]))
    assert "no decision" not in cli("project next p")
    shutil.copytree("p", "q", copy_function=shutil.copyfile)
    cli("project next q")
    assert exported(cli, "q")[text] == TRUTH[text]


def test_two_decisions_at_once_are_a_question(cli, begun):
    (id, text, _), *_ = filled(TRUTH)
    write(REVIEW, as_csv([[id, text, "food"]]))
    in_sheets([[id, text, "sport"]], [], "p/labels/review/review.xlsx")
    assert "Keep one of the two decisions" in cli("project next p", status=2)


@pytest.mark.parametrize("keeps_its_mark", [True, False])
def test_predictions_never_pass_for_peoples_labels(cli, begun, keeps_its_mark):
    answer("p", TRUTH)
    cli("project next p")
    cli("predict p texts.txt -o p/labels/p.csv")
    if not keeps_its_mark:
        write_table("p/labels/p.csv", [(r["text"], r["label"]) for r in rows_of("p/labels/p.csv")])
    assert "data.path" in cli("project next p")
    answer("p", TRUTH)
    cli("project next p")
    assert {entry.by for entry in history("p")} == {"annotator"} and len(history("p")) == 16


def test_predictions_that_are_brought_in_on_purpose_stay_model_labelled(cli, begun):
    answer("p", TRUTH)
    cli("project next p")
    cli("predict p texts.txt -o predicted.csv")
    cli("project next p data.path=predicted.csv")
    standing = status(cli, "p")
    assert (standing["model_labelled"], standing["existing"], standing["estimate"]) == (32, 0, None)


@pytest.mark.parametrize("name", ["batch-001.doccano.jsonl", "a1.jsonl"])
def test_an_untouched_import_file_holds_no_answers(cli, name):
    write_texts("texts.txt", sentences(12))
    cli(f"project new p data.path=texts.txt data.task=tagging {SMALL}")
    shutil.copy("p/labels/import/batch-001.doccano.jsonl", f"p/labels/{name}")
    assert "a file to import" in cli("project next p")
    assert history("p") == []


def test_a_row_is_followed_by_its_id(cli):
    rows = [[f"R{n}", text, label * (n < 10)] for n, (text, label) in enumerate(TRUTH.items())]
    write_table("first.csv", rows, ["id", "text", "label"])
    cli(f"project new p data.path=first.csv {SMALL}")
    answer("p", TRUTH)
    write_texts("second.txt", documents(5, seed=1))
    cli("project next p data.path=second.txt")

    answered = next(row for row in rows if row[1] == asked("p")[0])
    label = TRUTH[answered[1]]
    answered[1] += "!"
    rows[0][1:] = rows[0][1] + "?", OTHER[rows[0][2]]
    write_table("first.csv", rows[::-1], ["id", "text", "label"])
    assert "Followed 2 edited texts" in cli("project next p")
    now = {row["id"]: row for row in all_rows(cli, "p") if "id" in row}
    assert list(now) == [row[0] for row in rows[::-1]] and status(cli, "p")["pool"] == 45
    assert [now["R0"][key] for key in ("text", "label")] == rows[0][1:]
    assert [now[answered[0]][key] for key in ("label", "labelled_by")] == [label, "annotator"]

    write_table("third.csv", [(rows[1][1], OTHER[rows[1][2]])])
    cli("project next p data.path=third.csv")
    assert [doubt["id"] for doubt in status(cli, "p")["review"]] == ["R1"]


def test_a_label_does_not_follow_an_id_to_another_text(cli):
    write_table("rows.csv", enumerate(TRUTH), ["id", "text"])
    cli(f"project new p data.path=rows.csv {SMALL}")
    answer("p", TRUTH)
    cli("project next p")
    before = exported(cli, "p")
    write_table("rows.csv", enumerate(["0000", *reversed(TRUTH)]), ["id", "text"])
    cli("project next p")
    assert exported(cli, "p") == before and status(cli, "p")["pool"] == 41


def test_spans_move_with_an_edited_text(cli):
    truth = sentences(8)
    write_table("rows.csv", enumerate(truth), ["id", "text"])
    cli(f"project new p data.path=rows.csv data.task=tagging {SMALL}")
    answer("p", truth)
    cli("project next p")
    write_table("rows.csv", enumerate(f"Oh, {text}" for text in truth), ["id", "text"])
    cli("project next p")
    moved = {f"Oh, {t}": [[a + 4, b + 4, name]] for t, [[a, b, name]] in truth.items()}
    assert spans_in(cli, "p") == moved


def test_a_span_is_stored_and_exported_as_it_was_marked(cli):
    truth = {"Apple's rise": [[0, 5, "food"]], "Goalkeepers win": [[0, 4, "sport"]]}
    write_texts("texts.txt", truth)
    cli(f"project new p data.path=texts.txt data.task=tagging {SMALL}")
    answer("p", truth)
    cli("project next p")
    assert spans_in(cli, "p") == truth == {row["text"]: row["label"] for row in all_rows(cli, "p")}
    assert json.loads(cli("export p").splitlines()[1])["tokens"] == ["Goal", "keepers", "win"]


def test_skipped_items_are_offered_again_with_a_new_label(cli, begun):
    skipped = asked("p")[0]
    answer("p", TRUTH | {skipped: "skip"})
    cli("project next p 'data.labels=[art]'")
    answer("p", TRUTH | {skipped: "art"})
    cli("project next p")
    assert exported(cli, "p")[skipped] == "art" and status(cli, "p")["spent"] == 16


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
def test_every_row_comes_back_with_its_id_and_columns(cli, suffix):
    import pandas as pd

    texts = [*TRUTH, next(iter(TRUTH)), ""]
    rows = [[f"{n % 41:03d}", text, f"=x{n}", "high"] for n, text in enumerate(texts)]
    write_table("rows.csv", rows, ["record", "text", "note", "confidence"])
    cli(f"project new p data.path=rows.csv data.id_column=record {SMALL} budget.initial=39")
    assert {row["id"] for row in rows_of(FIRST)} < {row[0] for row in rows}
    answer("p", TRUTH)
    cli("project next p")
    cli(f"export p --all -o all.{suffix}")
    read = {
        "csv": pd.read_csv,
        "xlsx": pd.read_excel,
        "parquet": lambda file, **_: pd.read_parquet(file),
    }
    table = read.get(suffix, lambda file, **kw: pd.read_json(file, lines=True, **kw))(
        f"all.{suffix}", dtype={"record": str}
    )
    ours = ["label", "labelled_by", "model_labelled", "confidence"]
    assert list(table) == ["record", "text", "note", "confidence_original", *ours]
    assert list(table["record"]) == [row[0] for row in rows]
    assert list(table["label"][:-1]) == [TRUTH[text] for text in texts[:-1]]
    by_model = table[table["model_labelled"]]
    assert set(by_model["text"]) == set(TRUTH) - set(asked("p")[:39])
    assert (
        set(by_model["labelled_by"]) == {"model"} and table["confidence"][:-1].between(0.5, 1).all()
    )


def test_predict_keeps_the_ids_of_new_rows(cli):
    case = ROOT / "tests/data/cases/predict_drops_ids"
    cli(f"project new p data.path={case}/old.csv data.id_column=record_id encoding=hashing")
    for name in ("new.csv", "one_repeat.csv"):
        cli(f"predict p {case}/{name} -o out.csv")
        assert all(
            old.items() <= new.items()
            for old, new in zip(rows_of(case / name), rows_of("out.csv"), strict=True)
        )


def test_a_step_with_nothing_new_fits_nothing(cli, begun, monkeypatch):
    answer("p", TRUTH)
    printed = cli("project next p")
    monkeypatch.delattr(RunContext, "fit")
    assert cli("project next p") == printed and len(batches("p")) == 2
