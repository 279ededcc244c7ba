"""The product on the real corpora, with cheap encodings."""

import json
from pathlib import Path

import numpy as np
import pytest

import alsweep
from alsweep.composing.catalogue import Catalogue
from alsweep.core.query import Answer
from alsweep.storage.run_folder import find_runs
from alsweep.strategies.atlas import Atlas
from tests.helpers import history_of, plan

pytestmark = [pytest.mark.corpora, pytest.mark.usefixtures("here", "corpora")]

GLOVE, WORD2VEC = "glove.6B.50d.subset8453.txt", "word2vec_googlenews.subset5000.bin"
QUICK = {"tracking.enabled": False, "budget.episodes": 2, "full_data": False}
CLUSTER_STRATEGIES = [
    name for name in Catalogue().options["strategy"] if name.startswith("cluster_")
]


@pytest.mark.parametrize(
    ("encoding", "file", "coverage"),
    [
        ("glove", GLOVE, 86),
        ("word2vec", WORD2VEC, 78),
    ],
)
def test_lin_crf_learns_aurc_from_real_word_vectors(corpora, cli, encoding, file, coverage):
    vectors = f"encoding={encoding} encoding.path={corpora}/vectors/{file}"
    output = cli(f"data=aurc {vectors} learner.lr=0.02 budget.episodes=1 tracking.enabled=false")
    assert abs(int(output.partition("vectors cover ")[2][:2]) - coverage) < 12
    assert find_runs(Path("multirun/default"))[0].summary()["full_data"]["dev"]["f1"] > 0.35


@pytest.mark.xdist_group("umap")
@pytest.mark.parametrize("warm_start", ["kmeans", "dbscan", "agglomerative"])
def test_every_warm_start_and_cluster_strategy_runs_on_aurc(warm_start):
    settings = QUICK | {"data": "aurc", "encoding": "hashing", "learner.max_epochs": 2}
    for strategy in CLUSTER_STRATEGIES:
        assert list(alsweep.run(settings, warm_start=warm_start, strategy=strategy)["labeled"]) == [
            64,
            128,
        ]
    (file,) = Path("multirun/default/shared").glob("clusters-*.json")
    assert len(set(json.loads(file.read_text())["labels"])) > 1


@pytest.mark.xdist_group("umap")
@pytest.mark.parametrize("preset", Catalogue().options["experiment"])
def test_every_preset_runs_at_a_reduced_size(corpora, cli, preset):
    size = "seed=0 budget.episodes=2 tracking.enabled=false full_data=false"
    by_word = {"subinstance": "imdb", "cross": "aurc_cross", "spans": "wnut17", "baselines": "trec"}
    own = next((name for word, name in by_word.items() if word in preset), "aurc")
    assert f"\n{own}-" in cli(f"plan experiment={preset} seed=0 strategy=random warm_start=random")
    if preset.startswith("subinstance"):
        size += " data=hotel_reviews"
    elif preset == "baselines":
        size += " data=demo_documents encoding=hashing"
    else:
        size += " data=demo learner=lin_crf learner.max_epochs=2 encoding=hashing"
    if preset.startswith("warm_starts"):
        size += f" warm_start.embedding=glove warm_start.path={corpora}/vectors/{GLOVE}"
    assert f"{len(plan(f'experiment={preset} {size}').runs)} finished." in cli(
        f"experiment={preset} {size}"
    )


@pytest.mark.parametrize(
    "data", ["imdb", "review_polarity", "sentence_polarity", "sraa", "hotel_reviews", "movie_plots"]
)
def test_every_document_corpus_runs_the_sub_instance_loop(corpora, data):
    settings = (
        QUICK
        | {"full_data": True}
        | ({"data.path": corpora / "newsgroups"} if data == "sraa" else {})
    )
    results = alsweep.run(
        settings, data=data, budget="prefix", oracle="abstaining", strategy="subinstance_lp"
    )
    assert list(results["cost"]) == [100, 150] and results["full_data_test_accuracy"][0] > 0.6


def test_spans_are_learnt_on_wnut17():
    settings = QUICK | {"budget.initial": 600, "budget.episodes": 1}
    (row,) = alsweep.run(
        settings, data="wnut17", encoding="hashing", learner="context_crf"
    ).itertuples()
    assert 0 < row.test_f1 < 0.5 < row.test_accuracy


def test_aurcs_gold_labels_follow_two_of_five_workers_and_not_the_majority():
    context = plan("data=aurc oracle=crowd oracle.votes=5").runs[0].context
    pool, queries = (
        context.corpus.splits["pool"],
        map(context.allowance.query, context.corpus.ids("pool")),
    )
    marks = (np.hstack([item.opinions for item in pool]) != "non").sum(axis=0)
    gold = np.concatenate([item.labels for item in pool])
    bought = np.concatenate(context.components.oracle.answer(list(queries), context.desk))
    assert (bought[marks <= 2] == "non").all() and (bought[marks >= 4] != "non").all()
    assert (gold[marks == 2] != "non").mean() == pytest.approx(0.92, abs=0.01)
    assert (bought == gold).mean() == pytest.approx(0.86, abs=0.01)


def test_atlas_picks_aurc_sentences_that_the_learner_really_gets_wrong(corpora):
    vectors = f"encoding=word2vec encoding.path={corpora}/vectors/{WORD2VEC}"
    context = plan(f"data=aurc {vectors} learner.lr=0.01").runs[0].context
    answers = [
        Answer(context.allowance.query(i), context.desk.gold(i), 0) for i in range(0, 4200, 10)
    ]
    model, gold = context.fit(context.examples(answers)), context.gold("pool")
    wrong, pool = (
        context.scorer.wrong_items(gold, model.predict(gold.inputs)),
        context.pool(answers, model, 1),
    )
    picks = [
        q.item
        for seed in range(4)
        for q in Atlas().select(pool, context.allowance, np.random.default_rng(seed))
    ]
    assert wrong[picks].mean() > wrong[pool.ids].mean() + 0.05


@pytest.mark.parametrize(
    ("overrides", "least"),
    [
        ("data=file data.path={}/waimai recipe=paper", 0.7),
        ("data=goemotions", 0.1),
        ("data=file data.path={}/germeval recipe=paper encoding=hashing learner=adaptive_crf", 0.1),
        (
            "data=file data.path={}/weibo_ner data.strip_positions=true recipe=paper "
            "encoding=hashing learner=adaptive_crf",
            0.1,
        ),
    ],
)
def test_other_scripts_and_several_labels_are_learnt(corpora, overrides, least):
    budget = "budget.initial=100 budget.batch=500 budget.episodes=2"
    first, last = history_of(plan(f"{overrides.format(corpora)} {budget}").runs[0].context)
    assert last["test"]["f1"] > max(least, first["test"]["f1"])
