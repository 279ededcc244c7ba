"""From an episode's answers to its line in the journal, and back."""

import time
from collections.abc import Mapping, Sequence

from alsweep.core.corpus import Corpus
from alsweep.core.items import Labels
from alsweep.core.query import UNNAMED, Answer, Judgement, Query
from alsweep.core.spans import UNKNOWN_TAG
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
    tokens = sum(map(_words_shown, queries))
    tokens += history[-1]["tokens"] if history else 0
    episode: Episode = {
        "episode": len(history),
        "labeled": len({query["id"] for query in so_far if query["answer"] is not None}),
        "abstained": abstained,
        "tokens": tokens,
        "cost": round(sum(query["cost"] for query in so_far), 9),
        "queries": queries,
        "dev": scores["dev"],
        "test": scores["test"],
        "seconds": seconds,
        "time": now(),
    }
    if context.components.asks_for_parts:
        episode["judged"] = sum(map(_words_judged, so_far))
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
    """The total. A judgement with no price of its own costs `price.item` and `price.word`."""
    price, own, items, words = context.components.price, [], 0, 0.0
    unsigned: list[JudgementRecord] = [{"by": "", "votes": context.components.votes}]
    for query in queries:
        judgements = query.get("receipts", unsigned)
        own += [judgement["price"] for judgement in judgements if "price" in judgement]
        votes = sum(
            judgement.get("votes", 1) for judgement in judgements if "price" not in judgement
        )
        items += votes
        judged, shown = _words_judged(query), _words_shown(query)
        words += votes * (judged + context.components.budget.reading * (shown - judged))
    if not price.is_set and not own:
        return None
    return round(price.item * items + price.word * words + sum(own), 9)


def _words_shown(query: QueryRecord) -> int:
    return words_shown(query["length"], query["size"])


def _words_judged(query: QueryRecord) -> int:
    return query["end"] - query["start"] if "start" in query else _words_shown(query)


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
    if query.start is not None and query.end is not None:
        record["start"], record["end"] = query.start, query.end
    if item.topic is not None:
        record["topic"] = item.topic
    if answer.judgements not in ((), (UNNAMED,)):
        record["receipts"] = [
            json_form(Judgement).dump_python(judgement, mode="json", exclude_defaults=True)
            for judgement in answer.judgements
        ]
    return record


def labels_in(record: QueryRecord) -> Labels | None:
    if isinstance(said := record["answer"], list):
        return tuple(UNKNOWN_TAG if tag is None else tag for tag in said)
    return None if said is None else (said,)


def answered_items(history: Sequence[Episode]) -> list[QueryRecord]:
    """The last record of each answered item. A sentence's parts are joined, with None between them.

    With goal=dataset, a person may have replaced a model annotator's answer.
    """
    items: dict[str, QueryRecord] = {}
    for record in (record for episode in history for record in episode["queries"]):
        if isinstance(tags := record["answer"], list) and "start" in record:
            before = items[record["id"]]["answer"] if record["id"] in items else None
            whole = list(before or [None] * record["length"])
            whole[record["start"] : record["end"]] = tags
            items[record["id"]] = {**record, "answer": whole}
        elif tags is not None:
            items[record["id"]] = record
    return list(items.values())


def answers_in(history: Sequence[Episode], corpus: Corpus) -> list[Answer]:
    answers = []
    for episode in history:
        for record in episode["queries"]:
            part = record.get("start"), record.get("end")
            query = Query(corpus.id_of[record["id"]], record["size"], record["cost"], *part)
            judgements = tuple(
                json_form(Judgement).validate_python(each) for each in record.get("receipts", ())
            )
            answers.append(Answer(query, labels_in(record), episode["episode"], judgements))
    return answers
