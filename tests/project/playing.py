"""Made-up corpora, and annotators who answer a project's batch files from the truth."""

import csv
import json
import random
from contextlib import closing
from pathlib import Path

from alsweep.project.folder import ProjectFolder
from tests.helpers import write

FILLER = ["the", "a", "we", "saw", "it", "was", "there", "then", "quite", "again", "today", "so"]
CUES = {
    "food": ["soup", "bread", "rice"],
    "sport": ["goal", "match", "race"],
    "art": ["ink", "oil"],
}
OTHER = {"food": "sport", "sport": "food"}
LABELS = "'data.labels=[food,sport]' encoding=hashing"
SMALL = f"{LABELS} budget.initial=8 budget.batch=8"


def documents(count, labels=("food", "sport"), seed=0):
    """Each text with its label, which one of its words gives away."""
    rng = random.Random(seed)
    chosen = [rng.choice(labels) for _ in range(count)]
    return {_text(rng, [label], f"{seed}x{n}"): label for n, label in enumerate(chosen)}


def label_sets(count, seed=0):
    rng = random.Random(seed)
    chosen = [[label for label in ("food", "sport") if rng.random() < 0.5] for _ in range(count)]
    return {_text(rng, labels, f"{seed}x{n}"): labels for n, labels in enumerate(chosen)}


def sentences(count, seed=0):
    """Each with its one span, as [start, end, name]."""
    truth = {}
    for text, label in documents(count, seed=seed).items():
        cue = next(word for word in text.split() if word in CUES[label])
        truth[text] = [[text.index(cue), text.index(cue) + len(cue), label]]
    return truth


TRUTHS = {"classification": documents, "multilabel": label_sets, "tagging": sentences}


def _text(rng, labels, number):
    words = [*rng.sample(FILLER, 4), *(rng.choice(CUES[label]) for label in labels)]
    return " ".join([*rng.sample(words, len(words)), number])


def write_texts(path, texts):
    return write(path, "".join(f"{text}\n" for text in texts))


def write_table(path, rows, header=("text", "label")):
    Path(path).parent.mkdir(exist_ok=True)
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def batches(project):
    return sorted(Path(project, "labels").glob("batch-[0-9][0-9][0-9].*"))


def rows_of(file):
    with Path(file).open(encoding="utf-8-sig", newline="") as lines:
        return list(
            csv.DictReader(lines) if Path(file).suffix == ".csv" else map(json.loads, lines)
        )


def asked(project):
    """The text of every item that went out, as often as it did."""
    return [row["text"] for file in batches(project) for row in rows_of(file)]


def fill(file, truth):
    """Rows that `truth` lacks stay as they are."""
    rows = [row | {"label": truth.get(row["text"], row["label"])} for row in rows_of(file)]
    scratch = file.with_name(f".{file.name}")
    if file.suffix == ".jsonl":
        write(scratch, "".join(json.dumps(row) + "\n" for row in rows))
    else:
        for row in rows:
            if isinstance(row["label"], list):
                row["label"] = ";".join(row["label"]) or "none"
        write_table(scratch, map(dict.values, rows), header=rows[0])
    scratch.replace(file)


def answer(project, truth):
    fill(batches(project)[-1], truth)


def status(cli, project):
    return json.loads(cli(f"project status {project} --json"))


def play(cli, project, truth):
    """To the end. Gives the last status."""
    while (standing := status(cli, project))["state"] == "waiting":
        answer(project, truth)
        cli(f"project next {project}")
        assert status(cli, project)["labelled"] > standing["labelled"]
    return standing


def exported(cli, project):
    rows = map(json.loads, cli(f"export {project}").splitlines())
    return {row["text"]: row["label"] for row in rows}


def spans_in(cli, project):
    """The exported sentences, in the form of `sentences`."""
    rows = map(json.loads, cli(f"export {project}").splitlines())
    return {row["text"]: row["spans"] for row in rows}


def all_rows(cli, project):
    cli(f"export {project} --all -o all.jsonl")
    return rows_of("all.jsonl")


def history(project):
    """Every entry, the oldest first."""
    with closing(ProjectFolder.at(project).open_store()) as store:
        entries = (entry for of_item in store.history.entries.values() for entry in of_item)
        return sorted(entries, key=lambda entry: entry.number)
