"""Fonts for names and labels in any script. Matplotlib's own covers only a few."""

from contextlib import suppress
from typing import NamedTuple

from matplotlib import font_manager

from alsweep.utils.terminal import printable

_USUAL = "DejaVu Sans"


class Fonts(NamedTuple):
    families: list[str]  # in the order in which to look for a character
    missing: set[str]  # the characters that no font on this machine has


def fonts_for(text: str) -> Fonts:
    families, missing = [_USUAL], _lacking(font_manager.findfont(_USUAL), set(printable(text)))
    for file in sorted(font_manager.findSystemFonts(), key=_plain_first) if missing else ():
        with suppress(OSError, RuntimeError):  # a file that Matplotlib cannot draw with
            if (left := _lacking(file, missing)) != missing:
                font_manager.fontManager.addfont(file)  # it may be newer than Matplotlib's list
                families.append(font_manager.get_font(file).family_name)
                missing = left
        if not missing:
            break
    return Fonts(families, missing)


def _lacking(file: str, characters: set[str]) -> set[str]:
    font = font_manager.get_font(file)
    return {character for character in characters if not font.get_char_index(ord(character))}


def _plain_first(file: str) -> tuple[bool, bool, str]:
    return "Sans" not in file, "Regular" not in file, file
