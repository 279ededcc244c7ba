"""Ask what an earlier run asked, so that another model can learn from its choices."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated

from numpy.random import Generator

from alsweep.config.fields import NotInId
from alsweep.config.identity import NamesItsInputs
from alsweep.core.pool import Pool
from alsweep.core.preflight import Checked, Preflight
from alsweep.core.query import Allowance, Query
from alsweep.storage.records import variant_key
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.strategies.base import ChoosesSizes, NothingLeftToAsk, PicksFirstBatch
from alsweep.utils.errors import InputError


@dataclass(frozen=True)
class Replay(ChoosesSizes, PicksFirstBatch, Checked, NamesItsInputs):
    """Each seed replays the finished run with that seed, its first batch included."""

    source: Annotated[Path, NotInId()]
    of: Annotated[str | None, NotInId()] = None

    def check(self, preflight: Preflight) -> None:
        identity = self._run(preflight.seed).identity()
        if identity["corpus"] != preflight.corpus.fingerprint:
            raise InputError(
                f"The runs in {self.source} used another corpus or split (data="
                f"{identity['choices']['data']}). Give the same data settings as they had."
            )
        first, *later = self._batches(preflight.seed)
        id_of = preflight.corpus.id_of

        def fits(batch: list[tuple[str, float]], allowance: Allowance) -> bool:
            queries = (allowance.query(id_of[name], size) for name, size in batch)
            is_offered = all(size in allowance.sizes for _, size in batch)
            return is_offered and allowance.left(queries) >= 0

        if not fits(first, preflight.first_allowance) or not all(
            fits(batch, preflight.allowance) for batch in later
        ):
            settings = identity["settings"].items()
            budget = " ".join(
                f"{key}={value}" for key, value in settings if key.startswith("budget.")
            )
            raise InputError(
                f"The batches in {self.source} do not fit this budget. "
                f"They were made with budget={identity['choices']['budget']} {budget}."
            )

    def input_names(self) -> dict[str, object]:
        """A name for the source runs that depends neither on the seed nor on their folder."""
        identity = next(iter(self._runs.values())).identity()
        choices = identity["choices"]
        return {"source": f"{choices['strategy']}/{choices['learner']}/{variant_key(identity)[:8]}"}

    def select(self, pool: Pool, allowance: Allowance, rng: Generator) -> list[Query]:
        batches = self._batches(pool.seed)
        if pool.episode >= len(batches):
            raise NothingLeftToAsk
        return [
            allowance.query(pool.features.id_of[name], size) for name, size in batches[pool.episode]
        ]

    def _batches(self, seed: int) -> list[list[tuple[str, float]]]:
        episodes = self._run(seed).episodes()
        if "judged" in episodes[0]:
            raise InputError(
                f"strategy=replay asks for whole items, and the runs in {self.source} asked for "
                "parts of sentences. To train another learner on their labels, use alsweep export."
            )
        return [
            [(query["id"], query["size"]) for query in episode["queries"]] for episode in episodes
        ]

    def _run(self, seed: int) -> RunFolder:
        if seed not in self._runs:
            seeds = ", ".join(map(str, sorted(self._runs)))
            raise InputError(f"{self.source} has no such run for seed={seed}, only for: {seeds}.")
        return self._runs[seed]

    @cached_property
    def _runs(self) -> dict[int, RunFolder]:
        words = set((self.of or "").replace("+", " ").split())
        variants: dict[str, dict[int, RunFolder]] = {}
        for run in find_runs(self.source):
            summary = run.summary()
            if summary and summary["status"] == "finished":
                identity = run.identity()
                names = {*identity["choices"].values(), run.id}
                if words <= names and identity["choices"]["strategy"] != "replay":
                    variants.setdefault(variant_key(identity), {})[identity["seed"]] = run
        if len(variants) == 1:
            return next(iter(variants.values()))
        if not variants:
            wanted = f" with {self.of}" if self.of else ""
            raise InputError(f"strategy.source: {self.source} holds no finished run{wanted}.")
        examples = ", ".join(next(iter(runs.values())).id for runs in variants.values())
        raise InputError(
            f"strategy.source: {self.source} holds {len(variants)} kinds of run ({examples}). "
            "Name one by its options, as in strategy.of=atlas or strategy.of=atlas+lin_crf."
        )
