"""The sentence representations that clustering can start from."""

from pathlib import Path

from alsweep.encodings.base import Encoding
from alsweep.encodings.sentence import SentenceModel
from alsweep.encodings.static import Fasttext, Glove, Word2vec
from alsweep.encodings.transformer import ClsToken
from alsweep.utils.errors import InputError, suggest

LEARNERS_OWN = "encoding"

_STATIC = {"word2vec": Word2vec, "glove": Glove, "fasttext": Fasttext}
_MODELS: dict[str, Encoding] = {
    "bert_base": ClsToken("google-bert/bert-base-cased"),
    "bert_large": ClsToken("google-bert/bert-large-cased"),
    "sbert_base": SentenceModel("sentence-transformers/bert-base-nli-mean-tokens"),
    "sbert_large": SentenceModel("sentence-transformers/bert-large-nli-mean-tokens"),
    "minilm": SentenceModel("sentence-transformers/all-MiniLM-L6-v2"),
}


def embedding_named(name: str, path: Path | None) -> Encoding | None:
    """None stands for the mean of the learner's own vectors."""
    if name in _STATIC:
        return _STATIC[name](path)
    if path:
        raise InputError("warm_start.path is for warm_start.embedding=word2vec, glove or fasttext.")
    if name == LEARNERS_OWN or name in _MODELS:
        return _MODELS.get(name)
    if "/" in name or Path(name).is_dir():
        return SentenceModel(name)
    raise InputError(
        f"There is no warm_start.embedding={name}. "
        f"{suggest(name, [LEARNERS_OWN, *_STATIC, *_MODELS])} "
        "Any other sentence-transformers model goes by its full name, as in owner/model."
    )
