"""Reading the two plain lists that users supply: sentences, and word counts."""

import csv
import io
import math
import re
from pathlib import Path

from whitebook.common import log
from whitebook.data.cells import DIGIT, TOTAL, is_numeric, plain, words_of
from whitebook.data.columns import (
    Column,
    Columns,
    DoubtError,
    Layout,
    find_header,
    first_row,
    given_layout,
    only,
    parse_columns,
    split_columns,
)
from whitebook.data.reading import decode, format_suffix, named_errors, read_bytes
from whitebook.data.sheets import JSON_SUFFIXES, Row, Sheet

WORD_NAMES = {"word", "words", "token", "term"}
COUNT_NAMES = {"count", "counts", "freq", "frequency", "occurrences", "n"}
COUNT = re.compile(r"\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
GROUPED = re.compile(r"[1-9]\d{0,2}([.,'\s]\d{3})+")  # 6.000 is six, or six thousand
QUOTED = re.compile(r'^"(.+)"$')  # as R writes every word
SAMPLE_LINES = 100


def _lines(path: Path, encoding: str) -> dict[int, str]:
    """The lines that are not blank, by their number."""
    text = io.StringIO(decode(read_bytes(path), encoding), newline=None)
    lines = {number: line.rstrip("\n") for number, line in enumerate(text, 1) if line.strip()}
    if not lines:
        raise ValueError("it is empty")
    return lines


def read_lines(path: Path, encoding: str = "utf-8-sig") -> list[str]:
    """One sentence for each line that is not blank, without the spaces around it."""
    with named_errors(path, encoding):
        lines = [line.strip() for line in _lines(path, encoding).values()]
        if _is_table(format_suffix(path), lines[:SAMPLE_LINES]):
            raise ValueError("it is a table; save its sentences alone as .txt, one to a line")
    return lines


def _is_table(suffix: str, lines: list[str]) -> bool:
    """Whether a file has fields beside the sentence."""
    if suffix in JSON_SUFFIXES:
        return lines[0].startswith(("{", "["))
    if suffix not in {".csv", ".tsv"}:
        return len(lines) > 1 and all("\t" in line for line in lines)  # as Excel's .txt is
    for separator in "\t,;":
        widths = {len(cells) for cells in csv.reader(lines, delimiter=separator)}
        if min(widths) > 1:
            return True
    return False


def read_counts(
    path: Path, encoding: str = "utf-8-sig", columns: Columns | None = None
) -> dict[str, float]:
    """Each word's share of all the counts, the most frequent first.

    ``columns`` gives the word and the count, by header name or by position from 1. Without it,
    they are the columns that the header names, or the only ones that could be.
    """
    with named_errors(path, encoding):
        layout = _layout(_sheet(_lines(path, encoding)), columns)
        counts = _counts(layout)
        total = sum(counts.values())
        if not total:
            raise ValueError("it has no word with a count above zero")
    log.info("%s: read %s", path.name, layout.describe(["words", "counts"]))
    ordered = sorted(counts, key=lambda word: -counts[word])
    return {word: counts[word] / total for word in ordered if counts[word]}


def _cells(line: str, separator: str) -> list[str]:
    """A line's cells. It is split alone, because a bare quotation mark is a word like any other."""
    if separator not in " \t":
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = re.split(f"{separator}+", line.strip(" "))
    return [QUOTED.sub(r"\1", cell) for cell in cells]


def _sheet(lines: dict[int, str]) -> Sheet:
    def counted_lines(separator: str) -> int:
        rows = (_cells(line, separator) for line in sample)
        return sum(len(cells) > 1 and any(map(is_numeric, cells)) for cells in rows)

    sample = list(lines.values())[:SAMPLE_LINES]
    separator = max("\t;,| ", key=counted_lines)
    rows = [Row(number, _cells(line, separator)) for number, line in lines.items()]
    usual = sorted(len(row.cells) for row in rows)[len(rows) // 2]

    def is_comment(row: Row) -> bool:
        if not row.cell(0).startswith("#"):
            return False
        # "#tag 3" is a word and its count, and "#,word,count" on top is a header.
        is_entry = any(map(is_numeric, row.cells)) or (row is rows[0] and separator != " ")
        return len(row.cells) != usual or not is_entry

    return Sheet.of((row for row in rows if not is_comment(row)), separator)


def _layout(sheet: Sheet, columns: Columns | None) -> Layout:
    try:
        if columns is None:
            return _find_layout(sheet)
        columns = parse_columns(columns)
        if len(columns) != 2 or len(set(columns)) != 2:
            raise ValueError("name two different columns: word, count")
        return given_layout(sheet, columns)
    except DoubtError as doubt:
        raise ValueError(
            f"cannot tell which columns hold the word and its count: {doubt}. Its first row is "
            f"{first_row(sheet)}. If it has both, give --count-columns WORD,COUNT, both by name "
            "or both by position from 1"
        ) from doubt


def _find_layout(sheet: Sheet) -> Layout:
    header, body = find_header(
        sheet, lambda names: bool(names & WORD_NAMES and names & COUNT_NAMES)
    )
    columns = [c for c in split_columns(header, body) if c.cells and not c.named_as_id]
    named = [column for column in columns if _named_as_count(column)]
    numeric = [column for column in columns if column.holds_numbers and not column.counts_rows]
    count = only(named or numeric, "the count, ids and ranks apart")
    if DIGIT.search(count.name) and not named:
        raise DoubtError(f"{count.name!r} could be a header or a count")
    named = [column for column in columns if plain(column.name) in WORD_NAMES]
    texts = [column for column in columns if not column.holds_numbers and column is not count]
    word = only(named or texts, "the word")
    return Layout(header, body, [word.place, count.place])


def _named_as_count(column: Column) -> bool:
    return bool(words_of(column.name) & COUNT_NAMES)


def _counts(layout: Layout) -> dict[str, float]:
    """Each word's count. Those of a repeated word are added."""
    word_place, count_place = layout.places
    top = layout.header or layout.body[0]
    counts: dict[str, float] = {}
    for row in layout.body:
        if layout.header and row.cells == layout.header.cells:  # files joined end to end
            continue
        word, count = row.cell(word_place), row.cell(count_place)
        if GROUPED.fullmatch(count):
            raise ValueError(f"line {row.line}: write {count} without a thousands separator")
        is_count = COUNT.fullmatch(count) and math.isfinite(float(count))
        if is_count and row is layout.body[-1] and _is_total(word, float(count), counts):
            break
        too_wide = any(cell.strip() for cell in row.cells[len(top.cells) :])
        if not word or not is_count or too_wide:
            shown = ", ".join(repr(cell[:30]) for cell in row.cells[:10])
            raise ValueError(f"line {row.line} is not a word and its count: {shown}")
        counts[word] = counts.get(word, 0) + float(count)
    return counts


def _is_total(word: str, count: float, counts: dict[str, float]) -> bool:
    """Whether a last row adds up the others. In a short list, a word may do so by chance."""
    labelled = not word or bool(TOTAL.search(word))
    return math.isclose(count, sum(counts.values())) and (labelled or len(counts) > 20)
