import csv
import io

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from alsweep.data.file import File
from alsweep.data.formats.reading import read_table
from alsweep.utils.errors import InputError

ROWS = [
    ("Great café, kind staff", "pos"),
    ("NA", "neg"),
    ('She said "never again" twice', "neg"),
    ("Two lines\nin this one", "pos"),
    ("Dull plot; worse acting", "neg"),
    ("A lovely view of the sea", "pos"),
]
HEADER = ("text", "label")


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return out.getvalue()


def workbook(**sheets):
    from openpyxl import Workbook

    book, out = Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out)
    return out.getvalue()


def pairs(corpus):
    return [(item.text, *item.labels) for item in corpus.items]


CLEAN = table([HEADER, *ROWS])
SAVED = {
    "semicolons": table([HEADER, *ROWS], delimiter=";"),
    "tabs": table([HEADER, *ROWS], delimiter="\t"),
    "separator line": "sep=;\n" + table([HEADER, *ROWS], delimiter=";"),
    "all quoted": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "header case": table([(" Text", "LABEL "), *ROWS]),
    "label case": table([HEADER, (ROWS[0][0], " Pos "), (ROWS[1][0], "neg."), *ROWS[2:]]),
    "title": table([["Review"], ["Exported on", "Monday"], [], HEADER, *ROWS]),
    "empty rows": table([HEADER, ("", ""), *ROWS[:3], [], *ROWS[3:], ("", "")]),
    "totals": table([HEADER, *ROWS, ("Total", 6)]),
    "joined files": table([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "index column": table([("", *HEADER), *((n, *row) for n, row in enumerate(ROWS))]),
    "trailing separator": table([(*row, "") for row in [HEADER, *ROWS]]),
    "other names": table([("Satz", "Urteil"), *ROWS]),
    "no header": table(ROWS),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_as_people_save_it_reads_like_the_clean_one(load, content):
    corpus = load("saved.csv", content)
    assert pairs(corpus) == ROWS
    assert corpus.fingerprint == load("clean.csv", CLEAN).fingerprint


def test_a_workbook_is_read_from_the_sheet_with_the_table(load):
    corpus = load("a.xlsx", workbook(About=[["Notes"]], Data=[["Export"], [], HEADER, *ROWS]))
    assert pairs(corpus) == ROWS
    assert "not read: About" in corpus.warnings[0]


def test_sheets_may_be_splits(load):
    corpus = load("a.xlsx", workbook(Train=[HEADER, *ROWS[:4]], Test=[HEADER, *ROWS[4:]]))
    assert corpus.sizes == {"pool": 4, "dev": 0, "test": 2, "reserve": 0}


def test_parquet_with_a_missing_label(tmp_path):
    import pyarrow
    from pyarrow import parquet

    columns = {"Text": ["one", "two", "three"], "Label": [1.0, 0.0, float("nan")]}
    parquet.write_table(pyarrow.table(columns), tmp_path / "a.parquet")
    corpus = File(tmp_path / "a.parquet", dev=0, test=0).load()
    assert pairs(corpus) == [("one", "1"), ("two", "0")]
    assert corpus.skipped == {"without a label": 1}


def test_numbers_are_one_label_however_written(load):
    corpus = load("a.csv", "text;label\na;1\nb;1.0\nc;1,0\nd;１\ne;0\nf;0E+00\ng;1.5\n")
    assert corpus.label_counts(corpus.items) == {"1": 4, "0": 2, "1.5": 1}


def test_quotation_marks_in_an_unquoted_tsv_join_no_rows(load):
    corpus = load("a.tsv", 'text\tlabel\n"Run, she said\tneg\nfine\tpos\nand ran"\tneg\n')
    assert [item.text for item in corpus.items] == ['"Run, she said', "fine", 'and ran"']


def test_a_single_column_is_not_cut_at_commas(load):
    corpus = load("a.csv", "text\nyes, gladly\nno, never\n", labels=["a", "b"])
    assert [item.text for item in corpus.items] == ["yes, gladly", "no, never"]


def test_another_script_is_recognised_and_the_guess_is_shown(load):
    rows = [("Очень хороший фильм, советую всем друзьям", "a"), ("Скучно и слишком долго", "b")]
    corpus = load("a.csv", table([HEADER, *rows]).encode("cp1251"))
    assert pairs(corpus) == rows
    assert "read as windows-1251" in corpus.warnings[0]


def test_a_file_in_two_encodings_gets_a_warning_and_the_setting_overrules(load):
    content = CLEAN.encode() + "naïve,neg\n".encode("cp1252")
    assert "set data.encoding" in load("a.csv", content).warnings[0]
    with pytest.raises(InputError, match="line 9: this is not utf-8"):
        load("a.csv", content, encoding="utf-8")
    assert load("a.csv", CLEAN.encode("cp850"), encoding="cp850").items[0].text == ROWS[0][0]


def test_skipped_rows_are_counted_by_reason(load):
    corpus = load("a.csv", CLEAN + ",\nno label,\n,pos\n")
    assert corpus.skipped == {"empty": 1, "without a label": 1, "without text": 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "good, really,pos\n", "line 9: 3 cells in a table of 2 columns"),
        (CLEAN + '"never closed,pos\nmore,neg\n', "line 9: a quotation mark"),
        ("text,label,Label\na,b,c\n", "two columns are called 'label'"),
        ("text,class,category\na,b,c\n", r"label_column=class\s+data.label_column=category"),
        ("text,label\n", "holds no items"),
        (b"\x00\x01\x02", "not text"),
        (b"PK\x03\x04 cut short", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0", "Save it as xlsx or CSV"),
        ("text,tag\nAda,B-PER\nran,O\n", "data.sentence_column"),
    ],
)
def test_what_cannot_be_read_safely_is_refused_with_the_cause(load, content, message):
    with pytest.raises(InputError, match=message):
        load("a.csv", content)


def test_read_table_gives_the_line_where_each_row_begins(save):
    contents = read_table(save("a.csv", 'Batch 3\nKey;Answer\nk1;"a\nb"\n\nk2\n'), ["key"])
    assert [(record.line, record.fields) for record in contents.records] == [
        (3, {"key": "k1", "answer": "a\nb"}),
        (6, {"key": "k2", "answer": ""}),
    ]


CELLS = st.text(",;|\t\n\"' aé字\x85\u2028", max_size=12).map(lambda middle: f"x{middle}x")


@given(
    rows=st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6),
    delimiter=st.sampled_from(",;\t|"),
    lineterminator=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_table_that_is_written_is_read_back(tmp_path_factory, rows, encoding, **dialect):
    # Such a cell can make a file that is also a valid TSV without quoting, and is read as one.
    assume(dialect["delimiter"] != "\t" or not any({"\t", "\n"} <= set(c) for r in rows for c in r))
    path = tmp_path_factory.getbasetemp() / "round_trip.csv"
    path.write_bytes(table([HEADER, *rows], **dialect).encode(encoding))
    assert [tuple(record.fields.values()) for record in read_table(path).records] == rows


def test_a_first_row_that_may_be_an_item_is_reported(load):
    corpus = load("a.csv", table([("The only one of its kind", "odd"), *ROWS]))
    assert "line 1 was taken for the header" in corpus.warnings[0]


def test_short_texts_and_long_classes_are_not_mistaken_for_tagging(load):
    unspaced = load("a.tsv", "text\tlabel\n好\ta\n不好\tb\n\n很好\ta\n差\tb\n")
    intents = load("a.csv", "text,label\nbook a flight,make a booking\nI am lost,ask for help\n")
    assert unspaced.task == intents.task == "classification"
