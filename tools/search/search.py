"""The search for the recommended recipe. It never scores a test pair.

It changes one step at a time, keeps a change that is worth its complexity, and goes round until
none is. Every recipe that it scores is written to ``recipes.csv``, which the book reads.
"""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from candidates import Recipe, score

from whitebook.common import PACKAGE
from whitebook.study.csv_text import to_csv

MODELS = ("bert-uncased", "roberta", "distilbert-uncased", "spacy-lg")
WORTH = 0.15  # points by which a change must raise the mean over the models
OPTIONS: dict[str, list[Any]] = {
    "power": [None, 0, 0.125, 0.25, 0.375, 0.5],
    "weights": ["none", "idf", "sif", "attention", "idf and attention"],
    "weight_power": [0.25, 0.5, 1],
    "specials": [True, False],
    "layers": ["1 -1", "0 -1", "0 1 -1", "0 1 2 -1", "1", "-1", "all"],
    "unit": [False, True],
    "token_power": [None, 0, 0.25],
    "token_length": [0, 0.5, 1],
    "pieces": [0, 0.5, 1],
    "repeats": [0, 0.5, 1],
    "top": [0, 2, 8],
    "pooling": ["mean", "mean and extremes"],
    "clusters": [0, 8, 32],
    "squash": ["none", "quantiles", "root"],
    "spelling": [0, 0.2, 0.3, 0.4, 0.5, 0.6],
    "grams": ["words", "2 3", "3 4", "2 4", "3 5"],
}
rows: dict[Recipe, dict[str, Any]] = {}


@cache
def mean_score(recipe: Recipe) -> float:
    """Score a recipe on every model, and record it."""
    each = {model: score(model, recipe) for model in MODELS}
    mean = float(np.mean(list(each.values())))
    rows[recipe] = {"steps": str(recipe), "kept": "", **each, "mean": mean}
    print(f"{mean:.2f}", *(f"{value:.1f}" for value in each.values()), recipe, flush=True)
    return mean


best, moves = Recipe(), 0
mean_score(best)
rows[best]["kept"] = "the paper's pooling"
for _ in range(3):
    start = best
    for name, values in OPTIONS.items():
        found = max((replace(best, **{name: value}) for value in values), key=mean_score)
        if mean_score(found) > mean_score(best) + WORTH:
            best, moves = found, moves + 1
            rows[best] = rows.pop(best) | {"kept": f"{name} {getattr(best, name)}"}
    if best == start:
        break

# A prompt doubles the cost of encoding, so it is tried on one model only.
for share in (0.2, 0.4, 1):
    recipe = replace(best, prompt=share)
    rows[recipe] = {"steps": str(recipe), MODELS[0]: score(MODELS[0], recipe)}
(PACKAGE / "study" / "recipes.csv").write_text(
    to_csv(pd.DataFrame(rows.values()).round(2)), "utf-8"
)
print("best:", best)
