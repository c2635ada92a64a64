"""RFD on a table of word vectors, with dense Adam's result at the cost of sparse updates.

Dense Adam moves every row at every step, but a row has a gradient only once an epoch. Between
visits it coasts on decaying momentum, and that drift has a closed form. Each visit applies the
drift since the epoch began, then the step, then the drift to the epoch's end; so after every
epoch the whole table is where dense Adam would have put it.
"""

import warnings
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import torch

from whitebook.common import Array, Arrays
from whitebook.devices import device
from whitebook.rfd import Game, Setting

if TYPE_CHECKING:
    from whitebook.encoders import Static

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8
HORIZON = 200  # steps after which momentum, at 0.9 ** 200, is below float32's reach
EARLY = 300  # steps during which the bias correction changes too fast for a single term
POWERS1, POWERS2 = (beta ** np.arange(HORIZON + 1) for beta in (BETA1, BETA2))


@lru_cache(maxsize=16)
def drift(step: int, first: int, last: int) -> list[tuple[float, float]]:
    """Terms (c, e) whose sum of ``c * m / (sqrt(v) + e)`` is Adam's movement over some steps.

    With m and v as of ``step``, the move k steps later is ``a_k m / (b_k sqrt(v) + epsilon)``.
    Over a run of k in which b barely changes, one term replaces the sum: it is exact both where
    epsilon is negligible and where it dominates.
    """
    decay1, decay2 = POWERS1[first : last + 1], POWERS2[first : last + 1]
    if not len(decay1):
        return []
    a = decay1 / (1 - BETA1**step * decay1)
    b = np.sqrt(decay2 / (1 - BETA2**step * decay2))
    starts = [k for k in (0, 1, 2, 4, 7, 11, 16, 24, 36) if k < len(a)] if step < EARLY else [0]
    scaled, plain = np.add.reduceat(a / b, starts), np.add.reduceat(a, starts)
    return list(zip(scaled.tolist(), (EPSILON * scaled / plain).tolist(), strict=True))


def _decay(steps: int) -> float:
    return BETA1**steps if steps <= HORIZON else 0.0  # denormal numbers are slow


def _take(whole: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
    if whole.is_cpu:  # numpy copies whole rows at once, where torch goes number by number
        return torch.from_numpy(whole.numpy().take(rows.numpy(), axis=-2))
    return whole.index_select(-2, rows)


def _put(whole: torch.Tensor, rows: torch.Tensor, part: torch.Tensor) -> None:
    if whole.is_cpu:
        whole.numpy()[:, rows.numpy()] = part.numpy()
    else:
        whole.index_copy_(1, rows, part)


class StaticTrainer:
    """Eq. 4 to 6."""

    def __init__(self, encoder: "Static", setting: Setting, ranks: Array) -> None:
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

    def _coast(self, state: torch.Tensor, step: int, first: int, last: int) -> None:
        table, m, v = state.unbind()
        for size, epsilon in drift(step, first, min(last, HORIZON)):
            table.addcdiv_(m, v.sqrt().add_(epsilon), value=-self.setting.rate * size)

    def _batches(self, number: int) -> list[tuple[torch.Tensor, torch.Tensor, torch.Tensor, int]]:
        """Each step's rows, labels and weights, and how many leading rows still have momentum."""
        size, count = self.setting.batch, len(self.labels)
        steps = np.arange(count) // size
        moving = np.zeros(count, dtype=bool)
        if number:
            moving[self.setting.order(count, number - 1)[steps >= steps[-1] - HORIZON]] = True
        order = self.setting.order(count, number)
        order = order[np.argsort(2 * steps - moving[order], kind="stable")]
        labels, share = self.labels[order], float(self.labels.mean())
        parts = np.split(labels, range(size, count, size))
        weights = [self.setting.weights(part, np.ones_like(part), share) for part in parts]
        rows, classes, shares = (
            torch.from_numpy(column).to(self.adam.device).split(size)
            for column in (order, labels.astype(np.float32), np.concatenate(weights))
        )
        leading = np.bincount(steps, moving[order]).astype(int).tolist()
        return list(zip(rows, classes, shares, leading, strict=True))

    @torch.inference_mode()
    def epoch(self, number: int) -> Array:
        batches = self._batches(number)
        start, size = number * len(batches), self.setting.batch
        in_order = self.setting.recipe == "authors"
        losses = []
        for before, (rows, labels, weights, moving) in enumerate(batches):
            after = len(batches) - before - 1
            if in_order:
                span = slice(before * size, (before + 1) * size)
                state, targets = self.adam[:, span], self.targets[span]
            else:
                state, targets = _take(self.adam, rows), _take(self.targets, rows)
            if moving:
                self._coast(state[:, :moving], start, 1, before)
            table, m, v = state.unbind()
            gradient, loss = self.game.play(table, targets, labels, weights)
            m.mul_(_decay(before + 1)).add_(gradient, alpha=1 - BETA1)
            v.mul_(BETA2 ** (before + 1)).addcmul_(gradient, gradient, value=1 - BETA2)
            self._coast(state, start + before + 1, 0, after)
            m.mul_(_decay(after))
            v.mul_(BETA2**after)
            if not in_order:
                _put(self.adam, rows, state)
            losses.append(loss)
        self.encoder.load({"table": self.adam[0].cpu().numpy()})
        return torch.stack(losses).cpu().numpy()

    def state(self) -> Arrays:
        return {"adam": self.adam.cpu().numpy(), "game": self.game.parameters.cpu().numpy()}

    def restore(self, state: Arrays) -> None:
        with warnings.catch_warnings(action="ignore"):
            self.adam.copy_(torch.from_numpy(state["adam"]))
            self.game.parameters.copy_(torch.from_numpy(state["game"]))
        self.encoder.load({"table": self.adam[0].cpu().numpy()})
