"""Commands with a learner that trains a transformer."""

import re
from pathlib import Path

import pytest

from alsweep.study.planning import effort
from tests.helpers import DOCUMENTS, plan, write


@pytest.fixture
def base_model(here):
    """As much of a model of BERT-base's size as a plan reads."""
    return write("base/config.json", {"model_type": "bert"}).parent


@pytest.mark.parametrize(
    ("overrides", "warns"),
    [
        ("seed=0-9", True),
        ("seed=0-9 learner=setfit", True),
        ("seed=0-9 launcher=slurm launcher.gpus=0 launcher.array_parallelism=1", True),
        ("seed=0-9 launcher=slurm launcher.array_parallelism=1", False),
        ("seed=0-9 device=cuda", False),
        ("seed=0-9 learner.max_steps=2", False),
        ("seed=0", False),
    ],
)
def test_plan_warns_of_hours_on_a_cpu(cli, base_model, monkeypatch, overrides, warns):
    monkeypatch.setattr(effort, "chosen_device", lambda wanted: "cpu")
    learner = "" if "learner=" in overrides else "learner=finetune"
    launcher = "" if "launcher=" in overrides else "launcher.workers=1"
    printed = cli(f"plan {DOCUMENTS} {learner} learner.model={base_model} {launcher} {overrides}")
    assert bool(re.search(r"Warning: on a CPU .* roughly [\d.]+ h,", printed)) == warns


def test_the_estimate_counts_what_the_strategy_reads(base_model):
    def seconds(overrides):
        (run,) = plan(f"{DOCUMENTS} learner=finetune learner.model={base_model} {overrides}").runs
        return effort.episodes_seconds(run)

    fits = seconds("strategy=random")
    one_pass = seconds("strategy=margin") - fits
    assert seconds("strategy=bald strategy.passes=7") - fits == pytest.approx(7 * one_pass)
    assert 0 < seconds("strategy=margin strategy.subpool=30") - fits < one_pass / 2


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
    assert [path.name for path in Path("cache").iterdir()] == ["legibility"]
