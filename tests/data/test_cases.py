"""Kinds of input that are easily misread. The files in cases/ are model-written."""

import json
import shutil
from pathlib import Path

import pytest

from alsweep.data.file import File
from alsweep.data.inspection import describe, summary_lines
from alsweep.utils.errors import InputError

CASES = Path(__file__).parent / "cases"


def case(name, **settings):
    return File(CASES / name, **{"dev": 0, "test": 0, **settings}).load()


def tagged(item):
    return [(word, tag) for word, tag in zip(item.tokens, item.labels, strict=True) if tag != "O"]


def test_a_class_may_be_named_like_a_licence_and_all_else_is_counted(save, tmp_path):
    for name in ("billing", "shipping", "license_renewal", "readme"):
        save(f"{name}/license_question.txt", f"about {name}")
    save("billing/2.txt", "a second bill")
    for name in ("LICENSE-MIT", "billing/.DS_Store", "notes.txt"):
        save(name, "no document")
    described = describe(File(tmp_path, dev=0, test=0).load())
    assert list(described["labels"]) == ["billing", "license_renewal", "readme", "shipping"]
    assert described["read"] == {"files": 5, "rows": 5}
    assert described["passed_over"] == {
        "file(s) of documentation or of the system (LICENSE-MIT, .DS_Store)": 2,
        "file(s) in no split or class (notes.txt)": 1,
    }


def test_a_comment_as_wide_as_a_row():
    corpus = case("comment_like_a_row")
    assert corpus.labels == ("DET", "NOUN", "VERB")
    assert corpus.items[-1].text == "Please send me the file by e-mail."
    assert corpus.passed_over == {"comments and headings": 2 * len(corpus.items)}


def test_of_nested_tags_the_outer_are_read():
    corpus = case("two_tag_columns")
    assert tagged(corpus.items[1]) == [("Mira", "B-PER"), ("Uni", "B-ORG"), ("Kiel", "I-ORG")]
    assert "not the nested ones in column 4" in corpus.notes[0]
    assert tagged(case("two_tag_columns", label_column=4).items[1]) == [("Kiel", "B-LOC")]


def test_two_layers_of_tags_that_do_not_nest_stop_until_one_is_named(load):
    content = "Ada B-PER B-actor\nsaw O O\nRome B-LOC B-city\n"
    with pytest.raises(InputError, match=r"label_column=column2_tags\s+data.label_column=column3"):
        load("a.conll", content)
    for column in (2, "column2_tags"):
        assert load("a.conll", content, label_column=column).kinds == ["LOC", "PER"]


def test_offsets_that_fit_two_ways_stop_until_the_unit_is_named():
    name = "doccano_emoji_offsets/export.jsonl"
    with pytest.raises(InputError, match=r"line 1: .*data\.offsets=utf16"):
        case(name)
    corpus = case(name, offsets="utf16")
    assert tagged(corpus.items[0]) == [("Mira", "B-PER")]
    assert f"were moved ({len(corpus.items)}," in corpus.warnings[0]
    assert tagged(case(name, offsets="characters").items[0]) == [("sing", "B-PER")]


def test_doccanos_own_keys_tell_the_unit(load):
    lines = (CASES / "doccano_emoji_offsets/export.jsonl").read_text("utf-8").splitlines()
    corpus = load("a.jsonl", [json.loads(line) | {"Comments": []} for line in lines])
    assert tagged(corpus.items[0]) == [("Mira", "B-PER")]


@pytest.mark.parametrize(
    "length",
    [
        len,
        lambda text: len(text.encode("utf-16-le")) // 2,
        lambda text: len(text.encode()),
        lambda text: len(text.replace("\r", "")),
    ],
    ids=["characters", "utf16", "utf8", "one for a line end"],
)
def test_the_unit_is_told_by_where_spans_fit(load, length):
    before = "Grüße 🎉\r\nsaid\r\nthe young "
    span = [length(before), length(before + "Mirabel"), "PER"]
    corpus = load("a.jsonl", [{"text": f"{before}Mirabel yesterday", "label": [span]}])
    assert tagged(corpus.items[0]) == [("Mirabel", "B-PER")]


@pytest.mark.parametrize(
    ("name", "labels", "pair"),
    [
        ("doccano.csv", ("delivery", "price", "quality"), ("delivery", "price")),
        ("emotions.tsv", ("0", "1", "2"), ("0", "1")),
    ],
)
def test_joined_labels_are_several(name, labels, pair):
    corpus = case(f"multilabel_as_classes/{name}")
    assert (corpus.task, corpus.labels, corpus.items[3].labels) == ("multilabel", labels, pair)


def test_chinese_texts_are_found_by_their_words_whatever_the_header(load):
    _, *rows = (CASES / "chinese_documents/reviews.csv").read_text("utf-8").splitlines()
    renamed = load(
        "a.csv", "\n".join(["来源,评论,态度", *(f"{n},{r}" for n, r in enumerate(rows))])
    )
    assert renamed.fingerprint == case("chinese_documents").fingerprint


def test_withheld_labels_are_no_test_set():
    corpus = case("hidden_test_labels", test=0.2)
    assert corpus.labels == ("0", "1")
    assert corpus.label_counts(corpus.splits["test"]).keys() == {"0", "1"}
    assert corpus.skipped.keys() == {"with withheld labels"}
    assert "withheld" in corpus.warnings[0]


@pytest.mark.parametrize(
    ("label", "count", "kept"), [("?", 1, 0), ("unknown", 3, 0), (0, 30, 0), (0, 4, 4)]
)
def test_any_one_label_that_fills_a_split_beyond_chance_is_a_placeholder(load, label, count, kept):
    pool = [{"text": f"a {n}", "label": n % 2, "split": "train"} for n in range(10)]
    test = [{"text": f"b {n}", "label": label, "split": "test"} for n in range(count)]
    assert load("a.jsonl", pool + test, labels=[0, 1]).sizes["test"] == kept


def test_a_test_set_tagged_all_o_is_withheld(save, tmp_path):
    save("train.conll", "Ada\tB-PER\nran\tO\n\n" * 5)
    save("test.conll", "Bob\tO\nran\tO\n\n" * 5)
    assert File(tmp_path, dev=0, test=0).load().skipped == {"with withheld labels": 5}


def test_declared_labels_never_merge_and_other_merges_are_reported(load):
    codes = ["250.0", "250.00", "042", "42", "E10"]
    corpus = case("numeric_codes", labels=codes)
    assert corpus.label_counts(corpus.items) == dict.fromkeys(codes, 10)
    assert "'250.00' as '250' (10)" in case("numeric_codes").warnings[0]
    with pytest.raises(InputError, match=r"'250' is not in data\.labels"):
        load("a.csv", "text,label\na,250\n", labels=codes)
    assert load("a.csv", "text,label\na,+1\nb,-1\n").labels == ("+1", "-1")
    assert load("a.csv", "text,label\na,US\nb,us\n", labels=["US", "us"]).items[1].labels == ("us",)


def test_ids_with_a_point(load):
    clean, pointed = (
        case(f"ids_with_point/ids_{n}.csv", test=0.3) for n in ("clean", "with_point")
    )
    assert clean.fingerprint == pointed.fingerprint
    sections = load("a.csv", "id,text,label\n1.0,a,x\n1.1,b,y\n1.10,c,x\n")
    assert list(sections.id_of) == ["1.0", "1.1", "1.10"]


def test_an_export_reads_back(cli):
    shutil.copy(CASES / "export_read_back/odd.csv", "odd.csv")
    settings = "data.dev=0 data.test=0 encoding=hashing budget.initial=500 tracking.enabled=false"
    cli(f"data=file data.path=odd.csv {settings}")
    cli("export multirun/default -o out.csv")
    given, back = (
        {(i.id, i.text, i.labels) for i in File(Path(name), dev=0, test=0).load().items}
        for name in ("odd.csv", "out.csv")
    )
    assert back == given
    assert {("-neg",), ("+1",)} <= {labels for _, _, labels in back}


def test_an_apostrophe_in_another_file_is_text(load):
    assert load("a.csv", "id,text,label\n1,'@ada',x\n2,b,y\n").items[0].text == "'@ada'"


def test_a_row_for_each_word():
    corpus = case("word_per_row_csv", text_column="word", label_column="pos")
    assert (len(corpus.items), corpus.items[0].labels) == (24, ("NNP", "VBZ", "IN", "NNP", "."))
    assert tagged(case("word_per_row_csv").items[0]) == [("Mira", "B-per"), ("Graz", "B-geo")]
    assert corpus.read["rows"] == 120


def test_a_list_of_words_with_classes_stays_one(load):
    content = "word,group,label\ngood,a,pos\nfine,a,pos\nbad,b,neg\npoor,b,neg\n"
    corpus = load("a.csv", content, text_column="word")
    assert (corpus.task, len(corpus.items)) == ("classification", 4)
    assert "data.sentence_column" in corpus.warnings[0]
    assert load("a.csv", content, sentence_column="group").items[1].tokens == ("bad", "poor")


def test_fasttext_lines():
    corpus = case("fasttext_lines")
    assert corpus.label_counts(corpus.items) == {"HUM": 24, "LOC": 24}
    assert corpus.items[0].text == "Which city lies north of Graz near Mira ?"


def test_trec_lines_have_a_coarse_and_a_fine_label(save, tmp_path):
    save("train_5500.label", "LOC:city Where is it ?\nHUM:ind Who is it ?\n")
    save("TREC_10.label", "LOC:other Where ?\n")
    corpus = File(tmp_path, dev=0).load()
    assert (corpus.labels, corpus.sizes["test"]) == (("HUM", "LOC"), 1)
    assert "LOC:city" in File(tmp_path, dev=0, label_column="fine").load().labels


def test_paired_files(save, tmp_path):
    corpus = case("paired_text_label_files")
    assert (corpus.sizes["pool"], corpus.sizes["test"], corpus.read["files"]) == (24, 24, 4)
    save("train_text.txt", "one\ntwo\nthree\n")
    save("train_labels.txt", "a\nb\n")
    with pytest.raises(InputError, match=r"train_labels\.txt has 2 .*train_text\.txt has 3 lines"):
        File(tmp_path).load()


def test_a_brat_folder():
    corpus = case("brat_folder")
    assert corpus.read == {"files": 12, "rows": 6, "spans": 6}
    assert [len(tagged(item)) for item in corpus.items] == [1] * 6
    assert "Spans kept: 6" in summary_lines(corpus)


@pytest.mark.parametrize(("line_end", "counted"), [("\n", 1), ("\r\n", 1), ("\r\n", 2)])
def test_brats_pieces_line_ends_and_other_lines(save, tmp_path, line_end, counted):
    save("a.txt", f"Ada{line_end}King saw North and South Korea")
    north = 12 + counted
    lines = [
        f"T1\tPER 0 3;{3 + counted} {7 + counted}\tAda King",
        f"T2\tLOC {north} {north + 5};{north + 16} {north + 21}\tNorth Korea",
        "R1\tSaw Arg1:T1 Arg2:T2",
    ]
    save("a.ann", line_end.join(lines))
    save("b.txt", "Nobody has read this.")
    corpus = File(tmp_path, dev=0, test=0).load()
    assert corpus.items[0].labels == ("B-PER", "I-PER", "O", "B-LOC", "O", "O", "B-LOC")
    assert corpus.skipped == {"without a label": 1}
    assert list(corpus.passed_over.values()) == [1, 1]


def test_title_and_body():
    with pytest.raises(InputError, match=r"'data.text_column=\[2,3\]'"):
        case("title_and_body")
    first = case("title_and_body", text_column=[2, 3]).items[0]
    assert first.text.startswith("Mira opens a shop in Graz The shop that")
    assert first.labels == ("1",)


def test_cells_far_out_are_never_padded(monkeypatch):
    from openpyxl.worksheet._read_only import ReadOnlyWorksheet

    monkeypatch.delattr(ReadOnlyWorksheet, "_get_row")  # which pads; fails if it is renamed
    assert len(case("far_column").items) == 40
