"""Projects in which a chat model labels first, and people the rest."""

import json
import math
import shutil

import pytest

from tests.helpers import write
from tests.oracles.models.server import completion
from tests.project.playing import (
    LABELS,
    answer,
    asked,
    batches,
    documents,
    exported,
    play,
    rows_of,
    status,
    write_texts,
)

TRUTH = documents(300)
OTHER = {"food": "sport", "sport": "food"}


def is_hard(text):
    return text.endswith("7")


@pytest.fixture
def new(server, cli):
    """Starts the project `p`, whose model is wrong on every text, and unsure of the hard ones."""

    def reply(text, tries):
        chances = {'{"label":"': 1, OTHER[TRUTH[text]]: 0.6 if is_hard(text) else 1, '"}': 1}
        tokens = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
        return completion("".join(chances), logprobs={"content": tokens})

    server.fault = reply
    write_texts("texts.txt", TRUTH)
    model = f"oracle.url={server.url} oracle.model=m"
    return lambda settings, **expected: cli(
        f"project new p data.path=texts.txt {LABELS} {model} {settings}", **expected
    )


MIXED = "oracle=escalation oracle.first=llm oracle.disagreement=false"


def test_people_get_the_audit_and_the_doubts_and_the_estimate_is_theirs(new, server, cli):
    prices = "price.item=1 oracle.price_item=0.01"
    budget = "budget.initial=80 budget.batch=80 budget.total=160"
    new(f"{MIXED} {prices} {budget} oracle.suggestions=true")
    standing = play(cli, "p", TRUTH)

    rows = [row for file in batches("p") for row in rows_of(file)]
    audit = [row for row in rows if not row["suggestion"]]
    assert len(audit) == 0.3 * 160 == standing["estimate"]["items"]
    assert {row["suggestion"] == OTHER[TRUTH[row["text"]]] for row in rows if row not in audit} == {
        True
    }
    assert all(is_hard(row["text"]) for row in rows if row not in audit)
    assert standing["estimate"]["high"] < 0.6  # by its teacher's labels, the model would look good

    assert (standing["labelled"], standing["model_labelled"]) == (160, 160 - len(rows))
    assert standing["price"] == pytest.approx(1.6 + len(rows))
    assert list(server.asked.values()) == [1] * 160
    assert exported(cli, "p") == {
        text: TRUTH[text] if text in asked("p") else OTHER[TRUTH[text]] for text in server.asked
    }
    assert f"{160 - len(rows)} model-labelled" in cli("project status p")


def test_at_a_threshold_of_one_the_model_only_suggests(new, cli):
    new(f"{MIXED} oracle.threshold=1 oracle.suggestions=true budget.initial=10 budget.total=10")
    assert sum(bool(row["suggestion"]) for row in rows_of(batches("p")[0])) == 7
    standing = play(cli, "p", TRUTH)
    assert (standing["labelled"], standing["model_labelled"]) == (10, 0)


def test_a_model_alone_gives_no_estimate(new, cli):
    printed = new("oracle=llm budget.initial=120 budget.total=120")
    standing = status(cli, "p")
    assert (standing["state"], standing["model_labelled"]) == ("done", 120)
    assert standing["estimate"] is None and "labelled by people" in printed


def test_it_goes_on_after_a_cap_and_a_move_without_asking_again(
    new, server, cli, here, monkeypatch
):
    write("rules.txt", "Soup is food.")
    small = "budget.initial=10 budget.batch=10 oracle.guidelines=rules.txt"
    assert "could pass oracle.cap=4" in new(f"{MIXED} {small} oracle.price_item=1 oracle.cap=4")
    assert (len(server.requests), batches("p")) == (4, [])

    shutil.move("p", "elsewhere/q")
    monkeypatch.chdir(here / "elsewhere")
    cli("project next q oracle.cap=100")
    answer("q", TRUTH)
    cli("project next q")
    assert len(batches("q")) == 2
    assert list(server.asked.values()) == [1] * 20
    assert "Soup is food." in server.requests[-1]["messages"][0]["content"]


@pytest.mark.slow
def test_the_export_the_page_and_the_card_say_what_is_model_labelled(new, cli, here):
    new(f"{MIXED} budget.initial=20 budget.total=20")
    count = play(cli, "p", TRUTH)["model_labelled"]
    rows = [json.loads(line) for line in cli("export p").splitlines()]
    by_model = [row for row in rows if row["text"] not in asked("p")]
    assert 0 < count == len(by_model) == sum(row["model_labelled"] for row in rows) < 20
    assert {(row["labelled_by"], row["model_labelled"]) for row in by_model} == {("m", True)}
    assert f"{count} model-labelled" in (here / "p/status.html").read_text()
    cli("save p -o model")
    assert f"{count}, model-labelled" in (here / "model/README.md").read_text()
