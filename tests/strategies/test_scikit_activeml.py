import sys
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import yaml
from scipy.stats import entropy
from skactiveml import pool as library
from skactiveml.classifier import SklearnClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import normalize

from alsweep.budgets.options import Items
from alsweep.composing.catalogue import Catalogue
from alsweep.composing.frozen import component
from alsweep.config.trust import Trust
from alsweep.core.query import Answer
from alsweep.core.tasks import MULTILABEL, TAGGING
from alsweep.strategies import scikit_activeml
from alsweep.strategies.scikit_activeml import ScikitActiveml
from alsweep.testing.cases import planted_corpus
from alsweep.utils.errors import InputError
from alsweep.utils.streams import draw_seed
from tests.helpers import (
    DOCUMENTS,
    Coordinates,
    context_of,
    corpus_of_points,
    history_of,
    plan,
    write,
)

LABELLED, BATCH, SEED = 30, 6, draw_seed(np.random.default_rng(0))
_drawn = np.random.default_rng(0).normal(size=(60, 4))
POINTS = normalize(np.hstack([_drawn, -_drawn]).reshape(-1, 4))  # centred, and at unit length
CLASSES = (POINTS[:, 0] + 0.3 * np.random.default_rng(1).normal(size=120) > 0).astype(int)
Y = np.where(np.arange(120) < LABELLED, CLASSES, np.nan)


def node_of(name):
    return yaml.safe_load(Catalogue().options["strategy"][name].read_text())


def option(name):
    return component({"strategy": node_of(name)}, "strategy")


def asked(strategy, context=None):
    if not context:
        corpus = corpus_of_points(POINTS, ["ab"[label] for label in CLASSES])
        context = context_of(corpus, encoding=Coordinates(), budget=Items(LABELLED, BATCH))
    items, query = context.corpus.items, context.allowance.query
    answers = [Answer(query(id), items[id].labels, 0) for id in range(LABELLED)]
    pool = context.pool(answers, context.fit(context.examples(answers)), 1)
    queries = strategy.select(pool, context.allowance, np.random.default_rng(0))
    return [query.item for query in queries], pool


def theirs(classifier=None):
    classifier = classifier or LogisticRegression(C=10, max_iter=1000)  # the run's learner
    return SklearnClassifier(classifier, classes=[0, 1], random_state=SEED)


@pytest.mark.parametrize(
    ("name", "strategy", "argument"),
    [
        ("typiclust", library.TypiClust(k=20), None),
        ("probcover", library.ProbCover(deltas=node_of("probcover")["deltas"]), None),
        ("maxherding", library.MaxHerding(metric_dict={"gamma": 1}), None),
        ("cal", library.ContrastiveAL({"n_neighbors": 10}), "clf"),
        ("falcun", library.Falcun(), "clf"),
        ("clue", library.Clue(cluster_algo_dict={"random_state": SEED}), "estimator"),
    ],
)
def test_it_chooses_what_the_library_chooses_with_its_own_classifier(name, strategy, argument):
    arguments = {argument: theirs()} if argument else {}
    strategy.set_params(random_state=SEED)
    expected = strategy.query(POINTS.astype(np.float32), Y, batch_size=BATCH, **arguments)
    assert asked(option(name))[0] == expected.tolist()


def bootstrap_samples():
    rng = np.random.default_rng(0)
    draw_seed(rng)
    return [np.unique(rng.integers(LABELLED, size=LABELLED)) for _ in range(5)]


def test_so_does_a_committee_of_bags_or_of_given_classifiers():
    strategy = library.QueryByCommittee("vote_entropy", random_state=SEED)
    bags = [theirs().fit(POINTS[sample], Y[sample]) for sample in bootstrap_samples()]
    expected = strategy.query(POINTS, Y, bags, fit_ensemble=False, batch_size=BATCH)
    assert asked(option("committee"))[0] == expected.tolist()

    members = [GaussianNB(), LogisticRegression()]
    expected = strategy.query(POINTS, Y, list(map(theirs, members)), batch_size=BATCH)
    assert asked(replace(option("committee"), classifiers=members))[0] == expected.tolist()


@pytest.mark.parametrize("task", [TAGGING, MULTILABEL])
def test_a_committee_asks_for_the_most_disagreement_over_words_or_labels(task):
    context = context_of(planted_corpus(task, 70))
    chosen, pool = asked(ScikitActiveml(library.QueryByCommittee("KL_divergence")), context)
    members = [context.fit(pool.labelled.subset(sample)) for sample in bootstrap_samples()]
    beliefs = np.stack([task.choices(member.marginals(pool.inputs)) for member in members])
    divergences = entropy(beliefs, beliefs.mean(axis=0), axis=-1).mean(axis=(0, 2))
    assert chosen == pool.ranked_by(pool.inputs.item_means(divergences))[:10].tolist()


def test_a_quadratic_strategy_gets_a_subpool_and_says_so(monkeypatch):
    monkeypatch.setattr(scikit_activeml, "SUBPOOL", 40)

    def notes(settings):
        (run,) = plan(f"{DOCUMENTS} {settings}").runs
        return " ".join(history_of(run.context)[-1].get("notes", ()))

    assert "among 40 random ones" in notes("strategy=probcover")
    assert not notes("strategy=probcover strategy.subpool=50") + notes("strategy=typiclust")


def test_yaml_alone_will_do_with_settings_and_inside_a_wrapper(here):
    write("conf/strategy/greedy.yaml", "_target_: skactiveml.pool.GreedySamplingX")
    for chosen in ("greedy", "anchor strategy.inner=typiclust strategy.k=3 warm_start=typiclust"):
        (run,) = plan(f"{DOCUMENTS} strategy={chosen}").runs
        assert len(history_of(run.context)) == 3
    assert run.context.components.strategy.inner.query.k == 3


def test_a_strategy_that_perturbs_vectors_works_with_a_classifier_of_its_own():
    strategy = library.DropQuery(cluster_algo_dict={"random_state": SEED}, random_state=SEED)
    expected = strategy.query(POINTS, Y, theirs(GaussianNB()), batch_size=BATCH)
    ours = ScikitActiveml(library.DropQuery(), classifiers=[GaussianNB()])
    assert asked(ours)[0] == expected.tolist()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f"{DOCUMENTS} strategy=typiclust strategy.k=0", "TypiClust fails here: .*`k`"),
        (f"{DOCUMENTS} strategy=refits", "give it a scikit-learn classifier"),
        ("encoding=hashing strategy=cal", "is for classifying documents"),
    ],
)
def test_what_cannot_work_is_refused_before_any_run(here, settings, message):
    write("conf/strategy/refits.yaml", "_target_: skactiveml.pool.MonteCarloEER")
    with pytest.raises(InputError, match=message):
        plan(settings)


def test_without_the_extra_it_says_how_to_install_it_and_a_glob_goes_on(cli):
    command = f"plan {DOCUMENTS} strategy="
    with patch.dict(sys.modules, {name: None for name in sys.modules if "skactiveml" in name}):
        for chosen in ("typiclust", "committee", "typiclust strategy.k=3"):
            assert "pip install 'alsweep[baselines]'" in cli(command + chosen, 2)
        printed = cli(command + "'glob([co*,ran*])' -m")
    assert "Left out strategy=committee" in printed


def test_a_stored_committees_members_fall_under_the_rule_on_trust(here):
    def opened(member):
        node = node_of("committee") | {"classifiers": [{"_target_": member}]}
        with Trust(here / "theirs").guarding():
            return component({"strategy": node}, "strategy")

    assert isinstance(opened("sklearn.naive_bayes.GaussianNB").classifiers[0], GaussianNB)
    with pytest.raises(InputError, match=r"would run code that it names: .*Counter"):
        opened("collections.Counter")
