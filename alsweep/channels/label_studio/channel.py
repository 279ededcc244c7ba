"""Keeping a Label Studio server's tasks and the store in step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from alsweep.channels.batch_files import label_studio_task
from alsweep.channels.inbox import Inbox
from alsweep.channels.label_studio.client import Client
from alsweep.channels.label_studio.project import ServerProject, Task
from alsweep.channels.records import CONTROL, Matcher, annotations_of
from alsweep.channels.returned_files import KEPT
from alsweep.core.scheme import Scheme
from alsweep.data.formats.record import Record
from alsweep.storage.history import Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store

SOURCE, CHANNEL = "Label Studio", "label_studio"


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
    def project(self) -> ServerProject:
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
