"""One corpus, written in every format, reads the same; and so does whatever we export."""

import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alsweep.core.items import Item
from alsweep.core.spans import Span, spans_of, split_words, tags_of
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.data.file import File
from alsweep.data.writing import write_records

WORDS = st.sampled_from(["cat", "Zoë", "NA", "12", "дом", "猫", "بيت", "नमस्ते", "🎉", "#", '"', ","])
TEXTS = st.lists(WORDS, min_size=1, max_size=4).map(lambda words: " ".join(["We", "saw", *words]))
LABELS = ("good", "плохо", "好")


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


def lines(rows):
    return "".join(f"{row}\n" for row in rows)


def json_lines(records):
    return lines(json.dumps(record, ensure_ascii=False) for record in records)


def read(tmp_path_factory, files, **settings):
    folder = tmp_path_factory.mktemp("corpus")
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode())
    corpus = File(folder, dev=0, test=0, **settings).load()
    return corpus.task, sorted((item.text, item.labels) for item in corpus.items)


def document_formats(rows):
    """Those that can hold any number of labels."""
    pairs = [(text, ";".join(labels)) for text, labels in rows]
    return [
        {"a.csv": table([("text", "label"), *pairs])},
        {"a.tsv": table([("label", "text"), *(("#".join(s), t) for t, s in rows)], "\t")},
        {"a.csv": table([("text", "labels"), *((text, list(labels)) for text, labels in rows)])},
        {"a.jsonl": json_lines({"text": text, "label": labels} for text, labels in rows)},
        {"a.jsonl": json_lines({"text": t, "cats": {k: k in s for k in LABELS}} for t, s in rows)},
        {"a.txt": lines("".join(f"__label__{k} " for k in labels) + t for t, labels in rows)},
        {"a.txt": lines(t + "".join(f"\t__label__{k}" for k in labels) for t, labels in rows)},
        {"a.tsv": lines(" ".join(f"__label__{k}" for k in s) + f"\t{t}" for t, s in rows)},
        {"texts.txt": lines(t for t, _ in pairs), "labels.txt": lines(s for _, s in pairs)},
        {"train.text": lines(t for t, _ in pairs), "train.label": lines(s for _, s in pairs)},
    ]


@settings(max_examples=15)
@given(st.lists(TEXTS, min_size=6, max_size=8))
def test_documents(tmp_path_factory, texts):
    rows = [(text, (LABELS[n % 3],)) for n, text in enumerate(texts)]
    folders = {f"{label}/{n}.txt": text for n, (text, (label,)) in enumerate(rows)}
    per_class = {f"a.{k}": lines(text for text, labels in rows if k in labels) for k in LABELS}
    for files in [*document_formats(rows), folders, per_class]:
        assert read(tmp_path_factory, files) == (CLASSIFICATION, sorted(rows)), files


@settings(max_examples=15)
@given(st.lists(st.tuples(TEXTS, st.sets(st.sampled_from(LABELS))), max_size=5))
def test_documents_with_several_labels(tmp_path_factory, drawn):
    telling = [LABELS[:1], LABELS[1:2], LABELS[2:], LABELS[:2], LABELS[1:]]
    rows = [(f"Text {n}", labels) for n, labels in enumerate(telling)]
    rows += [(text, tuple(sorted(labels))) for text, labels in drawn]
    expected = (MULTILABEL, sorted(rows))
    for files in document_formats(rows):
        assert read(tmp_path_factory, files) == expected, files
    flags = [(text, [int(label in labels) for label in LABELS]) for text, labels in rows]
    columns = {"a.csv": table([("text", *LABELS), *((text, *row) for text, row in flags)])}
    vectors = {"a.jsonl": json_lines({"text": text, "label": row} for text, row in flags)}
    assert read(tmp_path_factory, columns, task="multilabel") == expected
    assert read(tmp_path_factory, vectors, labels=list(LABELS)) == expected


@st.composite
def sentences(draw):
    words, spans = ["Ada", "saw"], [Span(0, 1, "PER")]
    for label in draw(st.lists(st.sampled_from([None, "PER", "地名"]), min_size=1, max_size=3)):
        run = draw(st.lists(WORDS, min_size=1, max_size=2))
        spans += [Span(len(words), len(words) + len(run), label)] if label else []
        words += run
    return " ".join(words), tags_of(spans, len(words), bio=True)


def character_spans(text, tags):
    words = split_words(text)
    return [(words[a].start, words[b - 1].end, kind) for a, b, kind in spans_of(tags, bio=True)]


def tagging_formats(rows):
    blocks = [list(zip(text.split(), tags, strict=True)) for text, tags in rows]
    cells = [(s, n, *pair) for s, pairs in enumerate(blocks) for n, pair in enumerate(pairs, 1)]
    texts, tags = lines(text for text, _ in rows), lines(" ".join(tags) for _, tags in rows)
    brat = {f"{n}.txt": text for n, (text, _) in enumerate(rows)}
    for n, row in enumerate(rows):
        spans = enumerate(character_spans(*row))
        brat[f"{n}.ann"] = lines(f"T{i}\t{k} {a} {b}\t{row[0][a:b]}" for i, (a, b, k) in spans)
    return [
        {"a.conll": lines(lines(f"{word} {tag}" for word, tag in pairs) for pairs in blocks)},
        {"a.txt": lines(lines(f"{tag}\t{word}" for word, tag in pairs) for pairs in blocks)},
        {"a.conll": lines(f"{s}\t{word}\t{tag}" for s, _, word, tag in cells)},
        {"a.conll": lines(f"{n}\t{word}\t{tag}" for _, n, word, tag in cells)},
        {"a.csv": table([("doc_id", "at", "token", "label"), *cells])},
        {"a.tsv": table([("sentence_id", "id", "words", "labels"), *cells], "\t")},
        {"a.csv": table([("id", "word", "tag"), *(row[1:] for row in cells)])},
        {"a.csv": table([("line", "token", "ner"), *((f"s{s}", w, t) for s, _, w, t in cells)])},
        {"a.csv": "word,ner\n" + lines(table(pairs) for pairs in blocks)},
        {"a.jsonl": json_lines({"tokens": text.split(), "tags": tags} for text, tags in rows)},
        {"train.words.txt": texts, "train.tags.txt": tags},
        {"train/seq.in": texts, "train/seq.out": tags},
        brat,
    ]


@settings(max_examples=15)
@given(st.lists(sentences(), min_size=3, max_size=4))
def test_sentences(tmp_path_factory, rows):
    for files in tagging_formats(rows):
        assert read(tmp_path_factory, files) == (TAGGING, sorted(rows)), files
    spans = [{"text": text, "label": character_spans(text, tags)} for text, tags in rows]
    files = {"a.jsonl": json_lines(spans)}
    assert read(tmp_path_factory, files, offsets="characters") == (TAGGING, sorted(rows))


ODD = (
    st.text("'=+-@\"\t\n,;#|[] 1.aé字م🎉\x85\u2028", min_size=1, max_size=6)
    .map(str.strip)
    .filter(bool)
)
ODD_LABELS = ["-neg", "+1", "'=x", "a, b", "@日本", "=1+1"]


@pytest.mark.parametrize("task", [TAGGING, CLASSIFICATION, MULTILABEL])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx", "parquet"])
@settings(max_examples=15)
@given(drawn=st.lists(st.tuples(ODD, ODD, st.sets(st.sampled_from(ODD_LABELS))), max_size=4))
def test_whatever_is_exported_reads_back(tmp_path_factory, task, suffix, drawn):
    items = []
    for n, (name, text, labels) in enumerate(
        [("a", "b", {*ODD_LABELS[:2]}), ("c", "d", {"x"}), *drawn]
    ):
        if task is TAGGING:
            tokens = tuple(text.split())
            items.append(Item(f"{name}-{n}", " ".join(tokens), (f"B-{n}",) * len(tokens), tokens))
        else:
            chosen = sorted(labels) if task is MULTILABEL else [max(labels, default="x")]
            items.append(Item(f"{name}-{n}", text, tuple(chosen)))
    path = tmp_path_factory.getbasetemp() / f"export.{suffix}"
    twice = [*items, *(Item(f"{i.id}x", i.text, i.labels, i.tokens) for i in items)]
    write_records(map(task.record, twice), path)
    corpus = File(path, dev=0, test=0).load()
    assert (corpus.task, corpus.items[: len(items)]) == (task, tuple(items))
