"""A user's files as rows, and rows as files again."""

import json
from datetime import date
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl import Workbook, load_workbook
from pyarrow import parquet

from alsweep.data import writing
from alsweep.data.file import File
from alsweep.data.writing import with_our_columns, write_records
from alsweep.utils.errors import InputError

CASES = Path(__file__).parent / "cases"
SUFFIXES = ["csv", "xlsx", "jsonl", "parquet"]


def rows_of(*paths, remembered=(), **settings):
    return File(paths[0], **settings).rows(paths, remembered)


def test_every_row_comes_with_its_own_id_and_columns(save):
    path = save("a.csv", "ID,Text,Label,Seen at\n007,fun,Pos,x\n7,,,y\n7,fun,,\n,dull,neg,z\n")
    rows = rows_of(path, labels=["pos", "neg"], label_names={"pos": "liked"})
    assert (rows.about.task, rows.about.plain_labels) == ("classification", ("neg", "liked"))
    assert [(r.file, r.line, r.id, r.text, r.label) for r in rows] == [
        (path, 2, "007", "fun", "pos"),
        (path, 3, "7", "", None),
        (path, 4, "7", "fun", None),
        (path, 5, None, "dull", "neg"),
    ]
    first, blank, *_ = rows
    assert [*first.columns.items()] == [
        ("ID", "007"),
        ("Text", "fun"),
        ("Label", "Pos"),
        ("Seen at", "x"),
    ]
    assert (first.item.labels, first.split, blank.item) == (("pos",), None, None)


def test_typed_cells_stay_typed_and_fit_into_json(tmp_path):
    record = {"text": "fun", "stars": 4, "share": 0.5, "seen": True, "day": date(2026, 1, 2)}
    parquet.write_table(pyarrow.Table.from_pylist([record]), tmp_path / "a.parquet")
    book = Workbook()
    book.active.append([*record])
    book.active.append([*record.values()])
    book.save(tmp_path / "a.xlsx")
    for row in rows_of(tmp_path / "a.parquet", tmp_path / "a.xlsx", labels=["a", "b"]):
        columns = json.loads(json.dumps(row.columns))
        assert columns.pop("day").startswith("2026-01-02")
        assert json.dumps(columns) == '{"text": "fun", "stars": 4, "share": 0.5, "seen": true}'


def test_spans_count_the_text_as_it_was_written(save):
    text = "  Cafe\u0301\xa0Noir in  Graz "
    marked = {"text": text, "label": [[2, 12, "ORG"], [17, 21, "LOC"]]}
    paths = save("a.jsonl", [marked, {"text": "Hi"}]), save("b.conll", "to O\nRome B-LOC\n")
    spans, unlabelled, words = rows_of(*paths)
    assert (spans.text, spans.tokens, spans.label) == (text, None, [*map(tuple, marked["label"])])
    assert spans.item.tokens == ("Café", "Noir", "in", "Graz")
    assert unlabelled.label is None
    assert (words.text, words.tokens, words.label) == ("to Rome", ("to", "Rome"), [(3, 7, "LOC")])
    assert words.columns == {"tokens": ["to", "Rome"], "tags": ["O", "B-LOC"]}


def test_plain_tags_are_spans_too_and_read_back(save):
    given = {"labels": ["non", "pro", "con"], "plain_tags": True}
    [row] = rows_of(save("a.conll", "So\tnon\nit\tpro\nhelps\tpro\n"), **given)
    assert row.label == [(3, 11, "pro")]
    [again] = rows_of(save("a.jsonl", [{"text": row.text, "label": row.label}]), **given)
    assert again.item == row.item


def test_a_folders_rows_name_their_files_and_splits(save, tmp_path):
    for name in ("train/pos/1.txt", "train/neg/2.txt", "test/pos/3.txt"):
        save(name, "some text")
    *_, last = rows = rows_of(tmp_path)
    assert [row.split for row in rows] == ["pool", "pool", "test"]
    assert last.columns == {"file": "test/pos/3.txt", "text": "some text", "label": "pos"}


def test_a_blank_cell_and_a_file_of_only_o_are_still_to_be_labelled(save):
    table = save("a.csv", "text,label\na,x|y\nb,x\nc,y\nd,\ne,y|x\n")
    assert [row.label for row in rows_of(table)] == [["x", "y"], ["x"], ["y"], None, ["x", "y"]]
    assert [row.label for row in rows_of(save("a.conll", "Ada O\n"), labels=["PER"])] == [None]


def test_only_remembered_settings_may_name_a_column_that_no_file_has(save):
    table, bare = save("a.csv", "note,verdict\nfun,a\ndull,b\n"), save("b.txt", "more\n")
    given = {"text_column": "note", "label_column": "verdict", "labels": ["a", "b"]}
    assert [row.label for row in rows_of(table, bare, **given)] == ["a", "b", None]
    assert len(rows_of(bare, remembered=given, **given)) == 1
    with pytest.raises(InputError, match="no column 'note'"):
        rows_of(bare, **given)


def test_a_column_that_is_not_named_like_a_label_is_never_taken_unasked(save):
    dates = CASES / "date_as_label/messages.csv"
    assert {row.label for row in rows_of(dates, labels=["billing", "other"])} == {None}
    for reading in (lambda: rows_of(dates), File(dates).load):
        with pytest.raises(InputError, match="has no labels"):
            reading()
    path = save("a.csv", "text,gpt\n" + "fun,a\ndull,b\n" * 2)
    rows = rows_of(path, labels=["a", "b"])
    assert {row.label for row in rows} == {None}
    assert rows.about.warnings[0].endswith("data.label_column=gpt")
    assert {row.label for row in rows_of(path, label_column="gpt")} == {"a", "b"}


def test_advice_is_not_given_on_such_a_column_either(cli):
    Path("a.csv").write_text(
        "text,region\n" + "".join(f"text {n},{'ns'[n % 2]}\n" for n in range(9))
    )
    assert cli("advise a.csv", status=2).endswith("data.label_column=region\n")
    assert "no labels to judge by" in cli("advise a.csv data.labels=[n,s]", status=2)


GUESSED = "text,label,gpt label,sure\nfun,pos,POS.,0.9\ndull,neg,pos,40%\nodd,neg,no idea,1\n"
GUESSED += "ok,,neg,NaN\n"
GUESS = {"guess_column": "gpt label", "guess_confidence_column": "sure"}


def test_a_guess_is_never_gold_and_adds_no_label(save, load):
    rows = rows_of(save("a.csv", GUESSED), **GUESS)
    assert [(row.label, row.guess, row.guess_confidence) for row in rows] == [
        ("pos", "pos", 0.9),
        ("neg", "pos", 0.4),
        ("neg", None, None),
        (None, "neg", None),
    ]
    assert rows.about.labels == ("neg", "pos")
    assert "(1, such as 'no idea')" in rows.about.warnings[0]
    corpus, plain = load("a.csv", GUESSED, **GUESS), load("a.csv", GUESSED)
    assert [item.guess for item in corpus.items] == [("pos",), ("pos",), None]
    assert corpus.fingerprint != plain.fingerprint
    assert (
        plain.fingerprint == load("b.csv", "text,label\nfun,pos\ndull,neg\nodd,neg\n").fingerprint
    )

    only = load("a.csv", "text,label\nfun,pos\n", guess_column="label", labels=["pos", "neg"])
    assert (only.items[0].labels, only.items[0].guess) == (None, ("pos",))


def test_guesses_may_be_sets_and_spans(save):
    sets = save("a.csv", "text,gpt\na,x;y\nb,y\n")
    rows = rows_of(sets, guess_column="gpt", labels=["x", "y"], task="multilabel")
    assert [row.guess for row in rows] == [["x", "y"], ["y"]]
    spans = save("a.jsonl", [{"text": "Ada sings", "gpt": [[0, 3, "per"]]}])
    [row] = rows_of(spans, guess_column="gpt", labels=["PER"], task="tagging")
    assert (row.label, row.guess) == (None, [(0, 3, "PER")])


@pytest.mark.parametrize(
    ("content", "given", "message"),
    [
        (GUESSED.replace("0.9", "90"), GUESS, "line 2: '90' under 'sure' is no confidence"),
        (GUESSED, {"guess_column": "sure"}, "No guess .* is one of the labels"),
        (GUESSED, {"guess_column": "label", "label_column": "label"}, "both 'label'"),
        (GUESSED, {"guess_confidence_column": "sure"}, "needs data.guess_column"),
    ],
    ids=["range", "other values", "gold", "alone"],
)
def test_guesses_that_cannot_be_meant_are_refused(load, content, given, message):
    with pytest.raises(InputError, match=message):
        load("a.csv", content, **given)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("columns", "labels"),
    [
        (
            {"Key": "=1+1", "Text": "@Ada sings", "Label": "old", "labels": "older"},
            ["-a", "b", None],
        ),
        ({"data": {"text": "@Ada sings"}, "confidence": 2}, [["a", "b"], [], None]),
        ({"text": "@Ada 🎉 sings", "tags": "x"}, [[(1, 4, "PER"), (7, 12, "ACT")], [], None]),
        ({"tokens": ["@Ada", "sings"], "tags": ["O", "O"]}, [[(0, 4, "PER")], [], None]),
    ],
    ids=["classes", "sets", "spans", "words"],
)
def test_rows_that_are_written_with_labels_read_back(tmp_path, suffix, columns, labels):
    ours = [
        {"label": label, "labelled_by": "a1", "model_labelled": not n}
        for n, label in enumerate(labels)
    ]
    path = tmp_path / f"out.{suffix}"
    assert write_records((with_our_columns(columns, added) for added in ours), path) == 3
    rows = list(rows_of(path))
    assert [row.label for row in rows] == labels
    assert [(r.labelled_by, r.model_labelled) for r in rows[:2]] == [("a1", True), ("a1", False)]
    assert rows[0].text.startswith("@Ada")


def test_a_users_column_that_is_named_like_ours_gains_original():
    columns = {"Label": 1, "label_original": 2, "labelled_by": 3, "text": 4}
    assert [*with_our_columns(columns, {"label": 5}).items()] == [
        ("Label_original_original", 1),
        ("label_original", 2),
        ("labelled_by_original", 3),
        ("text", 4),
        ("label", 5),
    ]


TEXT = (
    st.text("a '=+@\",\t\n\x01é🎉_x0041_#N/A", max_size=9)
    .map("{}.".format)
    .filter(lambda t: t[0] != " ")
)
VALUES = st.recursive(
    TEXT | st.integers() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(TEXT, inner, max_size=2),
    max_leaves=3,
)


@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(max_examples=25)
@given(st.lists(st.tuples(TEXT, VALUES), min_size=1, max_size=3))
def test_any_value_survives(tmp_path_factory, suffix, cells):
    path = tmp_path_factory.getbasetemp() / f"values.{suffix}"
    write_records(({"text": t, "more": v, "model_labelled": False} for t, v in cells), path)
    for row, (text, value) in zip(rows_of(path, labels=["a", "b"]), cells, strict=True):
        read = row.columns["more"]
        assert row.columns["text"] == text
        assert (
            read == value or json.loads(read.lower() if isinstance(value, bool) else read) == value
        )


def test_text_stays_text_in_a_workbook(tmp_path):
    record = {"=a": "=1+1", "b": "#N/A", "c": "007", "d": 12345678901234567890, "e": 7}
    write_records([record], tmp_path / "a.xlsx")
    header, cells = load_workbook(tmp_path / "a.xlsx").active.rows
    assert [cell.data_type for cell in (header[0], *cells)] == [*"sssssn"]
    assert cells[3].value == "12345678901234567890"


def test_what_a_workbook_cannot_hold_is_refused_and_the_old_file_stays(save, monkeypatch):
    path = save("a.xlsx", "old")
    with pytest.raises(InputError, match=r"32,767 characters in a cell, and row 3 .*\.csv"):
        write_records([{"text": "a"}, {"text": "🎉" * 16_384}], path)
    monkeypatch.setattr(writing, "_XLSX_ROWS", 2)
    with pytest.raises(InputError, match="rows below its header, and there are 3"):
        write_records([{"text": "a"}] * 3, path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
