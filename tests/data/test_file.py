import json
from pathlib import Path
from random import Random

import pytest

from alsweep.core.tasks import CLASSIFICATION, TAGGING
from alsweep.data.file import File
from alsweep.data.file.unlabelled import Reading
from alsweep.data.inspection import describe, summary_lines
from alsweep.storage.run_folder import find_runs
from alsweep.utils.errors import InputError
from tests.helpers import plan, write

RECORDS = [{"text": "good fun", "label": "pos"}, {"text": "dull", "label": "neg"}]
TABLE = "text,label\ngood fun,pos\ndull,neg\n"


def pairs(items):
    return [(item.text, *item.labels) for item in items]


@pytest.mark.parametrize(
    "content",
    [
        RECORDS,
        json.dumps(RECORDS),
        json.dumps({"version": 1, "data": RECORDS}),
        json.dumps({"text": ["good fun", "dull"], "label": ["pos", "neg"]}),
        json.dumps({"text": {"0": "good fun", "1": "dull"}, "label": {"1": "neg", "0": "pos"}}),
        [{"Text": r["text"], "label": [r["label"]]} for r in RECORDS],
        [{"text": r["text"], "cats": {"pos": 0, "neg": 0, r["label"]: 1.0}} for r in RECORDS],
        [
            {"data": {"text": t}, "annotations": [{"result": [{"value": {"choices": [label]}}]}]}
            for t, label in map(dict.values, RECORDS)
        ],
    ],
)
def test_documents_in_json(load, content):
    assert pairs(load("a.json", content).items) == [("good fun", "pos"), ("dull", "neg")]


def test_a_folder_per_class_below_splits(save, tmp_path):
    for name in [
        "train/pos/1",
        "train/neg/1",
        "train/unsup/1",
        "train/pos/.DS_Store",
        "test/neg/2",
    ]:
        save(f"archive/{name}.txt", name)
    save("archive/train/urls.txt", "not a document")
    save("archive/README", "nor this")
    corpus = File(tmp_path, dev=0).load()
    assert sorted(pairs(corpus.splits["pool"])) == [("train/neg/1", "neg"), ("train/pos/1", "pos")]
    assert pairs(corpus.splits["test"]) == [("test/neg/2", "neg")]
    assert corpus.skipped == {"without a label": 1}


def test_a_class_may_be_called_training(save, tmp_path):
    save("training/1.txt", "a course")
    save("travel/1.txt", "a trip")
    assert File(tmp_path, dev=0, test=0).load().labels == ("training", "travel")


def test_a_file_per_class(save, tmp_path):
    save("yes.txt", "one\ntwo\x85three\n")
    save("no.txt", "four\n")
    corpus = File(tmp_path, format="text", dev=0, test=0).load()
    assert pairs(corpus.items) == [("four", "no"), ("one", "yes"), ("two\x85three", "yes")]


def test_split_files_are_kept_without_the_texts_that_they_share(save, tmp_path):
    save("my_train.csv", TABLE)
    save("Validation.jsonl", [RECORDS[0], {"text": "great", "label": "pos"}])
    corpus = File(tmp_path, test=0).load()
    assert corpus.sizes == {"pool": 2, "dev": 1, "test": 0, "reserve": 0}
    assert len(corpus.id_of) == 3
    assert "Skipped: 1 with a text that is in another split" in summary_lines(corpus)
    save("train.jsonl", RECORDS)
    with pytest.raises(InputError, match="could be the pool set"):
        File(tmp_path).load()


def test_repeated_texts_with_random_labels_score_by_chance(cli):
    random = Random(0)
    texts = [" ".join(f"w{random.randrange(5000)}" for _ in range(8)) for _ in range(500)]
    write(
        "a.csv", "text,label\n" + "".join(f"{text},{random.choice('ab')}\n" * 4 for text in texts)
    )
    method = "learner=logreg encoding=hashing budget.initial=1400 budget.episodes=1 full_data=false"
    cli(f"data=file data.path=a.csv {method} tracking.enabled=false")
    (run,) = find_runs(Path("multirun/default"))
    assert run.episodes()[-1]["test"]["accuracy"] == pytest.approx(
        0.5, abs=0.15
    )  # 3 standard errors


def test_columns_for_splits_ids_topics_and_annotators(load):
    corpus = load(
        "a.csv",
        "key,text,gold,part,topic,rater 1,rater 2\n"
        "k1,fun,pos,Train,film,POS,neg\nk2,dull,neg,val,book,,neg\n",
        label_column=3,
        id_column="Key",
        split_column="part",
        annotator_columns=["rater*"],
    )
    [first], [second] = corpus.splits["pool"], corpus.splits["dev"]
    assert (first.id, first.topic, first.opinions) == ("k1", "film", (("pos",), ("neg",)))
    assert second.opinions == (("neg",),)


def test_a_topic_that_is_the_label_is_not_given_away(load):
    corpus = load("a.csv", "text,topic\na,x\nb,y\nc,x\nd,y\n")
    assert corpus.labels == ("x", "y")
    assert not describe(corpus)["topics"]


def test_the_order_of_rows_changes_neither_ids_nor_splits(load):
    records = [{"text": f"text {n}", "label": n % 3} for n in range(30)]
    forwards, backwards = (load("a.jsonl", rows, test=0.2) for rows in (records, records[::-1]))
    assert forwards.fingerprint == backwards.fingerprint


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\ngood fun\ndull\n"),
        ("a.csv", "text,label,source\ngood fun,,web\ndull,,web\n"),
        ("a.txt", "good fun\n\ndull\n"),
        ("a.jsonl", [{"text": r["text"], "label": []} for r in RECORDS]),
    ],
)
def test_a_pool_without_labels_is_kept_whole(save, load, name, content):
    path = save(name, content)
    corpus = File(path, labels=["pos", "neg"]).load()
    assert (corpus.task, corpus.labels) == ("classification", ("neg", "pos"))
    assert [item.labels for item in corpus.splits["pool"]] == [None, None]
    assert corpus.id_of == load("labelled.csv", TABLE).id_of
    with pytest.raises(InputError, match=r"data\.labels"):
        File(path).load()


@pytest.mark.parametrize(
    ("settings", "labels"),
    [
        ({"labels": ["PER"]}, ("B-PER", "I-PER", "O")),
        ({"labels": ["O", "B-PER", "I-PER"]}, ("B-PER", "I-PER", "O")),
        ({"labels": ["non", "pro"], "plain_tags": True}, ("non", "pro")),
    ],
)
def test_declaring_the_tags_of_a_pool_without_labels(load, settings, labels):
    from_tokens = load("a.jsonl", [{"tokens": ["Hi", "!"]}], **settings)
    from_text = load("a.txt", "Hi!\n", task="tagging", **settings)
    assert from_tokens.labels == from_text.labels == labels
    assert from_tokens.items[0].tokens == from_text.items[0].tokens == ("Hi", "!")


def test_a_pool_without_labels_beside_a_labelled_dev_set(save, tmp_path):
    save("pool.txt", "Taxes help\n")
    save("dev.conll", "It\tnon\nhelps\tpro\n")
    corpus = File(tmp_path, labels=["non", "pro", "con"]).load()
    assert (corpus.task, corpus.labels) == ("tagging", ("con", "non", "pro"))
    assert not corpus.pool_is_labelled
    assert corpus.sizes == {"pool": 1, "dev": 1, "test": 0, "reserve": 0}


def test_new_texts_keep_their_order_and_lose_their_labels(save):
    path = save("a.csv", "id,note,label\n7,Go home!,\n3,Go home!,whatever\n")
    rows = Reading(TAGGING).file_rows(File(path, text_column="note"))
    assert [(row.id, row.item.tokens, row.item.labels) for row in rows] == [
        ("7", ("Go", "home", "!"), None),
        ("3", ("Go", "home", "!"), None),
    ]
    [row] = Reading(CLASSIFICATION).file_rows(File(save("a.conll", "Go\tO\nhome\tB-LOC\n")))
    assert (row.item.text, row.item.tokens) == ("Go home", None)


def numbered(count, labels):
    return "text,label\n" + "".join(f"text {n},c{n % labels}\n" for n in range(count))


@pytest.mark.parametrize(
    ("content", "settings", "message"),
    [
        (TABLE, {"label_column": "lable"}, "Did you mean 'label'"),
        (TABLE, {"labels": ["pos", "negs"]}, "line 3: the label 'neg' is not in data.labels"),
        (TABLE, {"text_column": "label", "label_column": "label"}, "both 'label'"),
        (TABLE, {"encoding": "klingon"}, "unknown"),
        (TABLE, {"dev": 0.1, "test": 0.2}, "too few"),
        (TABLE + "again,pos\n", {"id_column": "label", "labels": ["a", "b"]}, "line 4: the id"),
        ("text,label,split\na,x,train\nb,y,tset\n", {}, "line 3: 'tset' is not a split"),
        ("text,label\na,x\nb,x\n", {}, "only the label 'x'"),
        (
            "text,label\na,\"['x', 'y']\"\n",
            {"task": "classification"},
            "line 2: the document has 2 labels",
        ),
        (numbered(30, 30), {}, "30 of 30 labels differ"),
        (numbered(3000, 1001), {}, "limit is 1,000"),
        (TABLE + "a," + "long " * 50, {}, "line 4: the label .* 200 characters"),
        (TABLE + "a" * 1_000_001 + ",pos", {}, "line 4: the text has 1,000,001 characters"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refusals_name_the_cause(load, content, settings, message):
    with pytest.raises(InputError, match=message):
        load("a.csv", content, **settings)


def test_a_mistyped_path_gets_the_nearest_name(save):
    with pytest.raises(InputError, match=r"Did you mean 'reviews\.csv'"):
        File(save("reviews.csv", TABLE).with_name("review.csv")).load()


def test_describe_keeps_its_contract(load):
    described = json.loads(json.dumps(describe(load("a.csv", TABLE + "blank,\n"))))
    assert {key: described[key] for key in ("task", "items", "labels", "skipped")} == {
        "task": "classification",
        "items": {"pool": 2, "dev": 0, "test": 0, "reserve": 0},
        "labels": {"neg": 1, "pos": 1},
        "skipped": 1,
    }


def test_each_file_of_a_folder_may_have_its_own_encoding(save, tmp_path):
    text = "Grüße aus Köln, schöne Straße"
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        save(f"{encoding[:3]}/{encoding}.txt", text.encode(encoding))
    assert {item.text for item in File(tmp_path, dev=0, test=0).load().items} == {text}


def test_half_an_emoji_becomes_a_question_mark(load):
    corpus = load("a.jsonl", [{"text": "a\ud83d", "label": "x\ud83d"}, *RECORDS])
    assert pairs(corpus.items)[0] == ("a?", "x?")


def test_label_names_may_be_keyed_by_numbers_and_are_in_the_run_id(here):
    write("a.csv", "text,label\n" + "".join(f"text {n},{n % 2}\n" for n in range(100)))
    bare, named = (
        plan(f"data=file data.path=a.csv {names}").runs[0]
        for names in ("", "data.label_names={0:bad,1:good}")
    )
    assert named.context.corpus.plain_labels == ("bad", "good")
    assert bare.folder.id != named.folder.id
