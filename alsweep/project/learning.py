"""A project's session: it learns from the store's answers, and queues what to ask next."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from alsweep.channels.review import set_models_doubts
from alsweep.composing.compatibility import require_partial_learner
from alsweep.core.model import LabelFrequencies
from alsweep.core.parts import gaps_in, touches
from alsweep.core.query import Answer, Judgement, Query, known_labels
from alsweep.core.wrappers import in_role, layers
from alsweep.encodings.base import commits_of
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.goals.next_step import Step
from alsweep.goals.options import Dataset
from alsweep.launchers.encoding import ToEncode, encode_with
from alsweep.loop.context import RunContext
from alsweep.loop.dataset_run import ask_people
from alsweep.loop.session import Session
from alsweep.oracles.escalation import people_in
from alsweep.oracles.human import Human
from alsweep.project.dataset import progress_in, store_check
from alsweep.project.finishing import finishing_of, work_left
from alsweep.project.settings import Setup
from alsweep.project.stored_corpus import StoredCorpus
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

LIKELIEST = 9  # labels in a hint, and keys on the screen
AUDIT_WITH_A_GOAL, FINISHING_AT_ONCE = 100, 500  # items
_MOST_LAG = 0.1  # the share of the answers that the model behind a hint may lack
_AUDIT = "it decides which items the estimate rests on"


class Learning:
    """It holds for one state of the texts, the labels and the settings; see `is_current`.

    Making it checks the settings against the corpus. Nothing is encoded until it is needed.
    """

    def __init__(self, store: Store, setup: Setup, *, asks: bool = True) -> None:
        self.store, self.requests, self._basis = store, Requests(store), store.version[1:]
        self.stored, self._setup = StoredCorpus.of(store), setup
        self.config, self._context = setup.configured(EncodedCorpus(self.stored.corpus), asks=asks)
        self._end_audit_early()
        if any(gaps_in(answer.marks) for answer in list(store.history.answers.values())):
            learner = self._context.components.learner
            require_partial_learner(learner, self.config["identity"]["choices"]["learner"])
        self._fitted_up_to = -1  # the history's last entry at the last fit
        self._told_up_to = -1  # and that the session knows of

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
        budget["batch"] = components.budget.batch
        if components.asks_for_parts:
            budget |= {"in_parts": True, "reading": components.budget.reading}
        else:
            self.requests.drop_parts()
        store.set_fact("budget", budget)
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
        store.set_fact("audit_ends_at", self._audit_ends_at)
        goal = asdict(components.goal) if isinstance(components.goal, Dataset) else None
        if goal != store.fact("goal"):
            store.set_fact("goal", goal)
            store.set_fact("goal_forecast", None)

    def _end_audit_early(self) -> None:
        """Random items hardly help to finish a corpus, so that goal draws only enough for a rough
        estimate. It cannot resume later, since the strategy will have picked over the others.
        """
        store, components = self.store, self._context.components
        self._audit_ends_at = store.fact("audit_ends_at")
        if self._audit_ends_at is None and isinstance(components.goal, Dataset):
            drawn = "SELECT max(random_key) FROM requests JOIN items USING (item) WHERE draw = ?"
            enough = AUDIT_WITH_A_GOAL / self.stored.corpus.sizes["pool"]
            self._audit_ends_at = max(enough, (store.value(drawn, "random") or 0) + 1e-12)
        if self._audit_ends_at is not None and isinstance(components.strategy, Audit):
            audit = replace(components.strategy, last_key=self._audit_ends_at)
            self._context = replace(self._context, components=replace(components, strategy=audit))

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
        """Fit on all answers so far, unless the model has those already."""
        history = self.store.history
        if self._fitted_up_to != (last := history.last):
            self._catch_up()
            self.session.refit()
            self._fitted_up_to = last

    @property
    def _only_hints_need_a_fit(self) -> bool:
        """Whether a refit can wait: an audited strategy fits its own model, and hints may lag."""
        components, history = self.context.components, self.store.history
        is_recent = history.last - self._fitted_up_to < _MOST_LAG * len(self.session.answers)
        is_unused = isinstance(components.stop, Never) and not isinstance(components.goal, Dataset)
        return is_recent and is_unused and isinstance(components.strategy, Audit)

    def assess(self) -> None:
        from alsweep.project.assessment import Assessor

        self.refit()
        assessment, doubts = Assessor(self.store, self.stored, self.session).assess()
        if assessment.assessed_at:
            scores = self.context.scores(self.session.model).items()
            assessment = replace(assessment, scores={split: of for split, of in scores if of})
        progress = progress_in(self.store)
        forecast = progress and work_left(finishing_of(progress, self.stored, self.session))
        with self.store.transaction():
            if self.is_current:
                self.store.set_fact("assessment", asdict(assessment))
                self.store.set_fact("goal_forecast", forecast)
                set_models_doubts(self.store, doubts)

    def choose(
        self, *, only_people: bool = False, batches: int = 1, on_screen: bool = False
    ) -> None:
        """Queue the next batch for people, in place of what an older model chose.

        Whatever the oracle answers by itself is stored on the way. If people get nothing, the
        fact `ending` says why. With `only_people`, an oracle without people is passed over.
        `on_screen`, people are waiting, and see the likeliest labels first if there are many.
        """
        store, oracle = self.store, self.context.components.oracle
        people = in_role(oracle, Human)
        is_direct = oracle is people or (only_people and not people)
        while True:
            if on_screen and is_direct and self._only_hints_need_a_fit:
                self._catch_up()
            else:
                self.refit()
            picks = cache(partial(self._strategys_picks, batches))
            step = self._goals_step(picks)
            queries = step if isinstance(step, str) else self._queries_of(step) if step else picks()
            if isinstance(queries, str):
                with store.transaction():
                    store.set_fact("ending", queries)
                    self.requests.close_all() if queries == "goal" else self.requests.drop_waiting()
                return
            assert not isinstance(step, str)
            hints, answers = self._hints(queries), list[Answer]()
            deferred, episode = {query.item for query in queries}, store.fact("episodes", 0)
            if step and not is_direct and in_role(people_in(oracle), Human) is None:
                items, deferred = [query.item for query in queries], set()
                answers = ask_people(self.session, items, episode, math.inf)
            elif not (step or is_direct):
                desk = replace(self.context.desk, deferred=(deferred := set()))
                answers = self.session.consult(queries, episode, desk)
            draws = self._draws(queries, on_screen and len(store.scheme.names) > LIKELIEST, step)
            with store.transaction():
                if not self.is_current:  # the labels were changed meanwhile
                    return
                if step and step.check:
                    store_check(store, step.check)
                overlap = people.overlap if people else 0
                self._store_batch(queries, draws, hints, answers, deferred, overlap)
            if deferred:
                return

    def _goals_step(self, picks: Callable[[], list[Query] | Ending]) -> Step | Ending | None:
        """What the goal asks next, or why nothing is asked. None if the strategy is to choose."""
        progress = progress_in(self.store)
        if progress and progress.is_met:
            return "goal"
        if ending := self._limit_reached():
            return ending
        if not (progress and any(answer.labels is not None for answer in self.session.answers)):
            return None
        if progress.is_out_of_reach:
            return "skips"

        def items() -> list[int]:
            queries = [] if isinstance(found := picks(), str) else found
            return self.stored.items[[query.item for query in queries]].tolist()

        finishing = finishing_of(progress, self.stored, self.session)
        step = finishing.step(items)
        if step.check and self.requests.waiting():  # so that none goes out with a hint meanwhile
            self.requests.drop_waiting()
            finishing = finishing_of(progress_in(self.store) or progress, self.stored, self.session)
            step = finishing.step(list)
        return step if step.items else None

    def _queries_of(self, step: Step) -> list[Query] | Ending:
        """A sample goes out whole, since its order means nothing."""
        pending, left = self._pending()
        ids = [id for id in map(self.stored.id_of.__getitem__, step.items) if id not in pending]
        queries = replace(self.context.allowance, total=left).fill(ids)
        queries = queries if step.is_sample else queries[:FINISHING_AT_ONCE]
        return queries or ("total" if ids else "pool")

    def _catch_up(self) -> None:
        history, session = self.store.history, self.session
        answers, self._told_up_to = self.stored.answers(history), history.last
        session.withdraw({answer.query.item for answer in session.answers})
        session.tell(answers)

    def _limit_reached(self) -> Ending | None:
        limit = self.context.components.budget.episodes
        if limit is not None and self.store.fact("episodes", 0) >= limit:
            return "episodes"
        return "stop" if self._should_stop() else None

    def _pending(self) -> tuple[set[int], float]:
        """The ids that a new choice leaves as they are, and what is left of the budget."""
        kept = [r for r in self.requests.unanswered() if r.is_firm or r.handout is not None]
        promised = sum(r.cost for r in kept if r.handout is None and r.draw != "again")
        return {self.stored.id_of[r.item] for r in kept}, self.requests.left() - promised

    def _strategys_picks(self, batches: int) -> list[Query] | Ending:
        context, (pending, left) = self.context, self._pending()
        try:
            queries = self.session.ask(self.store.fact("episodes", 0), left, pending, batches)
        except NothingLeftToAsk:
            return "strategy"
        if queries:
            return queries
        others = np.setdiff1d(self.session.unasked.ids, np.fromiter(pending, np.int64))
        return "total" if context.can_ask(others) else "pool"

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
        if isinstance(self.session.model, LabelFrequencies):  # it has not read any text
            return {}
        ids, corpus = [query.item for query in queries], self.stored.corpus
        suggested = zip(ids, self.session.predict(ids), strict=True)
        hints: dict[int, dict[str, Any]] = {
            i: {"label": self.stored.marks(i, of)} for i, of in suggested
        }
        for query in queries:
            if part := self.stored.part(query):
                spans = hints[query.item]["label"]
                hints[query.item]["label"] = tuple(span for span in spans if touches(span, [part]))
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
        store, history, since = self.store, self.store.history, self._told_up_to
        answered_meanwhile = {i for i in history.answers if history.entries[i][-1].number > since}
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
        answered_as = {answer.query.item: answer.query for answer in answers}  # perhaps wider
        requests = [
            Request(
                item,
                draws[query.item],
                query.cost,
                is_firm=is_firm,
                since=since,
                hint=hints.get(query.item),
                part=self.stored.part(query),
            )
            for query in (answered_as.get(query.item, query) for query in queries)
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

    def _draws(self, queries: Sequence[Query], helps: bool, step: Step | None) -> dict[int, Draw]:
        """Random sampling gives a fair sample only as long as nothing else has picked items."""
        if step:
            return {query.item: "check" if step.is_sample else "finish" for query in queries}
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
        """An entry for each judgement. The last gives the label, unless people still will."""
        query, item = answer.query, int(self.stored.items[answer.query.item])
        unsigned = Judgement(
            self.config["identity"]["choices"]["oracle"], votes=self.context.components.votes
        )
        judgements = list(answer.judgements[: -1 if is_deferred else None])
        judgements = judgements or [unsigned] * (not is_deferred)
        for judgement in judgements:
            is_last = judgement is judgements[-1] and not is_deferred
            said = answer.labels if is_last else judgement.said
            if said is not None and query.is_part:
                lengths = self.stored.corpus.texts.lengths
                said = known_labels([replace(answer, labels=said)], lengths)[query.item]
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
                part=self.stored.part(query),
            )
