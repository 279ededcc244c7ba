import math
import socket
import threading
import time
from dataclasses import replace

import pytest

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item
from alsweep.core.query import Query
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL
from alsweep.data.demo import Demo, DemoDocuments
from alsweep.oracles.base import Waiting
from alsweep.oracles.models.llm import ATTEMPTS, Llm
from alsweep.strategies.uncertainty import Margin
from alsweep.utils.errors import InputError, OracleError
from tests.helpers import DOCUMENTS, context_of, history_of, plan, write
from tests.oracles.models.server import TOKENS_IN, TOKENS_OUT, Raw, completion, error

ITEMS = [Item(str(n), f"text {n}", ("ab"[n % 2],)) for n in range(12)]
CORPUS = Corpus(CLASSIFICATION, {"pool": ITEMS})
GOLD = [item.labels for item in ITEMS]
KEY = "sk-test-0123456789abcdef"
PRICES = {"price_in": 2000, "price_out": 5000}
PRICE = 0.25  # of one request at those prices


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


def several_labels():
    sets = [(), ("a",), ("a", "c"), ("b",), ("a", "b", "c")]
    items = [Item(str(n), f"w{n} {' '.join(sets[n % 5] * 2)} aa", sets[n % 5]) for n in range(50)]
    return Corpus(MULTILABEL, {"pool": items[:40], "test": items[40:]}, label_names={"a": "zebra"})


def small(source):
    corpus = source.load()
    return replace(corpus, splits={split: corpus.splits[split][:30] for split in ("pool", "test")})


@pytest.mark.parametrize(
    "load",
    [
        lambda: small(DemoDocuments()),
        several_labels,
        pytest.param(lambda: small(Demo()), marks=pytest.mark.slow),
    ],
    ids=["classification", "multilabel", "tagging"],
)
def test_a_faultless_model_gives_the_run_of_gold(load, server, tmp_path):
    def course(**oracle):
        context = context_of(corpus, tmp_path, strategy=Margin(), budget=Items(6, 6, 3), **oracle)
        history = history_of(context)
        for line in history:
            del line["seconds"], line["time"]
            line.pop("price", None)
            judgements.extend(query.pop("receipts", None) for query in line["queries"])
        return history

    server.knows(corpus := load())
    judgements = []
    assert course(oracle=Llm(url=server.url, model="m")) == course()
    assert [(r["by"], r["is_model"]) for (r,) in judgements[:18]] == [("m", True)] * 18


def test_a_request_has_one_item_apart_from_the_instructions(ask, server, tmp_path):
    guidelines = tmp_path / "guidelines.txt"
    guidelines.write_bytes("Naïve praise is {good}.\r\n".encode("utf-16"))
    named = replace(CORPUS, label_names={"a": "praise", "b": "blame"})
    assert ask(1, named, guidelines=guidelines) == [("a",)]
    (request,) = server.requests
    system, user = request["messages"]
    assert user == {"role": "user", "content": "text 0"}
    assert all(part in system["content"] for part in ("praise", "blame", "Naïve praise is {good}."))
    assert "text 0" not in system["content"]
    schema = request["response_format"]["json_schema"]["schema"]
    assert schema["properties"] == {"label": {"type": "string", "enum": ["praise", "blame"]}}
    assert (request["model"], request["temperature"], server.keys) == ("m", 0, {None})


def test_half_an_emoji_is_not_sent(ask, server):
    server.fault = lambda *_: completion({"label": "a"})
    ask(1, replace(CORPUS, splits={"pool": [Item("0", "cut \ud83d", ("a",))]}))
    assert server.asked == {"cut ?": 1}


def test_only_the_prefix_that_was_paid_for_is_sent(ask, server):
    server.replies["text"] = {"label": "b"}
    assert ask(3, size=0.5) == [("b",)] * 3
    assert server.asked == {"text": 1}


def test_fields_of_the_request_can_be_changed_and_left_out(ask, server):
    ask(1, request={"temperature": None, "max_tokens": None, "max_completion_tokens": 9})
    (request,) = server.requests
    assert request["max_completion_tokens"] == 9
    assert not request.keys() & {"temperature", "max_tokens"}


def test_answers_are_kept_by_model_prompt_and_text(ask, server, tmp_path):
    assert ask(4) == GOLD[:4]
    renumbered = replace(CORPUS, splits={"pool": [replace(i, id=f"x{i.id}") for i in ITEMS[3::-1]]})
    assert ask(4, renumbered, url=server.url + "/", **PRICES) == GOLD[3::-1]
    assert len(server.requests) == 4
    assert {(r.price, r.tokens_in, r.tokens_out) for r in ask.judgements} == {
        (PRICE, TOKENS_IN, TOKENS_OUT)
    }
    ask(1, model="another")
    ask(1, guidelines=write(tmp_path / "guidelines.txt", "Be strict."))
    ask(1, replace(CORPUS, label_names={"a": "praise"}))
    ask(1, request={"temperature": 1})
    assert server.asked["text 0"] == 5


def test_a_torn_line_costs_only_its_own_answer(ask, server, tmp_path):
    ask(3, parallel=1)
    file = tmp_path / "model-answers/llm.jsonl"
    file.write_bytes(file.read_bytes()[:-9])
    assert ask(4) == ask(4) == GOLD[:4]
    assert server.asked == {"text 0": 1, "text 1": 1, "text 2": 2, "text 3": 1}


def test_requests_run_side_by_side_up_to_the_limit_however_many_ask(ask, server):
    three = threading.Barrier(3, timeout=20)

    def linger_in_threes(text, tries):
        three.wait()
        time.sleep(0.01)

    server.fault = linger_in_threes
    askers = [threading.Thread(target=ask, kwargs={"parallel": 3}) for _ in range(3)]
    for asker in askers:
        asker.start()
    assert ask(parallel=3) == GOLD
    for asker in askers:
        asker.join()
    assert (server.most_at_once, len(server.requests)) == (3, 12)


INVALID = {
    "broken JSON": completion('{"label": "a'),
    "prose": completion("I think that it is a."),
    "another field": completion({"class": "a"}),
    "unknown label": completion({"label": "c"}),
    "a list": completion({"label": ["a"]}),
    "a refusal": Raw(body={"choices": [{"message": {"content": None, "refusal": "No."}}]}),
    "no choices": Raw(body={"choices": []}),
    "broken body": Raw(body='{"choices": [{"mess'),
}


@pytest.mark.parametrize("reply", INVALID.values(), ids=INVALID)
def test_a_reply_that_stays_invalid_is_an_abstention_and_is_kept(reply, ask, server):
    server.fault = lambda text, tries: reply if text == "text 0" or tries == 1 else None
    assert ask(2) == ask(2) == [None, ("b",)]
    assert server.asked == {"text 0": ATTEMPTS, "text 1": 2}
    assert "was refused, because it" in server.requests[-1]["messages"][0]["content"]


def test_abstentions_are_counted_and_every_attempt_is_charged(server, tmp_path):
    server.fault = lambda *_: completion("?")
    oracle = Llm(url=server.url, model="m", price_item=1, **PRICES)
    context = context_of(CORPUS, tmp_path, oracle=oracle, strategy=Margin(), budget=Items(2, 1, 2))
    last = history_of(context)[-1]
    assert (last["labeled"], last["abstained"]) == (0, 3)
    assert last["price"] == oracle.kept(tmp_path).spent == 3 * (1 + ATTEMPTS * PRICE)


def test_tokens_that_the_server_does_not_count_are_reckoned(ask, server):
    server.fault = lambda *_: Raw(body={"choices": [{"message": {"content": '{"label": "a"}'}}]})
    assert ask(1, **PRICES) == [("a",)]
    (judgement,) = ask.judgements
    assert 40 < judgement.tokens_in < 120 and 2 < judgement.tokens_out < 10
    assert judgement.price > 0 and judgement.confidence is None


def test_log_probabilities_give_a_confidence(ask, server):
    chances = {'{"label":': 0.5, " ": 0.5, '"': 0.5, "a": 0.8, '"}': 0.5}
    tokens = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    server.fault = lambda *_: completion("".join(chances), logprobs={"content": tokens})
    ask(1)
    assert ask.judgements[0].confidence == 0.8


def test_a_server_that_refuses_log_probabilities_is_asked_without(ask, server):
    refusal = error(400, "`logprobs` is not supported with this model")
    server.fault = lambda *_: refusal if "logprobs" in server.requests[-1] else None
    assert ask(3, parallel=1) == GOLD[:3]
    assert len(server.requests) == 4


PASSING = {
    "throttled": error(429, "Slow down"),
    "overloaded": error(503, "Loading model"),
    "a gateway's page": Raw(502, "<html>Bad gateway</html>", {"Content-Type": "text/html"}),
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


def test_a_hang_is_tried_again_and_is_never_an_abstention(ask, server):
    server.fault = lambda text, tries: server.hang() if tries <= 3 else None
    with pytest.raises(OracleError, match=r"silent for 0.2 s \(tried 2 times\). Raise oracle.time"):
        ask(1, timeout=0.2, retries=1)
    assert ask(1, timeout=0.2) == GOLD[:1]


def test_what_is_under_way_when_a_request_fails_is_kept(ask, server):
    both = threading.Barrier(2, timeout=20)

    def fault(text, tries):
        both.wait()
        return error(401, "Expired") if text == "text 0" else time.sleep(0.1)

    server.fault = fault
    with pytest.raises(OracleError):
        ask(2)
    server.fault = lambda *_: None
    assert ask(2) == GOLD[:2]
    assert server.asked == {"text 0": 2, "text 1": 1}


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(401, f"Incorrect API key: {KEY}."), "Check OPENAI_API_KEY"),
        (error(401, f"Incorrect API key: {KEY[:9]}****{KEY[-4:]}."), "Check OPENAI_API_KEY"),
        (error(404, "The model `big` does not exist"), "Check that it has oracle.model=big"),
        (error(400, "model 'big' not found"), "Check that it has oracle.model=big"),
        (error(400, "Unsupported value: 'temperature'"), "oracle.request="),
        (Raw(200, {"error": "Unexpected endpoint"}), "Check oracle.url"),
        (Raw(200, "<html>Log in</html>", {"Content-Type": "text/html"}), "Check oracle.url"),
        (Raw(307, headers={"Location": "/v1/chat/completions"}), "Check oracle.url"),
    ],
)
def test_a_lasting_fault_fails_at_once_with_advice(fault, advice, ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    server.fault = lambda *_: fault
    with pytest.raises(OracleError, match=advice) as failure:
        ask(model="big", parallel=1)
    assert (len(server.requests), server.keys) == (1, {f"Bearer {KEY}"})
    assert KEY[:9] not in str(failure.value)


def test_a_key_that_no_header_can_hold_is_not_quoted(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(OracleError, match="line break") as failure:
        ask(1)
    assert KEY not in str(failure.value) and not server.requests


def test_a_server_that_is_not_running_is_soon_given_up(ask):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(OracleError, match=r"refused \(tried 3 times\). Is it running"):
            ask(1, url=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")


def test_a_text_that_is_too_long_is_an_abstention_until_the_server_takes_it(ask, server):
    too_long = error(400, "request (9000 tokens) exceeds the available context size")
    server.fault = lambda *_: too_long
    with pytest.raises(OracleError, match=r"No item was answered.*larger context"):
        ask(2)
    server.fault = lambda text, tries: too_long if text == "text 0" else None
    assert ask(2) == [None, ("b",)]
    server.fault = lambda *_: None
    assert ask(2) == GOLD[:2]


@pytest.mark.parametrize("parallel", [1, 8])
def test_the_cap_is_never_passed_and_can_be_raised(parallel, ask, server):
    settings = PRICES | {"parallel": parallel}
    with pytest.raises(Waiting, match=r"oracle.cap=0\b"):
        ask(cap=0, **settings)
    assert not server.requests
    with pytest.raises(Waiting):
        ask(cap=4.5, **settings)
    assert 0 < len(server.requests) * PRICE <= 4.5
    assert ask(cap=20, **settings) == ask(cap=0, **settings) == GOLD
    assert len(server.requests) == 12


def test_requests_under_way_count_against_the_cap(ask, server):
    with pytest.raises(Waiting):
        ask(cap=0.3, price_item=0.1, parallel=8)
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("oracle.url=''", "Give oracle.url"),
        ("oracle.url=localhost:8080", "Give oracle.url"),
        ("oracle.url='http://me:secret@localhost/v1'", "no user, password or query"),
        ("oracle.url='http://localhost/v1?key=secret'", "no user, password or query"),
        ("oracle.model=''", "Give oracle.model"),
        ("oracle.cap=5", "limits nothing without prices"),
        ("oracle.guidelines=missing.txt", "missing.txt"),
        ("oracle.guidelines=empty.txt", "is empty"),
        ("oracle.request={stream:true}", "cannot change the field stream"),
        ("oracle.request={max_tokens:null}", "needs a limit"),
        ("data.label_names={positive:x,negative:x}", "calls 2 labels 'x'"),
    ],
)
def test_bad_settings_are_refused_in_the_plan(settings, message, here):
    write("empty.txt", "\n")
    given = {"oracle.url": "http://localhost/v1", "oracle.model": "m"}
    rest = " ".join(f"{key}={value}" for key, value in given.items() if key not in settings)
    with pytest.raises(InputError, match=message) as refusal:
        plan(f"{DOCUMENTS} oracle=llm {rest} {settings}")
    assert "secret" not in str(refusal.value)
