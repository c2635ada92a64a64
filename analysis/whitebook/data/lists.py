"""Reading the two plain lists that users supply: sentences, and word counts."""

import csv
import io
import math
import re
from itertools import product
from pathlib import Path

from whitebook.common import InputError
from whitebook.data.pairs import TOTALS, read_bytes, text_errors

COUNT = re.compile(r"\d+(\.\d+)?([eE][-+]?\d+)?", re.ASCII)
GROUPED = re.compile(r"[1-9]\d{0,2}([.,\s]\d{3})+")  # 6.000 is six, or six thousand


def _lines(path: Path, encoding: str) -> list[tuple[int, str]]:
    with text_errors(path, encoding):
        text = read_bytes(path).decode(encoding)
        if "\0" in text:
            raise UnicodeError("it holds NUL bytes")
    lines = (line.rstrip("\n") for line in io.StringIO(text, newline=None))
    if not (found := [(n, line) for n, line in enumerate(lines, 1) if line.strip()]):
        raise InputError(f"{path}: it is empty")
    return found


def read_lines(path: Path, encoding: str = "utf-8-sig") -> list[str]:
    """One sentence for each line that is not blank."""
    return [line for _, line in _lines(path, encoding)]


def _cells(line: str, separator: str) -> list[str]:
    if separator in ",;":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator))]
    return re.split(f"{separator}+", line.strip(" "))


def read_counts(path: Path, encoding: str = "utf-8-sig") -> dict[str, float]:
    """Each word's share of all the counts, the most frequent first.

    The word and its count are the first two columns, in either order, below any header.
    """
    lines = _lines(path, encoding)

    def fitness(layout: tuple[str, int]) -> int:
        rows = (_cells(line, layout[0]) for _, line in lines[:100])
        return sum(len(row) > 1 and bool(COUNT.fullmatch(row[layout[1]])) for row in rows)

    counts: dict[str, float] = {}
    with text_errors(path, encoding):
        separator, column = max(product("\t,; ", (1, 0)), key=fitness)
        for number, line in lines:
            cells = [*_cells(line, separator), ""]
            count, word = cells[column], cells[1 - column]
            if GROUPED.fullmatch(count):
                raise ValueError(f"line {number}: write {count} without a thousands separator")
            if word and COUNT.fullmatch(count) and math.isfinite(float(count)):
                if not (
                    number == lines[-1][0]
                    and float(count) == sum(counts.values())
                    and word.lower() in TOTALS
                ):
                    counts[word] = counts.get(word, 0) + float(count)
            elif any(cells) and (counts or re.search(r"\d", count)) and word[:1] != "#":
                raise ValueError(f"line {number} is not a word and its count: {line[:60]!r}")
        if not (total := sum(counts.values())):
            raise ValueError("it has no word with a count above zero")
    return {w: counts[w] / total for w in sorted(counts, key=lambda w: -counts[w]) if counts[w]}
