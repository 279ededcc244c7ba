"""A file that is read in pieces gives what it gives when read whole."""

import csv
import io
import json
from unittest.mock import patch

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from alsweep.core.tasks import CLASSIFICATION
from alsweep.data.file import File
from alsweep.data.file.spool import spooled
from alsweep.data.file.unlabelled import Reading
from alsweep.data.formats import pieces
from alsweep.data.formats.reading import read_file

TEXTS = st.lists(st.text('ab ,;"\né', max_size=8).map("so {} on".format), min_size=1, max_size=25)


def table(texts, separator):
    rows = [("id", "text"), *enumerate(texts)]
    csv.writer(file := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return file.getvalue()


WRITERS = {
    "csv": lambda texts: table(texts, ";"),
    "tsv": lambda texts: table(texts, "\t"),
    "jsonl": lambda texts: "\n".join(json.dumps({"text": text}) for text in texts),
    "json": lambda texts: json.dumps([{"text": text} for text in texts], indent=1),
    "txt": lambda texts: "\n\n".join(" ".join(f"It is {text}, too".split()) for text in texts),
    "conll": lambda texts: "\n".join("".join(f"{w}\tO\n" for w in t.split()) for t in texts),
}


def in_pieces(path):
    with patch.multiple(pieces, TOP=4, PIECE=3):
        return [record for piece in pieces.read_in_pieces(path) for record in piece.records]


@pytest.mark.parametrize("suffix", WRITERS)
@given(TEXTS, st.sampled_from(["\n", "\r\n", "\r"]), st.sampled_from(["utf-8-sig", "utf-16"]))
def test_the_records_and_their_lines_are_the_same(
    tmp_path_factory, suffix, texts, line_end, encoding
):
    path = tmp_path_factory.getbasetemp() / f"pieces.{suffix}"
    path.write_text(WRITERS[suffix](texts), encoding, newline=line_end)
    whole, cut = read_file(path).records, in_pieces(path)
    assert len(whole) == len(texts)
    assert [(r.line, r.fields) for r in cut] == [(r.line, r.fields) for r in whole]


def test_parquet_too(tmp_path):
    parquet.write_table(pyarrow.table({"text": list("abcdefgh")}), path := tmp_path / "a.parquet")
    assert in_pieces(path) == read_file(path).records


def test_an_encoding_that_shows_only_far_down_is_found(tmp_path):
    last = "Le café était très bon, mais la crème brûlée a déçu."
    (path := tmp_path / "a.txt").write_text("It is all plain text.\n" * 9000 + last, "cp1252")
    *_, item = Reading(CLASSIFICATION).file_items(path)
    assert item.text == last


@pytest.mark.parametrize("ids", [None, "x y z", "1.0 2.0 3.0"])
def test_new_texts_get_the_ids_that_a_corpus_would(tmp_path, ids):
    rows = zip(ids.split() if ids else "   ", ["same", "other", "same"], "aba", strict=True)
    (path := tmp_path / "a.csv").write_text("id,text,label\n" + "\n".join(map(",".join, rows)))
    with spooled(Reading(CLASSIFICATION).file_items(path)) as items:
        assert [i.id for i in items] == [i.id for i in File(path, dev=0, test=0).load().items]
