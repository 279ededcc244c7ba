"""Picking, ordering and renaming variants, scores at budgets, and the matrix of pairs."""

import csv
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import alsweep
from alsweep.study.report.estimates import holm
from alsweep.utils.errors import InputError
from tests.study.report.sweeps import write_run, write_variant

GAINS = {
    "random": [0, 0.01, 0.02],
    "margin": [0.05, 0.061, 0.069],
    "badge": [0.02, 0.04, 0.045],
    "coreset": [-0.01, 0.02, 0.02],
}


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    for strategy, gains in GAINS.items():
        write_variant(folder, gains, strategy=strategy)
    return folder


def test_scores_at_budgets_lie_on_the_curve(sweep):
    table = alsweep.compare(sweep, at=[15, 30])["budgets"].set_index(["variant", "budget"])
    for budget, score in ((15, 0.4), (30, 0.55)):
        scores = np.add(GAINS["badge"], score)
        expected = [scores.mean(), *stats.ttest_1samp(scores, 0).confidence_interval()]
        assert list(table.loc["badge", budget][["mean", "low", "high"]]) == pytest.approx(expected)


def test_no_score_is_made_up_beyond_a_seeds_curve(tmp_path):
    write_variant(tmp_path, [0, 0])
    write_run(tmp_path, 0, [0.3, 0.5, 0.6], strategy="margin")
    write_run(tmp_path, 1, [0.3, 0.5], strategy="margin")
    assert list(alsweep.compare(tmp_path, at=25)["budgets"].variant) == ["random"]


def test_the_usual_budgets_are_episodes_or_round_numbers_that_all_reach(tmp_path):
    for seed, tokens in enumerate(([103, 580, 1297], [99, 610, 1400])):
        write_run(tmp_path, seed, [0.3, 0.5, 0.6], tokens=tokens)
    assert list(alsweep.compare(tmp_path)["budgets"].budget) == [10, 20, 30]
    assert list(alsweep.compare(tmp_path, axis="tokens")["budgets"].budget) == [400, 700, 990, 1200]


def test_all_pairs_are_scipys_tests_with_one_correction(sweep):
    table = alsweep.compare(sweep)["pairs"].set_index(["variant", "other"])
    pairs = list(combinations(GAINS, 2))
    adjusted = holm([stats.ttest_rel(GAINS[a], GAINS[b]).pvalue for a, b in pairs])
    assert [table.p_adjusted[pair] for pair in pairs] == pytest.approx(adjusted)
    assert all(table.low[a, b] == -table.high[b, a] for a, b in pairs)
    assert (table.verdict["margin", "random"], table.verdict["random", "margin"]) == (
        "better",
        "worse",
    )


def test_picking_orders_and_renames_but_eases_no_verdict(sweep):
    names = {"random": "Chance", "strategy=coreset": None, "badge": "BADGE"}
    whole, picked = alsweep.compare(sweep), alsweep.compare(sweep, variants=names)
    for table in ("curves", "thresholds", "budgets", "pairs"):
        assert list(picked[table].variant.unique()) == ["Chance", "coreset", "BADGE"]
    rows = picked["comparisons"]
    assert (list(rows.variant), set(rows.baseline)) == (["coreset", "BADGE"], {"Chance"})
    before = whole["comparisons"].set_index("strategy").p_adjusted
    assert list(rows.p_adjusted) == list(before[["coreset", "badge"]])


@pytest.mark.parametrize("baseline", ["badge", "BADGE"])
def test_a_baseline_goes_by_either_name(sweep, baseline):
    tables = alsweep.compare(sweep, variants=["margin", "badge as BADGE"], baseline=baseline)
    assert tables["comparisons"][["variant", "baseline"]].values.tolist() == [["margin", "BADGE"]]


def test_new_names_hold_across_corpora(tmp_path):
    for corpus in "ab":
        for strategy, gains in GAINS.items():
            write_variant(tmp_path, gains, strategy=strategy, corpus=corpus, data=corpus)
    table = alsweep.compare(tmp_path, variants=["coreset as C", "margin as M", "random"])["overall"]
    assert table[["variant", "corpora"]].values.tolist() == [["C", 2], ["M", 2]]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"variants": ["margn"]}, "--variant: these runs have no 'margn'. Did you mean 'margin'"),
        ({"variants": [""]}, "no variant matches"),
        ({"variants": ["margin as A", "badge as A"]}, "margin and badge would have the same name"),
        ({"variants": ["learner=lin_crf as A"]}, "would have the same name"),
        ({"variants": ["margin"], "baseline": "random"}, "--baseline"),
        ({"at": [31]}, "no variant has a score at 31 labels .* cover 10 to 30 labels"),
        *(({"at": at}, "positive numbers") for at in ("ten", "10,", [-1], "nan", [None])),
    ],
)
def test_what_cannot_be_shown_is_refused(sweep, options, cause):
    with pytest.raises(InputError, match=cause):
        alsweep.compare(sweep, **options)


def test_the_command_shapes_every_file(cli, sweep):
    said = cli(f"report {sweep} --variant 'badge as B&G' --variant random --variant margin --at 25")
    assert "25 labels" in said and "coreset" not in said
    with (sweep / "report/tables/pairs.csv").open() as file:
        assert [[cell.lstrip("'") for cell in row] for row in csv.reader(file)][1:3] == [
            ["(1) B&G", "", "+2.5*", "-2.5*"],
            ["(2) random", "-2.5*", "", "-5.0*"],
        ]
    assert r"B\&G & 56.0 [" in (sweep / "report/tables/budgets.tex").read_text()
    assert not any("coreset" in file.read_text() for file in sweep.glob("report/**/*.[cht]*"))
