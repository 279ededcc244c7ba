"""Text for a terminal."""

from collections.abc import Sequence

from wcwidth import wcswidth


def printable(text: str) -> str:
    """The text on one line, with a space for each control character."""
    return "".join(character if character.isprintable() else " " for character in text)


def aligned(rows: Sequence[Sequence[object]], text_columns: int) -> list[str]:
    """A line for each row. The first columns are text, set flush left; numbers follow."""
    grid = [[printable(str(cell)) for cell in row] for row in rows]
    widths = [max(map(wcswidth, column)) for column in zip(*grid, strict=True)]

    def padded(cell: str, column: int) -> str:
        padding = " " * (widths[column] - wcswidth(cell))  # a Chinese character is two wide
        return cell + padding if column < text_columns else padding + cell

    return ["  ".join(map(padded, row, range(len(row)))).rstrip() for row in grid]
