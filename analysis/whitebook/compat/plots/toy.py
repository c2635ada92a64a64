"""Two-dimensional illustrations. These points are made up, and support no finding."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from whitebook.common import Array
from whitebook.compat.plots import BLUE, GREY, RED, grid, legend
from whitebook.maths.whitening import Moments, eigen, mahalanobis, whitener


def ellipse(seed: int = 0, size: int = 400) -> Array:
    """Correlated points, away from the origin."""
    rng = np.random.default_rng(seed)
    return rng.multivariate_normal([5.0, 3.5], [[3.0, 1.4], [1.4, 0.9]], size)


def _frame(ax: Axes, title: str, limits: tuple[float, float]) -> None:
    ax.axhline(0, color="0.85", zorder=0)
    ax.axvline(0, color="0.85", zorder=0)
    ax.set(title=title, xlim=limits, ylim=limits, aspect="equal", xlabel="x", ylabel="y")


def clouds(panels: dict[str, Array], rays: bool = False) -> Figure:
    """The same points under several maps. A point keeps its colour, so turns can be seen."""
    first = next(iter(panels.values()))
    white = whitener(Moments.of(first), "zca")(first)
    angle = np.arctan2(white[:, 1], white[:, 0])
    figure, axes = grid(len(panels), 3, 2.7 if len(panels) > 2 else 3.2)
    for ax, (title, points) in zip(axes, panels.items(), strict=True):
        for x, y in points[:40] if rays else []:
            ax.plot([0, x], [0, y], color=GREY, lw=0.4, alpha=0.6)
        ax.scatter(
            points[:, 0], points[:, 1], c=angle, cmap="twilight", s=10, ec="0.4", lw=0.2, zorder=2
        )
        reach = 1.05 * np.abs(points).max()
        _frame(ax, title, (-reach if points.min() < -1 else -2, reach))
    return figure


def distances(X: Array) -> Figure:
    """Two points as far as each other from the mean, before and after whitening."""
    moments = Moments.of(X)
    points = moments.mean + 2 * eigen(moments.covariance)[1].T
    whiten = whitener(moments, "zca")
    turn = np.linspace(0, 2 * np.pi, 100)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    figure, axes = grid(2, 2, 3.3)
    for ax, title, matrix in zip(
        axes, ["centred", "whitened"], [np.eye(2), whiten.matrix], strict=True
    ):
        ax.plot(*((X - moments.mean) @ matrix).T, ".", color="0.75", ms=3)
        for radius in (1, 2, 3):
            ring = radius * circle @ np.linalg.inv(whiten.matrix) @ matrix
            ax.plot(*ring.T, color=GREY, lw=0.7)
        for point, name, colour, marker in zip(points, "AB", [BLUE, RED], "os", strict=True):
            x, y = (point - moments.mean) @ matrix
            label = f"{name}: Mahalanobis distance {float(mahalanobis(point, X)):.1f}"
            ax.plot([0, x], [0, y], color=colour, marker=marker, markevery=[1], ms=7, label=label)
        _frame(ax, title, (-6, 6))
    return legend(figure)
