import numpy as np
import pytest

from alsweep.core.query import Answer
from alsweep.core.tasks import TASKS
from alsweep.loop.session import Session
from alsweep.strategies.uncertainty import Margin
from alsweep.testing.cases import planted_corpus
from tests.helpers import context_of


@pytest.fixture(params=TASKS.values())
def context(request):
    return context_of(planted_corpus(request.param, 40), strategy=Margin())


def answered(session, episode):
    answers = session.consult(session.ask(episode), episode, session.context.desk)
    session.tell(answers)
    return answers


def test_corrections_and_withdrawals_leave_no_trace(context):
    session = Session(context)
    first, withdrawn, *others = answered(session, 0)
    session.refit()
    corrected = Answer(first.query, None, 0)
    session.tell([corrected])
    session.withdraw([withdrawn.query.item])
    session.refit()

    direct = Session(context, [corrected, *others])
    assert withdrawn.query.item in session.unasked.ids
    assert session.ask(1) == direct.ask(1)
    pool = direct.unasked
    assert np.array_equal(session.model.probabilities(pool), direct.model.probabilities(pool))


def test_the_model_changes_only_when_it_is_refitted(context):
    session = Session(context)
    answered(session, 0)
    model = session.refit()
    answered(session, 1)
    assert session.model is model
    assert session.refit() is not model


def test_pending_items_are_not_asked_again_and_the_budget_ends_the_asking(context):
    session = Session(context)
    answered(session, 0)
    pending = [query.item for query in session.ask(1)]
    assert not set(pending) & {query.item for query in session.ask(1, pending=pending)}
    assert len(session.ask(1, left=3)) == 3
    assert session.ask(1, left=0) == session.ask(1, pending=list(session.unasked.ids)) == []
