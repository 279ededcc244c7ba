"""A table as LaTeX or terminal lines. Whatever a cell holds stays text."""

from dataclasses import dataclass

from alsweep.utils.terminal import aligned, printable

NONE = "n/a"

_LATEX = str.maketrans(
    {character: rf"\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as an argument of the line break before it.
        "[": "{[}",
        "*": "{*}",
    }
)


@dataclass(frozen=True)
class Table:
    """As it is shown to a reader."""

    name: str  # of its files
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: int = 1  # the first few, set flush left; numbers follow


def as_latex(table: Table) -> str:
    header, *rows = (
        " & ".join(printable(cell).translate(_LATEX) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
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
