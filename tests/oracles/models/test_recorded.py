import json

import pytest

from alsweep.loop.journal import answers_in
from alsweep.utils.errors import InputError
from tests.helpers import history_of, plan, write

FILE = "data=file data.path=a.csv data.label_column=label recipe=paper budget.initial=10"
GUESSES = f"{FILE} data.guess_column=gpt"
RATED = f"{GUESSES} data.guess_confidence_column=sure"
# By a row's number modulo 5; the gold label is always "pos" for even rows and "neg" for odd ones.
CELLS = [("pos", "0.9"), ("neg", "1"), ("pos", "0.6"), ("neg", ""), ("", "")]


@pytest.fixture(autouse=True)
def table(here):
    rows = (f"text {n},{('pos', 'neg')[n % 2]},{','.join(CELLS[n % 5])}" for n in range(60))
    write("a.csv", "\n".join(["text,label,gpt,sure", *rows]))


def answers(settings):
    """Each answer with its row's number, and the price of all."""
    (run,) = plan(f"{settings} budget.episodes=null").runs
    history, corpus = history_of(run.context), run.context.corpus
    given = answers_in(history, corpus)
    assert len(given) == corpus.sizes["pool"]
    return [(int(corpus.items[a.query.item].text[5:]), a) for a in given], history[-1].get("price")


def test_it_answers_with_the_guesses_and_abstains_on_blanks():
    given, price = answers(f"{RATED} oracle=recorded oracle.model=gpt oracle.price_item=0.5")
    for row, answer in given:
        (guess, sure), (judgement,) = CELLS[row % 5], answer.judgements
        assert answer.labels == ((guess,) if guess else None)
        assert (judgement.by, judgement.is_model) == ("gpt", True)
        assert judgement.confidence == (float(sure) if sure else None)
    assert price == 0.5 * len(given)


def test_under_escalation_people_get_the_unsure_the_unrated_and_the_blank():
    given, _ = answers(f"{RATED} oracle=escalation oracle.first=recorded oracle.disagreement=false")
    for row, answer in given:
        assert answer.is_model_labelled == (row % 5 < 2)
        assert answer.labels == (("pos", "neg")[row % 5 if row % 5 < 2 else row % 2],)


def test_a_project_exports_its_labels_as_a_models(cli):
    unlabelled = "data.path=a.csv data.label_column= data.labels=[pos,neg] recipe=paper"
    cli(f"project new p {unlabelled} data.guess_column=gpt oracle=recorded")
    rows = [json.loads(line) for line in cli("export p").splitlines()]
    assert len(rows) == 48 and all(row["model_labelled"] for row in rows)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        (f"{FILE} oracle=recorded", "data.guess_column"),
        (f"{FILE} oracle=escalation oracle.first=recorded", "data.guess_column"),
        (f"{GUESSES} oracle=escalation oracle.first=recorded", "data.guess_confidence_column"),
        (f"{GUESSES} oracle=recorded budget=prefix strategy=random_cheapest", "whole texts only"),
    ],
)
def test_what_cannot_work_is_refused(settings, advice):
    with pytest.raises(InputError, match=advice):
        plan(settings)
