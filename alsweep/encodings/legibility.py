"""Whether a model's vocabulary suits a corpus, judged by the pieces that it cuts words into."""

import math
import unicodedata

import numpy as np

from alsweep.core.texts import Texts
from alsweep.encodings.checkpoints import Checkpoint
from alsweep.encodings.pieces import Splitter
from alsweep.utils.cache import Arrays, cached_arrays

SAMPLE_ITEMS, SAMPLE_CHARACTERS = 500, 400
MOST_UNKNOWN = 0.1  # of the pieces
MOST_PIECES_PER_LETTER = 0.6  # English takes 0.2 to 0.35, and a script that is spelt out about 1


def warning_for(checkpoint: Checkpoint, texts: Texts, advice: str) -> str | None:
    counts = cached_arrays(
        "legibility", [checkpoint.key, texts.fingerprint], lambda: _counts(checkpoint, texts)
    )
    pieces, unknown, letters = (counts[name].item() for name in ("pieces", "unknown", "letters"))
    if unknown > MOST_UNKNOWN * pieces:
        symptom = f"{unknown / pieces:.0%} of the pieces are unknown to it"
    elif pieces > MOST_PIECES_PER_LETTER * letters:
        symptom = "it spells the words out, letter by letter or byte by byte"
    else:
        return None
    return f"Warning: {checkpoint.name} cannot read this corpus well: {symptom}. {advice}"


def _counts(checkpoint: Checkpoint, texts: Texts) -> Arrays:
    """Over words with letters: any model spells out numbers and lacks some emoji."""
    sample = texts.strings[:: math.ceil(len(texts) / SAMPLE_ITEMS)]
    words = [word for text in sample for word in text[:SAMPLE_CHARACTERS].split()]
    words = [word for word in words if any(map(str.isalpha, word))]
    splitter = Splitter.of(checkpoint, "word")
    ids = splitter.split(words)[0] if words else []
    # A bare mark of a word's beginning spells nothing.
    pieces = [p for p in splitter.tokenizer.convert_ids_to_tokens(ids) if p not in ("▁", "Ġ")]
    return {
        "pieces": np.array([len(pieces)]),
        "unknown": np.array([pieces.count(splitter.tokenizer.unk_token)]),
        "letters": np.array([sum(map(_letters, "".join(words)))]),
    }


def _letters(character: str) -> int:
    """An accent is no letter, and a Chinese character or Korean syllable is worth two."""
    if unicodedata.category(character) == "Mn":
        return 0
    return 2 if unicodedata.east_asian_width(character) == "W" else 1
