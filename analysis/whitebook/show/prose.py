"""Numbers and sentences made from results."""

import re
import textwrap
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from IPython.display import display

from whitebook.show.names import readable
from whitebook.study.tables import MARGIN

DASH = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
ROUNDING_NOISE = 1e-6


def plain(text: object) -> str:
    """Escape a name or a sentence, so that Markdown, HTML, MyST and maths leave it alone."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", " ".join(str(text).split()))


def name_of(model: object) -> str:
    """What a sentence calls a model or a data set."""
    return plain(readable(str(model)))


def names_of(models: Iterable[str]) -> str:
    """Each of them once, as "a, b and c"."""
    return listed(map(name_of, dict.fromkeys(models)))


def code(text: str) -> str:
    """A block of code, fenced so that nothing in it can end the block."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"


def emit(bundle: dict[str, Any], metadata: dict[str, Any] | None = None) -> None:
    """Add one output to the cell."""
    display(bundle, raw=True, metadata=metadata)


def say(*paragraphs: str) -> None:
    """Show Markdown paragraphs, skipping empty ones. Pass users' text through ``plain``."""
    emit({"text/markdown": "\n\n".join(textwrap.dedent(p).strip() for p in paragraphs if p)})


def number(value: float, digits: int = 1, signed: bool = False) -> str:
    """A rounded number with a real minus sign. A signed one keeps its sign at zero."""
    if pd.isna(value):
        return DASH
    if signed and value < -ROUNDING_NOISE:
        return MINUS + number(-value, digits)
    return f"{value:{'+' if signed else ''}z,.{digits}f}".replace("-", MINUS)


def estimate(row: Any, digits: int = 1, signed: bool = True, column: str = "") -> str:
    """A value and its interval, from a row's value, low and high, or ``column`` and its bounds."""
    names = (column, f"{column}_low", f"{column}_high") if column else ("value", "low", "high")
    value, low, high = (getattr(row, name) for name in names)
    if pd.isna(value):
        return DASH
    shown = [number(each, digits, signed=True) for each in (value, low, high)]
    value, low, high = shown if signed else [text.removeprefix("+") for text in shown]
    return f"{value} [{low}, {high}]"


def listed(items: Iterable[str]) -> str:
    """Join as "a, b and c"."""
    *rest, last = list(items) or ["none"]
    return f"{', '.join(rest)} and {last}" if rest else last


def each(rows: pd.DataFrame, describe: Callable[[Any], str] = estimate) -> str:
    """Describe each model's row, as in "x for one and y for another"."""
    return listed(f"{describe(row)} for {name_of(row.model)}" for row in rows.itertuples())


def effect(row: Any) -> str:
    """What an interval shows about a difference in score: up, down, none or unclear."""
    if row.low > -MARGIN and row.high < MARGIN:
        return "none"
    return "up" if row.low > 0 else "down" if row.high < 0 else "unclear"


def effects(rows: pd.DataFrame, subject: str, what: str = "the score", figures: bool = True) -> str:
    """Sentences that group the models by what ``subject`` does to ``what``."""

    def named(row: Any) -> str:
        return f"{plain(row.model)} ({estimate(row)})" if figures else plain(row.model)

    found = [effect(row) for row in rows.itertuples()]
    wording = {
        "up": f"raises {what}",
        "down": f"lowers {what}",
        "none": f"moves {what} by less than a point",
        "unclear": f"has no clear effect on {what}",
    }
    sentences: list[str] = []
    for kind, words in wording.items():
        group = rows[[shown == kind for shown in found]].itertuples()
        whom = listed(named(row) for row in group)
        if kind in found:
            first = f"{subject} {words} for {whom}."
            sentences.append(f"For {whom}, it {words}." if sentences else first)
    return " ".join(sentences)


def span(values: "pd.Series[float]", digits: int = 1, unit: str = "") -> str:
    """The least and the greatest, as "1.0 to 2.5"."""
    ends = (number(value, digits) + unit for value in (values.min(), values.max()))
    return " to ".join(dict.fromkeys(ends))


def score(row: Any) -> str:
    """A score and its interval, with no sign."""
    return estimate(row, signed=False)


def lineup(models: pd.DataFrame) -> str:
    """Which models stand behind the results, and which stand in for which."""
    studied = models[models.status == "studied"]
    names = []
    for name, rows in studied.groupby("model", sort=False):
        others = rows.requested[rows.requested != name]
        notes = ["static"] if rows.kind.iloc[0] == "static" else []
        if len(others):
            notes.append(f"standing in for {names_of(others)}")
        names.append(f"{name_of(name)} ({', '.join(notes)})" if notes else name_of(name))
    sentences = [f"The study ran on {listed(names)}."]
    if missing := [name_of(name) for name in models[models.status == "not run"].model]:
        sentences.append(f"We could not download, and so did not run, {listed(missing)}.")
    return " ".join(sentences)


def budget(chosen: pd.DataFrame) -> str:
    """How much RFD training each model had, and by which recipe."""
    sources = {"authors": "the authors' code", "equations": "the paper's equations"}
    groups: dict[tuple[str, str], list[str]] = {}
    for row in chosen.drop_duplicates("model").itertuples():
        epochs = "1 epoch" if row.most_epochs == 1 else f"{row.most_epochs} epochs"
        epochs += f" of {row.corpus_pairs:,} pairs" if row.corpus_pairs else ""
        steps = row.most_epochs * row.steps_per_epoch
        short = f"had only a short budget: {epochs} ({steps:,} steps)"
        effort = "tried every setting that the paper tries" if row.full_grid else short
        groups.setdefault((sources[row.recipe], effort), []).append(row.model)
    return " ".join(
        f"For {names_of(models)}, our RFD followed {source}, and we {effort}."
        for (source, effort), models in groups.items()
    )
