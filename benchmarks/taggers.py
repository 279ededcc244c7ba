"""An epoch with its dev scoring, against plain_tagger.py on the same vectors."""

from collections.abc import Iterator

import numpy as np
import torch

from alsweep.core.inputs import Examples
from alsweep.core.model import Training
from alsweep.learners.epochs import EpochLearner
from alsweep.utils.hardware import chosen_device
from benchmarks import plain_tagger as plain
from benchmarks.measuring import Row, seconds, side_by_side
from benchmarks.scaling import context_for

# The BiLSTMs get a quarter of AURC's pool and dev set, which keeps the two in proportion.
CASES = [
    ("lin_crf", "bert_base", 1, "30"),
    ("bilstm_crf", "minilm", 4, "1.8"),
    ("bilstm_cnn_crf", "minilm", 4, "1.8"),
]


def rows() -> Iterator[Row]:
    for device in dict.fromkeys(["cpu", chosen_device("auto")]):
        for kind, encoding, stride, target in CASES:
            yield from _compare(kind, encoding, stride, target if device == "cpu" else "5", device)


def _compare(kind: str, encoding: str, stride: int, target: str, device: str) -> Iterator[Row]:
    context = context_for(f"data=aurc learner={kind} encoding={encoding}")
    learner = context.components.learner
    assert isinstance(learner, EpochLearner)
    train, dev = (
        gold.subset(np.arange(0, len(gold), stride)) for gold in map(context.gold, ("pool", "dev"))
    )
    training = Training(dev, context.scorer, np.random.default_rng(0), device)
    trainer = learner.trainer(train.inputs.dim, training)

    def ours(examples: Examples = train) -> None:
        learner.run_epoch(trainer, examples, training)
        context.scorer.scores(dev, trainer.snapshot().predict(dev.inputs))

    model = plain.Tagger(kind, train.inputs.dim, training.label_count).to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    plain_train, plain_dev = _sentences(train), _sentences(dev)

    def theirs() -> None:
        plain.train_epoch(model, optimizer, plain_train)
        plain.macro_f1(model, plain_dev)

    ours(train.subset(np.arange(64)))  # compiles
    plain.train_epoch(model, optimizer, plain_train[:64])
    our_time, their_time = side_by_side(ours, theirs)
    work = f"`{kind}` epoch, `{encoding}`, {len(train):,} sentences, {device}"
    ratio = f"{their_time / our_time:.1f} times as fast"
    yield Row(work, f"{our_time:.2f} s", f"plain PyTorch {their_time:.2f} s", ratio, target)
    if kind != "lin_crf" and device == "cpu":
        floor = _multiply_floor(model, train, dev)
        ratio = f"{our_time / floor:.2f} times as long"
        yield Row(
            "the same", f"{our_time:.2f} s", f"its matrix products alone {floor:.2f} s", ratio
        )


def _sentences(examples: Examples) -> list[plain.Sentence]:
    singles = (examples.subset(np.array([place])) for place in range(len(examples)))
    return [
        plain.Sentence(
            list(one.inputs.texts.words(0)), torch.tensor(one.inputs.rows), torch.tensor(one.labels)
        )
        for one in singles
    ]


def _multiply_floor(model: plain.Tagger, train: Examples, dev: Examples) -> float:
    """The LSTM's multiplications, at the best speed that this core reaches on large matrices."""
    weights = sum(weight.numel() for weight in model.lstm.parameters() if weight.ndim == 2)
    frozen = 2 * model.lstm.weight_ih_l0.shape[0] * train.inputs.dim  # word vectors get no gradient
    products = len(train.labels) * (3 * weights - frozen) + len(dev.labels) * weights
    square = np.ones((1500, 1500), np.float32)
    return products * min(seconds(lambda: square @ square) for _ in range(5)) / 1500**3
