"""`alsweep advise` as users run it, on files whose best answer is known."""

import csv
import re
import shlex
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import alsweep
from alsweep.storage.run_folder import find_runs
from alsweep.study.launching import on_cores
from alsweep.study.runs.execution import execute
from tests.helpers import write

QUICK = "tracking.enabled=false settle.max_seeds=5"
POINTS = "encoding=points learner=logreg"


@pytest.fixture(autouse=True)
def carried_out(monkeypatch, here):
    """The runs that were launched. They run in this process, which is quicker."""
    done = []

    def carry_out(plan, count):
        done.extend(execute(run.folder) or run.folder for run in plan.to_do)
        return {}

    monkeypatch.setattr(on_cores, "carry_out", carry_out)
    write("conf/encoding/points.yaml", "_target_: tests.study.advice.test_advise.Points\n")
    return done


class Points:
    """Reads a text's last two words as its vector. TF-IDF finds only noise in them."""

    def encode(self, texts, pool, device):
        return np.array([[float(word) for word in words[-2:]] for words in texts])


def write_rows(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", "label"), *rows])


def write_points(name, count, rare=0.5):
    """A share `rare` of the points lies far from the others."""
    rng = np.random.default_rng(0)
    is_rare = np.arange(count) < rare * count
    points = rng.normal(size=(count, 2)) + 8 * is_rare[:, None] + 100
    texts = (f"{rng.choice(['it is', 'so it was'])} {x - 104:.0e} {y - 104:.9f}" for x, y in points)
    write_rows(name, zip(texts, np.where(is_rare, "far", "near"), strict=True))


def advise(cli, arguments):
    """The advice on one line, and the words of its command."""
    output = cli(f"advise {arguments}")
    (command,) = re.findall(r"^alsweep project new .*", output, re.MULTILINE)
    return " ".join(output.split()), shlex.split(command)


def seeds_by(*groups):
    runs = find_runs(min(Path("multirun").iterdir()))  # the other sweep has goal=dataset
    return Counter(tuple(run.identity()["choices"][group] for group in groups) for run in runs)


@pytest.mark.slow
def test_its_figures_are_the_reports_on_the_test_set(cli, carried_out):
    write_points("a.csv", 300)
    command = f"a.csv {QUICK} {POINTS} budget.episodes=2"
    said, words = advise(cli, command)
    assert "Use recipe=quick encoding=points learner=logreg warm_start=random strategy=r" in said
    assert "Active learning does not help here" in said
    expected = re.search(r"Expect an F1 of (\S+) \(95% interval (\S+) to (\S+)\)", said)
    mean, low, high = map(float, expected.groups())
    assert low < 98 <= mean <= high <= 100, "a small test set neither proves nor passes 100"
    assert words[3:6] == ["a-project", "data.path=a.csv", "recipe=quick"]
    assert words[-2:] == ["budget.batch=10", "budget.total=20"]

    tables = alsweep.compare("multirun/advice-a", baseline="recipe=paper")
    gains = tables["comparisons"].set_index("strategy").loc["random"]
    gain, low, high = (f"{100 * gains[name]:.1f}" for name in ("difference", "low", "high"))
    assert f"+{gain} points along the curve (95% interval {low} to {high})" in said

    count = len(carried_out)
    assert advise(cli, command)[1] == words and len(carried_out) == count, "nothing is run again"


@pytest.mark.slow
def test_active_learning_is_advised_where_random_sampling_misses_a_rare_class(cli):
    write_points("a.csv", 1500, rare=0.03)
    limits = "tracking.enabled=false budget.total=15 settle.max_seeds=20"
    said, words = advise(cli, f"a.csv {limits} {POINTS} strategy=coreset warm_start=random")
    assert "Active learning helps here" in said and "strategy=random" not in words
    seeds = seeds_by("encoding", "strategy")
    assert seeds["tfidf", "random"] == 5, "a clear loser is dropped after the first round"
    assert seeds["points", "coreset"] == seeds["points", "random"] > 5


@pytest.mark.slow
def test_the_test_set_has_no_say_in_the_choice(cli):
    """Words give the label on dev, and the vector gives it on test."""
    rng = np.random.default_rng(0)
    lines = ["text,label,split"]
    for number, split in enumerate(["train"] * 120 + ["dev"] * 60 + ["test"] * 60):
        label = number % 2
        word = rng.integers(2) if split == "test" else label
        place = rng.integers(2) if split == "dev" else label
        lines.append(
            f"it is {('cat', 'dog')[word]} {4 * place} {rng.random():.6f},c{label},{split}"
        )
    write("a.csv", "\n".join(lines))
    said, words = advise(cli, f"a.csv {QUICK} {POINTS} budget.episodes=3 budget.batch=20")
    assert "Use the plain baseline" in said and "recipe=paper" in words
    assert float(re.search(r"Expect an F1 of ([\d.]+)", said)[1]) < 70


@pytest.mark.slow
@pytest.mark.parametrize("task", ["tagging", "multilabel"])
def test_other_tasks_get_advice_and_a_project(cli, task):
    rng = np.random.default_rng(0)
    rows = []
    for number in range(200):
        words = [*rng.choice(["the", "of", "Paris", "Anna"], 5).tolist(), f"w{number}"]
        tags = [{"Paris": "B-place", "Anna": "B-person"}.get(word, "O") for word in words]
        row = {"tokens": words, "tags": tags}
        if task == "multilabel":
            row = {"text": " ".join(words), "labels": [w for w in ("Paris", "Anna") if w in words]}
        rows.append(row if number < 150 else dict([next(iter(row.items()))]))
    write("a.jsonl", "\n".join(str(row).replace("'", '"') for row in rows))
    said, words = advise(cli, "a.jsonl tracking.enabled=false seed=0-1 encoding=hashing")
    assert "Expect an F1" in said and "Every text in the file has a label" not in said
    assert {strategy for (strategy,) in seeds_by("strategy")} == {"random", "herding"}
    cli(shlex.join(words[1:]))
    assert list(Path("a-project/labels").iterdir())


@pytest.mark.slow
@pytest.mark.parametrize("name", ['it\'s a, [b]=$(c) "d".csv', "${HOME}\\${x} 数据\\.csv", "1e3"])
def test_the_command_works_whatever_the_file_and_the_labels_are_called(cli, name):
    write_rows(name, [(f"the text {n}", ("a b", "c'd", "")[n % 3]) for n in range(30)])
    names = r"data.label_names={a\ b:'$x, `y`'}"
    overrides = [name, names, "data.format=csv", "encoding=hashing", "price.unit=€ net"]
    said, words = advise(cli, shlex.join(overrides))
    assert "too small to tell" in said and names in words and not Path("multirun").exists()
    cli(shlex.join(words[1:]))
    assert list(Path(words[3], "labels").iterdir())
    assert advise(cli, shlex.join(overrides))[1][3] == f"{words[3]}-2"


def test_only_a_real_oracle_goes_on_to_the_project(cli):
    write_points("a.csv", 30)
    _, words = advise(cli, "a.csv oracle=noisy price.item=2 data.split_seed=3 name=x threads=1")
    assert words[4:] == ["data.path=a.csv", "price.item=2", "threads=1", "recipe=quick"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.csv", "missing.csv"),
        ("a.csv data=trec", "FILE is the corpus"),
        ("a.csv data.dev=0", "Raise data.dev"),
        ("a.csv budget.batch=5,10", "budget.batch has several values"),
        ("a.csv budget.batch=many", "budget.batch=many is refused"),
        ("a.csv budget.total=-1", "budget.total=-1 is refused"),
        ("a.csv learner.lrr=1", "no setting learner.lrr"),
        ("a.csv seed=0-4 settle.margin=2", "is for seed=auto"),
        ("bare.txt 'data.labels=[a,b]'", "has no labels to judge by"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, arguments, cause):
    write_points("a.csv", 120)
    write("bare.txt", "one text\nanother text\n")
    assert cause in cli(f"advise {arguments}", status=2) and not Path("multirun").exists()


def test_a_failed_run_gives_no_advice(cli, monkeypatch):
    def fail(plan, count):
        return {plan.to_do[0].folder: "The disk is full."}

    monkeypatch.setattr(on_cores, "carry_out", fail)
    write_points("a.csv", 120)
    said = cli(f"advise a.csv {QUICK} {POINTS}", status=1)
    assert "The disk is full." in said and "project new" not in said
