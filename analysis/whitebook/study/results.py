"""The folder of results that a run leaves."""

import json
import zipfile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from whitebook.common import RESOURCES, Arrays, InputError
from whitebook.study.csv_text import from_csv

VERSION = 1
EDITION = RESOURCES / "book" / "results"


class Results:
    """A finished run's tables, as ``results["scores"]``. Nothing here needs a model.

    ``names`` lists the tables, and ``run`` is what the run recorded of itself.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder / "results" if (folder / "results/run.json").exists() else folder
        try:
            self.run: dict[str, Any] = dict(json.loads((self.folder / "run.json").read_bytes()))
        except (OSError, TypeError, ValueError) as error:
            raise InputError(f"{folder} does not hold a run's results: {error}") from error
        if self.run.get("version") != VERSION:
            raise InputError(
                f"{folder} has results of version {self.run.get('version')}, and this release "
                f"reads version {VERSION}; upgrade whitebook"
            )

    @property
    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.csv"))

    def __repr__(self) -> str:
        return f"<results in {self.folder}: {', '.join(self.names)}>"

    def __iter__(self) -> Any:
        return iter(self.names)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise InputError(
                f"{self.folder} has no table {name}; was it a run with --only, or an older one? "
                f"It has {', '.join(self.names)}"
            )
        return from_csv((self.folder / f"{name}.csv").read_text(encoding="utf-8-sig"))

    def sample(self, name: str) -> Arrays:
        """The arrays of one of ``samples.NAMES``; none, if the run kept no such sample."""
        path = self.folder / f"{name}.npz"
        if not path.exists():
            return {}
        try:
            with np.load(path, allow_pickle=False) as stored:
                return dict(stored)
        except (EOFError, ValueError, zipfile.BadZipFile) as error:
            raise InputError(f"{path} is damaged: {error}") from error


def open_results(folder: str | PathLike[str] | None = None) -> Results:
    """A run's tables by name; by default, the published edition's."""
    return Results(EDITION if folder is None else Path(folder).expanduser())
