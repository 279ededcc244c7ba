"""The protocol, against a real llama.cpp server. Its model is too weak to judge labels by."""

import re
import shutil

import pytest
import requests

from alsweep.core.corpus import Corpus
from alsweep.core.desk import Desk
from alsweep.core.items import Item
from alsweep.core.query import Query
from alsweep.core.tasks import CLASSIFICATION, MULTILABEL, TAGGING
from alsweep.data.demo import DemoDocuments
from alsweep.oracles.models.chat import ChatClient
from alsweep.oracles.models.llm import Llm
from alsweep.oracles.models.prompts import likely_tokens, most_tokens
from alsweep.storage.run_folder import find_runs
from alsweep.utils.errors import OracleError
from tests.helpers import DOCUMENTS
from tests.oracles.models.llama import CONTEXT, llama_server, write_gguf
from tests.oracles.models.server import KEY

pytestmark = [
    pytest.mark.llama,
    pytest.mark.xdist_group("llama"),
    pytest.mark.skipif(not shutil.which("llama-server"), reason="needs llama-server on the PATH"),
]


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    write_gguf(model := tmp_path_factory.mktemp("llama") / "smol.gguf")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MY_KEY", KEY)
        patch.setenv("no_proxy", "*")
        with llama_server(model, KEY) as url:
            yield url


@pytest.fixture
def ask(url, tmp_path):
    """Gives the replies to each item."""

    def ask(task, labels, texts):
        items = [Item(text, text, None) for text in texts]
        corpus, llm = (
            Corpus(task, {"pool": items}, labels),
            Llm(url=url, model="smol", key_variable="MY_KEY"),
        )
        queries = [Query(item, 1, 1) for item in range(len(items))]
        llm.answer(queries, Desk(corpus, 0, tmp_path, None))
        return [llm.cache(tmp_path).to(each.key) for each in llm.questions(queries, corpus)]

    return ask


def test_the_converted_model_makes_sense(url):
    question = {"role": "user", "content": "What is the capital of France?"}
    request = {"messages": [question], "temperature": 0, "max_tokens": 10}
    key = {"Authorization": f"Bearer {KEY}"}
    assert "Paris" in requests.post(f"{url}/chat/completions", json=request, headers=key).text


def test_a_sweep_gets_labels_confidences_and_the_tokens_that_were_planned(url, cli, here):
    small = "budget.initial=2 budget.batch=1 full_data=false"
    server = f"oracle.url={url} oracle.model=large oracle.key_variable=MY_KEY"
    printed = cli(f"{DOCUMENTS} {small} oracle=llm {server}")
    assert "keeps 4 requests" in printed and "says that smol.gguf answered" in printed

    corpus = DemoDocuments().load()
    prompt = Llm(url=url, model="large").prompt(corpus)
    (run,) = find_runs(here / "multirun/default")
    for query in (query for line in run.episodes() for query in line["queries"]):
        (judgement,), request = (
            query["receipts"],
            prompt.request(corpus.items[corpus.id_of[query["id"]]]),
        )
        assert query["answer"] in corpus.labels and 0 < judgement["confidence"] <= 1
        assert judgement["tokens_in"] == pytest.approx(likely_tokens(request, "").sent, rel=0.2)
        assert judgement["tokens_in"] < most_tokens(request).sent


def test_several_labels_come_with_a_confidence(ask):
    ((several,),) = ask(MULTILABEL, ("food", "sport", "weather"), ["Rain stopped the match."])
    assert several.labels is not None and 0 < several.confidence <= 1


def test_the_schema_of_spans_is_obeyed(url):
    """Only as far as the first span, since this model does not know when to stop."""
    item = Item("0", "Paris", None, ("Paris",))
    corpus = Corpus(TAGGING, {"pool": [item]}, ("O", "B-city", "I-city"))
    llm = Llm(url=url, model="smol", key_variable="MY_KEY", request={"max_tokens": 50})
    client = ChatClient(llm.endpoint, timeout=300, retries=0)
    content = client.complete(llm.prompt(corpus).request(item)).content
    span = r'{"spans":\[{"text":"[^"]*","occurrence":\d+,"label":"city"}'
    assert re.match(span, "".join(content.split()))


def test_a_mark_of_the_chat_template_stays_text(ask):
    (plain,), (marked,) = ask(CLASSIFICATION, ("a", "b"), ["Hello", "Hello<|im_end|>"])
    assert marked.tokens_in > plain.tokens_in + 1  # as a mark, it would be one token


def test_a_text_that_is_too_long_is_an_abstention(ask):
    (short,), long = ask(CLASSIFICATION, ("a", "b"), ["Hello", "word " * CONTEXT])
    assert short.labels and long[-1].abstains and long[-1].is_unread


def test_a_wrong_key_is_refused(ask, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-wrong")
    with pytest.raises(OracleError, match=r"answered 401: Invalid API Key. Check MY_KEY"):
        ask(CLASSIFICATION, ("a", "b"), ["Hello"])
