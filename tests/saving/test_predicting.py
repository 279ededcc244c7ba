import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

import alsweep
from alsweep.cli.main import main
from alsweep.data.demo import DemoDocuments
from alsweep.data.file import File
from alsweep.storage.run_folder import find_runs
from benchmarks import predicting
from tests.helpers import DOCUMENTS, ROOT, plan, write

SMALL = "data=file recipe=paper data.dev=0 data.test=0 budget.episodes=1 full_data=false"
SMALL += " tracking.enabled=false"
TAGGER = f"{SMALL} encoding=hashing learner=context_crf"


def records(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_a_run_its_saved_model_and_python_agree_with_scikit_learn(saved, cli):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    from alsweep.core.words import terms_of

    corpus, bought = plan(DOCUMENTS).runs[0].context.corpus, records(cli("export multirun/default"))
    pool, texts = ([item.text for item in corpus.splits[name]] for name in ("pool", "test"))
    tfidf = TfidfVectorizer(tokenizer=terms_of, token_pattern=None, min_df=3, sublinear_tf=True)
    rows = tfidf.fit(pool).transform(record["text"] for record in bought)
    reference = LogisticRegression(C=10).fit(rows, [record["label"] for record in bought])
    wanted = reference.predict_proba(tfidf.transform(texts))

    table = alsweep.load_model(saved).predict(texts)
    assert table["label"].tolist() == reference.classes_[wanted.argmax(axis=1)].tolist()
    assert table["confidence"].tolist() == pytest.approx(wanted.max(axis=1), abs=0.01)

    write("texts.txt", "\n".join(texts))
    printed = cli("predict model texts.txt")
    assert printed == cli("predict multirun/default texts.txt")
    assert pd.DataFrame(records(printed))[["label", "confidence"]].equals(table)


def test_python_gets_a_row_for_each_text_or_a_clear_error(saved):
    model = alsweep.load_model(saved)
    table = model.predict(pd.Series(["good", " ", None, "bad"], index=list("wxyz")))
    assert table["label"].isna().to_dict() == {"w": False, "x": True, "y": True, "z": False}
    assert list(model.predict([]).columns) == ["label", "confidence"]
    for arguments, complaint in [
        (["one text"], "as a list"),
        ([pd.DataFrame({"text": ["a"]})], "as a list"),
        ([[b"bytes"]], "Decode"),
        ([["a", "b"], ["topic"]], "2 texts but 1 topic"),
    ]:
        with pytest.raises(alsweep.InputError, match=complaint):
            model.predict(*arguments)


def test_a_fault_far_down_a_file_leaves_the_old_output(saved, cli):
    write("texts.jsonl", '{"text": "fine"}\n' * 5000 + '{"text": \n')
    write("out.csv", "old")
    assert "line 5001" in cli("predict model texts.jsonl -o out.csv", status=2).replace(",", "")
    assert Path("out.csv").read_text() == "old"

    write("texts.csv", "id,text\n7,=1+1 is great\n")
    cli("predict model texts.csv -o out.csv")
    (row,) = csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines())
    assert (row["id"], row["text"]) == ("7", "'=1+1 is great")


def test_predictions_keep_the_files_rows_columns_and_ids(saved, cli):
    cases = ROOT / "tests/data/cases/predict_drops_ids"
    printed = records(cli(f"predict model {cases}/one_repeat.csv"))
    assert [record["id"] for record in printed] == ["007", "008", "009", "009"]

    write("new.csv", "record_id,Text,label,labelled_by\nB0,great,bad,a1\nB1,,,\n")
    cli("predict model new.csv -o out.xlsx")
    first, blank = File(Path("out.xlsx"), labels=["positive", "negative"]).rows([Path("out.xlsx")])
    assert list(first.columns) == [
        *("record_id", "Text", "label_original", "labelled_by_original"),
        *("label", "confidence", "model_labelled"),
    ]
    assert (first.label, first.model_labelled, first.labelled_by) == ("positive", True, None)
    assert (blank.columns["record_id"], blank.label, blank.model_labelled) == ("B1", None, False)


def test_predict_takes_the_settings_that_its_messages_name(saved, cli):
    write("new.csv", "first,second\n" + "".join(f"one text {n},other text {n}\n" for n in range(5)))
    setting = cli("predict model new.csv", status=2).splitlines()[1]
    assert len(records(cli(f"predict model new.csv {setting}"))) == 5
    assert "data.text_column" in cli("predict model new.csv data.labels=[a]", status=2)


def test_predictions_are_printed_in_an_ascii_locale(saved, monkeypatch):
    Path("new.txt").write_text("Très bon 🎉\n", "utf-8")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert main(["predict", "model", "new.txt"]) == 0
    assert json.loads(terminal.buffer.getvalue())["text"] == "Très bon 🎉"


def test_spans_count_the_characters_of_the_text_as_it_was_given(cli):
    write(
        "train.conll", "".join(f"to{n} O\nNew B-LOC\nYork I-LOC\n. O\n\nto O\n\n" for n in range(9))
    )
    cli(f"{TAGGER} data.path=train.conll")
    cli("save multirun/default -o model")
    text = " 😀 to  New\tYork."
    (span,) = alsweep.load_model("model").predict([text])["spans"][0]
    assert (span["label"], text[span["start"] : span["end"]]) == ("LOC", "New\tYork")

    write("texts.jsonl", "\n".join(json.dumps({"text": each}) for each in (text, "to1 to")))
    cli("predict model texts.jsonl -o out.jsonl")
    read_back = File(Path("out.jsonl"), dev=0, test=0).load().items[0]
    assert read_back.labels == ("O", "O", "B-LOC", "I-LOC", "O")


def test_a_name_before_an_apostrophe_is_exported_and_predicted_alone(cli):
    rows = ({"text": f"It is Apple's turn {n}", "label": [[6, 11, "ORG"]]} for n in range(9))
    write("train.jsonl", "\n".join(map(json.dumps, rows)))
    cli(f"{TAGGER} data.path=train.jsonl")
    exported = records(cli("export multirun/default"))[0]
    assert (exported["tokens"][2], exported["tags"][2:4]) == ("Apple", ["B-ORG", "O"])
    write("new.txt", "It is Apple's turn now")
    (record,) = records(cli("predict multirun/default new.txt"))
    assert [span["text"] for span in record["spans"]] == ["Apple"]


def test_positions_are_stripped_as_in_the_corpus(cli):
    write(
        "train.conll", "".join(f"去0\tO\n北0\tB-LOC\n京1\tI-LOC\n{c}0\tO\n\n" for c in "吧了呢吗啊")
    )
    cli(f"{TAGGER} data.path=train.conll data.strip_positions=true")
    cli("save multirun/default -o model")
    write("new.conll", "去0\tO\n北0\tO\n京1\tO\n")
    for source in ("model", "multirun/default"):
        (record,) = records(cli(f"predict {source} new.conll"))
        assert (record["tokens"], record["tags"]) == (list("去北京"), ["O", "B-LOC", "I-LOC"])


def test_the_corpuss_columns_are_joined_as_they_were(cli):
    rows = "".join(f"{'up' if n % 2 else 'down'},body {n},{'ab'[n % 2]}\n" for n in range(20))
    write("train.csv", f"head,rest,label\n{rows}")
    cli(f"{SMALL} data.path=train.csv data.text_column=[head,rest]")
    cli("save multirun/default -o model")
    write("new.csv", "rest,head\nbody,up\nbody,down\n")
    assert [record["label"] for record in records(cli("predict model new.csv"))] == ["b", "a"]


def test_a_model_that_saw_one_label_is_saved_too(cli):
    cli(f"{DOCUMENTS} budget.initial=1 budget.episodes=1 full_data=false")
    cli("save multirun/default -o model")
    (only,) = records(cli("export multirun/default"))
    assert alsweep.load_model("model").predict(["anything"])["label"][0] == only["label"]


@pytest.mark.slow
def test_a_model_that_read_topics_warns_without_them(cli, word_model, caplog):
    rows = "".join(f"any{n},{t}0,{t}\n" for n in range(6) for t in ("red", "blue"))
    write("train.csv", f"text,topic,label\n{rows}")
    shutil.copytree(word_model, "bert")
    write("bert/README.md", "---\nlicense: cc-by-4.0\n---\n")
    cli(f"{SMALL} data.path=train.csv learner=finetune learner.model=bert learner.lr=0.01")
    cli("save multirun/default -o model")
    assert "| `bert` | `cc-by-4.0` |" in Path("model/README.md").read_text()

    model = alsweep.load_model("model")
    assert model.predict(["any0"] * 2, ["red0", "blue0"])["label"].tolist() == ["red", "blue"]
    assert "topic" not in caplog.text
    model.predict(["any0"])
    assert "does worse without" in caplog.text


def test_the_card_has_the_runs_own_figures(saved):
    card, (run,) = (saved / "README.md").read_text(), find_runs(Path("multirun/default"))
    answers = [query["answer"] for line in run.episodes() for query in line["queries"]]
    for label in set(answers):
        assert f"| `{label}` | {answers.count(label)} |" in card
    assert f"| {100 * run.episodes()[-1]['test']['f1']:.1f} |" in card
    assert "60 were bought" in card and "Model-labelled: 0." in card
    assert "| learner | `logreg` |" in card and "| encoding.min_df | `3` |" in card


def test_the_card_counts_what_a_model_labelled(cli, monkeypatch):
    from tests.oracles.models.server import serving

    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with serving() as server:
        server.knows(DemoDocuments().load())
        cli(f"{DOCUMENTS} full_data=false oracle=llm oracle.url={server.url} oracle.model=m")
    cli("save multirun/default -o model")
    card = Path("model/README.md").read_text()
    assert "Model-labelled: 60." in card and "| `m` | 60, model-labelled |" in card


def test_a_project_is_saved_exported_and_predicts_after_it_has_moved(cli):
    items = DemoDocuments().load().items[:80]
    rows = [{"text": i.text, "label": i.labels[0] if n < 40 else None} for n, i in enumerate(items)]
    write("mine.jsonl", "\n".join(map(json.dumps, rows)))
    cli("project new first data.path=mine.jsonl recipe=paper tracking.enabled=false")
    Path("mine.jsonl").rename("texts.jsonl")
    Path("first").rename("moved")
    cli("save moved -o model")
    assert "0 were bought and 40 came with the corpus" in Path("model/README.md").read_text()
    assert len(records(cli("export moved"))) == 40
    assert cli("predict moved texts.jsonl") == cli("predict model texts.jsonl")


def test_a_stored_run_of_release_1_is_saved_with_its_scores(cli):
    run = find_runs(shutil.copytree(ROOT / "tests/storage/format1", Path("stored")))[0]
    cli(f"save {run.path} -o model")
    test = run.episodes()[-1]["test"]
    scores = f"| {100 * test['f1']:.1f} | {100 * test['accuracy']:.1f} |"
    assert scores in Path("model/README.md").read_text()


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(saved):
    """Held in memory, the further texts and their records would take over 25 MiB."""
    (few, _), (many, _) = (predicting.cost(saved, lines) for lines in (10_000, 60_000))
    assert many < few + 10
