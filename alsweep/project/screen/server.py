"""The screen's HTTP server: its calls, who may make each, and how it is started."""

import logging
import mimetypes
import os
import shutil
import socket
import sys
import tempfile
import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import uvicorn
from fastapi import APIRouter, Depends, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict, Field, StrictInt
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from alsweep.core.parts import Part
from alsweep.core.tasks import TaskName
from alsweep.data.formats.record import MAX_LABELS
from alsweep.project import page, relabelling
from alsweep.project.project import Project, annotator_name
from alsweep.project.screen.access import STATIC, Address, Guard, Json, Link, Links, Refusal, Rights
from alsweep.project.screen.labelling import Labelling, Person, Via
from alsweep.project.screen.opening import Opening
from alsweep.project.screen.overview import Overview
from alsweep.project.screen.search import MOST_HITS
from alsweep.project.screen.worker import SWITCH_INTERVAL, Worker
from alsweep.storage.database import StoreError
from alsweep.storage.history import UNNAMED
from alsweep.utils.errors import InputError, Unreachable

log = logging.getLogger(__name__)

_USUAL_PORTS = range(7100, 7900)


@dataclass(frozen=True)
class Served:
    labelling: Labelling
    overview: Overview
    worker: Worker


class Screen:
    """All that the calls work with. A new project is served once its questions are answered."""

    def __init__(self, opening: Opening, address: Address, links: Links) -> None:
        self.opening, self.address, self.links = opening, address, links
        self.served: Served | None = None
        self.making = threading.Lock()

    def serve(self, project: Project) -> None:
        worker = Worker(project.folder, trust=self.opening.trust)
        self.served = Served(Labelling(project), Overview(project.folder.open_store()), worker)

    def close(self) -> None:
        if self.served:
            self.served.worker.close()


# What a call can ask for. These are async, so that FastAPI spends no thread on them.


async def _screen(request: Request) -> Screen:
    return request.app.state.screen


async def _served(request: Request) -> Served:
    if served := request.app.state.screen.served:
        return served
    raise Refusal(409, "The project has no labels yet. Give them on the page, or as data.labels.")


def _person(link: Link, annotator: str | None) -> Person:
    name = annotator_name(annotator) if annotator else link.name or UNNAMED
    if link.name not in (None, name):
        raise Refusal(403, f"This link answers as {link.name}, and under no other name.")
    return Person(name, link.rights)


async def _caller(request: Request, annotator: str | None = None) -> Person:
    return _person(request.state.link, annotator)


def _require(person: Person, *rights: Rights) -> None:
    if person.rights not in rights:
        raise Refusal(403, "This link does not allow that. Ask whoever runs the project.")


TheScreen = Annotated[Screen, Depends(_screen)]
TheProject = Annotated[Served, Depends(_served)]
Caller = Annotated[Person, Depends(_caller)]


def _calls_for(*rights: Rights) -> APIRouter:
    async def check(person: Caller) -> None:
        _require(person, *rights)

    return APIRouter(prefix="/api", dependencies=[Depends(check)])


anyone = APIRouter(prefix="/api")
reviewers = _calls_for("owner", "reviewer")
owner = _calls_for("owner")


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Withdrawal(_Body):
    id: str | StrictInt
    via: Via = None
    start: StrictInt | None = None  # with `end`, the part of a sentence that it is about
    end: StrictInt | None = None

    @property
    def part(self) -> Part | None:
        return None if self.start is None and self.end is None else (self.start or 0, self.end or 0)


class Answer(Withdrawal):
    label: Any
    annotator: str | None = None


class Bulk(_Body):
    ids: Annotated[list[str], Field(max_length=MOST_HITS)]
    label: str | list[str]


class Search(_Body):
    by: Literal["words", "item", "text", "label"]
    what: Annotated[str, Field(pattern=r"\S", max_length=5000)]


class Relabelling(_Body):
    add: Annotated[list[str], Field(max_length=MAX_LABELS)] = []
    rename: dict[str, str] = {}
    describe: dict[str, Annotated[str, Field(max_length=2000)]] = {}
    ask_again: list[str] = []
    undo: bool = False


class NewSettings(_Body):
    suggestions: bool | None = None
    overlap: Annotated[float, Field(ge=0, le=1)] | None = None
    total: Annotated[int, Field(gt=0)] | None = None


class NewGoal(_Body):
    error: Annotated[float, Field(gt=0, lt=1)] | None  # None stands for goal=model


class Invitee(_Body):
    name: str


class Invitation(Invitee):
    rights: Literal["reviewer", "annotator"] = "annotator"


class NewProject(_Body):
    task: TaskName
    labels: Annotated[list[Annotated[str, Field(pattern=r"^[^\p{Cc}]+$")]], Field(min_length=1)]
    text_column: str
    label_column: str = ""
    goal: Literal["model", "dataset"] | None = None


@anyone.get("/state")
def state(screen: TheScreen, person: Caller) -> Json:
    me = {"me": person._asdict()}
    if not (served := screen.served):
        _require(person, "owner")
        return Json(me | {"questions": screen.opening.questions})
    activity = served.worker.activity
    if person.rights != "owner":  # a message may name the owner's files
        activity = activity | {"message": ""}
    return Json(me | served.overview.state(person) | {"activity": activity})


@anyone.get("/next")
async def next_items(
    served: TheProject, person: Caller, count: Annotated[int, Query(ge=1, le=MOST_HITS)] = 1
) -> Json:
    if person.rights == "annotator":
        count = min(count, 2)  # the item on the screen, and the next
    ready = served.labelling.next_at_once(person, count)
    return Json(ready or await run_in_threadpool(served.labelling.next, person, count))


@anyone.post("/answers")
def answer(served: TheProject, person: Caller, body: Answer, request: Request) -> None:
    if body.annotator:
        person = _person(request.state.link, body.annotator)
    if body.via:
        _require(person, "owner", "reviewer")
    served.labelling.answer(person, body.id, body.label, body.via, body.part)


@anyone.post("/withdrawals")
def withdraw(served: TheProject, person: Caller, body: Withdrawal) -> None:
    served.labelling.withdraw(person, body.id, body.via, body.part)


@anyone.get("/history")
def history(
    served: TheProject,
    person: Caller,
    everyone: bool = False,
    words: Annotated[str, Query(max_length=500)] = "",
    label: str | None = None,  # empty for the skipped ones
    count: Annotated[int, Query(ge=1, le=5000)] = 50,
) -> Json:
    if everyone:
        _require(person, "owner", "reviewer")
    found = served.overview.history(
        person, everyone=everyone, words=words, label=label, count=count
    )
    return Json(found)


@anyone.get("/progress")
def progress(served: TheProject) -> Json:
    return Json({"html": served.overview.progress()})


@reviewers.get("/review")
def review(
    served: TheProject, person: Caller, passed_over: Annotated[int, Query(ge=0)] = 0
) -> Json:
    return Json(served.overview.review(person, passed_over=passed_over))


@reviewers.post("/search")
def search(served: TheProject, body: Search) -> Json:
    what = served.labelling.project.item_with_id(body.what) if body.by == "item" else body.what
    hits = served.worker.call("search", body.by, what)
    return Json(hits._asdict() | {"items": served.overview.hits(hits.items)})


@reviewers.post("/bulk")
def answer_many(served: TheProject, person: Caller, body: Bulk) -> None:
    served.labelling.answer_many(person, body.ids, body.label)


@owner.post("/labels")
def relabel(served: TheProject, body: Relabelling) -> Json:
    store = served.labelling.store

    def work() -> int:
        asked = relabelling.undo_relabelling(store) if body.undo else 0
        relabelling.add_labels(store, body.add)
        if len(store.scheme.names) > MAX_LABELS:
            raise InputError(f"A project can have at most {MAX_LABELS:,} labels.")
        if body.rename:
            relabelling.relabel(store, body.rename)
        store.set_scheme(store.scheme.described(description=body.describe))
        return asked + relabelling.ask_again(store, body.ask_again)

    return Json({"asked_again": served.labelling.commit(work)})


@owner.post("/settings")
def change(served: TheProject, body: NewSettings) -> None:
    keys = {
        "suggestions": "oracle.suggestions",
        "overlap": "oracle.overlap",
        "total": "budget.total",
    }
    given = body.model_dump(exclude_none=True).items()
    served.worker.call("change", [f"{keys[key]}={str(value).lower()}" for key, value in given])


@owner.post("/goal")
def set_goal(served: TheProject, body: NewGoal) -> None:
    served.worker.call("set_goal", body.error)


@owner.get("/links")
def links(screen: TheScreen) -> Json:
    address = screen.address
    invited = [
        {"name": link.name, "rights": link.rights, "url": address.link(link)}
        for link in screen.links.all[1:]
    ]
    return Json({"links": invited, "is_shared": address.is_shared})


@owner.post("/links")
def invite(screen: TheScreen, body: Invitation) -> Json:
    screen.links.invite(annotator_name(body.name), body.rights)
    return links(screen)


@owner.post("/revocations")
def revoke(screen: TheScreen, body: Invitee) -> Json:
    screen.links.revoke(annotator_name(body.name))
    return links(screen)


@owner.get("/export/certificate")
def certificate(served: TheProject) -> Response:
    return Response(served.overview.certificate(), media_type="text/markdown")


@owner.get("/export/{what}")
def export(
    served: TheProject,
    what: Literal["labelled", "all", "model"],
    format: Literal["csv", "xlsx", "jsonl", "parquet"] = "csv",
) -> FileResponse:
    scratch = Path(tempfile.mkdtemp(prefix="alsweep-"))
    file = scratch / ("model.zip" if what == "model" else f"{what}.{format}")
    try:
        served.worker.call("export", what, file)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    return FileResponse(file, filename=file.name, background=BackgroundTask(shutil.rmtree, scratch))


@owner.post("/project")
def create(screen: TheScreen, body: NewProject) -> None:
    with screen.making:
        if screen.served:
            raise Refusal(409, "The project has been made already. Reload the page.")
        screen.serve(screen.opening.answered(**body.model_dump()))


def application(screen: Screen) -> Guard:
    app = FastAPI(openapi_url=None, default_response_class=Json)
    app.state.screen = screen
    for router in (anyone, reviewers, owner):
        app.include_router(router)
    for kind in (Refusal, InputError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _refused)
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"))
    app.add_route("/static/status.css", lambda _: FileResponse(page.STYLE))
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/static", StaticFiles(directory=STATIC))
    return Guard(app, screen.address, screen.links)


async def _refused(_: Request, error: Exception) -> Response:
    """With 503, the request may be right, and the page keeps it and tries again."""
    match error:
        case Refusal():
            status, message = error.status, str(error)
        case HTTPException():
            status, message = error.status_code, f"{error.detail}."
        case RequestValidationError():
            first = error.errors()[0]
            where = ".".join(part for part in first["loc"][1:2] if isinstance(part, str))
            status, message = 400, f"The request is malformed. {where or 'JSON'}: {first['msg']}."
        case StoreError() | Unreachable() | OSError():
            status, message = 503, str(error)
        case _:
            status, message = 400, str(error)
    return Json({"error": message[:2000]}, status)


def listening(host: str, port: int | None, project: Path) -> socket.socket:
    """Without a port, a project has its usual one if that is free, so that its links stay valid."""
    usual = _USUAL_PORTS[zlib.crc32(os.fsencode(project)) % len(_USUAL_PORTS)]
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for candidate in [usual, 0] if port is None else [port]:
        try:
            listener = socket.create_server((host, candidate), family=family)
        except (OSError, OverflowError) as error:
            trouble = error
        else:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or replies take 40 ms
            return listener
    cause = str(trouble).partition(" (while")[0]
    raise InputError(f"Cannot listen on {host}, port {port}: {cause}. Change --host or --port.")


def run(screen: Screen, listener: socket.socket, announce: Callable[[], None]) -> None:
    """Until Ctrl-C, or a signal to end."""
    sys.setswitchinterval(SWITCH_INTERVAL)
    config = uvicorn.Config(
        application(screen),
        ws="none",
        lifespan="off",
        log_level="error",  # a log of requests would hold the secret
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=3,
    )
    announce()  # connections wait at the socket from here on
    try:
        uvicorn.Server(config).run([listener])
    finally:
        screen.close()
