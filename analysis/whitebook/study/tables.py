"""Steps that give light result tables, from which the chapters draw."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from typing import ParamSpec

import numpy as np
import pandas as pd

from whitebook.cache.steps import Step
from whitebook.common import Arrays
from whitebook.study.csv_text import from_csv, to_csv

P = ParamSpec("P")
Tables = dict[str, pd.DataFrame]

SETTINGS = ("vanilla", "wh", "Fdeb", "Fdeb-wh")
MARGIN = 1.0  # a difference in score smaller than this counts as none
RANDOM = "random word vectors"


@dataclass(frozen=True, eq=False)
class TableStep(Step):
    """A step that gives some rows of each of ``tables``; as a rule, one model's."""

    tables: tuple[str, ...]

    def rows(self, name: str) -> pd.DataFrame:
        return from_csv(self.result()[name].tobytes().decode())


def gives(*names: str) -> Callable[[Callable[P, Tables]], Callable[P, TableStep]]:
    """Make calls to a function, which returns the tables ``names``, return cached steps."""

    def decorate(function: Callable[P, Tables]) -> Callable[P, TableStep]:
        @wraps(function)
        def as_arrays(*args: P.args, **kwargs: P.kwargs) -> Arrays:
            tables = function(*args, **kwargs)
            return {name: np.frombuffer(to_csv(tables[name]).encode(), np.uint8) for name in names}

        @wraps(function)
        def plan(*args: P.args, **kwargs: P.kwargs) -> TableStep:
            return TableStep(as_arrays, args, kwargs, names)

        return plan

    return decorate


def giving(steps: Iterable[TableStep], *names: str) -> list[TableStep]:
    """The steps that give rows of any of these tables."""
    return [step for step in steps if set(names) & set(step.tables)]


def gather(steps: Iterable[TableStep], name: str) -> pd.DataFrame:
    """One table, from all the steps that give rows of it."""
    parts = [step.rows(name) for step in giving(steps, name)]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
