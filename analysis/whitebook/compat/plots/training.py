"""Figures of RFD training."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from whitebook.compat.plots import CYCLE, GREY, ORANGE, RED, SKY, grid, legend, literal

CONTROLS = {"": (ORANGE, "-"), "shuffled labels": (SKY, "--"), "lambda 0": (RED, ":")}


def _styles(table: pd.DataFrame) -> dict[tuple[float, float], dict[str, Any]]:
    """Colour for the learning rate and dashes for lambda, the same in every panel."""
    rates, strengths = sorted(table.rate.unique()), sorted(table["lambda"].unique(), reverse=True)
    return {
        (strength, rate): {
            "color": CYCLE[i % len(CYCLE)],
            "ls": ["-", "--", "-."][j % 3] if strength else ":",
            "marker": "osD"[j % 3] if strength else "x",
            "ms": 3.5,
            "label": f"rate {rate:g}, \N{GREEK SMALL LETTER LAMDA} {strength:g}",
        }
        for i, rate in enumerate(rates)
        for j, strength in enumerate(strengths)
    }


def losses(table: pd.DataFrame) -> Figure:
    """Both parts of the loss, for every trial; a row for each model and recipe."""
    groups, styles = list(table.groupby(["model", "recipe"], sort=False)), _styles(table)
    figure, axes = grid(2 * len(groups), 2, 1.75)
    for ((model, recipe), rows), left, right in zip(groups, axes[::2], axes[1::2], strict=True):
        for key, line in rows.groupby(["lambda", "rate"], sort=False):
            style: dict[str, Any] = styles[key] | {"ms": 3.5 if len(line) < 8 else 0, "lw": 1}
            left.semilogy(line.epoch, line.error.clip(lower=1e-6), **style)
            right.plot(line.epoch, line.cross_entropy, **style)
        for ax, label in ((left, "squared error"), (right, "cross-entropy")):
            ax.set(xlabel="epoch", ylabel=label)
            ax.set_title(f"{literal(model)}, {recipe}", fontsize="medium")
    return legend(figure, 4)


def search(table: pd.DataFrame) -> Figure:
    """Every setting's gain on dev; a ring marks the one chosen."""
    groups, styles = list(table.groupby(["model", "recipe"], sort=False)), _styles(table)
    figure, axes = grid(len(groups), 2, 2.2)
    for ((model, recipe), rows), ax in zip(groups, axes, strict=True):
        ax.axhline(0, color=GREY, lw=0.8)
        for key, line in rows.groupby(["lambda", "rate"], sort=False):
            ax.plot(line.epoch, line.gain, lw=1, **styles[key])
        best = rows[rows.chosen]
        ax.plot(best.epoch, best.gain, "o", ms=11, mfc="none", mec="k", label="chosen")
        ax.set(title=f"{literal(model)}, {recipe}", xlabel="epochs", ylabel="gain on dev")
        ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        ax.margins(0.08)
    return legend(figure, 4)


def lengths(table: pd.DataFrame) -> Figure:
    """A word's length after RFD, as a share of its length before, against its rank."""
    groups = list(table.groupby(["model", "recipe"], sort=False))
    figure, axes = grid(len(groups), 2, 2.2)
    for ((model, recipe), rows), ax in zip(groups, axes, strict=True):
        ax.axhline(1, color=GREY, lw=0.8)
        for control, line in rows.groupby("control", sort=False):
            colour, dashes = CONTROLS[control]
            ax.semilogx(line["rank"], line.ratio, color=colour, ls=dashes, label=control or "Fdeb")
        ax.set(title=f"{literal(model)}, {recipe}", xlabel="frequency rank")
        ax.set(ylabel="length after / before", ylim=(0, max(1.1, 1.05 * rows.ratio.max())))
    return legend(figure)
