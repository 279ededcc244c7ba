"""A run that asked for parts of sentences, from its command to its report, export and model."""

import json
from pathlib import Path

import pytest

import alsweep
from alsweep.data.file import File
from alsweep.data.writing import write_records
from alsweep.storage.run_folder import find_runs
from alsweep.utils.errors import InputError
from tests.helpers import plan, write
from tests.study.tracking.records import mirrored

QUICK = "encoding=hashing learner=adaptive_crf full_data=false tracking.enabled=false"
PARTS = f"{QUICK} budget=tokens budget.initial_words=150 budget.batch=60 budget.episodes=3"


def records(file):
    return [json.loads(line) for line in Path(file).read_text().splitlines()]


def tagged(file):
    return {record["id"]: (record["tokens"], record["tags"]) for record in records(file)}


@pytest.fixture
def run(cli):
    cli(f"{PARTS} strategy=spans name=parts")
    return find_runs(Path("multirun/parts"))[0]


def test_the_export_has_null_for_each_word_that_nobody_judged(cli, run):
    cli("export multirun/parts -o out.jsonl")
    expected = {}
    for query in (query for episode in run.episodes() for query in episode["queries"]):
        for word, tag in enumerate(query["answer"], query.get("start", 0)):
            expected[query["id"], word] = tag
    exported = tagged("out.jsonl").items()
    found = {(id, word): tag for id, (_, tags) in exported for word, tag in enumerate(tags)}
    assert {key: tag for key, tag in found.items() if tag is not None} == expected
    assert None in found.values()


def test_the_saved_model_is_the_runs_and_its_card_says_what_it_learnt_from(cli, run):
    assert "Warning" not in cli("save multirun/parts -o model")  # as when the scores drift
    assert "tagged only in part" in Path("model/README.md").read_text()
    write("new.txt", "We should ban it because it harms people .\n")
    cli("predict multirun/parts new.txt -o new.jsonl")
    assert all(records("new.jsonl")[0]["tags"])


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx", "parquet"])
def test_unknown_tags_are_read_back_as_they_were_written(here, suffix):
    sentences = {"a": [None, "B-x", "I-x", None], "b": ["O", None, "B-x", "O"], "c": [None] * 4}
    rows = [{"id": id, "tokens": [id, *"xyz"], "tags": tags} for id, tags in sentences.items()]
    write_records(rows, file := Path(f"out.{suffix}"))
    corpus = File(file, dev=0, test=0).load()
    assert corpus.labels == ("B-x", "I-x", "O")
    assert sorted(map(corpus.task.record, corpus.items), key=str) == [
        row | {"tokens": tuple(row["tokens"])} for row in rows[:2]
    ]
    assert corpus.skipped == {"without a label": 1}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"tokens": ["Ada", "sings"], "tags": ["B-x", ""]}'),
        ("a.csv", "sentence,word,tag\n1,Ada,B-x\n1,sings,\n2,Bo,B-x\n2,hums,O\n"),
    ],
)
def test_a_blank_tag_is_still_a_mistake(here, name, content):
    with pytest.raises(InputError, match="'sings' has no tag"):
        File(write(name, content), dev=0, test=0).load()


@pytest.mark.slow
def test_a_study_of_the_export_learns_and_exports_the_same(cli, run):
    cli("export multirun/parts -o out.jsonl")
    study = f"{QUICK} data=file data.path=out.jsonl recipe=paper"
    cli(f"{study} name=again data.dev=0 data.test=0 budget.initial=999")
    cli("export multirun/again -o again.jsonl")
    assert tagged("again.jsonl") == tagged("out.jsonl")
    for oracle in ("gold", "noisy"):
        printed = cli(
            f"{study} name=scored oracle={oracle} strategy=spans budget=tokens budget.initial=9"
        )
        assert "words whose tags are not known" in printed
    cli("report multirun/scored")


def test_a_learner_that_needs_every_tag_is_refused(cli, run):
    cli("export multirun/parts -o out.jsonl")
    write("own.py", "class Whole:\n    def fit(self, train, training): ...\n")
    write("conf/learner/whole.yaml", "_target_: own.Whole\n")
    for overrides in ("data=file data.path=out.jsonl recipe=paper", "strategy=spans budget=tokens"):
        with pytest.raises(InputError, match="partly tagged sentences, and learner=whole does not"):
            plan(f"{overrides} learner=whole encoding=hashing")


def test_its_questions_cannot_be_replayed(run):
    with pytest.raises(InputError, match="asked for parts of sentences"):
        plan(f"{PARTS} strategy=replay strategy.source=multirun/parts")


@pytest.mark.parametrize(("reading", "usual"), [(0, "judged"), (0.1, "cost")])
def test_the_report_plots_against_words_judged_or_shown(here, reading, usual):
    settings = dict(word.split("=") for word in PARTS.split()) | {"budget.reading": reading}
    for strategy in ("random", "spans"):
        results = alsweep.run(settings, strategy=strategy)
    for axis, column in {None: usual, "judged": "judged", "tokens": "tokens"}.items():
        curve = alsweep.compare("multirun/default", axis=axis)["curves"].query("variant == 'spans'")
        assert list(curve["x"]) == pytest.approx(list(results[column]))
    assert results["judged"].iloc[-1] < results["tokens"].iloc[-1]


def test_mlflow_has_the_words_judged(cli):
    cli(f"{PARTS} strategy=spans tracking.enabled=true")
    client, (shown,) = mirrored(f"sqlite:///{Path.cwd()}/multirun/mlflow.db")
    judged = sorted(point.value for point in client.get_metric_history(shown.info.run_id, "judged"))
    assert judged == [line["judged"] for line in find_runs(Path("multirun/default"))[0].episodes()]
