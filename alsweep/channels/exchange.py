"""One round of a store's dealings with people: answers come in, and open batches go out."""

from dataclasses import dataclass
from pathlib import Path

from alsweep.channels.batch_files import Channel
from alsweep.channels.inbox import Inbox, notes_on_files
from alsweep.channels.review import update_review_file
from alsweep.storage.history import PEOPLE
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.wording import counted

_HERE = "\0"  # stands for the folder in what is stored, since that may be moved


@dataclass(frozen=True)
class Exchange:
    store: Store
    folder: Path  # of the batch files
    channel: Channel

    def receive(self) -> list[str]:
        """Gives the names under which someone has answered for the first time."""
        before = annotators_in(self.store)
        self.channel.receive()
        self.read_files()
        return [name for name in annotators_in(self.store) if name not in before]

    def read_files(self) -> None:
        with self.store.transaction():
            Inbox(self.store).read_folder(self.folder)

    def send(self) -> None:
        """The review file too."""
        store = self.store
        store.set_fact(
            "review_note", _portable(update_review_file(store, self.folder), self.folder)
        )
        self.channel.deliver()
        if waiting := Requests(store).unanswered(in_batches=True):
            directions = self.channel.directions(waiting[0].batch or 0)
            store.set_fact("directions", [_portable(line, self.folder) for line in directions])


def annotators_in(store: Store) -> list[str]:
    entries = (entry for of_item in store.history.entries.values() for entry in of_item)
    return list(dict.fromkeys(e.by for e in entries if e.role in PEOPLE and e.action == "answer"))


def what_to_do(store: Store, folder: Path) -> list[str]:
    """Lines on the open batch, if there is one, and on the files that were not read."""
    requests, lines = Requests(store), []
    if waiting := requests.unanswered(in_batches=True):
        numbers = sorted({request.batch for request in waiting if request.batch})
        size = sum(len(requests.where("batch = ?", number)) for number in numbers)
        ids = ", ".join(store.id_of(request.item) for request in waiting[:3])
        some = f" (such as {ids})" if len(waiting) < size else ""
        lines = [f"{len(waiting)} of {counted(size, 'item')} need a label{some}."]
        lines += store.fact("directions", [])
    lines += [*notes_on_files(store), *filter(None, [store.fact("review_note")])]
    return [line.replace(_HERE, str(folder)) for line in lines]


def _portable(line: str | None, folder: Path) -> str | None:
    return line and line.replace(str(folder), _HERE)
