"""Projects on points whose best possible accuracy is known."""

import numpy as np
import pytest

from alsweep.project.folder import ProjectFolder
from alsweep.project.project import Project
from alsweep.storage.history import Entry
from tests.helpers import write
from tests.project.playing import write_table

BEST = 0.841  # two unit normals, two apart


def points(count, seed=0, apart=2):
    drawn = np.random.default_rng(seed).normal(size=(count, 2))
    drawn[1::2, 0] += apart
    return {f"{x:.6f} {y:.6f}": "ab"[n % 2] for n, (x, y) in enumerate(drawn)}


def is_hard(text):
    return abs(float(text.split()[0]) - 1) < 0.7


@pytest.fixture
def project_on(here):
    write("conf/encoding/coordinates.yaml", "_target_: tests.helpers.Coordinates\n")

    def create(truth, settings="", existing=()):
        rows = [(text, truth[text] * (text in existing)) for text in truth]
        write_table(file := f"{len(list(here.iterdir()))}.csv", rows)
        usual = (
            "recipe=paper encoding=coordinates strategy=margin data.labels=[a,b] budget.batch=60"
        )
        overrides = f"data.path={file} {usual} budget.initial=20 {settings}".split()
        return Project.create(ProjectFolder.at(file.removesuffix(".csv")), overrides)

    return create


def label(project, truth, total, way=lambda text, said: said):
    """A new annotator for each batch, so that nobody gets unanswered items back."""
    for round in range(total // 20):
        batch = project.ask(20, f"a{round}")
        said = {
            id: way(text, truth[text]) for id, text in zip(batch["id"], batch["text"], strict=True)
        }
        project.tell({id: answer for id, answer in said.items() if answer}, f"a{round}")
    project.assess()
    return project.status()


def holds(estimate):
    return estimate["low"] <= BEST <= estimate["high"]


@pytest.mark.slow
@pytest.mark.parametrize("instead", ["same", None, "skip"])
def test_the_interval_holds_though_people_pass_over_the_hard_items(project_on, instead):
    def way(text, said):
        return instead if is_hard(text) and instead != "same" else said

    found = [
        label(project_on(truth := points(1000, seed), f"seed={seed}"), truth, 300, way)
        for seed in range(12)
    ]
    assert sum(holds(status["estimate"]) for status in found) >= 11
    if instead != "same":
        assert np.mean([status["estimate"]["value"] for status in found]) > BEST + 0.05
        assert all("cannot speak for" in status["notes"][0] for status in found)


def test_an_assessment_agrees_with_itself(project_on):
    status = label(project_on(truth := points(1000)), truth, 200)
    estimate = status["estimate"]
    assert (estimate["metric"], estimate["is_random"], status["notes"]) == ("accuracy", True, [])
    assert holds(estimate) and 60 <= estimate["items"] < 80
    assert [each["labels"] for each in status["forecast"]] == [300, 400, 800]
    assert all(
        at["low"] < estimate["value"] <= at["value"] < at["high"] for at in status["forecast"]
    )
    assert sum(each["count"] for each in status["label_scores"]) == status["assessed_at"] == 200


def test_with_random_sampling_every_label_counts(project_on):
    status = label(project_on(truth := points(1000), "strategy=random"), truth, 200)
    assert status["estimate"]["items"] == 200


def test_a_faultless_model_needs_no_more_labels_unless_one_has_no_example(project_on):
    status = label(project := project_on(truth := points(1000, apart=30)), truth, 200)
    assert 0.9 < status["estimate"]["low"] < status["estimate"]["value"] == 1
    assert status["outlook"]["worth_buying"] == "no" and not status["review"]
    project.change(["data.labels=[rare]"])
    outlook = label(project, truth, 0)["outlook"]
    assert outlook["worth_buying"] == "yes" and "No item has the label rare" in outlook["reason"]


@pytest.mark.parametrize("settings", ["budget.total=20", "strategy.audit=null"])
def test_too_few_random_labels_give_a_reason_and_no_estimate(project_on, settings):
    status = label(project_on(truth := points(400), settings), truth, 140)
    assert status["estimate"] is None and not status["forecast"] and "so far" in status["notes"][0]


def test_existing_labels_count_in_the_share_that_the_draw_has_taken(project_on):
    truth = points(1000)
    easy = [text for text in truth if not is_hard(text)][:500]
    project = project_on(truth, existing=set(easy))
    before = label(project, truth, 0)
    assert not before["estimate"]["is_random"] and not holds(before["estimate"])
    after = label(project, truth, 200)["estimate"]
    assert after["is_random"] and holds(after) and 100 < after["items"] < 145


@pytest.mark.parametrize(("missing", "is_random"), [(7, True), (8, False)])
def test_a_pool_with_a_few_gaps_is_no_choice(project_on, missing, is_random):
    truth = points(1000)
    estimate = label(project_on(truth, existing=set(list(truth)[missing:])), truth, 0)["estimate"]
    assert (estimate["items"], estimate["is_random"]) == (1000 - missing, is_random)


def test_labels_from_a_search_train_the_model_and_only_widen_the_interval(project_on):
    before = label(project := project_on(truth := points(1000)), truth, 200)
    store = project.store
    found = [
        t for t in store.texts() if t.item not in store.history.answers and not is_hard(t.text)
    ]
    labels = [(store.id_of(text.item), truth[text.text]) for text in found[:100]]
    project.record(labels, Entry(0, None, "a1", "bulk", "screen", draw="search"))
    after = label(project, truth, 0)
    assert (after["assessed_at"], after["estimate"]["items"]) == (300, before["estimate"]["items"])
    assert after["estimate"]["low"] < before["estimate"]["low"] - 0.04


def test_added_texts_are_noticed_until_the_draw_has_caught_up(project_on):
    label(project := project_on(truth := points(500)), truth, 140)
    more = points(500, seed=1)
    write_table("more.csv", [(text, "") for text in more])
    project.change(["data.path=more.csv"])
    assert "older texts" in label(project, truth, 0)["notes"][0]
    assert label(project, truth | more, 200)["estimate"]["is_random"]


def test_planted_mistakes_are_doubted_and_mending_them_does_not_flatter_the_estimate(project_on):
    truth = points(200, apart=8)
    wrong = {text: "ab".replace(truth[text], "") for text in list(truth)[::10]}
    before = label(project := project_on(truth | wrong, existing=truth), truth, 0)
    doubted = {doubt["text"] for doubt in before["review"]}
    assert doubted <= set(wrong) and len(doubted) >= 18  # two lie near the boundary
    assert not any("%" in doubt["why"] for doubt in before["review"])
    decisions = [(doubt["id"], doubt["suggestion"]) for doubt in before["review"]]
    project.record(decisions, Entry(0, None, "a1", "reviewer", "screen", draw="doubt"))
    after = label(project, truth, 0)
    assert 0.89 <= before["estimate"]["value"] <= after["estimate"]["value"] == 0.9
