"""Explanations of our own, each broken into statements that an interval can settle."""

import pandas as pd

from whitebook.cache.graph import Task
from whitebook.study.chapters.verdicts import judge
from whitebook.study.tables import RANDOM, Tables, experiment, gather

WORDS = {"reproduced": "confirmed", "not reproduced": "refuted", "inconclusive": "inconclusive"}
COLUMNS = ["hypothesis", "model", "statement", "contrast", "split", "value", "low", "high"]
Statement = tuple[str, pd.DataFrame, str, str, str]  # hypothesis, table, contrast, expects, words


def _settle(statements: list[Statement], split: str) -> pd.DataFrame:
    rows = []
    for hypothesis, table, contrast, expects, statement in statements:
        for row in table[table.contrast == contrast].itertuples():
            numbers = [row.value, row.low, row.high]
            about = [hypothesis, row.model, statement, contrast, getattr(row, "split", split)]
            rows.append([*about, *numbers, WORDS[judge(expects, *numbers)]])
    return pd.DataFrame(rows, columns=[*COLUMNS, "verdict"])


@experiment("hypotheses")
def hypotheses(steps: list[Task]) -> Tables:
    """Why RFD gains, and why it fails."""
    gains, contrasts = gather(steps, "gains").query("split == 'test'"), gather(steps, "contrasts")
    static = gains[gains.model.isin(gains.model[gains.contrast == "lambda 0 - vanilla"])]
    static = static[static.recipe == "authors"]
    statements = [
        ("adversary", static, "lambda 0 - vanilla", "rise", "RFD gains with no adversary"),
        ("adversary", static, "Fdeb - lambda 0", "no rise", "the adversary does not help"),
        ("adversary", contrasts, "best - best with lambda 0", "no rise", "nor when both are tuned"),
        ("adversary", contrasts, "lambda 0, best - converged", "rise", "converging loses the gain"),
        ("adversary", contrasts, "lengths only - vanilla", "rise", "the new lengths alone help"),
        ("adversary", contrasts, "lambda 0 - lengths only", "no rise", "lengths give all the gain"),
        ("rate", contrasts, "smaller rate - paper's rate", "rise", "a smaller rate scores higher"),
    ]
    return {"hypotheses": _settle(statements, "dev")}


@experiment("leads")
def leads(static: list[str], steps: list[Task]) -> Tables:
    """What whitening removes; and claims (iii) and (iv) again, under each fit."""
    fits = gather(steps, "fits").rename(columns={"fit": "contrast"})
    before, after = fits.query("state == 'pretrained'"), fits.query("state == 'Fdeb'")
    before = before[before.model != RANDOM]
    parts = gather(steps, "parts").rename(columns={"measure": "contrast"})
    weights, power = gather(steps, "weighting"), gather(steps, "overshoot")
    parts, weights = (table[~table.model.isin(static)] for table in (parts, weights))
    power = power.assign(contrast="chosen power - whiten")
    statements = [
        ("fit", before, "scored sentences - word types", "rise", "fitting on sentences gains more"),
        ("fit", before, "random vectors' gain - half", "rise", "random vectors gain half as much"),
        ("outliers", parts, "alone - a third", "no rise", "outliers give a third at most"),
        ("weights", weights, "idf - vanilla", "rise", "idf weights help"),
        ("weights", weights, "idf - whiten", "no fall", "they help as much as whitening"),
        ("weights", weights, "idf then whiten - idf", "no rise", "whitening adds nothing to them"),
        ("overshoot", power, power.contrast[0], "rise", "whitening less scores higher"),
    ]
    for fit in after.contrast.unique()[:4]:
        statements.append(("iii", after[after.model.isin(static)], fit, "no rise", "(iii) holds"))
        statements.append(("iv", after[~after.model.isin(static)], fit, "rise", "(iv) holds"))
    return {"leads": _settle(statements, "test")}
