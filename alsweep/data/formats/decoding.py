"""Bytes as text."""

import codecs
import re
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from alsweep.data.formats.record import error_at
from alsweep.utils.errors import InputError

_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")


class Decoded(NamedTuple):
    text: str  # every line ends in \n
    warnings: tuple[str, ...] = ()


def read_bytes(path: Path, size: int = -1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path, encoding: str | None = None) -> Decoded:
    content = read_bytes(path)
    warnings: tuple[str, ...] = ()
    try:
        text = content.decode(encoding or _unicode_encoding(content))
    except LookupError as error:
        raise InputError(f"data.encoding={encoding} is unknown. Try utf-8 or cp1252.") from error
    except UnicodeDecodeError as error:
        if encoding or error.encoding != "utf-8":
            line = content.count(b"\n", 0, error.start) + 1
            message = f"this is not {encoding or error.encoding}. Set the right data.encoding."
            raise error_at(path, line, message) from error
        guess = _likeliest_encoding(path, content)
        text = content.decode(guess, errors="replace")
        warnings = (f"{path} is not UTF-8; read as {guess}. If that is wrong, set data.encoding.",)
    if "\0" in text:
        message = "this is not text. Save the file as UTF-8, or set data.encoding."
        raise error_at(path, text.count("\n", 0, text.index("\0")) + 1, message)
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    # Files joined with `cat` have a byte-order mark at each seam; DOS tools end one with Ctrl-Z.
    return Decoded(text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a"), warnings)


def _unicode_encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"


def _likeliest_encoding(path: Path, content: bytes) -> str:
    telling = {n: line for n, line in enumerate(content.split(b"\n"), 1) if not line.isascii()}
    broken = [n for n, line in telling.items() if line.decode(errors="ignore").encode() != line]
    if len(broken) <= len(telling) / 2:
        message = "this line is not UTF-8, unlike others. Type it again, or set data.encoding."
        raise error_at(path, broken[0] if broken else 1, message)
    evidence = b"\n".join(telling.values())
    # Lone accents fit many code pages equally well, and Windows' Western one is the commonest.
    if fmean(map(len, _BEYOND_ASCII.findall(evidence))) < 2.5:
        return "cp1252"
    from charset_normalizer import from_bytes

    best = from_bytes(evidence).best()
    return best.encoding if best else "cp1252"
