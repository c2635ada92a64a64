"""The shape of real embeddings, and the five whitenings on them."""

import numpy as np
import pandas as pd

from whitebook.cache.graph import Task
from whitebook.common import Array
from whitebook.data.catalogue import Model
from whitebook.maths import frequency
from whitebook.maths.isotropy import isoscore, mean_cosine, spectrum
from whitebook.maths.sts import interval, pair_cosines
from whitebook.maths.whitening import METHODS, Moments, eigen, whitener
from whitebook.models.steps import open_encoder, open_tokens, whitening_set
from whitebook.study.tables import Bootstrap, Split, Tables, experiment

CLOUD_POINTS = 2000


def _first_components(X: Array) -> Array:
    moments = Moments.of(X)
    return (X - moments.mean) @ eigen(moments.covariance)[1][:, :2]


@experiment("spectra", "geometry", "cloud", "frequency")
def shape(
    model: Model, sample: Task, ranking: Task, percent: float, bootstrap: Bootstrap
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
    ranks, popular = all_ranks[ids], frequency.popular(all_ranks, percent)[ids]
    white = whitener(Moments.of(raw))(raw)
    variances = spectrum(raw)

    # A fresh PCA of the very vectors that were whitened would be decided by rounding error.
    # On a part of them, sampling decides it, which is just as arbitrary but can be repeated.
    size = min(CLOUD_POINTS, len(raw) // 2)
    shown = np.random.default_rng(bootstrap.seed).choice(len(raw), size, replace=False)
    views = {
        "raw": _first_components(raw)[shown],
        "fresh": _first_components(white[shown]),
        "same": white[shown, :2],
    }
    cloud = {f"{v}_{i + 1}": xy[:, i].round(3) for v, xy in views.items() for i in range(2)}

    counts, geometry, rows = bootstrap.counts(len(raw)), [], []
    draws: dict[str, dict[str, Array]] = {}
    for state, X in (("raw", raw), ("whitened", white)):
        measures = {"isoscore": isoscore(X), "mean_cosine": mean_cosine(X)}
        geometry.append({"model": label, "state": state, "words": len(X), **measures})
        draws[state] = {
            "variance share": frequency.variance_share(X, ranks, counts),
            "cosine share": frequency.cosine_share(X, ranks, counts),
            "probe AUC": frequency.auc(frequency.probe(X, popular), popular, counts),
        }
    draws["fall"] = {name: value - draws["whitened"][name] for name, value in draws["raw"].items()}
    for state, named in draws.items():
        for name, value in named.items():
            rows.append({"model": label, "measure": name, "state": state, **interval(value)})
    spectra = {"component": np.arange(1, len(variances) + 1), "variance": variances}
    return {
        "spectra": pd.DataFrame({"model": label, **spectra}),
        "geometry": pd.DataFrame(geometry),
        "cloud": pd.DataFrame({"model": label, "id": ids[shown], "rank": ranks[shown], **cloud}),
        "frequency": pd.DataFrame(rows),
    }


@experiment("variants")
def variants(model: Model, encoding: Task, dev: Split) -> Tables:
    """The dev score of each whitening, as fewer of its output columns are kept."""
    encoded = open_tokens(encoding)
    moments = whitening_set(encoded)
    d = len(moments.mean)
    rows = []
    for method in METHODS:
        white = whitener(moments, method)(encoded.sentences)
        for k in [k for k in (8, 16, 32, 64, 128, 256, 512) if k < d] + [d]:
            score = interval(dev.draws([pair_cosines(white[:, :k], encoded.sentences)]))
            rows.append({"model": model.label, "method": method, "components": k, **score})
    return {"variants": pd.DataFrame(rows)}
