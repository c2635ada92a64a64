"""What whitening removes: its gain split into parts, and the concepts in its top directions."""

from itertools import product
from math import factorial
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from whitebook.cache.graph import Task
from whitebook.common import Array
from whitebook.maths.shaping import top_count
from whitebook.maths.sts import interval, pair_cosines
from whitebook.maths.whitening import Moments, eigen, rank, whitener
from whitebook.models.steps import open_tokens, whitening_set
from whitebook.models.tokens import Tokens
from whitebook.study.tables import Split, Tables, experiment

PARTS = ("outliers", "centring", "scaling", "top components", "the rest")
OUTLIERS, SHOWN_COMPONENTS, CONTROLS, EXAMPLES = 3, 8, 5, 3
Subset = tuple[bool, ...]


def partial_whitenings(moments: Moments, X: Array) -> dict[Subset, Array]:
    """``X`` under every subset of ``PARTS``: with none it is unchanged, and with all it is white.

    The parts act in the order listed. Each measures what the earlier ones left, about the origin.
    """
    found: dict[Subset, Array] = {}
    for tame, centre, scale in product((False, True), repeat=3):
        second = moments.covariance + np.outer(moments.mean, moments.mean)
        size, factors = np.sqrt(np.diag(second)), np.ones(len(second))
        if tame:
            largest = np.argsort(-size)[:OUTLIERS]
            factors[largest] = np.median(size[size > 0]) / size[largest].clip(1e-30)
        second = moments.covariance if centre else second
        if scale:
            size = np.sqrt(np.diag(second))
            factors = np.divide(1, size, out=size * 0, where=size > 0)
        values, vectors = eigen(second * np.outer(factors, factors))
        kept = rank(values)
        top = min(top_count(len(values)), kept - 1)
        turned = (X - centre * moments.mean) * factors @ vectors
        level = np.r_[np.sqrt(values[top] / values[:kept]), np.zeros(len(values) - kept)]
        for flat_top, flat_rest in product((False, True), repeat=2):
            flat = np.where(np.arange(len(values)) < top, flat_top, flat_rest)
            vectors = turned * np.where(flat, level, 1)
            found[tame, centre, scale, flat_top, flat_rest] = pair_cosines(vectors, X)
    return found


def shapley(worth: dict[Subset, Array], part: int) -> Array:
    """What a part adds, averaged over every order in which the parts could be switched on."""
    total = np.zeros(1)
    for subset in (subset for subset in worth if not subset[part]):
        n, size = len(subset), sum(subset)
        added = worth[(*subset[:part], True, *subset[part + 1 :])] - worth[subset]
        total = total + added * factorial(size) * factorial(n - size - 1) / factorial(n)
    return total


def outlier_dimensions(moments: Moments) -> tuple[Array, Array]:
    """The largest dimensions, and each one's root mean square as a multiple of the median's."""
    size = np.sqrt(np.diag(moments.covariance) + moments.mean**2)
    largest = np.argsort(-size)[:OUTLIERS]
    return largest, size[largest] / np.median(size[size > 0])


@experiment("parts", "outliers")
def parts(encoding: Task, test: Split) -> Tables:
    """The gain of the paper's whitening, and each part's share of it."""
    tokens = open_tokens(encoding)
    moments = whitening_set(tokens)
    cosines = partial_whitenings(moments, tokens.sentences)
    worth = {subset: test.draws([found]) for subset, found in cosines.items()}
    none, whole = worth[(False,) * len(PARTS)], worth[(True,) * len(PARTS)]
    found = {("all", "share"): whole - none}
    for number, name in enumerate(PARTS):
        found[name, "share"] = shapley(worth, number)
        found[name, "alone"] = worth[tuple(n == number for n in range(len(PARTS)))] - none
        found[name, "last"] = whole - worth[tuple(n != number for n in range(len(PARTS)))]
    found["outliers", "alone - a third"] = found["outliers", "alone"] - (whole - none) / 3
    about = {"model": tokens.model.label}
    rows = [{**about, "part": k[0], "measure": k[1], **interval(v)} for k, v in found.items()]
    dimensions, sizes = outlier_dimensions(moments)
    outliers = pd.DataFrame({**about, "dimension": dimensions, "times_median": sizes})
    return {"parts": pd.DataFrame(rows), "outliers": outliers}


def concepts(tokens: Tokens, ranks: Array, subsets: list[str]) -> dict[str, Array]:
    """Four things that are not a sentence's meaning, as standardised columns."""
    found, lengths = tokens.found, tokens.counts.sum(axis=1)
    words = ~found["special"] & ~found["marks"]
    sources = [subset.rstrip(" 0123456789") for subset in subsets] * 2
    columns = {
        "frequency": tokens.pool(words, np.log(ranks[tokens.ids])[:, None]),
        "length": np.log(lengths.clip(1))[:, None],
        "punctuation": tokens.pool(None, np.column_stack([found["marks"], found["special"]])),
        "genre": pd.get_dummies(sources, drop_first=True).to_numpy(),
    }
    columns["all four"] = np.column_stack(list(columns.values()))
    bases = {}
    for name, z in columns.items():
        centred = z - z.mean(axis=0, dtype=np.float64)
        u, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        if (varies := sizes > 1e-6 * np.sqrt(len(z))).any():
            bases[name] = u[:, varies] * np.sqrt(len(z))
    return bases


def erase(X: Array, concept: Array) -> Array:
    """LEACE: the least change to ``X`` after which no linear reader can find ``concept``."""
    import torch
    from concept_erasure import LeaceEraser

    x, z = torch.from_numpy(X), torch.from_numpy(concept)
    eraser = LeaceEraser.fit(x, z, shrinkage=False, constrain_cov_trace=False, svd_tol=1e-6)
    return eraser(x).numpy()


def matched_directions(values: Array, count: int, variance: float, seed: int) -> Array:
    """``count`` random directions of the white space, whose erasure removes ``variance``.

    They lean towards the large or the small components by as much as that takes.
    """
    noise = np.random.default_rng(seed).standard_normal((len(values), count))
    logs = np.log(values)

    def directions(lean: float) -> Array:
        order = slice(None, None, 1 if lean > 0 else -1)  # QR is accurate with large rows first
        weights = np.exp((lean * logs - (lean * logs).max()).clip(-600))
        return np.linalg.qr((noise * weights[:, None])[order]).Q[order]

    def excess(lean: float) -> float:
        return float(values @ np.square(directions(lean)).sum(axis=1) - variance)

    low, high = -10.0, 100.0
    return directions(
        high if excess(high) < 0 else low if excess(low) > 0 else brentq(excess, low, high)
    )


@experiment("directions", "erasure")
def erasure(encoding: Task, ranking: Task, test: Split) -> Tables:
    """How much of each top component a concept explains, and what erasing the concept gains."""
    tokens = open_tokens(encoding)
    values, vectors = tokens.moments.components
    values = values[: rank(values)]
    X = (tokens.sentences - tokens.moments.mean) @ vectors[:, : len(values)]
    white, about = X / np.sqrt(values), {"model": tokens.model.label}

    def score(*seeds: Array) -> Array:
        return test.draws([pair_cosines(seed, tokens.sentences) for seed in seeds])

    centred, whole = score(X), score(white)
    rows: list[dict[str, Any]] = [{"concept": "", "measure": "left", **interval(whole - centred)}]
    directions = []
    for name, z in concepts(tokens, ranking.result()["ranks"], test.data.pairs().subsets).items():
        explained = np.square(white[:, :SHOWN_COMPONENTS].T @ z / len(z)).sum(axis=1)
        for number, share in enumerate(explained):
            part = {"component": number + 1, "variance": values[number] / values.sum()}
            directions.append({**about, "concept": name, **part, "explained": share})
        if z.shape[1] >= len(values):
            continue
        rest = erase(X, z)
        removed = (X - rest).var(axis=0, ddof=1).sum()
        others = (matched_directions(values, z.shape[1], removed, s) for s in range(CONTROLS))
        erased, control = (
            score(rest),
            score(*(X - white @ U @ U.T * np.sqrt(values) for U in others)),
        )
        for measure, draws in {
            "erased": erased - centred,
            "control": control - centred,
            "erased - control": erased - control,
            "left": whole - erased,
        }.items():
            size = {"rank": z.shape[1], "variance": removed / values.sum()}
            rows.append({"concept": name, "measure": measure, **interval(draws), **size})
    table = pd.DataFrame([about | row for row in rows])
    return {"directions": pd.DataFrame(directions), "erasure": table}


@experiment("layers", "examples")
def close_up(encoding: Task, test: Split) -> Tables:
    """The score in each layer, and the short pairs whose rank whitening most mends and breaks."""
    tokens, pairs = open_tokens(encoding), test.data.pairs()
    layers = []
    for number, X in enumerate(tokens.found.get("layers", [])):
        before, after = (test.draws([pair_cosines(v, X)]) for v in (X, whitener(Moments.of(X))(X)))
        for name, draws in {"vanilla": before, "wh": after, "wh - vanilla": after - before}.items():
            layers.append([tokens.model.label, number, name, *interval(draws).values()])

    plain = tokens.sentences
    white = whitener(whitening_set(tokens))(plain)
    cosines = {"vanilla": pair_cosines(plain, plain), "wh": pair_cosines(white, plain)}
    places = 100 * pd.DataFrame({"people": pairs.scores, **cosines}).rank(pct=True)
    closer = (places.vanilla - places.people).abs() - (places.wh - places.people).abs()
    rows = pd.DataFrame({"model": tokens.model.label, "first": pairs.first, "second": pairs.second})
    short = rows[["first", "second"]].map(len).max(axis=1).rank(pct=True) <= 0.5
    rows = rows.join(places.round()).loc[closer[short].sort_values(kind="stable").index]
    examples = [
        rows[::-1][:EXAMPLES].assign(effect="mends"),
        rows[:EXAMPLES].assign(effect="breaks"),
    ]
    columns = ["model", "layer", "setting", "value", "low", "high"]
    return {"layers": pd.DataFrame(layers, columns=columns), "examples": pd.concat(examples)}
