"""The ways to turn a model's output into a similarity for each pair."""

from collections.abc import Callable

import numpy as np

from whitebook.common import Array
from whitebook.encoders import Encoded, Encoder
from whitebook.sts import cosines
from whitebook.whitening import whitener


def vanilla(encoder: Encoder, encoded: Encoded) -> Array:
    """The model's own sentence vectors."""
    return encoded.sentences


def wh(encoder: Encoder, encoded: Encoded) -> Array:
    """The paper's whitening: on the vocabulary if static, on these sentences if contextual."""
    return whitener(encoder.whitening_set(encoded.sentences))(encoded.sentences)


METHODS: dict[str, Callable[[Encoder, Encoded], Array]] = {"vanilla": vanilla, "wh": wh}


def pair_cosines(vectors: Array, encoded: Encoded) -> Array:
    """Cosines between the first half of ``vectors`` and the second.

    A sentence that had no vector has none after any transform, so its cosine stays 0.
    """
    first, second = np.split(vectors * encoded.sentences.any(axis=1, keepdims=True), 2)
    return cosines(first, second)


def similarities(method: str, encoder: Encoder, encoded: Encoded) -> Array:
    """The similarity of each pair, where ``encoded`` holds all first sentences, then all second."""
    return pair_cosines(METHODS[method](encoder, encoded), encoded)
