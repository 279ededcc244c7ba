import subprocess
import sys

import pytest

from tests.study.report.sweeps import findings_of, verdict_of, write_run, write_variant

LUCK = [0.0, 0.004, -0.004]


def test_a_win_in_plain_words(tmp_path):
    write_variant(tmp_path, [0, 0, 0], summary={"outside_budget": {"dev": 600}})
    write_variant(tmp_path, [0.04, 0.05, 0.06], strategy="atlas")
    assert verdict_of(tmp_path).splitlines() == [
        "On demo, by mean test F1 along the learning curve (10 to 30 labels):",
        # 5 ± 4.303 × 1 / √3; and .54 is reached with 20 labels against 30.
        "  atlas beats random by 5.0 F1 points (95% interval 2.5 to 7.5, 3 paired seeds) "
        "and reaches 90% of the full-data score with 33% fewer labels.",
        "  - random also learns from 600 labelled dev items, which these costs do not include.",
        "  - No predictions were stored, so intervals cover only the luck of the "
        "seed, and hold for this test set alone.",
    ]


def test_a_loss_in_plain_words(tmp_path):
    write_variant(tmp_path, [0, 0, 0])
    write_variant(tmp_path, [-0.04, -0.05, -0.06], strategy="margin")
    assert (
        "margin loses to random by 5.0 F1 points (95% interval 2.5 to 7.5, 3 paired seeds) and "
        "does not reach 90% of the full-data score, which the baseline does with 30 labels."
    ) in verdict_of(tmp_path)


def test_an_open_question_says_how_many_seeds_it_needs(tmp_path):
    write_variant(tmp_path, [0] * 5)
    write_variant(tmp_path, [-0.005, -0.005, 0.005, 0.015, 0.015], strategy="margin")
    assert (
        "margin against random is inconclusive: +0.5 F1 points (95% interval -0.7 to 1.7, "
        "5 paired seeds); about 18 seeds would narrow that to one point."
    ) in verdict_of(tmp_path)


def test_verdicts_come_before_open_questions(tmp_path):
    write_variant(tmp_path, [0, 0, 0])
    write_variant(tmp_path, [-0.1, 0.1, 0.3], strategy="margin")
    write_variant(tmp_path, [-0.04, -0.05, -0.06], strategy="coreset")
    assert verdict_of(tmp_path).splitlines()[1].startswith("  coreset loses")


def test_the_correction_can_withhold_a_verdict(tmp_path):
    write_variant(tmp_path, [0, 0, 0])
    write_variant(tmp_path, [0.02, 0.03, 0.04], strategy="atlas")  # p = .035
    assert "atlas beats random" in verdict_of(tmp_path)
    write_variant(tmp_path, LUCK, strategy="margin")
    assert "0.5 to 5.5, 3 paired seeds), which could be chance" in verdict_of(tmp_path)


def test_pairs_are_made_by_seed(tmp_path):
    for seed, luck in {0: -0.2, 1: 0.0, 2: 0.2, 3: 0.1}.items():
        write_run(tmp_path, seed, [0.4 + luck, 0.5 + luck])
        if seed:
            write_run(tmp_path, seed, [0.41 + luck, 0.51 + luck], strategy="atlas")
    (comparison,) = findings_of(tmp_path).comparisons
    assert comparison.difference.interval == pytest.approx((0.01, 0.01))
    assert "Left out: seed 0 of atlas: not in the folder." in verdict_of(tmp_path)


def test_split_and_metric_pick_the_score(tmp_path):
    write_variant(tmp_path, [0], scores=[0.3, 0.5])
    (standing,) = findings_of(tmp_path, split="dev", metric="accuracy").standings
    assert standing.along.mean == pytest.approx((0.4 + 0.1) / 2)
    assert "Dev scores are for choosing" in verdict_of(tmp_path, split="dev")


def test_a_taste_for_long_items_is_found_out(tmp_path):
    write_variant(tmp_path, [0, 0, 0], scores=[0.3, 0.4, 0.5])
    gains = [0.02, 0.021, 0.022]
    write_variant(tmp_path, gains, scores=[0.3, 0.4, 0.5], strategy="long", tokens=[100, 400, 700])
    assert (
        "The winner changes with the axis. With --axis tokens, random leads instead of long; "
        "the verdict on long turns to worse."
    ) in verdict_of(tmp_path)
    assert "long loses to random by 4.6 F1 points" in verdict_of(tmp_path, axis="tokens")


def test_leaders_are_found_over_one_range(tmp_path):
    # By words, `brief` has the larger gain over its own short range, but `steady` is above it.
    write_variant(tmp_path, LUCK, scores=[0.3, 0.3, 0.6])
    write_variant(tmp_path, LUCK, scores=[0.5, 0.5, 0.5], strategy="steady")
    write_variant(tmp_path, LUCK, scores=[0.45] * 3, strategy="brief", tokens=[100, 150, 200])
    assert "The winner changes" not in verdict_of(tmp_path)


def test_price_is_an_axis_in_the_users_unit(tmp_path):
    write_variant(tmp_path, LUCK, price=[1.5, 3, 4.5], settings={"price.unit": "EUR"})
    assert "(1.5 to 4.5 EUR)" in verdict_of(tmp_path, axis="price")


def test_budgets_in_different_units_are_compared_by_words(tmp_path):
    write_variant(tmp_path, LUCK)
    write_variant(tmp_path, LUCK, budget="tokens", cost=[100, 200, 300], summary={"unit": "tokens"})
    assert findings_of(tmp_path).view.axis.name == "tokens"


def test_another_learner_is_raced_to_what_the_baseline_ends_with(tmp_path):
    write_variant(tmp_path, [0, 0, 0])
    write_variant(tmp_path, [0.04, 0.05, 0.06], learner="context_crf", full=0.9)
    race = "needs 33% fewer labels for the score that lin_crf ends with (20 against 30)"
    assert race in verdict_of(tmp_path, baseline="learner=lin_crf")


def test_recipes_go_by_their_names(tmp_path):
    quick = {"learner": "ridge", "encoding": "layers", "warm_start": "herding"}
    recipe = {"name": "quick", **quick, "strategy": "herding"}
    write_variant(tmp_path, [0, 0, 0], full=None)
    write_variant(
        tmp_path, [0.29, 0.3, 0.31], full=None, recipe=recipe, strategy="herding", **quick
    )
    verdict = verdict_of(tmp_path)
    assert "quick beats paper by 30.0" in verdict and "mixes" not in verdict
    assert "67% fewer labels for the score that paper ends with (10 against 30)" in verdict
    assert "paper loses to quick" in verdict_of(tmp_path, baseline="recipe=quick")

    write_variant(tmp_path, [0.1] * 3, full=None, recipe=recipe, **quick)
    assert "quick (herding) beats quick (random) by 20.0" in verdict_of(tmp_path)


def test_no_race_is_called_beyond_the_end_of_the_shorter_curve(tmp_path):
    write_variant(tmp_path, [0, 0, 0], scores=(0.3, 0.4))
    write_variant(tmp_path, [0.04, 0.05, 0.06], scores=(0.3, 0.4, 0.6), strategy="atlas")
    verdict = verdict_of(tmp_path)
    assert "atlas beats random" in verdict and "reaches" not in verdict


def test_a_mix_of_environments_is_named(tmp_path):
    same = {"python": "3.11.7", "gpu": None}
    write_variant(tmp_path, [0], summary={"environment": same | {"torch": "2.6"}})
    assert "environments" not in verdict_of(tmp_path)
    write_variant(tmp_path, [0], strategy="atlas", summary={"environment": same | {"torch": "2.7"}})
    assert "mix environments: torch 2.6 and 2.7." in verdict_of(tmp_path)


def test_a_mix_of_precisions_is_named(tmp_path):
    write_variant(tmp_path, [0, 0])
    assert "precision" not in verdict_of(tmp_path)
    write_variant(tmp_path, [0], strategy="atlas", summary={"precision": "bfloat16"})
    assert "1 run in bfloat16 and 2 runs in float32" in verdict_of(tmp_path)


def test_runs_that_do_not_count_are_named(tmp_path):
    runs = write_variant(tmp_path, [0] * 5)
    write_run(tmp_path, 5, [0.9], summary={"status": "failed", "message": "ValueError: \x1b[2Jno"})
    write_run(tmp_path, 6, [0.9], summary={"status": "running"})
    (runs[2].path / "summary.json").unlink()
    runs[3].journal.write_text("torn\n{}\n")
    (runs[4].path / "config.yaml").write_text("")
    verdict = verdict_of(tmp_path)
    assert list(findings_of(tmp_path).results.variants[0].runs) == [0, 1]
    assert "seed 2 of random: never started." in verdict
    assert "episodes.jsonl, line 1 is damaged" in verdict
    assert "config.yaml is missing or damaged" in verdict
    assert "seed 5 of random: failed (ValueError:  [2Jno)." in verdict
    assert "seed 6 of random: not finished." in verdict


def test_a_stop_rule_is_judged_against_its_twin_or_else_the_pool(tmp_path):
    write_variant(
        tmp_path,
        LUCK,
        scores=[0.3, 0.5],
        stop="target",
        settings={"stop.score": 0.5},
        summary={"ended": "stop"},
    )
    assert "whole pool, that saves 980 labels (98%) and gives up 10.0 F1" in verdict_of(tmp_path)
    write_variant(tmp_path, LUCK)
    assert (
        "stop=target stops in 3 of 3 seeds, at 20 labels on average. "
        "Against going on, that saves 10 labels (33%) and gives up 5.0 F1 points"
    ) in verdict_of(tmp_path)


def test_a_twin_that_ended_sooner_is_no_measure_of_a_stop_rule(tmp_path):
    write_variant(tmp_path, LUCK, stop="target", summary={"ended": "stop"})
    write_variant(tmp_path, LUCK, scores=[0.3, 0.5])
    assert "Against labelling the whole pool" in verdict_of(tmp_path)


@pytest.mark.parametrize(
    ("variants", "expected"),
    [
        ([], "There are no runs"),
        ([{"summary": {"status": "waiting"}}], "no run has finished"),
        ([{}], "nothing to compare it with"),
        ([{"gains": [0]}, {"gains": [0.1], "strategy": "atlas"}], "One seed gives no interval"),
        ([{"strategy": "margin"}, {"strategy": "atlas"}], "as in --baseline atlas"),
        ([{"encoding": "glove", "full": 0.7}, {}], "and 70.0 on the full data"),
        ([{}, {"strategy": "atlas"}], "atlas scores exactly as random does (3 paired seeds)."),
        ([{"splits": ["dev"]}], "no test set, so the dev set stands in"),
        ([{"splits": []}], "there are no test scores"),
        ([{"full": None}], "no full-data fit"),
        ([{"stop": "agreement"}], "The stop rule ended no run"),
        ([{}, {"strategy": "atlas", "labeled": [40, 50, 60]}], "share no range of items"),
        ([{}, {"strategy": "a"}, {"strategy": "b", "scores": [0, 0]}], "10 to 20 labels only"),
        (
            [{"scores": [0.3]}, {"scores": [0.4], "warm_start": "kmeans", "tokens": [130]}],
            "one episode that was run:\n  warm_start=kmeans beats warm_start=random by 10.0",
        ),
    ],
)
def test_thin_sweeps_are_told_as_they_are(tmp_path, variants, expected):
    for variant in variants:
        write_variant(tmp_path, **{"gains": LUCK} | variant)
    assert expected in verdict_of(tmp_path)


def test_test_scores_never_stand_in_for_dev(tmp_path):
    write_variant(tmp_path, LUCK, splits=["test"])
    assert "there are no dev scores" in verdict_of(tmp_path, split="dev")


def test_a_large_sweep_has_a_short_verdict(tmp_path):
    for number in range(30):
        write_variant(tmp_path, [0], strategy=f"s{number}")
    assert "... and 16 more" in verdict_of(tmp_path).splitlines()[15]


def test_the_verdict_imports_nothing_slow():
    code = "import sys, alsweep.study.report.verdict; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "alsweep.study.report.verdict" in modules.split()
    assert not {"matplotlib", "pandas", "scipy.stats", "jinja2", "bibtexparser"} & set(
        modules.split()
    )
