"""Grouping, naming and pairing."""

import pytest

from alsweep.storage.run_folder import find_runs
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.verdict import judge
from alsweep.utils.errors import InputError
from tests.study.report.sweeps import findings_of, verdict_of, write_variant


def write(sweep, *variants):
    for variant in variants:
        write_variant(sweep, [0, 0.01], **variant)


def pairs(sweep, **options):
    baselines = findings_of(sweep, **options).baselines
    return {variant.name: baseline.name for variant, baseline in baselines.items()}


def test_settings_are_named_only_where_they_tell_equal_options_apart(tmp_path):
    write(
        tmp_path,
        {},
        {"strategy": "atlas", "settings": {"strategy.pick": "random"}},
        {"strategy": "subinstance_lp", "settings": {"strategy.diversity": "sum"}},
        {"strategy": "subinstance_lp", "settings": {"strategy.diversity": "mean"}},
    )
    assert pairs(tmp_path) == dict.fromkeys(
        ["atlas", "subinstance_lp (diversity=mean)", "subinstance_lp (diversity=sum)"], "random"
    )


def test_a_replay_is_named_by_its_source(tmp_path):
    write(tmp_path, {}, {"strategy": "replay", "settings": {"strategy.source": "atlas/mlp/1a2b"}})
    assert pairs(tmp_path) == {"replay (source=atlas/mlp/1a2b)": "random"}


def test_revisions_are_not_pooled(tmp_path):
    write(tmp_path, {}, {"strategy": "atlas"}, {"strategy": "atlas", "code": {"strategy": "2"}})
    assert pairs(tmp_path) == {"atlas (code=1)": "random", "atlas (code=2)": "random"}


def test_corpora_are_neither_pooled_nor_compared(tmp_path):
    write(tmp_path, {"corpus": "aaaa"}, {"corpus": "bbbb", "strategy": "atlas"})
    write(tmp_path, {"corpus": "cccc", "data": "imdb"})
    verdicts = judge(find_runs(tmp_path), ReportOptions()).verdicts
    assert [each.results.name for each in verdicts] == ["demo aaaa", "demo bbbb", "imdb"]
    assert not any(each.findings.comparisons for each in verdicts)


def test_a_warm_strategy_meets_the_cold_random_of_its_own_learner(tmp_path):
    write(
        tmp_path,
        {"strategy": "atlas", "warm_start": "kmeans"},
        {},
        {"learner": "bilstm_crf", "warm_start": "kmeans"},
    )
    assert pairs(tmp_path) == {
        "atlas (lin_crf, warm_start=kmeans)": "random (lin_crf, warm_start=random)"
    }
    assert "several changes, including warm_start=kmeans against random." in verdict_of(tmp_path)


def test_the_twin_that_differs_only_in_strategy_is_preferred(tmp_path):
    write(tmp_path, {"strategy": "atlas", "warm_start": "kmeans"}, {}, {"warm_start": "kmeans"})
    assert pairs(tmp_path) == {"atlas (warm_start=kmeans)": "random (warm_start=kmeans)"}
    assert "several changes" not in verdict_of(tmp_path)


def test_warm_starts_are_compared_with_the_cold_one(tmp_path):
    write(tmp_path, {}, {"warm_start": "kmeans"})
    assert pairs(tmp_path) == {"warm_start=kmeans": "warm_start=random"}
    assert "--baseline" in verdict_of(tmp_path)


def test_votes_are_compared_with_one_vote_by_cost(tmp_path):
    write(
        tmp_path,
        {"oracle": "crowd", "settings": {"oracle.votes": 1}, "labeled": [30, 60, 90]},
        {"oracle": "crowd", "settings": {"oracle.votes": 3}, "cost": [30, 60, 90]},
    )
    assert pairs(tmp_path) == {"oracle.votes=3": "oracle.votes=1"}
    assert findings_of(tmp_path).view.axis.name == "cost"


@pytest.mark.parametrize(
    "baseline",
    [
        "learner=mlp,strategy=atlas",
        "learner=mlp strategy=atlas",
        "atlas, learner=mlp",
        "atlas (mlp)",
    ],
)
def test_ways_to_name_one_baseline(tmp_path, baseline):
    write(tmp_path, {}, {"strategy": "atlas"}, {"strategy": "atlas", "learner": "mlp"})
    assert pairs(tmp_path, baseline=baseline) == dict.fromkeys(
        ["atlas (lin_crf)", "random (lin_crf)"], "atlas (mlp)"
    )


def test_a_baseline_may_be_named_by_a_list_or_a_number(tmp_path):
    write(
        tmp_path,
        {"settings": {"budget.sizes": [0.5, 1.0], "budget.batch": 25.0}},
        {"settings": {"budget.sizes": [1.0], "budget.batch": 25.0}},
    )
    found = pairs(tmp_path, baseline="budget.sizes=[0.5, 1.0],budget.batch=25.0")
    assert found == {"budget.sizes=[1]": "budget.sizes=[0.5,1]"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"baseline": "atlsa"}, "Did you mean 'atlas'"),
        ({"baseline": "stratgy=atlas"}, "Did you mean 'strategy'"),
        ({"baseline": "learner=[mpl"}, "Choose from: lin_crf, mlp"),
        ({"baseline": "strategy=random,learner=mlp"}, "no variant matches"),
        ({"baseline": ","}, "no variant matches"),
        ({"metric": "acuracy"}, "Did you mean 'accuracy'"),
        ({"split": "tset"}, "Did you mean 'test'"),
        ({"axis": "token"}, "Did you mean 'tokens'"),
        ({"axis": "price"}, "Choose from: items, tokens, judged, cost"),
    ],
)
def test_a_bad_option_is_refused_with_help(tmp_path, options, message):
    write(tmp_path, {}, {"strategy": "atlas", "learner": "mlp"})
    with pytest.raises(InputError, match=message):
        verdict_of(tmp_path, **options)
