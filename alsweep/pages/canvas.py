"""What all figures share: one look, and rendering without pyplot's global state."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from alsweep.utils.terminal import printable

WIDTH = 9.0  # inches
INK, GREY, FAINT = "#222222", "#777777", "#d5d5d5"
# Okabe and Ito's colours for colour-blind readers, without the yellow that is lost on white.
BLUE, VERMILION, GREEN = "#0072b2", "#d55e00", "#009e73"
COLOURS = (BLUE, VERMILION, GREEN, "#cc79a7", "#e69f00", "#56b4e9")

_STYLE: dict[str, Any] = {
    "text.parse_math": False,  # names and labels are the user's text
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "grid.color": "#ececec",
    "legend.frameon": False,
    "savefig.dpi": 150,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}
_USUAL = "DejaVu Sans"


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    caption: str
    png: bytes
    pdf: bytes


@contextmanager
def drawing(families: Sequence[str]) -> Iterator[None]:
    """Figures are made and rendered inside this, whatever the user's matplotlibrc says."""
    style = _STYLE | {"font.family": list(families)}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+ .* missing")  # the page says so
        yield


def new_figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def row_chart(names: Sequence[str], panels: int = 1, extra: float = 0) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each name, the first at the top."""
    labels = [wrapped(name, 44) for name in names]
    lines = max(label.count("\n") for label in labels) + 1
    figure = new_figure(0.7 + extra + len(names) * (0.1 + 0.14 * lines))
    row = list(figure.subplots(1, panels, squeeze=False)[0])
    for axes in row:
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.set_yticks([])
        axes.tick_params(axis="y", length=0)
        axes.grid(axis="x")
    row[0].set_yticks(range(len(names)), labels)
    return figure, row


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…")


def render(figure: Figure, name: str, caption: str) -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png")
    figure.set_layout_engine("none")  # laying out is the slow part, and once is enough
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Picture(name, caption, png.getvalue(), pdf.getvalue())


def stacked_bars(axes: Axes, parts: Mapping[str, Sequence[float]], colours: Sequence[Any]) -> None:
    """For a row chart: each part's width in each row, with a legend above."""
    start: Any = 0
    for (name, widths), colour in zip(parts.items(), colours, strict=False):
        rows = range(len(widths))
        axes.barh(rows, widths, 0.65, start, color=colour, label=name, edgecolor="white")
        start = np.add(start, widths)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, handlelength=1, columnspacing=1)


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
