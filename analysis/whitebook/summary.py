"""Showing verdicts."""

from typing import Any

import pandas as pd

from whitebook.prose import estimate, listed, number, plain, say, table

# The tests on the opening page.
CLAIMS = {
    "i": "(i) whitening helps",
    "ii": "(ii) RFD helps, except GNews",
    "iii": "(iii) static: whitening adds nothing to RFD",
    "iv": "(iv) contextual: whitening adds to RFD",
    "v": "(v) rare words hurt GloVe, not BERT",
    "v-within": "(v) the same, within each source of text",
    "vi-wh": "(vi) whitening helps GloVe most on rare words, not BERT",
    "vi-wh-within": "(vi) the same, within each source of text",
    "vi-Fdeb": "(vi) so does RFD",
    "vii-cosine": "(vii) whitening cuts frequency's share of the cosine",
}
MARKS = {"reproduced": "✓", "not reproduced": "✗", "inconclusive": "?"}


def mark(row: Any) -> str:
    """A verdict, with a sign that the eye finds quickly, and a dagger for a short budget."""
    return f"{MARKS.get(row.verdict, '')} {row.verdict}{' †' * row.short_budget}".strip()


def claim(verdicts: pd.DataFrame, tests: dict[str, str], digits: int = 1) -> None:
    """Show the tests of one claim, then who was not run, and on what terms the rest were."""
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
    notes = ran[ran.note != ""].drop_duplicates("model", keep="last")
    lines = [f"- {plain(row.model)}: {plain(row.note)}." for row in notes.itertuples()]
    if len(missing):
        lines.append(f"- Not run: {listed(map(plain, missing.model.unique()))}.")
    say("\n".join(lines))


def hypothesis(rows: pd.DataFrame, untested: str) -> None:
    """Show the statements of one hypothesis, and which models bear it out."""
    if not len(rows):
        say(untested)
        return
    cells = [
        [r.statement, r.model, r.contrast, r.split, estimate(r), r.verdict]
        for r in rows.itertuples()
    ]
    table(
        pd.DataFrame(cells, columns=["statement", "model", "difference", "on", "ours", "verdict"])
    )
    sentences = []
    for statement, about in rows.groupby("statement", sort=False):
        outcomes = about.groupby("verdict", sort=False).model
        parts = (f"**{verdict}** for {listed(map(plain, names))}" for verdict, names in outcomes)
        sentences.append(f"- *{statement[0].upper()}{statement[1:]}*: {'; '.join(parts)}.")
    say("\n".join(sentences))
