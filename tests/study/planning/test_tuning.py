"""Commands with a learner that trains a transformer."""

from pathlib import Path

import pytest

from tests.helpers import DOCUMENTS, plan, write


@pytest.fixture
def base_model(here):
    """As much of a model of BERT-base's size as a plan reads."""
    return write("base/config.json", {"model_type": "bert"}).parent


def test_plan_says_that_it_is_slow_on_a_cpu(cli, base_model):
    assert "hours" in cli(f"plan {DOCUMENTS} learner=finetune learner.model={base_model}")
    assert "hours" not in cli(f"plan {DOCUMENTS}")


@pytest.mark.parametrize(
    ("overrides", "is_read"),
    [
        ("strategy=badge", False),
        ("warm_start=kmeans warm_start.embedding=minilm", False),
        ("warm_start=kmeans warm_start.embedding=encoding", True),
        ("warm_start=herding", True),
        ("strategy=anchor", True),
    ],
)
def test_an_encoding_that_nothing_reads_is_not_fetched_and_gets_a_warning(
    base_model, caplog, overrides, is_read
):
    command = f"{DOCUMENTS} learner=finetune learner.model={base_model} encoding=bert_large"
    context = plan(f"{command} {overrides}").runs[0].context
    assert context.components.learner in context.components.pretrained
    assert (context.components.encoding in context.components.pretrained) == is_read
    assert ("encoding has no effect" in caplog.text) != is_read


@pytest.mark.slow
def test_a_sweep_needs_no_encoder_and_encodes_nothing(cli, here, word_model, monkeypatch):
    monkeypatch.setenv("ALSWEEP_CACHE", str(here / "cache"))
    printed = cli(
        f"learner=finetune learner.model={word_model} learner.max_steps=3 strategy=badge "
        "encoding.model=no/such-model budget.episodes=2 tracking.enabled=false"
    )
    assert "Set learner.model to" in printed  # it can only spell this corpus's words
    assert [path.name for path in Path("cache").glob("v*/*")] == ["legibility"]
