"""A fit of `finetune` and of `setfit`, against the libraries that people use for the same steps."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from alsweep.core.corpus import Corpus
from alsweep.data.benchmarks import Trec
from alsweep.encodings.encoded_corpus import EncodedCorpus
from alsweep.encodings.hashing import Hashing
from alsweep.learners.tuning import Finetune, SetFit, Tuning
from alsweep.loop.components import Components
from alsweep.loop.context import RunContext
from alsweep.utils.downloads import data_folder
from alsweep.utils.hardware import Hardware, chosen_precision
from benchmarks.measuring import Row, side_by_side

LABELS, STEPS = 300, 20
PRECISION = chosen_precision("auto", "cpu")


def rows() -> Iterator[Row]:
    """Each time includes loading the model."""
    trec = Trec(path=data_folder() / "trec").load()
    corpus = Corpus(trec.task, {"pool": trec.splits["pool"][:LABELS]})
    for option, kind, peer, fit in [
        ("finetune", Finetune, "transformers' `Trainer`", _with_trainer),
        ("setfit", SetFit, "the setfit package", _with_setfit),
    ]:
        with redirect_stdout(sys.stderr):
            for steps, rounds in (1, 1), (STEPS, 2):  # the first is for the imports
                works = (partial(each, kind(max_steps=steps), corpus) for each in (_ours, fit))
                ours, theirs = side_by_side(*works, rounds=rounds)
        work = f"`{option}`, {STEPS} steps on {LABELS} of TREC's questions, {PRECISION}"
        ratio = f"{theirs / ours:.2f} times as fast"
        yield Row(work, f"{ours:.1f} s", f"{peer} {theirs:.1f} s", ratio)


def _ours(learner: Tuning, corpus: Corpus) -> None:
    components, hardware = Components(Hashing(), learner), Hardware("cpu", PRECISION)
    context = RunContext(components, EncodedCorpus(corpus), Path(), hardware)
    context.fit(context.gold("pool"))


def _with_trainer(learner: Tuning, corpus: Corpus) -> None:
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(_downloaded(learner))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        _downloaded(learner), num_labels=len(corpus.labels)
    )
    examples = [{**tokenizer(row["text"]), "label": row["label"]} for row in _table(corpus)]
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder,
            per_device_train_batch_size=learner.batch_size,
            max_steps=learner.max_steps,
            bf16=PRECISION == "bfloat16",
            use_cpu=True,
            save_strategy="no",
            report_to="none",
        )
        transformers.Trainer(
            model, arguments, train_dataset=examples, processing_class=tokenizer
        ).train()


def _with_setfit(learner: Tuning, corpus: Corpus) -> None:
    import setfit
    import torch
    from datasets import Dataset

    model = setfit.SetFitModel.from_pretrained(_downloaded(learner), device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        arguments = setfit.TrainingArguments(
            folder,
            batch_size=learner.batch_size,
            max_steps=learner.max_steps,
            save_strategy="no",
            report_to="none",
        )
        trainer = setfit.Trainer(model, arguments, Dataset.from_list(_table(corpus)))
        # Its own mixed precision is float16, for a GPU. The cache would keep old weights.
        with torch.autocast("cpu", torch.bfloat16, PRECISION == "bfloat16", cache_enabled=False):
            trainer.train()


def _downloaded(learner: Tuning) -> str:
    """The model's folder, so that no library spends time on asking the hub."""
    from huggingface_hub import try_to_load_from_cache

    return str(Path(try_to_load_from_cache(learner.model, "config.json")).parent)


def _table(corpus: Corpus) -> list[dict[str, object]]:
    return [{"text": i.text, "label": corpus.labels.index(*i.labels)} for i in corpus.items]
