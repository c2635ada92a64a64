"""Showing the verdicts on the paper's claims, and the evidence beneath them."""

import re
from collections.abc import Callable
from typing import Any

import pandas as pd

from whitebook.show.names import readable
from whitebook.show.prose import each, estimate, names_of, number, say
from whitebook.show.summary import MARKS, MEASURED
from whitebook.show.tables import table
from whitebook.study.chapters.verdicts.claims import CLAIMS
from whitebook.study.chapters.verdicts.rules import OWN, SHORT_BUDGET, deciding

EXPECTED = {
    "rise": "above zero",
    "no rise": "not above zero",
    "fall": "below zero",
    "no fall": "not below zero",
}
CONDITIONS = {
    "trend in vanilla": "trend in the unchanged model's score",
    "trend in wh - vanilla": "trend in the gain from whitening",
    "trend in Fdeb - vanilla": "trend in the gain from RFD",
    "within subsets": "within each source of text",
    "no unknown tokens": "without unknown words",
    "by the equations recipe": "trained by the paper's equations",
    "by the authors recipe": "trained by the authors' code",
    "before less after": "the fall under whitening",
}


def marked(verdict: str) -> str:
    """A verdict, with a sign that the eye finds quickly."""
    return f"{MARKS[verdict]}\N{NO-BREAK SPACE}{verdict}" if verdict in MARKS else verdict


def basis(conclusion: Any) -> str:
    """The models that a row of ``conclusions`` rests on."""
    if conclusion.basis != OWN:
        return "stand-ins or other models only"
    if not conclusion.own_run:
        return "no model"
    if conclusion.own_run == conclusion.own_named:
        return "every model that the paper names"
    return f"{conclusion.own_run} of the paper's {conclusion.own_named} models"


def conclusions(rows: pd.DataFrame) -> None:
    """Show the one verdict on each claim, and what it rests on."""
    cells = [
        [f"({row.claim}) {row.statement}", marked(row.verdict), basis(row)]
        for row in rows.itertuples()
    ]
    table(pd.DataFrame(cells, columns=["the paper's claim", "verdict", "judged on"]))


def by_claim(study: Any) -> None:
    """Show each claim's two verdicts and their models, with a link to its evidence."""
    if "fails_on_short_budget" not in study["conclusions"]:  # an older run
        conclusions(study["conclusions"])
        return
    lines = [["The paper's claim", "Does it hold in our runs?", "Does its explanation hold?"]]
    lines.append(["---"] * 3)
    for row in study["conclusions"].itertuples():
        models = study["model_verdicts"].query("claim == @row.claim")
        heading = f"({row.claim}) {CLAIMS[row.claim].statement}"
        anchor = re.sub(r"[^\w ]", "", heading).lower().replace(" ", "-")
        explained = "The paper gives none."
        if reason := CLAIMS[row.claim].reason:
            explained = f"*{reason}.* {_grouped(models, 'explanation', row.explanation)}"
        scored = _grouped(models, "verdict", row.verdict)
        if row.fails_on_short_budget:
            failing = names_of(models[models.verdict == "not reproduced"].model)
            scored += f" For {failing}, we tried only a few of the paper's settings."
        lines.append([f"[{heading}](verdicts.ipynb#{anchor})", scored, explained])
    # In Markdown, since the book resolves no link in HTML; the box gives it a result table's look.
    rows = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    say(f'<div class="results">\n\n{rows}\n\n</div>')


def _grouped(models: pd.DataFrame, column: str, overall: str = "") -> str:
    """Each verdict with the models that have it. The claim's ``overall`` one leads, in bold."""
    groups = models[models[column] != "not run"].groupby(column, sort=False).model
    parts = []
    for verdict, names in sorted(groups, key=lambda group: group[0] != overall):
        shown = f"**{marked(verdict)}**" if verdict == overall else marked(verdict)
        parts.append(f"{shown} on {names_of(names)}")
    return "; ".join(parts) + "." if parts else "**Not run.**"


def claim(study: Any, numeral: str) -> None:
    """Show a claim's two verdicts and the models that decide each, then the tests behind them."""
    if "conclusions" not in study:
        return
    conclusion = study["conclusions"].query("claim == @numeral").iloc[0]
    models = study["model_verdicts"].query("claim == @numeral")
    verdicts = [_verdict("The scores", conclusion, models, "verdict")]
    if CLAIMS[numeral].reason and "explanation" in conclusion:
        verdicts.append(_verdict("The explanation", conclusion, models, "explanation"))
    say(*verdicts)
    tests = study["evidence"].query("claim == @numeral and verdict != 'not run'")
    explains = tests.get("explains", pd.Series(False, tests.index))
    digits = 2 if numeral == "vii" else 1
    _tests(tests[tests.decides], digits, fold="The tests of the scores")
    _tests(tests[explains], digits, fold="The tests of the explanation")
    _tests(tests[~tests.decides & ~explains], digits, fold="Further tests, which decide nothing")


def _verdict(title: str, conclusion: Any, models: pd.DataFrame, column: str) -> str:
    """One of a claim's two verdicts, which need not rest on the same models as the other."""
    opening, judges = f"**{title}: {marked(conclusion[column])}**", deciding(models, column)
    if judges.empty:
        return f"{opening}."
    names = names_of(judges.model) + (" alone" if len(judges) == 1 else "")
    among = ", and on none of the paper's own models"
    if OWN in set(judges.among):
        count = "all" if len(judges) == conclusion.own_named else len(judges)
        among = f" ({count} of the {conclusion.own_named} models that the paper tests)"
    words = f"{opening}, judged on {names}{among}."
    tested = models[models[column] != "not run"]
    if tested[column].nunique() > 1:
        return f"{words} Model by model: {_grouped(tested, column)}"
    if len(others := tested.drop(judges.index)):
        return f"{words} The verdict is the same on {names_of(others.model)}."
    return words


def _tests(rows: pd.DataFrame, digits: int, fold: str) -> None:
    cells = [
        [row.model, _measured(row), _expected(row), estimate(row, digits), _outcome(row)]
        for row in rows.itertuples()
    ]
    if cells:
        columns = ["model", "what we measure", "the paper expects", "we find", "result"]
        table(pd.DataFrame(cells, columns=columns), fold=fold)


def _measured(row: Any) -> str:
    """A test's ``measured``, which is a list of the tables' own terms, in a reader's words."""
    control = {f"less {row.control}'s": f"minus that of {readable(row.control)}"}
    words = MEASURED | CONDITIONS | control
    return ", ".join(words.get(term, term) for term in row.measured.split(", "))


def _expected(row: Any) -> str:
    if row.claim == "vii" and row.test != "vii-fall":  # these are correlations, not changes
        return "no correlation" if row.expects == "no rise" else "a correlation"
    return number(row.paper, signed=True) if row.expects == "size" else EXPECTED[row.expects]


def _outcome(row: Any) -> str:
    return marked(row.verdict) + (f": {row.withheld}" if pd.notna(row.withheld) else "")


def rfd_on_transformers(study: Any, describe: Callable[[Any], str]) -> str:
    """What RFD did for each transformer, and what that can show about claim (ii)."""
    transformers = study["models"].query("kind == 'contextual'").model
    tests = study["evidence"].query("test == 'ii' and verdict != 'not run'")
    tests = tests[tests.model.isin(transformers)]
    meanings = {
        "reproduced": "which is a clear gain",
        "inconclusive": "which is too uncertain to count",
        "not reproduced": "which goes against the claim, at the settings that we tried",
        SHORT_BUDGET: "but that refutes nothing, as there we did not try the authors' own setting",
    }
    outcomes = tests.verdict.mask(tests.withheld == SHORT_BUDGET, SHORT_BUDGET)
    changes = [
        f"changes the score by {each(tests[outcomes == outcome], describe)}, {meaning}."
        for outcome, meaning in meanings.items()
        if outcome in set(outcomes)
    ]
    return f"RFD {' It '.join(changes)}" if changes else ""
