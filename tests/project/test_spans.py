"""A project that asks about parts of sentences."""

import json
from pathlib import Path

import pytest

import alsweep
from alsweep.project.estimate import RandomSample
from alsweep.storage.requests import Request
from tests.helpers import write
from tests.project.playing import (
    LABELS,
    all_rows,
    answer,
    batches,
    history,
    rows_of,
    sentences,
    write_table,
    write_texts,
)

TRUTH = sentences(60)
SPANS = f"{LABELS} data.task=tagging strategy=spans budget=tokens budget.initial_words=36"
TEXT = "we saw hot soup at the match today"
WE_SAW, SOUP, MATCH = (0, 6), (11, 15), (23, 28)


def opened(cli, settings="budget.batch=30", texts=TRUTH):
    write_texts("texts.txt", texts)
    cli(f"project new p data.path=texts.txt {SPANS} {settings}")
    return alsweep.open_project("p")


def told(project, count=10):
    """Answers for just the parts that were asked. Gives those, as (text, start, end)."""
    batch = list(project.ask(count, "a1").itertuples())
    labels = {r.id: [s for s in TRUTH[r.text] if r.start < s[1] and s[0] < r.end] for r in batch}
    project.tell(labels, "a1")
    return [(row.text, row.start, row.end) for row in batch]


def tags(cli, project="p"):
    return {
        row["text"]: row["tags"] for row in map(json.loads, cli(f"export {project}").splitlines())
    }


@pytest.fixture
def one(cli):
    """A project, and a function that asks someone about a part of its first sentence."""
    write_table("texts.csv", [("s", TEXT), ("t", "rice again")], header=("id", "text"))
    cli(f"project new p data.path=texts.csv {SPANS} budget.reading=0.25 price.word=2")
    project = alsweep.open_project("p")
    item = project.item_with_id("s")
    project.store.sql("DELETE FROM requests")

    def show(part, *names):
        project.requests.add([Request(item, "strategy", part=part)], overlap=len(names) - 1)
        for name in names:
            assert [request.part for request in project.requests.lease(name, 1, 60)] == [part]

    return project, show


def test_it_goes_on_until_every_word_is_judged_once(cli):
    texts = list(TRUTH)[:20]
    project, asked = opened(cli, "budget.batch=9", texts), []
    while batch := told(project):
        asked += batch
    assert len(asked) > len(texts)
    for text in texts:
        parts = sorted((start, end) for shown, start, end in asked if shown == text)
        assert " ".join(text[start:end] for start, end in parts) == text
    status = project.status()
    assert (status["state"], status["labelled"], status["partly_labelled"]) == ("done", 20, 0)
    assert status["spent"] == sum(len(text.split()) for text in texts)
    assert {row["text"]: row["label"] for row in all_rows(cli, "p")} == {t: TRUTH[t] for t in texts}
    assert not batches("p")


def test_the_estimate_rests_on_whole_random_sentences_alone(cli, monkeypatch):
    monkeypatch.setattr("alsweep.project.assessment.FEWEST_RANDOM", 5)
    project = opened(cli, "budget.batch=60 budget.total=200")
    while told(project):
        pass
    drawn = [entry for entry in history("p") if entry.draw == "random"]
    assert len(drawn) >= 5
    assert not any(entry.part for entry in drawn)
    sample, status = RandomSample.of(project.store), project.status()
    assert (sample.answers.keys(), sample.missing) == ({entry.item for entry in drawn}, 0)
    assert status["estimate"]["items"] == len(drawn)
    assert status["partly_labelled"] == sum(None in of for of in tags(cli).values()) > 0
    assert f"{status['partly_labelled']} in part" in cli("project status p")
    assert status["spent"] == 200


def test_a_span_that_runs_out_of_the_part_widens_it_and_is_paid(cli, one):
    project, show = one
    show(SOUP, "a1")
    project.tell({"s": [[7, 15, "food"]]}, "a1")
    assert tags(cli) == {TEXT: [None, None, "B-food", "I-food", None, None, None, None]}
    status = project.status()
    assert (status["spent"], status["price"]) == (2 + 0.25 * 6, 7)


def test_parts_add_up_and_each_can_be_corrected_or_withdrawn(cli, one):
    project, show = one
    show(WE_SAW, "a1")
    project.tell({"s": []}, "a1")
    show(MATCH, "a2")
    project.tell({"s": [[*MATCH, "sport"]]}, "a2")
    project.tell({"s": [[0, 2, "food"]]}, "a1")  # a correction, of the part that a1 saw
    assert tags(cli) == {TEXT: ["B-food", "O", None, None, None, None, "B-sport", None]}
    assert json.loads(cli("export p"))["labelled_by"] == "a2, a1"

    show(SOUP, "a1")
    project.tell({"s": [[*SOUP, "food"]]}, "a1")
    project.tell({"s": {"start": 0, "end": 6, "spans": []}}, "a1")
    assert tags(cli) == {TEXT: ["O", "O", None, "B-food", None, None, "B-sport", None]}
    project.withdraw("s", "a1")
    assert tags(cli) == {TEXT: [None, None, None, "B-food", None, None, "B-sport", None]}
    assert (project.status()["review"], project.status()["agreement"]) == ([], None)


def test_a_skipped_part_closes_its_sentence_and_keeps_what_is_known(cli, one):
    project, show = one
    show(WE_SAW, "a1")
    project.tell({"s": []}, "a1")
    show(SOUP, "a1")
    project.tell({"s": "skip", "t": [[0, 4, "food"]]}, "a1")
    assert tags(cli)[TEXT] == ["O", "O", *[None] * 6]
    assert project.ask(5, "a1").empty


def test_a_review_settles_a_part_and_leaves_the_other_words_unknown(cli, one):
    project, show = one
    show((7, 15), "a1", "a2")
    project.tell({"s": [[*SOUP, "food"]]}, "a1")
    project.tell({"s": [[*SOUP, "sport"]]}, "a2")
    cli("project next p")
    status = project.status()
    assert (status["agreement"]["items"], status["agreement"]["agreed"]) == (1, 0)
    assert status["agreement"]["alpha"] == pytest.approx(1 - (2 / 1) / (10 / 3))  # of two words
    (row,) = rows_of(review := Path("p", status["review_file"]))
    write(review, json.dumps(row | {"label": [[*SOUP, "sport"]]}) + "\n")
    cli("project next p")
    assert tags(cli) == {TEXT: [None, None, "O", "B-sport", None, None, None, None]}
    assert (project.status()["review"], project.status()["spent"]) == ([], status["spent"])


def test_the_model_doubts_only_what_was_judged(cli, monkeypatch):
    monkeypatch.setattr("alsweep.project.assessment.FEWEST_EXISTING", 5)
    project = opened(cli)
    right, (wrong, *partly) = list(TRUTH)[:40], list(TRUTH)[40:]
    id_of = {text.text: project.store.id_of(text.item) for text in project.store.texts()}
    labels = {id_of[text]: TRUTH[text] for text in right}
    for text in partly:  # its last word alone, which is in no span
        labels[id_of[text]] = {"start": len(text) - 1, "end": len(text), "spans": []}
    ((start, end, _),) = TRUTH[wrong]
    labels[id_of[wrong]] = {"start": start, "end": end, "spans": []}
    project.tell(labels, "a1")
    project.assess()
    assert [row["text"] for row in project.status()["review"]] == [wrong]


def test_the_export_starts_another_project_as_it_was_written(cli):
    project = opened(cli, "budget.batch=30 strategy.audit=null")
    told(project), told(project)
    cli("export p -o out.csv")
    first = tags(cli)
    partly = {text for text, of in first.items() if None in of}
    assert partly

    cli(f"project new q data.path=out.csv {LABELS}")
    assert tags(cli, "q") == first
    assert {row["text"] for row in rows_of(batches("q")[0])} == partly  # now asked for whole
    answer("q", TRUTH)
    cli("project next q")
    status = alsweep.open_project("q").status()
    assert (status["state"], status["partly_labelled"], status["review"]) == ("done", 0, [])

    cli("project new r data.path=out.csv data.label_column=spans encoding=hashing")
    assert tags(cli, "r") == first


def test_all_rows_say_that_the_model_gave_the_unjudged_words(cli):
    project = opened(cli)
    told(project), told(project), told(project)
    judged = tags(cli)
    assert any(None in of for of in judged.values())
    for row in all_rows(cli, "p"):
        is_whole = None not in judged.get(row["text"], [None])
        assert row["model_labelled"] != is_whole
        assert all(name for *_, name in row["label"])
        if row["text"] in judged:
            assert row["labelled_by"] == ("a1" if is_whole else "a1, model")
            assert not any(judged[row["text"]]) or all(
                span in row["label"]
                for span in TRUTH[row["text"]]
                if judged[row["text"]][row["text"][: span[0]].count(" ")]
            )


def test_a_part_follows_an_edit_of_its_sentence(cli, one):
    project, show = one
    show(SOUP, "a1")
    write_table("texts.csv", [("s", f"so {TEXT}"), ("t", "rice again")], header=("id", "text"))
    cli("project next p")
    project.tell({"s": []}, "a1")
    assert tags(cli) == {f"so {TEXT}": [None] * 4 + ["O"] + [None] * 4}


def test_channels_that_cannot_show_a_part_are_refused(cli):
    project = opened(cli)
    assert "which a batch file cannot show" in project.status()["message"]
    assert "which a batch file cannot show" in cli("project next p --new-batch", 2)
    refusal = cli("project next p oracle=label_studio oracle.url=http://127.0.0.1:1", 2)
    assert "which part of a sentence to judge, and oracle=label_studio cannot" in refusal
    assert not batches("p")


def test_batch_files_take_over_whole_sentences_after_a_change_of_strategy(cli):
    project = opened(cli, "budget.batch=30 strategy.audit=null")
    told(project, 6)
    late = project.ask(1, "a2").iloc[0]
    cli("project next p strategy=mnlp")
    assert batches("p")
    assert not project.requests.where("part IS NOT NULL AND received = 0")
    project.tell({late.id: []}, "a2")
    assert None in tags(cli)[late.text]


def test_a_simulated_oracle_answers_for_parts(cli):
    cli(
        "project new p data=demo oracle=gold learner=adaptive_crf encoding=hashing strategy=spans "
        "budget=tokens budget.initial=5 budget.batch=60 budget.total=250"
    )
    judged = [tag for of in tags(cli).values() for tag in of]
    assert None in judged
    assert alsweep.open_project("p").status()["spent"] == sum(tag is not None for tag in judged)


def test_a_data_set_counts_only_whole_sentences_as_peoples(cli):
    project = opened(cli, "budget.batch=30 strategy.audit=null")
    told(project), told(project), told(project)
    assert "goal=dataset needs whole sentences" in cli("project next p goal=dataset", 2)
    before = project.status()
    cli("project next p goal=dataset goal.error=0.2 strategy=mnlp")
    assert before["partly_labelled"]
    assert project.status()["goal"]["by_people"] == before["labelled"] - before["partly_labelled"]
    while told_whole := project.ask(10, "a1").to_dict("records"):
        project.tell({row["id"]: TRUTH[row["text"]] for row in told_whole}, "a1")
    goal, rows = project.status()["goal"], all_rows(cli, "p")
    assert goal["met"]
    assert sum(not row["model_labelled"] for row in rows) == goal["by_people"]
    assert sum(row["label"] != TRUTH[row["text"]] for row in rows) <= 0.2 * len(rows)
