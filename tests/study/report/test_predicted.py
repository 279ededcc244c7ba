import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import alsweep
from alsweep.core.tasks import TASKS
from alsweep.storage.predictions import HeldOut, read_predictions, store_predictions
from alsweep.storage.run_folder import find_runs
from alsweep.study.report.variants import read_results
from alsweep.utils.arrays import bounds_of
from tests.study.report.sweeps import findings_of, query, verdict_of, write_predicted, write_run

BIO = ("B-X", "B-Y", "I-X", "I-Y", "O")


@pytest.mark.parametrize(
    ("task", "labels"),
    [("classification", "abc"), ("multilabel", "abc"), ("tagging", "abc"), ("tagging", BIO)],
)
@given(st.integers(0, 999))
def test_leaving_out_an_item_equals_scoring_the_others(task, labels, seed):
    rng, task = np.random.default_rng(seed), TASKS[task]
    lengths = rng.integers(1, 5 if task.labels_words else 2, 5)
    gold, predicted = (
        [
            rng.integers(len(labels), size=n) if task.one_label else rng.integers(2, size=(1, 3))
            for n in lengths
        ]
        for _ in range(2)
    )
    scorer = task.scorer(tuple(labels))

    def joined(places):
        held_out = HeldOut(
            [], np.concatenate([gold[i] for i in places]), bounds_of(lengths[places])
        )
        return held_out, np.concatenate([predicted[i] for i in places])

    for metric in (*scorer.metrics, f"f1:{scorer.kinds[1]}"):
        plain = [
            scorer.score(metric, scorer.tally(*joined(np.delete(range(5), i)))) for i in range(5)
        ]
        assert scorer.without_each_item(metric, *joined(np.arange(5))) == pytest.approx(plain)


def test_for_accuracy_the_variance_is_that_of_a_two_way_analysis(tmp_path):
    rng, seeds, items = np.random.default_rng(0), 6, 80
    right = rng.random((2, seeds, items)) < rng.random((2, 1, items))
    for learner, of_variant in zip("ab", right, strict=True):
        for seed, row in enumerate(of_variant):
            write_predicted(tmp_path, seed, np.zeros(items, int), [1 - row], learner=learner)
    (comparison,) = findings_of(tmp_path, baseline="learner=b", metric="accuracy").comparisons

    table = 1.0 * right[0] - right[1]
    residuals = table - table.mean(0) - table.mean(1, keepdims=True) + table.mean()
    shared = (residuals**2).sum() / (seeds - 1) / (items - 1) / table.size
    of_items = table.mean(0).var(ddof=1) / items - shared
    assert comparison.difference.item_variance == pytest.approx(of_items, rel=1e-5)
    of_seeds = table.mean(1).var(ddof=1) / seeds
    assert comparison.difference.item_deviation == pytest.approx((seeds * shared) ** 0.5, rel=1e-5)
    assert comparison.difference.margin(seeds) == pytest.approx(
        np.hypot(stats.t.ppf(0.975, seeds - 1) * of_seeds**0.5, 2 * of_items**0.5), rel=0.02
    )


def test_more_seeds_do_not_turn_the_luck_of_a_small_test_set_into_a_verdict(tmp_path):
    gold, rng = np.zeros(50, int), np.random.default_rng(0)
    for seed in range(20):
        for learner, wrong in (("a", range(8)), ("b", range(10, 20))):
            predicted = np.isin(range(50), [*wrong, rng.integers(50)]).astype(int)
            write_predicted(tmp_path, seed, gold, [predicted], learner=learner)
    options = {"baseline": "learner=b", "metric": "accuracy"}
    (comparison,) = findings_of(tmp_path, **options).comparisons
    assert (
        comparison.difference.over_seeds_alone.interval[0] > 0 > comparison.difference.interval[0]
    )
    assert "more seeds are unlikely to help, but about 1,600 items would" in verdict_of(
        tmp_path, **options
    )

    next(tmp_path.glob("*/predictions.jsonl")).unlink()
    verdict = verdict_of(tmp_path, **options)
    assert "a beats b" in verdict and "only the luck of the seed" in verdict


def test_two_seeds_that_agree_by_chance_prove_nothing(tmp_path):
    gold = np.zeros(400, int)
    for seed in range(2):  # each gains a point, on items of its own
        for strategy, wrong in (("random", range(40)), ("margin", range(40, 76))):
            predicted = np.isin(range(400), np.add(wrong, 200 * seed)).astype(int)
            write_predicted(tmp_path, seed, gold, [predicted], strategy=strategy)
    (comparison,) = findings_of(tmp_path, metric="accuracy").comparisons
    assert comparison.difference.over_seeds_alone.p_value < 0.001
    assert comparison.difference.p_value > 0.3
    assert "more seeds may settle it" in verdict_of(tmp_path, metric="accuracy")


@pytest.mark.parametrize(
    ("rival", "items", "expected"),
    [
        ({"learner": "a"}, lambda rng: rng.permutation(200)[:50], 50 / 200),
        ({"strategy": "a"}, lambda rng: rng.permutation(200)[:50], 0),
        ({"strategy": "a"}, lambda rng: range(50), 1 / 2),  # the other half is the baseline's luck
    ],
    ids=["another model", "other random items", "always the same items"],
)
def test_seeds_share_the_luck_of_the_items_that_they_share(tmp_path, rival, items, expected):
    rng, gold = np.random.default_rng(0), np.zeros(9, int)
    for seed in range(20):
        for choices, asked in (({}, rng.permutation(200)[:50]), (rival, items(rng))):
            write_predicted(tmp_path, seed, gold, [gold], batches=[[*map(query, asked)]], **choices)
    (comparison,) = findings_of(tmp_path, baseline="learner=lin_crf,strategy=random").comparisons
    assert comparison.difference.overlap == pytest.approx(expected, abs=0.03)


def test_a_strategy_that_always_does_well_is_not_doubted_for_its_baselines_luck(tmp_path):
    rng, gold = np.random.default_rng(0), np.zeros(100, int)
    for seed in range(10):
        first, lucky = rng.permutation(900)[:5], np.arange(100) < 40 * (seed % 3 > 0)
        for strategy, later, predicted in (
            ("random", rng.permutation(900)[:20], lucky.astype(int)),
            ("coreset", range(900, 920), gold),
        ):
            batch = [*map(query, [*first, *later])]
            write_predicted(tmp_path, seed, gold, [predicted], batches=[batch], strategy=strategy)
    (comparison,) = findings_of(tmp_path, metric="accuracy").comparisons
    assert comparison.difference.overlap < 0.05 and comparison.verdict == "better"


def test_a_torn_or_abandoned_line_is_passed_over(tmp_path):
    run = write_predicted(tmp_path, 0, np.zeros(3, int), [[0, 0, 1]])
    first, second = run.episodes()[0], {"episode": 1, "time": 9}
    store_predictions(run, second | {"time": 8}, {"test": np.array([1, 1, 1])})
    assert read_predictions(run, [first, second], "test") is None
    with (run.path / "predictions.jsonl").open("a") as file:
        file.write('{"episode": 1, "ti')
    store_predictions(run, second, {"test": np.array([300, 1, 0])})
    assert np.array_equal(read_predictions(run, [first, second], "test"), [[0, 0, 1], [300, 1, 0]])


def rows_of(name):
    with Path(f"multirun/default/report/{name}.csv").open() as file:
        return list(csv.DictReader(file))


def test_real_runs_on_a_split_for_each_seed_give_one_verdict_by_any_label(cli):
    for seed in range(3):
        for strategy in ("random", "margin"):
            settings = {
                "data.split_seed": "${seed}",
                "budget.episodes": 3,
                "tracking.enabled": False,
            }
            alsweep.run(settings, data="demo_documents", strategy=strategy, seed=seed)
    assert "Did you mean 'positive'" in cli("report --metric f1:postive", status=2)
    assert "F1 (positive) points" in cli("report --metric f1:positive")
    (row,) = rows_of("comparisons")
    assert (row["corpus"], row["seeds"], row["items"]) == ("demo_documents", "3", "84")

    by_label = {(r["variant"], r["label"]): float(r["f1"]) for r in rows_of("labels")}
    last = {r["variant"]: float(r["mean"]) for r in rows_of("curves")}
    assert by_label["margin", "positive"] == pytest.approx(last["margin"])
    runs = [run for run in find_runs(Path("multirun/default")) if "margin" in run.id]
    macro = np.mean([run.episodes()[-1]["test"]["f1"] for run in runs])
    assert by_label["margin", "positive"] + by_label["margin", "negative"] == pytest.approx(
        2 * macro
    )


def test_a_grid_of_splits_stays_apart_from_splits_by_seed(tmp_path):
    def write(seed, split):
        settings = {"data.split_seed": split}
        write_run(tmp_path, seed, [0.5], corpus=f"c{split}", settings=settings)

    def seeds_by_corpus():
        corpora, _ = read_results(find_runs(tmp_path))
        return {results.name: list(results.variants[0].runs) for results in corpora}

    for seed, split in [(0, 0), (1, 0), (0, 1), (1, 1)]:
        write(seed, split)
    grid = {"data.split_seed=0": [0, 1], "data.split_seed=1": [0, 1]}
    assert seeds_by_corpus() == grid
    write(2, 2)
    assert seeds_by_corpus() == grid | {"data.split_seed=${seed}": [0, 1, 2]}
