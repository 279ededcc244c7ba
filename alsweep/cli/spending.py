"""What a plan's runs will pay to chat servers, and have paid."""

import math
from collections.abc import Iterator, Sequence

from alsweep.cli.output import shown
from alsweep.core.needs import Need
from alsweep.core.query import Query
from alsweep.core.wrappers import layers
from alsweep.oracles.abstaining import Reserve
from alsweep.oracles.models.costs import forecast_cost, money, spending_in_words
from alsweep.oracles.models.llm import Llm
from alsweep.study.planning.plan import Plan, PlannedRun
from alsweep.utils.files import digest


def print_estimate(plan: Plan) -> None:
    """A line for each set of runs that share their answers, if no two ask for the same item."""
    sharing: dict[object, list[tuple[Llm, PlannedRun]]] = {}
    for llm, run in _chat_annotators(plan.to_do):
        corpus = run.context.corpus
        key = (corpus.fingerprint, llm.model, digest(llm.prompt_key(corpus)), llm.answers)
        sharing.setdefault(key, []).append((llm, run))
    due: dict[object, float] = {}
    for pairs in sharing.values():
        (llm, first), runs = pairs[0], [run for _, run in pairs]
        forecast = forecast_cost(
            llm,
            first.context.corpus,
            plan.options.folder,
            sizes={size for run in runs for size in run.context.sizes},
            items=sum(map(_items_left, runs)),
            also={query for pair in pairs for query in _outside_the_budget(*pair)},
        )
        due[llm.answers] = due.get(llm.answers, 0) + (forecast.price or 0)
        print(f"{llm.model} at {llm.url}: up to {forecast.in_words(_unit(plan))}.")
    for llm in _one_for_each_cache(plan):
        left = (
            math.inf if llm.cap is None else max(0, llm.cap - llm.cache(plan.options.folder).spent)
        )
        if due.get(llm.answers, 0) > left:
            rest = money(left, _unit(plan))
            print(f"oracle.cap={llm.cap:g} leaves {rest}, so the sweep may stop short.")
    print_spent(plan)


def print_spent(plan: Plan) -> None:
    for llm in _one_for_each_cache(plan):
        cache = llm.cache(plan.options.folder)
        if lines := "\n".join(spending_in_words(cache, _unit(plan))):
            print(f"\n{shown(cache.file)} keeps {lines}")


def _chat_annotators(runs: Sequence[PlannedRun]) -> Iterator[tuple[Llm, PlannedRun]]:
    for run in runs:
        yield from ((x, run) for x in layers(run.context.components.oracle) if isinstance(x, Llm))


def _one_for_each_cache(plan: Plan) -> list[Llm]:
    return list({llm.answers: llm for llm, _ in _chat_annotators(plan.runs)}.values())


def _items_left(run: PlannedRun) -> int:
    """How many more items the run may ask about, if they have the mean length and the smallest
    size.
    """
    context, budget = run.context, run.context.components.budget
    pool, first = context.corpus.ids("pool"), context.first_items
    spent = first * context.allowance.costs(pool).mean()
    later = min((run.episodes - 1) * budget.batch, max(0, budget.left(spent)))
    items = first + later / context.allowance.costs(pool, context.sizes[0]).mean()
    history = [] if run.fresh else run.folder.episodes()
    return max(0, math.ceil(items) - sum(len(episode["queries"]) for episode in history))


def _outside_the_budget(llm: Llm, run: PlannedRun) -> Iterator[Query]:
    """Its test items, and the reserve items on which a strategy learns when it abstains."""
    corpus = run.context.corpus
    yield from (Query(item, 1, 0) for item in llm.test_sample(corpus))
    if run.context.components.needs(Need.NEUTRALITY):
        for size in run.context.allowance.sizes:
            yield from (Query(item, size, 0) for item in Reserve.of(corpus).neutrality)


def _unit(plan: Plan) -> str | None:
    return plan.runs[0].context.components.price.unit
