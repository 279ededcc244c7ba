"""Adding what was read to a project's corpus, so that no text is in it twice."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from alsweep.core.corpus import SPLITS, Corpus
from alsweep.core.items import ContentIds, Item, Labels
from alsweep.data.formats.record import quoted
from alsweep.project.kept import KeptCorpus
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)


def merged(kept: KeptCorpus, read: Corpus, *, labels_count: bool) -> KeptCorpus:
    """With `labels_count`, the pool's labels are existing ones. Otherwise they are hidden gold."""
    splits = {split: list(kept.corpus.splits.get(split, ())) for split in SPLITS}
    places = {_content(item): (split, at) for split, at, item in _placed(splits)}
    taken, ids = set(kept.corpus.id_of), ContentIds()
    given: dict[tuple[str, int], set[Labels]] = defaultdict(set)
    for split in reversed(SPLITS):  # a text that is held out stays out of the pool
        for item in read.splits.get(split, ()):
            is_new = (content := _content(item)) not in places
            place = places.setdefault(content, (split, len(splits[split])))
            if item.labels is not None and (labels_count or place[0] != "pool"):
                given[place].add(item.labels)
            if is_new:
                while item.id in taken:
                    item = replace(item, id=ids.next(item.text))
                taken.add(item.id)
                is_existing = labels_count and split == "pool" and item.labels is not None
                splits[split].append(replace(item, labels=None) if is_existing else item)

    existing = dict(kept.existing)
    for (split, at), (labels, *others) in given.items():
        item = splits[split][at]
        if others:
            continue
        if split == "pool":
            existing[item.id] = labels
        else:
            splits[split][at] = replace(item, labels=labels)
    if unclear := [splits[s][at] for (s, at), all_of in given.items() if len(all_of) > 1]:
        log.warning(
            "Warning: %s came twice with different labels, such as %s. Those labels were left out.",
            counted(len(unclear), "text"),
            quoted(unclear[0].text),
        )
    corpus = replace(kept.corpus, splits={split: of for split, of in splits.items() if of})
    return replace(kept, corpus=corpus, existing=existing)


def shares_text(first: Corpus, second: Corpus) -> bool:
    return not set(first.texts.strings).isdisjoint(second.texts.strings)


def _content(item: Item) -> object:
    return item.text, item.tokens, item.topic


def _placed(splits: dict[str, list[Item]]) -> Iterator[tuple[str, int, Item]]:
    return ((split, at, item) for split, items in splits.items() for at, item in enumerate(items))
