"""Finding a table's columns: by the user's word, by its header, or by a shape beyond doubt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from whitebook.data.cells import LETTER, is_missing, is_numeric, number, plain, words_of
from whitebook.data.sheets import Row, Sheet

Columns = Sequence[str | int]  # header names, or positions from 1
HEADER_ROWS = 20  # how far down a header may stand, under a title
SAMPLE_ROWS = 1000  # enough to tell whether a first row is like the rest
MAX_COLUMNS = 1000
ID_WORDS = {"id", "ids", "idx", "index", "uid", "uuid", "guid", "qid", "row", "rank", "unnamed"}


class DoubtError(ValueError):
    """The file does not settle which columns to read. The reader adds the flag that does."""


@dataclass(frozen=True)
class Column:
    """One column of a table."""

    place: int  # from 0
    name: str  # empty if no header names it
    cells: list[str]  # those that are not blank

    def __str__(self) -> str:
        return label(self.place, self.name)

    @cached_property
    def holds_numbers(self) -> bool:
        present = [cell for cell in self.cells if not is_missing(cell)]
        return sum(map(is_numeric, present)) > len(present) / 2

    @cached_property
    def numbers(self) -> list[float]:
        return [value for value in map(number, self.cells) if value is not None]

    @property
    def counts_rows(self) -> bool:
        """Whether it goes up in ones, as an index or a rank does."""
        return len(self.numbers) > 2 and all(b - a == 1 for a, b in pairwise(self.numbers))

    @property
    def named_as_id(self) -> bool:
        return bool(words_of(self.name) & ID_WORDS)


@dataclass(frozen=True)
class Layout:
    """A table parted into its header and its body, and the places of the columns to read."""

    header: Row | None
    body: list[Row]
    places: list[int]

    def describe(self, roles: Sequence[str]) -> str:
        """Which column was read as what, and where the titles and the header were taken to end."""
        names = [self.header.cell(place) if self.header else "" for place in self.places]
        labels = map(label, self.places, names)
        parts = [f"{role} from {where}" for role, where in zip(roles, labels, strict=True)]
        return f"{', '.join(parts)}, starting at line {self.body[0].line}"


def label(place: int, name: str) -> str:
    """A column as messages show it."""
    return f"column {place + 1} ({name[:40]!r})" if name else f"column {place + 1}"


def parse_columns(columns: Columns) -> Columns:
    """A flag's text as a list: of positions if all are whole numbers, and else of names."""
    if not isinstance(columns, str):
        return columns
    parts = [part.strip() for part in columns.split(",")]
    return [int(part) for part in parts] if all(map(str.isdecimal, parts)) else parts


def first_row(sheet: Sheet) -> str:
    """The top of a table, to show the user what there is to choose from."""
    return ", ".join(repr(cell[:30]) for cell in sheet.rows[0].cells[:10])


def split_columns(header: Row | None, body: list[Row]) -> list[Column]:
    """The columns of ``body``, named by ``header``."""
    named = header if header and not is_numbering(header) else Row(0, [])
    width = max(len(row.cells) for row in [named, *body])
    return [
        Column(place, named.cell(place), [cell for row in body if (cell := row.cell(place))])
        for place in range(min(width, MAX_COLUMNS))
    ]


def only(candidates: list[Column], role: str) -> Column:
    """The one column that could have this role."""
    if not candidates:
        raise DoubtError(f"no column could be {role}")
    if len(candidates) > 1:
        raise DoubtError(f"{' and '.join(map(str, candidates[:5]))} could each be {role}")
    return candidates[0]


def is_numbering(row: Row) -> bool:
    """Whether a row is the 0, 1, 2 that pandas writes over columns with no names."""
    cells = [cell.strip() for cell in row.cells if cell.strip()]
    return len(cells) > 1 and cells == [str(place) for place in range(len(cells))]


def _is_name(cell: str) -> bool:
    """Whether a cell over numbers names them. If it is a bad number, that must be reported."""
    bad_number = re.search(r"^(#.*[!?]|[-+]?\d.*|[-+]?inf|.* \d+[.,]\d+)$", cell, re.IGNORECASE)
    return bool(LETTER.search(cell)) and not is_missing(cell) and not bad_number


def _starts_with_header(sheet: Sheet, number_places: list[int]) -> bool:
    top = sheet.rows[0]
    if not sheet.separator or is_numbering(top):
        return True
    if any(cell.endswith(".") and len(cell.split()) > 3 for cell in top.cells):
        return False  # it holds a sentence
    over_numbers = [top.cell(place) for place in number_places]
    return any(map(_is_name, over_numbers)) and not any(map(is_numeric, over_numbers))


def _under(sheet: Sheet, index: int) -> tuple[Row, list[Row]]:
    """The header at ``index``, and the rows under it. No data may stand above it."""
    header = sheet.rows[index]
    for row in sheet.rows[:index]:
        if row.filled >= header.filled and any(number(cell) is not None for cell in row.cells):
            raise ValueError(f"line {row.line} holds data, above the header on line {header.line}")
    return header, sheet.rows[index + 1 :]


def find_header(sheet: Sheet, is_known: Callable[[set[str]], bool]) -> tuple[Row | None, list[Row]]:
    """The header and the body.

    The header is an early row whose names are known, or else a first row of names over numbers.
    """
    for index, row in enumerate(sheet.rows[:HEADER_ROWS]):
        if is_known(set(map(plain, row.cells))):
            return _under(sheet, index)
    below = split_columns(None, sheet.rows[1:SAMPLE_ROWS])
    if _starts_with_header(sheet, [column.place for column in below if column.holds_numbers]):
        return _under(sheet, 0)
    return None, sheet.rows


def given_layout(sheet: Sheet, columns: Columns) -> Layout:
    """The layout that the user gave. The last of ``columns`` is the one that holds numbers."""
    if not all(isinstance(column, int) for column in columns):
        return _named_layout(sheet, list(map(str, columns)))
    places = [int(column) - 1 for column in columns]
    if min(places) < 0 or max(places) >= max(len(row.cells) for row in sheet.rows):
        raise ValueError(f"it has no columns {', '.join(map(str, columns))}; count from 1")
    if _starts_with_header(sheet, places[-1:]):
        return Layout(*_under(sheet, 0), places)
    return Layout(None, sheet.rows, places)


def _named_layout(sheet: Sheet, columns: list[str]) -> Layout:
    wanted = list(map(plain, columns))
    seen: set[str] = set()
    for index, row in enumerate(sheet.rows[:HEADER_ROWS]):
        names = list(map(plain, row.cells))
        seen.update(names)
        if not set(wanted) <= set(names):
            continue
        if repeated := [name for name in wanted if names.count(name) > 1]:
            raise DoubtError(f"two columns are named {repeated[0]}")
        return Layout(*_under(sheet, index), [names.index(name) for name in wanted])
    absent = [column for column in columns if plain(column) not in seen] or columns
    raise DoubtError(f"no header has the columns {', '.join(absent)}")
