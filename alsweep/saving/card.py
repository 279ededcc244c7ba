"""The model card: what the model learnt from, how good it is, and whose weights it holds."""

from collections import Counter
from collections.abc import Iterator

from alsweep import __version__
from alsweep.core.tasks import UNKNOWN
from alsweep.encodings.base import Pretrained
from alsweep.saving.trained import Trained
from alsweep.utils.markdown import code, plain, table
from alsweep.utils.wording import counted, points

_METRICS = {"f1": "F1", "accuracy": "accuracy", "precision": "precision", "recall": "recall"}


def card_of(trained: Trained) -> str:
    sections = {
        "Labels": _labels(trained),
        "Who labelled": _labellers(trained),
        "Scores": _scores(trained),
        "Settings": _settings(trained),
        "Licences and credit": _credit(trained),
    }
    paragraphs = [
        f"# A model for {trained.predictor.task.purpose}",
        f"Saved by alsweep {__version__} from {code(trained.name)}. Use it with "
        "`alsweep predict DIR FILE` or `alsweep.load_model(DIR).predict(texts)`.",
        *["It was trained with each text's topic, and does worse without."]
        * trained.predictor.reads_topics,
        *["It takes another model's guess as a hint, and its scores are for texts that have one."]
        * trained.predictor.reads_guesses,
        *(part for title, parts in sections.items() for part in (f"## {title}", *parts)),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _labels(trained: Trained) -> Iterator[str]:
    corpus = trained.session.context.corpus
    counts = Counter(label for answer in trained.session.answers for label in answer.labels or ())
    unit = "words" if corpus.task.labels_words else "documents"
    names = {
        label: f" ({code(name)})" for label, name in corpus.label_names.items() if name != label
    }
    rows = ([code(label) + names.get(label, ""), f"{counts[label]:,}"] for label in corpus.labels)
    yield table(["label", f"{unit} in training"], rows)


def _labellers(trained: Trained) -> Iterator[str]:
    labellers, existing = Counter(trained.labellers), trained.existing
    yield (
        f"It was trained on {counted(labellers.total(), 'labelled item')}, of which "
        f"{labellers.total() - existing:,} were bought"
        + (f" and {existing:,} came with the corpus." if existing else ".")
    )
    examples = trained.session.context.examples(trained.session.answers)
    if unknown := int((examples.labels == UNKNOWN).sum()):
        yield f"Some were tagged only in part: {counted(unknown, 'word')} in them had no tag."
    yield f"Model-labelled: {sum(n for (_, is_model), n in labellers.items() if is_model):,}."
    rows = (
        [code(name), f"{count:,}" + ", model-labelled" * is_model]
        for (name, is_model), count in labellers.most_common()
    )
    yield table(["labelled by", "items"], rows)


def _scores(trained: Trained) -> Iterator[str]:
    context = trained.session.context
    if scores := trained.scores:
        rows = (
            [split, f"{context.corpus.sizes[split]:,}", *(points(s[name]) for name in _METRICS)]
            for split, s in scores.items()
        )
        yield table(["split", "items", *_METRICS.values()], rows)
        yield "Scores are in percent, and hold for new text from the same source."
        if trained.departure:
            yield f"{trained.departure} The table has the scores of what is saved."
    elif not trained.remarks:
        yield "None: there was no dev or test set, and no estimate."
    yield from map(plain, [*trained.remarks, *context.corpus.warnings])


def _settings(trained: Trained) -> Iterator[str]:
    identity = trained.config["identity"]
    groups = ["learner", *["encoding"] * bool(trained.predictor.encoder)]
    settings = {
        **{
            group: identity["choices"][group]
            for group in ("data", "strategy", "oracle", *groups)
            if group in identity["choices"]
        },
        **{k: v for k, v in identity["settings"].items() if k.partition(".")[0] in groups},
        "seed": identity["seed"],
        "precision": trained.session.context.hardware.precision,
    }
    yield table(["setting", "value"], ([key, code(value)] for key, value in settings.items()))


def _credit(trained: Trained) -> Iterator[str]:
    components = trained.session.context.components
    encoding = components.encoding if trained.predictor.encoder else None
    parts: list[object] = [components.learner, encoding]
    licences = [
        [code(name), code(licence) if licence else "not stated; ask its makers"]
        for part in parts
        if isinstance(part, Pretrained)
        for name, licence in part.licences(trained.session.context.hardware).items()
    ]
    yield (
        table(["pretrained weights", "licence"], licences)
        if licences
        else "It holds no pretrained weights."
    )
    # The corpus's credit, and not the paths of a user's own files.
    yield from (
        note for note in trained.session.context.corpus.notes if not note.startswith("Read ")
    )
