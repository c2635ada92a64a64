"""The paper's seven claims, and the tests that each one sets a model.

A claim is about scores. Where the paper also says why they came out so, that is judged apart.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from whitebook.study.chapters.frequency.trends import (
    AUTHORS_RANKS,
    EVERY_PAIR,
    KNOWN_ONLY,
    NO_LARGEST,
    OTHER_YEARS,
    PAPERS_TRANSFORMER,
)
from whitebook.study.reference import published
from whitebook.study.tables import MARGIN

STATIC, CONTEXTUAL = ("glove-840b", "glove-6b", "gnews"), ("bert", "distilbert", "roberta")
PAPER_MODELS = dict.fromkeys(STATIC, "static") | dict.fromkeys(CONTEXTUAL, "contextual")
CURVE_MODELS = ("glove-840b", PAPERS_TRANSFORMER)  # those in the paper's Figures 2, 3 and 6
CORRELATION_MARGIN = 0.1  # a correlation that explains one percent of the variance
PROBE_MARGIN = 0.01  # one point, if the probe's AUC is out of a hundred as scores are

Sizes = dict[tuple[str, str], float]


class Claim(NamedTuple):
    """What the paper says, of which models, and how it explains that."""

    statement: str
    models: tuple[str, ...]
    reason: str = ""


CLAIMS = {
    "i": Claim("Whitening helps every model", STATIC + CONTEXTUAL),
    "ii": Claim(
        "RFD helps every model but GNews",
        STATIC + CONTEXTUAL,
        "As we read it, the whole gain comes from removing frequency",
    ),
    "iii": Claim(
        "For static models, whitening adds nothing to RFD",
        STATIC,
        "Whitening does much the same as removing frequency",
    ),
    "iv": Claim(
        "For contextual models, whitening adds to RFD",
        CONTEXTUAL,
        "Whitening does more than remove frequency",
    ),
    "v": Claim(
        "Rare words hurt GloVe, and not BERT",
        ("glove-840b",),
        "The rare words' own vectors do the harm",
    ),
    "vi": Claim(
        "Whitening and RFD help GloVe most on rare words, and not BERT",
        ("glove-840b",),
        "GloVe is trained on word counts, while BERT splits rare words into pieces",
    ),
    "vii": Claim(
        "The first two components track frequency before whitening, and not after",
        CURVE_MODELS,
        "The components change because whitening removed frequency",
    ),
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
    expects: str  # "rise", "fall", "no rise", "no fall", "present" or "size"
    table: str
    where: dict[str, Any]
    decides: bool = True  # the verdict on the scores
    explains: bool = False  # it decides the verdict on the explanation; the rest are only shown
    trained: bool = False  # it rests on RFD
    repeats: str = ""  # the name of the test whose place it takes, if that is inconclusive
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


def adversary_checks(contrasts: list[str]) -> Iterator[Check]:
    """Why (ii), where RFD gains: the gain must need the true labels, and need the adversary."""
    for name, contrast, expects in [
        ("ii-shuffled", "Fdeb - shuffled labels", "rise"),
        ("ii-unopposed", "lambda 0 - vanilla", "no rise"),
    ]:
        if contrast in contrasts:
            where = {"split": "test", "contrast": contrast, "leading": True}
            yield Check(name, contrast, expects, "gains", where, decides=False, explains=True)


def leace_checks(model: Judged) -> Iterator[Check]:
    """Why (iii) and (iv). They need frequency to be really gone, and LEACE sees to that."""
    numeral = "iii" if model.kind == "static" else "iv"

    def check(name: str, measure: str, expects: str, explains: bool) -> Check:
        where = {"split": "test", "measure": measure}
        return Check(f"{numeral}-{name}", measure, expects, "leace", where, False, explains)

    if model.kind == "static":
        yield check("leace", "LEACE-wh - LEACE", "no rise", explains=True)
        yield check("leace-shuffled", "LEACE - shuffled label", "rise", explains=True)
        yield check("leace-words", "LEACE - centred on words", "rise", explains=True)
        yield check("leace-sentences", "LEACE - centred on sentences", "rise", explains=False)
    else:
        yield check("leace", "LEACE-wh - LEACE", "rise", explains=True)


class Pairs(NamedTuple):
    """The pairs and ranks on which a trend is measured."""

    suffix: str
    words: str
    table: str
    where: dict[str, str]


OUR_RANKS = Pairs("", "", "paired_trends", {})
THEIR_RANKS = Pairs("-authors", AUTHORS_RANKS, "further_trends", {"data": AUTHORS_RANKS})
REPEAT = Pairs("-repeat", OTHER_YEARS, "further_trends", {"data": OTHER_YEARS})
VERSIONS = {  # by suffix: the pairs that are kept, and how they are binned
    "": (EVERY_PAIR, "pooled"),
    "-rest": (NO_LARGEST, "pooled"),
    "-known": (KNOWN_ONLY, "pooled"),
    "-within": (EVERY_PAIR, "within subsets"),
}


def trend_checks(model: Judged, control: str, measured: list[Pairs]) -> Iterator[Check]:
    """Claims (v) and (vi), by a plan that was fixed before the other years were scored.

    A static model needs a trend, and a steeper one than ``control``, in pooled bins. Where one
    cluster is large, it needs them without that cluster too. STS-14 decides, with the authors'
    ranks if the run has them. Each test that it leaves inconclusive passes to the mean trend of
    the other years, weighted by their pairs, with our ranks. The explanation of (v) is judged in
    the same way, on whether the fall survives within subsets, and without unknown tokens.
    """
    is_static = model.kind == "static"
    against = {"": "", "-paired": control} if is_static else {"": ""}
    first = THEIR_RANKS if THEIR_RANKS in measured else OUR_RANKS
    for name, measure, expects in [
        ("v", "vanilla", "fall"),
        ("vi-wh", "wh - vanilla", "rise"),
        ("vi-Fdeb", "Fdeb - vanilla", "rise"),
    ]:
        for pairs, version, paired in product(measured, VERSIONS, against):
            kept, scheme = VERSIONS[version]
            where = {"control": against[paired], "kept": kept, "scheme": scheme}
            words = [f"trend in {measure}", paired and f"less {control}'s", pairs.words]
            words += [kept if kept != EVERY_PAIR else "", scheme if scheme != "pooled" else ""]
            counts = is_static and pairs in (first, REPEAT)
            is_as_drawn = version in ("", "-rest")
            yield Check(
                name + pairs.suffix + paired + version,
                ", ".join(filter(None, words)),
                expects if is_static else f"no {expects}",
                pairs.table,
                pairs.where | where | {"measure": measure},
                decides=counts and is_as_drawn,
                explains=counts and name == "v" and not is_as_drawn and not paired,
                trained="Fdeb" in measure,
                repeats=name + first.suffix + paired + version if pairs == REPEAT else "",
            )


def component_checks() -> Iterator[Check]:
    """Claim (vii), on the paper's two pictures. The neighbours are our own test, and only shown."""
    for name, view, measured, expects in [
        ("before", "raw", "the first two components, before whitening", "present"),
        ("after", "fresh", "the first two components, after whitening", "no rise"),
        ("same", "same", "the old two directions, after whitening", "no rise"),
    ]:
        explains = view == "same"
        where = {"view": view}
        check = Check(f"vii-{name}", measured, expects, "components", where, not explains, explains)
        yield replace(check, margin=CORRELATION_MARGIN)
    for state, measured, expects in [
        ("raw", "neighbours, before whitening", "rise"),
        ("whitened", "neighbours, after whitening", "no rise"),
        ("fall", "neighbours, before less after", "rise"),
    ]:
        check = Check(f"vii-{state}", measured, expects, "neighbours", {"state": state})
        yield replace(check, decides=False, margin=CORRELATION_MARGIN)
