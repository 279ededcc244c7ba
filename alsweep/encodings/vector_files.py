"""Files of word vectors, in their usual forms. The content decides the form, not the name."""

import gzip
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

from alsweep.utils.arrays import Floats
from alsweep.utils.errors import InputError

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_CONTROL_BYTES = frozenset(range(32)) - set(b"\t\n\r")


@dataclass
class WordVectors:
    """All that a file holds."""

    words: list[str]
    vectors: Floats
    subwords: Floats | None = None  # fastText's, from which it builds any other word
    subword_lengths: tuple[int, int] = (0, 0)

    def get(self, word: str) -> Floats | None:
        if word in self._rows:
            return self.vectors[self._rows[word]]
        if self.subwords is None:
            return None
        require_gensim("This model")
        from gensim.models.fasttext import ft_ngram_hashes

        rows = ft_ngram_hashes(word, *self.subword_lengths, len(self.subwords))
        return self.subwords[rows].sum(axis=0) / max(1, len(rows))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}


def read_vectors(path: Path, words: Collection[str]) -> dict[str, Floats]:
    """The vectors of those of `words` that the file has, or can build from subwords."""
    with _as_damage(path), _opened(path) as file:
        if _form(file) == "text":
            return _read_text(file, words, path)
        vectors = _read_binary(file, path)
        return {word: np.array(vectors[word], np.float32) for word in words if word in vectors}


def read_whole(path: Path) -> WordVectors:
    with _as_damage(path), _opened(path) as file:
        if (form := _form(file)) == "text":
            by_word = _read_text(file, None, path)
            return WordVectors(list(by_word), np.stack(list(by_word.values())))
        read = _read_binary(file, path)
    if form == "fasttext" and read.bucket:
        lengths = (int(read.min_n), int(read.max_n))
        return WordVectors(read.index_to_key, read.vectors, read.vectors_ngrams, lengths)
    return WordVectors(read.index_to_key, read.vectors)


def check_readable(path: Path) -> None:
    """Refuse, before any work, a file whose form needs a package that is not there."""
    if find_spec("gensim") is None and path.is_file():
        with _as_damage(path), _opened(path) as file:
            if _form(file) != "text":
                require_gensim(str(path))


def require_gensim(what: str) -> None:
    if find_spec("gensim") is None:
        raise InputError(
            f"{what} holds binary word vectors, which need the package gensim. Install it with "
            "`pip install gensim`, on Python 3.13 or earlier if it has no wheel for yours; or name "
            "a text file of vectors with encoding.path."
        )


def _form(file: IO[bytes]) -> Literal["fasttext", "word2vec", "text"]:
    start = file.read(4096)
    file.seek(0)
    if start.startswith(_FASTTEXT_MAGIC):
        return "fasttext"
    is_binary = _header(start.partition(b"\n")[0]) and not _CONTROL_BYTES.isdisjoint(start)
    return "word2vec" if is_binary else "text"


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (
        EOFError,
        ValueError,
        AssertionError,
        struct.error,
        zlib.error,
        gzip.BadGzipFile,
        zipfile.BadZipFile,
    ) as error:
        raise InputError(f"{path} is damaged or cut short ({error}). Fetch it again.") from error


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name the file of word vectors itself.")
    with path.open("rb") as file:
        magic = file.read(4)
        file.seek(0)
        if magic == b"PK\x03\x04":
            archive = zipfile.ZipFile(file)
            if len(names := archive.namelist()) != 1:
                raise InputError(f"{path} holds {len(names)} files. Unpack it and name one.")
            yield archive.open(names[0])
        else:
            yield gzip.GzipFile(fileobj=file) if magic[:2] == b"\x1f\x8b" else file


def _header(line: bytes) -> tuple[int, int] | None:
    """The count and the dimension, if that is what the line holds."""
    fields = line.split()
    is_header = len(fields) == 2 and all(field.isdigit() for field in fields)
    return (int(fields[0]), int(fields[1])) if is_header else None


def _read_binary(file: IO[bytes], path: Path) -> Any:
    require_gensim(str(path))
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    has_subwords = _form(file) == "fasttext"
    # gensim takes a name, and would guess the compression from it.
    with tempfile.TemporaryDirectory() as folder:
        plain = Path(folder) / "vectors.bin"
        with plain.open("wb") as copy:
            shutil.copyfileobj(file, copy)
        if has_subwords:
            return load_facebook_vectors(str(plain))
        return KeyedVectors.load_word2vec_format(plain, binary=True, unicode_errors="replace")


def _read_text(file: IO[bytes], words: Collection[str] | None, path: Path) -> dict[str, Floats]:
    """Read the text form. gensim would hold every word, name no bad line, and fail on ". . ."."""
    wanted = {word.encode(errors="replace"): word for word in words or ()}
    vectors: dict[str, Floats] = {}
    promised = dim = count = 0
    for number, raw in enumerate(file, start=1):
        line = raw.removeprefix(b"\xef\xbb\xbf").rstrip().replace(b"\t", b" ")
        if not line:
            continue
        if not dim and (header := _header(line)):
            promised, dim = header
            continue
        dim = dim or len(line.split()) - 1
        count += 1
        spelling, _, numbers = line.partition(b" ")
        if dim < 1 or line.count(b" ") < dim:
            raise _broken_line(path, number, dim)
        word = spelling.decode(errors="replace") if words is None else wanted.get(spelling)
        if word is not None and word not in vectors:
            fields = numbers.split()
            if len(fields) > dim and _numbers(fields[:1]) is None:
                continue  # a phrase that begins with this word
            if len(fields) != dim or (vector := _numbers(fields)) is None:
                raise _broken_line(path, number, dim)
            vectors[word] = vector
    if count < promised:
        raise EOFError(f"its header promises {promised:,} words and it has {count:,}")
    return vectors


def _numbers(fields: list[bytes]) -> Floats | None:
    try:
        numbers = np.array(fields, np.float32)
    except ValueError:
        return None
    return numbers if np.isfinite(numbers).all() else None


def _broken_line(path: Path, number: int, dim: int) -> InputError:
    return InputError(
        f"{path}, line {number}: expected a word and {dim or 'its'} numbers. "
        "Mend or delete that line, or name another file of word vectors."
    )
