"""Result tables as CSV, and the folder of them that a run leaves."""

import io
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from whitebook.common import PACKAGE, InputError

VERSION = 1
# A spreadsheet runs a cell that starts like this. An apostrophe in front keeps it text.
FORMULA = re.compile(r"\A(?='*[=+\-@\t\r])")
GUARDED = re.compile(r"\A'(?='*[=+\-@\t\r])")
TEXT_COLUMNS: tuple[str, ...] = (
    "model",
    "requested",
    "data",
    "subset",
    "revision",
    "recipe",
    "control",
    "note",
)
TEXT_COLUMNS += ("word", "first", "second", "kept", "concept")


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
    return _edit_text(frame.fillna(dict.fromkeys(TEXT_COLUMNS, "")), GUARDED, "")


def published() -> pd.DataFrame:
    """Every figure that the book takes from others, with its source."""
    return from_csv((PACKAGE / "study" / "published.csv").read_text(encoding="utf-8"))


def recipes() -> pd.DataFrame:
    """Every recipe that the search for the recommended one scored, on the tuning pairs."""
    return from_csv((PACKAGE / "study" / "recipes.csv").read_text(encoding="utf-8"))


class Stored:
    """The results of a finished run. Nothing here needs a model."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "results" if (folder / "results/run.json").exists() else folder
        try:
            self.run: dict[str, Any] = json.loads((self.folder / "run.json").read_bytes())
        except (OSError, ValueError) as error:
            raise InputError(f"{folder} does not hold a run's results: {error}") from error
        if self.run.get("version") != VERSION:
            raise InputError(
                f"{folder} has results of version {self.run.get('version')}, and this release "
                f"reads version {VERSION}; upgrade whitebook"
            )

    def __contains__(self, name: str) -> bool:
        return (self.folder / f"{name}.csv").exists()

    def __getitem__(self, name: str) -> pd.DataFrame:
        if not (path := self.folder / f"{name}.csv").exists():
            raise InputError(f"{self.folder} has no {name}.csv; was it a run with --only?")
        return from_csv(path.read_text(encoding="utf-8-sig"))
