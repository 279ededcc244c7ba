"""Handing items to people on the screen, and storing what they say. It needs only the store."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from alsweep.channels.marks import MarksReader
from alsweep.core.parts import Part
from alsweep.core.scheme import Marks
from alsweep.core.spans import word_places
from alsweep.data.formats.record import as_text, quoted
from alsweep.project.learning import LIKELIEST
from alsweep.project.project import Project
from alsweep.project.screen.access import Refusal, Rights
from alsweep.project.status import ending_of
from alsweep.storage.database import GroupCommit
from alsweep.storage.history import Entry
from alsweep.storage.requests import Request
from alsweep.storage.store import Store

T = TypeVar("T")
Via: TypeAlias = Literal["search", "review"] | None  # where an item was met, if not handed out

LEASE_SECONDS = 180  # the page renews its leases while someone is using it
_FRESH = 1.0  # seconds
_DRAWN_AT_ONCE = 16
_CHANNEL = "screen"


class Person(NamedTuple):
    name: str
    rights: Rights


def shown(store: Store, item: int, part: Part | None = None) -> dict[str, Any]:
    """An item as the page gets it. A sentence has `words`, each as [start, end] in characters.

    If only a part of it is to be judged, it also has that part's `start` and `end`.
    """
    text = store.text(item)
    view: dict[str, Any] = {"id": store.id_of(item), "text": text.text}
    if text.topic:
        view["topic"] = text.topic
    if text.words is not None:
        view["words"] = word_places(text.text, text.words)
    if part:
        view["start"], view["end"] = part
    return view


def written(store: Store, marks: Marks | None) -> Any:
    """None stands for a skip."""
    return None if marks is None else store.scheme.written(marks)


class Labelling:
    """Any thread may call it. Whatever a call stores is on disk when it returns."""

    def __init__(self, project: Project) -> None:
        self.project, self.store, self.requests = project, project.store, project.requests
        self._group = GroupCommit(project.store)
        # By person, the items that their last answer leased, and until when that reply holds.
        self._ahead: dict[str, tuple[dict[str, Any], float]] = {}

    def commit(self, work: Callable[[], T]) -> T:
        """For any change but an answer."""
        try:
            return self._group.run(work)
        finally:
            self._ahead.clear()

    def next(self, person: Person, count: int) -> dict[str, Any]:
        """The items that this person holds, and new ones up to `count`.

        If there are none, `ending` says why the project is done. Without one, more will come.
        """
        return self._group.run(lambda: self._offer(self._lease(person.name, count)))

    def next_at_once(self, person: Person, count: int) -> dict[str, Any] | None:
        """The same from memory, just after an answer, so that nobody waits for others' commits."""
        offer, until = self._ahead.pop(person.name, (None, 0))
        is_ready = offer and len(offer["items"]) == count and time.monotonic() < until
        return offer if is_ready else None

    def answer(
        self, person: Person, id: object, label: object, via: Via = None, part: Part | None = None
    ) -> None:
        """The person's next item is leased in the same commit, which saves one."""
        said = {"start": part[0], "end": part[1], "spans": label} if part else label

        def work() -> None:
            self._ahead.pop(person.name, None)
            item, held = self._item(person, id), self.requests.held_by(person.name)
            self.project.record([(id, said)], self._form(person, item, label, via))
            if any(request.item == item for request in held):
                offer = self._offer(self._lease(person.name, len(held)))
                self._ahead[person.name] = offer, time.monotonic() + _FRESH

        try:
            self._group.run(work)
        except Exception:
            self._ahead.pop(person.name, None)
            raise

    def answer_many(self, person: Person, ids: Sequence[object], label: object) -> None:
        """Hits of a search, all with one label."""
        form = Entry(0, None, person.name, "bulk", _CHANNEL, draw="search")
        self.commit(lambda: self.project.record([(id, label) for id in ids], form))

    def withdraw(
        self, person: Person, id: object, via: Via = None, part: Part | None = None
    ) -> None:
        """Take back an answer, or a decision of the review. A repeat does nothing."""

        def work() -> None:
            store, item = self.store, self._item(person, id)
            form = self._own(person, item)
            if via == "review":
                form = replace(form, role="reviewer")
            elif not via:
                form = replace(form, part=part or self.requests.part_shown(item, form.by))
            opinion = store.history.opinion(form)
            if not opinion:
                return
            store.withdraw(opinion)
            store.set_fact("ending", None)
            if not via:
                self.requests.keep(item, person.name, LEASE_SECONDS)

        self.commit(work)

    def _lease(self, name: str, count: int) -> list[Request]:
        store, requests = self.store, self.requests
        leased, how = requests.lease(name, count, LEASE_SECONDS), store.fact("handing_out")
        is_ending = store.fact("ending") or (store.fact("goal") and store.fact("last_check"))
        if len(leased) < count and not how["in_batches"] and not is_ending:
            # The texts are still being encoded, or people have outrun the model.
            requests.draw_at_random(max(count, _DRAWN_AT_ONCE), how["overlap"])
            leased = requests.lease(name, count, LEASE_SECONDS)
        return leased or requests.lease(name, count, LEASE_SECONDS, take_over=["batches"])

    def _offer(self, requests: Sequence[Request]) -> dict[str, Any]:
        """A request that measures the model has no hint, so it cannot give the model away."""
        store, items = self.store, []
        suggests = store.fact("handing_out")["suggestions"]
        for request in requests:
            items.append(view := shown(store, request.item, request.part))
            if suggests and request.suggestion is not None:
                view["suggestion"] = written(store, request.suggestion)
            if request.hint and request.hint["likeliest"] and len(store.scheme.names) > LIKELIEST:
                view["likeliest"] = request.hint["likeliest"]
        return {"items": items, "ending": None if items else ending_of(store)}

    def _item(self, person: Person, id: object) -> int:
        """An annotator could read any text by answering for its id, so they need to have got it."""
        if person.rights != "annotator":
            return self.project.item_with_id(id)
        item, name = self.store.item_with_id(as_text(id)) or 0, self._own(person, 0).by
        has_answered = any(entry.by == name for entry in self.store.history.entries.get(item, ()))
        if not has_answered and not self.requests.was_leased(item, name):
            raise Refusal(403, f"The item {quoted(id)} was not handed to you.")
        return item

    def _own(self, person: Person, item: int) -> Entry:
        return Entry(item, None, self.store.aliases.get(person.name, person.name), channel=_CHANNEL)

    def _form(self, person: Person, item: int, label: object, via: Via) -> Entry:
        """How the answer counts. Only what a person said unprompted may enter the estimate."""
        history, form = self.store.history, self._own(person, item)
        if via == "search":
            return replace(form, draw="search")
        earlier, request = history.opinion(form), self.requests.of(item)
        if earlier and request and earlier.number <= request.since:  # it was asked about again
            earlier = None
        is_decided = (answer := history.answers.get(item)) and answer.role == "reviewer"
        if via == "review" or (
            earlier
            and person.rights != "annotator"
            and (is_decided or self._follows_doubt(item, label))
        ):
            return replace(
                form, role="reviewer", draw="dispute" if history.in_dispute(item) else "doubt"
            )
        return replace(form, draw=earlier.draw if earlier else None)

    def _follows_doubt(self, item: int, label: object) -> bool:
        """Whether this is the model's label in the review, where the person may have seen it."""
        store = self.store
        doubts = (suggestion for of, _, suggestion in store.fact("doubts", []) if of == item)
        reader = MarksReader(store.scheme)
        return any(store.scheme.named(s) == reader.read(label, store.text(item)) for s in doubts)
