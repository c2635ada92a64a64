"""Result tables as CSV, in which a user's text stays text."""

import io
import re
from typing import Any

import pandas as pd

# A spreadsheet runs a cell that starts like this. An apostrophe in front keeps it text.
FORMULA = re.compile(r"\A(?='*[=+\-@\t\r])")
GUARDED = re.compile(r"\A'(?='*[=+\-@\t\r])")
TEXT_COLUMNS = (
    "model", "requested", "data", "subset", "revision", "profile", "commit", "recipe", "control",
    "note", "word", "first", "second", "kept", "concept",
)  # fmt: skip


def _edit_text(frame: pd.DataFrame, pattern: re.Pattern[str], new: str) -> pd.DataFrame:
    def edit(cell: Any) -> Any:
        return pattern.sub(new, cell) if isinstance(cell, str) else cell

    text = [name for name in frame if not pd.api.types.is_numeric_dtype(frame[name])]
    return frame.assign(**{name: frame[name].map(edit) for name in text}).rename(columns=edit)


def to_csv(frame: pd.DataFrame) -> str:
    """A table as CSV, to seven significant digits."""
    safe = _edit_text(frame, FORMULA, "'")
    return str(safe.to_csv(index=False, float_format="%.7g", lineterminator="\n"))


def from_csv(text: str) -> pd.DataFrame:
    """Read what ``to_csv`` wrote. A name such as NA or 007 stays text."""
    converters = dict.fromkeys(TEXT_COLUMNS, str)
    frame = pd.read_csv(
        io.StringIO(text), converters=converters, keep_default_na=False, na_values=[""]
    )
    for name in frame.columns.intersection(TEXT_COLUMNS):
        frame[name] = frame[name].fillna("") if frame[name].notna().any() else ""
    return _edit_text(frame, GUARDED, "")
