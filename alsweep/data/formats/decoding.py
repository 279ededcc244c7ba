"""Bytes as text."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from alsweep.data.formats.record import MAX_CELL, error_at
from alsweep.utils.errors import InputError

_BLOCK = 1 << 16  # bytes
_BLOCKS_SAMPLED = 16
_PLAIN_BYTES = re.compile(rb"[\x01-\x1a\x1c-\x7f]*")  # the same in every encoding


@dataclass(frozen=True)
class TextFile:
    """A file in a known encoding. Whatever ends its lines is read as a line feed."""

    path: Path
    encoding: str
    warnings: tuple[str, ...] = ()  # if the encoding is a guess

    @property
    def text(self) -> str:
        return "".join(self.blocks())

    @cached_property
    def top(self) -> str:
        """Enough of its beginning to tell the format."""
        return _plain(read_bytes(self.path, 4 * _BLOCK).decode(self.encoding, "ignore"))[:50_000]

    def lines(self) -> Iterator[str]:
        for block in self.blocks(longest_line=MAX_CELL):
            yield from block.removesuffix("\n").split("\n")  # splitlines() also splits at U+0085

    def blocks(self, longest_line: float = float("inf")) -> Iterator[str]:
        """The text, a number of whole lines at a time."""
        errors = "replace" if self.warnings else "strict"
        decoder = codecs.getincrementaldecoder(self.encoding)(errors)
        rest, line, is_last = "", 1, False
        with _opened(self.path) as file:
            while not is_last:
                content = file.read(max(_BLOCK, len(rest)))
                try:
                    text = rest + decoder.decode(content, final=(is_last := not content))
                except UnicodeError as error:
                    line += content.count(b"\n", 0, getattr(error, "start", 0))
                    message = f"this is not {self.encoding}. Set the right data.encoding."
                    raise error_at(self.path, line, message) from error
                if "\0" in text:
                    message = "this is not text. Save the file as UTF-8, or set data.encoding."
                    raise error_at(self.path, line + text.count("\n", 0, text.index("\0")), message)
                end = max(text.rfind("\n"), text.rstrip("\r").rfind("\r")) + 1
                block, rest = (_plain(text), "") if is_last else (_plain(text[:end]), text[end:])
                line += block.count("\n")
                if len(rest) > longest_line:
                    message = f"the line has over {longest_line:,} characters. Split or remove it."
                    raise error_at(self.path, line, message)
                if block:
                    yield block


def read_text(path: Path, encoding: str | None = None) -> TextFile:
    if encoding:
        try:
            b"a".decode(encoding, "ignore")
        except LookupError as error:
            message = f"data.encoding={encoding} is unknown. Try utf-8 or cp1252."
            raise InputError(message) from error
        return TextFile(path, encoding)
    with _opened(path) as file:  # however far down the first accent is
        blocks = iter(lambda: file.read(_BLOCK) + file.readline(_BLOCK), b"")
        telling = (block for block in blocks if not _PLAIN_BYTES.fullmatch(block))
        sample = b"".join(islice(telling, _BLOCKS_SAMPLED))
    name = (sample and detected_encoding(sample)) or "utf-8"
    if name.startswith("utf") or sample.isascii():
        return TextFile(path, "utf-8" if name == "ascii" else name)
    warning = f"{path} is not UTF-8; read as {name}. If that is wrong, set data.encoding."
    return TextFile(path, name, (warning,))


def detected_encoding(content: bytes, among: Sequence[str] | None = None) -> str | None:
    """The bytes' encoding, or None if they seem binary. The last of `among` is the default."""
    import chardet

    found = chardet.detect(
        content,
        max_bytes=len(content) + 1,
        encoding_era=chardet.EncodingEra.ALL if among else chardet.EncodingEra.MODERN_WEB,
        include_encodings=among,
        no_match_encoding=among[-1] if among else "cp1252",
    )
    return found["encoding"] and found["encoding"].lower()


def shared_encoding(files: Iterable[Path]) -> str | None:
    """UTF-8 if all are that. One call for thousands of small files is far quicker."""
    together = b"".join(read_bytes(file) + b"\n" for file in files)
    return "utf-8" if detected_encoding(together) in ("ascii", "utf-8") else None


def read_bytes(path: Path, size: int = -1) -> bytes:
    with _opened(path) as file:
        return file.read(size)


@contextmanager
def _opened(path: Path) -> Iterator[BinaryIO]:
    try:
        with path.open("rb") as file:
            yield file
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def _plain(text: str) -> str:
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    # Files joined with `cat` have a byte-order mark at each seam; DOS tools end one with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a")
