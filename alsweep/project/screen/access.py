"""Who may use the screen: the links with their secrets, and the checks on every request."""

import json
import secrets
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias
from urllib.parse import urlsplit

from platformdirs import user_config_path
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, read_json, write_json

Rights: TypeAlias = Literal["owner", "reviewer", "annotator"]

STATIC = Path(__file__).with_name("static")
MOST_BYTES = 1 << 20  # in a request
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",  # the page's address holds the secret
    "X-Content-Type-Options": "nosniff",
}
_NO_SECRET = (
    "This link's secret is missing or no longer valid. Open the whole link that alsweep label "
    "printed, or ask whoever invited you for a new one."
)


class Refusal(Exception):
    """Of a request, with its HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Json(JSONResponse):
    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()  # in ASCII, since a text may hold half an emoji


class Link(NamedTuple):
    token: str
    rights: Rights
    name: str | None = None  # under which it answers; the owner chooses their own


class Links:
    """A project's links. They outlive the server, so that an open page goes on after a restart.

    They lie among the user's own files, since the project's folder may be passed on.
    """

    def __init__(self, project: Path) -> None:
        self._file = user_config_path("alsweep") / "screens" / f"{digest(str(project))[:32]}.json"
        self._lock, self._last = threading.Lock(), [Link(_secret(), "owner")]
        if not read_json(self._file):
            self.renew()

    @property
    def all(self) -> list[Link]:
        """The owner's first. Another server of this project may have changed them."""
        return [Link(*each) for each in read_json(self._file) or self._last]

    def find(self, token: str) -> Link | None:
        given = token.encode(errors="replace")
        return next((k for k in self.all if secrets.compare_digest(k.token.encode(), given)), None)

    def invite(self, name: str, rights: Rights) -> None:
        with self._lock:
            if any(link.name == name for link in self.all):
                raise InputError(f"{name} has a link already. Revoke it to make a new one.")
            self._save([*self.all, Link(_secret(), rights, name)])

    def revoke(self, name: str) -> None:
        with self._lock:
            self._save([link for link in self.all if link.name != name])

    def renew(self) -> None:
        """End every link, and give the owner a new one."""
        self._save([Link(_secret(), "owner")])

    def _save(self, links: list[Link]) -> None:
        self._last = links
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.parent.chmod(0o700)
            write_json(self._file, links)
        except OSError:  # without a home folder, links end with the server
            if self._file.exists():
                raise


def _secret() -> str:
    return secrets.token_hex(20)


@dataclass(frozen=True)
class Address:
    host: str  # to listen on
    port: int
    public: str | None = None  # where a proxy or tunnel makes the screen reachable

    @property
    def is_shared(self) -> bool:
        return bool(self.public) or not _is_loopback(self.host)

    def link(self, link: Link) -> str:
        """The owner's is for this machine, and the others are for wherever people reach it."""
        host = self.host
        if (address := _ip(host)) and address.is_unspecified:
            own = "127.0.0.1" if address.version == 4 else "::1"
            host = own if link.rights == "owner" else socket.gethostname()
        origin = f"http://{f'[{host}]' if ':' in host else host}:{self.port}"
        if self.public and link.rights != "owner":
            origin = self.public
        return f"{origin}/?token={link.token}"

    def answers_to(self, host_header: str) -> bool:
        """Any other name may be a web site's that was pointed at this machine. A tunnel may have
        another port.
        """
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        if _is_loopback(name) or name in (self.host.lower(), urlsplit(self.public or "").hostname):
            return True
        is_ours = _ip(name) or name == socket.gethostname().lower()
        return bool(is_ours) and not _is_loopback(self.host)


def _ip(host: str) -> Any:
    with suppress(ValueError):
        return ip_address(host)
    return None


def _is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _ip(host)) and address.is_loopback)


@dataclass(frozen=True)
class Guard:
    """Middleware that lets a request in, with its link under `state`, or says why not.

    Only the page's scripts and styles need no secret, since a browser cannot send it for them.
    """

    app: ASGIApp
    address: Address
    links: Links

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check_source(request)
            if not scope["path"].startswith("/static/"):
                request.state.link = self._link_of(request)
            unread = [{"type": "http.request", "body": await _body_of(request)}]
        except ClientDisconnect:
            return
        except Refusal as refusal:
            reply: Response = Json({"error": str(refusal)}, refusal.status)
            if scope["path"] == "/" and refusal.status == 401:  # the page then says so itself
                reply = FileResponse(STATIC / "index.html", refusal.status)
            await reply(scope, receive, send_with_headers)
            return

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        MutableHeaders(scope=scope)["Content-Type"] = "application/json"  # curl -d says otherwise
        await self.app(scope, receive_again, send_with_headers)

    def _check_source(self, request: Request) -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not self.address.answers_to(host):
            advice = "Use the link that was printed, or give `alsweep label` this address as --url."
            raise Refusal(403, f"The screen does not answer to that host name. {advice}")
        if origin not in (None, f"http://{host}", f"https://{host}", self.address.public):
            raise Refusal(403, "The screen takes no requests from other web sites.")

    def _link_of(self, request: Request) -> Link:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        token = token.strip() if scheme.lower() == "bearer" else ""
        if request.scope["path"] == "/":
            token = token or request.query_params.get("token", "")
        if not (link := self.links.find(token)):
            raise Refusal(401, _NO_SECRET)
        return link


async def _body_of(request: Request) -> bytes:
    body, size = bytearray(), 0
    # A client that is still sending does not hear a refusal, so some of the excess is read too.
    async for chunk in request.stream():
        if (size := size + len(chunk)) <= MOST_BYTES:
            body += chunk
        elif size > 100 * MOST_BYTES:
            break
    if size > MOST_BYTES:
        raise Refusal(413, "A request may hold at most 1 MB. Send less at a time.")
    return bytes(body)
