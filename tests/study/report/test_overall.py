import re

import numpy as np
import pytest
from scipy import stats

from alsweep.storage.run_folder import find_runs
from alsweep.study.report.exports import exports
from alsweep.study.report.report_folder import write_report
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.verdict import judge
from tests.study.report.sweeps import verdict_of, write_variant

STRATEGIES = ("random", "margin", "coreset")
GAINS = (
    np.array([[0, 3, 1], [0, 4, -2], [0, 2, 2], [0, 5, -1], [0, -1, 0], [0, 6, 1], [0, 4, -3]])
    / 100
)


def write_corpora(sweep, gains):
    for number, row in enumerate(gains):
        for strategy, gain in zip(STRATEGIES, row, strict=True):
            where = {"corpus": f"c{number}", "data": f"corpus{number}"}
            write_variant(sweep, [gain] * 2, strategy=strategy, **where)


def test_the_overall_verdict_is_scipys(tmp_path):
    write_corpora(tmp_path, GAINS)
    table = exports(judge(find_runs(tmp_path), ReportOptions()))["overall"]
    margin, coreset = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    ranks = stats.rankdata(-GAINS, axis=1).mean(axis=0)
    for row, column in ((margin, 1), (coreset, 2)):
        interval = stats.ttest_rel(GAINS[:, column], GAINS[:, 0]).confidence_interval()
        assert (row["low"], row["high"]) == pytest.approx(interval)
        assert row["mean_rank"] == pytest.approx(ranks[column])
    keys = ("variant", "corpora", "wins", "losses", "verdict")
    assert [margin[key] for key in keys] == ["margin", 7, 6, 1, "better"]
    assert [coreset[key] for key in keys] == ["coreset", 7, 3, 3, "inconclusive"]
    assert verdict_of(tmp_path).splitlines()[1].startswith("  margin beats random overall: +3.3")


@pytest.mark.slow
def test_two_corpora_give_no_overall_interval_and_the_real_verdicts_come_first(tmp_path):
    write_corpora(tmp_path, [[0, 0, 0], [0, 0, 0.2]])
    said = "\n".join(write_report(tmp_path, ReportOptions()))
    assert said.splitlines()[1].startswith("  coreset beats random by 20.0")
    assert "coreset against random: +10.0 F1 points on average. It is ahead on 1 of 2" in said
    assert "2 corpora are too few" in said
    page = (tmp_path / "report/index.html").read_text()
    assert page.index("On corpus1") < page.index("On corpus0") < page.index("Over all corpora")
    assert not re.search(r"-\d{3}\.\d", said + page)
    assert (tmp_path / "report/figures/overall/overall.pdf").exists()
    assert (tmp_path / "report/overall.csv").exists()


def test_splits_of_one_corpus_are_no_corpora(tmp_path):
    for split in (7, 8):
        for strategy in STRATEGIES:
            settings = {"data.split_seed": split}
            write_variant(
                tmp_path, [0, 0], strategy=strategy, corpus=f"c{split}", settings=settings
            )
    assert "Over all corpora" not in verdict_of(tmp_path)
