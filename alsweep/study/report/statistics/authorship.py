"""Who gave a run's labels: people, a model, or both."""

from collections.abc import Sequence
from dataclasses import dataclass

from alsweep.storage.records import Episode, is_model_labelled


@dataclass(frozen=True)
class Authorship:
    models: tuple[str, ...] = ()  # that were asked
    asks_people: bool = True  # simulated ones too
    model_labelled: int = 0
    without_confidence: int = 0  # of the models' answers

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> "Authorship":
        queries = [query for episode in episodes for query in episode["queries"]]
        judgements = [judgement for query in queries for judgement in query.get("receipts", ())]
        if not (by_models := [judgement for judgement in judgements if judgement.get("is_model")]):
            return cls()
        return cls(
            models=tuple(dict.fromkeys(judgement["by"] for judgement in by_models)),
            asks_people=not all(map(is_model_labelled, queries)),
            model_labelled=sum(is_model_labelled(q) and q["answer"] is not None for q in queries),
            without_confidence=sum("said" in r and "confidence" not in r for r in by_models),
        )
