"""A client for chat servers with OpenAI's interface. Only this module sees the key."""

import logging
import os
import random
import re
from collections import Counter
from collections.abc import Collection, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Event, Thread
from typing import TYPE_CHECKING, Any

from pydantic import HttpUrl, TypeAdapter, ValidationError

from alsweep.oracles.models.completions import Completion
from alsweep.utils.errors import InputError, OracleError, one_line
from alsweep.utils.wording import counted

if TYPE_CHECKING:
    from requests import PreparedRequest, Response

log = logging.getLogger(__name__)

OPENAI_KEY = "OPENAI_API_KEY"
FEW_TRIES = 3  # for a fault that usually means a wrong address, which should show soon
_LONGEST_PAUSE = 300  # seconds, whatever the server asks for
_FEWER_LOGPROBS = 5  # the most that some of Azure's deployments give

_ABOUT_THE_TEXT = re.compile(
    r"context.(length|size|window)|too long|content.(filter|management|policy)", re.IGNORECASE
)
_CHECK_URL = "Check oracle.url, which usually ends in /v1."
_CHECK_TLS = "Check that it speaks https. Name any certificate authority in REQUESTS_CA_BUNDLE."
_TRY_LATER = "Repeat the command later, or raise oracle.retries."


@dataclass(frozen=True)
class Endpoint:
    """Where requests go, and which key goes with them."""

    url: str  # normalised, so that the host that was judged is the one that is called
    key_variable: str | None

    @classmethod
    def of(cls, url: str, key_variable: str | None) -> "Endpoint":
        """The checked endpoint. No message quotes a setting, since a key may have been pasted into
        it.
        """
        if not (parts := _parsed(url)):
            raise InputError(
                "Give oracle.url, the address of a chat server, such as http://localhost:8080/v1. "
                "The texts are sent there."
            )
        if parts.username or parts.password or parts.query or parts.fragment:
            raise InputError(
                "oracle.url is stored with the results, so it may hold no user, password or query. "
                "Put the key in an environment variable, and name that in oracle.key_variable."
            )
        endpoint = cls(str(parts).rstrip("/").removesuffix("/chat/completions"), key_variable)
        if _may_have_openai_key(parts):
            return cls(endpoint.url, key_variable or OPENAI_KEY)
        if (key_variable or "").upper() == OPENAI_KEY:
            raise InputError(
                f"{OPENAI_KEY} goes only to https://api.openai.com or to OPENAI_BASE_URL. Put this "
                "server's key in another variable, or set OPENAI_BASE_URL to its address."
            )
        return endpoint

    @property
    def key(self) -> str:
        key = os.environ.get(self.key_variable, "").strip() if self.key_variable else ""
        if not key and self.key_variable not in (None, OPENAI_KEY):
            raise OracleError(
                "oracle.key_variable names no environment variable that is set. Give the name of "
                "the variable that holds the key, as in oracle.key_variable=MY_KEY, with no $."
            )
        if not re.fullmatch(r"[ -~]*", key):  # the library's own error would quote it
            raise OracleError(
                f"{self.key_variable} holds a line break or a character that no key has. "
                "Set it anew."
            )
        return key


def _parsed(url: str) -> HttpUrl | None:
    with suppress(ValidationError):
        return TypeAdapter(HttpUrl).validate_python(url)
    return None


def _origin(url: HttpUrl | None) -> str:
    return f"{url.scheme}://{url.host}:{url.port}" if url else ""


def _may_have_openai_key(url: HttpUrl) -> bool:
    """The scheme and the port must match too. OpenAI has regional hosts, such as eu.api."""
    is_openai = re.fullmatch(r"https://([a-z]+\.)?api\.openai\.com:443", _origin(url))
    return bool(is_openai) or _origin(url) == _origin(_parsed(os.getenv("OPENAI_BASE_URL", "")))


class TextRefused(Exception):
    """The server will not read this text, which is too long for it or is filtered."""


@dataclass
class _Transient(Exception):
    """A fault that may be gone at the next try."""

    what: str
    advice: str  # faults with the same advice are of one kind
    pause: float = 0.0  # that the server asks for
    tries: float = float("inf")  # the most that this kind is worth


def back_off(failures: int) -> float:
    """Seconds to wait: random, so that parallel requests do not all return at once."""
    return random.uniform(0.5, min(60, 2**failures))


@dataclass
class ChatClient:
    """Several threads may share one."""

    endpoint: Endpoint
    timeout: float  # seconds for a whole reply
    retries: int
    fixed: Collection[str] = ()  # fields that the user set, which are never adapted to the server
    closed: Event = field(default_factory=Event)  # once it is set, nothing is tried again
    _refused: set[str] = field(default_factory=set)  # the adaptations that this server needs
    _has_answered: bool = False

    def complete(self, request: Mapping[str, Any]) -> Completion:
        failures: Counter[str] = Counter()
        while True:
            try:
                return self._try(request)
            except _Transient as fault:
                failures[fault.advice] += 1
                if failures.total() > self.retries or failures[fault.advice] >= fault.tries:
                    tries = counted(failures.total(), "time")
                    raise self._error(f"{fault.what} (tried {tries})", fault.advice) from None
                log.info("The server %s.", fault.what)
                if self.closed.wait(max(back_off(failures.total()), fault.pause)):
                    raise self._error("was not asked again", "Repeat the command.") from None

    def _try(self, request: Mapping[str, Any]) -> Completion:
        sent = self._adapted(request)
        response = self._post(sent)
        self._has_answered = True
        completion = Completion.of(response.content)
        if response.status_code == 200 and not completion.error and completion.has_message:
            return completion

        status = completion.error_status or response.status_code
        is_page = "html" in response.headers.get("Content-Type", "")
        words = completion.error or ("" if is_page else response.text) or response.reason
        what = f"answered {status}: {self._cleaned(words)}"
        if status == 200 and not completion.error:
            what = f"answered 200 without the JSON of a chat reply: {self._cleaned(words)}"
            raise _Transient(what, _CHECK_URL, tries=1 if is_page else FEW_TRIES)
        if status == 402 or "insufficient_quota" in response.text:
            raise self._error(what, "Add credit to your account, and repeat the command.")
        if status == 413 or (status in (400, 422, 500) and _ABOUT_THE_TEXT.search(response.text)):
            raise TextRefused(self._cleaned(words))
        if status in (408, 429) or (status >= 500 and status != 501):
            advice = "Lower oracle.parallel or raise oracle.retries."
            raise _Transient(what, advice, _pause_in(response))
        if status != 401 and (adaptation := self._adaptation(sent, words.lower())):
            self._refused.add(adaptation)
            return self._try(request)
        raise self._error(what, self._advice(status, words, sent["model"]))

    def _adaptation(self, sent: Mapping[str, Any], complaint: str) -> str | None:
        """The field to drop or change after this refusal. Reasoning models refuse several."""
        ours = sent.keys() - self.fixed
        if "logprob" in complaint and "top_logprobs" in ours:
            return "many_logprobs" if sent["top_logprobs"] > _FEWER_LOGPROBS else "top_logprobs"
        signs = {
            "logprobs": "logprob",
            "max_tokens": "max_completion_tokens",
            "temperature": "temperature",
        }
        return next((name for name in signs if name in ours and signs[name] in complaint), None)

    def _adapted(self, request: Mapping[str, Any]) -> dict[str, Any]:
        refused, sent = self._refused.copy(), dict(request)
        if "many_logprobs" in refused:
            sent["top_logprobs"] = _FEWER_LOGPROBS
        if "max_tokens" in refused:
            sent["max_completion_tokens"] = sent["max_tokens"]
        return {name: value for name, value in sent.items() if name not in refused}

    def _post(self, body: Mapping[str, Any]) -> "Response":
        import requests
        from urllib3.exceptions import MaxRetryError

        try:
            return _post_within(self.timeout, self.endpoint, body)
        except (TimeoutError, requests.ReadTimeout):
            advice = "Raise oracle.timeout, or lower oracle.parallel."
            raise _Transient(f"gave no whole reply within {self.timeout:g} s", advice) from None
        except requests.RequestException as error:
            cause = self._cleaned(one_line(_first_cause(error)))
            if self._has_answered or not any(isinstance(a, MaxRetryError) for a in error.args):
                raise _Transient(f"dropped the connection: {cause}", _TRY_LATER) from None
            is_tls = isinstance(error, requests.exceptions.SSLError)
            advice = _CHECK_TLS if is_tls else f"Is it running? {_CHECK_URL}"
            raise _Transient(f"cannot be reached: {cause}", advice, tries=FEW_TRIES) from None

    def _advice(self, status: int, words: str, model: str) -> str:
        variable = self.endpoint.key_variable
        if status in (401, 403) and not variable:
            return (
                "Put its key in an environment variable, and name that in oracle.key_variable. "
                f"{OPENAI_KEY} goes only to OpenAI."
            )
        if status in (401, 403):
            check = f"Check {variable}, and that it may use {model}."
            return check if self.endpoint.key else f"Set {variable} to your key."
        is_about_model = model in words or re.search("(?i)model.(name|not|id)", words)
        if status in (400, 422) and not is_about_model:
            return (
                "Check oracle.model. If the server refuses a field of the request, change it or "
                "leave it out, as in 'oracle.request={response_format:null}'."
            )
        return f"Check that it has oracle.model={model}. {_CHECK_URL}"

    def _cleaned(self, message: str) -> str:
        """Short, and without the key, which some servers quote whole or with stars inside."""
        if key := self.endpoint.key:
            message = re.sub(r"\S+\*{3,}\S*", "[key]", message.replace(key, "[key]")[:2000])
        return " ".join(filter(str.isprintable, message.split()))[:300].rstrip(".")

    def _error(self, what: str, advice: str) -> OracleError:
        return OracleError(f"The chat server at {self.endpoint.url} {what}. {advice}")


def _post_within(seconds: float, endpoint: Endpoint, body: Mapping[str, Any]) -> "Response":
    """POST with a limit on the total time. `requests` limits only the pause between two bytes."""
    import requests

    key, outcome = endpoint.key, Future[requests.Response]()
    begun: list[Response] = []

    def sign(request: "PreparedRequest") -> "PreparedRequest":
        if key:
            request.headers["Authorization"] = f"Bearer {key}"
        return request

    def post() -> None:
        try:
            with requests.Session() as session:
                # A proxy could read the key and the text of plain HTTP. For https it is a tunnel.
                session.trust_env = endpoint.url.startswith("https:")
                response = session.post(
                    f"{endpoint.url}/chat/completions",
                    json=body,
                    auth=sign,  # also without a key, or a password from ~/.netrc would be sent
                    timeout=(min(seconds / 2, 10), seconds),
                    allow_redirects=False,
                    hooks={"response": lambda response, **_: begun.append(response)},
                )
            outcome.set_result(response)
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=post, daemon=True).start()
    try:
        return outcome.result(seconds)
    except TimeoutError:
        with suppress(IndexError, ValueError, RuntimeError, OSError):  # not begun, or just ended
            begun[0].raw.shutdown()
        raise


def _pause_in(response: "Response") -> float:
    seconds = re.fullmatch(r"[0-9]+(\.[0-9]+)?", response.headers.get("Retry-After", ""))
    return min(float(seconds[0]), _LONGEST_PAUSE) if seconds else 0.0


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
