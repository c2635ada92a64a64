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
# **Which of the paper's claims hold?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
from whitebook.show.chapter import open_study
from whitebook.show.prose import budget, lineup, listed, say
from whitebook.show.summary import claim

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
verdicts, counts = study["verdicts"], study["claims"].verdict.value_counts()
passed = verdicts.claim[verdicts.verdict == "reproduced"]
ran = counts.drop("not run", errors="ignore")
say(
    f"We split the paper's seven claims into {ran.sum()} tests, each of one model. Of these, "
    f"{listed(f'{count} came out *{verdict}*' for verdict, count in ran.items())}. Of the passes, {passed.str.startswith('vii').sum()} are of the last claim alone, so read the pattern rather than the count. The "
    "tests are not independent, their intervals are not widened for being many, and one with a short "
    "training budget can pass but cannot fail.",
    f"{lineup(study['models'])} {budget(study['chosen'])}",
)

# %% [markdown]
# ## The rules
#
# The paper gives its results as figures, without the values behind them. Its text gives
# seven claims and three numbers. A program judges each from our figure and its 95% interval, with a margin of one point:
#
# | the paper expects | reproduced if | not reproduced if |
# |---|---|---|
# | a rise | the whole interval is above zero | that fails, and the whole interval is below one point |
# | no rise | the whole interval is below one point | the whole interval is above one point |
# | a size | our figure is within a point of theirs | the whole interval is more than a point from theirs |
#
# A fall is judged as a rise with the sign reversed. Anything else is **inconclusive**: an interval that
# merely holds zero does not show that nothing happened. A clear rise of less than a point passes both of
# the first two tests, being real but negligible.
#
# Two more rules keep us honest. A short training budget cannot refute a claim about the paper's long one,
# so there, marked †, *not reproduced* becomes *inconclusive*. And a stand-in's verdict is its own: the model that it
# stands in for stays **not run**.
#
# ## (i) Whitening helps every model
#
# The test is wh less vanilla, on the test split.

# %% tags=["prose"]
claim(verdicts, {"i": "direction", "i-size": "size"})

# %% [markdown]
# ## (ii) RFD helps every model but GNews
#
# The test is Fdeb less vanilla. It asks only whether the score rises; [the RFD chapter](rfd.ipynb) asks
# whether frequency is the reason.

# %% tags=["prose"]
claim(verdicts, {"ii": "direction", "ii-size": "size"})

# %% [markdown]
# ## (iii) For static models, whitening adds nothing to RFD
#
# The test is Fdeb-wh less Fdeb. From this the paper concludes that whitening and debiasing do the same
# thing to static embeddings.

# %% tags=["prose"]
claim(verdicts, {"iii": "direction"})

# %% [markdown]
# ## (iv) For contextual models, whitening adds to RFD
#
# The test is the same. It is an easy one to pass: if RFD changes the model little, it is claim (i)
# again, and if RFD harms the model, whitening may only be undoing the harm.

# %% tags=["prose"]
claim(verdicts, {"iv": "direction", "iv-size": "size"})

# %% [markdown]
# ## (v) Rare words hurt GloVe, and not BERT
#
# The test is the vanilla score's [trend across disjoint bins](frequency.ipynb) of rarity. Pooled bins are
# nearest to what the paper drew; bins within subsets ask whether rarity or the source of the text is at
# work. A trend's interval is wide beside the margin, so *no fall* can seldom be shown even when it is true;
# the same goes for *no rise* in the next claim.

# %% tags=["prose"]
claim(verdicts, {"v": "pooled", "v-within": "within subsets"})

# %% [markdown]
# ## (vi) Whitening and RFD help GloVe most on rare words, and not BERT
#
# The test is the trend in each method's gain over vanilla.

# %% tags=["prose"]
claim(
    verdicts,
    {
        "vi-wh": "wh, pooled",
        "vi-wh-within": "wh, within subsets",
        "vi-Fdeb": "Fdeb, pooled",
        "vi-Fdeb-within": "Fdeb, within subsets",
    },
)

# %% [markdown]
# ## (vii) Frequency shapes the space before whitening, and not after
#
# The paper's evidence is a picture that [would look the same whatever the truth](anisotropy.ipynb). We
# test whether frequency's share of the cosine falls, and whether what is left is below the margin. The
# units here are percentage points. Its share of the *variance* is no test, since whitening caps that by
# construction. A model whose share was small to begin with passes the second test for nothing.

# %% tags=["prose"]
claim(
    verdicts,
    {
        "vii-cosine": "fall in cosine share",
        "vii-after": "cosine share left",
    },
    digits=2,
)

# %% [markdown]
# ## Run your own tests
#
# Every run writes these verdicts to `results/claims.csv`, and every pair's cosine under every setting
# beside it. [The manual](manual/results.md) describes the files.
