import pytest

from alsweep.core.desk import Desk
from alsweep.core.query import Query
from alsweep.oracles.models.llm import Llm
from tests.oracles.models.server import CORPUS, serving


@pytest.fixture
def server(monkeypatch):
    """With no key, and no pause between tries unless the server asks for one."""
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("alsweep.oracles.models.chat.back_off", lambda failures: 0)
    with serving() as server:
        yield server


@pytest.fixture
def ask(server, tmp_path):
    """Labels the first items, as a new process would. `ask.judgements` has those of the call."""

    def ask(count=12, corpus=CORPUS, size=1.0, **settings):
        server.knows(corpus)
        desk = Desk(corpus, 0, tmp_path, None)
        llm = Llm(**{"url": server.url, "model": "m"} | settings)
        answers = llm.answer([Query(item, size, 1) for item in range(count)], desk)
        ask.judgements = [desk.judgements[item][0] for item in range(count)]
        return answers

    return ask
