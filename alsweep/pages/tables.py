"""A table as LaTeX or terminal lines. Whatever a cell holds stays text."""

import re
from dataclasses import dataclass

from alsweep.utils.terminal import aligned, printable

NONE = "n/a"

_MINUS = re.compile(r"(?<![\w=])-(?=\d)")
_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


@dataclass(frozen=True)
class Table:
    """A table, ready to show. A number's second line is a detail, which LaTeX leaves out."""

    name: str  # of its files
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the first few, set flush left; numbers follow


def escaped_for_latex(text: str) -> str:
    return printable(text).translate(_LATEX)


def as_latex(table: Table) -> str:
    def cell(text: str, column: int) -> str:
        if column < table.text_columns:
            # At the start of a row, these would be an argument of the line break before it.
            return re.sub(r"^\s*([\[*])", r"{\1}", escaped_for_latex(text))
        return _MINUS.sub("$-$", escaped_for_latex(text.partition("\n")[0]))

    header, *rows = (
        " & ".join(map(cell, row, range(len(row)))) + r" \\" for row in (table.header, *table.rows)
    )
    alignment = ("l" * table.text_columns).ljust(len(table.header), "r")
    lines = [
        f"% {printable(table.caption)}",
        r"% Needs \usepackage{booktabs}.",
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def as_lines(table: Table) -> list[str]:
    rows = aligned([table.header, *table.rows], table.text_columns)
    return [printable(table.caption), *(f"  {row}" for row in rows)]
