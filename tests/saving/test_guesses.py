"""The texts say nothing of their labels, so a right answer can only come from the guess."""

import json

import numpy as np
import pytest

import alsweep
from alsweep.utils.errors import InputError
from tests.helpers import write

COLUMNS = "data.path=a.jsonl data.label_column=label data.guess_column=gpt"
RUN = f"data=file {COLUMNS} recipe=paper encoding=hashing tracking.enabled=false full_data=false"
RUN += " budget.initial=80 budget.episodes=1"
CASES = {
    "classification": ("kernel_ridge", ["pos", "neg"]),
    "multilabel": ("kernel_ridge", [["x"], ["x", "y"], ["y"]]),
    "tagging": ("adaptive_crf", [[[0, 3, "PER"]], [[4, 7, "LOC"]], []]),
}


def table(path, rows):
    write(path, "\n".join(map(json.dumps, rows)))


def corpus(task):
    answers = CASES[task][1]
    drawn = np.random.default_rng(0).integers(len(answers), size=120)
    rows = ({"text": f"one two {n}", "label": answers[d]} for n, d in enumerate(drawn))
    table("a.jsonl", (row | {"gpt": row["label"], "sure": 0.9} for row in rows))


def said(row):
    if "spans" in row:
        return [[span["start"], span["end"], span["label"]] for span in row["spans"]]
    return row["label"]


@pytest.mark.parametrize("task", CASES)
def test_a_saved_model_follows_a_new_texts_guess_and_does_without_one(cli, task):
    learner, answers = CASES[task]
    corpus(task)
    cli(f"{RUN} learner={learner} data.guess_confidence_column=sure")
    cli("save multirun/default -o model")
    table("new.jsonl", ({"text": "one two new", "gpt": guess} for guess in [*answers, None]))
    *rows, bare = map(json.loads, cli("predict model new.jsonl").splitlines())
    assert list(map(said, rows)) == answers

    model, texts = alsweep.load_model("model"), ["one two new"] * len(answers)
    assert list(map(said, model.predict(texts, guesses=answers).to_dict("records"))) == answers
    assert model.predict(texts[:1]).confidence[0] == pytest.approx(bare["confidence"], abs=1e-4)


def test_guesses_are_read_as_the_corpuss_were_and_none_is_dropped_in_silence(cli):
    corpus("classification")
    cli(f"{RUN} learner=kernel_ridge")
    cli("save multirun/default -o model")
    write("new.csv", "text,other\none two,POS.\none two,Neg\none two,no idea\n")
    assert "takes another model's guess as a hint" in cli("predict model new.csv")
    printed = cli("predict model new.csv data.guess_column=other")
    assert "none of the model's labels" in printed
    rows = [json.loads(line) for line in printed.splitlines() if line.startswith("{")]
    assert [row["label"] for row in rows[:2]] == ["pos", "neg"] and rows[2]["confidence"] < 0.8

    model = alsweep.load_model("model")
    with pytest.raises(InputError, match="2 texts but 1 guesses"):
        model.predict(["a", "b"], guesses=["pos"])
    with pytest.raises(InputError, match="is no confidence"):
        model.predict(["a"], guesses=["pos"], guess_confidences=[90])


def test_a_learner_that_takes_no_hint_says_so_unless_the_oracle_reads_the_guesses(cli):
    corpus("classification")
    warning = "take data.guess_column as a hint"
    assert warning in cli(RUN)
    assert "takes no hint" in cli("predict multirun/default a.jsonl")
    assert warning in cli(f"project new p {COLUMNS} recipe=paper")
    assert warning not in cli(f"plan {RUN} oracle=recorded")
    assert warning not in cli(f"plan {RUN} learner=kernel_ridge")


def test_a_projects_model_takes_the_hint(cli):
    drawn = np.random.default_rng(0).choice(["pos", "neg"], 120).tolist()
    rows = [{"text": f"one two {n}", "gpt": label} for n, label in enumerate(drawn)]
    table(
        "a.jsonl", (row | {"label": row["gpt"] if n < 60 else None} for n, row in enumerate(rows))
    )
    cli(f"project new p {COLUMNS} recipe=quick encoding=hashing")
    exported = map(json.loads, cli("export p --all").splitlines())
    assert [row["label"] for row in exported] == drawn
