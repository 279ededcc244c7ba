import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from alsweep.core.spans import Span, spans_of, split_words, tags_of
from alsweep.data.file import File
from alsweep.data.file.schemes import as_bio, parse_tag
from alsweep.data.formats.json_records import read_json_records
from alsweep.data.formats.reading import read_file
from alsweep.utils.errors import InputError

TEXT = "Ada King saw Paris"
WORDS = tuple(TEXT.split())
TAGS = ("B-PER", "I-PER", "O", "B-LOC")
SPANS = [[0, 8, "PER"], [13, 18, "LOC"]]


def lines(template, tags=TAGS):
    rows = enumerate(zip(WORDS, tags, strict=True), 1)
    return "".join(template.format(n=n, word=word, tag=tag) + "\n" for n, (word, tag) in rows)


def region(start, end, label, text=TEXT):
    return {"start": start, "end": end, "text": text[start:end], "labels": [label]}


def studio(*results, text=TEXT):
    annotations = [{"result": [{"value": value} for value in result]} for result in results]
    return {"id": 1, "data": {"text": text}, "annotations": annotations}


TABS = "{word}\t{tag}"
FILES = {
    "tabs.conll": lines(TABS),
    "tabs.tsv": lines(TABS) + "\t\n",
    "quoted.tsv": lines('"{word}"\t"{tag}"'),
    "header.tsv": "Token\tTag\n" + lines(TABS),
    "columns.txt": "-DOCSTART- -X- -X- O\n\n" + lines("{word}  NNP B-NP {tag} "),
    "numbered.iob2": "# sent_id = 1\n" + lines("{n}\t{word}\t{tag}\t-\t-"),
    "comment.conll": "# first\n" + lines("{word} {tag}"),
    "windows.conll": lines(TABS).replace("\n", "\r\n").encode("utf-16"),
    "io.conll": lines(TABS, ["I-PER", "I-PER", "O", "I-LOC"]),
    "bioes.conll": lines(TABS, ["B-PER", "E-PER", "O", "S-LOC"]),
    "bilou.conll": lines(TABS, ["B_PER", "L_PER", "o", "u-LOC"]),
    "bmewo.conll": lines(TABS, ["B-PER", "E-PER", "O", "W-LOC"]),
    "ioe.conll": lines(TABS, ["I-PER", "E-PER", "O", "E-LOC"]),
    "suffixes.txt": lines(TABS, ["PER-B", "PER-I", "O", "LOC-B"]),
    "tag_first.txt": lines("{tag}\t{word}"),
    "tag_first_header.tsv": "Label\tWord\n" + lines("{tag}\t{word}"),
    "colons.conll": lines(TABS, ["B:PER", "I:PER", "O", "B:LOC"]),
    "other_chunks.conll": lines("{word} I-NX {tag}"),
    "chunks_last.conll": lines("{word} NNP {tag} B-NP"),
    "empty_layer.conll": lines("{n}\t{word}\t{tag}\tO"),
    "document_first.conll": lines("doc7 0 {n} {word} {tag}"),
    "comment_as_wide.conll": "# text = O\n" + lines("{word} NNP X {tag}"),
    "comment_with_tabs.tsv": "#\tsource\tO\n" + lines("{n}\t{word}\t{tag}"),
    "plus.conllup": "# global.columns = ID FORM NER\n" + lines("{n}\t{word}\t{tag}"),
    "numpy.csv": f"tokens,tags\n{np.array(WORDS)},{np.array(TAGS)}\n",
    "tokens.jsonl": [{"tokens": WORDS, "pos_tags": list("NNVN"), "ner_tags": TAGS}],
    "both.jsonl": [{"text": TEXT, "tokens": WORDS, "labels": TAGS}],
    "doccano.jsonl": [{"text": TEXT, "label": SPANS, "Comments": []}],
    "doccano_relations.jsonl": [
        {
            "text": TEXT,
            "entities": [{"start_offset": a, "end_offset": b, "label": c} for a, b, c in SPANS],
        }
    ],
    "studio.json": json.dumps([studio([region(*span) for span in SPANS])], indent=2),
    "studio_min.json": json.dumps([{"text": TEXT, "label": [region(*span) for span in SPANS]}]),
    "spacy.json": json.dumps([[TEXT, {"entities": SPANS}]]),
    "spacy_pairs.jsonl": [[TEXT, {"entities": SPANS}]],
    "spacy_annotator.json": json.dumps(
        {"classes": ["PER"], "annotations": [[TEXT, {"entities": SPANS}]]}
    ),
    "spacy_doc.jsonl": [
        {
            "text": TEXT,
            "ents": [{"start": a, "end": b, "label": c} for a, b, c in SPANS],
            "tokens": [{"id": 0, "start": 0, "end": 3}],
        }
    ],
    "pandas.csv": f'tokens,tags\n"{list(WORDS)}","{list(TAGS)}"\n',
    "spaced.csv": f"text,labels\n{TEXT},{' '.join(TAGS)}\n",
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_sentence_gives_the_same_words_and_tags(load, name):
    corpus = load(name, FILES[name])
    assert [(item.tokens, item.labels) for item in corpus.items] == [(WORDS, TAGS)]
    assert corpus.has_spans


def test_conllu_leaves_out_ranges_and_empty_nodes(load):
    rows = ["1-2 don't _ _ _", "1 do do AUX VB", "2 n't not PART RB", "2.1 go go VERB VB"]
    content = "# text = don't\n" + "".join("\t".join(r.split() + ["_"] * 5) + "\n" for r in rows)
    [item] = load("a.conllu", content).items
    assert (item.tokens, item.labels) == (("do", "n't"), ("AUX", "PART"))
    assert load("a.conllu", content, label_column="XPOS").items[0].labels == ("VB", "RB")


def test_plain_tags_stay(load):
    corpus = load("a.conll", lines(TABS, ["pro", "pro", "non", "con"]))
    assert (corpus.labels, corpus.has_spans) == (("con", "non", "pro"), False)


def test_numbered_tags_are_named_by_the_declared_labels(load):
    records = [{"tokens": WORDS, "ner_tags": [1, 2, 0, 3]}]
    assert "numbers" in load("a.jsonl", records).warnings[0]
    named = load("a.jsonl", records, labels=["O", "B-PER", "I-PER", "B-LOC", "I-LOC"])
    assert named.items[0].labels == TAGS


def test_no_spans_is_an_answer_and_no_annotation_is_not(load):
    corpus = load("a.json", [studio([region(*SPANS[0])]), studio([], text="Hi"), studio()])
    assert corpus.items[1].labels == ("O",)
    assert corpus.skipped == {"without a label": 1}


def test_offsets_that_a_browser_counted_are_converted(load):
    marked = {"start": 3, "end": 6, "text": "Ada", "labels": ["PER"]}
    corpus = load("a.json", [studio([marked], text="😀 Ada ran")])
    assert corpus.items[0].labels == ("O", "B-PER", "O")


def test_spans_that_tags_cannot_hold_are_reported(load):
    corpus = load("a.jsonl", [{"text": TEXT, "label": [[4, 8, "X"], *SPANS]}])
    assert corpus.items[0].labels == TAGS
    assert corpus.warnings[0].startswith("Spans that overlap a longer one were left out (1, ")


@pytest.mark.parametrize(
    ("text", "name", "is_cut"),
    [
        ("Apple's news", "Apple", False),
        ("de l’Allemagne", "Allemagne", False),
        ("ein Grazer", "Graz", True),
    ],
)
def test_a_span_is_what_the_person_marked(load, text, name, is_cut):
    span = [text.index(name), text.index(name) + len(name), "X"]
    corpus = load("a.jsonl", [{"text": text, "label": [span]}])
    [item] = corpus.items
    assert [word for word, tag in zip(item.tokens, item.labels, strict=True) if tag != "O"] == [
        name
    ]
    assert bool(corpus.warnings) == is_cut
    [unlabelled] = load("a.txt", text, task="tagging", labels=["X"]).items
    assert (name in unlabelled.tokens) != is_cut


@given(
    st.lists(
        st.sampled_from(["a", "É", "e\u0301", "\u0958", "好", "'", "🎉", " ", "\xa0"]), max_size=9
    ),
    st.data(),
)
def test_any_span_of_whole_letters_comes_back_exactly(tmp_path_factory, letters, data):
    letters = ["x", *letters]
    visible = [at for at, letter in enumerate(letters) if letter.strip()]
    first, last = sorted(data.draw(st.tuples(*[st.sampled_from(visible)] * 2)))
    span = (len("".join(letters[:first])), len("".join(letters[: last + 1])), "X")
    path = tmp_path_factory.getbasetemp() / "span.jsonl"
    path.write_text(json.dumps({"text": "".join(letters), "label": [span]}))
    [row] = File(path, offsets="characters").rows([path])
    assert row.label == [span]


def test_words_of_other_scripts():
    assert [word.label for word in split_words("नमस्ते! 我在Paris")] == [
        "नमस्ते",
        *"!我在",
        "Paris",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conll", lines(TABS) + "#alone\n", "line 5: 1 column"),
        ("a.conll", lines("{word} {tag}") + "New York B-LOC\n", "line 5: 3 column"),
        ("a.conll", lines(TABS, ["B-PER", "I-PER", "0", "B-LOC"]), "line 3: '0' is no span tag"),
        ("a.conll", "a\tO\n" * 5001, "limit is 5,000"),
        ("a.jsonl", [{"tokens": WORDS, "tags": TAGS[:3]}], "line 1: 4 words but 3 tags"),
        ("a.jsonl", [{"text": TEXT, "label": [[13, 19, "LOC"]]}], "not within the text"),
        ("a.jsonl", [{"text": TEXT, "label": [["a", 3, "LOC"]]}], "is not a span"),
        ("a.json", [studio([region(0, 3, "PER", "Bob")])], "should cover 'Bob'"),
        ("a.json", [studio([region(*SPANS[0])], [])], "annotations disagree"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n{"text": "c"}\n', "line 3: this record is not"),
        ("a.json", '[{"text": "a", "label": "b"},\n', "ends before its list"),
        ("a.jsonl", '{"text": "a", "label": "b", "label": "c"}', "occurs twice"),
        ("a.json", "[" * 40 + "]" * 40, "nested more than 32"),
        ("a.json", "[" * 100_000, "nested more than 32"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_faults_are_refused_with_their_place(load, name, content, message):
    with pytest.raises(InputError, match=message):
        load(name, content)


@st.composite
def sentences(draw):
    """Words that are awkward in a file, and spans over them that may touch."""
    words, spans = [], []
    for label in draw(st.lists(st.sampled_from([None, "PER", "B-side"]), min_size=1, max_size=4)):
        run = draw(st.lists(st.text('#"_-,1aé😀', min_size=1, max_size=3), min_size=1, max_size=3))
        if label:
            spans.append(Span(len(words), len(words) + len(run), label))
        words += run
    return tuple(words), tags_of(spans, len(words), bio=True)


@given(st.lists(sentences(), min_size=1, max_size=4), st.sampled_from(["\t", " ", "\tX\t"]))
def test_any_conll_that_is_written_is_read_back(tmp_path_factory, written, gap):
    written = [(WORDS, TAGS), *written]
    path = tmp_path_factory.getbasetemp() / "round_trip.conll"
    blocks = ("\n".join(map(gap.join, zip(*sentence, strict=True))) for sentence in written)
    path.write_text("\n\n".join(blocks), encoding="utf-8")
    read = [(tuple(r.fields["tokens"]), tuple(r.fields["tags"])) for r in read_file(path).records]
    assert read == written


@given(sentences())
def test_bioes_and_iob1_become_the_same_bio(sentence):
    _, bio = sentence
    bioes, iob1 = list(bio), list(bio)
    for start, end, label in spans_of(bio, bio=True):
        bioes[end - 1] = f"{'S' if end - start == 1 else 'E'}-{label}"
        if not start or bio[start - 1][2:] != label:
            iob1[start] = f"I-{label}"
    assert as_bio(list(map(parse_tag, bioes))) == as_bio(list(map(parse_tag, iob1))) == bio


@given(st.lists(st.text(), min_size=1, max_size=5), st.sampled_from([None, 2]), st.booleans())
def test_any_json_that_is_written_is_read_back(tmp_path_factory, texts, indent, as_list):
    records = [{"text": text, "label": [[0, 1, "A"]]} for text in texts]
    dumped = [json.dumps(r, indent=indent, ensure_ascii=False) for r in records]
    path = tmp_path_factory.getbasetemp() / "round_trip.json"
    path.write_bytes(("[" + ",\n".join(dumped) + "]" if as_list else "\n".join(dumped)).encode())
    read = read_json_records(path).records
    assert [record.fields for record in read] == records
    height = dumped[0].count("\n") + 1
    assert [record.line for record in read] == list(range(1, height * len(texts) + 1, height))


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 9) | st.sampled_from(["", "a b c", "B-X", "[1,"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["text", "result", "value", "entities", "start"]), inner)
    ),
    max_leaves=8,
)
KEYS = st.sampled_from(["text", "tokens", "label", "tags", "annotations", "data", "split", "id"])


@given(st.lists(st.dictionaries(KEYS, JSON, min_size=2), min_size=1, max_size=3))
def test_any_json_is_read_or_refused_but_never_crashes(tmp_path_factory, records):
    path = tmp_path_factory.getbasetemp() / "anything.json"
    path.write_text(json.dumps(records))
    try:
        corpus = File(path, dev=0, test=0).load()
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert all(item.text for item in corpus.items)


def test_plain_tags_between_spaces(load):
    corpus = load("a.csv", "text,labels\nGo,pro\nGo on,pro non\nDo not go,con con con\n")
    assert corpus.items[1].labels == ("pro", "non")


def test_parts_of_speech_may_come_first(load):
    corpus = load("a.conll", "".join(f"NOUN\tcat{n}\nVERB\tran{n}\n\n" for n in range(5)))
    assert (corpus.items[0].tokens, corpus.labels) == (("cat0", "ran0"), ("NOUN", "VERB"))


def test_rows_of_single_words_under_unknown_names_stop_until_the_task_is_named(load):
    table = "Satz,Wort,Art\n" + "".join(f"{n},der,ART\n{n},Hund,NN\n" for n in range(4))
    columns = {"text_column": "Wort", "label_column": "Art"}
    with pytest.raises(InputError, match=r"data\.task=tagging"):
        load("a.csv", table, **columns)
    assert len(load("a.csv", table, task="tagging", **columns).items) == 4
    assert len(load("a.csv", table, task="classification", **columns).items) == 8
