"""oracle=llm from the command line, with real processes."""

import re
import shutil
from pathlib import Path

import pytest

from alsweep.storage.run_folder import find_runs
from tests.helpers import DOCUMENTS, plan, start, wait_for
from tests.oracles.models.server import TOKENS_IN, error

KEY = "sk-test-0123456789abcdef"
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
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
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
