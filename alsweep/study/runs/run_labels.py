"""What a stored run has labelled, who gave each label, and the model that follows from them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from alsweep.composing.frozen import Config, component, source_of
from alsweep.composing.ids import description_of
from alsweep.config.trust import Trust, import_from
from alsweep.config.versions import is_ours
from alsweep.core.corpus import Corpus
from alsweep.core.items import ContentIds, Item
from alsweep.core.needs import uses_gpu
from alsweep.core.query import Answer, Query
from alsweep.core.scheme import Scheme
from alsweep.core.spans import UNKNOWN_TAG
from alsweep.data.file.unlabelled import Reading
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.goals.options import Dataset
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.loop.dataset_run import DatasetRun
from alsweep.loop.journal import answered_items, labels_in
from alsweep.loop.session import Session
from alsweep.saving.placement import Placement
from alsweep.saving.trained import Trained
from alsweep.storage.migrations.identities import identity_in
from alsweep.storage.migrations.outdated import labelled_as_then, texts_only, why_outdated
from alsweep.storage.predictions import read_predictions
from alsweep.storage.records import SCORED_SPLITS, QueryRecord, is_model_labelled
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.storage.store import Text
from alsweep.study.runs.weights import kept_model, weights_of
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware, limited_threads
from alsweep.utils.wording import counted


class RunLabels:
    """A run's labelled items. Only its data source is imported until a model is wanted."""

    def __init__(self, run: RunFolder, placement: Placement, *, trust: bool = False) -> None:
        self.placement = placement
        self.run, self.config, self.history = run, run.config(), run.episodes()
        self._trust = Trust(run.path.resolve().parent, trust)
        self.answered = answered_items(self.history)
        if not self.answered:
            raise InputError(f"{run.id} has no labels yet. Let it finish an episode first.")
        with self._trust.guarding():
            import_from(self.config["import_from"])
            self.corpus, self.items = self._read()
            self.reading = Reading.of(source_of(self.config), self.corpus.task)

    @property
    def inputs(self) -> list[Path]:
        return [Path(path)] if (path := self.config["data"].get("path")) else []

    def exported(self) -> Iterator[dict[str, object]]:
        """In the order of asking. If the journal says who gave a label, each record does."""
        is_signed = any("receipts" in query for query in self.answered)
        for item, query in zip(self.items, self.answered, strict=True):
            who = {"labelled_by": self._labeller(query), "model_labelled": is_model_labelled(query)}
            yield self.corpus.task.record(item) | (who if is_signed else {})

    def all_rows(self) -> Iterator[dict[str, object]]:
        """Every item of the pool. The model labels those that the oracle has not."""
        session, goal = (trained := self.trained()).session, self._goal()
        corpus, scheme = session.context.corpus, Scheme.of(session.context.corpus)
        ids, asked = corpus.ids("pool").tolist(), {query["id"]: query for query in self.answered}
        with limited_threads(trained.config["threads"]):
            said = {answer.query.item: answer.labels or () for answer in session.answers}
            labels = [said.get(id, own) for id, own in zip(ids, session.predict(ids), strict=True)]
            if isinstance(goal, Dataset):
                labels = DatasetRun(session, goal, self.history).labels
            confidences = session.confidence(ids, labels)
        for item, label, confidence in zip(corpus.items, labels, confidences, strict=False):
            text, query = Text.of(item), asked.get(item.id)
            yield {
                "id": item.id,
                "text": text.text,
                "label": scheme.written(text.marks(label, scheme)),
                "labelled_by": self._labeller(query) if query else "model",
                "model_labelled": not query or is_model_labelled(query),
                "confidence": confidence,
            }

    def _goal(self) -> object:
        with self._trust.guarding():
            return component(self.config, "goal")

    def trained(self) -> Trained:
        """The run's last model: from its stored weights, or else refitted with the same seed."""
        run, corpus, config = self.run, self.corpus, self.config
        outdated = why_outdated(run, corpus)
        if not outdated and corpus.fingerprint != config["identity"]["corpus"]:
            raise InputError("The run's corpus changed after it was planned. Restore it.")
        tags = {label for item in self.items for label in item.labels or ()} - {UNKNOWN_TAG}
        if not tags <= set(corpus.labels):  # a word that is now two has gained an I- tag
            corpus = replace(corpus, declared_labels=[*corpus.labels, *tags])
        with self._trust.guarding():
            encoding, learner = (self._unchanged(group) for group in ("encoding", "learner"))
        components, summary = Components(encoding, learner, seed=config["seed"]), run.summary()
        weights = weights_of(run, self.history[-1])
        hardware = self._hardware(components, refits=weights is None)
        with self._trust.guarding():
            placement = Placement(hardware.device, hardware.precision)
            kept = kept_model(weights, self._trust, placement) if weights else None
        stored = {split: read_predictions(run, self.history[-1:], split) for split in SCORED_SPLITS}
        answers = (Answer(Query(corpus.id_of[i.id], 1, 0), i.labels, 0) for i in self.items)
        remarks, last = [], self.history[-1]
        if summary and (dev := summary["outside_budget"].get("dev")):
            remarks.append(f"The run also learnt from {counted(dev, 'labelled dev item')}.")
        if outdated:
            remarks.append(f"None: an earlier alsweep made the run, and {outdated}.")
        return Trained(
            name=f"{run.sweep.resolve().name}/{run.id}",
            session=Session(
                RunContext(components, EncodedCorpus(corpus), run.sweep, hardware), answers
            ),
            config=config,
            reading=self.reading,
            labellers=Counter((self._labeller(q), is_model_labelled(q)) for q in self.answered),
            remarks=remarks,
            scores_then=None if outdated else {"dev": last["dev"], "test": last["test"]},
            predicted_then={split: each[0] for split, each in stored.items() if each},
            kept=kept,
        )

    def _hardware(self, components: Components, *, refits: bool) -> Hardware:
        """The run's own precision. A network that was trained on a CPU is refitted on a CPU."""
        then: Any = self.run.summary() or {"precision": "auto", "model_commits": {}}
        stays = refits and then.get("device") == "cpu" and uses_gpu(components.learner)
        wanted = {"device": "cpu" if stays else "auto", "precision": then["precision"]}
        return components.hardware(**wanted | self.placement.given, commits=then["model_commits"])

    def _read(self) -> tuple[Corpus, list[Item]]:
        """The corpus, and the answered items with the oracle's labels."""
        try:
            return self._read_by(self.config)
        except InputError:
            if (node := texts_only(self.run)) is None:
                raise
            return self._read_by({"data": node})

    def _read_by(self, config: Config) -> tuple[Corpus, list[Item]]:
        corpus = source_of(config).load()
        is_same = corpus.fingerprint == self.config["identity"]["corpus"]
        is_outdated, items = why_outdated(self.run, corpus), []
        for query in self.answered:
            name, labels = query["id"], labels_in(query) or ()
            item = corpus.items[corpus.id_of[name]] if name in corpus.id_of else None
            if item and is_outdated:
                item = labelled_as_then(item, labels, query["length"])
            # If the corpus reads otherwise now, only an id made from the text proves the text.
            elif item and (is_same or name.startswith(ContentIds().next(item.text))):
                fits = item.tokens is None or len(item.tokens) == len(labels)
                item = replace(item, labels=labels) if fits else None
            else:
                item = None
            if item is None:
                raise InputError(
                    f"The corpus changed after the run, and no longer has the item {name} as it "
                    f"was. Restore it; the answers themselves are in {self.run.journal}."
                )
            items.append(item)
        return corpus, items

    def _unchanged(self, group: str) -> Any:
        """The group's component, refused if it has changed. A built-in may have been revised."""
        made, then = component(self.config, group), self.config["identity"]
        now, candidate = description_of(self.config, group, made), then.copy()
        candidate["settings"] = then["settings"] | now.settings
        if not all(map(is_ours, now.classes)):
            candidate["code"] = then["code"] | now.code
        if then not in (
            candidate,
            identity_in(lambda: find_runs(self.run.sweep), candidate, now.classes, self.corpus),
        ):
            raise InputError(
                f"The code or the files of the run's {group} changed after it was planned. "
                "Restore them, or repeat the command to make runs for what is there now."
            )
        return made

    def _labeller(self, query: QueryRecord) -> str:
        oracle = self.config["identity"]["choices"]["oracle"]
        return query["receipts"][-1]["by"] if "receipts" in query else f"oracle={oracle}"
