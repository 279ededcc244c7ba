"""The page that annotators see, as a labelling configuration."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from alsweep.core.corpus import Corpus


def label_config(corpus: Corpus) -> str:
    """`Text` shows its characters as they are, where `HyperText` would run them as a page."""
    view = Element("View")
    if corpus.texts.topics:
        SubElement(view, "Header", value="$topic")
    control = {"name": "label", "toName": "text"}
    if corpus.task.labels_words:
        options, option = SubElement(view, "Labels", control), "Label"
        SubElement(view, "Text", name="text", value="$text")
    else:
        SubElement(view, "Text", name="text", value="$text")
        one = {"choice": "single-radio", "required": "true"}
        control |= one if corpus.task.one_label else {"choice": "multiple"}
        options, option = SubElement(view, "Choices", control, showInline="true"), "Choice"
    for label, caption in _captions(corpus).items():
        SubElement(
            options, option, {"value": caption} | ({"alias": label} if caption != label else {})
        )
    indent(view)
    return tostring(view, encoding="unicode")


def _captions(corpus: Corpus) -> dict[str, str]:
    """Plain names where they tell the labels apart. A dollar sign would start a variable."""
    names = [corpus.label_names.get(label, label) for label in corpus.kinds]
    pairs = list(zip(corpus.kinds, names, strict=True))
    are_clear = len(set(names)) == len(names) and all(
        name == label or name not in corpus.kinds for label, name in pairs
    )
    return {label: (name if are_clear else label).replace("$", "＄") for label, name in pairs}
