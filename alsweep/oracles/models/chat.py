"""A chat server with OpenAI's interface. Only this module sees the key."""

import logging
import os
import re
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import requests
import tenacity

from alsweep.oracles.models.completions import Completion
from alsweep.oracles.models.prompts import Body
from alsweep.utils.errors import OracleError, one_line
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

KEY = "OPENAI_API_KEY"
BACK_OFF = tenacity.wait_random_exponential(multiplier=2, min=0.5, max=60)
TRIES_TO_CONNECT = 3  # a wrong address should not take minutes to show
_LONGEST_PAUSE = 300  # seconds, whatever the server asks for

_ABOUT_THE_ITEM = re.compile(
    r"context.(length|size|window)|too long|content.(filter|management|policy)", re.IGNORECASE
)
_CHECK_URL = "Check oracle.url, which usually ends in /v1."


class ItemRefused(Exception):
    """The server will not read this text, which is too long for it or is filtered."""


@dataclass
class _Passing(Exception):
    """A fault that may be gone at the next try."""

    what: str
    advice: str
    pause: float = 0.0  # that the server asks for
    tries: float = float("inf")  # that it is worth


@dataclass
class ChatServer:
    url: str
    timeout: float
    retries: int
    given_up: Event = field(default_factory=Event)  # once it is set, nothing is tried again
    _has_logprobs: bool = True

    def complete(self, request: Body) -> Completion:
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Passing),
            stop=self._is_last_try,
            wait=lambda state: max(BACK_OFF(state), _fault_in(state).pause),
            sleep=self._pause,
            before_sleep=lambda state: log.info("The server %s.", _fault_in(state).what),
            reraise=True,
        )
        try:
            return retrying(self._try, request)
        except _Passing as fault:
            tries = counted(retrying.statistics["attempt_number"], "time")
            raise self._error(f"{fault.what} (tried {tries})", fault.advice) from None

    def _is_last_try(self, state: tenacity.RetryCallState) -> bool:
        return state.attempt_number >= min(1 + self.retries, _fault_in(state).tries)

    def _pause(self, seconds: float) -> None:
        if self.given_up.wait(seconds):
            raise self._error("was not asked again", "Repeat the command.")

    def _try(self, request: Body) -> Completion:
        if not self._has_logprobs:
            request = {name: value for name, value in request.items() if "logprobs" not in name}
        response = self._post(request)
        status, body = response.status_code, _json_in(response)
        error = body.get("error") if isinstance(body, dict) else None
        is_page = "html" in response.headers.get("Content-Type", "")
        if status == 200 and not error and not (is_page and body is None):
            return Completion(body)
        words = error.get("message", error) if isinstance(error, dict) else error
        said = _cleaned(str(words or ("" if is_page else response.text) or response.reason))
        what = f"answered {status}: {said}"
        if status == 413 or (status in (400, 422, 500) and _ABOUT_THE_ITEM.search(response.text)):
            raise ItemRefused(said)
        if status in (408, 429) or (status >= 500 and status != 501):
            advice = "Lower oracle.parallel or raise oracle.retries, or check your account's quota."
            raise _Passing(what, advice, _pause_in(response))
        if "logprobs" in said.lower() and any("logprobs" in name for name in request):
            self._has_logprobs = False
            return self._try(request)
        raise self._error(what, _advice(status, said, request["model"]))

    def _post(self, request: Body) -> requests.Response:
        try:
            return requests.post(
                f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions",
                json=request,
                auth=_authorised,
                timeout=(min(self.timeout, 10), self.timeout),
                allow_redirects=False,  # the text goes nowhere but to the address that was named
            )
        except requests.ReadTimeout:
            advice = "Raise oracle.timeout, or lower oracle.parallel."
            raise _Passing(f"was silent for {self.timeout:g} s", advice) from None
        except requests.RequestException as error:
            what = f"cannot be reached: {_cleaned(one_line(_first_cause(error)))}"
            advice = f"Is it running? {_CHECK_URL}"
            raise _Passing(what, advice, tries=TRIES_TO_CONNECT) from None

    def _error(self, what: str, advice: str) -> OracleError:
        return OracleError(f"The chat server at {self.url} {what}. {advice}")


def _key() -> str:
    return os.environ.get(KEY, "").strip()


def _authorised(request: requests.PreparedRequest) -> requests.PreparedRequest:
    if not re.fullmatch(r"[ -~]*", key := _key()):  # the library's own error would quote it
        raise OracleError(f"{KEY} holds a line break or a character that no key has. Set it anew.")
    if key:
        request.headers["Authorization"] = f"Bearer {key}"
    return request


def _cleaned(message: str) -> str:
    """Short, and without the key, which some servers quote in whole or with stars in the middle."""
    if key := _key():
        message = re.sub(r"\S+\*{3,}\S*", "[key]", message.replace(key, "[key]"))
    return " ".join(filter(str.isprintable, message.split()))[:300].rstrip(".")


def _advice(status: int, said: str, model: str) -> str:
    if status in (401, 402, 403):
        check = f"Check {KEY}, and that it may use {model}."
        return check if _key() else f"Set {KEY} to your key for this server."
    if (
        status in (400, 422)
        and model not in said
        and not re.search("(?i)model.(name|not|id)", said)
    ):
        return (
            "Check oracle.model. If the server refuses a field of the request, change it or leave "
            "it out, as in 'oracle.request={temperature:null}'."
        )
    return f"Check that it has oracle.model={model}. {_CHECK_URL}"


def _json_in(response: requests.Response) -> Any:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return None


def _pause_in(response: requests.Response) -> float:
    seconds = re.fullmatch(r"[0-9]+(\.[0-9]+)?", response.headers.get("Retry-After", ""))
    return min(float(seconds[0]), _LONGEST_PAUSE) if seconds else 0.0


def _fault_in(state: tenacity.RetryCallState) -> _Passing:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, _Passing)
    return fault


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__context__) if error.__context__ else error
