"""``whitebook sts``: one model on one set of pairs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from whitebook import sts, tasks
from whitebook.cache import Task, task
from whitebook.catalogue import Data, Model
from whitebook.common import Arrays, InputError, log
from whitebook.methods import METHODS, similarities

RESAMPLES = 1000


def check_methods(names: Sequence[str]) -> list[str]:
    """The names, each once, if every one is a method."""
    if unknown := [name for name in names if name not in METHODS]:
        raise InputError(f"unknown method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    return list(dict.fromkeys(names))


@task(version=1)
def predict(model: Model, encoding: Task, methods: list[str]) -> Arrays:
    """Each pair's similarity under each method."""
    encoded = tasks.as_encoded(encoding.result())
    encoder = tasks.open_encoder(model)
    return {name: similarities(name, encoder, encoded) for name in methods}


def evaluate(model: Model, data: Data, methods: list[str]) -> dict[str, Any]:
    """Scores, their 95% intervals, and counts of all that was skipped or cut."""
    pairs, encoding = data.pairs(), tasks.encode(model, data)
    found = encoding.result()
    if not found["sentences"].any():
        raise InputError(
            f"{model.label} knows no word of {data.label}; is the language or case right?"
        )
    cosines = found if set(methods) <= set(found) else predict(model, encoding, methods).result()
    counts = sts.resample(sts.clusters(pairs.first, pairs.second), RESAMPLES, seed=0)
    scores = {
        name: sts.interval(sts.spearman_of_samples(pairs.scores, cosines[name], counts))
        for name in methods
    }
    repeated = tasks.read_vectors(model).result()["duplicates"] if model.kind == "static" else 0
    notices = {
        "skipped_rows": (pairs.skipped, "rows with no score, skipped"),
        "empty_sentences": (found["empty"].sum(), "sentences with no known word"),
        "cut_sentences": (found["truncated"].sum(), "sentences cut to the model's length"),
        "duplicate_words": (repeated, "repeated words, of which the first vector was kept"),
    }
    for count, what in notices.values():
        if count:
            log.warning("%s: %d", what, count)
    return {
        "pairs": len(pairs),
        "spearman": {name: round(s["value"], 2) for name, s in scores.items()},
        "interval": {
            name: np.round([s["low"], s["high"]], 2).tolist() for name, s in scores.items()
        },
        "model": model.label,
        "revision": model.revision,
        "text": "lowercased and tokenised" if data.tokenise else "as it stands",
        **{key: int(count) for key, (count, _) in notices.items()},
    }
