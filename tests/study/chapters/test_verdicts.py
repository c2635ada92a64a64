"""Each claim's test passes where the claim is planted true, and fails where it is planted false.

Only cosines and word vectors are planted. The package scores, resamples and judges them.
"""

import re
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from myst_parser.mdit_to_docutils.base import default_slugify

from whitebook import open_results
from whitebook.commands import notebooks
from whitebook.data.catalogue import as_data
from whitebook.data.dataset import Pairs
from whitebook.evaluation.splits import Bootstrap, Split
from whitebook.maths.sts import interval
from whitebook.show import verdicts as page
from whitebook.study.chapters import sts
from whitebook.study.chapters.anisotropy import describe_components
from whitebook.study.chapters.frequency.trends import (
    AUTHORS_RANKS,
    OTHER_YEARS,
    Rated,
    as_table,
    paired_trends,
)
from whitebook.study.chapters.sts.conditions import Condition
from whitebook.study.chapters.verdicts.claims import CLAIMS, Judged
from whitebook.study.chapters.verdicts.rules import AUTHORS_COMMAND, combine, judge_claims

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
def components(correlation):
    table = describe_components(GLOVE, *words_with(correlation, 5000, 400), Bootstrap(100, 0))
    return pd.concat([table, table.assign(model=BERT)])


def leace(model, cosines, removes):
    """As if LEACE did just what RFD does, and its controls nothing."""
    vanilla, erased, both = (
        SPLIT.draws([cosines[model, s]]) for s in ("vanilla", "Fdeb", "Fdeb-wh")
    )
    draws = {"LEACE-wh - LEACE": both - erased, "probe fall": np.full(2, 0.4 * removes)}
    for control in ("shuffled label", "centred on words", "centred on sentences"):
        draws[f"LEACE - {control}"] = erased - vanilla
    about = {"model": model, "split": "test"}
    return pd.DataFrame(about | {"measure": n} | interval(each) for n, each in draws.items())


def gains(model, cosines, shuffled):
    nothing_lost = SimpleNamespace(empty=np.zeros(2 * PAIRS), truncated=np.zeros(2 * PAIRS))
    found = {
        Condition(setting, "authors" if "Fdeb" in setting else ""): [values]
        for (name, setting), values in cosines.items()
        if name == model
    }
    found[Condition("Fdeb", "authors", "shuffled labels")] = [cosines[model, shuffled]]
    predictions = SimpleNamespace(
        model=model,
        split=SPLIT,
        cosines=lambda: found,
        is_leading=lambda recipe: True,
        plain=SimpleNamespace(encoded=lambda: nothing_lost),
    )
    return sts.scores.__wrapped__(predictions)["gains"]


def planted_cosines(noise):
    return {key: GOLD + size * NOISE for key, size in (AS_THE_PAPER_SAYS | dict(noise)).items()}


def rated(noise):
    columns = {
        f"{model}|{setting}" + ("|authors|seed 0" if "Fdeb" in setting else ""): values
        for (model, setting), values in planted_cosines(noise).items()
    }
    ranks = pd.DataFrame({"rank": RARITY, "unknown": UNKNOWN.astype(int)})
    return Rated(SPLIT, pd.DataFrame(columns), ranks)


def trends(noise):
    return as_table(paired_trends(rated(noise), KINDS))


def measure(noise=(), correlation=0.9, removes=True, shuffled="vanilla", bert=(), repeat=None):
    """``shuffled`` is the setting that the control scores as, and ``bert`` changes its training."""
    cosines = planted_cosines(noise)
    training = {"recipe": "authors", "control": "", "most_epochs": 1, "steps_per_epoch": 1}
    training |= {"discriminator_rate": 0.001, "padding": 3, "corpus_pairs": 5749, "full_grid": True}
    tables = {
        "gains": pd.concat([gains(model, cosines, shuffled) for model in KINDS]),
        "leace": pd.concat([leace(model, cosines, removes) for model in KINDS]),
        "paired_trends": trends(noise),
        "components": components(correlation),
        "chosen": pd.DataFrame(
            [training | {"model": GLOVE}, training | {"model": BERT, **dict(bert)}]
        ),
    }
    if repeat is not None:
        tables["further_trends"] = trends(repeat).assign(data=OTHER_YEARS)
    return tables


def judged(tables):
    models = [Judged(name, name, kind) for name, kind in KINDS.items()]
    return judge_claims(models, tables, {})["conclusions"].set_index("claim")


def verdicts(**planted):
    return judged(measure(**planted)).verdict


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
        ("vii", {"correlation": 0}),
    ],
)
def test_every_claim_can_fail(claim, planted):
    assert verdicts(**planted)[claim] == "not reproduced"


def test_explanations_can_pass():
    found = judged(measure()).explanation
    assert found[["ii", "iii", "iv"]].tolist() == ["reproduced"] * 3
    assert found[["i", "vi"]].tolist() == ["", "not run"]


@pytest.mark.parametrize(
    ("claim", "planted"),
    [
        ("ii", {"shuffled": "Fdeb"}),  # any labels gain as much
        ("v", {"noise": {(GLOVE, "vanilla"): np.where(UNKNOWN, 8, 1.3 - RARITY / 2)}}),
        ("vii", {"correlation": 1}),  # a coordinate is the rank, and the picture hides it
    ],
)
def test_scores_can_hold_where_their_explanation_fails(claim, planted):
    found = judged(measure(**planted)).loc[claim]
    assert [found.verdict, found.explanation] == ["reproduced", "not reproduced"]


def test_scores_wait_on_no_probe_and_explanations_do():
    found = judged(measure(removes=False)).loc[["iii", "iv"]]
    assert set(found.verdict) == {"reproduced"}
    assert set(found.explanation) == {"inconclusive"}


HARMED = {(BERT, "Fdeb"): 1.3}


def test_a_short_budget_can_show_that_rfd_helps_but_not_that_it_does_not():
    short = {"full_grid": False}
    assert verdicts(bert=short)[["ii", "vi"]].tolist() == ["reproduced", "inconclusive"]
    assert verdicts(bert=short, noise=HARMED)["ii"] == "inconclusive"


def test_the_authors_own_command_can_refute_but_not_if_its_recipe_went_unrecorded():
    tables = measure(HARMED, bert={"full_grid": False})
    tables["search"] = pd.DataFrame([AUTHORS_COMMAND | {"model": BERT}])
    assert judged(tables).verdict["ii"] == "not reproduced"
    tables["chosen"] = tables["chosen"].drop(columns=["discriminator_rate", "padding"])
    assert judged(tables).verdict["ii"] == "inconclusive"


@pytest.mark.parametrize(
    ("noise", "is_marked"),
    [({}, False), (HARMED, True), (HARMED | {(GLOVE, "Fdeb"): 3.0}, False)],
    ids=["nothing fails", "only the short run fails", "the whole grid fails too"],
)
def test_a_claim_is_marked_if_only_a_short_budget_refutes_it(noise, is_marked, monkeypatch):
    tables = measure(noise, bert={"full_grid": False})
    tables["search"] = pd.DataFrame([AUTHORS_COMMAND | {"model": BERT}])
    models = [Judged(name, name, kind) for name, kind in KINDS.items()]
    found = judge_claims(models, tables, {})
    assert found["conclusions"].set_index("claim").fails_on_short_budget["ii"] == is_marked

    said = []
    monkeypatch.setattr(page, "say", said.append)
    page.by_claim(found)
    (line,) = (line for line in said[0].splitlines() if "[(ii)" in line)
    assert ("we tried only a few of the paper's settings" in line) == is_marked


def test_a_collapse_counts_against_rfd_and_says_nothing_of_whitening_after_it():
    found = verdicts(noise={(BERT, "Fdeb"): 5}, bert={"full_grid": False, "collapsed": True})
    assert found[["ii", "iv"]].tolist() == ["not reproduced", "inconclusive"]


def test_the_other_years_decide_only_what_the_first_set_leaves_open():
    flat, reversed_ = {(GLOVE, "vanilla"): 1.0}, {(GLOVE, "vanilla"): 2.5 - 2 * RARITY}
    unclear = measure(flat)
    unclear["paired_trends"] = unclear["paired_trends"].assign(value=0, low=-5, high=5)
    assert judged(unclear).verdict["v"] == "inconclusive"
    for repeat, verdict in (({}, "reproduced"), (reversed_, "not reproduced")):
        further = trends(repeat).assign(data=OTHER_YEARS)
        assert judged(unclear | {"further_trends": further}).verdict["v"] == verdict
    assert verdicts(repeat=reversed_)["v"] == "reproduced"


def test_the_authors_ranks_decide_where_a_run_has_them():
    theirs = trends({(GLOVE, "vanilla"): 2.5 - 2 * RARITY}).assign(data=AUTHORS_RANKS)
    assert judged(measure() | {"further_trends": theirs}).verdict["v"] == "not reproduced"


def test_a_stand_in_decides_only_where_none_of_the_papers_models_ran():
    tables = measure({(GLOVE, "wh"): 3.0})
    tables = {name: table.replace({"model": {GLOVE: "small"}}) for name, table in tables.items()}
    models = [Judged("small", GLOVE, "static"), Judged(BERT, BERT, "contextual")]
    found = judge_claims(models, tables, {})
    conclusions = found["conclusions"].set_index("claim")[["verdict", "basis", "on_others"]]
    assert conclusions.loc["i"].tolist() == ["reproduced", "the paper's models", "not reproduced"]
    assert conclusions.loc["iii"].tolist() == ["reproduced", "other models", "reproduced"]
    assert set(found["model_verdicts"].query("model == @GLOVE").verdict) == {"not run"}


def test_an_explanation_that_only_a_stand_in_tested_says_so_in_the_table_and_on_the_page(
    monkeypatch,
):
    tables = measure()
    no_control = tables["gains"].query("model != @BERT or contrast != 'Fdeb - shuffled labels'")
    tables["gains"] = no_control
    tables = {name: table.replace({"model": {GLOVE: "small"}}) for name, table in tables.items()}
    models = [Judged("small", GLOVE, "static"), Judged(BERT, BERT, "contextual")]
    found = judge_claims(models, tables, {})
    bases = found["conclusions"].set_index("claim")[["basis", "explanation_basis"]]
    assert bases.loc["ii"].tolist() == ["the paper's models", "other models"]
    assert bases.loc["iv"].tolist() == ["the paper's models", "the paper's models"]
    assert bases.explanation_basis[["i", "vi"]].tolist() == ["", ""]

    said = []
    monkeypatch.setattr(page, "say", lambda *paragraphs: said.extend(paragraphs))
    page.claim(found, "ii")
    on_scores, on_explanation = said
    assert "judged on BERT" in on_scores
    assert "judged on small alone, and on none of the paper's own models" in on_explanation


def test_each_claim_links_to_a_heading_of_the_chapter(monkeypatch):
    said = []
    monkeypatch.setattr(page, "say", said.append)
    page.by_claim(open_results())
    text = "\n".join(cell.source for cell in notebooks.source("verdicts").cells)
    headings = re.findall(r"^## (\(.*)$", text, re.MULTILINE)
    links = re.findall(r"\]\(verdicts\.ipynb#([^)]+)\)", *said)
    assert links == [default_slugify(heading) for heading in headings]
    assert len(links) == len(CLAIMS)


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
