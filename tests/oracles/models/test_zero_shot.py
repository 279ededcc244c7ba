import shutil
from dataclasses import replace

import numpy as np
import pytest

from alsweep.core.tasks import CLASSIFICATION, MULTILABEL
from alsweep.oracles.models.zero_shot import MAX_PIECES, Entailment, ZeroShot, loaded
from alsweep.testing.cases import planted_corpus
from alsweep.utils.errors import InputError
from alsweep.utils.hardware import Hardware
from tests.helpers import context_of, plan

OUTPUTS = {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}


@pytest.fixture(scope="module")
def entailment_model(word_model, tmp_path_factory):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    folder = tmp_path_factory.mktemp("entailment")
    torch.manual_seed(0)
    names = {"id2label": OUTPUTS, "label2id": {name: n for n, name in OUTPUTS.items()}}
    model = AutoModelForSequenceClassification.from_pretrained(word_model, **names)
    model.classifier.weight.data *= 100
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(word_model).save_pretrained(folder)
    return str(folder)


def asked(oracle, corpus, folder, count=8):
    context = context_of(corpus, folder, oracle=oracle)
    labels = oracle.answer([context.allowance.query(item) for item in range(count)], context.desk)
    return labels, [context.desk.judgements[item][0] for item in range(count)]


def named(task):
    corpus = planted_corpus(task)
    return replace(corpus, label_names={label: f"{label}0" for label in corpus.labels})


@pytest.mark.slow
@pytest.mark.parametrize("task", [CLASSIFICATION, MULTILABEL])
def test_it_answers_as_the_pipeline_of_transformers_does(task, entailment_model, tmp_path):
    from transformers import pipeline

    corpus, oracle = named(task), ZeroShot(model=entailment_model, hypothesis="a {}")
    reference = pipeline("zero-shot-classification", entailment_model, device="cpu")
    answers, judgements = asked(oracle, corpus, tmp_path, count=20)
    assert len(set(answers)) > 1
    for item, labels, judgement in zip(corpus.items, answers, judgements, strict=False):
        options = {"hypothesis_template": "a {}", "multi_label": not task.one_label}
        result = reference(item.text, list(corpus.plain_labels), **options)
        names, chances = np.char.rstrip(result["labels"], "0"), np.array(result["scores"])
        if task.one_label:
            expected, confidence = names[:1], chances[0]
        else:
            expected, confidence = names[chances > 0.5], np.maximum(chances, 1 - chances).prod()
        assert set(labels) == set(expected)
        assert judgement.confidence == pytest.approx(confidence, abs=1e-4)


def test_a_long_text_is_read_to_its_end(entailment_model):
    """Against the model itself, on windows that are cut here by hand."""
    import torch

    checkpoint, hypotheses = ZeroShot(model=entailment_model).checkpoint(), ("a b", "a c c d")
    tokenizer, model = loaded(checkpoint, "cpu", "float32")
    limit = min(tokenizer.model_max_length, MAX_PIECES)
    words = [*"a" * 2 * limit, *"b" * limit, *"c" * limit]
    assert len(tokenizer.tokenize(" ".join(words))) == len(words)
    entailed, denied = Entailment(checkpoint, hypotheses, Hardware()).logits([" ".join(words)])

    best = []
    for column, hypothesis in enumerate(hypotheses):
        width = limit - len(tokenizer("a", hypothesis)["input_ids"]) + 1
        starts = range(0, len(words) - limit // 8, width - limit // 8)
        pairs = (tokenizer(" ".join(words[at : at + width]), hypothesis) for at in starts)
        inputs = ({name: torch.tensor([ids]) for name, ids in pair.items()} for pair in pairs)
        margins = [(model(**x).logits[0] @ torch.tensor([-1.0, 0, 1])).item() for x in inputs]
        assert (entailed - denied)[0, column] == pytest.approx(max(margins), abs=1e-3)
        best.append(max(margins) - margins[0])
    assert max(best) > 0.01  # so the first window alone would have given another answer


def test_a_hypothesis_that_leaves_no_room_for_the_text_is_refused(entailment_model, tmp_path):
    oracle = ZeroShot(model=entailment_model, hypothesis="a " * MAX_PIECES + "{}")
    with pytest.raises(InputError, match="Shorten them"):
        asked(oracle, named(CLASSIFICATION), tmp_path)


def test_answers_are_kept_by_model_hypothesis_and_text(entailment_model, tmp_path):
    corpus, oracle = named(CLASSIFICATION), ZeroShot(model=entailment_model, hypothesis="a {}")
    first = asked(oracle, corpus, tmp_path)
    assert asked(oracle, corpus, tmp_path) == first
    kept = tmp_path / "model-answers" / "zero_shot.jsonl"
    assert len(kept.read_text().splitlines()) == 8
    assert asked(replace(oracle, hypothesis="b {}"), corpus, tmp_path) != first
    assert asked(oracle, replace(corpus, label_names={}), tmp_path) != first
    assert len(kept.read_text().splitlines()) == 24


def test_a_model_of_another_kind_is_refused(word_model, tmp_path):
    with pytest.raises(InputError, match="is no entailment model"):
        asked(ZeroShot(model=word_model), named(CLASSIFICATION), tmp_path)


def test_a_model_without_its_vocabulary_is_refused(entailment_model, tmp_path):
    """The library would make an empty tokenizer, with which all labels look alike."""
    bare = shutil.ignore_patterns("tokenizer*", "vocab*")
    folder = shutil.copytree(entailment_model, tmp_path / "bare", ignore=bare)
    with pytest.raises(InputError, match="has no tokenizer"):
        asked(ZeroShot(model=str(folder)), named(CLASSIFICATION), tmp_path)


def test_it_reckons_with_the_runs_hardware():
    context = replace(
        context_of(named(CLASSIFICATION), None), hardware=Hardware(precision="bfloat16")
    )
    assert context.desk.hardware.precision == "bfloat16"


def test_its_model_is_fetched_and_recorded_like_an_encodings():
    (run,) = plan("data=demo_documents oracle=escalation").runs
    assert run.context.components.pretrained[-1:] == [ZeroShot()]


@pytest.mark.parametrize(
    ("overrides", "advice"),
    [
        ("data=demo", "is for classifying documents or giving"),
        ("data=demo_documents oracle.hypothesis=Good.", "needs {} where a label's name goes"),
    ],
)
def test_what_cannot_work_is_refused(overrides, advice):
    with pytest.raises(InputError, match=advice):
        plan(f"oracle=zero_shot {overrides}")
