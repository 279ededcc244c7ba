"""Requests to Label Studio. Only this module sees the token."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from http import HTTPStatus
from typing import Any

import requests

from alsweep.utils.errors import InputError, Unreachable

TOKEN = "LABEL_STUDIO_API_KEY"  # as for Label Studio's own tools

_WHERE = f"Copy one from Account & Settings in Label Studio into {TOKEN}."
_TIMEOUTS = (10, 300)  # seconds, to connect and to answer


class NotFound(InputError):
    pass


def client_for(url: str) -> "Client":
    token = os.environ.get(TOKEN, "").strip()
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError(f"{TOKEN} {'holds no token' if token else 'is not set'}. {_WHERE}")
    return _shared_client(url, token)


@dataclass
class Client:
    url: str
    _token: str = field(repr=False)
    _access: str = field(default="", repr=False)  # what a personal token buys, for five minutes

    def call(self, method: str, path: str, body: object = None, **query: object) -> Any:
        """`path` follows /api/."""
        is_personal = self._token.count(".") == 2  # a JSON web token
        authorization = f"Bearer {self._access}" if is_personal else f"Token {self._token}"
        response = self._send(method, path, body, query, authorization)
        if is_personal and response.status_code == HTTPStatus.UNAUTHORIZED:
            refreshed = self._send("POST", "token/refresh/", {"refresh": self._token}, {}, "")
            self._access = self._content(refreshed)["access"]
            response = self._send(method, path, body, query, f"Bearer {self._access}")
        return self._content(response)

    def _send(
        self, method: str, path: str, body: object, query: dict[str, Any], authorization: str
    ) -> requests.Response:
        def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
            request.headers["Authorization"] = authorization.strip()
            return request

        try:
            with requests.Session() as session:
                session.trust_env = self.url.startswith("https:")  # a proxy would see the token
                return session.request(
                    method,
                    f"{self.url}/api/{path}",
                    params=query,
                    json=body,
                    auth=sign,  # unlike a header, this is not overruled by ~/.netrc
                    timeout=_TIMEOUTS,
                    allow_redirects=False,
                )
        except requests.exceptions.SSLError as error:
            raise InputError(
                f"No secure connection to {self.url} could be made. Check that it speaks https, "
                "and name your own certificate authority, if any, in REQUESTS_CA_BUNDLE."
            ) from error
        except requests.RequestException as error:
            raise self._outage("does not answer") from error

    def _content(self, response: requests.Response) -> Any:
        status, is_json = response.status_code, "json" in response.headers.get("Content-Type", "")
        if status == HTTPStatus.NO_CONTENT:
            return None
        if status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            raise self._outage(f"answers {status} {response.reason}")
        if not is_json or response.is_redirect:
            raise InputError(
                f"{self.url} does not answer as Label Studio does ({status} {response.reason}). "
                "Set oracle.url to the address of its start page."
            )
        content = response.json()
        if response.ok:
            return content
        why = content.get("validation_errors") or content.get("detail") or response.reason
        why = str(why).replace(self._token, "...").rstrip(".")[:300]
        if status == HTTPStatus.UNAUTHORIZED:
            raise InputError(f"{self.url} refuses the token: {why}. {_WHERE} Nothing is lost.")
        refusal = NotFound if status == HTTPStatus.NOT_FOUND else InputError
        raise refusal(f"Label Studio at {self.url} answers {status}: {why}.")

    def _outage(self, what: str) -> Unreachable:
        return Unreachable(
            f"Label Studio at {self.url} {what}. Start it, or check oracle.url. Nothing is lost."
        )


_shared_client = lru_cache(maxsize=1)(Client)  # so that one access token serves many looks
