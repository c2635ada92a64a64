"""The result tables of the ``test`` profile, and how far another processor may move each number.

The manual's page on editing states these rules, under "Tolerances".
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from whitebook.study.csv_text import from_csv

FOLDER = Path(__file__).with_name("results")
NAMES = sorted(path.stem for path in FOLDER.glob("*.csv"))
LEAST, SHARE = 0.003, 0.001  # for any number that no rule names; and of each number, besides


@dataclass(frozen=True)
class Rule:
    """A tolerance for some columns of some tables, in the rows that have these values."""

    tables: str  # with spaces between
    columns: str  # a regular expression
    tolerance: float
    rows: dict[str, list[str]] = field(default_factory=dict)


SCORES = "(rest_|random_)?(value|low|high)|ours|score|before|vanilla|(worst|best)_seed"
GAINS = "dev|gain.*"
VALUE, BOUNDS = "score|value|gain", "(gain_)?(low|high)"
IN_POINTS = """scores gains variants curves baselines contrasts hypotheses parts erasure layers fits
    sweep overshoot weighting leads reweighting reweighting_tests fair comparison sizes words
    uses use_means foretold leace footprints footprint_weights footprint_tests"""
SMALL_BINS = "bins trends paired_trends further_trends claims verdicts evidence clusters"
USES, CODES = "uses use_means foretold", "codes code_means"
SIGNS = {"method": ["centred signs", "plain signs", "random rotation"]}
ITERATED_RIVALS = {"method": ["ITQ", "FAISS ITQ", "FAISS PQx4", "FAISS PQx8"]}

# A number gets the largest tolerance of the rules that name it.
RULES = [
    Rule(IN_POINTS, SCORES, 0.1),
    Rule(" ".join(NAMES), GAINS, 0.1),
    Rule("agreement foretold", "agreement|outlook", 0.02),
    Rule("coverage", "(rest_)?width", 0.1),
    Rule(
        "coverage", "(rest_)?covered|too_low|too_high|with(out)?_largest", 1
    ),  # two simulated trials
    # Among few pairs, a swap of two ranks counts for more.
    Rule(SMALL_BINS, SCORES, 0.5),
    # So does one query's or one text's outcome; and twice over in a resample that repeats it.
    Rule(USES, VALUE, 0.3, {"task": ["search", "classify"]}),
    Rule(USES, BOUNDS, 0.6, {"task": ["search", "classify"]}),
    Rule(CODES, VALUE, 0.3),
    Rule(CODES, BOUNDS, 0.6),
    Rule(CODES, VALUE, 0.5, SIGNS),
    Rule(CODES, BOUNDS, 1.3, SIGNS),
    # Full whitening magnifies a direction that is hardly more than rounding.
    Rule("uses", VALUE, 1.2, {"task": ["search"], "method": ["whiten"]}),
    Rule("uses", BOUNDS, 2, {"task": ["search"], "method": ["whiten"]}),
    # Rounding can send k-means, or a code's rotation, to another of many equally good answers.
    Rule("comparison", SCORES, 0.5, {"method": ["abtt-cluster"]}),
    Rule(USES, f"{VALUE}|{BOUNDS}", 2, {"task": ["cluster"]}),
    Rule("use_means", SCORES, 0.6, {"task": ["all"]}),
    Rule(CODES, VALUE, 2.5, {"method": ["bits"]}),
    Rule(CODES, BOUNDS, 4, {"method": ["bits"]}),
    Rule(CODES, VALUE, 4, ITERATED_RIVALS),
    Rule(CODES, BOUNDS, 8, ITERATED_RIVALS),
    # A lead is that of `bits` over the row's own code, so it moves with both.
    Rule(CODES, "lead", 3),
    Rule(CODES, "lead_(low|high)", 5),
    Rule(CODES, "lead", 5, ITERATED_RIVALS),
    Rule(CODES, "lead_(low|high)", 8, ITERATED_RIVALS),
    # So does the lead of `reduce`, over another way to keep as many floats.
    Rule(CODES, "reduce_lead", 0.6),
    Rule(CODES, "reduce_lead_(low|high)", 1.2),
]


def baseline(name):
    return from_csv((FOLDER / f"{name}.csv").read_text("utf-8"))


def tolerances(name, table, column):
    """For each row, how far the number in a column may move."""
    found = np.full(len(table), LEAST)
    for rule in RULES:
        if name in rule.tables.split() and re.fullmatch(rule.columns, column):
            rows = np.ones(len(table), dtype=bool)
            for key, values in rule.rows.items():
                rows &= table[key].isin(values).to_numpy()
            found[rows] = found[rows].clip(min=rule.tolerance)
    return found + SHARE * table[column].abs().to_numpy()


def differences(name, found, expected):
    """A line for each cell that has moved too far. Text and whole numbers may not move at all."""
    if len(found) != len(expected):
        return [f"{len(found)} rows were {len(expected)}"]
    lines = []
    for column in expected:
        new, old = found[column], expected[column]
        is_close = (new == old) | (new.isna() & old.isna())
        if pd.api.types.is_float_dtype(old):
            is_close |= (new - old).abs() <= tolerances(name, expected, column)
        lines += (f"{column}[{n}]: {new[n]} was {old[n]}" for n in old.index[~is_close])
    return lines
