"""A chat server on loopback that knows a corpus's gold labels, and misbehaves on demand."""

import json
import math
import threading
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.spans import spans_of
from alsweep.core.tasks import CLASSIFICATION

ITEMS = [Item(str(n), f"text {n}", ("ab"[n % 2],)) for n in range(12)]
CORPUS = Corpus(CLASSIFICATION, {"pool": ITEMS})
GOLD = [item.labels for item in ITEMS]
KEY = "sk-test-0123456789abcdef"
TOKENS_IN, TOKENS_OUT = 100, 10
PRICES = {"price_in": 2000, "price_out": 5000}
PRICE = 0.25  # of one request at those prices


@dataclass
class Raw:
    """A response as it goes over the wire."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)
    drips: str = ""  # from the "head" or the "body" on, a byte at a time


DROPPED = Raw(status=0)  # the connection is closed without a response


def error(status, message, code=None, **headers):
    return Raw(status, {"error": {"message": message, "code": code}}, headers)


def completion(content, **choice):
    message = {"content": content if isinstance(content, str) else json.dumps(content)}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    return Raw(body={"choices": [{"message": message, **choice}], "usage": usage})


def rated(label, confidence):
    chances = {'{"label":"': 1, label: confidence, '"}': 1}
    tokens = [{"token": token, "logprob": math.log(p)} for token, p in chances.items()]
    return completion("".join(chances), logprobs={"content": tokens})


def gold_reply(item, corpus):
    names = [corpus.label_names.get(label, label) for label in item.labels]
    if not corpus.task.labels_words:
        return {"label": names[0]} if corpus.task.one_label else {"labels": names[::-1]}
    spans, words = [], item.tokens
    for start, end, label in spans_of(item.labels, bio=corpus.has_spans, outside=corpus.outside):
        quote = words[start:end]
        occurrence = sum(words[at : at + len(quote)] == quote for at in range(start + 1))
        spans.append({"text": " ".join(quote), "occurrence": occurrence, "label": label})
    return {"spans": spans}


class ChatServer(ThreadingHTTPServer):
    """`fault(text, tries)` may give a response in place of the right one."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.replies, self.requests, self.keys, self.asked = {}, [], set(), Counter()
        self.fault = lambda text, tries: None
        self.closing, self.lock = threading.Event(), threading.Lock()
        self.at_once = self.most_at_once = self.hung_up = 0

    def knows(self, corpus):
        for item in corpus.items:
            text = f"Topic: {item.topic}\nText: {item.text}" if item.topic else item.text
            self.replies[text] = gold_reply(item, corpus)

    def hang(self):
        self.closing.wait()

    def respond(self, request, key):
        text = request["messages"][-1]["content"]
        with self.lock:
            self.requests.append(request)
            self.keys.add(key)
            self.asked[text] += 1
            tries = self.asked[text]
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        response = self.fault(text, tries) or completion(self.replies[text])
        with self.lock:
            self.at_once -= 1
        return response


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/v1/chat/completions":
            raw = self.server.respond(request, self.headers["Authorization"])
        else:
            raw = error(404, "File Not Found")
        body = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        headers = {"Content-Length": len(body)} | raw.headers
        status = f"HTTP/1.0 {raw.status} {self.responses.get(raw.status, [''])[0]}"
        lines = [status, *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        head = "\r\n".join(lines).encode()
        whole = head + body if raw.status else b""
        at_once = {"": len(whole), "body": len(head), "head": 0}[raw.drips]
        try:
            self.wfile.write(whole[:at_once])
            for place in range(at_once, len(whole)):
                self.server.closing.wait(0.05)
                self.wfile.write(whole[place : place + 1])
        except ConnectionError:
            self.server.hung_up += 1

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
