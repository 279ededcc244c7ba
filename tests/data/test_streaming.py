"""A file that is read a little at a time gives what it gives when it is read at once."""

import csv
import io
import json
from unittest.mock import patch

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from alsweep.data import spool
from alsweep.data.formats import binary, cells, conll, decoding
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


def in_pieces(path, encoding=None):
    with (
        patch.object(spool, "BATCH", 2),
        patch.object(binary, "BATCH", 3),
        patch.object(decoding, "_BLOCK", 37),
        patch.object(cells, "_ROWS_SAMPLED", 4),
        patch.multiple(conll, _LINES_SAMPLED=9, _SENTENCES_SAMPLED=2),
    ):
        return list(read_file(path, encoding=encoding).records)


@pytest.mark.parametrize("suffix", WRITERS)
@settings(max_examples=30)
@given(TEXTS, st.sampled_from(["\n", "\r\n", "\r", "\r\r\n"]), st.sampled_from(["utf-8", "utf-16"]))
def test_the_records_and_their_lines_are_the_same(
    tmp_path_factory, suffix, texts, line_end, encoding
):
    path = tmp_path_factory.getbasetemp() / f"pieces.{suffix}"
    path.write_text(content := WRITERS[suffix](texts), "utf-8", newline="\n")
    whole = list(read_file(path, encoding="utf-8").records)
    assert len(whole) == len(texts)
    path.write_bytes(content.replace("\n", line_end).encode(encoding))
    assert in_pieces(path, encoding) == whole


def test_parquet_too(tmp_path):
    parquet.write_table(pyarrow.table({"text": list("abcdefgh")}), path := tmp_path / "a.parquet")
    assert [(r.line, r.fields["text"]) for r in in_pieces(path)] == [*enumerate("abcdefgh", 1)]


def test_an_encoding_that_shows_only_far_down_is_found(tmp_path):
    last = "Le café était très bon, mais la crème brûlée a déçu."
    (path := tmp_path / "a.txt").write_text("It is all plain text.\n" * 9000 + last, "cp1252")
    *_, record = read_file(path).records
    assert record.fields["text"] == last
