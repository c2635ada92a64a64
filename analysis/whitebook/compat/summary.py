"""The names that released notebooks import from ``whitebook.summary``."""

from typing import Any

import pandas as pd

from whitebook.show.prose import estimate, listed, number, plain, say
from whitebook.show.summary import (
    MARKS,
    better,
    first_component,
    guide,
    hypothesis,
    largest_parts,
    settled,
)
from whitebook.show.tables import table

__all__ = [
    "CLAIMS",
    "better",
    "claim",
    "first_component",
    "guide",
    "hypothesis",
    "largest_parts",
    "settled",
    "sign",
]

# The tests on the opening page.
CLAIMS = {
    "i": "(i) whitening helps",
    "ii": "(ii) RFD helps, except GNews",
    "iii": "(iii) static: whitening adds nothing to RFD",
    "iv": "(iv) contextual: whitening adds to RFD",
    "v": "(v) rare words hurt GloVe, not BERT",
    "v-within": "(v) the same, within each source of text",
    "vi-wh": "(vi) whitening mends rare words in GloVe, not BERT",
    "vi-Fdeb": "(vi) so does RFD",
    "vii-cosine": "(vii) whitening cuts frequency's share of the cosine",
    "vii-whitened": "(vii) whitening leaves no frequency among neighbours",
}


def mark(row: Any) -> str:
    """A verdict, with a sign that the eye finds quickly, and a dagger for a short budget."""
    words = f"{MARKS[row.verdict]} {row.verdict}" if row.verdict in MARKS else str(row.verdict)
    return f"{words} †" if row.short_budget else words


def sign(row: Any) -> str:
    """``mark`` without the word."""
    return f"{MARKS[row.verdict]} †" if row.short_budget else MARKS[row.verdict]


def claim(verdicts: pd.DataFrame, tests: dict[str, str], digits: int = 1) -> None:
    """Show the tests of one claim, then who was not run."""
    rows = verdicts[verdicts.claim.isin(tests)].rename(columns={"ours": "value"})
    ran, missing = rows[rows.verdict != "not run"], rows[rows.verdict == "not run"]

    def expected(row: Any) -> str:
        words = row.expects
        if row.claim.startswith("vii"):  # the figure is the size of a fall, or what it leaves
            words = "none" if row.claim == "vii-after" else "above zero"
        return number(row.paper, signed=True) if row.expects == "size" else str(words)

    if len(ran):
        cells = [
            [r.model, tests[r.claim], expected(r), estimate(r, digits), mark(r)]
            for r in ran.itertuples()
        ]
        table(pd.DataFrame(cells, columns=["model", "test", "the paper", "ours", "verdict"]))
    if len(missing):
        say(f"Not run: {listed(map(plain, missing.model.unique()))}.")
