"""The paper's claims as tests on intervals, and the verdicts that follow."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from whitebook.cache.graph import Task
from whitebook.study.results import published
from whitebook.study.tables import MARGIN, Tables, experiment, gather

PAPER_MODELS = {
    "glove-840b": "static",
    "glove-6b": "static",
    "gnews": "static",
    "bert": "contextual",
    "distilbert": "contextual",
    "roberta": "contextual",
}
CURVE_MODELS = ("glove-840b", "bert")  # those in the paper's Figure 6
COLUMNS = ["claim", "model", "paper", "ours", "low", "high", "verdict"]


@dataclass(frozen=True)
class Claim:
    """What the paper expects of the one row of ``table`` that ``where`` picks."""

    name: str
    expects: str  # "rise", "fall", "no rise", "no fall" or "size"
    table: str
    where: dict[str, Any]
    trained: bool = False  # it rests on RFD, so a short budget cannot refute it
    paper: float = np.nan


def judge(expects: str, value: float, low: float, high: float, paper: float = np.nan) -> str:
    """A verdict from an interval. To show that something is absent, it must fit in the margin."""
    if expects.endswith("fall"):
        return judge(expects.replace("fall", "rise"), -value, -high, -low)
    holds, fails = {
        "rise": (low > 0, high < MARGIN),
        "no rise": (high < MARGIN, low > MARGIN),
        "size": (abs(value - paper) <= MARGIN, low > paper + MARGIN or high < paper - MARGIN),
    }[expects]
    return "reproduced" if holds else "not reproduced" if fails else "inconclusive"


def claims_about(role: str, kind: str, has_curves: bool) -> list[Claim]:
    """What the paper says of the model ``role``, or of that kind of model if it had no such."""
    static, figures = kind == "static", published().query("source == 'sasaki2023'")
    claims = []
    for name, contrast, expects in [
        ("i", "wh - vanilla", "rise"),
        ("ii", "Fdeb - vanilla", "no rise" if role == "gnews" else "rise"),
        ("iii", "Fdeb-wh - Fdeb", "no rise") if static else ("iv", "Fdeb-wh - Fdeb", "rise"),
    ]:
        where = {"split": "test", "leading": True, "contrast": contrast}
        given = figures[(figures.model == role) & (figures.measure == contrast)].value
        paper = float(given.iloc[0]) if len(given) else np.nan
        claims.append(Claim(name, expects, "gains", where, name != "i", paper))
        if len(given):
            claims.append(Claim(f"{name}-size", "size", "gains", where, name != "i", paper))
    if role in CURVE_MODELS or (has_curves and role != "gnews"):
        for name, measure, expects in [
            ("v", "vanilla", "fall" if static else "no fall"),
            ("vi-wh", "wh - vanilla", "rise" if static else "no rise"),
            ("vi-Fdeb", "Fdeb - vanilla", "rise" if static else "no rise"),
        ]:
            for suffix, scheme in (("", "pooled"), ("-within", "within subsets")):
                where = {"scheme": scheme, "measure": measure}
                claims.append(Claim(name + suffix, expects, "trends", where, "Fdeb" in name))
    for name, measure, state, expects in [
        ("vii-cosine", "cosine share", "fall", "rise"),
        ("vii-after", "cosine share", "whitened", "no rise"),
    ]:
        claims.append(Claim(name, expects, "frequency", {"measure": measure, "state": state}))
    return claims


def _pick(table: pd.DataFrame, **where: Any) -> Any:
    for column, wanted in where.items():
        table = table[table[column] == wanted]
    return next(table.itertuples(), None)


def _budget(chosen: Any) -> str:
    grid = "the paper's whole grid" if chosen.full_grid else "short budget"
    epochs = f"{chosen.most_epochs} epoch{'s' * (chosen.most_epochs > 1)}"
    return f"{chosen.recipe} recipe; {grid}, up to {epochs} of {chosen.steps_per_epoch:,} steps"


@experiment("claims", "verdicts")
def verdicts(models: list[tuple[str, str, str, bool]], steps: list[Task]) -> Tables:
    """Judge each model that ran, given as (label, the name asked for, kind, has curves).

    A stand-in's verdict is its own; the original's stays "not run".
    """
    needed = ["gains", "frequency", "chosen"] + ["trends"] * any(model[3] for model in models)
    tables = {name: gather(steps, name) for name in needed}
    ran = {model[0] for model in models}
    absent = [(name, name, kind, False) for name, kind in PAPER_MODELS.items() if name not in ran]
    rows = []
    for label, role, kind, has_curves in [*models, *absent]:
        chosen = _pick(tables["chosen"], model=label)
        for claim in claims_about(role, kind, has_curves):
            row = {"claim": claim.name, "model": label, "paper": claim.paper, "verdict": "not run"}
            short = bool(claim.trained and chosen and not chosen.full_grid)
            notes = [f"stands in for {role}"] if role != label and role in PAPER_MODELS else []
            if role not in PAPER_MODELS:
                notes.append("not a model of the paper")
            table = tables.get(claim.table)
            if table is not None and (found := _pick(table, model=label, **claim.where)):
                verdict = judge(claim.expects, found.value, found.low, found.high, claim.paper)
                if claim.trained:
                    notes.append(_budget(chosen))
                if short and verdict == "not reproduced":
                    verdict = "inconclusive"
                row |= {"ours": found.value, "low": found.low, "high": found.high}
                row["verdict"] = verdict
            row |= {"expects": claim.expects, "short_budget": short, "note": "; ".join(notes)}
            rows.append(row)
    frame = pd.DataFrame(rows, columns=[*COLUMNS, "expects", "short_budget", "note"])
    numerals = ["i", "ii", "iii", "iv", "v", "vi", "vii"]
    frame = frame.sort_values(
        "claim", kind="stable", key=lambda names: names.str.split("-").str[0].map(numerals.index)
    )
    return {"claims": frame[COLUMNS], "verdicts": frame}
