"""Kinds of input that are easily misread. The files in cases/ are model-written."""

import json
import shlex
import shutil
import tracemalloc
from pathlib import Path

import pytest

from alsweep.core.items import Item
from alsweep.data.file import File
from alsweep.data.formats import decoding, delimited
from alsweep.data.inspection import describe, summary_lines
from alsweep.data.writing import as_csv, write_records
from alsweep.utils.errors import InputError

CASES = Path(__file__).parent / "cases"
INSPECT = "data inspect data=file recipe=paper data.dev=0 data.test=0"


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


def pasted(cli, command, message):
    """Each setting that a message offers on a line of its own, as a shell would pass it on."""
    offered = [shlex.split(line, comments=True) for line in message.splitlines()[1:]]
    assert offered
    for [setting] in offered:
        yield setting, json.loads(cli(f"{command} {shlex.quote(setting)} --json"))


@pytest.mark.parametrize("name", ["area_and_urgent", "taxonomy_and_urgent", "two_yes_no"])
def test_an_export_with_two_questions_stops_and_names_both(cli, name):
    command = f"{INSPECT} data.path={CASES}/two_questions/{name}.json"
    read = dict(pasted(cli, command, cli(command, status=2)))
    assert len(read) == 2 and "data.label_column=urgent" in read
    assert {described["task"] for described in read.values()} == {"classification"}


def test_one_question_is_chosen_by_its_name_and_a_taxonomy_by_its_paths():
    def counts(name, **settings):
        corpus = case(f"two_questions/{name}.json", **settings)
        return corpus.label_counts(corpus.items)

    areas = ["billing", "delivery", "product"]
    for column in ("area", "annotations.area"):
        assert counts("area_and_urgent", label_column=column) == dict.fromkeys(areas, 4)
    assert counts("taxonomy") == {f"support/{area}": 4 for area in areas}
    assert counts("two_yes_no", label_column=["urgent", "complaint"]).keys() == {
        "urgent",
        "complaint",
    }


@pytest.mark.parametrize("name", ["refs.ris", "savedrecs.txt"])
def test_a_reference_is_its_title_and_its_abstract(load, name):
    content = (CASES / "ris_as_lines/refs.ris").read_text()
    corpus = load(
        name, content.replace("ER  -", "AB\xa0 – More.\nLB  - x1\nER  -"), labels=["in", "out"]
    )
    assert [item.labels for item in corpus.items] == [None] * 4
    assert corpus.items[0].text == (
        "Notes on complaint number 0 Last month I was billed twice and nobody replied. More."
    )
    with pytest.raises(InputError, match="line 22: 4 references begin, but 3 end"):
        load(name, content[:-12], labels=["in", "out"])


@pytest.mark.parametrize(
    "content",
    [
        "PMID- 1\nTI  - A title\nAB  - Some words\n",
        "@article{key1,\n  title = {A title},\n}\n",
        "%0 Journal Article\n%T A title\n",
        "FN Clarivate\nVR 1.0\nPT J\nTI A title\nER\n",
    ],
)
def test_other_tagged_records_are_not_read_as_a_text_to_a_line(load, content):
    with pytest.raises(InputError, match="Export them as RIS or CSV"):
        load("a.txt", content, labels=["in", "out"])
    assert len(load("a.txt", content, labels=["in", "out"], format="text").items) > 1


@pytest.mark.parametrize("has_ids", [True, False], ids=["CSV", "as in its xlsx"])
def test_the_further_header_rows_of_qualtrics_are_no_texts(load, has_ids):
    lines = (CASES / "qualtrics_header_rows/survey.csv").read_text().splitlines()
    content = "My survey\n" + "\n".join(line for line in lines if has_ids or "ImportId" not in line)
    corpus = load("a.csv", content, text_column="Q2", label_column="Q1")
    assert (len(corpus.items), len(corpus.labels)) == (24, 3)


def test_a_sentence_that_prodigy_accepted_without_spans_has_none():
    corpus = case("prodigy_no_spans_key")
    assert [len(corpus.items), sum(not tagged(item) for item in corpus.items)] == [24, 15]


@pytest.mark.parametrize("name", ["articles", "apostrophes"])
def test_single_quotation_marks_stop_until_the_mark_is_named(cli, name):
    command = f"{INSPECT} data.path={CASES}/single_quoted_csv/{name}.csv"
    setting, described = next(pasted(cli, command, cli(command, status=2)))
    assert (setting, described["items"]["pool"]) == ("data.quote='", 24)
    with pytest.raises(InputError, match=r"""line 3: .*\n  data\.quote="'" """):
        case(f"single_quoted_csv/{name}.csv")
    texts = [item.text for item in case(f"single_quoted_csv/{name}.csv", quote="'").items]
    assert len(texts) == 24 and not any("''" in text or text[0] == "'" for text in texts)


def test_single_quotation_marks_are_found_far_down_and_apostrophes_are_none(load):
    table = "text,label\n" + "".join(f"plain text {n},{n % 2}\n" for n in range(1500))
    with pytest.raises(InputError, match=r"line 1502: .* single quotation"):
        load("a.csv", table + "'It''s late',1\n")
    for text in ("'Tis late", "'Jaws'", "'It's late'", "''Jaws'' again"):
        assert load("a.csv", f"{table}{text},1\n").items[-1].text == text
    with pytest.raises(InputError, match=r"data\.quote is for CSV"):
        load("a.jsonl", [{"text": "a"}], quote="'")


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"text_column": "fields.text"},
        {"label_column": "responses.label"},
        {"label_column": "label"},
    ],
)
def test_argillas_responses_are_the_labels_and_its_suggestions_are_not(settings):
    guess = {
        "guess_column": "suggestions.label.value",
        "guess_confidence_column": "suggestions.label.score",
    }
    corpus = case("nested_records", **settings, **guess)
    assert corpus.label_counts(corpus.items) == {"billing": 4, "delivery": 4, "product": 4}
    first = corpus.items[0]
    assert (first.text[:10], first.guess, first.guess_confidence) == (
        "Last month",
        ("product",),
        0.5,
    )


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "parquet"])
def test_a_dot_reaches_into_nested_records_in_every_column_setting(tmp_path, suffix):
    records = [
        {
            "chat": [{"Said": f"text {n}"}, {"Said": "a reply"}],
            "about": {"key": f"k{n}", "part": part, "theme": "film", "by": {"a1": "x", "a2": "y"}},
            "gold": [{"name": "xy"[n]}],
        }
        for n, part in enumerate(["train", "test"])
    ]
    write_records(records, path := tmp_path / f"a.{suffix}")
    settings = {"text_column": "chat.0.said", "label_column": "gold.name", "id_column": "about.key"}
    settings |= {"split_column": "about.part", "topic_column": "about.theme"}
    corpus = File(path, dev=0, annotator_columns=["about.by.*"], **settings).load()
    assert corpus.splits["test"] == [Item("k1", "text 1", ("y",), None, "film", (("x",), ("y",)))]
    with pytest.raises(InputError, match=r"Did you mean 'about\.key'"):
        File(path, **settings | {"id_column": "about.kye"}).load()


ODD_NAMES = [
    "Index Terms (Major)",
    "a, b",
    "it's",
    'say "x"',
    "$5 ${x}",
    "1.10",
    "null",
    "a\\",
    "标题",
]


def test_the_columns_that_a_message_offers_work_when_pasted(cli):
    rows = [
        ODD_NAMES,
        *([f"some words for {n} {m}" for m in range(len(ODD_NAMES))] for n in range(9)),
    ]
    Path("a.csv").write_text(as_csv(rows[0], rows[1:]), "utf-8")
    command = f"{INSPECT} data.path=a.csv data.labels=[in,out]"
    read = dict(pasted(cli, command, cli(command, status=2)))
    assert len({described["fingerprint"] for described in read.values()}) == len(ODD_NAMES) + 1


@pytest.mark.parametrize("cell", [[{"name": "x"}], {"source": "web"}, [[1, 2]]])
def test_a_column_of_lists_or_objects_is_named_with_the_way_out(cli, cell):
    write_records([{"text": "a b", "tags": cell}], Path("a.jsonl"))
    command = f"{INSPECT} data.path=a.jsonl data.labels=[in,out]"
    message = cli(command, status=2)
    assert "the column 'tags'" in message
    assert "1 documents" in cli(f"{command} {message.split()[-1]}")


@pytest.mark.parametrize("filling", ["word ", "word\n"], ids=["one line", "many lines"])
def test_a_huge_cell_is_refused_before_it_is_read(save, monkeypatch, filling):
    for module in (decoding, delimited):
        monkeypatch.setattr(module, "MAX_CELL", 100_000)
    path = save("a.csv", f'text,label\nfine,a\n"{filling * 4_000_000}",b\n')
    tracemalloc.start()
    with pytest.raises(InputError, match=r"line 3: .* over 100,000 characters"):
        File(path).load()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < path.stat().st_size / 4
