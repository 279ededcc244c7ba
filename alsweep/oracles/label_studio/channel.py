"""Keeping the server's tasks and the ledger in step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.data.formats.record import Record
from alsweep.oracles.human.channels import items_of
from alsweep.oracles.human.exports import annotations_of
from alsweep.oracles.human.inbox import Inbox
from alsweep.oracles.human.outbox import label_studio_task
from alsweep.oracles.label_studio.client import Client
from alsweep.oracles.label_studio.interface import label_config
from alsweep.oracles.label_studio.project import Project, Task
from alsweep.oracles.ledger import KEPT, Ledger
from alsweep.oracles.opinions import SKIP, Opinion
from alsweep.utils.files import digest

SOURCE = "Label Studio"


@dataclass
class Server:
    """The server itself is asked what it has, so that no record of ours can be out of date."""

    client: Client
    corpus: Corpus
    folder: Path
    _tasks: Sequence[Task] = field(default=(), init=False)  # open or lately changed

    @cached_property
    def project(self) -> Project:
        return Project.open(self.client, self.folder / KEPT / "label-studio.json")

    def receive(self, inbox: Inbox) -> None:
        if not self.project.exists:
            return
        ledger = inbox.ledger
        # With other labels or texts, old annotations may read differently.
        reading = digest([self.project.known["created"], self.corpus.fingerprint])[:16]
        tasks = self.project.tasks(since := ledger.read_up_to.get(reading))
        self._tasks = [task for task in tasks if str(task["data"].get("id")) in ledger.texts]
        rows = [row for task in self._tasks for row in annotations_of(_record(task))]
        users = {str(row.fields["annotator"]) for row in rows if "annotator" in row.fields}
        if users - (ledger.users.keys() if since else set()):
            ledger.users |= {str(u["id"]): u["email"] for u in self.client.call("GET", "users/")}
        # Nobody may be at the terminal, so a faulty annotation goes to review instead.
        inbox.take(rows, Opinion(SKIP, SOURCE), is_strict=False)
        if tasks:
            newest = datetime.fromisoformat(tasks[0]["updated_at"])
            ledger.read_up_to = {reading: max(newest, since or newest)}

    def deliver(self, ledger: Ledger) -> None:
        unanswered = [key for key in chain(*ledger.batches) if key not in ledger.answers]
        there = {task["data"]["id"] for task in self._tasks}
        missing = items_of([key for key in unanswered if key not in there], self.corpus)
        if missing or self.project.exists:
            self.project.set_up(self.folder.parent.name, label_config(self.corpus))
        if missing:
            suggested = ledger.suggestions.get
            self.project.add(
                [
                    label_studio_task(k, item, suggested(k), self.corpus)
                    for k, item in missing.items()
                ]
            )
            self._tasks = self.project.tasks(min(ledger.read_up_to.values(), default=None))
        self._adjust(ledger)

    def directions(self, batch: int) -> list[str]:
        return [f"Open {self.project.address} and press Label All Tasks."]

    def _adjust(self, ledger: Ledger) -> None:
        """Withdraw what need not be asked, and keep a task open for a second person."""
        seen = set()
        for task in sorted(self._tasks, key=lambda task: (not _is_begun(task), task["id"])):
            if (key := str(task["data"].get("id"))) not in ledger.texts:
                continue
            wants_answers = key not in seen and ledger.answers_wanted(key)
            # Whoever deletes their own annotation means to make another.
            is_reopened = any(o.source == SOURCE for o in ledger.opinions.get(key, ()))
            if not (wants_answers or _is_begun(task) or (is_reopened and key not in seen)):
                self.client.call("DELETE", f"tasks/{task['id']}/")
            elif key in ledger.for_two and task["overlap"] < 2 and wants_answers:
                self.client.call(
                    "PATCH", f"tasks/{task['id']}/", {"overlap": 2, "is_labeled": False}
                )
            seen.add(key)


def _is_begun(task: Task) -> bool:
    return bool(task["annotations"] or task["drafts"])


def _record(task: Task) -> Record:
    item = {name: task["data"].get(name) for name in ("id", "text")}
    return Record(Path(SOURCE), task["id"], {**item, "annotations": task["annotations"]})
