"""The look of every figure, with the colour-blind-safe palette of Okabe and Ito."""

import warnings
from typing import Any

import matplotlib as mpl
import seaborn as sns
import seaborn.objects as so

GREY, BLUE, ORANGE, GREEN = "#6e6e6e", "#0072B2", "#E69F00", "#009E73"
RED, PINK, SKY, BLACK = "#D55E00", "#CC79A7", "#56B4E9", "#000000"
# The paper's four settings keep these everywhere.
COLOURS = {"vanilla": GREY, "wh": BLUE, "Fdeb": ORANGE, "Fdeb-wh": GREEN}
MARKERS = {"vanilla": "o", "wh": "s", "Fdeb": "^", "Fdeb-wh": "D"}
CYCLE = [RED, SKY, PINK, BLACK, GREEN, ORANGE, BLUE, GREY]
WIDTH = 7.0  # inches, not counting a legend at the side

SETTINGS: dict[str, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "figure.figsize": (WIDTH, 3.2),
    "font.family": "DejaVu Sans",  # comes with matplotlib, so every machine draws the same
    "legend.frameon": False,
    "svg.hashsalt": "whitebook",  # so that a figure's SVG is the same each time
    "text.parse_math": False,  # a model's name may hold a dollar sign
}


def use() -> None:
    """Apply the theme to seaborn's functions, to its objects, and to plain matplotlib."""
    sns.set_theme("paper", "ticks", CYCLE, font_scale=1.1, rc=SETTINGS)
    so.Plot.config.theme.update(mpl.rcParams)
    # seaborn 0.13 calls pandas and matplotlib in ways that they are retiring.
    for category in (DeprecationWarning, PendingDeprecationWarning, FutureWarning):
        warnings.filterwarnings("ignore", category=category, module="seaborn")
