"""Figures. All share one theme, with the colour-blind-safe palette of Okabe and Ito."""

import base64
import io
from collections.abc import Iterator

import matplotlib as mpl
import pandas as pd
from cycler import cycler
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whitebook.show.prose import emit

GREY, BLUE, ORANGE, GREEN = "#6e6e6e", "#0072B2", "#E69F00", "#009E73"
RED, PINK, SKY = "#D55E00", "#CC79A7", "#56B4E9"
COLOURS = {"vanilla": GREY, "wh": BLUE, "Fdeb": ORANGE, "Fdeb-wh": GREEN}
MARKERS = {"vanilla": "o", "wh": "s", "Fdeb": "^", "Fdeb-wh": "D"}
CYCLE = [RED, SKY, PINK, "#000000", GREEN, ORANGE, BLUE, GREY]
WIDTH = 8.0

mpl.rcParams.update({
    "axes.prop_cycle": cycler(color=CYCLE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "font.family": "DejaVu Sans",  # comes with matplotlib, so every machine draws the same
    "font.size": 9.5,
    "lines.markersize": 5,
    "legend.frameon": False,
})  # fmt: skip


def literal(name: object) -> str:
    """A name as matplotlib must be given it, so that it is not read as maths or hidden."""
    return str(name).replace("$", r"\$").replace("_", "\N{ZERO WIDTH SPACE}_")


def grid(
    count: int, columns: int, height: float, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    """``count`` panels in rows of ``columns``, each row ``height`` inches tall."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure(figsize=(WIDTH if columns > 1 else WIDTH * 0.7, height * rows + 0.4))
    axes = list(figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def by_model(
    frame: pd.DataFrame, height: float = 2.6, shared: bool = False
) -> tuple[Figure, Iterator[tuple[Axes, pd.DataFrame]]]:
    """A titled panel for each model, with that model's rows."""
    names = frame.model.unique()
    figure, axes = grid(len(names), 2 if len(names) == 4 else 3, height, shared, shared)
    for ax, name in zip(axes, names, strict=True):
        ax.set_title(literal(name))
    return figure, zip(axes, (frame[frame.model == name] for name in names), strict=True)


def legend(figure: Figure, columns: int = 5) -> Figure:
    """One legend above all the panels, with each label once."""
    entries: dict[str, Artist] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns)
    return figure


def errors(rows: pd.DataFrame) -> list[pd.Series]:
    """Intervals as ``errorbar`` wants them."""
    return [(rows.value - rows.low).clip(lower=0), (rows.high - rows.value).clip(lower=0)]


def show(figure: Figure, caption: str, alt: str) -> None:
    """Show a figure with its alt text, and a Markdown caption under it."""
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130, facecolor="white", metadata={"Software": None})
    emit({"image/png": base64.b64encode(image.getvalue()).decode()}, {"image/png": {"alt": alt}})
    emit({"text/markdown": f"**Figure.** {caption}"})
