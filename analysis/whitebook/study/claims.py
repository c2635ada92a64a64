"""The paper's seven claims, and the tests that each one sets a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whitebook.study.reference import published
from whitebook.study.tables import MARGIN
from whitebook.study.trends import EVERY_PAIR, KNOWN_ONLY, PAPERS_TRANSFORMER

STATIC, CONTEXTUAL = ("glove-840b", "glove-6b", "gnews"), ("bert", "distilbert", "roberta")
PAPER_MODELS = dict.fromkeys(STATIC, "static") | dict.fromkeys(CONTEXTUAL, "contextual")
CURVE_MODELS = ("glove-840b", PAPERS_TRANSFORMER)  # those in the paper's Figure 6
NEIGHBOUR_MARGIN = 0.1  # a correlation that explains one percent of the variance
PROBE_MARGIN = 0.01  # one point, if the probe's AUC is out of a hundred as scores are

Sizes = dict[tuple[str, str], float]


class Claim(NamedTuple):
    """What the paper says, and of which models."""

    statement: str
    models: tuple[str, ...]


CLAIMS = {
    "i": Claim("Whitening helps every model", STATIC + CONTEXTUAL),
    "ii": Claim("RFD helps every model but GNews", STATIC + CONTEXTUAL),
    "iii": Claim("For static models, whitening adds nothing to RFD", STATIC),
    "iv": Claim("For contextual models, whitening adds to RFD", CONTEXTUAL),
    "v": Claim("Rare words hurt GloVe, and not BERT", ("glove-840b",)),
    "vi": Claim("Whitening and RFD help GloVe most on rare words, and not BERT", ("glove-840b",)),
    "vii": Claim("Frequency shapes the space before whitening, and not after", STATIC + CONTEXTUAL),
}


@dataclass(frozen=True)
class Judged:
    """A model on which the claims are tested."""

    label: str
    role: str  # the name asked for, which for a stand-in is the original's
    kind: str


@dataclass(frozen=True)
class Check:
    """A test: what the paper expects of a model's one row of ``table`` that ``where`` picks."""

    name: str  # the claim's numeral, then what sets this test apart
    measured: str
    expects: str  # "rise", "fall", "no rise", "no fall" or "size"
    table: str
    where: dict[str, Any]
    decides: bool = True  # the others are only shown
    trained: bool = False  # it rests on RFD
    needs_removal: bool = False  # it means nothing unless RFD removed frequency
    paper: float = np.nan
    margin: float = MARGIN

    @property
    def claim(self) -> str:
        return self.name.split("-")[0]

    @property
    def control(self) -> str:
        """The transformer whose figure is subtracted, if there is one."""
        return str(self.where.get("control", ""))


def studied_in(models: pd.DataFrame) -> list[Judged]:
    """The models that went through the whole study, from the table ``models``."""
    return [
        Judged(row.model, row.model if row.model in PAPER_MODELS else row.requested, row.kind)
        for row in models[models.status == "studied"].drop_duplicates("model").itertuples()
    ]


def papers_sizes() -> Sizes:
    """The few differences that the paper gives as numbers, by model and contrast."""
    figures = published().query("source == 'sasaki2023'")
    return {(row.model, row.measure): row.value for row in figures.itertuples()}


def score_checks(model: Judged, sizes: Sizes, recipes: list[str]) -> Iterator[Check]:
    """Claims (i) to (iv). ``recipes`` are those that trained it, other than the leading one."""
    after_rfd = ("iii", "no rise") if model.kind == "static" else ("iv", "rise")
    for contrast, (name, expects) in {
        "wh - vanilla": ("i", "rise"),
        "Fdeb - vanilla": ("ii", "no rise" if model.role == "gnews" else "rise"),
        "Fdeb-wh - Fdeb": after_rfd,
    }.items():
        where = {"split": "test", "contrast": contrast}
        check = Check(
            name,
            contrast,
            expects,
            "gains",
            where | {"leading": True},
            trained="Fdeb" in contrast,
            needs_removal="Fdeb-wh" in contrast,
            paper=sizes.get((model.role, contrast), np.nan),
        )
        yield check
        if not np.isnan(check.paper):
            yield replace(check, name=f"{name}-size", expects="size", decides=False)
        for recipe in recipes if check.trained else []:
            yield replace(
                check,
                name=f"{name}-{recipe}",
                measured=f"{contrast}, by the {recipe} recipe",
                where=where | {"recipe": recipe},
                decides=False,
            )


def trend_checks(model: Judged, control: str) -> Iterator[Check]:
    """Claims (v) and (vi). A static model needs a trend, and a steeper one than ``control``."""
    is_static = model.kind == "static"
    against = {"": "", "-paired": control} if is_static else {"": ""}
    selections = {"": EVERY_PAIR, "-known": KNOWN_ONLY}
    binnings = {"": "pooled", "-within": "within subsets"}
    for name, measure, expects in [
        ("v", "vanilla", "fall"),
        ("vi-wh", "wh - vanilla", "rise"),
        ("vi-Fdeb", "Fdeb - vanilla", "rise"),
    ]:
        for within, paired, known in product(binnings, against, selections):
            where = {"control": against[paired], "kept": selections[known]}
            where |= {"scheme": binnings[within], "measure": measure}
            words = [f"trend in {measure}", paired and f"less {control}'s", known and KNOWN_ONLY]
            yield Check(
                name + paired + known + within,
                ", ".join(filter(None, [*words, within and binnings[within]])),
                expects if is_static else f"no {expects}",
                "paired_trends",
                where,
                decides=is_static and not within,
                trained="Fdeb" in measure,
            )


def neighbour_checks() -> Iterator[Check]:
    """Claim (vii). A mere fall is less than the paper claims, so it decides nothing."""
    for state, measured, expects in [
        ("raw", "correlation before whitening", "rise"),
        ("whitened", "correlation after whitening", "no rise"),
        ("fall", "before, less after", "rise"),
    ]:
        yield Check(
            f"vii-{state}",
            measured,
            expects,
            "neighbours",
            {"state": state},
            decides=state != "fall",
            margin=NEIGHBOUR_MARGIN,
        )
