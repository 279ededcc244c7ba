"""A project, for whoever owns the loop: a notebook, the screen, or `alsweep project next`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alsweep.channels.marks import MarksReader
from alsweep.channels.returned_files import checksum_of
from alsweep.config.building import converted
from alsweep.config.fields import Count
from alsweep.core.parts import Part, touches
from alsweep.core.wrappers import in_role
from alsweep.data.formats.names import tidy
from alsweep.data.formats.record import as_text, quoted
from alsweep.oracles.base import Waiting
from alsweep.oracles.human import Human
from alsweep.project import relabelling
from alsweep.project.folder import ProjectFolder
from alsweep.project.intake import Intake
from alsweep.project.learning import Learning
from alsweep.project.settings import Settings, Setup
from alsweep.project.status import Status, ending_of
from alsweep.storage.history import UNNAMED, Entry
from alsweep.storage.requests import Request, Requests
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import limited_threads

if TYPE_CHECKING:
    from pandas import DataFrame

LEASE_SECONDS = 1800  # for which `ask` keeps an item for one person


def open_project(folder: str | PathLike[str], *, trust: bool = False) -> "Project":
    """The project in this folder. `trust` allows any code and server that its settings name."""
    return Project(ProjectFolder.at(folder), trust=trust)


class Project:
    """Several may be open on one folder at once, in any processes."""

    def __init__(self, folder: ProjectFolder, *, trust: bool = False) -> None:
        self.folder, self.store, self._trust = folder, folder.open_store(), trust
        self.requests = Requests(self.store)
        self._setup: Setup | None = None
        self._read = ""  # the checksum of the settings that it stands for
        self._learning: Learning | None = None
        self._prepared: Learning | None = None

    @classmethod
    def create(
        cls, folder: ProjectFolder, overrides: Sequence[str], config_dirs: Sequence[Path] = ()
    ) -> "Project":
        """Reads the texts and checks the settings. Nothing is encoded yet."""
        setup = Setup.of(folder.path, Settings.default(), overrides, config_dirs, trust=True)
        with Store.creating(folder.store) as store:
            store.set_fact("seed", setup.seed)
            Intake(store, setup).start()
            (learning := Learning(store, setup)).record_settings()
            setup.to_remember(learning.config).save(folder.settings)
            store.set_fact("settings", _checksum(folder))
        return cls(folder)

    def ask(self, count: int, annotator: str = UNNAMED) -> "DataFrame":
        """Up to `count` items, with `id` and `text`. It is empty when the project is done.

        With `strategy=spans`, `start` and `end` give the part of each text to judge, in characters.
        The items are kept for this annotator, who gets the unanswered ones again on the next call.
        The model is refitted first if `budget.batch` answers have come since it last chose.
        """
        from pandas import DataFrame

        count, name, store = converted(count, Count, "count"), annotator_name(annotator), self.store
        if self.is_due or (self._is_idle and not self.is_assessed):
            self.learn()
        leased = self.requests.lease(name, count, LEASE_SECONDS)
        while len(leased) < count and self.learn(more=True):
            leased = self.requests.lease(name, count, LEASE_SECONDS)
        for others in (["batches"], ["batches", "leases"]):
            leased = leased or self.requests.lease(name, count, LEASE_SECONDS, take_over=others)
        columns = ["id", "text", *["topic"] * store.fact("has_topics", False)]
        columns += ["start", "end"] * self.asks_for_parts
        columns += ["suggestion"] * self.people.suggestions
        return DataFrame(list(map(self._row, leased)), columns=columns)

    def tell(self, labels: Mapping[Any, Any], annotator: str = UNNAMED) -> None:
        """Store a label for each id: a name, a list of names, [start, end, name] spans, or "skip".

        They are on disk when it returns. A second label from the same annotator corrects the first.
        A wrong id or label raises InputError, and nothing of this call is stored.

        Spans answer for the part that `ask` last gave this annotator. To name another, give
        {"start": ..., "end": ..., "spans": [...]} as the label.
        """
        if not hasattr(labels, "items"):
            raise InputError("Give the labels by id, as in {'T17': 'positive'}.")
        self.record(labels.items(), Entry(0, None, annotator_name(annotator), channel="python"))

    def withdraw(self, ids: Iterable[Any], annotator: str = UNNAMED) -> None:
        """Take back this annotator's answers, or a sentence's last part. The history keeps them."""
        store, name = self.store, annotator_name(annotator)
        with store.transaction():
            for id in [ids] if isinstance(ids, str) else ids:
                item, by = self.item_with_id(id), store.aliases.get(name, name)
                own = [opinion for opinion in store.history.opinions(item) if opinion.by == by]
                if not own:
                    raise InputError(f"{name} has no answer for {quoted(id)} to withdraw.")
                last = max(own, key=lambda opinion: opinion.number)
                for opinion in (opinion for opinion in own if opinion.part == last.part):
                    store.withdraw(opinion)
                store.sql("UPDATE requests SET batch = NULL WHERE item = ?", item)
            store.set_fact("ending", None)

    def relabel(self, new_names: Mapping[str, str]) -> None:
        """Rename labels. Two with one new name are merged."""
        relabelling.relabel(self.store, new_names)

    def status(self) -> dict[str, Any]:
        """What `alsweep project status --json` prints."""
        return Status.of(self.store).as_json()

    def close(self) -> None:
        self.store.close()

    # The rest is for alsweep's own commands.

    def record(self, labels: Iterable[tuple[Any, Any]], form: Entry) -> None:
        """Labels by id, all or none. `form` says who gave them, and how. A repeat counts once."""
        store = self.store
        with store.transaction():
            reader, by = MarksReader(store.scheme), store.aliases.get(form.by, form.by)
            for id, label in labels:
                item = self.item_with_id(id)
                try:
                    part, label = self._part_and_label(label, replace(form, item=item, by=by))
                    marks = reader.read(label, store.text(item), part)
                    part = None if form.role == "reviewer" else part  # it is not bought again
                    entry = replace(form, item=item, marks=marks, part=part)
                except InputError as error:
                    raise InputError(f"Item {quoted(id)}: {error}") from None
                last, request = store.history.opinion(replace(entry, by=by)), self.requests.of(item)
                is_said = last and (last.marks, last.role) == (entry.marks, entry.role)
                is_asked_anew = (
                    last and request and last.number <= request.since and request.part == part
                )
                is_decision = entry.role == "reviewer" and store.history.in_dispute(item)
                if not is_said or is_asked_anew or is_decision:
                    store.record(entry)

    def _part_and_label(self, label: Any, form: Entry) -> tuple[Part | None, Any]:
        if not (isinstance(label, Mapping) and "spans" in label):
            is_asked = form.role == "annotator" and form.draw != "search"
            return self.requests.part_shown(form.item, form.by) if is_asked else None, label
        places, given = self.store.text(form.item).places, (label.get("start"), label.get("end"))
        is_range = all(isinstance(offset, Integral) for offset in given)
        if not (words := [word for word in places if is_range and touches(word, [given])]):
            raise InputError("`start` and `end` cover no word. Give those that `ask` gave.")
        part = None if words == places else (words[0][0], words[-1][1])
        return part, label["spans"]

    @property
    def asks_for_parts(self) -> bool:
        return bool(self.store.fact("budget", {}).get("in_parts"))

    def item_with_id(self, id: object) -> int:
        item = self.store.item_with_id(as_text(id))
        if not item or self.store.text(item).split != "pool":
            raise InputError(
                f"No text to label has the id {quoted(id)}. Use the ids that `ask` gives."
            )
        return item

    @property
    def setup(self) -> Setup:
        """The settings as settings.txt has them now."""
        checksum = _checksum(self.folder)
        if self._setup is None or self._read != checksum:
            settings = Settings.open(self.folder.settings)
            self._setup = Setup.of(self.folder.path, settings, trust=self._trust)
            self._read, self._learning = checksum, None
        return self._setup

    @property
    def people(self) -> Human:
        """The oracle for people. Even if a model gives all labels, people can review them."""
        return in_role(self.setup.oracle, Human) or Human()

    @property
    def learning(self) -> Learning:
        """The project's session, with the texts encoded."""
        if (learning := self.checked()) is not self._prepared:
            learning.prepare()
            self._prepared = learning
        return learning

    def checked(self) -> Learning:
        """The settings, checked against the texts and recorded. Nothing is encoded."""
        setup = self.setup
        if self._learning is None or not self._learning.is_current:
            learning = Learning(self.store, setup)
            learning.record_settings()
            self._learning = learning
        return self._learning

    @property
    def state(self) -> list[Any]:
        """It changes with the answers, the labels, the texts and the settings."""
        return [*self.store.version, _checksum(self.folder)]

    @property
    def is_due(self) -> bool:
        """Whether the queue is a batch of answers old, or was chosen for other labels or texts."""
        if not (chosen_at := self.store.fact("chosen_at")):
            return True
        (spent, _, *basis), batch = chosen_at, self.store.fact("budget")["batch"]
        return basis != self.state[1:] or self.store.history.spent - spent >= batch

    @property
    def has_run_dry(self) -> bool:
        """Whether the last choice found nothing. With a goal, the last answer may lead to more."""
        is_open = self.store.fact("goal") and not self.requests.unanswered() and not self._is_idle
        return bool(self.store.fact("ending")) and not is_open

    def learn(self, *, more: bool = False) -> bool:
        """Refit, and queue items for people. With `more`, nothing is assessed.

        Gives whether there are any new ones.
        """
        if more and self.has_run_dry and not self.is_due:
            return False
        with self.folder.turn():
            try:
                self.choose(only_people=True)
            except Waiting as waiting:
                raise InputError(str(waiting)) from None
            if not more:
                self.assess()
        return not self.store.fact("ending")

    def choose(self, **how: Any) -> None:
        """Queue the next items. It takes the options of `Learning.choose`."""
        state = self.state
        self.store.set_fact("held_up", None)
        try:
            with limited_threads((learning := self.learning).config["threads"]):
                learning.choose(**how)
        except Waiting as waiting:  # as when a chat model has reached oracle.cap
            self.store.set_fact("held_up", str(waiting))
            raise
        self.store.set_fact("chosen_at", [self.store.history.spent, *state])

    def assess(self) -> None:
        """Unless nothing has changed since the last time."""
        if not self.is_assessed:
            state = self.state
            with limited_threads((learning := self.learning).config["threads"]):
                learning.assess()
            self.store.set_fact("assessed_at", state)

    def change(
        self,
        overrides: Sequence[str] = (),
        config_dirs: Sequence[Path] = (),
        *,
        encode: bool = True,
    ) -> None:
        """Take in new settings, and edits to the user's files. A refused change is forgotten."""
        earlier, store = self.setup.settings, self.store
        setup = Setup.of(self.folder.path, earlier, overrides, config_dirs, trust=self._trust)
        is_new = bool(overrides or config_dirs) or store.fact("settings") != self.state[-1]
        with store.transaction():
            version = store.version
            Intake(store, setup if is_new else self.setup).update()
            if not is_new and store.version == version:
                return
            (learning := Learning(store, setup)).record_settings()
            store.set_fact("ending", None)
        if encode:
            learning.prepare()
            self._prepared = learning
        elif any(key.startswith(("encoding", "learner", "recipe")) for key in setup.given):
            learning.fetch()
        setup.to_remember(learning.config).save(self.folder.settings)
        store.set_fact("settings", self.state[-1])
        self._setup = replace(setup, settings=Settings.open(self.folder.settings), given=())
        self._read, self._learning = _checksum(self.folder), learning

    @property
    def is_assessed(self) -> bool:
        return bool(self.store.fact("assessed_at") == self.state)

    @property
    def _is_idle(self) -> bool:
        return bool(ending_of(self.store))

    def _row(self, request: Request) -> dict[str, Any]:
        text, marks = self.store.text(request.item), request.suggestion
        start, end = request.part or (0, len(text.text))
        return {
            "start": start,
            "end": end,
            "id": self.store.id_of(request.item),
            "text": text.text,
            "topic": text.topic,
            "suggestion": None if marks is None else self.store.scheme.written(marks),
        }


def _checksum(folder: ProjectFolder) -> str:
    return checksum_of(folder.settings)


def annotator_name(given: object) -> str:
    """The name in the form that file names give, so that a person is the same in every channel."""
    name = tidy(as_text(given)).casefold()
    if not (name.isprintable() and 0 < len(name) <= 100):
        raise InputError(f"{quoted(given)} cannot name an annotator. Use up to 100 characters.")
    return name
