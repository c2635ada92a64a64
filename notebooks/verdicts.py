# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Verdicts
#
# **[The paper](glossary.md#the-paper) makes seven claims about [whitening](glossary.md#whitening), and about
# [RFD](glossary.md#rfd), its method for removing word frequency from vectors. Which of them hold?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import pandas as pd

from whitebook.notebook import (
    MEASURED,
    answer,
    budget,
    by_claim,
    claim,
    each,
    estimate,
    finding,
    is_as_published,
    name_of,
    names_of,
    number,
    one,
    open_study,
    rfd_on_transformers,
    say,
    span,
    table,
    with_recipe,
)
from whitebook.study.chapters.verdicts import AUTHORS_COMMAND

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
tested = set()
if study.has("conclusions"):
    evidence = study["evidence"].query("verdict != 'not run'")
    tested, followed = set(evidence.test), evidence.model.iloc[0]
    static = study["models"].query("kind == 'static'").model
    chosen = with_recipe("chosen", study["chosen"]).query("control == ''").drop_duplicates("model")
    transformers = chosen[~chosen.model.isin(static)]


def rows_of(test):
    return evidence[evidence.test == test]


def figure_of(test):
    """The first model's row for a test."""
    return one(rows_of(test), followed)


def other_tables(test):
    """The rows of the static models but the first."""
    rows = rows_of(test)
    return rows[rows.model.isin(static) & (rows.model != followed)]


def seeds_of(model):
    count = one(chosen, model).seeds
    return "one random seed" if count == 1 else f"{count:.0f} random seeds"


# %% tags=["prose"]
COUNTS = ("none", "one", "two", "three", "four", "five", "six", "seven")
if tested:
    overall = study["conclusions"].set_index("claim")
    held = overall[overall.verdict == "reproduced"]
    gain, unopposed, then_whitened = map(figure_of, ("ii", "ii-unopposed", "iii"))
    near = rows_of("iii").query("verdict == 'inconclusive'")
    unexplained = other_tables("iii-leace").query("verdict == 'not reproduced'")
    on_transformers = rfd_on_transformers(study, lambda row: number(row.value, signed=True))
    finding(
        f"**Judged on their scores, {COUNTS[len(held)]} of the paper's seven claims hold in our runs.** We could test "
        f"{COUNTS[(held.own_run == 0).sum()]} of those only on {name_of(followed)}, a table of word vectors that is our "
        f"[stand-in](glossary.md#stand-in) for GloVe. RFD lifts its [score](glossary.md#score) by {number(gain.value)} points, and "
        "whitening then adds nothing. For a transformer such as BERT, whitening still adds much after RFD. That is the paper's pattern.\n\n"
        f"Claim (ii), that RFD helps, fails as far as we could train. {on_transformers} The paper tries more settings and more epochs, and may be right at those. "
        f"Claim (iii), that whitening adds nothing to RFD for a table of word vectors, stays open: for {names_of(near.model)} it is too close to call.\n\n"
        "**The paper's conclusion has two halves, and one of them holds:** for its three transformers, whitening does more than remove frequency. "
        f"The other is that, for a table, whitening mostly removes frequency. That holds for {name_of(followed)}, but not for {names_of(unexplained.model)}. "
        f"Two more of its explanations fall short. Half of RFD's gain for {name_of(followed)} remains when we switch off the part of RFD that removes "
        "frequency. And frequency is still in the vectors after whitening, though the paper's pictures no longer show it.",
        holds="explanation" in overall
        and overall.verdict.drop(held.index).to_dict()
        == {"ii": "not reproduced", "iii": "inconclusive"}
        and not transformers.full_grid.any()
        and list(overall.index[overall.own_run == 0]) == ["iii", "v", "vi"]
        and gain.verdict == then_whitened.verdict == overall.explanation["iv"] == "reproduced"
        and overall.own_run["iv"] == 3
        and one(study["model_verdicts"].query("claim == 'iii'"), followed).explanation
        == "reproduced"
        and len(unexplained)
        and 0.4 < unopposed.value / gain.value < 0.6
        and overall.explanation["vii"] == "not reproduced",
        instead="the verdicts are as follows.",
    )
if {"iii", "iv"} <= tested and "fits" in study:
    fits = study["fits"].query("state == 'Fdeb'").rename(columns={"fit": "contrast"})
    by_fit = answer.Contrasts(fits, list(static))
    of_tables, of_transformers = by_fit.static("scored sentences"), by_fit.contextual("word types")
    finding(
        "**The contrast between tables and transformers rests on the authors' two ways of fitting the whitening.** They fit it on a table's "
        "vocabulary, but on a transformer's sentences. [Exchange the two fits](removes.ipynb#the-contrast-depends-on-the-fit), and the pattern "
        f"reverses: after RFD, whitening adds {span(of_tables.value)} points to the tables, and takes {span(-of_transformers.value)} from "
        "the transformers. The verdicts use the authors' fits.",
        holds=of_tables.low.min() > 0 > of_transformers.high.max(),
        instead=f"with the authors' two fits exchanged, whitening after RFD adds {each(of_tables)}, and {each(of_transformers)}.",
    )
if tested:
    by_claim(study)

# %% [markdown]
# ## How to read a verdict
#
# The paper's section 5.3 lists four results, which are claims (i) to (iv). We take (v) from its section 6, (vi) from its
# conclusion, and (vii) from its section 3. Each claim reports what was measured, usually a
# [score](glossary.md#score): how well a model agrees with people about which sentences are alike. For most claims, the
# paper also explains why the scores came out so. The scores can be right and the explanation wrong, so each gets its
# own [verdict](glossary.md#verdict):
#
# - **Reproduced**: we find what the paper expects.
# - **Not reproduced**: we find clear evidence against it.
# - **Inconclusive**: our evidence cannot tell.
#
# A program gives the verdicts, by [the rules](#the-rules) at the end of this page. Brackets after a number hold its 95%
# [interval](glossary.md#interval).
#
# The paper has three [static models](glossary.md#static-model), which are tables with one vector for each word: two
# versions of GloVe, and GNews. It has three [contextual models](glossary.md#contextual-model), or transformers: BERT,
# DistilBERT and RoBERTa. Where we could not get a model, we ran a similar one, which we call a
# [stand-in](glossary.md#stand-in). A stand-in goes by its own name, and its verdict is not the original's. The
# appendix says [exactly what ran](crosschecks.ipynb#what-ran), and what did not.

# %% tags=["prose"]
if tested and len(chosen):
    say(budget(chosen))

# %% [markdown]
# ## (i) Whitening helps every model
#
# We score each model on the [test pairs](glossary.md#dev-and-test), before and after whitening. The difference is
# whitening's [gain](glossary.md#gain). Evidence: [the gains of every model](sts.ipynb#the-differences).

# %% tags=["prose"]
claim(study, "i")
if "i" in tested:
    roberta = one(rows_of("i"), "roberta")
    finding(
        f"Whitening gains {span(rows_of('i').value)} points. The paper states the size of the gain only for RoBERTa, "
        f"and that matches too: it reports {number(roberta.paper)}, and we find {estimate(roberta, signed=False)}.",
        holds=(rows_of("i").low > 0).all() and abs(roberta.value - roberta.paper) < 1,
        instead=f"whitening gains {each(rows_of('i'))}.",
    )

# %% [markdown]
# ## (ii) RFD helps every model but GNews
#
# We score each model before and after RFD. RFD trains the vectors against an
# [adversary](glossary.md#discriminator), a classifier that tries to tell frequent words from rare ones.
#
# The paper takes RFD to remove frequency and do nothing else, so we read it as crediting that with the whole gain.
# If that is right, two things follow. RFD must beat the
# same training with the labels "frequent" and "rare" shuffled. And the same training with no adversary must gain nothing.
# Evidence: [the gains of every model](sts.ipynb#the-differences), and
# [RFD beside those two controls](rfd.ipynb#is-the-gain-the-adversarys).

# %% tags=["prose"]
claim(study, "ii")
if "ii" in tested:
    gain, unopposed, labels = map(figure_of, ("ii", "ii-unopposed", "ii-shuffled"))
    finding(
        f"For {name_of(followed)} the gain is real, and near the paper's. RFD adds {estimate(gain, signed=False)} points, "
        f"where the paper reports {number(gain.paper)} for GloVe840B. RFD also beats shuffled labels, by {number(labels.value)} points. "
        f"But training with no adversary still gains {number(unopposed.value)}, so removing frequency is only part of the reason.",
        holds=gain.low < gain.paper < gain.high and min(gain.low, labels.low, unopposed.low) > 0,
        instead=f"RFD changes the score by {each(rows_of('ii'))}.",
    )
    by_equations = study["gains"].query("split == 'test' and recipe == 'equations'")
    if "ii-equations" in tested:
        whole, by_labels = (
            one(by_equations[by_equations.contrast == f"Fdeb - {other}"], followed)
            for other in ("vanilla", "shuffled labels")
        )
        finding(
            "That is with the [recipe](glossary.md#recipe) of the authors' code, which starts a table from random numbers. By the paper's "
            f"equations the gain is only {estimate(whole, signed=False)}, but there the explanation does hold: shuffled labels gain nothing.",
            holds=0 < whole.low < whole.high < gain.low
            and abs(by_labels.value - whole.value) < 0.5,
            instead=f"RFD by the paper's equations changes the score by {estimate(whole)}.",
        )
    gnews = one(rows_of("ii"), "gnews-sample")
    if "gnews-sample" in set(rows_of("ii").model):
        finding(
            f"The paper expects no gain for GNews. Its stand-in gains {estimate(gnews, signed=False)}, just where we draw the line "
            "between a gain that matters and one that does not. Only the original can settle this, since the stand-in's "
            "vectors were all rescaled to length one.",
            holds=gnews.verdict == "inconclusive" and gnews.low > 0,
            instead=f"RFD changes the score of GNews-sample by {estimate(gnews)}.",
        )

# %% tags=["prose"]
if "ii" in tested and len(transformers):
    say(
        f"Now the transformers. {rfd_on_transformers(study, estimate)} These are the runs behind those numbers:"
    )
    runs = {
        "model": transformers.model,
        "trained by the": transformers.recipe.map(MEASURED),
        "strength \N{GREEK SMALL LETTER LAMDA}": transformers["lambda"].map("{:g}".format),
        "learning rate": transformers.rate.map("{:g}".format),
        "epochs": transformers.epoch,
        "seeds": transformers.seeds,
    }
    table(transformers[[]].assign(**runs))
    faithful = [row.model for row in transformers.itertuples() if is_as_published(row)]
    by_command = study["search"].query("model in @faithful").merge(pd.DataFrame([AUTHORS_COMMAND]))
    if len(by_command):
        collapsed = by_command[by_command.collapsed]
        say(
            "Each is the model's best run on the dev pairs. The authors also published one command, for BERT, with strength "
            f"{AUTHORS_COMMAND['lambda']:g}, learning rate {AUTHORS_COMMAND['rate']:g} and {AUTHORS_COMMAND['epoch']} epochs. "
            f"At that setting, the dev score changes by {each(by_command, lambda row: estimate(row, column='gain'))}."
            + (
                f" For {names_of(collapsed.model)} that is a collapse, and we trained no further, though such a score may recover."
                if len(collapsed)
                else ""
            )
        )
    if len(short := transformers[~transformers.full_grid]):
        say(
            f"We tried only [part of the paper's settings](rfd.ipynb#choosing-a-setting) for {names_of(short.model)}, "
            "and a transformer's score can [swing widely during training](rfd.ipynb#a-transformer-epoch-by-epoch). "
            "The intervals leave out that unsteadiness, and even [a change of precision](manual/limits.md#rfd) can outweigh these gains. "
            "To settle the claim beyond those settings would take the rest of them, several seeds, and more test pairs. That needs a GPU."
        )

# %% tags=["prose"]
if {"ii", "iv-leace", "vii-before"} <= tested:
    erased = study["leace"].query("split == 'test' and measure == 'LEACE - vanilla'")
    of_table, of_networks = one(erased, followed), erased[~erased.model.isin(static)]
    bias = rows_of("vii-before")
    table_bias, network_bias = one(bias, followed), bias[~bias.model.isin(static)]
    finding(
        "The paper also says that GloVe gains more than the transformers because it has the stronger frequency bias. Our numbers fit that. "
        f"The first two components of {name_of(followed)} correlate {number(table_bias.value, 2)} with frequency, and the transformers' "
        f"{span(network_bias.value, 2)}. Erasing frequency with no training, by [LEACE](glossary.md#leace), gains the table "
        f"{number(of_table.value)} points, and the transformers only {span(of_networks.value)}.",
        holds=table_bias.low > network_bias.high.max() and of_table.low > of_networks.high.max(),
        instead=f"erasing frequency with no training gains {each(erased)}.",
    )

# %% [markdown]
# ## (iii) For static models, whitening adds nothing to RFD
#
# We take a static model after RFD, and score it before and after whitening. The paper's words are that whitening gave "no significant
# improvement". A test with too few pairs would always find that, so we ask for more: the whole interval must be below one point.
#
# The paper's explanation is that, for a static model, whitening and removing frequency do much the same thing. To test
# that, frequency must really be gone, and RFD does not ensure it. So we use [LEACE](glossary.md#leace), a formula that
# erases all that a linear classifier can read of frequency. Whitening must add nothing after LEACE. And LEACE's own
# gain must be due to frequency: it must beat erasing a shuffled label, and beat merely
# [centring](glossary.md#centring) the words. Evidence: [whitening after RFD](sts.ipynb#the-differences), and
# [after LEACE](sts.ipynb#removing-frequency-without-training).

# %% tags=["prose"]
claim(study, "iii")
if {"iii", "iii-leace"} <= tested:
    after_rfd, after_leace = figure_of("iii"), figure_of("iii-leace")
    finding(
        f"For {name_of(followed)}, whitening adds nothing in either test. It changes the score by {estimate(after_rfd)} after RFD, and by "
        f"{estimate(after_leace)} after LEACE. Yet there was more to gain: just centring the sentence vectors beats LEACE by "
        f"{number(-figure_of('iii-leace-sentences').value)} points. The authors fit a static model's whitening on its vocabulary, "
        "not on sentences, and it may add nothing only because [that is a poor choice](removes.ipynb).",
        holds=after_rfd.verdict == after_leace.verdict == "reproduced"
        and figure_of("iii-leace-sentences").high < 0,
        instead=f"whitening adds {each(rows_of('iii'))} after RFD.",
    )
    if len(others := other_tables("iii")):
        finding(
            f"We cannot say the same of {names_of(others.model)}. After RFD, whitening adds "
            f"{estimate(others.iloc[0], signed=False)}, which fits the paper's words, but is too close to call by our rule. After LEACE, it clearly adds "
            f"{span(other_tables('iii-leace').value)} points. To settle the claim would take the paper's own three static models, and perhaps more test pairs.",
            holds=list(others.verdict) == ["inconclusive"]
            and (others.low <= 0).all()
            and (other_tables("iii-leace").verdict == "not reproduced").all(),
            instead=f"whitening adds {each(rows_of('iii-leace'))} after LEACE.",
        )
    if "iii-equations" in tested:
        finding(
            f"The recipe matters too. When RFD follows the paper's equations, and not the authors' code, whitening adds {each(rows_of('iii-equations'))}.",
            holds=(rows_of("iii-equations").low > 0).all(),
            instead=f"whitening adds {each(rows_of('iii-equations'))} after RFD by the paper's equations.",
        )

# %% [markdown]
# ## (iv) For contextual models, whitening adds to RFD
#
# We take a transformer after RFD, and score it before and after whitening.
#
# The paper's explanation is that whitening does more for a transformer than remove frequency. If so, it must still add
# to the score after LEACE. Evidence: [whitening after RFD](sts.ipynb#the-differences), and
# [after LEACE](sts.ipynb#removing-frequency-without-training).

# %% tags=["prose"]
claim(study, "iv")
if {"iv", "iv-leace"} <= tested:
    after_rfd, after_leace = rows_of("iv"), rows_of("iv-leace")
    harm = (
        ", and some do harm that whitening only repairs" if (rows_of("ii").high < 0).any() else ""
    )
    finding(
        f"After RFD, whitening adds {span(after_rfd.value)} points. By itself that shows little, since our runs of RFD "
        f"[leave frequency in the vectors](rfd.ipynb#is-frequency-gone){harm}. "
        f"But whitening also adds {span(after_leace.value)} points after LEACE. So it does more than remove frequency, in the "
        "paper's own sense of that: what a linear classifier can read. All this is with whitening fitted on the scored sentences, as the authors fit it.",
        holds=(after_rfd.low > 0).all()
        and (after_leace.verdict == "reproduced").all()
        and (transformers.probe > 0.85).all(),
        instead=f"whitening adds {each(after_rfd)} after RFD, and {each(after_leace)} after LEACE.",
    )
    if "iv-size" in tested:
        size = rows_of("iv-size").iloc[0]
        say(
            f"The paper states the size for {name_of(size.model)}: it reports {number(size.paper)}, and we find {estimate(size, signed=False)}."
        )

# %% [markdown]
# ## (v) Rare words hurt GloVe, and not BERT
#
# We sort the pairs of sentences by how rare their words are, cut them into equal groups, and score each group. The
# [trend](glossary.md#trend) is the change in score from the commonest group to the rarest, along a straight line. The
# claim is that two models differ. So the static model's score must fall, and must fall further than BERT's on the same
# pairs. BERT is only the yardstick here, and gets no verdict of its own.
#
# The paper used the 2014 pairs of [STS](glossary.md#sts), a yearly contest. We fixed this plan before scoring any other year:
#
# - STS14 decides, with all its sources of text together, and with the authors' own ranking of the pairs by rarity. A run
#   that lacks their ranking uses ours.
# - If STS14 leaves a test inconclusive, the mean trend of the other years decides, by our ranking.
# - Pairs that share sentences form a *cluster*. If one cluster holds over a fiftieth of the pairs, a test must also pass
#   without it.
# - The paper blames the rare words' own vectors. If it is right, the fall should remain within each source of text, such
#   as headlines. It should also remain without the pairs that hold a word for which the model has no vector.
#
# Evidence: the trends [by the authors' ranking and in the other years](frequency.ipynb#the-authors-ranks-and-the-other-years),
# [within sources](frequency.ipynb#a-fairer-test), and [without unknown words](frequency.ipynb#unknown-is-not-rare).

# %% tags=["prose"]
claim(study, "v")
if {"v-authors", "v-repeat"} <= tested:
    theirs, years, paired = map(figure_of, ("v-authors", "v-repeat", "v-repeat-paired"))
    bert, bert_rest = (one(rows_of(test), "bert") for test in ("v-repeat", "v-repeat-rest"))
    known, within = figure_of("v-repeat-known"), figure_of("v-repeat-within")
    finding(
        f"We can [redraw the paper's curves](frequency.ipynb#the-authors-ranks-and-the-other-years), but our stricter test is inconclusive on its pairs and ranking: there the trend of {name_of(followed)} is {estimate(theirs)}. The other years "
        f"decide. Their mean trend is {estimate(years)}, a fall that is {number(-paired.value)} points steeper than BERT's. So rare words "
        f"hurt the static model more than they hurt BERT. That is all that the verdict covers, for they may hurt BERT as well. "
        f"Its own trend is {estimate(bert)}, and {estimate(bert_rest)} without the largest cluster.",
        holds=theirs.verdict == bert.verdict == bert_rest.verdict == "inconclusive"
        and years.verdict == paired.verdict == "reproduced",
        instead=f"the trend is {estimate(theirs)} by the authors' ranks, and {estimate(years)} over the other years.",
    )
    finding(
        f"We cannot tell whether the rare words' vectors are to blame. The trend shrinks to {estimate(within)} within each source of text, and to "
        f"{estimate(known)} without unknown words. To settle it, one would replace a pair's words with rarer ones of the same meaning, and have "
        "people rate the pair again.",
        holds=known.verdict == within.verdict == "inconclusive"
        and min(known.value, within.value) > years.value / 2,
        instead=f"the trend is {estimate(within)} within sources, and {estimate(known)} without unknown words.",
    )

# %% [markdown]
# ## (vi) Whitening and RFD help GloVe most on rare words, and not BERT
#
# We follow the plan of (v), but with each method's gain in place of the score. The gain must grow as words get rarer, and
# must grow faster for the static model than for BERT.
#
# The paper suggests that the cause is how each model was first trained. To test that, one would have to train models
# from scratch, and we did not. Evidence: [the trends in both gains](frequency.ipynb#the-authors-ranks-and-the-other-years).

# %% tags=["prose"]
claim(study, "vi")
if {"vi-wh-authors-paired", "vi-Fdeb-repeat-paired"} <= tested:
    own, paired = figure_of("vi-wh-authors"), figure_of("vi-wh-authors-paired")
    deciding = evidence[evidence.decides & (evidence.model == followed)]
    finding(
        f"For whitening, the claim holds on the paper's own pairs. From the commonest words to the rarest, its gain for {name_of(followed)} "
        f"grows by {estimate(own, signed=False)} points. That trend is {estimate(paired, signed=False)} points above BERT's, mostly because "
        "BERT's gain shrinks.",
        holds=set(deciding[deciding.test.str.startswith("vi-wh")].verdict) == {"reproduced"}
        and paired.value > 2 * own.value,
        instead=f"the trend in whitening's gain is {estimate(own)}, and {estimate(paired)} beside BERT's.",
    )
    own, paired = figure_of("vi-Fdeb-authors"), figure_of("vi-Fdeb-authors-paired")
    finding(
        f"It holds for RFD too. That gain grows by {estimate(own, signed=False)} points, a trend {estimate(paired, signed=False)} above BERT's. "
        f"The other years agree on both methods. But BERT's side of this rests on [our limited training of it](#ii-rfd-helps-every-model-but-gnews), "
        f"with {seeds_of('bert')}.",
        holds=set(deciding[deciding.test.str.startswith("vi-Fdeb")].verdict) == {"reproduced"}
        and all(figure_of(f"vi-{name}-repeat-paired").low > 0 for name in ("wh", "Fdeb")),
        instead=f"the trend in RFD's gain is {estimate(own)}, and {estimate(paired)} beside BERT's.",
    )
    unseen = study["further_trends"].query(
        "model == @followed and control == '' and kept == 'all pairs' and scheme == 'within subsets, without overlap'"
    )
    theirs, years = (
        unseen[(unseen.data == data) & (unseen.measure != "vanilla")]
        for data in ("the authors' ranks", "the other years")
    )
    if len(theirs) and len(years):
        finding(
            "A harder test keeps to one source of text at a time, and leaves out the pairs that also served for training or choosing. On the "
            f"{theirs.pairs.iloc[0]:,.0f} of the paper's pairs that are left, neither trend is clear. In the other years both are, and the "
            f"gains grow by {span(years.value)} points.",
            holds=(theirs.low < 0).all() and (theirs.high > 0).all() and (years.low > 0).all(),
            instead=f"within sources and on unseen pairs, the gains grow by {span(theirs.value)} on the paper's pairs, "
            f"and by {span(years.value)} in the other years.",
        )

# %% [markdown]
# ## (vii) The first two components track frequency before whitening, and not after
#
# The paper plots words along their first two [principal components](glossary.md#principal-component), the two
# directions in which they vary most, and colours them by frequency. Before whitening the colours are sorted, and after
# it they are mixed. To put a number on that, we find the direction in the picture that best predicts a word's
# [log frequency rank](glossary.md#frequency-rank), and take the correlation. Its whole interval must be above 0.1 before
# whitening, and below 0.1 after. A correlation of 0.1 explains one percent of the variance.
#
# From the pictures, the paper infers that whitening removes the frequency bias. If that were why the picture changed, the
# two directions that held frequency would have lost it. Algebra tells us in advance that they cannot, so this verdict is on the
# paper's argument, and no data could reverse it. We add a test of our own that could go either way.
# Evidence: [the pictures](anisotropy.ipynb#is-frequency-in-the-shape), and
# [our own test](anisotropy.ipynb#ask-the-neighbours).

# %% tags=["prose"]
claim(study, "vii")
if {"vii-before", "vii-whitened"} <= tested:
    before, after, same = (rows_of(f"vii-{view}") for view in ("before", "after", "same"))
    finding(
        f"We get the same pictures: the correlation is {span(before.value, 2)} before whitening, and {span(after.value, 2)} after. But they prove nothing. "
        "Whitened vectors vary equally in every direction, so their first two components are an arbitrary pair, and not the old two. Whitening only "
        f"rescales the old two, so their correlation with frequency cannot change. It is still {span(same.value, 2)}.",
        holds=(before.low > 0.1).all()
        and (after.value < 0.1).all()
        and abs(same.value.to_numpy() - before.value.to_numpy()).max() < 0.001,
        instead=f"the correlation is {span(before.value, 2)} before whitening, and {span(after.value, 2)} after.",
    )
    finding(
        "Our own test also finds frequency after whitening. A word's [nearest neighbours](glossary.md#nearest-neighbours) still tend to be "
        f"about as frequent as it is, with a correlation of {span(rows_of('vii-whitened').value, 2)}.",
        holds=(rows_of("vii-whitened").low > 0.1).all(),
        instead=f"a word's frequency correlates {span(rows_of('vii-whitened').value, 2)} with its neighbours' after whitening.",
    )
    share = (
        study["frequency"]
        .query("measure == 'cosine share'")
        .pivot(index="model", columns="state", values="value")
    )
    weakened = rows_of("vii-fall").query("low > 0")
    finding(
        f"The paper is right that whitening makes frequency count for less. The neighbours' correlation falls a little for {names_of(weakened.model)}. "
        f"And frequency's share of the cosine was as much as {share.raw.max():.1f}%, and is now at most {share.whitened.max():.1f}%, as it must be when no direction may "
        "stand out. Whitening removes frequency's extra weight, and keeps the information.",
        holds=len(weakened) and weakened.value.max() < 0.2 and (share.whitened < share.raw).all(),
        instead=f"frequency's share of the cosine is {span(share.raw, 1, '%')} before whitening, and {span(share.whitened, 1, '%')} after.",
    )

# %% [markdown]
# ## The rules
#
# The paper gives its results as figures, without the values behind them, and its text gives the size of only three
# gains. So a verdict rests on the direction of each effect. We compare those three sizes too, but they decide nothing.
# The program judges each test, then each model, and then each claim.
#
# **A test** looks at a difference in score, and at its 95% interval. We count a difference of under one point as too small
# to matter.
#
# | the paper expects | reproduced if | not reproduced if |
# |---|---|---|
# | a rise | the whole interval is above zero | the interval reaches zero or lower, and is wholly below one point |
# | no rise | the whole interval is below one point | the whole interval is above one point |
# | a size | our figure is within a point of theirs | the whole interval is more than a point from theirs |
#
# A fall is judged like a rise, with the sign reversed. Any other result is **inconclusive**: an interval that merely
# includes zero does not show that nothing happened. A clear rise of under a point is real but negligible, so it
# counts both as "a rise" and as "no rise".
#
# Tests that rest on training have three more rules.
#
# - **Limited training** can show that RFD does something, but not that it does nothing. To refute a claim, we must have
#   tried all the paper's settings, or the [setting](glossary.md#setting) of the command that its authors published. That
#   command names BERT, and we apply it to the other transformers too. A failure then refutes the claim only at the
#   settings that we tried. Where we tried neither, the test's result says "short budget".
# - **A run has collapsed** if it ends over ten points below the unchanged model on the dev pairs. That counts against
#   claim (ii). It decides nothing else, since whitening would only be repairing the damage.
# - **Where a model was trained by both [recipes](glossary.md#recipe)**, the one that the run's
#   [profile](glossary.md#profile) lists first decides.
#
# **A model** reproduces a claim if it passes all of that claim's deciding tests. It does not if it fails any.
# Otherwise it is inconclusive.
#
# **A claim** is judged in the same way, over those of the paper's own models that we ran. The rest are **not run**, and
# count neither way. Only if we ran none of them do other models decide, and then the verdict says so. The scores and the
# explanation are judged apart, so they may rest on different models.
#
# Can every claim fail under these rules? To check, we made up data on which the paper's scores are right throughout, and the
# program reproduces all seven claims. Then we made each claim false in turn, and each came out *not reproduced*. Those
# checks are in `tests/study/chapters/test_verdicts.py`.
#
# We do not widen the intervals to allow for making many tests. The appendix shows
# [how often an interval holds the true value](crosschecks.ipynb#do-the-intervals-cover).
#
# ## Run your own tests
#
# Every run writes these verdicts to `results/conclusions.csv`, and their tests to `evidence.csv`. It also saves every
# pair's cosine under every setting, so you can try a test of your own with no model.
# [The manual](manual/results.md) describes the files.
