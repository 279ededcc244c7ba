"""oracle=llm from the command line, with real processes."""

import re
import shutil
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.utils.errors import InputError
from alsweep.utils.wording import amount
from tests.helpers import DOCUMENTS, plan, start, wait_for, write
from tests.oracles.models.server import KEY, TOKENS_IN, completion, error

SWEEP = Path("multirun/default")


@pytest.fixture
def llm(server, here):
    settings = f"{DOCUMENTS} full_data=false oracle=llm oracle.url={server.url} oracle.model=m"
    server.knows(plan(settings).runs[0].context.corpus)
    return settings


def courses(sweep):
    return {
        (run.identity()["seed"], run.identity()["choices"]["strategy"]): [
            ([(query["id"], query["answer"]) for query in line["queries"]], line["test"])
            for line in run.episodes()
        ]
        for run in find_runs(sweep)
    }


def test_the_plan_estimates_tokens_and_price_and_sends_nothing(llm, server, cli):
    def estimate(more):
        printed = cli(f"plan {priced} {more}")
        figures = re.search(
            r"up to (.+) new.*about (.+) tokens sent and (.+) rec.*about (.+) USD", printed
        )
        return printed, *(float(figure.replace(",", "")) for figure in figures.groups())

    priced = f"{llm} oracle.price_in=1000 oracle.price_out=5000 price.unit=USD"
    printed, items, sent, received, price = estimate("seed=0,1 oracle.cap=2")
    assert items == 120 and price == pytest.approx((sent + 5 * received) / 1000, rel=0.01)
    assert "leaves 2 USD, so the sweep may stop short" in printed
    assert not server.requests and not SWEEP.exists()

    context = plan(llm).runs[0].context
    queries = context.first_allowance.fill(context.corpus.ids("pool"))
    context.components.oracle.answer(queries, context.desk)
    _, items, sent, *_ = estimate("seed=0-3")
    assert items == context.corpus.sizes["pool"] - len(server.requests)
    assert sent == pytest.approx(items * TOKENS_IN, rel=0.05)


@pytest.mark.parametrize(
    "oracle",
    ["", "oracle=noisy oracle.inner=llm", "oracle=escalation oracle.first=noisy oracle.second=llm"],
)
def test_a_run_without_a_limit_is_refused_with_the_price_of_the_pool(oracle, llm, server):
    endless = f"{llm} {oracle} budget.episodes=null oracle.price_item=0.5 price.unit=USD"
    pool = plan(llm).runs[0].context.corpus.sizes["pool"]
    with pytest.raises(InputError, match=f"{pool} new items.*about {amount(pool / 2)} USD"):
        plan(endless)
    for limit in ("budget.total=50", "budget.episodes=2", "oracle.cap=5"):
        assert plan(f"{endless} {limit}").runs
    assert not server.requests


def test_a_project_without_a_limit_is_refused(server, cli, here):
    write("texts.txt", "\n".join(f"text {n}" for n in range(40)))
    model = f"oracle=llm oracle.url={server.url} oracle.model=m"
    printed = cli(f"project new p data.path=texts.txt data.labels=[a,b] {model}", status=2)
    assert "40 new items" in printed and "budget.total" in printed
    assert not server.requests and not (here / "p").exists()


def test_cut_replies_fail_the_command_and_a_repeat_goes_on(llm, server, cli):
    server.fault = lambda *_: completion("", finish_reason="length")
    assert "cut off at max_tokens" in cli(llm, status=1)
    assert len(server.asked) < 10
    server.fault = lambda *_: None
    cli(llm)
    (run,) = find_runs(SWEEP)
    assert [line["abstained"] for line in run.episodes()] == [0, 0, 0]


def test_the_plan_counts_what_a_strategy_asks_outside_the_budget(llm, cli):
    prefixes = f"{llm} budget=prefix budget.episodes=1 data.reserve=0.4"

    def items(strategy):
        return int(re.search(r"up to (\d+) new", cli(f"plan {prefixes} strategy={strategy}"))[1])

    reserve = plan(prefixes).runs[0].context.corpus.sizes["reserve"]
    assert items("subinstance_greedy") - items("random") == pytest.approx(5 * reserve / 4, abs=10)


@pytest.mark.slow
def test_workers_a_kill_a_cap_and_a_fresh_start_pay_for_each_answer_once(
    llm, server, cli, here, monkeypatch
):
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    grid = "strategy=random,margin seed=0,1 launcher.workers=2 -m"
    command = f"{llm} oracle.price_item=1 oracle.parallel=3 {grid}"
    hung = []

    def hang_midway(text, tries):
        if len(server.requests) > 30:
            hung.append(text)
            server.hang()

    server.fault = hang_midway
    with start(command) as process:
        wait_for(lambda: server.at_once == len(hung) == 3)
        process.kill()
    wait_for(lambda: not any(run.is_locked() for run in find_runs(SWEEP)))
    server.fault = lambda *_: None

    printed = cli(f"{command} oracle.cap=50")
    assert "is waiting: The next request could pass oracle.cap=50" in printed
    assert "keeps 50 requests" in printed and "at a price of 50." in printed
    assert len(server.requests) == 50 + len(hung)

    assert "4 finished" in cli(f"{command} oracle.cap=1000")
    assert {text for text, count in server.asked.items() if count > 1} == set(hung)
    sent = len(server.requests)
    shutil.rmtree(here / "cache", ignore_errors=True)
    assert "4 finished" in cli(f"{command} fresh=true launcher.workers=1")
    assert len(server.requests) == sent

    cli(f"{DOCUMENTS} full_data=false name=gold {grid} launcher.workers=1")
    assert courses(SWEEP) == courses(SWEEP.with_name("gold"))


@pytest.mark.slow
def test_a_wrong_key_fails_all_runs_at_once_and_no_key_is_stored(
    llm, server, cli, here, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    llm += " oracle.key_variable=MY_KEY"
    command = f"{llm} tracking.enabled=true hydra.verbose=true oracle.parallel=1 launcher.workers=1"
    server.fault = lambda *_: error(401, f"Incorrect API key provided: {KEY}")
    printed = cli(f"{command} oracle=llm,gold seed=0-2 -m", status=1)
    assert len(server.requests) == 1
    assert "3 failed, 3 finished" in printed and "(like 2 other runs) failed: The chat" in printed

    server.fault = lambda text, tries: (
        error(429, f"Slow down, {KEY}") if not server.asked.total() % 40 else None
    )
    printed += cli(command)
    assert server.keys == {f"Bearer {KEY}"}
    files = {file.name: file for file in here.rglob("*") if file.is_file()}
    assert {"mlflow.db", "run.log", "llm.jsonl"} <= files.keys()
    stored = b"".join(file.read_bytes() for file in here.rglob("*") if file.is_file())
    assert b"Slow down, [key]" in stored
    assert KEY.encode() not in stored + printed.encode()
