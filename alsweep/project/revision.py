"""A project's journal, brought up to date with what is known of its items now."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.judgements import Judgement
from alsweep.core.query import Answer, Query
from alsweep.data.formats.record import quoted
from alsweep.loop.context import RunContext
from alsweep.loop.journal import answers_in, episode_record
from alsweep.oracles.ledger import Ledger, pool_ids, pool_keys
from alsweep.oracles.opinions import SKIP
from alsweep.storage.records import Episode
from alsweep.utils.errors import InputError
from alsweep.utils.wording import counted

log = logging.getLogger(__name__)

EXISTING = "existing"  # in a judgement, for a label that came with its text


class Known(NamedTuple):
    labels: Labels | None
    judgements: tuple[Judgement, ...]


def revised(
    history: Sequence[Episode], context: RunContext, existing: Mapping[str, Labels], ledger: Ledger
) -> list[Episode]:
    """Each answer is the latest. Labels that nobody was asked for make an episode that is free.

    An earlier episode keeps the scores that its model had.
    """
    corpus = context.corpus
    known = _known(corpus, existing, ledger)
    answers = [_corrected(answer, known) for answer in answers_in(history, corpus)]
    asked = {answer.query.item for answer in answers}
    on_their_way = {key for batch in ledger.batches for key in batch} & ledger.answers.keys()
    free = [
        Answer(Query(item, 1.0, 0.0), said.labels, len(history), said.judgements)
        for item, said in sorted(known.items())
        if item not in asked and pool_keys(corpus)[item] not in on_their_way
    ]
    _check_labels([*answers, *free], corpus)

    episodes: list[Episode] = []
    for line in history:
        bought = [answer for answer in answers if answer.episode == line["episode"]]
        scores = {"dev": line["dev"], "test": line["test"]}
        anew = episode_record(context, episodes, bought, scores, line["seconds"], None, None, [])
        episodes.append(line | anew | {"time": line["time"]})
    if free:
        scores = dict.fromkeys(context.held_out)
        if any(context.held_out.values()):
            scores = context.scores(context.fit(context.examples([*answers, *free])))
        seconds = dict.fromkeys(("query", "train", "score"), 0.0)
        episodes.append(episode_record(context, episodes, free, scores, seconds, None, None, []))
    return episodes


def warn_of_overruled(given: Mapping[str, Labels], corpus: Corpus, ledger: Ledger) -> None:
    keys = ((pool_keys(corpus)[corpus.id_of[name]], labels) for name, labels in given.items())
    if overruled := [key for key, labels in keys if ledger.answers.get(key, labels) != labels]:
        log.warning(
            "Warning: for %s, such as %s, the annotators' answer stands and not the file's. "
            "Correct those where they were given.",
            counted(len(overruled), "text"),
            quoted(corpus.items[pool_ids(corpus)[overruled[0]]].text),
        )


def _known(corpus: Corpus, existing: Mapping[str, Labels], ledger: Ledger) -> dict[int, Known]:
    """What people have said in the project overrules what came with the texts."""
    known = {
        corpus.id_of[name]: Known(labels, (Judgement(EXISTING, price=0.0),))
        for name, labels in existing.items()
    }
    return known | dict(_said_by_people(corpus, ledger))


def _said_by_people(corpus: Corpus, ledger: Ledger) -> Iterator[tuple[int, Known]]:
    for key, said in ledger.answers.items():
        if (item := pool_ids(corpus).get(key)) is not None:
            yield item, Known(None if said == SKIP else said, ledger.judgements(key))


def _corrected(answer: Answer, known: Mapping[int, Known]) -> Answer:
    """A model's earlier answer stays on the bill."""
    if (latest := known.get(answer.query.item)) is None:
        return answer
    of_models = tuple(judgement for judgement in answer.judgements if judgement.is_model)
    return replace(answer, labels=latest.labels, judgements=of_models + latest.judgements)


def _check_labels(answers: Sequence[Answer], corpus: Corpus) -> None:
    used = {label for answer in answers for label in answer.labels or ()}
    if dropped := sorted(used - set(corpus.labels)):
        raise InputError(
            f"data.labels leaves out {quoted(dropped[0])}, which some items have. List it again. "
            "To drop it, correct those items first; to rename it, use data.label_names."
        )
