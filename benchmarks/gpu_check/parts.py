"""Learners, corpora and an encoder, made without Hydra or a download."""

import string
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
import yaml

from alsweep.core.corpus import Corpus
from alsweep.core.items import Item
from alsweep.core.tasks import Task
from benchmarks.measuring import ROOT

OPTIONS = {file.stem: file for file in sorted((ROOT / "conf" / "learner").glob("*.yaml"))}


def learner(option: str, **changes: object) -> Any:
    """As its YAML file describes it, with those of the changes that it has a setting for."""
    settings = yaml.safe_load(OPTIONS[option].read_text())
    target = resolve_name(settings.pop("_target_"))
    return target(**{name: changes.get(name, value) for name, value in settings.items()})


def random_corpus(task: Task, pool: int, held_out: int) -> Corpus:
    """About as long as AURC's sentences. A word's tag is its first letter.

    A document's words begin with its labels. With nothing to learn, a fit would follow its
    rounding errors, and differ between precisions for no fault of the device.
    """
    rng = np.random.default_rng(0)

    def item(name: str) -> Item:
        letters = list("abc")
        if not task.labels_words:
            letters = rng.choice(letters, 1 if task.one_label else 2).tolist()
        tags = tuple(rng.choice(letters, rng.integers(10, 46)).tolist())
        words = tuple(f"{tag}{rng.integers(1000)}" for tag in tags)
        if task.labels_words:
            return Item(name, " ".join(words), tags, words)
        return Item(name, " ".join(words), tuple(sorted(set(tags))))

    sizes = {"pool": pool, "dev": held_out, "test": held_out}
    return Corpus(task, {name: [item(f"{name}{i}") for i in range(n)] for name, n in sizes.items()})


def save_random_bert(folder: Path, layers: int) -> str:
    """It spells words out. Its heads are as wide as BERT's, so attention takes the same kernels."""
    from transformers import BertConfig, BertModel, BertTokenizer, logging

    logging.disable_progress_bar()
    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{c}" for c in letters)]
    BertTokenizer(vocab={piece: n for n, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "intermediate_size": 256}
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces), num_hidden_layers=layers, initializer_range=0.08, **sizes
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)
