"""What release 1 offered to programs. Arguments may be added with defaults; nothing here may go."""

import inspect
from dataclasses import fields, is_dataclass
from pkgutil import resolve_name

import pytest

# The name, and its arguments in order; `=` marks one with a default.
CALLABLES = {
    "run": "settings= **keywords",
    "load_results": "folder=",
    "testing.check_strategy": "strategy",
    "testing.check_learner": "learner",
    "testing.check_encoding": "encoding",
    "testing.check_oracle": "oracle",
    "Pool.ranked_by": "self scores",
    "Pool.note": "self message",
    "Query": "item size cost",
    "Allowance.costs": "self ids size=",
    "Allowance.query": "self item size=",
    "Allowance.fill": "self ranked size= after=",
    "Allowance.left": "self queries",
    "Allowance.within_reach": "self ids queries size=",
    "Model.probabilities": "self inputs",
    "Model.predict": "self inputs",
    "Model.marginals": "self inputs",
    "Model.features": "self inputs",
    "Model.sample": "self inputs rng",
    "Model.embed": "self inputs",
    "Model.best_log_probability": "self inputs",
    "Inputs.item_means": "self per_position",
    "Examples": "inputs labels",
    "Texts": "strings tokens=",
    "Texts.__iter__": "self",
    "Desk.gold": "self item",
    "Desk.rng": "self item purpose=",
}
ATTRIBUTES = {
    "Pool": "ids lengths vectors inputs model labelled dev seed episode",
    "Allowance": "total sizes",
    "Query": "item size cost",
    "Inputs": "ids rows vectors texts positions bounds",
    "Examples": "inputs labels",
    "Training": "dev label_count rng device",
    "Texts": "task strings lengths",
    "Desk": "may_abstain",
    "InputError": "args",
}
# Users copy these into their own YAML files.
TARGETS = {
    "budgets.options": "Items Prefix Tokens",
    "data.aurc": "Aurc",
    "data.demo": "Demo DemoDocuments",
    "data.documents": "HotelReviews Imdb MoviePlots ReviewPolarity SentencePolarity Sraa",
    "data.file": "File",
    "data.wnut17": "Wnut17",
    "encodings.hashing": "Hashing",
    "encodings.static": "Fasttext Glove Word2vec",
    "encodings.tfidf": "Tfidf",
    "encodings.transformer": "Transformer",
    "learners.classifiers": "Logreg Mlp",
    "learners.taggers": "BilstmCnnCrf BilstmCrf ContextCrf LinCrf",
    "oracles.abstaining": "Abstaining",
    "oracles.base": "Gold",
    "oracles.crowd": "Crowd",
    "oracles.human": "Human",
    "oracles.noisy": "Noisy",
    "stops.rules": "Agreement Never Target Uncertainty",
    "strategies.atlas": "Atlas",
    "strategies.clusters": "ClusterDiversity ClusterEntropy ClusterLeastConfidence ClusterMargin "
    "ClusterRandom ClusterRepresentative",
    "strategies.coverage": "Badge Coreset",
    "strategies.random": "Random RandomCheapest",
    "strategies.replay": "Replay",
    "strategies.subinstance": "BatchRank DynamicAal StaticAal SubinstanceGreedy SubinstanceLp",
    "strategies.uncertainty": "Bald Entropy LeastConfidence Margin Mnlp",
    "warm_starts.clustered": "Agglomerative Dbscan Kmeans",
}


def written(parameter):
    if parameter.kind is parameter.VAR_KEYWORD:
        return f"**{parameter.name}"
    return parameter.name + "=" * (parameter.default is not parameter.empty)


@pytest.mark.parametrize("name", CALLABLES)
def test_calls_keep_working(name):
    released = CALLABLES[name].split()
    parameters = inspect.signature(resolve_name(f"alsweep.{name}")).parameters.values()
    present = list(map(written, parameters))
    assert present[: len(released)] == released
    assert all(added.endswith("=") for added in present[len(released) :])


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_attributes_stay(name):
    kind = resolve_name(f"alsweep.{name}")
    present = {*dir(kind), *(field.name for field in (fields(kind) if is_dataclass(kind) else ()))}
    assert set(ATTRIBUTES[name].split()) <= present


@pytest.mark.parametrize("module", TARGETS)
def test_targets_stay(module):
    for name in TARGETS[module].split():
        assert resolve_name(f"alsweep.{module}:{name}").__name__ == name


def test_a_model_needs_only_probabilities():
    assert resolve_name("alsweep.Model").__abstractmethods__ == {"probabilities"}
