import json
import math
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from alsweep.budgets.options import Items
from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item
from alsweep.core.query import Query
from alsweep.core.tasks import MULTILABEL
from alsweep.data.demo import Demo, DemoDocuments
from alsweep.oracles.base import Waiting
from alsweep.oracles.escalation import Escalation
from alsweep.oracles.models.costs import spending_in_words
from alsweep.oracles.models.llm import ATTEMPTS, SUSPICIOUS, Llm
from alsweep.strategies.uncertainty import Margin
from alsweep.utils.errors import InputError, OracleError
from tests.helpers import DOCUMENTS, context_of, history_of, plan, write
from tests.oracles.models.server import (
    CORPUS,
    GOLD,
    ITEMS,
    PRICE,
    PRICES,
    TOKENS_IN,
    TOKENS_OUT,
    Raw,
    completion,
    error,
    rated,
)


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
    ask(1, request={"temperature": None, "max_completion_tokens": 9})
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


DECLINED = Raw(body={"choices": [{"message": {"content": None, "refusal": "No."}}]})
INVALID = {
    "broken JSON": completion('{"label": "a'),
    "prose": completion("I think that it is a."),
    "another field": completion({"class": "a"}),
    "unknown label": completion({"label": "c"}),
    "a list": completion({"label": ["a"]}),
    "endless": completion('{"label": "' + "a " * 300, finish_reason="length"),
}
FAILURES = {
    "cut off at max_tokens": completion("", finish_reason="length"),
    "reply was empty": completion(""),
    "without the JSON of a chat reply: OK": Raw(body="OK"),
    'without the JSON of a chat reply: {"choices": \\[': Raw(body={"choices": []}),
}
BROKEN = FAILURES | {
    "it is not JSON": INVALID["prose"],
    "not on the list": INVALID["unknown label"],
    "declined to answer": DECLINED,
    "refused the text.*larger context": error(400, "The request exceeds the context size"),
}


@pytest.mark.parametrize("reply", INVALID.values(), ids=INVALID)
def test_one_text_whose_replies_stay_invalid_is_an_abstention_for_good(reply, ask, server):
    server.fault = lambda text, tries: reply if text == "text 0" or tries == 1 else None
    assert ask(2) == ask(2) == [None, ("b",)]
    assert server.asked == {"text 0": ATTEMPTS, "text 1": 2}
    assert "was refused, because it" in server.requests[-1]["messages"][0]["content"]
    assert len({request["max_tokens"] for request in server.requests}) == 1


@pytest.mark.parametrize("reply", [DECLINED, completion("", finish_reason="content_filter")])
def test_a_refusal_is_paid_for_once(reply, ask, server):
    server.fault = lambda text, tries: reply if text == "text 0" else None
    assert ask(2) == ask(2) == [None, ("b",)]
    assert server.asked == {"text 0": 1, "text 1": 1}


@pytest.mark.parametrize("good", [0, 4], ids=["from the start", "midway"])
@pytest.mark.parametrize("cause", BROKEN)
def test_a_broken_server_stops_the_batch_and_its_items_are_asked_again(cause, good, ask, server):
    server.fault = lambda *_: BROKEN[cause] if len(server.requests) > good else None
    for _ in range(2):
        with pytest.raises(OracleError, match=cause):
            ask(parallel=1)
    assert len(server.requests) <= good + 2 * ATTEMPTS * (SUSPICIOUS + 1)
    server.fault = lambda *_: None
    assert ask() == GOLD


@pytest.mark.parametrize("cause", BROKEN)
def test_batches_of_one_item_do_not_hide_a_broken_server(cause, ask, server):
    ask(1)
    server.fault = lambda *_: BROKEN[cause]
    with pytest.raises(OracleError, match=cause):
        ask(2)


@pytest.mark.parametrize("cause", FAILURES)
def test_a_failure_on_a_single_text_is_no_abstention(cause, ask, server):
    server.fault = lambda text, tries: FAILURES[cause] if text == "text 5" else None
    with pytest.raises(OracleError, match=cause):
        ask()
    server.fault = lambda *_: None
    assert ask() == GOLD
    assert server.asked.total() == 12 + ATTEMPTS


def test_many_bad_texts_in_a_row_are_abstentions_if_the_model_still_labels_another(
    ask, server, tmp_path
):
    server.fault = lambda text, tries: None if text in ("text 0", "text 11") else DECLINED
    assert ask(parallel=1, price_item=1) == [GOLD[0], *[None] * 10, GOLD[11]]
    assert server.asked["text 0"] == 3
    assert Llm(url="", model="m").cache(tmp_path).spent == len(server.requests) == 14
    assert ask.judgements[0].tokens_in == TOKENS_IN


def test_bad_texts_at_the_very_start_do_not_stop_every_repeat(ask, server):
    server.fault = lambda text, tries: DECLINED if int(text[5:]) < SUSPICIOUS else None
    with pytest.raises(OracleError, match="5 texts in a row: it declined"):
        ask(parallel=1)
    assert ask(parallel=1) == [None] * SUSPICIOUS + GOLD[SUSPICIOUS:]


def test_failures_that_an_earlier_release_stored_as_abstentions_are_asked_again(
    ask, server, tmp_path
):
    """249f443 wrote this file, with the replies to texts 1 and 2 cut off and without JSON."""
    stored = Path(__file__).with_name("replies_of_0.1.jsonl").read_text()
    write(tmp_path / "model-answers/llm.jsonl", stored)
    assert ask(3) == GOLD[:3]
    assert server.asked == {"text 1": 1, "text 2": 1}


def thinking(server, tokens, unfinished=""):
    def reply(text, tries):
        request = server.requests[-1]
        if (request.get("max_tokens") or request["max_completion_tokens"]) < tokens:
            return completion(unfinished, finish_reason="length")
        return completion(
            '<think>Is it {"label": "c"}?</think>\n' + json.dumps(server.replies[text])
        )

    return reply


@pytest.mark.parametrize(("tokens", "cuts"), [(3000, 1), (15000, 2)])
@pytest.mark.parametrize("unfinished", ["", "<think>Well, " * 99, '{"lab'], ids=len)
def test_a_thinking_model_gets_room_and_keeps_it(tokens, cuts, unfinished, ask, server):
    server.fault = thinking(server, tokens, unfinished)
    assert ask(3, parallel=1) == GOLD[:3]
    assert ask(parallel=1) == GOLD
    assert len(server.requests) == 12 + cuts


def test_a_model_that_reasons_in_circles_is_asked_again_at_its_own_temperature(ask, server):
    endless = completion("", finish_reason="length")
    server.fault = lambda *_: endless if "temperature" in server.requests[-1] else None
    assert ask(1) == GOLD[:1]


def test_a_limit_that_the_user_set_is_never_raised(ask, server):
    server.fault = thinking(server, 3000)
    with pytest.raises(OracleError, match="cut off at max_tokens"):
        ask(parallel=1, request={"max_tokens": 500})
    assert [request["max_tokens"] for request in server.requests] == [500]


def test_room_to_think_must_fit_under_the_cap(ask, server):
    server.fault = thinking(server, 3000)
    with pytest.raises(Waiting):
        ask(1, price_out=1000, cap=1)
    assert len(server.requests) == 1


def test_abstentions_are_counted_and_every_attempt_is_charged(server, tmp_path):
    server.knows(CORPUS)
    server.fault = lambda *_: completion("?") if len(server.requests) > 1 else None
    oracle = Llm(url=server.url, model="m", price_item=1, parallel=1, **PRICES)
    context = context_of(CORPUS, tmp_path, oracle=oracle, budget=Items(3, 1, 1))
    (line,), cache = history_of(context), oracle.cache(tmp_path)
    assert (line["labeled"], line["abstained"]) == (1, 2)
    assert line["price"] == cache.spent == 3 + (1 + 2 * ATTEMPTS) * PRICE
    assert list(spending_in_words(cache, "USD")) == [
        "7 requests so far, with 700 tokens sent and 70 received, at a price of 4.75 USD.",
        "The model abstained on 2 items. Most often its reply was refused, because it is not JSON.",
    ]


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


def escalated(server, folder, **settings):
    """The last judgement of each item."""
    desk = Desk(CORPUS, 0, folder, None)
    oracle = Escalation(Llm(url=server.url, model="m", parallel=1), **settings)
    oracle.answer([Query(item, 1, 1) for item in range(12)], desk)
    return [desk.judgements[item][-1].by for item in range(12)]


def test_a_threshold_works_where_a_server_gives_only_five_alternatives(server, tmp_path):
    def reply(text, tries):
        if server.requests[-1]["top_logprobs"] > 5:
            return error(400, "Invalid value for 'top_logprobs': must be less than or equal to 5.")
        return rated("a", 0.6 if text == "text 1" else 0.9)

    server.fault = reply
    assert escalated(server, tmp_path) == ["m", "gold", *["m"] * 10]
    assert len(server.requests) == 13


def test_a_threshold_is_refused_at_the_first_reply_without_log_probabilities(server, tmp_path):
    server.knows(CORPUS)
    with pytest.raises(OracleError, match=r"needs log-probabilities.*oracle.threshold=0"):
        escalated(server, tmp_path)
    assert len(server.requests) == 1
    assert escalated(server, tmp_path, threshold=0) == ["m"] * 12
    assert escalated(server, tmp_path, threshold=1) == ["gold"] * 12
    assert len(server.requests) == 12

    with pytest.raises(OracleError, match="needs log-probabilities"):  # also with all in the cache
        escalated(server, tmp_path)
    server.fault = lambda text, tries: None if text == "text 11" else rated("a", 0.9)
    assert escalated(server, tmp_path) == [*["m"] * 11, "gold"]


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


def test_a_text_that_is_too_long_is_an_abstention_until_the_server_takes_it(ask, server):
    too_long = error(400, "request (9000 tokens) exceeds the available context size")
    server.fault = lambda *_: too_long
    with pytest.raises(OracleError, match=r"no label for 2 texts.*larger context"):
        ask(2)
    server.fault = lambda text, tries: too_long if text == "text 0" else None
    assert ask(2) == ask(2) == [None, ("b",)]
    assert server.asked["text 1"] == 2
    server.fault = lambda *_: None
    assert ask(2) == GOLD[:2]


def test_an_answer_on_a_text_that_the_server_cut_in_silence_is_not_taken(ask, server):
    corpus = replace(CORPUS, splits={"pool": [Item("x", "word " * 5000, ("a",)), ITEMS[1]]})
    partly = completion({"label": "a"})
    partly.body["usage"]["prompt_tokens"] = 4096
    server.fault = lambda text, tries: partly if text.startswith("word") else None
    assert ask(2, corpus) == [None, ("b",)]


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
        ("oracle.key_variable=gsk_secret", "names no environment variable that is set"),
        ("oracle.key_variable=OPENAI_API_KEY", "goes only to https://api.openai.com"),
        ("data.test=0 oracle.test_items=5", "needs a test set"),
        ("oracle=escalation oracle.first=llm oracle.request={logprobs:null}", "needs log-prob"),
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
