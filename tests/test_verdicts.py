"""Each claim's test passes where the claim is planted true, and fails where it is planted false.

Only cosines and word vectors are planted. The package scores, resamples and judges them.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from whitebook.data.catalogue import as_data
from whitebook.data.dataset import Pairs
from whitebook.evaluation.splits import Bootstrap, Split
from whitebook.maths import frequency
from whitebook.maths.sts import interval
from whitebook.study.chapters import sts
from whitebook.study.chapters.anisotropy import describe_neighbours
from whitebook.study.claims import CLAIMS, Judged
from whitebook.study.predictions import Condition
from whitebook.study.trends import compare_trends
from whitebook.study.verdicts import combine, judge_claims

GLOVE, BERT = "glove-840b", "bert"
KINDS = {GLOVE: "static", BERT: "contextual"}
PAIRS = 2000
GOLD, NOISE = np.random.default_rng(0).normal(size=(2, PAIRS))
RARITY = np.linspace(0, 1, PAIRS)
UNKNOWN = RARITY > 0.85
SENTENCES = [[f"{side} {n}" for n in range(PAIRS)] for side in ("first", "second")]
SPLIT = Split("test", as_data(Pairs(*SENTENCES, GOLD, [""] * PAIRS), "planted"), Bootstrap(100, 0))
# A model's cosines are the ratings plus this much noise. Here the paper is right in everything.
AS_THE_PAPER_SAYS = {
    (GLOVE, "vanilla"): 0.5 + 2 * RARITY,
    (GLOVE, "wh"): 0.5,
    (GLOVE, "Fdeb"): 0.5,
    (GLOVE, "Fdeb-wh"): 0.5,
    (BERT, "vanilla"): 1.0,
    (BERT, "wh"): 0.7,
    (BERT, "Fdeb"): 0.8,
    (BERT, "Fdeb-wh"): 0.5,
}


def words_with(correlation, count, width):
    """Round noise, but for one long axis that has this correlation with log rank."""
    words = np.random.default_rng(1).normal(size=(count, width))
    ranks = np.arange(1, count + 1)
    log_rank = (np.log(ranks) - np.log(ranks).mean()) / np.log(ranks).std()
    words[:, 0] = 30 * (correlation * log_rank + np.sqrt(1 - correlation**2) * words[:, 0])
    return words, ranks


@cache
def neighbours(correlation):
    table = describe_neighbours(GLOVE, *words_with(correlation, 5000, 100), seed=0)
    return pd.concat([table, table.assign(model=BERT)])


@cache
def probe_fall(removes):
    before, ranks = words_with(1, 500, 8)
    after = before[:, 1:] if removes else before / 2
    popular, counts = frequency.popular(ranks, 10), Bootstrap(100, 0).counts(len(ranks))
    aucs = [frequency.auc(frequency.probe(X, popular), popular, counts) for X in (before, after)]
    return interval(aucs[0] - aucs[1])["low"]


def gains(model, cosines):
    nothing_lost = SimpleNamespace(empty=np.zeros(2 * PAIRS), truncated=np.zeros(2 * PAIRS))
    found = {
        Condition(setting, "authors" if "Fdeb" in setting else ""): [values]
        for (name, setting), values in cosines.items()
        if name == model
    }
    predictions = SimpleNamespace(
        model=model,
        split=SPLIT,
        cosines=lambda: found,
        is_leading=lambda recipe: True,
        plain=SimpleNamespace(encoded=lambda: nothing_lost),
    )
    return sts.scores.__wrapped__(predictions)["gains"]


def measure(noise=(), correlation=0.15, removes=True, short=()):
    cosines = {key: GOLD + size * NOISE for key, size in (AS_THE_PAPER_SAYS | dict(noise)).items()}
    columns = {
        f"{model}|{setting}" + ("|authors|seed 0" if "Fdeb" in setting else ""): values
        for (model, setting), values in cosines.items()
    }
    ranks = pd.DataFrame({"rank": RARITY, "unknown": UNKNOWN.astype(int)})
    training = {"recipe": "authors", "control": "", "most_epochs": 1, "steps_per_epoch": 1}
    return {
        "gains": pd.concat([gains(model, cosines) for model in KINDS]),
        "paired_trends": compare_trends(pd.DataFrame(columns), ranks, KINDS, SPLIT),
        "neighbours": neighbours(correlation),
        "chosen": pd.DataFrame(
            {"model": model, "full_grid": model not in short, **training} for model in KINDS
        ).assign(probe_fall_low=probe_fall(removes)),
    }


def verdicts(**planted):
    models = [Judged(name, name, kind) for name, kind in KINDS.items()]
    return judge_claims(models, measure(**planted), {})["conclusions"].set_index("claim").verdict


def test_every_claim_can_pass():
    assert verdicts().to_dict() == dict.fromkeys(CLAIMS, "reproduced")


@pytest.mark.parametrize(
    ("claim", "planted"),
    [
        ("i", {"noise": {(BERT, "wh"): 1.3}}),
        ("ii", {"noise": {(BERT, "Fdeb"): 1.3}}),
        ("iii", {"noise": {(GLOVE, "Fdeb-wh"): 0.3}}),
        ("iv", {"noise": {(BERT, "Fdeb-wh"): 0.8}}),
        ("v", {"noise": {(GLOVE, "vanilla"): 2.5 - 2 * RARITY}}),  # rare words help
        ("v", {"noise": {(BERT, "vanilla"): 0.5 + 2 * RARITY}}),  # they hurt BERT as much
        ("vi", {"noise": {(GLOVE, "wh"): 0.4 + 2 * RARITY}}),  # whitening does not mend them
        ("vi", {"noise": {(GLOVE, "Fdeb"): 0.4 + 2 * RARITY}}),  # RFD does not
        ("vi", {"noise": {(BERT, "vanilla"): 0.5 + 2 * RARITY, (BERT, "wh"): 0.5}}),  # BERT too
        ("vii", {"correlation": 1}),
    ],
)
def test_every_claim_can_fail(claim, planted):
    assert verdicts(**planted)[claim] == "not reproduced"


def test_a_fall_that_only_unknown_tokens_cause_does_not_pass():
    noise = {(GLOVE, "vanilla"): np.where(UNKNOWN, 5, 1.0)}
    trends = measure(noise)["paired_trends"].query("control == @BERT and measure == 'vanilla'")
    assert trends.query("kept == 'all pairs'").high.item() < -10
    assert verdicts(noise=noise)["v"] == "not reproduced"


@pytest.mark.parametrize("noise", [{}, {(GLOVE, "Fdeb-wh"): 0.3, (BERT, "Fdeb-wh"): 0.8}])
def test_whitening_after_an_rfd_that_removed_nothing_shows_nothing(noise):
    found = verdicts(noise=noise, removes=False)
    assert list(found.index[found != "reproduced"]) == ["iii", "iv"]
    assert set(found[["iii", "iv"]]) == {"inconclusive"}


def test_a_short_budget_can_show_that_rfd_helps_but_not_that_it_does_not():
    assert verdicts(short=[BERT])[["ii", "vi"]].tolist() == ["reproduced", "inconclusive"]
    assert verdicts(short=[BERT], noise={(BERT, "Fdeb"): 1.3})["ii"] == "inconclusive"


def test_a_stand_in_decides_only_where_none_of_the_papers_models_ran():
    tables = measure({(GLOVE, "wh"): 3.0})
    tables = {name: table.replace({"model": {GLOVE: "small"}}) for name, table in tables.items()}
    models = [Judged("small", GLOVE, "static"), Judged(BERT, BERT, "contextual")]
    found = judge_claims(models, tables, {})
    conclusions = found["conclusions"].set_index("claim")[["verdict", "basis", "on_others"]]
    assert conclusions.loc["i"].tolist() == ["reproduced", "the paper's models", "not reproduced"]
    assert conclusions.loc["iii"].tolist() == ["reproduced", "other models", "reproduced"]
    assert set(found["model_verdicts"].query("model == @GLOVE").verdict) == {"not run"}


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        ([], "not run"),
        (["reproduced", "not run"], "inconclusive"),
        (["reproduced", "inconclusive"], "inconclusive"),
        (["reproduced", "inconclusive", "not reproduced"], "not reproduced"),
    ],
)
def test_a_whole_is_as_weak_as_its_weakest_part(parts, whole):
    assert combine(parts) == whole
