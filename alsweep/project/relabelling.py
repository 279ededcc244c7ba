"""Changing a project's labels, and saying that two annotators' names are one person."""

from collections.abc import Collection, Iterable, Mapping

from alsweep.channels.exchange import annotators_in
from alsweep.core.scheme import names_in
from alsweep.data.file.labels import likeness
from alsweep.storage.requests import Requests
from alsweep.storage.store import Store
from alsweep.utils.errors import InputError, suggest
from alsweep.utils.wording import counted

_BY = "relabel"  # in the history, for items that are asked about again


def add_labels(store: Store, names: Iterable[str]) -> None:
    """Items that were skipped are asked about again, since a new label may suit them."""
    with store.transaction():
        known = set(map(likeness, store.scheme.names))
        if new := [name for name in names if likeness(name) not in known]:
            store.set_scheme(store.scheme.with_labels(new))
            store.set_fact("batches_with_fewer_labels", store.fact("batches"))
            _ask_again(store, _skipped(store))


def ask_late_skips_again(store: Store) -> None:
    """Ask again about skipped items whose batch went out before the last label was added."""
    with store.transaction():
        earlier = Requests(store).where("batch <= ?", store.fact("batches_with_fewer_labels"))
        _ask_again(store, sorted({request.item for request in earlier} & set(_skipped(store))))


def relabel(store: Store, new_names: Mapping[str, str]) -> None:
    """Labels that end with one name are merged. One that nothing has can be removed with ""."""
    with store.transaction():
        scheme = store.scheme.relabelled(new_names)
        for name in (old for old, new in new_names.items() if not new):
            opinions = (o for item in store.history.entries for o in store.history.opinions(item))
            if items := {opinion.item for opinion in opinions if name in names_in(opinion.marks)}:
                raise InputError(
                    f"'{name}' was given to {counted(len(items), 'item')}, so it must stay. "
                    "Merge it into another label, or ask about those items again first."
                )
        store.set_scheme(scheme)


def undo_relabelling(store: Store) -> int:
    """Gives the number of items that are asked about again: they got a merged label meanwhile."""
    with store.transaction():
        merged, history = store.scheme.merged_keys, store.history
        names = {store.scheme.name_of_key[key] for key in merged}
        since = store.numbers_naming(merged)
        unclear = [
            item
            for item, answer in history.answers.items()
            if answer.number in since and names & set(names_in(answer.marks))
        ]
        store.set_scheme(store.scheme.undone(merged if since else ()))
        _ask_again(store, unclear)
        return len(unclear)


def ask_again(store: Store, labels: Collection[str]) -> int:
    """Send out every item that has one of these labels, as to split it. Gives their number."""
    with store.transaction():
        for name in (name for name in labels if name not in store.scheme.names):
            raise InputError(f"'{name}' is not a label. {suggest(name, store.scheme.names)}")
        answers = store.history.answers.items()
        items = [item for item, answer in answers if set(names_in(answer.marks)) & set(labels)]
        _ask_again(store, items)
        return len(items)


def join_annotators(store: Store, new_names: Mapping[str, str]) -> None:
    """Each old name's answers count as the new name's. `a=a` parts a name from the other again."""
    with store.transaction():
        aliases = dict(store.aliases)
        for old, new in ((old.casefold(), new.casefold()) for old, new in new_names.items()):
            if old not in (known := [*annotators_in(store), *aliases]):
                raise InputError(f"Nobody has answered as '{old}'. {suggest(old, known)}")
            aliases.pop(old, None)
            if (new := aliases.get(new, new)) != old:
                aliases = {k: new if v == old else v for k, v in aliases.items()} | {old: new}
        store.set_aliases(aliases)


def _skipped(store: Store) -> list[int]:
    return [item for item, answer in store.history.answers.items() if answer.marks is None]


def _ask_again(store: Store, items: Collection[int]) -> None:
    Requests(store).ask_again(items, _BY)
