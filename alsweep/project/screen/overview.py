"""What the screen shows of the work so far: the standing, the history and the review."""

import time
from collections import Counter
from dataclasses import asdict
from itertools import islice
from typing import Any

from alsweep.channels.review import doubts_in
from alsweep.core.scheme import names_in
from alsweep.project import prose
from alsweep.project.certificate import certificate
from alsweep.project.page import status_sections
from alsweep.project.screen.labelling import Person, shown, written
from alsweep.project.screen.search import Words
from alsweep.project.status import Status
from alsweep.storage.history import PEOPLE, Entry
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError

_MOST_DOUBTS = 50  # at a time
_OF_THE_GOAL = ("met", "stage", "left", "error", "promise")
_STATUS_SHARE = 0.05  # of the server's time, at most
_QUICK = 0.02  # seconds; a status that is made faster than this is never kept


class Overview:
    """Give it a connection of its own, so that its long reads hold no answer up."""

    def __init__(self, store: Store) -> None:
        self.store, self._status_until = store, 0.0
        self._uses: Counter[str] = Counter()

    def state(self, person: Person) -> dict[str, Any]:
        store = self.store
        with store.lock:
            status, scheme, name = self._status(), store.scheme, self._name(person)
            estimate = status.assessment.estimate
            return {
                "project": store.file.parent.name,
                "task": scheme.task,
                "has_outside": bool(scheme.outside),
                "labels": [
                    {
                        "name": label.name,
                        "title": label.plain_name or label.name,
                        "description": label.description,
                        "count": self._uses[label.name],
                    }
                    for label in scheme.current.values()
                ],
                "can_undo_relabelling": bool(scheme.earlier),
                **store.fact("handing_out"),
                **{key: getattr(status, key) for key in ("labelled", "pool", "spent", "unit")},
                "total": store.fact("budget")["total"],
                "people": list(map(asdict, status.annotators)),
                "to_review": len(status.review),
                "estimate": estimate and f"{prose.estimated(estimate)}.",
                "goal": status.goal and {key: getattr(status.goal, key) for key in _OF_THE_GOAL},
                "counts_as": name,
            }

    def progress(self) -> str:
        """As HTML."""
        with self.store.lock:
            return status_sections(self._status())

    def certificate(self) -> str:
        """As Markdown."""
        store = self.store
        with store.lock:
            if not ((goal := Status.of(store).goal) and goal.met):
                raise InputError("There is a certificate once the goal is met, and it is not yet.")
            return certificate(goal, store.file.parent.name, store.scheme.task.labels_words)

    def history(
        self, person: Person, *, everyone: bool, words: str, label: str | None, count: int
    ) -> dict[str, Any]:
        """The newest first: this person's last word on each item, or else each item's label."""
        store = self.store
        with store.lock:
            history, name, wanted = store.history, self._name(person), Words(words)
            if everyone:
                hidden = self._awaiting(name)
                entries = [answer for i, answer in history.answers.items() if i not in hidden]
            else:
                opinions = (o for item in history.entries for o in history.opinions(item))
                own = (o for o in opinions if o.by == name and o.role in PEOPLE)
                in_order = sorted(own, key=lambda opinion: opinion.number)
                entries = list({(o.item, o.part): o for o in in_order}.values())
            fitting = (
                entry
                for entry in sorted(entries, key=lambda entry: -entry.number)
                if label is None or label in (names_in(entry.marks) or [""] * (entry.marks is None))
                if not words or wanted.rank(store.text(entry.item).text) is not None
            )
            found = list(islice(fitting, count + 1))
            return {"items": list(map(self._answered, found[:count])), "more": len(found) > count}

    def review(self, person: Person, *, passed_over: int) -> dict[str, Any]:
        """Each item with its `sides`: what people said, or else its label and the model's."""
        store, items = self.store, []
        with store.lock:
            hidden = self._awaiting(self._name(person))
            doubts = [doubt for doubt in doubts_in(store) if doubt.item not in hidden]
            for doubt in doubts[passed_over : passed_over + _MOST_DOUBTS]:
                opinions = doubt.opinions or [store.history.answers[doubt.item]]
                sides = [
                    {
                        "by": opinion.details.get("file", opinion.by),
                        "label": written(store, opinion.marks),
                        "problem": opinion.details.get("problem"),
                    }
                    for opinion in opinions
                ]
                if doubt.suggestion is not None:
                    sides.append({"by": None, "label": written(store, doubt.suggestion)})
                items.append(shown(store, doubt.item) | {"sides": sides})
        return {"items": items, "total": len(doubts)}

    def hits(self, items: list[int]) -> list[dict[str, Any]]:
        return [shown(self.store, item) for item in items]

    def _answered(self, entry: Entry) -> dict[str, Any]:
        via = "review" if entry.role == "reviewer" else "search" if entry.draw == "search" else None
        said = {"label": written(self.store, entry.marks), "by": entry.by, "time": entry.time}
        return shown(self.store, entry.item, entry.part) | said | {"via": via}

    def _awaiting(self, name: str) -> set[int]:
        """Items that may come to this person for a second opinion, which must be their own."""
        history, shared = self.store.history, Requests(self.store).open()
        return {
            request.item
            for request in shared
            if request.received
            and all(o.by != name for o in history.opinions_since(request.item, 0, request.part))
        }

    def _name(self, person: Person) -> str:
        return self.store.aliases.get(person.name, person.name)

    def _status(self) -> Status:
        """With very many labels, it is some seconds old."""
        if time.monotonic() >= self._status_until:
            started = time.thread_time()
            self._last_status = Status.of(self.store)
            answers = self.store.history.answers.values()
            self._uses = Counter(name for answer in answers for name in names_in(answer.marks))
            cost = time.thread_time() - started
            self._status_until = time.monotonic() + (cost > _QUICK) * cost / _STATUS_SHARE
        return self._last_status
