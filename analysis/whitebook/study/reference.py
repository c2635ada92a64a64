"""Two tables that no run computes."""

from pathlib import Path

import pandas as pd

from whitebook.study.csv_text import from_csv


def published() -> pd.DataFrame:
    """Every figure that the book takes from others, with its source."""
    return from_csv(Path(__file__).with_name("published.csv").read_text(encoding="utf-8"))


def recipes() -> pd.DataFrame:
    """Every recipe that the search for the recommended one scored, on the tuning pairs."""
    return from_csv(Path(__file__).with_name("recipes.csv").read_text(encoding="utf-8"))
