"""RFD on a table of word vectors, with dense Adam's result at the cost of sparse updates.

Dense Adam moves every row at every step, but a row has a gradient only once an epoch. Between
visits it coasts on decaying momentum, and that drift has a closed form. Each visit applies the
drift since the epoch began, then the step, then the drift to the epoch's end; so after every
epoch the whole table is where dense Adam would have put it.
"""

import warnings
from typing import NamedTuple

import numpy as np
import torch

from whitebook.common import Array, Arrays
from whitebook.models.devices import device, send
from whitebook.models.encoders import Static
from whitebook.rfd.game import (
    BETA1,
    BETA2,
    DISCRIMINATOR_DECAY,
    DISCRIMINATOR_RATE,
    EPSILON,
    Game,
    Setting,
)

HORIZON = 200  # steps after which momentum, at 0.9 ** 200, is below float32's reach
EARLY = 300  # steps during which the bias correction changes too fast for a single term
RUNS = [0, 1, 2, 4, 7, 11, 16, 24, 36]  # where each of those early terms starts


class Schedule(NamedTuple):
    """An epoch, worked out in advance. The first four are by visit, and the rest by step."""

    order: Array
    labels: Array
    weights: Array
    moving: Array  # whether the row still has momentum from the last epoch
    before: Array  # drift terms from the start of the epoch to this step
    after: Array  # and from this step, included, to the end
    decays: Array  # of m and v over the first of those spans, then over the second


def drift(steps: Array, first: int, lasts: Array, rate: float) -> Array:
    """Terms (c, e), of shape (n, terms, 2), whose sum of ``c m / (sqrt(v) + e)`` is Adam's move.

    With m and v as of a step, the move k steps later is ``a_k m / (b_k sqrt(v) + epsilon)``; this
    sums k from ``first`` to a last. Over a run of k in which b barely changes, one term replaces
    the sum: it is exact both where epsilon is negligible and where it dominates.
    """
    k, steps = np.arange(first, HORIZON + 1), steps[:, None]
    a = (k <= lasts[:, None]) * BETA1**k / (1 - BETA1**steps * BETA1**k)
    b = np.sqrt(BETA2**k / (1 - BETA2**steps * BETA2**k))
    scaled, plain = (
        np.where(steps < EARLY, np.add.reduceat(x, RUNS, 1), x.sum(1)[:, None] * np.equal(RUNS, 0))
        for x in (a / b, a)
    )
    epsilons = EPSILON * np.divide(scaled, plain, out=np.ones_like(plain), where=plain > 0)
    return np.stack([rate * scaled, epsilons], axis=-1).astype(np.float32)


def schedule(setting: Setting, labels: Array, number: int) -> Schedule:
    """Plan epoch ``number``, from 0, for words with these labels."""
    count, size = len(labels), setting.batch
    done = np.arange(-(-count // size))  # steps of this epoch before each one
    start, left = number * len(done), done[::-1]
    order, moving = setting.order(count, number), np.zeros(count, dtype=bool)
    if number:
        moving[setting.order(count, number - 1)[-(HORIZON + 1) * size :]] = True
    slots = np.arange(len(done) * size).reshape(-1, size)
    weights = setting.weights(labels[order][slots % count], slots < count, float(labels.mean()))
    spans = (done + 1, left)
    # Spent momentum is set to zero, since denormal numbers are slow.
    decays = [decay for n in spans for decay in (BETA1**n * (n <= HORIZON), BETA2**n)]
    return Schedule(
        order=order,
        labels=labels[order].astype(np.float32),
        weights=weights.ravel()[:count],
        moving=moving[order],
        before=drift(np.full(len(done), start), 1, done, setting.rate),
        after=drift(start + done + 1, 0, left, setting.rate),
        decays=np.stack(decays, axis=1).astype(np.float32),
    )


def _coast(table: torch.Tensor, m: torch.Tensor, v: torch.Tensor, terms: Array) -> None:
    for size, epsilon in terms[terms[:, 0] > 0].tolist():
        table.addcdiv_(m, v.sqrt().add_(epsilon), value=-size)


class StaticTrainer:
    """Eq. 4 to 6."""

    def __init__(self, encoder: Static, setting: Setting, ranks: Array) -> None:
        self.encoder, self.setting = encoder, setting
        with warnings.catch_warnings(action="ignore"):  # the mapped table is only read
            self.targets = torch.from_numpy(encoder.vectors).to(device())
        self.labels = setting.labels(setting.popular(ranks))
        self.adam = self.targets.new_zeros((3, *self.targets.shape))  # the table, m and v
        if setting.recipe == "authors":
            generator = setting.random("start")
            for rows in self.adam[0].split(1 << 16):
                noise = generator.standard_normal(tuple(rows.shape), dtype=np.float32)
                rows.copy_(torch.from_numpy(noise)).mul_(0.01)
        else:
            self.adam[0] = self.targets
        self.game = Game(setting, self.targets)

    def epoch(self, number: int) -> Array:
        plan = schedule(self.setting, self.labels, number)
        losses = self._compiled(plan) if self.adam.is_cpu else self._on_device(plan)
        self.encoder.load({"table": self.adam[0].cpu().numpy()})
        return losses

    def _compiled(self, plan: Schedule) -> Array:
        from whitebook.rfd import kernel

        arrays = (tensor.numpy() for tensor in (self.adam, self.targets, self.game.parameters))
        constants = (BETA1, BETA2, DISCRIMINATOR_RATE, DISCRIMINATOR_DECAY)
        setting = (self.setting.strength, self.setting.batch)
        return np.asarray(kernel.epoch(*arrays, *constants, *setting, *plan))

    def _on_device(self, plan: Schedule) -> Array:
        batches = (send(a, self.adam.device).split(self.setting.batch) for a in plan[:3])
        losses = []
        for step, (rows, labels, weights) in enumerate(zip(*batches, strict=True)):
            m_before, v_before, m_after, v_after = plan.decays[step].tolist()
            state = self.adam.index_select(1, rows)
            table, m, v = state.unbind()
            _coast(table, m, v, plan.before[step])
            gradient, loss = self.game.play(table, self.targets[rows], labels, weights)
            m.mul_(m_before).add_(gradient, alpha=1 - BETA1)
            v.mul_(v_before).addcmul_(gradient, gradient, value=1 - BETA2)
            _coast(table, m, v, plan.after[step])
            m.mul_(m_after)
            v.mul_(v_after)
            self.adam.index_copy_(1, rows, state)
            losses.append(loss)
        return torch.stack(losses).cpu().numpy()

    def state(self) -> Arrays:
        return {"adam": self.adam.cpu().numpy(), "game": self.game.parameters.cpu().numpy()}

    def restore(self, state: Arrays) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.adam.copy_(torch.from_numpy(state["adam"]))
            self.game.parameters.copy_(torch.from_numpy(state["game"]))
        self.encoder.load({"table": self.adam[0].cpu().numpy()})
