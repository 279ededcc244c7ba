"""A word on each line and a blank line after each sentence: CoNLL columns and CoNLL-U."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from statistics import fmean, mode
from typing import TypeAlias

from alsweep.data.formats.cells import Line
from alsweep.data.formats.decoding import TextFile
from alsweep.data.formats.record import Contents, Record, error_at
from alsweep.data.spool import Spool

_Sentence: TypeAlias = Sequence[Sequence[str]]  # the cells of each word

_LINES_SAMPLED, _SENTENCES_SAMPLED = 100_000, 5_000
_CONLLU = ("position", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_DECLARED_COLUMNS = re.compile(r"# *global\.columns *=(.+)")  # the first line of CoNLL-U Plus
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.]\d+")
_WORD, _TAG = "(token|word|form|text)s?", r"(\w+_)?(tag|label|ner|u?pos)s?"
_HEADER = re.compile(rf"(\S+ )?{_WORD}( \S+)* {_TAG}|{_TAG} {_WORD}", re.IGNORECASE)
_SPAN_TAG = re.compile(r"O|[BIESLUMW][-_:]\S+|\S+[-_][BIES]", re.IGNORECASE)
_PHRASES = {"NP", "VP", "NC", "NX"}  # any scheme of chunks has one of these
_PLACE = re.compile(r"\d+(-\d+)?")


def read_conll(file: TextFile) -> Contents:
    """A record for each sentence, with a list under each column."""
    passed_over: Counter[str] = Counter()
    sentences = _sentences(file.lines(), passed_over)
    if not (top := list(islice(sentences, _SENTENCES_SAMPLED))):
        return Contents(file.path, "CoNLL", [], [])
    width = mode(len(row.cells) for rows in top for row in rows)
    declared = _DECLARED_COLUMNS.match(file.top)
    columns = declared[1].lower().split() if declared else list(_CONLLU)
    is_conllu = width == len(columns) and all(rows[0].cells[0][0].isdigit() for rows in top)

    def words_of(rows: list[Line]) -> list[Line]:
        words = [r for r in rows if not (is_conllu and _RANGE_OR_EMPTY_NODE.fullmatch(r.cells[0]))]
        passed_over["ranges and empty nodes"] += len(rows) - len(words)
        for row in (row for row in words if len(row.cells) != width):
            raise error_at(
                file.path,
                row.number,
                f"{len(row.cells)} column(s) where other lines have {width}. Give each word its "
                "tag, put tabs between columns if a word holds a space, and begin comments with #.",
            )
        return words

    def record(rows: Sequence[Line]) -> Record:
        cells = {name: [row.cells[index] for row in rows] for index, name in enumerate(columns)}
        # _ is CoNLL-U's mark for a column that was not annotated.
        fields = {n: of for n, of in cells.items() if n in ("tokens", "form") or set(of) != {"_"}}
        return Record(file.path, rows[0].number, fields, cells, "", [row.number for row in rows])

    top = list(map(words_of, top))
    if is_conllu:
        kind, columns[0] = "CoNLL-U", _CONLLU[0]
    else:
        if len(top) == 1 and width > 2:
            top = _cut_by_numbers(top[0])
        columns, remark = _name_columns([[row.cells for row in rows] for rows in top])
        kind = f"CoNLL{remark}"
    records = Spool(map(record, filter(None, chain(top, map(words_of, sentences)))))
    return Contents(file.path, kind, columns, records, passed_over=+passed_over)


def looks_like_conll(text: str) -> bool:
    """Whether nearly every line is the same number of short words, in sentences or with tags."""
    sentences = list(_sentences(text.split("\n"), Counter()))
    rows = [row.cells for rows in sentences for row in rows]
    if not rows or (width := mode(map(len, rows))) < 2:
        return False
    regular = fmean(len(cells) == width and " " not in "".join(cells) for cells in rows)
    first, last = ([cells[end] for cells in rows] for end in (0, -1))
    if _holds_span_tags(last) or (_holds_span_tags(first) and max(map(len, first)) > 2):
        return regular > 0.6
    short = all(
        fmean(len(cell) for cells in rows for cell in cells[i : i + 1]) < 12 for i in (0, 1)
    )
    return regular > 0.9 and short and 1 < len(sentences) < len(rows)


def _sentences(lines: Iterable[str], passed_over: Counter[str]) -> Iterator[list[Line]]:
    """The rows of each sentence. The top of the file shows what a word's row looks like."""
    rows = ((Line(number, _cells(line)), "\t" in line) for number, line in enumerate(lines, 1))
    top = list(islice(rows, _LINES_SAMPLED))
    filled = [(row.cells, has_tab) for row, has_tab in top if row.cells]
    words = [(cells, has_tab) for cells, has_tab in filled if cells[0][0] != "#"] or filled
    width = mode([len(cells) for cells, _ in words] or [0])
    tags = {cells[-1] for cells, _ in words}
    tabbed = all(has_tab for cells, has_tab in words if cells[0] != "-DOCSTART-")
    numbered = width > 2 and len(words) > 1 and all(cells[0][0].isdigit() for cells, _ in words[1:])

    def is_comment(cells: list[str], has_tab: bool) -> bool:
        """Words begin with # too, in tweets above all, but their lines have the shape of others."""
        if not cells[0].startswith("#"):
            return False
        if numbered and not cells[0].strip("#"):
            return True
        if len(cells) != width:
            return numbered or len(cells) > 1 or not cells[0].strip("#")
        if cells[0] != "#" or has_tab:
            return False
        tagged = cells[-1] in tags or _SPAN_TAG.fullmatch(cells[-1])
        return tabbed or not tagged or cells[2:3] == ["="]

    is_first = True
    for is_gap, block in groupby(
        chain(top, rows), lambda r: r[0].cells[:1] in ([], ["-DOCSTART-"])
    ):
        given = [(row, has_tab) for row, has_tab in block if row.cells]
        kept = [row for row, has_tab in given if not (is_gap or is_comment(row.cells, has_tab))]
        if kept and is_first:
            kept, is_first = kept[bool(_HEADER.fullmatch(" ".join(kept[0].cells))) :], False
        passed_over["comments and headings"] += len(given) - len(kept)
        if kept:
            yield kept


def _cells(line: str) -> list[str]:
    """Only tabs and plain spaces part columns: a word may be, or hold, a no-break space."""
    cells = line.split("\t") if "\t" in line.strip(" \t") else line.strip("\t").split(" ")
    if all(len(cell) > 2 and cell[0] == cell[-1] == '"' for cell in cells):  # as R writes a table
        cells = [cell[1:-1].replace('""', '"') for cell in cells]
    return [word for cell in cells if (word := cell.strip(" "))] if line.strip() else []


def _cut_by_numbers(rows: Sequence[Line]) -> list[list[Line]]:
    """In a file without blank lines, a first column may number the words or the sentences."""
    if not all(row.cells[0].isdecimal() for row in rows):
        return [list(rows)]
    numbers = [float(row.cells[0]) for row in rows]
    steps = [after - before for before, after in pairwise(numbers)]
    within = 0 if steps.count(0) > steps.count(1) else 1
    sentences = [[rows[0]]]
    for step, row in zip(steps, rows[1:], strict=True):
        if step < 0 or (step > 0) != within:
            sentences.append([])
        sentences[-1].append(row)
    return sentences


def _holds_span_tags(cells: Sequence[str]) -> bool:
    tags = set(filter(_SPAN_TAG.fullmatch, set(cells)))
    return fmean(cell in tags for cell in cells) > 0.6


def _name_columns(sentences: Sequence[_Sentence]) -> tuple[list[str], str]:
    """Names for the columns, and a note for the user. Several columns of tags get similar names."""
    columns = list(zip(*(cells for rows in sentences for cells in rows), strict=True))
    names = [str(number) for number in range(1, len(columns) + 1)]
    spans = [index for index, cells in enumerate(columns) if _holds_span_tags(cells)]
    free = [i for i in range(len(columns)) if i not in spans and not _holds_places(sentences, i)]
    words = next((i for i in free if not _holds_parts_of_speech(columns, i, free)), 0)
    names[words] = "tokens"
    spans = [index for index in spans if index != words]
    last = [index for index in range(len(columns)) if index > words or index in free[:1]]
    if not (tags := _entity_columns(columns, spans) or [i for i in last if i != words][-1:]):
        return names, ""
    outer = [a for a in tags if all(_nests(columns[b], columns[a]) for b in tags if b != a)]
    if not outer:
        return [f"column{n}_tags" if i in tags else n for i, n in enumerate(names)], ""
    names[outer[0]] = "tags"
    remark = f", tags in column {outer[0] + 1}" if len(columns) > 2 else ""
    nested = (f", not the nested ones in column {i + 1}" for i in tags if i != outer[0])
    return names, remark + "".join(nested)


def _holds_places(sentences: Sequence[_Sentence], index: int) -> bool:
    """Before the words may stand their numbers or offsets, or the name of the document."""
    numbers = all(_PLACE.fullmatch(cells[index]) for rows in sentences for cells in rows)
    alike = all(cells[index] == rows[0][index] for rows in sentences for cells in rows)
    return len(sentences[0][0]) > 2 and (numbers or (alike and max(map(len, sentences)) > 2))


def _holds_parts_of_speech(columns: Sequence[Sequence[str]], index: int, free: list[int]) -> bool:
    """Whether it has a few values in capitals, beside a column of many more."""
    values = set(columns[index])
    capitals = "".join(values).isupper() and all(map(str.isascii, values))
    return capitals and any(len(set(columns[other])) > 2 * len(values) for other in free)


def _entity_columns(columns: Sequence[Sequence[str]], spans: list[int]) -> list[int]:
    """The columns of span tags that hold entities. Chunks, or only O, are the last resort."""
    kinds = {i: {tag[2:] for tag in set(columns[i])} - {""} for i in spans}
    chunks = [i for i in spans if kinds[i] & _PHRASES]
    others = [i for i in spans if i not in chunks]
    return [i for i in others if kinds[i]] or (others or chunks)[-1:]


def _nests(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Whether its spans are far fewer than the other's, and lie within those."""
    around = [tag for own, tag in zip(inner, outer, strict=True) if own != "O"]
    fewer = len(around) <= (len(outer) - outer.count("O")) / 2
    return fewer and around.count("O") <= len(around) / 20
