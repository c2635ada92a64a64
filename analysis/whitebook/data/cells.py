"""What one cell of a table holds: a number, nothing, a column's name, or a total's label."""

import math
import re

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
TOTAL = re.compile(r"\b((sub|grand)?totals?|sum|mean|average)\b", re.IGNORECASE)
LETTER = re.compile(r"[^\W\d_]")
DIGIT = re.compile(r"\d")


def number(cell: str) -> float | None:
    """A cell's value if it is a finite number, with a decimal point or a decimal comma."""
    if "_" in cell:  # Python reads the id 12_3 as 123
        return None
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def is_numeric(cell: str) -> bool:
    """Whether a cell is meant as a figure, even one that we do not read, such as 75% or a date."""
    return number(cell) is not None or bool(DIGIT.search(cell) and not LETTER.search(cell))


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, or says so as R, pandas and spreadsheets do."""
    return cell.strip().lower() in MISSING


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def words_of(name: str) -> set[str]:
    """The words of a column's name: ``pair`` and ``id`` for ``PairID`` or ``pair_id2``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W\d_]+", spaced.casefold()))
