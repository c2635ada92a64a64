"""Reading scored sentence pairs from the files that benchmarks and spreadsheets produce."""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from whitebook.common import InputError, log
from whitebook.data.cells import TOTAL, is_missing, number
from whitebook.data.columns import (
    Columns,
    DoubtError,
    Layout,
    first_row,
    given_layout,
    is_numbering,
    parse_columns,
)
from whitebook.data.dataset import Pairs
from whitebook.data.downloads import fetch
from whitebook.data.pair_columns import STSB_PLACES, find_layout, is_stsb
from whitebook.data.reading import named_errors
from whitebook.data.sheets import Row, Sheet, read_sheet
from whitebook.data.sources import SOURCES

__all__ = ["Columns", "read_pairs"]

SPREADSHEET_ERROR = re.compile(r"#(NAME\?|VALUE!|REF!|DIV/0!|N/A)")
ROLES = ("first sentences", "second sentences", "scores")


def read_pairs(
    path: str | PathLike[str], *, columns: Columns | None = None, encoding: str = "utf-8-sig"
) -> Pairs:
    """Read a pairs file, or a registered data set such as ``"stsb-test"``.

    ``columns`` gives the first sentence, the second and the score, by header name or by position
    from 1, as a list or with commas between. Without it, the layouts of STS-B, GLUE, SemEval and
    SICK are recognised, as is any table whose header or shape leaves no doubt. The columns that
    were read from a file are logged. Text is kept as it stands.
    """
    if isinstance(path, str) and path in SOURCES and SOURCES[path].kind == "pairs":
        return _registered(path)
    file = Path(path)
    if not file.is_file():
        names = ", ".join(name for name, source in SOURCES.items() if source.kind == "pairs")
        raise InputError(f"{path} is neither a file nor a registered data set ({names})")
    pairs, layout = _read(file, "", columns, encoding)
    if len(pairs) < 2:
        raise InputError(f"{file}: a correlation needs 2 scored pairs, and it has {len(pairs)}")
    if np.ptp(pairs.scores) == 0:
        raise InputError(
            f"{file}: all {len(pairs)} scores are equal ({pairs.scores[0]:g}), so no correlation "
            "exists. Is this an unlabelled test set, such as GLUE's?"
        )
    log.info("%s: read %s", file.name, layout.describe(ROLES))
    if pairs.skipped:
        log.warning(
            "%s: rows skipped, as totals or for lacking a score or a sentence (merged cells "
            "leave such gaps): %d",
            file.name,
            pairs.skipped,
        )
    return pairs


def _registered(name: str) -> Pairs:
    source = SOURCES[name]
    parts = [_read(path, member)[0] for path in fetch(name) for member in source.members or [""]]
    pairs = Pairs.joined(parts)
    return pairs.take(np.flatnonzero([source.year in subset for subset in pairs.subsets]))


def _read(
    path: Path, member: str, columns: Columns | None = None, encoding: str = "utf-8-sig"
) -> tuple[Pairs, Layout]:
    with named_errors(path, encoding):
        sheet = read_sheet(path, member, encoding)
        layout = _layout(sheet, columns)
        # Files joined end to end repeat their header.
        rows = [row for row in layout.body if not _repeats(row, layout.header)]
        _check_widths(rows, layout, sheet.separator, given=columns is not None)
        scored = _scored_rows(rows, layout)
        skipped = len(rows) - len(scored)
        if sheet.separator and layout.header and is_numbering(layout.header):
            skipped += 1  # it could have been a pair, so say that it was left out
        first, second, score = layout.places
        by_source = columns is None and layout.header is None and layout.places == STSB_PLACES
        pairs = Pairs(
            first=[_sentence(row, first) for row in scored],
            second=[_sentence(row, second) for row in scored],
            scores=np.array([_score(row, score) for row in scored]),
            subsets=[_subset(row, path, by_source) for row in scored],
            skipped=skipped,
        )
    return pairs, layout


def _layout(sheet: Sheet, columns: Columns | None) -> Layout:
    try:
        if columns is None:
            return find_layout(sheet)
        columns = parse_columns(columns)
        if len(columns) != 3 or len(set(columns)) != 3:
            raise ValueError("name three different columns: first sentence, second sentence, score")
        return given_layout(sheet, columns)
    except DoubtError as doubt:
        raise ValueError(
            f"cannot tell which columns hold the two sentences and the score: {doubt}. Its first "
            f"row is {first_row(sheet)}. If it has all three, give --columns FIRST,SECOND,SCORE, "
            "all by name or all by position from 1"
        ) from doubt


def _repeats(row: Row, header: Row | None) -> bool:
    return header is not None and row.cells == header.cells


def _check_widths(rows: list[Row], layout: Layout, separator: str, given: bool) -> None:
    """Refuse a row with cells too few or too many, as an unquoted comma leaves it."""
    top = layout.header or layout.body[0]
    width = max(len(top.cells), max(layout.places) + 1)
    # Some rows of STS-B, and of GLUE's copy, end in notes. A tab is never part of a score.
    known = "genre" in top.cells if layout.header else given or is_stsb(top)
    has_notes = known and separator == "\t"
    for line, cells in rows:
        if len(cells) <= max(layout.places[:2]):
            raise ValueError(f"line {line} has {len(cells)} columns, too few for a pair")
        if not has_notes and any(cell.strip() for cell in cells[width:]):
            raise ValueError(
                f"line {line} has {len(cells)} columns, not {width}; put quotes around any "
                f"sentence or score that holds {separator!r}"
            )


def _scored_rows(rows: list[Row], layout: Layout) -> list[Row]:
    """Leave out the rows with no score, those that lack a sentence, and a spreadsheet's totals."""
    first, second, score = layout.places
    scored = [row for row in rows if not is_missing(row.cell(score))]
    for place in (first, second):
        if scored and not any(row.cell(place) for row in scored):
            raise ValueError(f"column {place + 1} has no text")

    whole = [row for row in scored if row.cell(first) and row.cell(second)]
    # "Average, all pairs" is a total. In a list of words, "average, mean" is a pair.
    if whole and TOTAL.fullmatch(whole[-1].cell(first)) and " " in whole[-1].cell(second):
        whole.pop()
    return whole


def _sentence(row: Row, place: int) -> str:
    if SPREADSHEET_ERROR.fullmatch(row.cell(place)):
        raise ValueError(f"line {row.line}: {row.cell(place)} is a spreadsheet's error, not text")
    return row.cell(place)  # with no spaces around it, since to RoBERTa each is a token


def _score(row: Row, place: int) -> float:
    score = number(row.cell(place))
    if score is None:
        raise ValueError(f"line {row.line}: the score {row.cell(place)[:40]!r} is not a number")
    return score


def _subset(row: Row, path: Path, by_source: bool) -> str:
    """The part of a benchmark that a pair is from: STS-B's file and year, or else this file."""
    if by_source and row.cells[1] != "PAD":
        return f"{row.cells[1]} {row.cells[2][:4]}"
    return path.stem.removesuffix("-test")
