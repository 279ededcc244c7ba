"""From an episode's answers to its line in the journal, and back."""

import time
from collections.abc import Mapping, Sequence

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.judgements import UNNAMED, Judgement
from alsweep.core.query import Answer, Query
from alsweep.core.texts import words_shown
from alsweep.loop.context import RunContext
from alsweep.storage.predictions import HeldOut
from alsweep.storage.records import Episode, JudgementRecord, QueryRecord, Scores, StopRecord
from alsweep.utils.files import json_form


def now() -> int:
    return time.time_ns() // 1_000_000


def episode_record(
    context: RunContext,
    history: Sequence[Episode],
    bought: Sequence[Answer],
    scores: Mapping[str, Scores | None],
    seconds: dict[str, float],
    epochs: int | None,
    stop: StopRecord | None,
    notes: list[str],
) -> Episode:
    queries = [_query_record(answer, context.corpus) for answer in bought]
    so_far = [*(query for episode in history for query in episode["queries"]), *queries]
    abstained = sum(query["answer"] is None for query in so_far)
    tokens = sum(words_shown(query["length"], query["size"]) for query in queries)
    tokens += history[-1]["tokens"] if history else 0
    episode: Episode = {
        "episode": len(history),
        "labeled": len(so_far) - abstained,
        "abstained": abstained,
        "tokens": tokens,
        "cost": round(sum(query["cost"] for query in so_far), 9),
        "queries": queries,
        "dev": scores["dev"],
        "test": scores["test"],
        "seconds": seconds,
        "time": now(),
    }
    if (price := _price_of(so_far, context)) is not None:
        episode["price"] = price
    if epochs is not None:
        episode["epochs"] = epochs
    if stop is not None:
        episode["stop"] = stop
    if notes:
        episode["notes"] = notes
    return episode


def _price_of(queries: Sequence[QueryRecord], context: RunContext) -> float | None:
    """Annotators with a price of their own charge that, and all others the run's."""
    price, own, items, words = context.components.price, [], 0, 0
    unsigned: list[JudgementRecord] = [{"by": "", "votes": context.components.votes}]
    for query in queries:
        judgements = query.get("receipts", unsigned)
        own += [judgement["price"] for judgement in judgements if "price" in judgement]
        votes = sum(
            judgement.get("votes", 1) for judgement in judgements if "price" not in judgement
        )
        items += votes
        words += votes * words_shown(query["length"], query["size"])
    if not price.is_set and not own:
        return None
    return round(price.item * items + price.word * words + sum(own), 9)


def held_out_records(context: RunContext) -> dict[str, HeldOut]:
    return {
        split: HeldOut([item.id for item in context.corpus.splits[split]], gold.labels, gold.bounds)
        for split, gold in context.held_out.items()
        if gold
    }


def _query_record(answer: Answer, corpus: Corpus) -> QueryRecord:
    query, labels = answer.query, answer.labels
    item = corpus.items[query.item]
    record: QueryRecord = {
        "id": item.id,
        "length": int(corpus.texts.lengths[query.item]),
        "size": query.size,
        "cost": query.cost,
        "answer": None if labels is None else corpus.task.written(labels),
    }
    if item.topic is not None:
        record["topic"] = item.topic
    if answer.judgements not in ((), (UNNAMED,)):
        record["receipts"] = [
            json_form(Judgement).dump_python(judgement, mode="json", exclude_defaults=True)
            for judgement in answer.judgements
        ]
    return record


def labels_in(record: QueryRecord) -> Labels | None:
    said = record["answer"]
    return None if said is None else (said,) if isinstance(said, str) else tuple(said)


def answers_in(history: Sequence[Episode], corpus: Corpus) -> list[Answer]:
    answers = []
    for episode in history:
        for record in episode["queries"]:
            query = Query(corpus.id_of[record["id"]], record["size"], record["cost"])
            judgements = tuple(
                json_form(Judgement).validate_python(each) for each in record.get("receipts", ())
            )
            answers.append(Answer(query, labels_in(record), episode["episode"], judgements))
    return answers
