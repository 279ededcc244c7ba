"""Bytes as text."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from alsweep.data.formats.record import error_at
from alsweep.utils.errors import InputError


class Decoded(NamedTuple):
    text: str  # every line ends in \n
    warnings: tuple[str, ...] = ()


class Codec(NamedTuple):
    name: str
    errors: str = "strict"
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, path: Path, content: bytes) -> "Codec":
        name = detected_encoding(content) or "utf-8"
        if name.startswith("utf") or content.isascii():
            return cls(name)
        warning = f"{path} is not UTF-8; read as {name}. If that is wrong, set data.encoding."
        return cls(name, "replace", (warning,))


def detected_encoding(content: bytes, among: Sequence[str] | None = None) -> str | None:
    """None for what seems no text. `among` narrows the choice; its last is the default."""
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
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_text(path: Path, encoding: str | None = None) -> Decoded:
    content = read_bytes(path)
    codec = Codec(encoding) if encoding else Codec.of(path, content)
    try:
        text = content.decode(codec.name, codec.errors)
    except LookupError as error:
        raise InputError(f"data.encoding={encoding} is unknown. Try utf-8 or cp1252.") from error
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = f"this is not {codec.name}. Set the right data.encoding."
        raise error_at(path, line, message) from error
    return Decoded(with_plain_lines(path, text), codec.warnings)


def with_plain_lines(path: Path, text: str) -> str:
    if "\0" in text:
        message = "this is not text. Save the file as UTF-8, or set data.encoding."
        raise error_at(path, text.count("\n", 0, text.index("\0")) + 1, message)
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n")
    # Files joined with `cat` have a byte-order mark at each seam; DOS tools end one with Ctrl-Z.
    return text.lstrip("\ufeff").replace("\n\ufeff", "\n").rstrip("\x1a")
