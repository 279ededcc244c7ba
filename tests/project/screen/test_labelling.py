"""What people are handed, what is stored of their answers, and what the estimate may rest on."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from alsweep.channels.review import Doubt, set_models_doubts
from alsweep.project.estimate import RandomSample
from alsweep.project.screen.labelling import LEASE_SECONDS
from alsweep.project.screen.search import Likeness, Words, by_words
from tests.project.playing import (
    LABELS,
    OTHER,
    TRUTHS,
    answer,
    batches,
    documents,
    history,
    rows_of,
    sentences,
)

TRUTH = documents(120)


def ids_of(reply):
    return [item["id"] for item in reply["items"]]


def draw_of(project, id):
    return project.requests.of(project.item_with_id(id)).draw


@pytest.mark.parametrize("task", TRUTHS)
def test_two_calls_label_a_file_to_its_end_and_write_no_batch(serve, here, task):
    truth = TRUTHS[task](12)
    owner, project = serve(truth, f"{LABELS} data.task={task}")
    assert len(owner.label(truth, 99)) == 12
    assert owner("next") == {"items": [], "ending": "pool"}
    store = project.store
    stored = {
        store.text(i).text: store.scheme.written(a.marks) for i, a in store.history.answers.items()
    }
    assert stored == truth
    assert {(e.by, e.role, e.channel) for e in history("texts-project")} == {
        ("annotator", "annotator", "screen")
    }
    assert not (here / "texts-project/labels").exists()


def test_before_any_model_items_come_in_the_audits_order_and_are_a_fair_sample(serve):
    owner, project = serve(TRUTH)
    items = [project.item_with_id(item["id"]) for item in owner.label(TRUTH, 45)]
    assert items == list(project.store.scan_in_random_order())[:45]
    sample = RandomSample.of(project.store)
    assert (set(sample.answers), sample.missing) == (set(items), 0)


def test_once_a_strategy_has_picked_only_audit_items_count_as_random(serve):
    owner, project = serve(TRUTH, f"{LABELS} budget.initial=8")
    project.choose()
    owner.label(TRUTH, 100)  # far more than were chosen
    keys = dict(project.store.sql("SELECT item, random_key FROM items"))
    draws = {(keys[entry.item] < 0.3, entry.draw) for entry in history("texts-project")}
    assert draws == {(True, "random"), (False, "strategy")}


@pytest.mark.parametrize("suggestions", [True, False])
def test_nothing_in_a_reply_gives_the_model_away_on_an_item_that_measures_it(serve, suggestions):
    labels = ",".join([*"abcdefgh", "food", "sport"])
    owner, project = serve(
        TRUTH, f"data.labels=[{labels}] encoding=hashing oracle.suggestions={suggestions}"
    )
    owner.label(TRUTH, 8)
    project.choose()
    items = owner("next", count=40)["items"]
    keys = {(draw_of(project, item["id"]), *sorted(item)) for item in items}
    helped = ("id", "likeliest", *["suggestion"] * suggestions, "text")
    assert keys == {("random", "id", "text"), ("strategy", *helped)}
    assert all(item["likeliest"][0] in OTHER for item in items if "likeliest" in item)
    assert not any({"likeliest", "suggestion"} & set(item) for item in owner("history")["items"])


def test_a_model_that_knows_one_label_suggests_nothing(serve):
    owner, project = serve(TRUTH, f"{LABELS} oracle.suggestions=true")
    owner.label(TRUTH, 1)
    project.choose(on_screen=True)
    assert {tuple(item) for item in owner("next", count=20)["items"]} == {("id", "text")}


def test_a_choice_for_the_screen_saves_a_fit_and_still_follows_the_last_answer(serve):
    owner, project = serve(TRUTH, f"{LABELS} budget.batch=8")
    owner.label(TRUTH, 50)
    project.choose(on_screen=True)
    model, chosen = project.learning.session.model, []
    owner.label(TRUTH, 3)
    for on_screen in (True, False):
        project.store.set_fact("episodes", 1)  # which seeds the choice
        project.choose(on_screen=on_screen)
        chosen.append([request.item for request in project.requests.open()])
        assert (project.learning.session.model is model) == on_screen
    assert chosen[0] == chosen[1]


def test_a_repeat_counts_once_and_undo_brings_the_item_back_to_its_annotator(serve):
    owner, _ = serve(TRUTH)
    (id,) = ids_of(owner("next"))
    for path, body in [("answers", {"label": "food"}), ("withdrawals", {})]:
        owner(path, {"id": id, **body})
        owner(path, {"id": id, **body})
    assert id not in ids_of(owner.named("a2")("next", count=5))
    assert ids_of(owner("next")) == [id]
    owner("answers", {"id": id, "label": "skip"})
    owner("answers", {"id": id, "label": "sport"})
    said = [(e.action, e.marks, e.draw) for e in history("texts-project")]
    marks = [("answer", ("food",)), ("withdraw", None), ("answer", None), ("answer", ("sport",))]
    assert said == [(*each, "random") for each in marks]
    assert [(item["id"], item["label"]) for item in owner("history")["items"]] == [(id, "sport")]


def test_an_item_that_is_left_open_returns_and_a_late_answer_still_counts(serve, monkeypatch):
    owner, _ = serve(TRUTH)
    a1, a2 = owner.invited("a1"), owner.invited("a2")
    held = ids_of(a1("next", count=2))
    assert not set(held) & set(ids_of(owner("next", count=2)))
    later = time.time() + LEASE_SECONDS + 1
    monkeypatch.setattr("alsweep.storage.requests.time.time", lambda: later)
    assert ids_of(a2("next", count=2)) == held
    for person in (a2, a1):
        person("answers", {"id": held[0], "label": "food"})
    assert [entry.by for entry in history("texts-project")] == ["a2", "a1"]


def test_ten_at_once_share_the_budget_exactly_whatever_one_of_them_gets_wrong(serve):
    owner, _ = serve(TRUTH, f"{LABELS} budget.total=60")

    def work(number):
        person = owner.named(f"a{number}")
        person("answers", {"id": "nobody's", "label": "food"}, status=400)
        return person.label(TRUTH, 99)

    with ThreadPoolExecutor(10) as pool:
        ids = [item["id"] for items in pool.map(work, range(10)) for item in items]
    assert len(ids) == len(set(ids)) == len(history("texts-project")) == 60
    assert owner("next")["ending"] == "total"


def test_the_overlap_holds_although_the_model_chooses_anew_after_each_answer(serve):
    owner, project = serve(TRUTH, f"{LABELS} oracle.overlap=0.25 budget.initial=8 budget.batch=8")
    for _ in range(12):
        project.choose()
        owner.label(TRUTH, 1)
    assert len(project.requests.where("received = 1 AND wanted = 2")) == 3


def test_a_second_opinion_is_not_shown_the_first_and_review_settles_them(serve):
    owner, project = serve(TRUTH, f"{LABELS} oracle.overlap=1")
    a1, a2 = owner.named("a1"), owner.invited("a2", "reviewer")
    (item,) = a1.label(TRUTH, 1)
    assert not a2("history", everyone=True)["items"]
    assert ids_of(a2("next")) == [item["id"]]
    right, wrong = TRUTH[item["text"]], OTHER[TRUTH[item["text"]]]
    a2("answers", {"id": item["id"], "label": wrong})
    (doubt,) = a2("review")["items"]
    assert [(side["by"], side["label"]) for side in doubt["sides"]] == [
        ("a1", right),
        ("a2", wrong),
    ]
    for _ in range(2):
        a2("answers", {"id": item["id"], "label": wrong, "via": "review"})
    assert [(e.role, e.draw) for e in history("texts-project")[2:]] == [("reviewer", "dispute")]
    assert owner("review")["total"] == 0
    for _ in range(2):
        a2("withdrawals", {"id": item["id"], "via": "review"})
    assert len(project.store.history.in_dispute(project.item_with_id(item["id"]))) == 2


@pytest.mark.parametrize("via", ["review", None])
def test_following_the_models_doubt_mends_the_label_but_does_not_flatter_the_estimate(serve, via):
    owner, project = serve(TRUTH)
    (id,) = ids_of(owner("next"))
    owner("answers", {"id": id, "label": "food"})
    set_models_doubts(
        project.store, [Doubt(item := project.item_with_id(id), ("food",), ("sport",))]
    )
    assert [side["by"] for side in owner("review")["items"][0]["sides"]] == ["annotator", None]
    owner("answers", {"id": id, "label": "sport", "via": via})
    assert project.store.history.answers[item].marks == ("sport",)
    assert RandomSample.of(project.store).answers[item].marks == ("food",)


def test_labels_from_a_search_train_the_model_and_never_enter_the_estimate(serve):
    owner, project = serve(TRUTH)
    drawn = {project.item_with_id(item["id"]) for item in owner.label(TRUTH, 10)}
    first, *others = map(project.store.id_of, list(project.store.scan_in_random_order())[10:30])
    owner("answers", {"id": first, "label": "food", "via": "search"})  # it was on the screen too
    owner("bulk", {"ids": others, "label": "food"})
    owner("bulk", {"ids": others, "label": "food"})
    for id in (first, others[0]):  # in the history
        owner("answers", {"id": id, "label": "sport"})
    assert [entry.role for entry in history("texts-project")].count("bulk") == 19
    assert set(RandomSample.of(project.store).answers) == drawn
    project.learning.refit()
    assert len(project.learning.session.answers) == 30


@pytest.mark.parametrize(
    ("query", "text", "rank"),
    [
        ("CAFE noir", "un café, noir", 0),
        ("strasse", "Die Hauptstraße", 1),
        ('"credit card"', "a card for credit", None),
        ("外卖", "这家外卖很快", 1),
        ("كتب", "كَتَبَ الولد", 0),
        ("ΟΔΟΣ", "η οδός", 0),
        ("काम", "कम पैसा", None),
        ("100% (_", "it is 100% (_ sure", 0),
    ],
)
def test_words_are_found_in_any_script_and_mean_nothing_else(query, text, rank):
    assert Words(query).rank(text) == rank


@pytest.mark.parametrize("task", ["classification", "tagging"])
def test_search_finds_unlabelled_texts_and_likeness_to_a_label_spares_the_audit(serve, task):
    truth = TRUTH if task == "classification" else sentences(120)
    owner, project = serve(truth, f"{LABELS} data.task={task}")
    store, labelled = project.store, {item["text"] for item in owner.label(truth, 20)}

    def texts(hits, count=None):
        return [store.text(item).text for item in hits.items[:count]]

    with_soup, hits = {text for text in truth if "soup" in text}, by_words(store, "SOUP")
    assert set(texts(hits)) == with_soup - labelled
    assert (hits.total, hits.labelled) == (len(with_soup - labelled), len(with_soup & labelled))
    likeness = Likeness(project.learning, store)
    assert all("soup" in text for text in texts(likeness.to_text("soup"), 3))
    item = hits.items[0]
    assert item not in likeness.to_item(item).items
    assert not labelled & set(texts(likeness.to_item(item)))
    found, keys = likeness.to_label("sport"), dict(store.sql("SELECT item, random_key FROM items"))
    assert all(TRUTH[text] == "sport" for text in texts(found, 8))
    assert min(keys[item] for item in found.items) >= 0.3


def test_labels_are_added_described_renamed_and_merged_and_a_late_answer_follows(serve):
    owner, _ = serve(TRUTH)
    first, second = ids_of(owner("next", count=2))
    owner("answers", {"id": first, "label": "skip"})
    assert owner("labels", {"add": ["art"], "describe": {"art": "<b>Ink</b>"}})
    assert first in ids_of(owner("next", count=40))  # a new label may suit it
    owner("labels", {"rename": {"food": "meal"}})
    owner("answers", {"id": second, "label": "food"})
    owner("labels", {"rename": {"art": "meal"}})
    labels = {k["name"]: (k["description"], k["count"]) for k in owner("state")["labels"]}
    assert labels == {"sport": ("", 0), "meal": ("<b>Ink</b>", 1)}
    assert "too few" in owner("labels", {"rename": {"sport": "meal"}}, status=400)["error"]
    owner("labels", {"undo": True})
    assert {label["name"] for label in owner("state")["labels"]} == {"meal", "sport", "art"}


def test_a_batch_file_works_beside_the_screen_which_takes_it_over_last(serve, cli):
    truth = documents(20)
    owner, _ = serve(truth, f"{LABELS} budget.batch=8")
    before = owner.label(truth, 3)
    cli("project next texts-project")
    in_file = {row["text"] for row in rows_of(batches("texts-project")[0])}
    after = [item["text"] for item in owner.label(truth, 10)]
    assert len(in_file) == 8 and not in_file & {*after[:9], *(item["text"] for item in before)}
    assert after[9] in in_file
    answer("texts-project", truth)
    assert "Done" in cli("project next texts-project")
    assert owner("state")["labelled"] == 20


def test_a_limit_on_batches_is_not_evaded_by_drawing_at_random(serve):
    owner, project = serve(TRUTH, f"{LABELS} budget.initial=5 budget.episodes=1")
    assert owner("next") == {"items": [], "ending": None}
    project.choose()
    assert len(owner.label(TRUTH, 99)) == 5


def test_an_answer_that_cannot_be_stored_is_not_acknowledged_and_can_be_repeated(
    serve, monkeypatch
):
    monkeypatch.setattr("alsweep.storage.database._PATIENCE", 0.05)
    owner, project = serve(TRUTH)
    body = {"id": ids_of(owner("next"))[0], "label": "food"}
    reader = sqlite3.connect(project.folder.store, isolation_level=None)
    reader.executescript("BEGIN; SELECT * FROM history;")  # which keeps any commit from ending
    assert "Try again" in owner("answers", body, status=503)["error"]
    reader.close()
    assert not owner("history")["items"]
    owner("answers", body)
    assert len(history("texts-project")) == 1
