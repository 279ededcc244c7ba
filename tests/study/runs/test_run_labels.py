import json
from pathlib import Path

import pytest

from alsweep.data.file import File
from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, TAGGING, plan, write


@pytest.mark.parametrize(
    ("command", "file"), [(TAGGING, "a.jsonl"), (DOCUMENTS, "a.jsonl"), (DOCUMENTS, "a.csv")]
)
def test_an_export_reads_back_and_predictions_are_the_last_models(cli, command, file):
    cli(f"{command} oracle=noisy")
    (run,) = find_runs(Path("multirun/default"))
    cli(f"export {run.path} -o {file}")
    read = File(path=Path(file), dev=0, test=0).load()
    said = {q["id"]: q["answer"] for line in run.episodes() for q in line["queries"]}
    assert {i.id: list(i.labels) if i.tokens else i.labels[0] for i in read.items} == said

    test = plan(command).runs[0].context.corpus.splits["test"]
    texts = [
        {k: v for k, v in read.task.record(item).items() if k not in ("label", "tags")}
        for item in test
    ]
    write("new.jsonl", "\n".join(map(json.dumps, texts)))
    predicted = [
        json.loads(line) for line in cli("predict multirun/default new.jsonl").splitlines()
    ]
    right = [
        ours == gold
        for record, item in zip(predicted, test, strict=True)
        for ours, gold in zip(record.get("tags") or [record["label"]], item.labels, strict=True)
    ]
    assert sum(right) / len(right) == pytest.approx(run.episodes()[-1]["test"]["accuracy"])
    assert "one of the inputs" in cli("predict multirun/default new.jsonl -o new.jsonl", status=2)


def test_labels_are_exported_from_a_changed_corpus_only_beside_their_own_texts(cli):
    rows = [f"text number {n},{'ab'[n % 2]}\n" for n in range(20)]
    write("mine.csv", "".join(["text,label\n", *rows]))
    cli(f"{DOCUMENTS} data=file data.path=mine.csv data.dev=0 data.test=0 encoding=hashing")
    before = cli("export multirun/default")
    write("mine.csv", "".join(["text,label\n", *rows, "one more,a\n"]))
    assert cli("export multirun/default") == before
    write("mine.csv", "".join(["text,label\n", *rows[1:]]))
    assert "no longer has the item" in cli("export multirun/default", status=2)
