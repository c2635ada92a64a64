"""From result tables to verdicts: on each test, then each model, then each claim.

Nothing here needs a model or the cache, so stored results can be judged again.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from whitebook.study.chapters.frequency.trends import NO_LARGEST, PAPERS_TRANSFORMER
from whitebook.study.chapters.verdicts import claims
from whitebook.study.chapters.verdicts.claims import CLAIMS, PAPER_MODELS, Check, Judged, Sizes
from whitebook.study.judging import judge
from whitebook.study.recipes import is_as_published, with_recipe
from whitebook.study.tables import MARGIN, Tables

SOURCES = (
    "gains", "chosen", "search", "leace", "paired_trends", "further_trends", "components",
    "neighbours",
)  # fmt: skip
GIVES = ("conclusions", "model_verdicts", "evidence", "claims", "verdicts")
OWN, OTHERS = "the paper's models", "other models"
COLLAPSED, SHORT_BUDGET, NOTHING_REMOVED = "RFD collapsed", "short budget", "LEACE removed nothing"
AUTHORS_COMMAND = {"recipe": "authors", "lambda": 0.1, "rate": 0.001, "epoch": 3}
AUTHORS_CORPUS_PAIRS = 5749  # STS-B train, which stands for their unpublished corpus

EVIDENCE = [
    "claim", "test", "model", "control", "measured", "expects", "paper", "value", "low", "high",
    "decides", "by_interval", "withheld", "verdict", "short_budget", "note", "explains",
]  # fmt: skip
RELEASED = ["claim", "model", "paper", "ours", "low", "high", "verdict"]


def judge_claims(models: list[Judged], tables: Tables, sizes: Sizes) -> Tables:
    """The tables ``GIVES``, from those of ``SOURCES`` that a run has."""
    ran = {model.label for model in models}
    absent = [Judged(name, name, kind) for name, kind in PAPER_MODELS.items() if name not in ran]
    tables = {name: with_recipe(name, table) for name, table in tables.items()}
    rows = [row for model in [*models, *absent] for row in _tests(model, tables, sizes)]
    rows.sort(key=lambda row: list(CLAIMS).index(row["claim"]))
    evidence = pd.DataFrame(rows, columns=EVIDENCE)
    by_model = _by_model(evidence)
    released = evidence.assign(claim=evidence.test, ours=evidence.value)
    return {
        "conclusions": _by_claim(by_model, evidence),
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
    gains = _rows(tables, "gains", model=model.label, leading=True, split="test")
    has_gained = any(row.contrast == "Fdeb - vanilla" and row.low > 0 for row in gains)
    if has_gained and model.role != "gnews":  # for which the paper has no gain to explain
        yield from claims.adversary_checks([row.contrast for row in gains])
    yield from claims.leace_checks(model)
    yield from _trend_checks(model, tables)
    yield from claims.component_checks()


def _trend_checks(model: Judged, tables: Tables) -> Iterator[Check]:
    trends = _rows(tables, "paired_trends", model=model.label)
    if model.role not in claims.CURVE_MODELS and (not trends or model.role == "gnews"):
        return
    control = next((row.control for row in trends if row.control), PAPERS_TRANSFORMER)
    further = (claims.THEIR_RANKS, claims.REPEAT)
    measured = [p for p in further if _rows(tables, p.table, model=model.label, **p.where)]
    for check in claims.trend_checks(model, control, [claims.OUR_RANKS, *measured]):
        is_moot = check.where["kept"] == NO_LARGEST and _found(model, check, tables) is None
        if not is_moot:
            yield check


def _found(model: Judged, check: Check, tables: Tables) -> Any:
    return next(iter(_rows(tables, check.table, model=model.label, **check.where)), None)


def _tests(model: Judged, tables: Tables, sizes: Sizes) -> list[dict[str, Any]]:
    """A model's rows of ``evidence``. A repeat counts only in place of an inconclusive test."""
    checks = list(_checks(model, tables, sizes))
    rows = {check.name: _evidence(model, check, tables) for check in checks}
    for check in (check for check in checks if check.repeats):
        # Where only the other years have a large cluster, the test on all pairs says who counts.
        first = rows.get(check.repeats) or rows[check.repeats.removesuffix("-rest")]
        idle = first if first["verdict"] == "inconclusive" else rows[check.name]
        idle.update(decides=False, explains=False)
    return list(rows.values())


def _evidence(model: Judged, check: Check, tables: Tables) -> dict[str, Any]:
    """One row of ``evidence``."""
    row: dict[str, Any] = {"claim": check.claim, "test": check.name, "model": model.label}
    row |= {"control": check.control, "measured": check.measured, "expects": check.expects}
    row |= {"paper": check.paper, "decides": check.decides, "short_budget": False}
    row["explains"] = check.explains
    notes = []
    if model.role not in PAPER_MODELS:
        notes.append("not a model of the paper")
    elif model.role != model.label:
        notes.append(f"stands in for {model.role}")

    found = _found(model, check, tables)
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
        if reason := _withheld(check, verdict, training, tables):
            row |= {"verdict": "inconclusive", "withheld": reason}
    elif check.table == "leace":
        (fall,) = _rows(tables, "leace", model=model.label, measure="probe fall")
        if not fall.low > claims.PROBE_MARGIN:
            row |= {"verdict": "inconclusive", "withheld": NOTHING_REMOVED}
    return row | {"note": "; ".join(notes)}


def _withheld(check: Check, verdict: str, training: Any, tables: Tables) -> str:
    """Why this training cannot settle the test, if it cannot."""
    runs = [training, *([_training(check.control, "", tables)] if check.control else [])]
    if check.claim == "ii" and training.collapsed:
        return ""  # which counts against the claim
    if any(run.collapsed for run in runs):
        return COLLAPSED
    # Too little training may be why RFD did nothing, whichever verdict that would lead to.
    expects_nothing = check.expects.startswith("no ") and check.claim != "iii"
    if (verdict == "not reproduced" or expects_nothing) and not _is_fair(training, tables):
        return SHORT_BUDGET
    return "" if all(_is_fair(run, tables) for run in runs[1:]) else SHORT_BUDGET


def _is_fair(chosen: Any, tables: Tables) -> bool:
    """Whether a search was the paper's whole grid, or at least held the authors' own command."""
    if chosen.recipe == "authors" and not is_as_published(chosen):
        return False
    if chosen.full_grid:
        return True
    is_whole_corpus = chosen.corpus_pairs == 0 or chosen.corpus_pairs >= AUTHORS_CORPUS_PAIRS
    has_command = bool(_rows(tables, "search", model=chosen.model, **AUTHORS_COMMAND))
    return bool(chosen.recipe == "authors" and is_whole_corpus and has_command)


def _training(model: str, recipe: str, tables: Tables) -> Any:
    """The row of ``chosen`` for a recipe; with none, for the leading one, which comes first."""
    runs = _rows(tables, "chosen", model=model, control="")
    return next(run for run in runs if recipe in ("", run.recipe))


def _budget(chosen: Any) -> str:
    grid = "the paper's whole grid" if chosen.full_grid else "short budget"
    epochs = "1 epoch" if chosen.most_epochs == 1 else f"{chosen.most_epochs} epochs"
    words = f"{chosen.recipe} recipe; {grid}, up to {epochs} of {chosen.steps_per_epoch:,} steps"
    if chosen.trials_stopped:
        words += f"; {chosen.trials_stopped} of {chosen.trials} trials collapsed and were stopped"
    return words


def _has_diverged(model: str, tables: Tables) -> bool:
    """Whether the model ran, and yet has no Fdeb score."""
    contrasts = {row.contrast for row in _rows(tables, "gains", model=model, leading=True)}
    return bool(contrasts) and "Fdeb - vanilla" not in contrasts


def _by_model(evidence: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (claim, model), every in evidence.groupby(["claim", "model"], sort=False):
        if (tests := every[every.decides]).empty:
            continue
        is_own = model in CLAIMS[claim].models and set(tests.control) <= {"", PAPERS_TRANSFORMER}
        why = combine(every.verdict[every.explains]) if CLAIMS[claim].reason else ""
        rows.append([claim, model, OWN if is_own else OTHERS, combine(tests.verdict), why])
    return pd.DataFrame(rows, columns=["claim", "model", "among", "verdict", "explanation"])


def deciding(by_model: pd.DataFrame, column: str) -> pd.DataFrame:
    """The rows that decide one claim's ``column``: the paper's models, or else any that ran."""
    ran = by_model[~by_model[column].isin(["not run", ""])]
    return ran[ran.among == OWN] if OWN in set(ran.among) else ran


def _by_claim(by_model: pd.DataFrame, evidence: pd.DataFrame) -> pd.DataFrame:
    failed = evidence.query("decides and verdict == 'not reproduced'")
    rows = []
    for numeral, claim in CLAIMS.items():
        ran = by_model[(by_model.claim == numeral) & (by_model.verdict != "not run")]
        scored, explained = deciding(ran, "verdict"), deciding(ran, "explanation")
        refuting = failed[(failed.claim == numeral) & failed.model.isin(scored.model)]
        rows.append({
            "claim": numeral,
            "statement": claim.statement,
            "verdict": combine(scored.verdict),
            "basis": next(iter(scored.among), OWN),
            "own_run": (ran.among == OWN).sum(),
            "own_named": len(claim.models),
            "on_others": combine(ran.verdict[ran.among == OTHERS]),
            "reason": claim.reason,
            "explanation": combine(explained.explanation) if claim.reason else "",
            "explanation_basis": next(iter(explained.among), ""),
            "fails_on_short_budget": not refuting.empty and refuting.short_budget.all(),
        })  # fmt: skip
    return pd.DataFrame(rows)
