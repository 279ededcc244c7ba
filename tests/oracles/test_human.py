import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pytest

import alsweep
from alsweep.core.spans import spans_of, split_words
from alsweep.core.tasks import CLASSIFICATION
from alsweep.data.demo import Demo
from alsweep.storage.run_folder import find_runs
from alsweep.testing.cases import planted_corpus
from tests.helpers import plan, write

LABELS = Path("multirun/default/labels")
COMMON = {
    "data": "file",
    "recipe": "paper",
    "encoding": "hashing",
    "strategy": "margin",
    "budget.initial": 8,
    "budget.batch": 6,
    "budget.episodes": 3,
    "tracking.enabled": False,
}
DOCUMENTS = {
    f"=1+{n}, “{i.text}”": i.labels[0]
    for n, i in enumerate(planted_corpus(CLASSIFICATION).items[:40])
}


def character_spans(item):
    words = split_words(item.text)
    spans = spans_of(item.labels, bio=False, outside="non")
    return [[words[start].start, words[end - 1].end, label] for start, end, label in spans]


SENTENCES = {item.text: character_spans(item) for item in Demo().load().splits["pool"][::8]}


def write_lines(path, records):
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def read_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, encoding="utf-8", delimiter=","):
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def labelled(rows):
    return [row | {"label": DOCUMENTS[row["text"].removeprefix("'")]} for row in rows]


def project(task, **settings):
    """Writes the unlabelled pool, and gives a function that repeats the command."""
    gold = DOCUMENTS if task == "classification" else SENTENCES
    write_lines("pool.jsonl", ({"text": text} for text in gold))
    labels = ["blue", "green", "red"] if task == "classification" else ["con", "pro"]
    own = {"data.path": "pool.jsonl", "data.task": task, "data.labels": labels, "oracle": "human"}
    if task == "tagging":
        own["learner.max_epochs"] = 3
    return lambda **changes: alsweep.run(COMMON | own | settings | changes)


def only_run(sweep="multirun/default"):
    (run,) = find_runs(Path(sweep))
    return run


def queries(run):
    return [episode["queries"] for episode in run.episodes()]


@pytest.mark.parametrize("task", ["classification", "tagging"])
def test_three_episodes_through_the_files_equal_the_gold_oracle(here, task):
    repeat = project(task, **{"oracle.suggestions": True})
    for number in (1, 2, 3):
        repeat()
        repeat()  # suggestions and empty rows are no answers
        assert (only_run().summary()["status"], len(queries(only_run()))) == ("waiting", number - 1)
        (file,) = LABELS.glob(f"batch-00{number}.*")
        assert file.name in only_run().summary()["message"]
        if task == "classification":
            assert ("suggestion" in read_rows(file)[0]) == (number > 1)
            write_rows(file, labelled(read_rows(file)))
        else:
            write_lines(
                file, [line | {"label": SENTENCES[line["text"]]} for line in read_lines(file)]
            )
    repeat()
    assert only_run().summary()["status"] == "finished"

    gold = DOCUMENTS if task == "classification" else SENTENCES
    write_lines("gold.jsonl", ({"text": text, "label": label} for text, label in gold.items()))
    settings = {
        "data.path": "gold.jsonl",
        "data.dev": 0,
        "data.test": 0,
        "oracle": "gold",
        "name": "gold",
    }
    project(task, **settings)()
    assert queries(only_run()) == queries(only_run("multirun/gold"))


@pytest.fixture
def waiting(here):
    repeat = project("classification")
    repeat()
    return repeat, LABELS / "batch-001.csv", labelled(read_rows(LABELS / "batch-001.csv"))


def first_answers():
    return {query["id"]: query["answer"] for query in queries(only_run())[0]}


def as_workbook(file, rows):
    book = openpyxl.Workbook()
    for row in [list(rows[0]), *(list(row.values()) for row in rows)]:
        book.active.append(row)
    book.save(file.with_suffix(".xlsx"))


@pytest.mark.parametrize(
    "save",
    [
        lambda file, rows: write_rows(file, rows[::-1]),
        lambda file, rows: write_rows(file, rows, "cp1252", ";"),
        lambda file, rows: write_rows(file, rows, "utf-16", "\t"),
        lambda file, rows: write_rows(
            file, [r | {"label": f" {r['label'].upper()} "} for r in rows]
        ),
        lambda file, rows: write_rows(file, [r | {"text": "#NAME?"} for r in rows]),
        lambda file, rows: write_rows(file, [r | {"id": n} for n, r in enumerate(rows)]),
        lambda file, rows: write_rows(
            file, [{"Label": r["label"], "ID": r["id"], "Why": "x"} for r in rows]
        ),
        as_workbook,
    ],
)
def test_however_the_file_is_saved_each_label_reaches_its_item(waiting, save):
    repeat, file, rows = waiting
    save(file, rows)
    repeat()
    assert first_answers() == {row["id"]: row["label"] for row in rows}


def test_no_text_goes_out_as_a_formula(waiting):
    assert all(row["text"].startswith("'=") for row in waiting[2])


def test_half_a_file_is_kept_even_if_the_other_half_overwrites_it(waiting):
    repeat, file, rows = waiting
    write_rows(file, rows[:5] + [row | {"label": ""} for row in rows[5:]])
    before = file.read_bytes()
    repeat()
    assert "3 of 8 items" in only_run().summary()["message"] and file.read_bytes() == before
    write_rows(file, [rows[5] | {"label": "skip"}, *rows[6:]])
    repeat()
    assert first_answers() == {row["id"]: row["label"] for row in rows} | {rows[5]["id"]: None}


def test_faulty_answers_are_refused_with_their_line(waiting):
    repeat, file, rows = waiting
    write_rows(file, [rows[0], rows[1] | {"label": "gren"}])
    with pytest.raises(alsweep.InputError, match=r"batch-001.csv, line 3.*Did you mean 'green'"):
        repeat()
    write_rows(
        file, [row | {"id": other["id"]} for row, other in zip(rows, rows[::-1], strict=True)]
    )
    with pytest.raises(alsweep.InputError, match="sorted alone"):
        repeat()
    write_rows(file, [rows[0] | {"label": "red"}, rows[0] | {"label": "blue"}])
    with pytest.raises(alsweep.InputError, match="another label"):
        repeat()


@pytest.mark.parametrize(
    "change", [{"fresh": True}, {"seed": 5, "strategy": "entropy"}, {"data.path": "new.jsonl"}]
)
def test_no_change_strands_what_people_have_done(waiting, change):
    repeat, file, rows = waiting
    write_rows(file, rows)
    repeat()
    file.unlink()
    second = labelled(read_rows(LABELS / "batch-002.csv"))
    write_rows(LABELS / "batch-002.csv", second)
    write_lines("new.jsonl", ({"text": text} for text in ["a new text", *reversed(DOCUMENTS)]))
    run = only_run(f"multirun/default/{repeat(**change)['run'][0]}")
    said = {query["id"]: query["answer"] for batch in queries(run) for query in batch}
    assert said == {row["id"]: row["label"] for row in rows + second}


def test_exports_of_doccano_and_label_studio_are_read(here):
    repeat = project("tagging")
    repeat()
    lines = read_lines(LABELS / "import/batch-001.doccano.jsonl")
    exported = [
        {"id": n, "text": x["text"], "label": SENTENCES[x["text"]], "Comments": []}
        for n, x in enumerate(lines)
    ]
    write_lines(LABELS / "admin.jsonl", exported[:4])
    tasks = json.loads((LABELS / "import/batch-001.label-studio.json").read_text())[4:]
    for number, task in enumerate(tasks):
        spans = SENTENCES[task["data"]["text"]]
        regions = [{"value": {"start": a, "end": b, "labels": [label]}} for a, b, label in spans]
        task |= {"id": number, "annotations": [{"result": regions}]}
    write(LABELS / "project-1.json", tasks)
    repeat()
    found = [len(spans_of(query["answer"], bio=True)) for query in queries(only_run())[0]]
    assert found == [len(SENTENCES[line["text"]]) for line in lines] and sum(found) > 2


def test_the_command_waits_with_status_0_and_refuses_a_sweep(cli):
    write_lines("pool.jsonl", ({"text": text} for text in DOCUMENTS))
    command = "data=file data.path=pool.jsonl data.labels=[blue,green,red] tracking.enabled=false"
    command += " recipe=paper"
    assert "oracle=human" in cli(command, status=2)
    assert "one run at a time" in cli(f"{command} oracle=human -m seed=0-1", status=2)
    assert "write one of: blue, green, red" in cli(f"{command} oracle=human")
    shutil.move("multirun/default", "multirun/moved")
    assert plan(f"{command} oracle=human name=moved").runs[0].folder == only_run(
        Path.cwd() / "multirun/moved"
    )


def test_people_write_several_labels_or_none(here):
    repeat = project("classification", **{"data.task": "multilabel"})
    repeat()
    file = LABELS / "batch-001.csv"
    cells = ["red; Blue", "blue,red,", '["red", "blue"]', "red#blue", "green", "None", "[]", "skip"]
    rows = [row | {"label": cell} for row, cell in zip(read_rows(file), cells, strict=True)]
    write_rows(file, [rows[0] | {"label": "red; gren"}])
    with pytest.raises(alsweep.InputError, match="Did you mean 'green'"):
        repeat()
    write_rows(file, rows)
    repeat()
    assert list(first_answers().values()) == [["blue", "red"]] * 4 + [["green"], [], [], None]


@pytest.mark.parametrize("returned", ["batch", "doccano", "bare"])
def test_spans_after_emoji_land_on_their_words(here, returned):
    case = Path(__file__).parents[1] / "data/cases/doccano_emoji_offsets"
    settings = {"data.path": str(case / "pool.txt"), "data.labels": ["PER"], "budget.initial": 3}
    repeat = project("tagging", **settings)
    repeat()
    batch = read_lines(LABELS / "batch-001.jsonl")
    exported = [{"text": line["text"], "label": [[18, 22, "PER"]]} for line in batch]
    if returned == "batch":
        write_lines(LABELS / "batch-001.jsonl", (x | {"label": [[13, 17, "PER"]]} for x in batch))
    elif returned == "doccano":
        write_lines(LABELS / "admin.jsonl", (line | {"Comments": []} for line in exported))
    else:
        write_lines(LABELS / "admin.jsonl", exported)
        with pytest.raises(alsweep.InputError, match=r"data\.offsets=utf16"):
            repeat()
    repeat(**({} if returned == "doccano" else {"data.offsets": "utf16"}))
    assert [answer.index("B-PER") for answer in first_answers().values()] == [7] * 3
