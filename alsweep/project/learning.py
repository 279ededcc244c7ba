"""A project's session: it learns from the store's answers, and queues what to ask next."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np

from alsweep.channels.review import set_models_doubts
from alsweep.core.judgements import Judgement
from alsweep.core.query import Answer, Query
from alsweep.core.wrappers import in_role, layers
from alsweep.encodings.base import commits_of
from alsweep.encodings.corpus import EncodedCorpus
from alsweep.launchers.encoding import ToEncode, encode_with
from alsweep.loop.context import RunContext
from alsweep.loop.session import Session
from alsweep.oracles.human import Human
from alsweep.project.corpus import StoredCorpus
from alsweep.project.settings import Setup
from alsweep.stops.rules import Evidence, Never
from alsweep.storage.history import Draw, Entry
from alsweep.storage.records import Ending
from alsweep.storage.requests import Request, Requests
from alsweep.storage.store import Store
from alsweep.strategies.audit import Audit
from alsweep.strategies.base import NothingLeftToAsk
from alsweep.strategies.random import Random
from alsweep.utils.errors import InputError
from alsweep.utils.files import digest

LIKELIEST = 9  # labels in a hint
_AUDIT = "it decides which items the estimate rests on"


class Learning:
    """It holds for one state of the texts, the labels and the settings; see `is_current`.

    Making it checks the settings against the corpus. Nothing is encoded until it is needed.
    """

    def __init__(self, store: Store, setup: Setup, *, asks: bool = True) -> None:
        self.store, self.requests, self._basis = store, Requests(store), store.version[1:]
        self.stored, self._setup = StoredCorpus.of(store), setup
        self.config, self._context = setup.configured(EncodedCorpus(self.stored.corpus), asks=asks)
        self._fitted_up_to = -1  # the history's last entry at the last fit

    @property
    def is_current(self) -> bool:
        return self._basis == self.store.version[1:]

    @cached_property
    def context(self) -> RunContext:
        """A project keeps the commits of the models that it began with."""
        settings = self.config["device"], self.config["precision"], self.store.fact("commits", {})
        context = replace(self._context, hardware=self._context.components.hardware(*settings))
        return context.as_encoded() if self.config["precision"] == "auto" else context

    @cached_property
    def session(self) -> Session:
        return Session(self.context)

    def record_settings(self) -> None:
        """What the store needs of them to hand items out, and to say how things stand."""
        store, components = self.store, self._context.components
        budget = {
            "total": components.budget.total,
            "unit": getattr(components.budget, "unit", "cost"),
        }
        fixed = {
            "seed": (store.fact("seed"), components.seed, _AUDIT),
            "strategy.audit": (
                store.fact("audit") or None,
                self.config["strategy"]["audit"],
                _AUDIT,
            ),
            "budget": (
                store.fact("budget", budget)["unit"],
                budget["unit"],
                "what was spent is counted in its unit",
            ),
        }
        for key, (old, new, reason) in fixed.items() if store.fact("budget") else ():
            if old != new:
                raise InputError(
                    f"A project cannot change its {key}, since {reason}. "
                    "Export its labels, and start a new project with them."
                )
        store.set_fact("audit", self.config["strategy"]["audit"])
        store.set_fact("budget", budget | {"batch": components.budget.batch})
        store.set_fact("price", asdict(components.price))
        people = in_role(components.oracle, Human)
        handing_out = {
            "suggestions": bool(people and people.suggestions),
            "overlap": people.overlap if people else 0.0,
            # Whether a choice is paid for or counted, so that none may be replaced or made up.
            "in_batches": components.budget.episodes is not None
            or bool(people and people is not components.oracle),
        }
        store.set_fact("handing_out", handing_out)

    def fetch(self) -> None:
        """Download the models that it reads with, unless they are here."""
        for pretrained in self._context.components.pretrained_of_fit:
            pretrained.download()

    def prepare(self) -> None:
        """Encode the texts, unless the cache has them."""
        components, corpus = self._context.components, self._context.encoded_corpus
        if self._setup.has_launcher and components.reads_encoding:
            settings = (
                self.config["device"],
                self.config["precision"],
                self.store.fact("commits", {}),
            )
            work = ToEncode(components.encoding, corpus.texts, corpus.pool, *settings)
            if not work.cached_precision():
                encode_with(self._setup.launcher, work, self._setup.folder / "jobs")
                vars(self).pop("context", None)  # the cluster may have chosen another precision
        context = self.context
        context.prepare()
        commits = commits_of(context.components.pretrained, context.hardware)
        self.store.set_fact("commits", {**context.hardware.commits, **commits})

    def refit(self) -> None:
        """On all answers so far, unless the model has those already."""
        history = self.store.history
        if self._fitted_up_to != (last := history.last):
            self._catch_up()
            self.session.refit()
            self._fitted_up_to = last

    def assess(self) -> None:
        from alsweep.project.assessment import Assessor

        self.refit()
        assessment, doubts = Assessor(self.store, self.stored, self.session).assess()
        if assessment.assessed_at:
            scores = self.context.scores(self.session.model).items()
            assessment = replace(assessment, scores={split: of for split, of in scores if of})
        with self.store.transaction():
            if self.is_current:
                self.store.set_fact("assessment", asdict(assessment))
                set_models_doubts(self.store, doubts)

    def choose(self, *, only_people: bool = False, batches: int = 1, helps: bool = False) -> None:
        """Queue the next batch for people, in place of what an older model chose.

        Whatever the oracle answers by itself is stored on the way. If people get nothing, the
        fact `ending` says why. With `only_people`, an oracle without people is passed over.
        `helps` says that people will see the model's likeliest labels.
        """
        store, oracle = self.store, self.context.components.oracle
        people = in_role(oracle, Human)
        is_direct = oracle is people or (only_people and not people)
        while True:
            self.refit()
            queries = self._next_queries(batches)
            if isinstance(queries, str):
                with store.transaction():
                    store.set_fact("ending", queries)
                    self.requests.drop_waiting()
                return
            hints, answers = self._hints(queries), list[Answer]()
            deferred = {query.item for query in queries}
            if not is_direct:
                desk = replace(self.context.desk, deferred=(deferred := set()))
                answers = self.session.consult(queries, store.fact("episodes", 0), desk)
            with store.transaction():
                if not self.is_current:  # the labels were changed meanwhile
                    return
                draws, overlap = self._draws(queries, helps), people.overlap if people else 0
                self._store_batch(queries, draws, hints, answers, deferred, overlap)
            if deferred:
                return

    def _catch_up(self) -> None:
        answers, session = self.stored.answers(self.store.history), self.session
        session.withdraw({a.query.item for a in session.answers} - {a.query.item for a in answers})
        session.tell(answers)

    def _next_queries(self, batches: int) -> list[Query] | Ending:
        context, episode = self.context, self.store.fact("episodes", 0)
        if (limit := context.components.budget.episodes) is not None and episode >= limit:
            return "episodes"
        if self._should_stop():
            return "stop"
        kept = [r for r in self.requests.unanswered() if r.is_firm or r.handout is not None]
        promised = sum(r.cost for r in kept if r.handout is None and r.draw != "again")
        pending = [self.stored.id_of[request.item] for request in kept]
        try:
            queries = self.session.ask(episode, self.requests.left() - promised, pending, batches)
        except NothingLeftToAsk:
            return "strategy"
        if queries:
            return queries
        left = np.setdiff1d(self.session.unasked.ids, np.array(pending, np.int64))
        return "total" if context.can_ask(left) else "pool"

    def _should_stop(self) -> bool:
        """The rule compares models that are a batch apart, however often they are fitted."""
        context, store, answers = self.context, self.store, self.session.answers
        if isinstance(rule := context.components.stop, Never) or not answers:
            return False
        fresh: Any = {"rule": digest(self.config["stop"]), "records": [], "answers": 0, "spent": 0}
        judged = state if (state := store.fact("stop", fresh))["rule"] == fresh["rule"] else fresh
        is_due = not self.requests.unanswered() or (
            store.history.spent - judged["spent"] >= context.components.budget.batch
        )
        if is_due and len(answers) > judged["answers"]:
            earlier = sorted(answers, key=lambda answer: answer.episode)[: judged["answers"]]
            model, previous = self.session.model, context.fit(context.examples(earlier))
            evidence = Evidence(
                model,
                previous if earlier else None,
                self.session.unasked,
                context.scores(model)["dev"],
                judged["records"],
            )
            records = [*judged["records"], *filter(None, [rule.judge(evidence)])]
            judged |= {"records": records, "answers": len(answers), "spent": store.history.spent}
            store.set_fact("stop", judged)
        return bool(judged["records"] and judged["records"][-1]["met"])

    def _hints(self, queries: Sequence[Query]) -> dict[int, dict[str, Any]]:
        """By id, the model's label and the labels that it finds likeliest."""
        if not any(answer.labels is not None for answer in self.session.answers):
            return {}
        ids, corpus = [query.item for query in queries], self.stored.corpus
        suggested = zip(ids, self.session.predict(ids), strict=True)
        hints: dict[int, dict[str, Any]] = {
            i: {"label": self.stored.marks(i, of)} for i, of in suggested
        }
        if not corpus.task.labels_words:
            order = np.argsort(-self.session.model.probabilities(self.context.inputs(ids)))
            for id, places in zip(ids, order[:, :LIKELIEST], strict=True):
                hints[id]["likeliest"] = [corpus.labels[place] for place in places]
        return hints

    def _store_batch(
        self,
        queries: Sequence[Query],
        draws: dict[int, Draw],
        hints: dict[int, dict[str, Any]],
        answers: Sequence[Answer],
        deferred: set[int],
        overlap: float,
    ) -> None:
        store, answered_meanwhile = self.store, self.store.history.answers
        self.requests.drop_waiting()
        entries = [e for a in answers for e in self._entries(a, a.query.item in deferred)]
        hints |= {
            self.stored.id_of[entry.item]: {"label": entry.marks}
            for entry in entries
            if entry.role == "suggestion"
        }
        simulated = {entry.item for entry in entries if entry.role == "annotator"}
        # A batch that was paid for, or that counts towards budget.episodes, is not chosen again.
        is_firm = bool(answers) or self.context.components.budget.episodes is not None
        requests = [
            Request(
                item, draws[query.item], query.cost, is_firm=is_firm, hint=hints.get(query.item)
            )
            for query in queries
            if (item := int(self.stored.items[query.item])) in simulated
            or (query.item in deferred and item not in answered_meanwhile)
        ]
        self.requests.add((r for r in requests if r.item not in simulated), overlap)
        self.requests.add(answered := [r for r in requests if r.item in simulated])
        self.requests.hand_out(answered)
        for entry in entries:
            store.record(replace(entry, draw=draws[self.stored.id_of[entry.item]]))
        store.set_fact("episodes", store.fact("episodes", 0) + 1)
        store.set_fact("ending", None)

    def _draws(self, queries: Sequence[Query], helps: bool) -> dict[int, Draw]:
        """Random sampling gives a fair sample only as long as nothing else has picked items."""
        components, history = self.context.components, self.store.history
        picker = components.strategy if self.session.answers else components.warm_start
        picker = picker.inner if isinstance(picker, Audit) else picker
        is_helped = helps or self.store.fact("handing_out")["suggestions"]
        is_fair = (
            type(picker) is Random
            and len(list(layers(components.oracle))) == 1
            and not (is_helped and self.session.answers)
            and all(entries[0].draw == "random" for entries in history.entries.values())
            and not self.store.value(
                "SELECT 1 FROM requests WHERE draw != 'random' AND handout NOT NULL"
            )
        )
        is_audit = self.context.is_audit
        return {q.item: "random" if is_fair or is_audit[q.item] else "strategy" for q in queries}

    def _entries(self, answer: Answer, is_deferred: bool) -> Iterator[Entry]:
        """One for each judgement. Only the last gave the label, unless people are still to."""
        query, item = answer.query, int(self.stored.items[answer.query.item])
        unsigned = Judgement(
            self.config["identity"]["choices"]["oracle"], votes=self.context.components.votes
        )
        judgements = list(answer.judgements[: -1 if is_deferred else None])
        judgements = judgements or [unsigned] * (not is_deferred)
        for judgement in judgements:
            is_last = judgement is judgements[-1] and not is_deferred
            said = answer.labels if is_last else judgement.said
            usual = asdict(Judgement(judgement.by, judgement.is_model, said=judgement.said))
            details = {
                key: value for key, value in asdict(judgement).items() if value != usual[key]
            }
            yield Entry(
                item,
                None if said is None else self.stored.marks(query.item, said),
                judgement.by,
                ("model" if judgement.is_model else "annotator") if is_last else "suggestion",
                "oracle",
                details=details | ({"size": query.size} if query.size != 1 else {}),
                cost=query.cost,
            )
