"""The shape of embeddings: word vectors before and after whitening."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whitebook.cache.steps import Step
from whitebook.common import Array
from whitebook.evaluation.splits import Bootstrap
from whitebook.maths import frequency
from whitebook.maths.isotropy import isoscore, mean_cosine, spectrum
from whitebook.maths.neighbours import agreement, jackknife, nearest
from whitebook.maths.sts import interval
from whitebook.maths.whitening import Moments, eigen, whitener
from whitebook.models.loading import open_encoder
from whitebook.models.model import Model
from whitebook.study.tables import (
    Tables,
    TableStep,
    gives,
)

if TYPE_CHECKING:
    from whitebook.study.materials import Materials

CLOUD_POINTS = 2000
READS = ("token_sample",)


def plan(materials: "Materials") -> list[TableStep]:
    percent, bootstrap = materials.profile.popular_percent, materials.bootstrap
    steps = []
    for subject in materials.subjects:
        model, sample, ranking = subject.model, subject.words, subject.bench.ranks
        steps.append(shape(model, sample, ranking, percent, bootstrap))
        steps.append(neighbours(model.label, sample, ranking, bootstrap.seed))
    return steps


def _first_components(X: Array) -> Array:
    moments = Moments.of(X)
    return (X - moments.mean) @ eigen(moments.covariance)[1][:, :2]


@gives("spectra", "geometry", "cloud", "frequency")
def shape(
    model: Model, sample: Step, ranking: Step, percent: float, bootstrap: Bootstrap
) -> Tables:
    """Word vectors before and after whitening, and frequency's part in them."""
    sampled, ranks = sample.result(), ranking.result()["ranks"]
    tables = describe_words(
        model.label, sampled["words"], sampled["ids"], ranks, percent, bootstrap
    )
    tables["cloud"]["word"] = open_encoder(model).spell(tables["cloud"].pop("id").to_numpy())
    return tables


def describe_words(
    label: str, words: Array, ids: Array, all_ranks: Array, percent: float, bootstrap: Bootstrap
) -> Tables:
    """The tables of ``shape``, for any sample of word types."""
    raw = words.astype(np.float64)
    white = whitener(Moments.of(raw))(raw)
    ranks, popular = all_ranks[ids], frequency.popular(all_ranks, percent)[ids]
    variances = spectrum(raw)
    spectra = {"component": np.arange(1, len(variances) + 1), "variance": variances}
    geometry = [
        {"state": state, "words": len(X), "isoscore": isoscore(X), "mean_cosine": mean_cosine(X)}
        for state, X in (("raw", raw), ("whitened", white))
    ]
    tables = {
        "spectra": pd.DataFrame(spectra),
        "geometry": pd.DataFrame(geometry),
        "cloud": _cloud(raw, white, ids, ranks, bootstrap.seed),
        "frequency": _frequency(raw, white, ranks, popular, bootstrap.counts(len(raw))),
    }
    for table in tables.values():
        table.insert(0, "model", label)
    return tables


def _cloud(raw: Array, white: Array, ids: Array, ranks: Array, seed: int) -> pd.DataFrame:
    # A fresh PCA of the very vectors that were whitened would be decided by rounding error.
    # On a part of them, sampling decides it, which is just as arbitrary but can be repeated.
    size = min(CLOUD_POINTS, len(raw) // 2)
    shown = np.random.default_rng(seed).choice(len(raw), size, replace=False)
    views = {
        "raw": _first_components(raw)[shown],
        "fresh": _first_components(white[shown]),
        "same": white[shown, :2],
    }
    cloud = pd.DataFrame({"id": ids[shown], "rank": ranks[shown]})
    for view, points in views.items():
        cloud[[f"{view}_1", f"{view}_2"]] = points.round(3)
    return cloud


def _frequency(
    raw: Array, white: Array, ranks: Array, popular: Array, counts: Array
) -> pd.DataFrame:
    def measures(X: Array) -> dict[str, Array]:
        return {
            "variance share": frequency.variance_share(X, ranks, counts),
            "cosine share": frequency.cosine_share(X, ranks, counts),
            "probe AUC": frequency.auc(frequency.probe(X, popular), popular, counts),
        }

    before, after = measures(raw), measures(white)
    fall = {name: before[name] - after[name] for name in before}
    return pd.DataFrame(
        {"measure": name, "state": state, **interval(draws)}
        for state, named in {"raw": before, "whitened": after, "fall": fall}.items()
        for name, draws in named.items()
    )


@gives("neighbours")
def neighbours(label: str, sample: Step, ranking: Step, seed: int) -> Tables:
    """How far a word's neighbours share its frequency, before and after whitening."""
    sampled = sample.result()
    ranks = ranking.result()["ranks"][sampled["ids"]]
    return {"neighbours": describe_neighbours(label, sampled["words"], ranks, seed)}


def describe_neighbours(label: str, words: Array, ranks: Array, seed: int) -> pd.DataFrame:
    """The table of ``neighbours``, for any words (n, d) and their ranks (n,)."""
    raw = words.astype(np.float64)
    once_white = nearest(whitener(Moments.of(raw))(raw))
    before, after = agreement(nearest(raw), ranks, seed), agreement(once_white, ranks, seed)
    control = agreement(once_white, np.random.default_rng(seed + 1).permutation(ranks), seed)
    states = {"raw": before, "whitened": after, "fall": before - after, "shuffled ranks": control}
    return pd.DataFrame(
        {"model": label, "state": state, "words": len(raw), **jackknife(estimates)}
        for state, estimates in states.items()
    )
