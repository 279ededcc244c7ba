import numpy as np
import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.study.report.exports import exports
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.verdict import judge
from tests.study.report.sweeps import query, write_run

PRICES = {"price.item": 1.0, "price.unit": "USD"}
MODEL, PERSON = {"by": "m", "is_model": True, "confidence": 0.9, "said": ["pro"]}, {"by": "gold"}
# The prices and the scores after each of three batches, and an item's judgements in each batch.
WAYS = {
    "gold": ([10, 50, 100], [0.4, 0.6, 0.9], [None]),
    "llm": ([0.1, 0.2, 0.3], [0.4, 0.5, 0.55], [[MODEL]]),
    "escalation": ([2, 10, 20], [0.4, 0.6, 0.7], [[MODEL], [MODEL, PERSON]]),
}


def sweep_of(folder, ways=WAYS, seeds=5, settings=PRICES, noise=0.005, ended="pool"):
    rng = np.random.default_rng(0)
    for oracle, (price, scores, signatures) in ways.items():
        batch = [query(receipts=each) if each else query() for each in signatures * 10][:10]
        for seed in range(seeds):
            options = {"price": price, "batches": [batch] * 3, "settings": settings}
            options["summary"] = {"ended": ended}
            write_run(folder, seed, scores + rng.normal(0, noise, 3), oracle=oracle, **options)
    return judge(find_runs(folder), ReportOptions())


def said(judgement):
    return "\n".join(judgement.lines())


def test_each_budget_has_its_best_buy(tmp_path):
    judgement = sweep_of(tmp_path)
    (market,) = judgement.findings[0].markets
    assert [
        (each.span[0], each.variant.factors["oracle"], round(each.difference.mean, 2))
        for each in market.best_buys
    ] == [
        (2, "llm", pytest.approx(0.15, abs=0.011)),
        (5, "llm", pytest.approx(0.075, abs=0.011)),
        (10, "escalation", pytest.approx(0.05, abs=0.011)),
        (20, "escalation", pytest.approx(0.15, abs=0.011)),
        (50, "escalation", pytest.approx(0.1, abs=0.011)),
        (100, "gold", pytest.approx(0.2, abs=0.011)),
    ]
    text = said(judgement)
    assert "oracle=llm is the only one that can start for less than 2 USD." in text
    assert "oracle=llm is the best buy for 2 to 5 USD. For 5 USD it leads oracle=escalation" in text
    assert "oracle=escalation is the best buy for 10 to 50 USD." in text
    assert "oracle=gold is the best buy for 100 USD: it leads oracle=escalation by" in text
    assert "model-labelled: 50% for oracle=escalation and 100% for oracle=llm." in text


def test_nothing_is_a_better_buy_than_a_rival_that_was_cut_short(tmp_path):
    text = said(sweep_of(tmp_path, ended="episodes"))
    assert "oracle=llm is the best buy for 2 to 5 USD." in text  # more would only add to its lead
    assert "oracle=gold is ahead, though a rival was cut short, for 100 USD: it leads" in text
    assert text.count("best buy") == 1
    assert "runs ended for oracle=escalation at 20 USD and oracle=llm at 0.3 USD" in text


def test_the_export_leaves_out_who_cannot_pay_for_a_first_batch(tmp_path):
    header, rows = exports(sweep_of(tmp_path))["prices"]
    records = [dict(zip(header, row, strict=True)) for row in rows]
    at_five = {each["variant"]: each["verdict"] for each in records if each["budget"] == 5}
    assert at_five == {"oracle=llm": "better", "oracle=escalation": None}
    assert {each["axis"] for each in records} == {"price"}


@pytest.mark.parametrize("options", [{"seeds": 1}, {"noise": 0.4}])
def test_a_lead_within_the_noise_is_no_best_buy(options, tmp_path):
    text = said(sweep_of(tmp_path, **options))
    assert "is ahead, but not clearly" in text
    assert "best buy" not in text


def test_a_model_that_costs_nothing_competes(tmp_path):
    ways = {"gold": WAYS["gold"], "llm": ([0, 0, 0], *WAYS["llm"][1:])}
    assert "oracle=llm is the best buy for 10 to 20 USD." in said(sweep_of(tmp_path, ways))


def test_people_without_a_price_are_not_taken_to_work_for_nothing(tmp_path):
    judgement = sweep_of(tmp_path, settings={})
    assert not judgement.findings[0].markets
    assert "say what people charge" in said(judgement)


def test_each_price_of_people_is_a_market_of_its_own(tmp_path):
    sweep_of(tmp_path)
    markets = sweep_of(tmp_path, settings=PRICES | {"price.item": 2.0}).findings[0].markets
    assert [{v.factors["price.item"] for v in m.variants} for m in markets] == [{"1"}, {"2"}]


def test_a_threshold_without_confidences_is_reported(tmp_path):
    blind = {"by": "m", "is_model": True, "said": ["pro"]}
    ways = {"escalation": (*WAYS["escalation"][:2], [[blind]])}
    text = said(sweep_of(tmp_path, ways, settings={"oracle.threshold": 0.8}))
    assert "some answers came without a confidence" in text
