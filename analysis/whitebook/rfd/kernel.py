"""An epoch of RFD on a table, as one compiled loop. The tests hold it to dense Adam.

Every constant is an argument, and the records are defined here, since numba would keep what it
had compiled from another module after that was edited.
"""

import math
from typing import NamedTuple

import numba
import numpy as np

from whitebook.common import Array

_compiled = numba.njit(fastmath=True, error_model="numpy", cache=True)


class State(NamedTuple):
    """What training changes, in place."""

    table: Array  # (words, d)
    m: Array  # (words, d), Adam's mean of the gradient
    v: Array  # (words, d), and of its square
    discriminator: Array  # (d + 1,), a direction and then a bias


class Constants(NamedTuple):
    """What is the same at every step."""

    beta1: float
    beta2: float
    discriminator_rate: float
    discriminator_decay: float
    strength: float
    batch: int


class Schedule(NamedTuple):
    """An epoch, worked out in advance. It visits each word once, a batch to a step."""

    order: Array  # (words,), the row of each visit
    labels: Array  # (words,), 1 if the discriminator is told that it is popular
    weights: Array  # (words,), its weight in its batch's cross-entropy
    moving: Array  # (words,), whether it still has momentum from the last epoch
    before: Array  # (steps, terms, 2), the drift from the start of the epoch to each step
    after: Array  # (steps, terms, 2), and from that step, included, to the end
    decays: Array  # (steps, 4), of m and v over the first of those spans, then over the second


@_compiled  # type: ignore[untyped-decorator]
def epoch(state: State, targets: Array, constants: Constants, plan: Schedule) -> Array:
    """Train, and return (steps, 2): each step's squared error and cross-entropy."""
    steps = len(plan.decays)
    losses = np.zeros((steps, 2), np.float32)
    for step in range(steps):
        start = step * constants.batch
        stop = min(start + constants.batch, len(plan.order))
        for visit in range(start, stop):
            if plan.moving[visit]:
                row = plan.order[visit]
                _coast(state.table[row], state.m[row], state.v[row], plan.before[step])
        _step_discriminator(state, constants, plan, start, stop)
        _step_words(state, targets, constants, plan, step, start, stop, losses[step])
    return losses


@_compiled  # type: ignore[untyped-decorator]
def _step_discriminator(
    state: State, constants: Constants, plan: Schedule, start: int, stop: int
) -> None:
    """One step of SGD on the cross-entropy of the visits from ``start`` to ``stop``."""
    discriminator, rate = state.discriminator, constants.discriminator_rate
    gradient = np.zeros_like(discriminator)
    for visit in range(start, stop):
        vector = state.table[plan.order[visit]]
        belief = _sigmoid(_logit(vector, discriminator))
        residual = np.float32((belief - plan.labels[visit]) * plan.weights[visit])
        for j in range(len(vector)):
            gradient[j] += residual * vector[j]
        gradient[-1] += residual
    discriminator *= np.float32(1 - rate * constants.discriminator_decay)
    discriminator -= np.float32(2 * rate) * gradient


@_compiled  # type: ignore[untyped-decorator]
def _step_words(
    state: State,
    targets: Array,
    constants: Constants,
    plan: Schedule,
    step: int,
    start: int,
    stop: int,
    loss: Array,
) -> None:
    """One step of Adam on those words, and their drift to the epoch's end. Adds to ``loss``."""
    discriminator, width = state.discriminator, targets.shape[1]
    gain1, gain2 = np.float32(1 - constants.beta1), np.float32(1 - constants.beta2)
    scale = np.float32(2 / ((stop - start) * width))  # from the mean squared error's gradient
    m_before, v_before, m_after, v_after = plan.decays[step]
    for visit in range(start, stop):
        row, label, weight = plan.order[visit], plan.labels[visit], plan.weights[visit]
        vector, m, v, target = state.table[row], state.m[row], state.v[row], targets[row]
        logit = _logit(vector, discriminator)
        push = np.float32(constants.strength * (_sigmoid(logit) - label) * weight)

        error = np.float32(0)
        for j in range(width):
            gap = vector[j] - target[j]
            error += gap * gap
            gradient = scale * gap - push * discriminator[j]
            m[j] = m_before * m[j] + gain1 * gradient
            v[j] = v_before * v[j] + gain2 * gradient * gradient
        _coast(vector, m, v, plan.after[step])
        for j in range(width):
            m[j] *= m_after
            v[j] *= v_after

        entropy = max(logit, 0) - logit * label + math.log1p(math.exp(-abs(logit)))
        loss[0] += error * scale / 2
        loss[1] += entropy * weight


@_compiled  # type: ignore[untyped-decorator]
def _coast(vector: Array, m: Array, v: Array, terms: Array) -> None:
    """Move a vector as Adam does while its gradient is zero. ``static.drift`` gives the terms."""
    for size, epsilon in terms:
        if size:
            for j in range(len(vector)):
                vector[j] -= size * m[j] / (np.sqrt(v[j]) + epsilon)


@_compiled  # type: ignore[untyped-decorator]
def _logit(vector: Array, discriminator: Array) -> float:
    total = discriminator[-1]
    for j in range(len(vector)):
        total += vector[j] * discriminator[j]
    return float(total)


@_compiled  # type: ignore[untyped-decorator]
def _sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
