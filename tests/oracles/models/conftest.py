import pytest

from tests.oracles.models.server import serving


@pytest.fixture
def server(monkeypatch):
    """With no key, no proxy, and no pause between tries unless the server asks for one."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("alsweep.oracles.models.chat.BACK_OFF", lambda state: 0)
    with serving() as server:
        yield server
