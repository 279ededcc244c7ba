"""Our project on a Label Studio server, and keeping its tasks and the store in step."""

import json
import secrets
import socket
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from alsweep.channels.batch_files import label_studio_task
from alsweep.channels.inbox import Inbox
from alsweep.channels.label_studio.client import Client, NotFound
from alsweep.channels.returned_files import KEPT
from alsweep.channels.returned_records import CONTROL, Matcher, annotations_of
from alsweep.core.scheme import Scheme
from alsweep.data.formats.record import Record
from alsweep.storage.history import Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest, read_json, write_json

SOURCE, CHANNEL = "Label Studio", "label_studio"
Task: TypeAlias = dict[str, Any]

_PAGE = 1000
_SLOWEST_SAVE = timedelta(minutes=1)  # an annotation is stamped before it can be seen
_FIELDS = "id,data,overlap,updated_at,drafts,annotations"
_FIELDS_OF_ANNOTATIONS = "result,completed_by,was_cancelled,ground_truth"


@dataclass
class Server:
    """The server itself is asked what it has, so that no record of ours can be out of date."""

    client: Client
    store: Store
    folder: Path
    suggests: bool = False
    owner: str = ""
    _tasks: dict[int, list[Task]] = field(default_factory=dict)  # open or lately changed, by item

    @cached_property
    def project(self) -> "ServerProject":
        return ServerProject.open(self.client, self.folder / KEPT / "label-studio.json", self.owner)

    def receive(self) -> None:
        if not self.project.exists:
            return
        store, newest = self.store, self._fetch()
        rows = {item: _annotations(tasks) for item, tasks in self._tasks.items()}
        users = store.fact("label_studio_users", {})
        if {str(row.fields["annotator"]) for of in rows.values() for row in of} - users.keys():
            users |= {str(user["id"]): user["email"] for user in self.client.call("GET", "users/")}
        with store.transaction():
            store.set_fact("label_studio_users", users)
            inbox, form = Inbox(store), Entry(0, None, "", channel=CHANNEL, source=SOURCE)
            inbox.hear(inbox.claims([row for of in rows.values() for row in of], form, []))
            for item, of_item in rows.items():
                self._withdraw_deleted(item, set(map(inbox.annotator_of, of_item)))
            if newest:
                store.set_fact("label_studio_read", {self.project.known["created"]: newest})

    def deliver(self) -> None:
        unanswered = Requests(self.store).unanswered(in_batches=True)
        missing = [
            r for r in unanswered if all(t["annotations"] for t in self._tasks.get(r.item, ()))
        ]
        if missing or self.project.exists:
            config = label_config(self.store.scheme, self.store.fact("has_topics", False))
            self.project.set_up(self.folder.parent.name, config)
        if missing:
            hints = {r.item: r.suggestion if self.suggests else None for r in missing}
            self.project.add([label_studio_task(self.store, *hint) for hint in hints.items()])
            self._fetch()
        self._adjust(len(unanswered))

    def directions(self, batch: int) -> list[str]:
        return [f"Open {self.project.address} and press Label All Tasks."]

    def _fetch(self) -> str | None:
        """Gives the server's time up to which all changes are now known."""
        since = self.store.fact("label_studio_read", {}).get(self.project.known["created"])
        tasks, by_id = (
            self.project.tasks(since and datetime.fromisoformat(since)),
            Matcher(self.store).by_id,
        )
        self._tasks = defaultdict(list)
        for task in tasks:
            if item := by_id(str(task["data"].get("id"))):
                self._tasks[item].append(task)
        times = filter(None, [since, *(task["updated_at"] for task in tasks[:1])])
        return max(times, key=datetime.fromisoformat, default=None)

    def _withdraw_deleted(self, item: int, annotators: set[str]) -> None:
        store, request = self.store, Requests(self.store).of(item)
        present = {store.aliases.get(name, name) for name in annotators}
        for opinion in store.history.opinions(item):
            is_of_these_tasks = request and opinion.number > request.since
            if opinion.channel == CHANNEL and is_of_these_tasks and opinion.by not in present:
                store.withdraw(opinion)

    def _adjust(self, unanswered: int) -> None:
        """Take off what need not be asked, and keep open what must be.

        Whoever leaves with a task on the screen locks it for a day. Each person can so lock one,
        so a batch's last tasks get room for others beside them.
        """
        people = max(2, len(self.store.fact("label_studio_users", {})) + 1)
        for item, tasks in self._tasks.items():
            request = Requests(self.store).of(item)
            lacking = request.wanted - request.received if request and request.batch else 0
            is_fresh = bool(request and not request.received)
            tasks.sort(key=lambda task: (_is_begun(task) == is_fresh, -task["id"]))
            for task in tasks:
                done = len(task["annotations"])
                overlap = done + lacking + people * (is_fresh and unanswered <= people)
                if not (lacking or _is_begun(task)):
                    self.client.call("DELETE", f"tasks/{task['id']}/")
                elif max(1, overlap) != task["overlap"] and (lacking or task["overlap"] > done):
                    change = {"overlap": max(1, overlap), "is_labeled": bool(done and not lacking)}
                    self.client.call("PATCH", f"tasks/{task['id']}/", change)
                lacking, is_fresh = 0, False


def label_config(scheme: Scheme, has_topics: bool) -> str:
    """The annotators' page. `Text` shows a text as it is, where `HyperText` would run it."""
    view = Element("View")
    if has_topics:
        SubElement(view, "Header", value="$topic")
    control = {"name": CONTROL, "toName": "text"}
    if scheme.task.labels_words:
        options, option = SubElement(view, "Labels", control), "Label"
        SubElement(view, "Text", name="text", value="$text")
    else:
        SubElement(view, "Text", name="text", value="$text")
        one = {"choice": "single-radio", "required": "true"}
        control |= one if scheme.task.one_label else {"choice": "multiple"}
        options, option = SubElement(view, "Choices", control, showInline="true"), "Choice"
    plain = {name: scheme.plain_names.get(name, name) for name in scheme.names}
    are_distinct = len(set(plain.values())) == len(plain)
    for category in sorted(scheme.categories, key=lambda each: bool(each.merged_into)):
        parent, caption = options, plain.get(category.name) if are_distinct else category.name
        if category.merged_into:  # the server refuses a page that lacks a label in use
            parent, caption = SubElement(options, "View", style="display:none"), f"({category.key})"
        caption = (caption or category.name).replace("$", "＄")  # which would start a variable
        alias = {"alias": category.key} if caption != category.key else {}
        SubElement(parent, option, {"value": caption} | alias)
    indent(view)
    return tostring(view, encoding="unicode")


def _is_begun(task: Task) -> bool:
    return bool(task["annotations"] or task["drafts"])


def _annotations(tasks: Sequence[Task]) -> list[Record]:
    records = (
        Record(Path(SOURCE), task["id"], {**task["data"], "annotations": task["annotations"]})
        for task in tasks
        if task["annotations"]
    )
    return [row for record in records for row in annotations_of(record, only_ours=True)]


@dataclass
class ServerProject:
    client: Client
    file: Path  # what we know of the project: its title, then its id and when it was created
    known: dict[str, Any]

    @classmethod
    def open(cls, client: Client, file: Path, owner: str) -> "ServerProject":
        """`owner` names the copy of the folder that the user has given the labelling project."""
        project = cls(client, file, read_json(file) or {})
        if project.known:
            project._check_owner(owner)
        if "id" in project.known:
            project._check_identity()
        elif "title" in project.known:  # it may have been made by a command that was then killed
            for found in client.call("GET", "projects/", title=project.known["title"])["results"]:
                project._remember(id=found["id"], created=found["created_at"])
        return project

    @property
    def exists(self) -> bool:
        return "id" in self.known

    @property
    def address(self) -> str:
        return f"{self.client.url}/projects/{self.known['id']}/data"

    def set_up(self, name: str, config: str) -> None:
        """What people change in the configuration stays until ours changes, with the labels."""
        if not self.exists:
            self._remember(title=self.known.get("title", f"{name[:36]} ({secrets.token_hex(3)})"))
            settings = {"title": self.known["title"], "skip_queue": "IGNORE_SKIPPED"}
            made = self.client.call("POST", "projects/", settings | {"label_config": config})
            self._remember(id=made["id"], created=made["created_at"], config=digest(config))
        elif self.known.get("config") != digest(config):
            self.client.call("PATCH", f"projects/{self.known['id']}/", {"label_config": config})
            self._remember(config=digest(config))

    def add(self, tasks: list[Task]) -> None:
        self.client.call("POST", f"projects/{self.known['id']}/import", tasks)

    def tasks(self, since: datetime | None) -> list[Task]:
        """Those that are open, or have changed since then; the latest to change comes first.

        Exports are not used, since the server keeps a file for each.
        """
        query: dict[str, Any] = {"ordering": ["-tasks:updated_at"]}
        if since:
            moment = f"{since - _SLOWEST_SAVE:%Y-%m-%dT%H:%M:%S.%fZ}"
            changed = _filter("updated_at", "greater_or_equal", "Datetime", moment)
            is_open = _filter("is_labeled", "equal", "Boolean", False)
            query["filters"] = {"conjunction": "or", "items": [changed, is_open]}
        tasks: dict[int, Task] = {}
        listed = 0
        for page in count(1):
            answer = self.client.call(
                "GET",
                "tasks",
                project=self.known["id"],
                query=json.dumps(query),
                fields="all",
                include=f"{_FIELDS},{_FIELDS_OF_ANNOTATIONS}",
                resolve_uri="false",
                page=page,
                page_size=_PAGE,
            )
            tasks |= {task["id"]: task for task in answer["tasks"]}
            if (listed := listed + len(answer["tasks"])) >= answer["total"]:
                break
        return list(tasks.values())

    def _check_owner(self, owner: str) -> None:
        """Two copies of a folder would each take the other's tasks off the server."""
        here, (host, place) = self._home, self.known.get("home", self._home)
        has_moved = host == here[0] and not Path(place).exists()
        this_copy = f"copy-{digest(here)[:8]}"  # so that a further copy has to ask again
        if place != here[1] and not has_moved and owner != this_copy:
            raise InputError(
                f"This folder is a copy: the labelling project '{self.known['title']}' belongs to "
                f"{Path(place).parents[2]} on {host}. To give this copy one of its own, delete "
                f"{self.file}. To go on with that one here, and no longer there, add "
                f"oracle.owner={this_copy}"
            )
        if self.known.get("home") != here:
            self._remember()

    @property
    def _home(self) -> list[str]:
        return [socket.gethostname(), str(self.file.resolve())]

    def _check_identity(self) -> None:
        """Another server has projects with the same numbers."""
        try:
            found = self.client.call("GET", f"projects/{self.known['id']}/")
        except NotFound:
            found = {}
        if found.get("created_at") != self.known["created"]:
            raise InputError(
                f"The project '{self.known['title']}' is not at {self.client.url}, or this token "
                f"cannot see it. If it is gone for good, delete {self.file}: the answers so far "
                "are kept, and the open items go to a new project."
            )

    def _remember(self, **facts: object) -> None:
        self.known |= facts | {"home": self._home}
        write_json(self.file, self.known)


def _filter(field: str, operator: str, kind: str, value: object) -> dict[str, object]:
    return {"filter": f"filter:tasks:{field}", "operator": operator, "type": kind, "value": value}
