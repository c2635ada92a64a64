"""From result tables to verdicts: on each test, then each model, then each claim.

Nothing here needs a model or the cache, so stored results can be judged again.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from whitebook.study import claims
from whitebook.study.claims import CLAIMS, PAPER_MODELS, Check, Judged, Sizes
from whitebook.study.judging import judge
from whitebook.study.tables import MARGIN, Tables
from whitebook.study.trends import PAPERS_TRANSFORMER

SOURCES = ("gains", "chosen", "paired_trends", "neighbours")
GIVES = ("conclusions", "model_verdicts", "evidence", "claims", "verdicts")
OWN, OTHERS = "the paper's models", "other models"
NOTHING_REMOVED, SHORT_BUDGET = "RFD removed nothing", "short budget"

EVIDENCE = [
    "claim", "test", "model", "control", "measured", "expects", "paper", "value", "low", "high",
    "decides", "by_interval", "withheld", "verdict", "short_budget", "note",
]  # fmt: skip
RELEASED = ["claim", "model", "paper", "ours", "low", "high", "verdict"]


def judge_claims(models: list[Judged], tables: Tables, sizes: Sizes) -> Tables:
    """The tables ``GIVES``, from those of ``SOURCES`` that a run has."""
    ran = {model.label for model in models}
    absent = [Judged(name, name, kind) for name, kind in PAPER_MODELS.items() if name not in ran]
    rows = [
        _evidence(model, check, tables)
        for model in [*models, *absent]
        for check in _checks(model, tables, sizes)
    ]
    rows.sort(key=lambda row: list(CLAIMS).index(row["claim"]))
    evidence = pd.DataFrame(rows, columns=EVIDENCE)
    by_model = _by_model(evidence)
    released = evidence.assign(claim=evidence.test, ours=evidence.value)
    return {
        "conclusions": _by_claim(by_model),
        "model_verdicts": by_model,
        "evidence": evidence,
        "claims": released[RELEASED],
        "verdicts": released[[*RELEASED, "expects", "short_budget", "note"]],
    }


def combine(verdicts: Iterable[str]) -> str:
    """The verdict on "all of these hold": one failure refutes it, and one gap leaves it open."""
    found = set(verdicts)
    if found <= {"not run"}:
        return "not run"
    if "not reproduced" in found:
        return "not reproduced"
    return "reproduced" if found == {"reproduced"} else "inconclusive"


def _rows(tables: Tables, name: str, **where: Any) -> list[Any]:
    table = tables.get(name)
    if table is None:
        return []
    for column, wanted in where.items():
        table = table[table[column] == wanted]
    return list(table.itertuples())


def _checks(model: Judged, tables: Tables, sizes: Sizes) -> Iterator[Check]:
    others = _rows(tables, "gains", model=model.label, leading=False, contrast="Fdeb - vanilla")
    yield from claims.score_checks(model, sizes, list(dict.fromkeys(r.recipe for r in others)))
    trends = _rows(tables, "paired_trends", model=model.label)
    if model.role in claims.CURVE_MODELS or (trends and model.role != "gnews"):
        control = next((row.control for row in trends if row.control), PAPERS_TRANSFORMER)
        yield from claims.trend_checks(model, control)
    yield from claims.neighbour_checks()


def _evidence(model: Judged, check: Check, tables: Tables) -> dict[str, Any]:
    """One row of ``evidence``."""
    row: dict[str, Any] = {"claim": check.claim, "test": check.name, "model": model.label}
    row |= {"control": check.control, "measured": check.measured, "expects": check.expects}
    row |= {"paper": check.paper, "decides": check.decides, "short_budget": False}
    notes = []
    if model.role not in PAPER_MODELS:
        notes.append("not a model of the paper")
    elif model.role != model.label:
        notes.append(f"stands in for {model.role}")

    found = next(iter(_rows(tables, check.table, model=model.label, **check.where)), None)
    if found is None:
        if check.trained and any(_has_diverged(m, tables) for m in (model.label, check.control)):
            notes.append("RFD diverged")
        return row | {"by_interval": "not run", "verdict": "not run", "note": "; ".join(notes)}

    numbers = {"value": found.value, "low": found.low, "high": found.high}
    in_margins = [MARGIN * number / check.margin for number in numbers.values()]
    verdict = judge(check.expects, in_margins[0], in_margins[1], in_margins[2], check.paper)
    row |= numbers | {"by_interval": verdict, "verdict": verdict}
    if check.trained:
        training = _training(model.label, getattr(found, "recipe", ""), tables)
        control_is_short = (
            bool(check.control) and not _training(check.control, "", tables).full_grid
        )
        row["short_budget"] = control_is_short or not training.full_grid
        notes.append(_budget(training))
        if reason := _withheld(check, verdict, training, control_is_short):
            row |= {"verdict": "inconclusive", "withheld": reason}
    return row | {"note": "; ".join(notes)}


def _withheld(check: Check, verdict: str, training: Any, control_is_short: bool) -> str:
    """Why this training cannot settle the test, if it cannot."""
    if check.needs_removal and not training.probe_fall_low > claims.PROBE_MARGIN:
        return NOTHING_REMOVED
    # Too little training may be why RFD did nothing, whichever verdict that would lead to.
    expects_nothing = check.expects.startswith("no ") and not check.needs_removal
    if not training.full_grid and (verdict == "not reproduced" or expects_nothing):
        return SHORT_BUDGET
    return SHORT_BUDGET if control_is_short else ""


def _training(model: str, recipe: str, tables: Tables) -> Any:
    """The row of ``chosen`` for a recipe; with none, for the leading one, which comes first."""
    runs = _rows(tables, "chosen", model=model, control="")
    return next(run for run in runs if recipe in ("", run.recipe))


def _budget(chosen: Any) -> str:
    grid = "the paper's whole grid" if chosen.full_grid else "short budget"
    epochs = "1 epoch" if chosen.most_epochs == 1 else f"{chosen.most_epochs} epochs"
    return f"{chosen.recipe} recipe; {grid}, up to {epochs} of {chosen.steps_per_epoch:,} steps"


def _has_diverged(model: str, tables: Tables) -> bool:
    """Whether the model ran, and yet has no Fdeb score."""
    contrasts = {row.contrast for row in _rows(tables, "gains", model=model, leading=True)}
    return bool(contrasts) and "Fdeb - vanilla" not in contrasts


def _by_model(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (claim, model), tests in evidence[evidence.decides].groupby(["claim", "model"], sort=False):
        is_own = model in CLAIMS[claim].models and set(tests.control) <= {"", PAPERS_TRANSFORMER}
        rows.append([claim, model, OWN if is_own else OTHERS, combine(tests.verdict)])
    return pd.DataFrame(rows, columns=["claim", "model", "among", "verdict"])


def _by_claim(by_model: pd.DataFrame) -> pd.DataFrame:
    """The paper's own models decide. Others do only if none of those ran, and then say so."""
    rows = []
    for numeral, claim in CLAIMS.items():
        ran = by_model[(by_model.claim == numeral) & (by_model.verdict != "not run")]
        own, others = ran.verdict[ran.among == OWN], ran.verdict[ran.among == OTHERS]
        rests_on_others = own.empty and not others.empty
        rows.append({
            "claim": numeral,
            "statement": claim.statement,
            "verdict": combine(others if rests_on_others else own),
            "basis": OTHERS if rests_on_others else OWN,
            "own_run": len(own),
            "own_named": len(claim.models),
            "on_others": combine(others),
        })  # fmt: skip
    return pd.DataFrame(rows)
