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
# # Removing frequency on purpose
#
# **To learn whether whitening removes frequency, the paper compares it with a method meant to remove
# frequency and nothing else. Does that method do what it is meant to?**

# %% tags=["parameters"]
profile = "quick"  # quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = ""  # a finished run's results, to draw from in place of computing

# %% tags=["setup"]
from whitebook.chapter import open_study
from whitebook.plots import show
from whitebook.plots import training as plot
from whitebook.prose import (
    budget,
    crosstab,
    each,
    effects,
    estimate,
    listed,
    plain,
    say,
    table,
)
from whitebook.summary import hypothesis

study = open_study(profile, overrides, models, seed, results)

# %% tags=["prose"]
chosen, search = study["chosen"], study["search"]
gains = study["gains"].query("split == 'test'")
leading = chosen.drop_duplicates("model")
say(
    "We judge by a classifier that is trained afterwards to tell frequent words from rare. If frequency "
    "were gone, its AUC would fall to one half. At the best setting, it goes "
    + each(leading, lambda row: f"from {row.probe_before:.2f} to {row.probe:.2f}")
    + f". The lowest under any chosen setting is {chosen.probe.min():.2f}.",
    budget(chosen)
    + f" Popular words are the top {study.run['profile']['popular_percent']:g}% of the vocabulary.",
)

# %% [markdown]
# ## The game
#
# *Reconstruction-based frequency debiasing*, or RFD, is a game between two players, after
# {cite:t}`gong2018`. Call the most frequent $t$ percent of the vocabulary *popular* and the rest *rare*.
#
# - A linear **discriminator** looks at a word's vector and guesses its class. It learns to lower its
#   cross-entropy $L_D$ (Eq. 5).
# - The **embeddings** $v(w)$ learn to stay near the pretrained ones $e(w)$, while making the
#   discriminator fail. They lower (Eq. 4 and 6)
#
# $$\operatorname{mean} \big( v(w) - e(w) \big)^2 \;-\; \lambda\, L_D .$$
#
# The two take turns, one step each on every batch. For a static model, the table itself is trained. For
# a contextual one, the whole network is, and both losses are taken on each token's state in the first
# and last layers (Eq. 7 to 10). The paper calls the result *Fdeb*.
#
# The paper's equations and its authors' code differ, so we have two recipes.
#
# | | `authors` | `equations` |
# |---|---|---|
# | a static table starts from | small random numbers | the pretrained vectors |
# | batches | in file order, so by frequency for a table | shuffled |
# | a contextual token is popular if | its id is low | it is frequent in English |
# | tokens hidden from the discriminator | BERT's special ids, in any model | the model's special tokens |
# | the two classes weigh | as the other's share of the vocabulary | half each |
#
# Neither spends anything on padding, which the authors' loss includes. [The
# appendix](crosschecks.ipynb) lists every such deviation.
#
# ## Training

# %%
losses = study["losses"]
show(
    plot.losses(losses),
    "The two parts of the loss in every trial. Left: how far the vectors are from the pretrained "
    "ones. Right: the discriminator's cross-entropy, which it wants low and the embeddings want high.",
    alt="For each model and recipe, curves of squared error and of cross-entropy against the epoch.",
)

# %%
ends = losses.merge(chosen.query("control == ''")[["model", "recipe", "lambda", "rate"]])
ends = ends.groupby(["model", "recipe"], sort=False)[["error", "cross_entropy"]].agg(
    ["first", "last"]
)
ends.columns = [
    "squared error, first",
    "squared error, last",
    "cross-entropy, first",
    "cross-entropy, last",
]
say("The ends of those curves, for each recipe's chosen rate and strength:")
table(ends.reset_index(), 4)

# %% [markdown]
# Read the left panels by where a recipe starts. From random numbers the error begins high, and most of
# training is spent copying the table. From the pretrained model it begins at zero, and any rise is the
# price of fighting the discriminator, or of steps that are too large.
#
# Do not read success from the right panels. A high cross-entropy shows that *this* discriminator was
# fooled, which the embeddings can manage just by moving faster than it learns. With batches in file
# order it is worse: nearly every batch holds one class, so a discriminator can do well by guessing
# whatever came last.
#
# ## Choosing a setting
#
# For each recipe we keep the strength $\lambda$, learning rate and number of epochs with the best
# [similarity score](sts.ipynb) on the *dev split*, the pairs set aside for choosing. Only that setting, and its controls, is ever scored on test.

# %%
show(
    plot.search(search),
    "The whole search: each setting's dev score, less the pretrained model's. Trials with "
    "\N{GREEK SMALL LETTER LAMDA} = 0 are controls, and cannot be chosen.",
    alt="For each model and recipe, the gain on dev against epochs, with the best point ringed.",
)

# %%
best = search.query("chosen")
table(
    best[["model", "recipe"]].assign(
        **{name: best[name].map("{:g}".format) for name in ("lambda", "rate")},
        epochs=best.epoch,
        **{"gain on dev": [estimate(row, column="gain") for row in best.itertuples()]},
    )
)
trials = search[search["lambda"] > 0]
say(
    f"Of {len(trials)} settings, {(trials.gain_low > 0).sum()} are clearly above the pretrained model "
    f"on dev and {(trials.gain_high < 0).sum()} are clearly below it. The winners' dev gains are "
    "flattered by having been chosen; [the next chapter](sts.ipynb) gives their gains on test."
)

# %% [markdown]
# ## Is frequency gone?
#
# We set the discriminator aside and fit a fresh linear probe, scoring it only on word types that it was
# not fitted on. A transformer's tokens come from the dev split here, so its AUC differs a little from the
# first chapter's. Beside it stands the *relative error* of reconstruction: the squared distance that the vectors
# moved, as a share of their squared length. There are two controls, each trained at the chosen setting:
#
# - **Shuffled labels**: the discriminator's classes are dealt at random, so it knows nothing of
#   frequency.
# - **Lambda 0**: no adversary at all. This needs a random start; from pretrained vectors nothing would
#   move.

# %%
table(
    chosen[["model", "recipe", "control", "seeds"]].assign(
        **{
            "relative error": chosen.error,
            "AUC before": chosen.probe_before,
            "AUC after": [estimate(r, 3, False, "probe") for r in chosen.itertuples()],
        }
    ),
    3,
)
real = chosen.query("control == ''")


def named(rows):
    return listed(
        f"{plain(row.model)} ({row.recipe}, by {abs(row.probe_fall):.3f})"
        for row in rows.itertuples()
    )


lower, higher = real.query("probe_fall_low > 0"), real.query("probe_fall_high < 0")
readable = real.query("probe_low > 0.5")
say(
    (f"RFD clearly lowers the probe's AUC for {named(lower)}. " if len(lower) else "")
    + (
        f"RFD clearly *raises* the probe's AUC for {named(higher)}. That can happen because the adversary pushes "
        "popular words one way and rare words the other, and so writes the class into the vector. "
        if len(higher)
        else ""
    )
    + (
        "In every case the probe still does better than chance, so a linear reader can still find "
        "frequency in Fdeb."
        if len(readable) == len(real)
        else f"The probe is no longer clearly above chance for {named(real.drop(readable.index))}."
    )
)

# %% [markdown]
# ## Is the gain the adversary's?
#
# If RFD helps *because* it removes frequency, its controls should not help. Each difference below is in
# points of the test score.

# %%
controls = gains[
    gains.contrast.str.contains("lambda 0|shuffled") | (gains.contrast == "Fdeb - vanilla")
]
crosstab(controls[controls.recipe != ""], ["model", "recipe"], "contrast")
shuffled = gains.query("leading and contrast == 'Fdeb - shuffled labels'")
say(
    effects(
        shuffled,
        "Under each model's first recipe, using true labels in place of shuffled ones",
        figures=False,
    )
    or "This profile has no shuffled-label control under a model's first recipe."
)

# %% [markdown]
# The authors' static recipe suggests another explanation. The table starts near zero, and Adam moves
# every number at about the same pace, however far it has to go. Stop early, and some words have grown
# to their full length while others have not. A sentence vector is a mean, so a short word counts for
# less. If the short ones are the frequent ones, then unfinished copying acts as a frequency weighting,
# a well-known aid to sentence vectors {cite:p}`arora2017`, and the adversary is not needed.

# %%
static = study["models"].query("kind == 'static'").model
lengths = study["lengths"].query("recipe == 'authors'")
lengths = lengths[lengths.model.isin(static)]
if len(lengths):
    show(
        plot.lengths(lengths),
        "How much of its pretrained length a word has at the chosen epoch, by frequency rank, for "
        "the words in the dev split.",
        alt="For each static model, curves of relative vector length against frequency rank.",
    )
    ends = lengths.query("control == ''").groupby("model", sort=False).ratio.agg(["first", "last"])
    say(
        "From the most frequent band of words to the rarest, Fdeb's lengths go "
        + each(ends.reset_index(), lambda row: f"from {row.first:.0%} to {row.last:.0%}")
        + "."
    )

# %% [markdown]
# We test this explanation in parts. *Converged* is the run with no adversary at the largest rate and the last
# epoch, when its copying is finished. *Lengths only* keeps the pretrained directions, and takes its lengths
# from the best run with no adversary. The parts that compare trials are scored on dev, which flatters the best
# of them a little.
#
# A gain is *confirmed* if its whole interval is above zero, and *refuted* if it is not and the whole interval
# is below one point. So *refuted* means "absent, or too small to matter". The absence of a gain is confirmed
# by an interval below one point, and refuted by one above it.

# %% tags=["prose"]
hypothesis(
    study["hypotheses"].query("hypothesis == 'adversary'"),
    "This profile does not run the authors' static recipe with lambda 0, so that is not tested here.",
)
tested = study["hypotheses"].query("hypothesis == 'adversary'")
left = tested.query("contrast == 'lambda 0 - lengths only' and verdict == 'refuted'").model
left = left[left.isin(tested.query("contrast == 'lambda 0 - vanilla' and low > 1").model)]
if len(tested):
    say(
        effects(
            tested.query("contrast == 'Fdeb - lambda 0'"),
            "Switching the adversary on",
            figures=False,
        ),
        f"For {listed(map(plain, left))}, lengths are not the whole story. The rest of the gain lies in the "
        "*directions* of the unfinished vectors; we have not isolated why those help."
        if len(left)
        else "",
        "This profile stops too early to test what happens when the copying finishes."
        if not tested.contrast.str.contains("converged").any()
        else "",
    )

# %% [markdown]
# ## Do the paper's rates suit a transformer?
#
# The paper searches the same learning rates for tables and for networks, and they are far above those
# at which a pretrained transformer is usually fine-tuned. Given many epochs, a network may recover from
# the first large steps. Given few, we would expect it to lose frequency by losing much else too.

# %%
networks = search[~search.model.isin(static)]
networks = networks.loc[networks.groupby(["model", "recipe", "rate"], sort=False).dev.idxmax()]
if len(networks):
    table(
        networks[["model", "recipe"]].assign(
            **{
                "rate": networks.rate.map("{:g}".format),
                "gain on dev": [estimate(r, column="gain") for r in networks.itertuples()],
                "relative error": networks.error,
                "fall in AUC": [estimate(r, 3, column="probe_fall") for r in networks.itertuples()],
            }
        ),
        3,
    )

# %% tags=["prose"]
hypothesis(
    study["hypotheses"].query("hypothesis == 'rate'"),
    "This profile does not train a transformer at both the paper's rate and a smaller one, so that is "
    "not tested here.",
)
if len(networks):
    say(
        f"Of these {len(networks)} runs, {(networks.gain_low > 0).sum()} clearly beat the pretrained model, "
        f"and none takes the probe's AUC below {networks.probe.min():.2f}. Differences between rates rest "
        "on one training seed, which their intervals do not reflect."
    )
