import json
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from tests.helpers import outcomes, write
from tests.project.playing import OTHER, TRUTHS, documents, rows_of, write_table

USUAL = (
    "data=file data.path=all.jsonl data.dev=0 data.test=0 recipe=paper encoding=hashing "
    "strategy=margin goal=dataset budget.initial=40 budget.batch=40 tracking.enabled=false"
)
LEARNERS = {"classification": "learner.C=100", "multilabel": "learner.C=100"}


def write_corpus(task="classification", count=400, wrong_every=30):
    """Some labels are against their cue, so the model is sure and wrong there."""
    records = []
    for number, (text, label) in enumerate(TRUTHS[task](count).items()):
        if number % wrong_every == 0:
            label = OTHER[label] if task == "classification" else ["art"] * (task == "multilabel")
        records.append({"id": f"T{number}", "text": text, "label": label})
    write("all.jsonl", "".join(json.dumps(record) + "\n" for record in records))
    return {record["id"]: record["label"] for record in records}


def only_run(sweep="multirun/default"):
    (run,) = find_runs(Path(sweep))
    return run


@pytest.mark.parametrize(
    "task", ["classification", "multilabel", pytest.param("tagging", marks=pytest.mark.slow)]
)
def test_a_run_goes_on_until_the_goal_is_met_and_its_export_has_every_row(cli, task):
    truth = write_corpus(task)
    cli(f"{USUAL} {LEARNERS.get(task, 'learner=adaptive_crf')} goal.error=0.1")
    goal, asked = only_run().summary()["goal"], only_run().episodes()[-1]["labeled"]
    assert (goal["met"], goal["by_people"], goal["by_model"]) == (True, asked, 400 - asked)
    assert asked < 300 and goal["wrong_at_most"] <= 40

    cli("export multirun/default --all -o out.jsonl")
    rows = rows_of("out.jsonl")
    assert sum(row["model_labelled"] for row in rows) == goal["by_model"] and len(rows) == 400
    assert 0 < sum(row["label"] != truth[row["id"]] for row in rows) == goal["wrong"] <= 40


def test_a_limit_ends_it_unmet_and_it_goes_on_as_if_unbroken(cli):
    write_corpus()
    cli(f"{USUAL} learner.C=100 name=whole")
    lines = only_run("multirun/whole").episodes()
    with_check = next(number for number, line in enumerate(lines) if "check" in line)
    assert "did not meet the goal" in cli(f"{USUAL} learner.C=100 budget.episodes={with_check}")
    assert not only_run().summary()["goal"]["met"]
    cli(f"{USUAL} learner.C=100 budget.total={lines[with_check]['cost'] - 5}")
    assert not only_run().summary()["goal"]["met"]
    cli(f"{USUAL} learner.C=100")
    assert only_run().summary()["goal"] == only_run("multirun/whole").summary()["goal"]


def test_the_goal_lifts_a_corpuss_episodes_and_the_default_changes_no_id(cli):
    demo = "data=demo_documents full_data=false tracking.enabled=false"
    cli(f"{demo} goal=dataset budget.batch=50 budget.initial=10")
    assert only_run().summary()["ended"] == "goal"
    for name, goal in {"a": "", "b": "goal=model"}.items():
        cli(f"{demo} budget.episodes=1 name={name} {goal}")
    assert outcomes("multirun/a") == outcomes("multirun/b")
    assert "goal" not in only_run("multirun/a").identity()["choices"]


def test_a_model_annotators_labels_are_checked_by_people(cli):
    rows = [(t, of, OTHER[of] if n % 4 else of) for n, (t, of) in enumerate(documents(300).items())]
    write_table("all.csv", rows, ["text", "label", "guess"])
    guesses = f"{USUAL} data.path=all.csv data.guess_column=guess".replace(
        "data.path=all.jsonl", ""
    )
    assert "needs people to check" in cli(f"{guesses} oracle=recorded", status=2)
    trusting = "oracle.threshold=0 oracle.disagreement=false"
    cli(f"{guesses} oracle=escalation oracle.first=recorded {trusting}")
    goal = only_run().summary()["goal"]
    assert goal["met"] and goal["wrong"] <= 15 and goal["by_people"] > 150


def test_too_many_abstentions_end_it_plainly(cli):
    printed = cli(
        "data=demo_documents goal=dataset oracle=abstaining budget=prefix strategy=static_aal "
        "full_data=false tracking.enabled=false goal.error=0.01"
    )
    goal = only_run().summary()["goal"]
    assert goal["met"] != ("more items were skipped" in printed)
    assert not goal["met"] or goal["wrong"] <= 1


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("goal.error=0", "greater than 0"),
        ("goal.error=5", "less than 1"),
        ("goal.confidence=95", "less than 1"),
        ("goal.error=0.001", "at least 1,000 texts"),
    ],
)
def test_a_limit_that_cannot_be_proved_is_refused(cli, setting, cause):
    assert cause in cli(f"data=demo_documents goal=dataset {setting}", status=2)


@pytest.mark.slow
def test_the_report_and_mlflow_give_peoples_share(cli):
    from mlflow import MlflowClient

    write_corpus()
    sweep = USUAL.replace("margin", "margin,random").removesuffix("tracking.enabled=false")
    assert "by the share of the corpus" in cli(
        f"{sweep} learner.C=100 launcher.workers=1 -m seed=0-2"
    )
    cli("report multirun/default")
    shares = {"margin": [], "random": []}
    for summary in (run.summary() for run in find_runs(Path("multirun/default"))):
        shares[summary["choices"]["strategy"]].append(summary["goal"]["by_people"] / 400)
    rows = {row["variant"]: row for row in rows_of("multirun/default/report/people.csv")}
    assert float(rows["random"]["share"]) == pytest.approx(sum(shares["random"]) / 3)
    difference = (sum(shares["margin"]) - sum(shares["random"])) / 3
    assert float(rows["margin"]["difference"]) == pytest.approx(difference)

    client = MlflowClient(f"sqlite:///{Path('multirun/mlflow.db').absolute()}")
    runs = client.search_runs([client.get_experiment_by_name("default").experiment_id])
    logged = [run.data.metrics["share_by_people"] for run in runs]
    assert sorted(logged) == sorted(shares["margin"] + shares["random"])
