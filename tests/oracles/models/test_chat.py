"""The way to a chat server: where the key goes, and what each fault on the way leads to."""

import socket
import time

import pytest
import requests

from alsweep.oracles.models.llm import Llm
from alsweep.utils.errors import InputError, OracleError
from tests.helpers import wait_for, write
from tests.oracles.models.server import (
    DROPPED,
    GOLD,
    KEY,
    PRICE,
    PRICES,
    Raw,
    completion,
    error,
    serving,
)


@pytest.fixture
def intercepted(monkeypatch, server):
    """The requests that would have left. No socket is opened, and each gets a 401."""

    def send(adapter, request, **_):
        requests_seen.append(request)
        response = requests.Response()
        response.status_code, response.reason, response._content = 401, "Unauthorized", b""
        return response

    requests_seen = []
    monkeypatch.setattr(requests.adapters.HTTPAdapter, "send", send)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return requests_seen


@pytest.mark.parametrize(
    ("url", "base_url", "goes_to"),
    [
        ("https://api.openai.com/v1", "", "https://api.openai.com:443"),
        ("HTTPS://API.OpenAI.com:443/v1/", "http://lab.test/v1", "https://api.openai.com:443"),
        ("https://eu.api.openai.com/v1", "", "https://eu.api.openai.com:443"),
        ("http://lab.test:8000/v1", "http://lab.test:8000/v1/", "http://lab.test:8000"),
        ("http://api.openai.com/v1", "", None),
        ("http://api.openai.com:443/v1", "", None),
        ("https://api.openai.com:8443/v1", "", None),
        ("https://api.openai.com.other.test/v1", "", None),
        ("https://myapi.openai.com/v1", "", None),
        ("https://api.openаi.com/v1", "", None),  # with a Cyrillic letter
        ("https://other.test/api.openai.com/v1", "", None),
        ("https://other.test\\.api.openai.com/v1", "", None),
        ("https://other.test\\@api.openai.com/v1", "", None),
        ("http://lab.test/v1", "https://lab.test/v1", None),
        ("http://lab.test:8001/v1", "http://lab.test:8000/v1", None),
        ("http://lab.test/v1", "no address", None),
    ],
)
def test_openais_key_goes_only_to_openai(url, base_url, goes_to, ask, intercepted, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", base_url)
    advice = "Check OPENAI_API_KEY" if goes_to else "name that in oracle.key_variable"
    with pytest.raises(OracleError, match=advice):
        ask(1, url=url)
    (request,) = intercepted
    assert request.headers.get("Authorization") == (goes_to and f"Bearer {KEY}")


def test_a_backslash_cannot_make_the_host_that_is_called_another(ask, intercepted):
    with pytest.raises(OracleError):
        ask(1, url="https://api.openai.com\\@other.test/v1")
    assert intercepted[0].url.startswith("https://api.openai.com/")


def test_another_server_gets_the_variable_that_is_named(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("MY_KEY", "mine")
    ask(1, key_variable="MY_KEY")
    with pytest.raises(InputError, match="goes only to"):
        ask(2, key_variable="OPENAI_API_KEY")
    assert server.keys == {"Bearer mine"}
    llm = Llm(url=server.url, model="m", key_variable="MY_KEY")
    assert llm.endpoint.key_variable == "MY_KEY"


@pytest.mark.parametrize("variable", [None, "MY_KEY"])
def test_no_password_from_netrc_is_sent(variable, ask, intercepted, monkeypatch, tmp_path):
    monkeypatch.setenv("NETRC", str(write(tmp_path / "netrc", "default login me password secret")))
    monkeypatch.setenv("MY_KEY", "mine")
    with pytest.raises(OracleError):
        ask(1, url="https://lab.test/v1", key_variable=variable)
    assert intercepted[0].headers.get("Authorization") == (variable and "Bearer mine")


def test_neither_a_proxy_nor_a_redirect_gets_plain_http(ask, server, monkeypatch):
    with serving() as other:
        other.verify_request = lambda *_: other.requests.append("a connection")
        for variable in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(variable, other.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "none.test")
        assert ask(1) == GOLD[:1]
        server.fault = lambda *_: Raw(307, headers={"Location": f"{other.url}/chat/completions"})
        with pytest.raises(OracleError, match="answered 307"):
            ask(2)
        assert not other.requests


def test_the_fields_that_a_reasoning_model_refuses_are_adapted(ask, server):
    complaints = {
        "max_tokens": "'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "logprobs": "This model does not support the 'logprobs' parameter.",
    }

    def reply(text, tries):
        refused = [words for name, words in complaints.items() if name in server.requests[-1]]
        return error(400, refused[0]) if refused else None

    server.fault = reply
    assert ask(3, parallel=1) == GOLD[:3]
    assert [server.asked["text 1"], server.asked["text 2"]] == [1, 1]
    assert server.requests[-1]["max_completion_tokens"] == server.requests[0]["max_tokens"]
    with pytest.raises(OracleError, match="'temperature' does not support"):
        ask(1, request={"temperature": 0})


@pytest.mark.parametrize("part", ["head", "body", "silence"])
def test_the_timeout_is_for_the_whole_reply(part, ask, server):
    slow = Raw(body=completion({"label": "a"}).body, drips=part)
    server.fault = lambda *_: server.hang() if part == "silence" else slow
    started = time.monotonic()
    with pytest.raises(OracleError, match=r"within 0.3 s \(tried 2 times\). Raise oracle.timeout"):
        ask(1, timeout=0.3, retries=1)
    assert time.monotonic() - started < 4  # one reply would take 8 s
    if part == "body":
        wait_for(lambda: server.hung_up == 2, seconds=4)
    server.fault = lambda *_: None
    assert ask(1) == GOLD[:1]


@pytest.mark.parametrize("faults", [[error(429, "Slow down")] * 2 + [DROPPED] * 6, [DROPPED] * 8])
def test_every_retry_is_used_on_a_server_that_is_there(faults, ask, server):
    server.fault = lambda text, tries: faults[tries - 1] if tries <= 8 else None
    assert ask(1, retries=8) == GOLD[:1]
    with pytest.raises(OracleError, match=r"dropped the connection.*tried 8 times"):
        ask(2, retries=7)


PASSING = {
    "throttled": error(429, "Slow down"),
    "overloaded": error(503, "Loading model"),
    "a gateway's page": Raw(502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
    "overloaded behind a gateway": Raw(200, {"error": {"message": "Busy", "code": 503}}),
    "broken body": Raw(body='{"choices": [{"mess'),
    "dropped": DROPPED,
    "cut short": Raw(body="{", headers={"Content-Length": 99}),
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_passing_faults_are_tried_again_at_no_charge(fault, ask, server):
    server.fault = lambda text, tries: fault if tries < 3 else None
    assert ask(2, **PRICES) == GOLD[:2]
    assert [judgement.price for judgement in ask.judgements] == [PRICE] * 2


def test_the_pause_that_a_server_asks_for_is_kept(ask, server):
    throttled = error(429, "Slow down", **{"Retry-After": "0.3"})
    server.fault = lambda text, tries: throttled if tries == 1 else None
    started = time.monotonic()
    assert ask(1) == GOLD[:1]
    assert time.monotonic() - started >= 0.3


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(401, f"Incorrect API key: {KEY}."), "Check MY_KEY"),
        (error(401, f"Incorrect API key: {KEY[:9]}****{KEY[-4:]}."), "Check MY_KEY"),
        (error(404, "The model `big` does not exist"), "Check that it has oracle.model=big"),
        (error(400, "model 'big' not found"), "Check that it has oracle.model=big"),
        (error(400, "Unsupported value: 'response_format'"), "oracle.request="),
        (error(429, "You exceeded your current quota", "insufficient_quota"), "Add credit"),
        (Raw(200, {"error": "Unexpected endpoint"}), "Check oracle.url"),
        (Raw(200, "<html>Log in</html>", {"Content-Type": "text/html"}), "Check oracle.url"),
        (Raw(307, headers={"Location": "/v1/chat/completions"}), "Check oracle.url"),
    ],
)
def test_a_lasting_fault_fails_at_once_with_advice(fault, advice, ask, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY + "\n")
    server.fault = lambda *_: fault
    with pytest.raises(OracleError, match=advice) as failure:
        ask(model="big", parallel=1, key_variable="MY_KEY")
    assert (len(server.requests), server.keys) == (1, {f"Bearer {KEY}"})
    assert KEY[:9] not in str(failure.value)


def test_a_key_that_no_header_can_hold_is_not_quoted(ask, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(OracleError, match="line break") as failure:
        ask(1, key_variable="MY_KEY")
    assert KEY not in str(failure.value) and not server.requests


def test_a_server_that_is_not_running_is_soon_given_up(ask):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OracleError, match=r"refused \(tried 3 times\). Is it running"):
            ask(1, url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
