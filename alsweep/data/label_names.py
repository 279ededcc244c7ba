"""`data.label_names`: labels in plain words, for models that read them."""

from dataclasses import dataclass, replace
from typing import Annotated, TypeAlias

from pydantic import BeforeValidator

from alsweep.config.fields import Neutral
from alsweep.core.corpus import Corpus
from alsweep.data.formats.record import as_text, quoted
from alsweep.utils.errors import InputError, suggest

_Label: TypeAlias = Annotated[str, BeforeValidator(as_text)]  # YAML makes 0 and true other types


@dataclass(frozen=True, kw_only=True)
class NamesLabels:
    label_names: Annotated[dict[_Label, str] | None, Neutral(None)] = None

    def with_label_names(self, corpus: Corpus) -> Corpus:
        """The user's names, laid over any that the corpus brings."""
        names = {as_text(label): name for label, name in (self.label_names or {}).items()}
        if not names:
            return corpus
        if corpus.task.labels_words:
            raise InputError("data.label_names is for documents, not for tagging. Leave it out.")
        for label, name in names.items():
            if label not in corpus.labels:
                hint = suggest(label, corpus.labels)
                raise InputError(f"data.label_names: {quoted(label)} is not a label. {hint}")
            if not name.strip():
                raise InputError(f"data.label_names: {quoted(label)} has an empty name. Give one.")
        return replace(corpus, label_names={**corpus.label_names, **names})
