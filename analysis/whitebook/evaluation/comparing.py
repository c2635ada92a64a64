"""``compare``: methods against each other, on any models and data, with paired intervals."""

from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

import pandas as pd

from whitebook.common import InputError
from whitebook.evaluation import similarity
from whitebook.evaluation.candidates import as_candidates
from whitebook.evaluation.splits import Bootstrap
from whitebook.maths.sts import interval
from whitebook.models.catalogue import as_model

RESAMPLES = 1000
# Each kind of task is a module with METRIC, read, encode and draws.
TASKS = {"similarity": similarity}
COLUMNS = ["model", "data", "metric", "method", "score", "low", "high"]
COLUMNS += ["gain", "gain_low", "gain_high"]


def compare(
    models: Any,
    data: Any,
    methods: Any,
    *,
    task: str | None = None,
    seed: int = 0,
    tokenise: bool = False,
    prompt: str | None = None,
) -> pd.DataFrame:
    """Score each method on each model and data set. ``gain`` is paired, over the first method.

    Each of the first three arguments is one thing, a list, or a dict from labels to things.
    A model is anything that ``embed`` takes. Data is a registered name, a path, or what
    ``read_pairs`` gave. A method is a name, a scikit-learn transformer, or a function
    ``f(fit, X)`` that learns from the (m, d) array ``fit`` and returns a row for each row of ``X``.
    """
    if task not in (None, *TASKS):
        raise InputError(f"task must be {' or '.join(TASKS)}, got {task!r}")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, got {seed!r}")
    kind, bootstrap = TASKS[task or "similarity"], Bootstrap(RESAMPLES, int(seed))
    candidates = as_candidates(methods)
    data_sets = _by_label("data", data, lambda source: kind.read(source, tokenise))
    pinned = _by_label("models", models, lambda model: as_model(model, prompt))

    rows = []
    for model_label, model in pinned.items():
        for data_label, data_set in data_sets.items():
            encoded = kind.encode(model, data_set, candidates)
            draws = kind.draws(encoded, data_set, candidates, bootstrap)
            first = next(iter(draws.values()))
            for label, scores in draws.items():
                score, gain = interval(scores).values(), interval(scores - first).values()
                rows.append([model_label, data_label, kind.METRIC, label, *score, *gain])
    return pd.DataFrame(rows, columns=COLUMNS)


def _by_label(argument: str, given: Any, find: Callable[[Any], Any]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        found = {str(label): find(item) for label, item in given.items()}
    else:
        found = {}
        for item in map(find, given if isinstance(given, list | tuple) else [given]):
            if found.setdefault(item.label, item) != item:
                raise InputError(
                    f"two of {argument} are called {item.label}; give a dict, to label them"
                )
    if not found:
        raise InputError(f"{argument} is empty")
    return found
