import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from alsweep.core.corpus import Corpus
from alsweep.core.inputs import Examples
from alsweep.core.items import Item
from alsweep.core.tasks import CLASSIFICATION, TAGGING, UNKNOWN
from alsweep.learners.tuning import Finetune, fitting
from alsweep.learners.tuning import tuned_model as tuned
from alsweep.testing.cases import LABELS, planted_corpus
from tests.helpers import context_of


def test_it_trains_as_a_plain_loop_does(word_model):
    """Each batch is all 16 documents, so their order does not matter."""
    learner = Finetune(word_model, lr=0.003, max_steps=4, dropout=0)
    context = context_of(planted_corpus(CLASSIFICATION, 16), learner=learner)
    train = context.gold("pool")

    body = AutoModel.from_pretrained(word_model).eval()
    body.embeddings.word_embeddings.requires_grad_(False)
    head = torch.nn.Linear(body.config.hidden_size, 3)
    head.weight.data.zero_()
    head.bias.data = torch.tensor(np.log((np.bincount(train.labels) + 1) / 19)).float()
    texts = list(train.inputs.texts.strings)
    batch = AutoTokenizer.from_pretrained(word_model)(
        texts, padding=True, return_tensors="pt", return_special_tokens_mask=True
    )
    words = 1 - batch.pop("special_tokens_mask")[..., None]

    def scores():
        means = (body(**batch).last_hidden_state * words).sum(1) / words.sum(1)
        return head(functional.layer_norm(means, means.shape[1:]))

    optimizer = torch.optim.AdamW([{"params": part.parameters()} for part in (body, head)])
    for share in (1, 0.75, 0.5, 0.25):
        for group, peak in zip(optimizer.param_groups, (0.003, 0.384 / 32), strict=True):
            group["lr"] = share * peak
        optimizer.zero_grad()
        functional.cross_entropy(scores(), torch.tensor(train.labels)).backward()
        torch.nn.utils.clip_grad_norm_([*body.parameters(), *head.parameters()], 1.0)
        optimizer.step()

    wanted = scores().softmax(1).detach().numpy()
    assert np.ptp(wanted, axis=0).min() > 0.01
    assert np.allclose(context.fit(train).probabilities(train.inputs), wanted, atol=1e-5)


def test_every_word_of_a_long_text_is_learnt_and_tagged(word_model):
    """Only words far beyond the model's window of 24 pieces show the other two labels."""
    rng = np.random.default_rng(0)

    def item(name):
        tags = (LABELS[0],) * 40 + tuple(map(str, rng.choice(LABELS, 40)))
        words = tuple(f"{tag}{rng.integers(2)}" for tag in tags)
        return Item(name, " ".join(words), tags, words)

    splits = {split: [item(f"{split}{n}") for n in range(4)] for split in ("pool", "test")}
    learner = Finetune(word_model, lr=0.01, max_steps=50)
    context = context_of(Corpus(TAGGING, splits, LABELS), learner=learner)
    assert context.scores(context.fit(context.gold("pool")))["test"]["accuracy"] == 1


def test_a_word_whose_tag_is_unknown_adds_nothing_to_the_loss(word_model, monkeypatch):
    """The head starts at the known tags' frequencies, so the first loss can be worked out."""
    context = context_of(planted_corpus(TAGGING, 32), learner=Finetune(word_model, max_steps=1))
    train, losses = context.gold("pool"), []
    known = np.zeros(len(train.labels), bool)
    known[train.bounds[:16, None] + [0, 2]] = True  # the sentences that are left fill one batch
    monkeypatch.setattr(Finetune, "_optimize", lambda *given: losses.extend(given[3]))
    context.fit(Examples(train.inputs, np.where(known, train.labels, UNKNOWN)))
    shares = (np.bincount(train.labels[known]) + 1) / (known.sum() + 3)
    assert [loss.item() for loss in losses] == pytest.approx(
        [-np.log(shares[train.labels[known]]).mean()]
    )


@pytest.mark.parametrize(("with_topic", "accuracy"), [(True, 1), (False, 0.5)])
def test_it_reads_the_topic_unless_told_not_to(word_model, with_topic, accuracy):
    items = [Item(label, "any0 any1", (label,), topic=f"{label}0") for label in LABELS[:2]]
    learner = Finetune(word_model, lr=0.01, max_steps=20, with_topic=with_topic)
    context = context_of(Corpus(CLASSIFICATION, {"pool": items}), learner=learner)
    train = context.gold("pool")
    assert (context.fit(train).predict(train.inputs) == train.labels).mean() == accuracy


def test_a_large_pool_is_read_in_parts_with_the_same_result(word_model, monkeypatch):
    context = context_of(planted_corpus(TAGGING), learner=Finetune(word_model, max_steps=2))
    model, inputs = context.fit(context.gold("pool")), context.gold("test").inputs
    methods = model.probabilities, model.features, model.embed
    whole = [method(inputs) for method in methods]
    monkeypatch.setattr(tuned, "POSITIONS_AT_ONCE", 50)
    for method, wanted in zip(methods, whole, strict=True):
        assert np.allclose(method(inputs), wanted, atol=1e-5)


@given(st.integers(1, 40), st.integers(1, 30), st.integers(1, 5))
def test_batches_are_full_and_show_all_examples_equally_often(count, steps, size):
    rng = np.random.default_rng(0)
    drawn = fitting.in_passes(count, steps * size, rng)
    batches = np.array(list(fitting.batches_of(drawn, rng.integers(9, size=count), size, rng)))
    assert batches.shape == (steps, size)
    assert np.ptp(np.bincount(batches.ravel(), minlength=count)) <= 1
    assert count < size or max(np.bincount(batch).max() for batch in batches) <= 2
