"""The ways to turn a model's output into sentence vectors. To add one, write it and list it.

A method is fitted on the sentences of ``fit``, never on their scores, and returns a vector for each
sentence of ``scored``. The two may be the same.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from whitebook.common import Array
from whitebook.data import text
from whitebook.maths import shaping
from whitebook.maths.sts import pair_cosines
from whitebook.maths.whitening import Moments, Transform, eigen, whitener
from whitebook.methods import recommended as recipe
from whitebook.models.steps import open_encoder, whitening_set
from whitebook.models.tokens import Tokens
from whitebook.rfd.trials import debias

Method = Callable[[Tokens, Tokens], Any]  # gives an array, or a sparse one with unit rows
SIF_SMOOTHING = 1e-3
CLUSTERS, CLUSTER_COMPONENTS, CLUSTER_SAMPLE = 27, 12, 10_000  # the first two are the authors'


def vanilla(fit: Tokens, scored: Tokens) -> Array:
    """The model's own sentence vectors."""
    return scored.sentences


def wh(fit: Tokens, scored: Tokens) -> Array:
    """The paper's whitening: fitted on the vocabulary if static, and on sentences if not."""
    return whitener(whitening_set(fit))(scored.sentences)


def _shaped(shape: Callable[[Moments], Transform]) -> Method:
    def method(fit: Tokens, scored: Tokens) -> Array:
        return shape(fit.moments)(scored.sentences)

    method.__doc__ = shape.__doc__
    return method


def tfidf(fit: Tokens, scored: Tokens) -> Any:
    """TF-IDF of words. It uses no model, so it is the floor."""
    return text.tfidf(fit.texts, scored.texts, analyzer=text.words)


def rfd(fit: Tokens, scored: Tokens) -> Array:
    """The paper's frequency debiasing, at one fixed setting. It trains the model."""
    corpus = [] if fit.model.kind == "static" else list(dict.fromkeys(fit.texts))
    encoder = open_encoder(fit.model)
    encoder.load(debias(fit.model, corpus).result())
    return encoder.encode(scored.texts).sentences


def idf(fit: Tokens, scored: Tokens) -> Array:
    """Weight each token by its inverse document frequency."""
    return scored.pool(fit.idf(scored.ids))


def sif(fit: Tokens, scored: Tokens) -> Array:
    """Smooth inverse frequency: weight by a / (a + frequency), and remove the common direction."""
    seen, vectors = (t.pool(1 / (SIF_SMOOTHING + fit.frequency(t.ids))) for t in (fit, scored))
    common = eigen((seen.T @ seen).astype(np.float64))[1][:, 0]
    return vectors - np.outer(vectors @ common, common)


def zipfian(fit: Tokens, scored: Tokens) -> Array:
    """Whiten the tokens, counting each as often as it occurs."""
    return whitener(fit.token_moments)(scored.pool())


def abtt_cluster(fit: Tokens, scored: Tokens) -> Array:
    """Cluster the tokens; centre each cluster, and remove its own leading components."""
    from sklearn.cluster import KMeans
    from sklearn.utils.extmath import randomized_svd

    rows = np.repeat(np.arange(len(fit.uses)), fit.uses.astype(int))
    rows = np.random.default_rng(0).permutation(rows)[:CLUSTER_SAMPLE]
    rows, uses = np.unique(rows, return_counts=True)
    X, top = fit.vectors[rows], min(CLUSTER_COMPONENTS, fit.vectors.shape[1] // 4)
    count = int(np.clip(len(X) // (10 * CLUSTER_COMPONENTS), 1, CLUSTERS))
    found = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(X, sample_weight=uses)
    vectors, labels = np.array(scored.vectors), found.predict(scored.vectors)
    for label, centre in enumerate(found.cluster_centers_):
        inside = found.labels_ == label
        spread = (X[inside] - centre) * np.sqrt(uses[inside, None], dtype=np.float32)
        _, sizes, axes = randomized_svd(spread, max(top, 1), random_state=0)
        axes, rest = axes[sizes > 1e-4 * sizes[0]], vectors[labels == label] - centre
        vectors[labels == label] = rest - rest @ axes.T @ axes
    return scored.pool(vectors=vectors)


# These need only the finished sentence vectors, or the text.
ON_SENTENCES: dict[str, Method] = {
    "vanilla": vanilla,
    "wh": wh,
    **{name: _shaped(shape) for name, shape in shaping.SHAPES.items()},
    "rfd": rfd,
    "tfidf": tfidf,
    "spelling": recipe.spelling,
}
METHODS: dict[str, Method] = {
    **ON_SENTENCES,
    "abtt-cluster": abtt_cluster,
    "idf": idf,
    "sif": sif,
    "zipfian": zipfian,
    "dense": recipe.dense,
    "recommended": recipe.recommended,
}


def similarities(method: str, scored: Tokens, fit: Tokens | None = None) -> Array:
    """The similarity of each pair, where ``scored`` holds all first sentences, then all second."""
    return pair_cosines(METHODS[method](fit or scored, scored), scored.sentences)
