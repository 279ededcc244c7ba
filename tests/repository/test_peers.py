"""The benchmark against other libraries: that it is fair to them, and that its tables add up."""

import numpy as np
import pytest
import small_text
from sklearn.feature_extraction.text import TfidfVectorizer

import alsweep
from benchmarks.peers.tables import Tables
from benchmarks.peers.timing import carry_out, planned

pytestmark = [pytest.mark.corpora, pytest.mark.usefixtures("here", "corpora")]

SMALL = ["data.pool=250", "data.test=60", "tracking.enabled=false"]


def test_small_text_in_our_loop_asks_what_its_own_loop_asks():
    quick_start = ["recipe=small_text", "encoding=small_text_tfidf"]
    plan = planned([*SMALL, *quick_start, "data=genres_sample", "seed=0"])
    carry_out(plan)
    (run,) = plan.runs
    pool = run.context.corpus.splits["pool"]
    place = {item.id: i for i, item in enumerate(pool)}
    first, *later = ([place[q["id"]] for q in e["queries"]] for e in run.folder.episodes())

    names, labels = np.unique([item.labels[0] for item in pool], return_inverse=True)
    vectors = TfidfVectorizer(stop_words="english").fit_transform([item.text for item in pool])
    svm = small_text.ConfidenceEnhancedLinearSVC({"random_state": 0})
    learner = small_text.PoolBasedActiveLearner(
        small_text.SklearnClassifierFactory(svm, len(names)),
        small_text.BreakingTies(),
        small_text.SklearnDataset(vectors, labels, target_labels=np.arange(len(names))),
    )
    learner.initialize_data(np.array(first), labels[first])
    assert len(later) == 4
    for batch in later:
        asked = learner.query(len(batch))
        assert sorted(asked) == sorted(batch)
        learner.update(labels[asked])


@pytest.mark.models
def test_the_tables_agree_with_the_episodes():
    plan = planned([*SMALL, "data=trec_sample,genres_sample", "seed=0-1", "budget.episodes=2"])
    carry_out(plan)
    tables, frame = Tables(plan), alsweep.load_results("multirun/peers")
    # With two episodes, the score along the curve is their mean.
    means = 100 * frame.groupby(["learner", "encoding", "data"])["test_f1"].mean()
    quick, peer = (
        means["kernel_ridge", "e5_small_smoothed"],
        means["small_text_svm", "small_text_tfidf"],
    )

    header, *rows = tables.scores()
    scores = {row[0]: dict(zip(header[1:], map(float, row[1:]), strict=True)) for row in rows}
    assert len(scores) == len(tables.cpu_time()) - 1 == 8
    assert scores["quick (e5_small_smoothed)"]["trec"] == pytest.approx(
        quick["trec_sample"], abs=0.051
    )
    name = "small_text (small_text_tfidf)"
    assert scores[name]["mean"] == pytest.approx(peer.mean(), abs=0.051)
    verdicts = {tuple(row[:2]): row[2:] for row in tables.verdicts()[1:]}
    assert len(verdicts) == 12
    lead = float(verdicts["quick", name][0].split()[0])
    assert lead == pytest.approx((quick - peer).mean(), abs=0.051)
