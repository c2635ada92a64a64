"""Figures of real embeddings' shape."""

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from whitebook.compat.plots import CYCLE, by_model, grid, legend, literal

VIEWS = {"raw": "before", "fresh": "white, fresh PCA", "same": "white, same axes"}


def spectra(table: pd.DataFrame) -> Figure:
    """Each component's variance as a multiple of the average, and the running total."""
    figure, (left, right) = grid(2, 2, 3)
    for number, (name, rows) in enumerate(table.groupby("model", sort=False)):
        shares, style = rows.variance / rows.variance.sum(), ["-", "--", "-."][number % 3]
        left.loglog(rows.component, shares * len(rows), ls=style, label=literal(name))
        right.semilogx(rows.component, 100 * shares.cumsum(), ls=style)
    left.axhline(1, color="0.5", ls=":", label="white")
    left.set(xlabel="principal component", ylabel="variance / average variance")
    left.set_ylim(bottom=max(left.get_ylim()[0], 1e-2))
    right.set(xlabel="components kept", ylabel="% of all variance", ylim=(0, 102))
    return legend(figure, 6)


def clouds(table: pd.DataFrame) -> Figure:
    """The paper's Figures 2 and 3, and the same words on the axes that were there before."""
    models = list(table.groupby("model", sort=False))
    figure, axes = grid(3 * len(models), 3, 2.2)
    for number, (name, rows) in enumerate(models):
        panels = axes[3 * number : 3 * number + 3]
        scale = LogNorm(*np.percentile(rows["rank"], [2, 100]))
        for ax, (view, title) in zip(panels, VIEWS.items(), strict=True):
            x, y = rows[f"{view}_1"], rows[f"{view}_2"]
            dots = ax.scatter(
                x, y, c=rows["rank"], norm=scale, cmap="inferno", s=5, lw=0, rasterized=True
            )
            ax.set(xlabel="component 1", ylabel="component 2")
            ax.set_title(f"{literal(name)}: {title}", fontsize="small")
        figure.colorbar(dots, ax=panels, label="frequency rank")
    return figure


def truncation(table: pd.DataFrame) -> Figure:
    """The score of each whitening against the number of output columns kept."""
    figure, panels = by_model(table)
    for ax, rows in panels:
        methods = rows.groupby("method", sort=False)
        for (method, line), colour, marker in zip(methods, CYCLE, "os^vD", strict=False):
            ax.semilogx(
                line.components, line.value, color=colour, marker=marker, ms=3, label=method
            )
            ax.fill_between(line.components, line.low, line.high, color=colour, alpha=0.08, lw=0)
        ax.set(xlabel="dimensions kept", ylabel="dev score")
    return legend(figure)
