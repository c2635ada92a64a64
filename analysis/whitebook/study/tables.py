"""Experiments turn the cached tasks into light result tables, from which chapters draw."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import ParamSpec

import numpy as np
import pandas as pd

from whitebook.cache import store as cache
from whitebook.cache.graph import Task, fingerprint, task
from whitebook.common import PACKAGE, Array, Arrays
from whitebook.data import text
from whitebook.data.catalogue import Data
from whitebook.data.table import Table
from whitebook.maths import sts
from whitebook.models.steps import MODULES
from whitebook.rfd.trials import Variant
from whitebook.study import results

P = ParamSpec("P")
Tables = dict[str, pd.DataFrame]
SETTINGS = ("vanilla", "wh", "Fdeb", "Fdeb-wh")
MARGIN = 1.0  # a difference in score smaller than this counts as none
RANDOM, RANDOM_SEEDS, RANDOM_DIMENSIONS = "random word vectors", 3, 300

# Tables are cheap, so any edit to the code behind them computes them again.
_BEHIND = "study/**/* methods/*"
_VERSION = fingerprint(f"{MODULES} {_BEHIND}") + cache.digest(PACKAGE / "study" / "published.csv")
TABLES: dict[str, tuple[str, ...]] = {}  # the tables that each experiment gives


def experiment(*names: str) -> Callable[[Callable[P, Tables]], Callable[P, Task]]:
    """Make a function that returns the tables ``names`` into a cached task."""

    def decorate(function: Callable[P, Tables]) -> Callable[P, Task]:
        @wraps(function)
        def as_arrays(*args: P.args, **kwargs: P.kwargs) -> Arrays:
            tables = function(*args, **kwargs).items()
            return {k: np.frombuffer(results.to_csv(t).encode(), np.uint8) for k, t in tables}

        TABLES[function.__name__] = names
        return task(_VERSION)(as_arrays)

    return decorate


def gather(steps: list[Task], name: str) -> pd.DataFrame:
    """One table, from all the experiments among ``steps`` that give a part of it."""
    giving = (step for step in steps if name in TABLES[step.function.__name__])
    parts = [results.from_csv(step.result()[name].tobytes().decode()) for step in giving]
    return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)


def random_tables(sentences: list[str], seed: int) -> list[Table]:
    """Tables that give each of the sentences' words a vector with no meaning."""
    words = sorted({word for sentence in sentences for word in text.words(sentence)})
    rows, shape = {word: row for row, word in enumerate(words)}, (len(words), RANDOM_DIMENSIONS)
    generators = (np.random.default_rng(seed + n) for n in range(RANDOM_SEEDS))
    return [Table(rng.standard_normal(shape), rows) for rng in generators]


@dataclass(frozen=True)
class Bootstrap:
    """How intervals are drawn."""

    resamples: int
    seed: int

    def counts(self, size: int) -> Array:
        """Resamples of independent items."""
        return sts.resample(np.arange(size), self.resamples, self.seed)


@dataclass(frozen=True)
class Split:
    """Pairs to score, and the data sets that were trained or chosen on."""

    label: str
    data: Data
    bootstrap: Bootstrap
    seen: tuple[Data, ...] = ()

    @cached_property
    def counts(self) -> Array:
        pairs = self.data.pairs()
        labels = sts.clusters(pairs.first, pairs.second)
        return sts.resample(labels, self.bootstrap.resamples, self.bootstrap.seed)

    @cached_property
    def unseen(self) -> Array:
        """Which pairs are in none of the sets that were trained or chosen on."""
        seen = {pair for data in self.seen for pair in data.pairs().skeletons()}
        return np.array([pair not in seen for pair in self.data.pairs().skeletons()])

    def draws(
        self, seeds: list[Array], keep: Array | slice = slice(None), counts: Array | None = None
    ) -> Array:
        """Draws of the score on the pairs in ``keep``, averaged over the seeds' cosines."""
        gold = self.data.pairs().scores[keep]
        counts = (self.counts if counts is None else counts)[:, keep]
        return np.mean([sts.spearman_of_samples(gold, c[keep], counts) for c in seeds], axis=0)


@dataclass(frozen=True)
class Run:
    """One RFD run at the setting that dev chose: a ``score_chosen`` task."""

    recipe: str
    variant: Variant
    task: Task


@dataclass(frozen=True)
class Predictions:
    """Where to find one model's cosines on one split."""

    model: str
    split: Split
    plain: Task
    runs: list[Run]

    @property
    def label(self) -> str:
        return f"{self.model} {self.split.label}"

    def cosines(self) -> dict[tuple[str, str, str], list[Array]]:
        """Each seed's cosines, by setting, recipe and control. The leading recipe comes first."""
        plain = self.plain.result()
        found = {(name, "", ""): [plain[name]] for name in ("vanilla", "wh")}
        for run in self.runs:
            tests = run.task.args[3]
            where = "" if self.split.label == "dev" else f" on {tests.index(self.split.data)}"
            result = run.task.result()
            for setting, name in (("Fdeb", "vanilla"), ("Fdeb-wh", "wh")):
                key = (setting, run.recipe, run.variant.control)
                found.setdefault(key, []).append(result[name + where])
        return found
