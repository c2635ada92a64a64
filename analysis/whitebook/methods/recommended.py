"""The recommended recipe. Its steps and numbers are the winner of ``tools/search``, and frozen."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from whitebook.common import Array
from whitebook.data import text
from whitebook.maths import shaping
from whitebook.maths.whitening import Moments
from whitebook.models.tokens import Tokens

LAYERS = [0, 1, -1]
POWER = 0.375
SPELLING_SHARE = 0.4
GRAMS = (2, 3)


def _unit(X: Array) -> Array:
    return X / np.linalg.norm(X, axis=1, keepdims=True).clip(1e-30)


def _pooled(tokens: Tokens) -> Array:
    """Weight a token by its attention to itself, and let its repeats in a sentence share that."""
    found, held = tokens.found, tokens.counts.tocoo()
    kinds = tokens.ids[held.col].astype(np.int64) * len(tokens.texts) + held.row
    kind = np.unique(kinds, return_inverse=True)[1]
    weights = found.get("attention", np.ones(len(tokens.ids))) * ~found["special"]
    shares = weights[held.col] * held.data / np.bincount(kind, held.data)[kind]
    pool = csr_array((shares.astype(np.float32), held.coords), held.shape)
    return _unit(pool @ found.get("mixed", tokens.vectors))


def _distinct(tokens: Tokens) -> Tokens:
    return tokens.take(np.array(list({s: i for i, s in enumerate(tokens.texts)}.values())))


def dense(fit: Tokens, scored: Tokens) -> Array:
    """Pool early and late layers by self-attention, and whiten most of the way."""
    vectors = _pooled(scored)
    shaped = shaping.power(Moments.of(_pooled(_distinct(fit))), POWER)(vectors)
    return _unit(shaped) * vectors.any(axis=1, keepdims=True)


def spelling(fit: Tokens, scored: Tokens) -> Any:
    """TF-IDF of runs of two and three letters. It uses no model."""
    options = {"analyzer": "char_wb", "ngram_range": GRAMS, "sublinear_tf": True}
    return text.tfidf(_distinct(fit).texts, scored.texts, **options)


def recommended(fit: Tokens, scored: Tokens) -> Any:
    """The best recipe that our search found: dense and spelling, side by side."""
    meaning = csr_array(dense(fit, scored) * np.sqrt(1 - SPELLING_SHARE))
    return hstack([meaning, spelling(fit, scored) * np.sqrt(SPELLING_SHARE)], format="csr")
