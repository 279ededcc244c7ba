"""Seeded simulations in which the truth is known. Run with -s to see the rates."""

import os
from pathlib import Path

import numpy as np
import pytest

from alsweep.storage.run_folder import RunFolder
from alsweep.study.report.comparisons import compare
from alsweep.study.report.curves import ITEMS, View
from alsweep.study.report.settling import Settling, looks, share_of_look
from alsweep.study.report.thresholds import crossings
from alsweep.study.report.variants import Run, Variant

TRIALS = int(os.environ.get("CALIBRATION_TRIALS", 200))
SLACK = 2.5 * (0.05 * 0.95 / TRIALS) ** 0.5  # standard errors of a simulated rate
VIEW = View("test", "f1", ITEMS)
NOWHERE = RunFolder(Path("nowhere"))  # so there are no predictions
LABELED = 64 * np.arange(1, 11)
TRUTH = 0.6 - 0.3 / np.arange(1, 11)


def simulate(rng, luck, gain=0.0):
    """Noise is shared within a seed, persists along a run, and is largest at few labels."""
    variant = Variant("", {})
    for seed, shared in enumerate(luck):
        noise = rng.normal(0, 0.01) + rng.standard_t(5, len(TRUTH)) * 0.2 / LABELED**0.5
        episodes = [
            {"labeled": labeled, "episode": 0, "time": 0, "test": {"f1": score}}
            for labeled, score in zip(LABELED, TRUTH + gain + shared + noise, strict=True)
        ]
        summary = {"full_data": {"test": {"f1": rng.normal(0.6, 0.005)}}}
        variant.runs[seed] = Run(NOWHERE, summary, episodes, {})
    return variant


@pytest.mark.parametrize(("seeds", "rivals"), [(2, 1), (3, 1), (5, 1), (10, 1), (5, 6)])
def test_equal_strategies_get_at_most_five_percent_false_verdicts(seeds, rivals):
    rng, false = np.random.default_rng(0), 0
    for _ in range(TRIALS):
        luck = rng.normal(0, 0.02, seeds)
        baseline = simulate(rng, luck)
        comparisons = compare({simulate(rng, luck): baseline for _ in range(rivals)}, VIEW)
        false += any(each.verdict != "inconclusive" for each in comparisons)
    print(f"false verdicts, {seeds} seeds, {rivals} against the baseline: {false / TRIALS:.1%}")
    assert false / TRIALS <= 0.05 + SLACK


@pytest.mark.parametrize("seeds", [2, 3, 5, 10])
def test_intervals_cover_the_true_difference(seeds):
    rng, covered, found = np.random.default_rng(1), 0, 0
    for _ in range(TRIALS):
        luck = rng.normal(0, 0.02, seeds)
        (comparison,) = compare({simulate(rng, luck, gain=0.02): simulate(rng, luck)}, VIEW)
        low, high = comparison.difference.interval
        covered += low <= 0.02 <= high
        found += comparison.verdict == "better"
    print(f"differences covered, {seeds} seeds: {covered / TRIALS:.1%}")
    assert covered / TRIALS == pytest.approx(0.95, abs=SLACK)
    assert seeds < 10 or found / TRIALS > 0.85


@pytest.mark.parametrize("seeds", [5, 10])
def test_threshold_intervals_cover_the_true_crossing(seeds):
    rng, covered = np.random.default_rng(2), 0
    true_crossing = LABELED[np.argmax(TRUTH + 0.005 >= 0.9 * 0.6)]
    for _ in range(TRIALS):
        variant = simulate(rng, rng.normal(0, 0.02, seeds), gain=0.005)
        low, high = crossings(variant, VIEW)[0].interval
        covered += low <= true_crossing <= high
    print(f"crossings covered, {seeds} seeds: {covered / TRIALS:.1%}")
    assert covered / TRIALS >= 0.95 - SLACK


def settled(rng, gain, rivals, settling, most=80):
    """The comparisons at the look at which seed=auto would stop."""
    luck = rng.normal(0, 0.02, most)
    baseline, *others = (simulate(rng, luck, gain * (n > 0)) for n in range(1 + rivals))
    for seeds in looks(most):
        pairs = {Variant("", {}, dict(list(v.runs.items())[:seeds])): baseline for v in others}
        comparisons = compare(pairs, VIEW, settling)
        if all(each.outcome != "open" for each in comparisons):
            break
    return comparisons


@pytest.mark.parametrize("rivals", [1, 3])
def test_looking_again_and_again_gives_at_most_five_percent_false_verdicts(rivals):
    rng, trials = np.random.default_rng(3), TRIALS // 2
    outcomes = [settled(rng, 0, rivals, Settling(margin=0.001), most=40) for _ in range(trials)]
    false = np.mean([any(c.verdict != "inconclusive" for c in each) for each in outcomes])
    print(f"false verdicts with seed=auto, {rivals} against the baseline: {false:.1%}")
    assert false <= 0.05 + SLACK * 2**0.5


def test_looking_again_finds_a_small_difference_and_stops_early():
    rng = np.random.default_rng(4)
    found = [settled(rng, 0.02, 1, Settling(margin=0.01), most=40)[0] for _ in range(TRIALS // 4)]
    power = np.mean([each.verdict == "better" for each in found])
    seeds = np.mean([each.difference.seeds for each in found])
    print(f"two points found with seed=auto: {power:.1%}, with {seeds:.1f} seeds on average")
    assert power > 0.9 and seeds < 20


def test_the_looks_share_the_level_and_a_higher_limit_moves_none():
    assert list(looks(50)) == [5, 10, 20, 40, 50] and list(looks(3)) == [3]
    assert 0.99 < sum(map(share_of_look, looks(100_000))) <= 1
    assert share_of_look(41) == share_of_look(80) < share_of_look(40)
