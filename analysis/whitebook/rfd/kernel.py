"""A static epoch as one compiled loop, for the CPU, where torch spends its time between operations.

This is ``StaticTrainer._on_device`` and ``Game.play`` written out; tests hold both to dense Adam.
Every constant is an argument, since numba would keep one from another module after it was edited.
"""

import math

import numba
import numpy as np

from whitebook.common import Array

_compiled = numba.njit(fastmath=True, error_model="numpy", cache=True)


@_compiled  # type: ignore[untyped-decorator]
def _coast(vector: Array, m: Array, v: Array, terms: Array) -> None:
    for size, epsilon in terms:
        if size:
            for j in range(len(vector)):
                vector[j] -= size * m[j] / (np.sqrt(v[j]) + epsilon)


@_compiled  # type: ignore[untyped-decorator]
def _logit(vector: Array, game: Array) -> float:
    total = game[-1]
    for j in range(len(vector)):
        total += vector[j] * game[j]
    return float(total)


@_compiled  # type: ignore[untyped-decorator]
def _sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


@_compiled  # type: ignore[untyped-decorator]
def epoch(
    adam: Array, targets: Array, game: Array, beta1: float, beta2: float, rate: float,
    decay: float, strength: float, size: int, order: Array,
    labels: Array, weights: Array, moving: Array, before: Array, after: Array, decays: Array,
) -> Array:  # fmt: skip
    """Update ``adam`` and ``game`` in place. The last seven arguments are a ``Schedule``."""
    losses, width = np.zeros((len(decays), 2), np.float32), targets.shape[1]
    gain1, gain2 = np.float32(1 - beta1), np.float32(1 - beta2)
    for step in range(len(decays)):
        start, stop = step * size, min((step + 1) * size, len(order))
        descent = np.zeros_like(game)
        for i in range(start, stop):
            vector = adam[0, order[i]]
            if moving[i]:
                _coast(vector, adam[1, order[i]], adam[2, order[i]], before[step])
            residual = np.float32((_sigmoid(_logit(vector, game)) - labels[i]) * weights[i])
            for j in range(width):
                descent[j] += residual * vector[j]
            descent[-1] += residual
        game *= np.float32(1 - rate * decay)
        game -= np.float32(2 * rate) * descent

        scale = np.float32(2 / ((stop - start) * width))
        m_before, v_before, m_after, v_after = decays[step]
        for i in range(start, stop):
            row = order[i]
            vector, m, v, target = adam[0, row], adam[1, row], adam[2, row], targets[row]
            logit, error = _logit(vector, game), np.float32(0)
            push = np.float32(strength * (_sigmoid(logit) - labels[i]) * weights[i])
            for j in range(width):
                gap = vector[j] - target[j]
                error += gap * gap
                gradient = scale * gap - push * game[j]
                m[j] = m_before * m[j] + gain1 * gradient
                v[j] = v_before * v[j] + gain2 * gradient * gradient
            _coast(vector, m, v, after[step])
            for j in range(width):
                m[j] *= m_after
                v[j] *= v_after
            entropy = max(logit, 0) - logit * labels[i] + math.log1p(math.exp(-abs(logit)))
            losses[step, 0] += error * scale / 2
            losses[step, 1] += entropy * weights[i]
    return losses
