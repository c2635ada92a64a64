"""Reading the two plain lists that users supply: sentences, and word counts."""

import io
import math
import re
from collections import Counter
from pathlib import Path

from whitebook.common import InputError
from whitebook.pairs import read_bytes, text_errors

# A word, a separator and a count; or a count and a word, as `uniq -c` writes them.
COUNT = r"(?P<count>\d+(?:\.\d+)?(?:[eE][-+]?\d+)?)"
LAYOUTS = (
    re.compile(rf'\s*(?P<q>"?)(?P<word>\S+?)(?P=q)(?:[ \t]*[,;][ \t]*|[ \t]+)"?{COUNT}"?[\s,;]*'),
    re.compile(rf"\s*{COUNT}[ \t]+(?P<word>\S+)\s*"),
)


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


def read_counts(path: Path, encoding: str = "utf-8-sig") -> dict[str, float]:
    """Each word's share of all the counts, the most frequent first. A header is skipped."""
    lines = _lines(path, encoding)
    layout = max(LAYOUTS, key=lambda form: sum(bool(form.fullmatch(s)) for _, s in lines[:100]))
    counts: Counter[str] = Counter()
    for number, line in lines:
        if (found := layout.fullmatch(line)) and math.isfinite(count := float(found["count"])):
            counts[found["word"]] += count  # type: ignore[assignment]
        elif number != lines[0][0]:
            raise InputError(f"{path}: line {number} is not one word and its count: {line[:60]!r}")
    if not (total := counts.total()):
        raise InputError(f"{path}: it has no word with a count above zero")
    return {word: count / total for word, count in counts.most_common() if count}
