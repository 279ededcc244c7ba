"""Each thing that can happen on the way either keeps the guarantee or plainly ends it."""

import random
from pathlib import Path

import pytest

import alsweep
from alsweep.project.dataset import last_check
from alsweep.storage.history import Entry
from tests.project.playing import (
    LABELS,
    OTHER,
    TRUTHS,
    all_rows,
    documents,
    history,
    play,
    status,
    write_table,
    write_texts,
)

SETTINGS = f"{LABELS} budget.initial=30 budget.batch=30 goal.error=0.1"
# The model cannot know which labels are against their cue.
TRUTH = {t: of if n % 25 else OTHER[of] for n, (t, of) in enumerate(documents(300).items())}
ALLOWED = 30


@pytest.fixture
def project(cli):
    write_texts("texts.txt", TRUTH)
    cli(f"project new p data.path=texts.txt goal=dataset {SETTINGS} oracle.suggestions=true")
    opened = alsweep.open_project("p")
    yield opened
    opened.close()


def label(project, truth=TRUTH, until=None):
    """Gives the goal's status at that stage, or at the end."""
    while len(batch := project.ask(30, "a1")):
        if project.status()["goal"]["stage"] == until:
            break
        project.tell(dict(zip(batch["id"], batch["text"].map(truth), strict=True)), "a1")
    return project.status()["goal"]


def wrong_rows(cli, truth=TRUTH):
    return sum(row["label"] != truth[row["text"]] for row in all_rows(cli, "p"))


def covered_ids(project):
    frozen = last_check(project.store).check
    items = (item for item in frozen.items if item not in project.store.history.answers)
    return [project.store.id_of(item) for item in items][:20]


def test_from_a_file_to_its_certificate(cli, project):
    label(project, until="checking")
    assert project.ask(30, "a1")["suggestion"].isna().all()
    assert "nothing is guaranteed" in cli("project status p")
    assert "not met" in cli("export p --all -o early.csv") and not Path("p/certificate.md").exists()

    goal = label(project)
    assert goal["met"] and project.status()["state"] == "done" and goal["by_people"] < 200
    rows, frozen = all_rows(cli, "p"), last_check(project.store).check
    assert sum(row["model_labelled"] for row in rows) == goal["by_model"] == 300 - goal["by_people"]
    assert 0 < wrong_rows(cli) <= goal["wrong_at_most"] <= ALLOWED
    asked = {entry.item for entry in history("p") if entry.draw == "check"}
    assert asked == {frozen.items[place] for place in frozen.sample}

    certificate = Path("p/certificate.md").read_text()
    assert (
        frozen.model in certificate and f"at most {goal['wrong_at_most']} of the 300" in certificate
    )
    for each in goal["shares"]:
        assert each["low"] <= list(TRUTH.values()).count(each["label"]) / 300 <= each["high"]


@pytest.mark.parametrize("task", TRUTHS)
def test_a_running_project_switches_and_ends_by_its_files(cli, task):
    truth = TRUTHS[task](150)
    write_texts("texts.txt", truth)
    sizes = SETTINGS.removesuffix("goal.error=0.1")
    cli(f"project new p data.path=texts.txt data.task={task} {sizes} budget.total=60")
    assert play(cli, "p", truth)["goal"] is None
    printed = cli("project next p goal=dataset goal.error=0.2 '~budget.total'")
    assert "Left for people" in printed and " at 10%" in printed and " at 40%" in printed
    goal = play(cli, "p", truth)["goal"]
    assert goal["met"] and goal["by_model"] > 30 >= wrong_rows(cli, truth)
    assert "Certificate: p/certificate.md" in cli("project status p")


def test_a_text_weighs_as_many_rows_as_it_has(cli):
    heavy = next(iter(TRUTH))  # on which the model is sure and wrong
    write_texts("texts.txt", [*TRUTH, *[heavy] * 99])
    cli(f"project new p data.path=texts.txt goal=dataset {SETTINGS}")
    goal = play(cli, "p", TRUTH)["goal"]
    assert goal["by_people"] + goal["by_model"] == 399 and wrong_rows(cli) <= 39


@pytest.mark.parametrize("share_wrong", [0, 0.3])
def test_existing_labels_are_checked_like_the_models(cli, share_wrong):
    # Whatever is wrong here follows the text, so that the model cannot tell.
    given = {t: "food" if share_wrong and "goal" in t else of for t, of in documents(300).items()}
    write_table("texts.csv", given.items())
    cli(f"project new p data.path=texts.csv goal=dataset {SETTINGS}")
    assert status(cli, "p")["goal"]["stage"] == "checking"
    goal = label(alsweep.open_project("p"), documents(300))
    assert goal["met"] and wrong_rows(cli, documents(300)) <= ALLOWED
    assert (goal["one_by_one"] < 100) == (not share_wrong) and goal["by_model"] == 0


def test_labels_given_in_bulk_after_the_check_must_be_confirmed(cli, project):
    label(project)
    texts = {id: project.store.text(project.item_with_id(id)).text for id in covered_ids(project)}
    wrong = [(id, OTHER[documents(300)[text]]) for id, text in texts.items()]
    project.record(wrong, Entry(0, None, "a1", "bulk", "screen", draw="search"))
    assert not project.status()["goal"]["met"]
    assert label(project)["met"] and wrong_rows(cli) <= ALLOWED


def test_a_few_skips_count_as_wrong_and_too_many_end_it(cli, project):
    some = TRUTH | dict.fromkeys(list(TRUTH)[3::50], "skip")
    goal = label(project, some)
    assert goal["met"] and wrong_rows(cli, some) <= goal["wrong_at_most"] <= ALLOWED
    labelled = [a.item for a in project.store.history.answers.values() if a.marks][:40]
    project.tell(dict.fromkeys(map(project.store.id_of, labelled), "skip"), "a1")
    assert "more than may be wrong" in cli("project next p") and not label(project)["met"]
    assert not Path("p/certificate.md").exists()


def test_a_correction_towards_the_model_does_not_improve_the_check(project):
    truth = TRUTH | {text: OTHER[TRUTH[text]] for text in list(TRUTH)[1::12]}
    before, store = label(project, truth)["check"], project.store
    frozen = last_check(store).check
    drawn = (frozen.items[place] for place in frozen.sample)
    mended = [(store.id_of(item), documents(300)[store.text(item).text]) for item in drawn]
    project.record(mended, Entry(0, None, "a2", "reviewer", "screen", draw="doubt"))
    assert 0 < before["errors"] <= project.status()["goal"]["check"]["errors"]


def test_a_correction_against_the_model_reopens_the_work(project):
    label(project)
    store, frozen = project.store, last_check(project.store).check
    surest = [frozen.items[place] for place in sorted(frozen.sample)[: len(frozen.bounds)]]
    project.tell({store.id_of(i): OTHER[documents(300)[store.text(i).text]] for i in surest}, "a1")
    assert project.status()["state"] == "waiting" and label(project)["met"]


def test_added_and_repeated_texts_are_not_covered_by_an_earlier_check(cli, project):
    label(project)
    repeated = project.store.text(project.item_with_id(covered_ids(project)[0])).text
    more = {text: OTHER[of] for text, of in documents(12, seed=1).items()}
    write_texts("more.txt", [*more, *[repeated] * 50])
    cli("project next p data.path=more.txt")
    assert not status(cli, "p")["goal"]["met"]
    truth = TRUTH | more | {repeated: OTHER[TRUTH[repeated]]}
    goal = label(project, truth)
    assert goal["met"] and goal["check"]["number"] == 1 and wrong_rows(cli, truth) <= 36


def test_renaming_keeps_the_check_and_a_new_label_needs_a_stricter_one(cli, project):
    first = label(project)["check"]
    cli("project relabel p food=meal")
    assert project.status()["goal"]["check"] == first and project.status()["goal"]["met"]
    cli("project relabel p --undo")
    cli("project next p 'data.labels=[art]'")
    assert (
        project.status()["goal"]["ended_check"] or project.status()["goal"]["check"]["number"] == 2
    )
    goal = label(project)
    assert goal["met"] and goal["check"]["number"] == 2
    assert last_check(project.store).check.risk == pytest.approx(0.0025)
    assert "rare label could hide" in cli("project next p")


def test_a_stricter_limit_takes_more_work_and_a_looser_one_none(cli, project):
    labelled = label(project)["by_people"]
    assert "The goal is met" in cli("project next p goal.error=0.2")
    cli("project next p goal.error=0.02")
    goal = label(project)
    assert goal["by_people"] > labelled and wrong_rows(cli) <= goal["wrong_at_most"] <= 6


def test_it_says_early_that_the_model_cannot_help(cli, project):
    tosses = {text: random.Random(text).choice(["food", "sport"]) for text in TRUTH}
    for _ in range(3):
        batch = project.ask(30, "a1")
        project.tell(dict(zip(batch["id"], batch["text"].map(tosses), strict=True)), "a1")
    assert "hardly helps" in cli("project next p goal.error=0.03")
