"""Figures of STS scores."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from whitebook.compat.plots import COLOURS, GREY, MARKERS, by_model, errors, grid, legend, literal

CONTRASTS = {"wh - vanilla": "wh", "Fdeb - vanilla": "Fdeb", "Fdeb-wh - Fdeb": "Fdeb-wh"}


def grid_of_scores(scores: pd.DataFrame, baselines: pd.DataFrame) -> Figure:
    """The paper's Figures 4 and 5, as points with intervals, so the axis need not start at 0."""
    names = list(scores.model.unique())
    figure, axes = grid(2, 2, 3.2, sharey=True)
    for ax, split in zip(axes, ("dev", "test"), strict=True):
        for number, (setting, colour) in enumerate(COLOURS.items()):
            rows = scores[(scores.split == split) & (scores.setting == setting)]
            x = rows.model.map(names.index) + (number - 1.5) * 0.15
            ax.errorbar(x, rows.value, errors(rows), fmt=MARKERS[setting], c=colour, label=setting)
        floors = baselines[baselines.split == split].itertuples()
        for row, dashes in zip(floors, ("--", ":"), strict=True):
            ax.axhline(row.value, color="k", ls=dashes, lw=0.8, label=row.model)
        ax.set_xticks(range(len(names)), [literal(name) for name in names])
        if sum(map(len, names)) > 32:
            ax.tick_params("x", labelrotation=25)
        ax.set(title=split, xlabel="model", xlim=(-0.5, len(names) - 0.5))
    axes[0].set_ylabel("Spearman \N{MULTIPLICATION SIGN} 100")
    return legend(figure, 6)


def gains(table: pd.DataFrame) -> Figure:
    """The three differences that the paper's argument rests on, with paired intervals."""
    names = list(table.model.unique())
    titles = ["whitening", "RFD", "whitening after RFD"]
    figure, axes = grid(3, 3, 0.6 + 0.24 * len(names), sharex=True, sharey=True)
    for ax, title, (contrast, setting) in zip(axes, titles, CONTRASTS.items(), strict=True):
        rows = table[table.contrast == contrast]
        ax.axvspan(-1, 1, color="0.92")
        ax.axvline(0, color=GREY, lw=0.8)
        y, marker = rows.model.map(names.index), MARKERS[setting]
        ax.errorbar(rows.value, y, xerr=errors(rows), fmt=marker, c=COLOURS[setting])
        ax.set(title=title, xlabel="change in score", ylim=(len(names) - 0.5, -0.5))
    axes[0].set_yticks(range(len(names)), [literal(name) for name in names])
    return figure


def curves(table: pd.DataFrame, control: bool = False) -> Figure:
    """The paper's Figure 6; or vanilla alone, against dropping as many pairs at random."""
    figure, panels = by_model(table, 2.9)
    for ax, rows in panels:
        for setting in ["vanilla"] if control else COLOURS:
            line, colour = rows[rows.setting == setting], COLOURS[setting]
            x, marker = line.mean_rank, MARKERS[setting]
            ax.plot(x, line.value, color=colour, marker=marker, markevery=5, ms=4, label=setting)
            if control:
                label = "as many pairs, drawn at random"
                ax.fill_between(x, line.random_low, line.random_high, color="#c9e4f5", label=label)
            else:
                ax.fill_between(x, line.low, line.high, color=colour, alpha=0.15, lw=0)
        ax.set(xscale="log", xlabel="mean rank (Eq. 12)", ylabel="score")
    return legend(figure)


def bins(table: pd.DataFrame) -> Figure:
    """The score in disjoint bins; a row for each model, a column for each way of binning."""
    groups = list(table.groupby(["model", "scheme"], sort=False))
    figure, axes = grid(len(groups), table.scheme.nunique(), 2.2, sharey=True)
    for ((model, scheme), rows), ax in zip(groups, axes, strict=True):
        for number, (setting, colour) in enumerate(COLOURS.items()):
            line = rows[rows.setting == setting]
            x, style = line.bin + (number - 1.5) * 0.08, f"{MARKERS[setting]}-"
            ax.errorbar(x, line.value, errors(line), fmt=style, c=colour, ms=4, lw=1, label=setting)
        ax.set(title=f"{literal(model)}, {scheme}", ylabel="score")
        ax.set_xlabel("bin, from common words to rare")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return legend(figure)


def composition(table: pd.DataFrame) -> Figure:
    """Where each bin's pairs come from."""
    counts = table.pivot(index="bin", columns="subset", values="pairs").fillna(0)
    shares = counts.div(counts.sum(axis=1), axis=0)
    figure, (ax,) = grid(1, 1, 2.8)
    bottom = np.zeros(len(shares))
    for subset in shares:
        ax.bar(shares.index, shares[subset], bottom=bottom, label=literal(subset))
        bottom += shares[subset].to_numpy()
    ax.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{share:.0%}"))
    ax.set(xlabel="bin, from common words to rare", ylabel="share of the bin's pairs")
    return legend(figure, 3)
