"""The model card: what the model learnt from, how good it is, and whose weights it holds."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from alsweep import __version__
from alsweep.encodings.base import Pretrained
from alsweep.saving.refit import Refit
from alsweep.storage.records import Scores, is_model_labelled
from alsweep.utils.hardware import limited_threads
from alsweep.utils.wording import counted, points

log = logging.getLogger(__name__)

_METRICS = {"f1": "F1", "accuracy": "accuracy", "precision": "precision", "recall": "recall"}


def card_of(refit: Refit, estimate: Mapping[str, Any] | None) -> str:
    """`estimate` is a project's, as its status gives it."""
    run = refit.products.run
    sections = {
        "Labels": _labels(refit),
        "Who labelled": _labellers(refit),
        "Scores": _scores(refit, estimate),
        "Settings": _settings(refit),
        "Licences and credit": _credit(refit),
    }
    paragraphs = [
        f"# A model for {refit.predictor.task.purpose}",
        f"Saved by alsweep {__version__} from {_code(f'{run.sweep.resolve().name}/{run.id}')}. Use "
        "it with `alsweep predict DIR FILE` or `alsweep.load_model(DIR).predict(texts)`.",
        *["It was trained with each text's topic, and does worse without."]
        * refit.predictor.reads_topics,
        *(part for title, parts in sections.items() for part in (f"## {title}", *parts)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _labels(refit: Refit) -> Iterator[str]:
    corpus = refit.context.corpus
    counts = corpus.label_counts(refit.products.labelled_items())
    unit = "words" if corpus.task.labels_words else "documents"
    names = {
        label: f" ({_code(name)})" for label, name in corpus.label_names.items() if name != label
    }
    rows = ([_code(label) + names.get(label, ""), f"{counts[label]:,}"] for label in corpus.labels)
    yield _table(["label", f"{unit} in training"], rows)


def _labellers(refit: Refit) -> Iterator[str]:
    products = refit.products
    existing = sum(query["cost"] == 0 for query in products.answered)
    bought = f"{len(products.answered) - existing:,} were bought"
    yield (
        f"It was trained on {counted(len(products.answered), 'labelled item')}, of which {bought}"
        + (f" and {existing:,} came with the corpus." if existing else ".")
    )
    by_models = sum(map(is_model_labelled, products.answered))
    yield f"Model-labelled in this run: {by_models:,}."
    labellers = Counter((products.labeller(q), is_model_labelled(q)) for q in products.answered)
    rows = (
        [_code(name), f"{count:,}" + ", model-labelled" * is_model]
        for (name, is_model), count in labellers.most_common()
    )
    yield _table(["labelled by", "items"], rows)
    summary = products.run.summary()
    if summary and (dev := summary["outside_budget"].get("dev")):
        yield f"The run also learnt from {counted(dev, 'labelled dev item')}."


def _scores(refit: Refit, estimate: Mapping[str, Any] | None) -> Iterator[str]:
    context, last = refit.context, refit.products.history[-1]
    with limited_threads(refit.products.config["threads"]):
        scores = {split: s for split, s in context.scores(refit.predictor.model).items() if s}
    _warn_of_drift(scores, {"dev": last["dev"], "test": last["test"]})
    if scores:
        rows = (
            [split, f"{context.corpus.sizes[split]:,}", *(points(s[name]) for name in _METRICS)]
            for split, s in scores.items()
        )
        yield _table(["split", "items", *_METRICS.values()], rows)
    if estimate:
        value, low, high = (points(estimate[key]) for key in ("value", "low", "high"))
        metric = _METRICS.get(estimate["metric"], estimate["metric"])
        yield f"The project's estimate of {metric} is {value} (95% interval {low} to {high})."
    yield (
        "Scores are in percent, and hold for new text from the same source."
        if scores or estimate
        else "None: there was no dev or test set, and no estimate."
    )


def _warn_of_drift(now: Mapping[str, Scores], then: Mapping[str, Scores | None]) -> None:
    for split, scores in now.items():
        if (earlier := then[split]) and points(earlier["f1"]) != points(scores["f1"]):
            log.warning(
                "Warning: fitted again, the model has a %s F1 of %s, and in the run it had %s. "
                "Other hardware or libraries round otherwise. The card has the new scores.",
                *(split, points(scores["f1"]), points(earlier["f1"])),
            )


def _settings(refit: Refit) -> Iterator[str]:
    identity = refit.products.config["identity"]
    groups = ["learner", *["encoding"] * bool(refit.predictor.encoder)]
    settings = {
        **{group: identity["choices"][group] for group in ("data", "strategy", "oracle", *groups)},
        **{k: v for k, v in identity["settings"].items() if k.partition(".")[0] in groups},
        "seed": identity["seed"],
        "precision": refit.context.hardware.precision,
    }
    yield _table(["setting", "value"], ([key, _code(value)] for key, value in settings.items()))


def _credit(refit: Refit) -> Iterator[str]:
    components = refit.context.components
    encoding = components.encoding if refit.predictor.encoder else None
    parts: list[object] = [components.learner, encoding]
    licences = [
        [_code(name), _code(licence) if licence else "not stated; ask its makers"]
        for part in parts
        if isinstance(part, Pretrained)
        for name, licence in part.licences(refit.context.hardware).items()
    ]
    yield (
        _table(["pretrained weights", "licence"], licences)
        if licences
        else "It holds no pretrained weights."
    )
    # The corpus's credit, and not the paths of a user's own files.
    yield from (note for note in refit.context.corpus.notes if not note.startswith("Read "))


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def _code(value: object) -> str:
    """So that a user's text is never read as Markdown."""
    text = " ".join(str(value).split()).replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
