"""Reading scored sentence pairs from the files that benchmarks and spreadsheets produce."""

import csv
import io
import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from whitebook.common import InputError
from whitebook.data.dataset import Pairs
from whitebook.data.downloads import ARCHIVE_ERRORS, fetch, open_bytes
from whitebook.data.sources import SOURCES

MAX_FILE_BYTES = 256 << 20
# Header names, most specific first, compared without case, spaces or punctuation.
FIRST = ("sentence1", "sentencea", "sent1", "text1", "texta", "s1", "word1")
SECOND = ("sentence2", "sentenceb", "sent2", "text2", "textb", "s2", "word2")
SCORE = ("score", "relatednessscore", "similarityscore", "similarity", "gold", "label")
NO_SCORE = {"", "na", "n/a", "#n/a", "nan", "null", "none"}
TOTALS = {"", "total", "sum", "mean", "average"}  # the only text in a spreadsheet's last row
HEADER_ROWS = 20  # how far down a header may stand, under a title
Row = tuple[int, list[str]]  # a line number and its cells
Columns = Sequence[str | int]


def read_pairs(
    path: str | PathLike[str], *, columns: Columns | None = None, encoding: str = "utf-8-sig"
) -> Pairs:
    """Read a pairs file, or a registered data set such as ``"stsb-test"``.

    ``columns`` gives the first sentence, the second and the score, by header name or by position
    from 1, as a list or with commas between. Without it, the layouts of STS-B, GLUE, SemEval and
    SICK are recognised, as is any table of two text columns and one of scores. Text is kept as it
    stands.
    """
    if isinstance(path, str) and path in SOURCES and SOURCES[path].kind == "pairs":
        return _registered(path)
    file = Path(path)
    if not file.is_file():
        names = ", ".join(name for name, source in SOURCES.items() if source.kind == "pairs")
        raise InputError(f"{path} is neither a file nor a registered data set ({names})")
    if isinstance(columns, str):
        parts = [part.strip() for part in columns.split(",")]
        columns = [int(part) for part in parts] if all(map(str.isdecimal, parts)) else parts
    pairs = _read(file, "", columns, encoding)
    if len(pairs) < 2:
        raise InputError(f"{file}: a correlation needs 2 scored pairs, and it has {len(pairs)}")
    if np.ptp(pairs.scores) == 0:
        raise InputError(
            f"{file}: all {len(pairs)} scores are equal ({pairs.scores[0]:g}), so no correlation "
            "exists. Is this an unlabelled test set, such as GLUE's?"
        )
    return pairs


def _registered(name: str) -> Pairs:
    source = SOURCES[name]
    parts = [_read(path, member) for path in fetch(name) for member in source.members or [""]]
    pairs = Pairs.joined(parts)
    return pairs.take(np.flatnonzero([source.year in subset for subset in pairs.subsets]))


def read_bytes(path: Path, member: str = "") -> bytes:
    """A whole file, unpacked, if it is within the limit."""
    with open_bytes(path, member) as stream:
        data = stream.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    if path.suffix.lower() in {".xlsx", ".xls", ".ods"}:
        raise ValueError("this is a workbook; save the sheet as CSV (UTF-8)")
    return data


@contextmanager
def text_errors(path: Path, encoding: str) -> Iterator[None]:
    """Turn whatever goes wrong in reading a user's text into a message that names the file."""
    try:
        yield
    except UnicodeError as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Save it as UTF-8, "
            "or name its encoding, such as --encoding cp1252 or --encoding utf-16"
        ) from error
    except (ValueError, LookupError, EOFError, csv.Error, *ARCHIVE_ERRORS) as error:
        raise InputError(f"{path}: {error}") from error


def _read(
    path: Path, member: str, columns: Columns | None = None, encoding: str = "utf-8-sig"
) -> Pairs:
    with text_errors(path, encoding):
        data = read_bytes(path, member)
        if data.startswith(b"PAR1"):
            rows = _parquet_rows(data)
        elif {".jsonl", ".json", ".ndjson"} & {suffix.lower() for suffix in path.suffixes}:
            rows = _json_rows(data.decode(encoding))
        else:
            rows = _delimited_rows(data.decode(encoding))
        return _pairs(rows, columns, path.stem.removesuffix("-test"))


def _record_rows(records: list[tuple[int, Any]]) -> list[Row]:
    for line, record in records:
        if not isinstance(record, dict):
            raise ValueError(f"line {line} is not an object with named fields")
    names = list(dict.fromkeys(name for _, record in records for name in record))
    cells = (
        (line, ["" if record.get(name) is None else str(record[name]) for name in names])
        for line, record in records
    )
    return [(0, names), *cells]


def _parquet_rows(data: bytes) -> list[Row]:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(io.BytesIO(data))
    groups = (file.metadata.row_group(i) for i in range(file.num_row_groups))
    if sum(group.total_byte_size for group in groups) > MAX_FILE_BYTES:
        raise ValueError(f"unpacked, it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return _record_rows(list(enumerate(file.read().to_pylist(), 1)))


def _json_rows(text: str) -> list[Row]:
    if text.lstrip().startswith("["):
        return _record_rows(list(enumerate(json.loads(text), 1)))
    records = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                records.append((number, json.loads(line)))
        except json.JSONDecodeError as error:
            raise ValueError(f"line {number} is not one JSON object ({error.msg})") from error
    return _record_rows(records)


def _delimited_rows(text: str) -> list[Row]:
    text = re.sub(r"\Asep=(?=.\r?\n).", "", text)  # Excel's hint

    def fitness(delimiter: str) -> int:
        sample = csv.reader(io.StringIO(text[:20_000], newline=""), delimiter=delimiter)
        return sum(len(row) >= 3 and any(_number(c) is not None for c in row) for row in sample)

    # A tab is never punctuation, so it needs no evidence beyond being on most lines.
    head = [line for line in text[:20_000].splitlines() if line.strip()]
    tabs = 2 * sum("\t" in line for line in head) > len(head)
    delimiter = "\t" if tabs else max(";,|\t", key=fitness) if fitness(";") else ","
    quoted = delimiter != "\t" or _is_quoted_tsv(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=delimiter != "\t",
        strict=True,
    )
    try:
        return [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num} is not valid CSV ({error})") from error


def _is_quoted_tsv(text: str) -> bool:
    """Whether quotes are a spreadsheet's syntax here. In STS-B they are part of the sentences."""
    cell = re.compile(r'(?<![^\t\r\n])"((?:[^"]++|"")*+)"(?![^\t\r\n])')
    if '"' in cell.sub("", text):
        return False
    quoted = cell.findall(text)
    # A spreadsheet quotes a cell because it has to, or else quotes all text.
    needed = any(re.search('["\t\r\n]', content) for content in quoted)
    return needed or len(quoted) >= len(text.strip().splitlines())


def _number(cell: str) -> float | None:
    try:
        value = float(cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _name(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _layout(rows: list[Row], columns: Columns | None) -> tuple[list[int], int, bool]:
    """Positions of the two sentences and the score; the first data row; whether it is STS-B."""
    if columns is not None and len(set(columns)) != 3:
        raise ValueError("name three different columns: first sentence, second sentence, score")
    if columns is not None and all(isinstance(c, int) for c in columns):
        places = [int(column) - 1 for column in columns]
        if min(places) < 0 or max(places) >= max(len(cells) for _, cells in rows):
            raise ValueError(f"it has no columns {', '.join(map(str, columns))}; count from 1")
        return places, _has_header(rows[0][1], places[2]), False

    wanted = [FIRST, SECOND, SCORE] if columns is None else [(_name(str(c)),) for c in columns]
    for index, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        names = [_name(cell) for cell in cells]
        found = [next((n for n in options if n in names), "") for options in wanted]
        if all(found):
            if repeated := [name for name in found if names.count(name) > 1]:
                raise ValueError(f"two columns are named {repeated[0]}; give --columns by position")
            return [names.index(name) for name in found], index + 1, False

    if columns is None:
        body = [cells for _, cells in rows[1:] or rows]
        filled = [
            [cells[i] for cells in body if i < len(cells) and cells[i].strip()]
            for i in range(min(max(map(len, body)), 1000))
        ]
        numbers = [
            i for i, c in enumerate(filled) if 2 * sum(_number(x) is not None for x in c) > len(c)
        ]
        texts = [i for i, c in enumerate(filled) if 2 * len(c) > len(body) and i not in numbers]
        if 4 in numbers and {0, 1, 5, 6} <= set(texts) and not _has_header(rows[0][1], 4):
            return [5, 6, 4], 0, True
        numbers = [i for i in numbers if not _is_index(filled[i])]
        if len(texts) == 2 and len(numbers) == 1:
            return [*texts, *numbers], _has_header(rows[0][1], numbers[0]), False

    shown = ", ".join(repr(cell[:30]) for cell in rows[0][1][:10])
    problem = "cannot tell which columns hold the two sentences and the score"
    if columns is not None:
        seen = {_name(cell) for _, cells in rows[:HEADER_ROWS] for cell in cells}
        absent = [str(c) for c in columns if _name(str(c)) not in seen] or map(str, columns)
        problem = f"no header has the columns {', '.join(absent)}"
    raise ValueError(
        f"{problem}. Its first row is {shown}. If it has scores, give "
        "--columns FIRST,SECOND,SCORE, all by name or all by position from 1"
    )


def _is_index(cells: list[str]) -> bool:
    """Whether a column counts the rows, as the index that pandas or GLUE writes does."""
    numbers = [_number(cell) for cell in cells]
    return len(cells) > 6 and any(numbers == list(range(n, n + len(cells))) for n in (0, 1, 2))


def _has_header(cells: list[str], score: int) -> bool:
    """Whether a first row is names. If it is a pair with a bad score, that must be reported."""
    cell = cells[score].strip().lower() if score < len(cells) else "title"
    named = cell not in NO_SCORE and cell != "inf" and re.match(r"[^\W\d]", cell)
    sentence = any(c.endswith(".") and len(c.split()) > 3 for c in cells)
    return bool(named) and not sentence and not re.search(r" [\d.,]+$", cell)


def _pairs(rows: list[Row], columns: Columns | None, subset: str) -> Pairs:
    rows = [row for row in rows if any(cell.strip() for cell in row[1])]
    # Titles and comments fill one cell; no pair does.
    while rows and sum(bool(cell.strip()) for cell in rows[0][1]) == 1 and len(rows) > 1:
        if sum(bool(cell.strip()) for cell in rows[-1][1]) == 1:
            break
        rows = rows[1:]
    if not rows:
        raise ValueError("it is empty")
    (a, b, s), start, stsb = _layout(rows, columns)
    header = rows[start - 1][1] if start else None
    width = max(len(header or rows[0][1]), a + 1, b + 1, s + 1)
    ragged = stsb or "genre" in (header or []) or columns is not None
    first, second, scores, subsets, skipped = [], [], [], [], 0
    for line, cells in rows[start:]:
        if cells == header:  # files joined end to end
            continue
        if len(cells) <= max(a, b):
            raise ValueError(f"line {line} has {len(cells)} columns, too few for a pair")
        if not ragged and any(cell.strip() for cell in cells[width:]):
            raise ValueError(f"line {line} has {len(cells)} columns, not {width}; quote its text")
        cell = cells[s].strip() if s < len(cells) else ""
        total = line == rows[-1][0] and (cells[a] + cells[b]).strip().lower() in TOTALS
        if cell.lower() in NO_SCORE or total:
            skipped += 1
            continue
        if (score := _number(cell)) is None:
            raise ValueError(f"line {line}: the score {cell[:40]!r} is not a number")
        first.append(cells[a].strip())  # to RoBERTa's tokenizer, a stray space is a token
        second.append(cells[b].strip())
        scores.append(score)
        subsets.append(f"{cells[1]} {cells[2][:4]}" if stsb and cells[1] != "PAD" else subset)
    if first and not (any(first) and any(second)):
        raise ValueError(f"column {1 + (b if any(first) else a)} has no text")
    return Pairs(first, second, np.array(scores), subsets, skipped)
