"""``whitebook sts``: one model on one set of pairs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from whitebook.common import InputError, log
from whitebook.data.catalogue import Data, Model
from whitebook.maths import sts
from whitebook.maths.whitening import WhiteningWarning
from whitebook.methods.table import METHODS, ON_SENTENCES, similarities
from whitebook.models import steps as tasks

RESAMPLES = 1000


def check_methods(names: Sequence[str]) -> list[str]:
    """The names, each once, if every one is a method."""
    if unknown := [name for name in names if name not in METHODS]:
        raise InputError(f"unknown method {unknown[0]!r}; choose from {', '.join(METHODS)}")
    return list(dict.fromkeys(names))


def evaluate(model: Model, data: Data, methods: list[str]) -> dict[str, Any]:
    """Scores, their 95% intervals, and counts of all that was skipped or cut."""
    # The methods are applied below, so that their warnings show on a cached run too.
    with warnings.catch_warnings(action="ignore", category=WhiteningWarning):
        read = tasks.encode if set(methods) <= set(ON_SENTENCES) else tasks.read_tokens
        pairs, tokens = data.pairs(), tasks.open_tokens(read(model, data))
    found = tokens.found
    if found["empty"].all():
        raise InputError(
            f"{model.label} knows no word of {data.label}; is the language or case right?"
        )
    cosines = {name: similarities(name, tokens) for name in methods}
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
