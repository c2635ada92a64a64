"""Figures of what whitening removes."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from whitebook.compat.plots import (
    BLUE,
    COLOURS,
    CYCLE,
    GREY,
    MARKERS,
    by_model,
    errors,
    grid,
    legend,
    literal,
)


def dots(frame: pd.DataFrame, rows: str, series: str, label: str, height: float = 0.3) -> Figure:
    """A panel for each model, a line for each of ``rows``, a marker for each of ``series``."""
    names, kinds = list(frame[rows].unique()), list(frame[series].unique())
    figure, panels = by_model(frame, 0.75 + height * len(names), shared=True)
    for ax, found in panels:
        ax.axvline(0, color=GREY, lw=0.8)
        for number, (kind, colour, marker) in enumerate(
            zip(kinds, [BLUE, *CYCLE], "os^D", strict=False)
        ):
            part = found[found[series] == kind]
            y = (
                np.array([names.index(name) for name in part[rows]])
                + (number - (len(kinds) - 1) / 2) * 0.22
            )
            ax.errorbar(part.value, y, xerr=errors(part), fmt=marker, c=colour, ms=4, label=kind)
        ax.set_yticks(range(len(names)), names)
        ax.set(xlabel=label, ylim=(len(names) - 0.5, -0.5))
        ax.tick_params(labelbottom=True)
    return legend(figure) if len(kinds) > 1 else figure


def directions(table: pd.DataFrame) -> Figure:
    """The share of each leading component that each concept explains."""
    figure, panels = by_model(table, 2.0, shared=True)
    names = list(table.concept.unique())
    for ax, rows in panels:
        cells = 100 * rows.pivot(index="concept", columns="component", values="explained")
        cells = cells.reindex(names)
        image = ax.imshow(cells, cmap="Blues", vmin=0, vmax=100, aspect="auto")
        for (y, x), value in np.ndenumerate(cells.to_numpy()):
            if value >= 10:
                colour = "w" if value > 55 else "k"
                ax.text(x, y, f"{value:.0f}", ha="center", va="center", fontsize=7.5, color=colour)
        ax.set_xticks(range(cells.shape[1]), cells.columns)
        ax.set_yticks(range(len(names)), names)
        ax.set_xlabel("principal component")
    figure.colorbar(image, ax=figure.axes, label="% explained", aspect=40)
    return figure


def layers(table: pd.DataFrame) -> Figure:
    """The score of each layer's mean, before and after whitening."""
    figure, panels = by_model(table, 2.3)
    for ax, rows in panels:
        for setting in ("vanilla", "wh"):
            line, colour = rows[rows.setting == setting], COLOURS[setting]
            ax.plot(
                line.layer, line.value, color=colour, marker=MARKERS[setting], ms=3, label=setting
            )
            ax.fill_between(line.layer, line.low, line.high, color=colour, alpha=0.15, lw=0)
        ax.set(xlabel="layer", ylabel="score")
        ax.locator_params("x", integer=True)
    return legend(figure)


def sweep(table: pd.DataFrame) -> Figure:
    """The dev score against the power, for a few numbers of dimensions."""
    figure, panels = by_model(table, 2.3)
    for ax, rows in panels:
        counts = rows.dimensions.unique()
        shown = {f"{k} dimensions": k for k in (32, 128) if k < counts[-1]} | {"all": counts[-1]}
        for (name, k), style in zip(reversed(shown.items()), ("o-", "s--", "^:"), strict=False):
            line = rows[rows.dimensions == k]
            ax.plot(line.power, line.value, style, ms=3, label=name)
        ax.axhline(rows.vanilla.iloc[0], color=GREY, lw=0.8, label="vanilla")
        ax.set(xlabel="power", ylabel="dev score", xticks=[0, 0.25, 0.5])
    return legend(figure)


def sizes(table: pd.DataFrame) -> Figure:
    """The gain over vanilla against the number of sentences fitted on."""
    figure, panels = by_model(table, 2.4)
    for ax, rows in panels:
        ax.axhline(0, color=GREY, lw=0.8)
        ax.axvline(
            rows.dimensions.iloc[0], color="k", ls=":", lw=0.8, label="as many as dimensions"
        )
        lines = rows.groupby("method", sort=False)
        for (method, line), colour, marker in zip(lines, [BLUE, *CYCLE], "s^o", strict=False):
            ax.semilogx(line.sentences, line.value, color=colour, marker=marker, ms=3, label=method)
            ax.fill_between(line.sentences, line.low, line.high, color=colour, alpha=0.15, lw=0)
        ax.set(xlabel="sentences fitted on", ylabel="gain over vanilla")
    return legend(figure)


def gains(rows: pd.DataFrame, chosen: str) -> Figure:
    """One model's gain under each method, with the advised one marked."""
    figure, (ax,) = grid(1, 1, 0.5 + 0.24 * len(rows))
    ax.axvline(0, color=GREY, lw=0.8)
    for y, row in enumerate(rows.itertuples()):
        colour, marker = (BLUE, "D") if row.method == chosen else (GREY, "o")
        ax.plot([row.gain_low, row.gain_high], [y, y], color=colour)
        ax.plot(row.gain, y, marker, color=colour, ms=4)
    ax.set_yticks(range(len(rows)), map(literal, rows.method))
    ax.set(xlabel="change in score from vanilla", ylim=(len(rows) - 0.5, -0.5))
    return figure
