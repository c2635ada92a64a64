"""Verdicts: the paper's claims as tests on intervals."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from whitebook.study.chapters import anisotropy, frequency, rfd, sts
from whitebook.study.judging import judge
from whitebook.study.reference import published
from whitebook.study.tables import Tables, TableStep, gather, gives, giving

if TYPE_CHECKING:
    from whitebook.study.materials import Materials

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
NUMERALS = ["i", "ii", "iii", "iv", "v", "vi", "vii"]
READS = ("chosen",)


def plan(materials: "Materials") -> list[TableStep]:
    models = []
    for subject in materials.subjects:
        label = subject.model.label
        role = label if label in PAPER_MODELS else subject.name
        models.append(Judged(label, role, subject.model.kind, subject.search.curves))
    steps = [
        step for chapter in (anisotropy, rfd, sts, frequency) for step in chapter.plan(materials)
    ]
    evidence = giving(steps, "gains", "frequency", "chosen", "trends")
    figures = published().query("source == 'sasaki2023'")
    sizes = {(row.model, row.measure): row.value for row in figures.itertuples()}
    return [verdicts(models, evidence, sizes)]


@dataclass(frozen=True)
class Judged:
    """A model on which the claims are tested."""

    label: str
    role: str  # the name asked for, which for a stand-in is the original's
    kind: str
    has_curves: bool


@dataclass(frozen=True)
class Claim:
    """What the paper expects of the one row of ``table`` that ``where`` picks."""

    name: str
    expects: str  # "rise", "fall", "no rise", "no fall" or "size"
    table: str
    where: dict[str, Any]
    trained: bool = False  # it rests on RFD, so a short budget cannot refute it
    paper: float = np.nan


def claims_about(model: Judged, sizes: dict[tuple[str, str], float]) -> list[Claim]:
    """What the paper says of a model, or of that kind of model if it had no such."""
    role, static = model.role, model.kind == "static"
    claims = []
    for name, contrast, expects in [
        ("i", "wh - vanilla", "rise"),
        ("ii", "Fdeb - vanilla", "no rise" if role == "gnews" else "rise"),
        ("iii", "Fdeb-wh - Fdeb", "no rise") if static else ("iv", "Fdeb-wh - Fdeb", "rise"),
    ]:
        where = {"split": "test", "leading": True, "contrast": contrast}
        paper = sizes.get((role, contrast), np.nan)
        claims.append(Claim(name, expects, "gains", where, name != "i", paper))
        if (role, contrast) in sizes:
            claims.append(Claim(f"{name}-size", "size", "gains", where, name != "i", paper))
    if role in CURVE_MODELS or (model.has_curves and role != "gnews"):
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
    epochs = "1 epoch" if chosen.most_epochs == 1 else f"{chosen.most_epochs} epochs"
    return f"{chosen.recipe} recipe; {grid}, up to {epochs} of {chosen.steps_per_epoch:,} steps"


def _has_diverged(model: Judged, gains: pd.DataFrame) -> bool:
    """Whether the model ran, and yet has no Fdeb score."""
    contrasts = gains.contrast[(gains.model == model.label) & gains.leading]
    return len(contrasts) > 0 and "Fdeb - vanilla" not in set(contrasts)


def _verdict(model: Judged, claim: Claim, tables: Tables) -> dict[str, Any]:
    chosen = _pick(tables["chosen"], model=model.label)
    is_short = bool(claim.trained and chosen and not chosen.full_grid)
    notes = []
    if model.role not in PAPER_MODELS:
        notes.append("not a model of the paper")
    elif model.role != model.label:
        notes.append(f"stands in for {model.role}")

    row = {"claim": claim.name, "model": model.label, "paper": claim.paper, "verdict": "not run"}
    found = claim.table in tables and _pick(tables[claim.table], model=model.label, **claim.where)
    if found:
        verdict = judge(claim.expects, found.value, found.low, found.high, claim.paper)
        if is_short and verdict == "not reproduced":
            verdict = "inconclusive"
        if claim.trained:
            notes.append(_budget(chosen))
        row |= {"ours": found.value, "low": found.low, "high": found.high, "verdict": verdict}
    elif claim.trained and _has_diverged(model, tables["gains"]):
        notes.append("RFD diverged")
        is_short = False
    return row | {"expects": claim.expects, "short_budget": is_short, "note": "; ".join(notes)}


@gives("claims", "verdicts")
def verdicts(
    models: list[Judged], evidence: list[TableStep], sizes: dict[tuple[str, str], float]
) -> Tables:
    """Judge each model that ran. A stand-in's verdict is its own; the original's is "not run"."""
    needed = ("gains", "frequency", "chosen", "trends")
    tables = {name: gather(evidence, name) for name in needed if giving(evidence, name)}
    ran = {model.label for model in models}
    absent = [Judged(name, name, kind, False) for name, kind in PAPER_MODELS.items()]
    rows = [
        _verdict(model, claim, tables)
        for model in [*models, *(model for model in absent if model.label not in ran)]
        for claim in claims_about(model, sizes)
    ]
    rows.sort(key=lambda row: NUMERALS.index(row["claim"].split("-")[0]))
    frame = pd.DataFrame(rows, columns=[*COLUMNS, "expects", "short_budget", "note"])
    return {"claims": frame[COLUMNS], "verdicts": frame}
