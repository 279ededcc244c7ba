"""An epoch on AURC with its dev scoring, against plain PyTorch and the best matrix product."""

from collections.abc import Iterator

import numpy as np
import torch

from alsweep.core.inputs import Examples
from alsweep.core.model import Training
from alsweep.learners.epochs import EpochLearner
from alsweep.utils.hardware import Hardware, chosen_precision
from benchmarks import plain_tagger as plain
from benchmarks.measuring import Row, Work, against_limit, against_peer, context_for, side_by_side

# The vectors' values do not change the time, so they are hashed, at BERT's or MiniLM's width.
# With a stride of 11, the BiLSTMs get six batches of the pool, and as large a share of the dev set.
WIDTHS_AND_STRIDES = {"lin_crf": (768, 1), "bilstm_crf": (384, 11), "bilstm_cnn_crf": (384, 11)}


def rows() -> Iterator[Row]:
    for kind, (width, stride) in WIDTHS_AND_STRIDES.items():
        context = context_for(f"data=aurc encoding=hashing encoding.dim={width} learner={kind}")
        golds = map(context.gold, ("pool", "dev"))
        train, dev = (gold.subset(np.arange(0, len(gold), stride)) for gold in golds)
        model, plain_epoch = _plain(kind, train, dev)
        faster = "float32" if kind == "lin_crf" else chosen_precision("auto", "cpu")
        for precision in dict.fromkeys(["float32", faster]):
            rng, hardware = np.random.default_rng(0), Hardware("cpu", precision)
            training = Training(dev, context.scorer, rng, hardware)
            epoch = _epoch(context.components.learner, train, dev, training)
            ours, theirs = side_by_side(epoch, plain_epoch, rounds=5)
            work = f"`{kind}` epoch, {len(train):,} sentences, {precision}"
            yield against_peer(work, ours, "plain PyTorch", theirs)
            if kind != "lin_crf":
                yield against_limit(_operations(model, train, dev) / ours, precision)


def _epoch(learner: EpochLearner, train: Examples, dev: Examples, training: Training) -> Work:
    trainer = learner.trainer(train.inputs.dim, training)

    def work(examples: Examples = train) -> None:
        learner.run_epoch(trainer, examples, training)
        training.scorer.scores(dev, trainer.snapshot().predict(dev.inputs))

    work(train.subset(np.arange(64)))  # compiles
    return work


def _plain(kind: str, train: Examples, dev: Examples) -> tuple[plain.Tagger, Work]:
    model = plain.Tagger(kind, train.inputs.dim, 3)
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    plain_train, plain_dev = plain_sentences(train), plain_sentences(dev)
    plain.train_epoch(model, optimizer, plain_train[:64])

    def work() -> None:
        plain.train_epoch(model, optimizer, plain_train)
        plain.macro_f1(model, plain_dev)

    return model, work


def plain_sentences(examples: Examples) -> list[plain.Sentence]:
    singles = (examples.subset(np.array([place])) for place in range(len(examples)))
    return [
        plain.Sentence(
            list(one.inputs.texts.words(0)), torch.tensor(one.inputs.rows), torch.tensor(one.labels)
        )
        for one in singles
    ]


def _operations(model: plain.Tagger, train: Examples, dev: Examples) -> int:
    """The multiplications and additions in the LSTM's products. All else counts as none."""
    weights = sum(weight.numel() for weight in model.lstm.parameters() if weight.ndim == 2)
    frozen = 2 * model.lstm.weight_ih_l0.shape[0] * train.inputs.dim  # word vectors get no gradient
    return 2 * (len(train.labels) * (3 * weights - frozen) + len(dev.labels) * weights)
