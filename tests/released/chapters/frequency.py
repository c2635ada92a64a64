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
# # Are rare words the problem?
#
# **The paper finds that GloVe does worse as a pair's words get rarer, that whitening and RFD mend this,
# and that BERT has no such weakness. Is it so?**

# %% tags=["parameters"]
profile = "quick"  # quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = ""  # a finished run's results, to draw from in place of computing

# %% tags=["setup"]
from whitebook.chapter import open_study
from whitebook.plots import scores as plot
from whitebook.plots import show
from whitebook.prose import budget, crosstab, each, effects, plain, say, score

study = open_study(profile, overrides, models, seed, results)

# %% tags=["prose"]
curves, trends, composition = study["curves"], study["trends"], study["composition"]
schemes = list(trends.scheme.unique())
fair = "within subsets" if "within subsets" in schemes else "pooled"
vanilla = trends.query("measure == 'vanilla'")
pooled, apart = (vanilla[vanilla.scheme == name] for name in ("pooled", "within subsets"))
say(
    effects(pooled, "Going from the commonest words to the rarest", "the vanilla score"),
    effects(apart, "Among pairs from the same source of text, that", "the vanilla score"),
    budget(study["chosen"][study["chosen"].model.isin(curves.model)]),
)

# %% [markdown]
# ## The paper's curves
#
# Give each word its frequency rank $r(w)$, one for the most common. A pair's rarity is the mean rank of
# its $N$ words (Eq. 11), and a data set's is the mean over its $P$ pairs (Eq. 12):
#
# $$R_\text{sent}(p) = \frac1N \sum_{w \in p} r(w), \qquad
# R_\text{dataset} = \frac1P \sum_p R_\text{sent}(p).$$
#
# Now drop the rarest pair again and again, and score what is left. Each curve below starts from the whole
# data set at its right end, and loses rare words as it runs left.

# %% tags=["prose"]
data = study.run["data"]["curves"]
static = study["models"].query("kind == 'static' and status == 'studied'").model
say(
    f"The data are {data['pairs']:,} pairs of {plain(data['name'])}. All models share one rank list, "
    f"that of {plain(static.iloc[0]) if len(static) else 'wordfreq'}, and a word missing from it has "
    f"rank {composition.unknown_rank[0]:,}. The mean rank over all pairs is "
    f"{curves.mean_rank.max():,.0f}. Whitening is fitted once, not on each subset."
)

# %%
show(
    plot.curves(curves),
    "The paper's Figure 6, with 95% bands. Words get rarer to the right.",
    alt="For each model, the score in four settings against the mean frequency rank.",
)

# %%
ends = curves[curves.pairs.isin([curves.pairs.min(), curves.pairs.max()])].sort_values(
    "pairs", kind="stable"
)
crosstab(ends, ["model", "pairs"], "setting", score, fold="The two ends of each curve")
line = curves.query("setting == 'vanilla'")
by_model = line.groupby("model", sort=False)
peaks, whole = (line.loc[place] for place in (by_model.value.idxmax(), by_model.pairs.idxmax()))
say(
    "From its highest point to the whole data set, the vanilla curve falls by "
    + each(peaks.assign(fall=peaks.value - whole.value.to_numpy()), lambda row: f"{row.fall:.1f}")
    + "."
)

# %% [markdown]
# Small subsets give noisy scores, so a curve would wander even if rarity meant nothing. As a control, we
# drop the same number of pairs at random.

# %%
show(
    plot.curves(curves, control=True),
    "The vanilla curve, and the range that holds 95% of random subsets of the same size.",
    alt="For each model, one curve against a band that narrows to a point at the right.",
)
partial = curves[(curves.setting == "vanilla") & (curves.pairs < curves.pairs.max())]
outside = partial.assign(
    above=partial.value > partial.random_high, below=partial.value < partial.random_low
)
outside = outside.groupby("model", sort=False)[["above", "below"]].mean().reset_index()
say(
    "The share of the curve's points above the band, and below it, is "
    + each(outside, lambda row: f"{row.above:.0%} and {row.below:.0%}")
    + ". Above means that the pairs with common words are easier than random ones."
)

# %% [markdown]
# ## Two reasons to distrust a curve
#
# First, its subsets are nested. Neighbouring points share nearly all their pairs, so a smooth slope is
# one observation drawn many times. We should compare *disjoint* bins.
#
# Second, the data set is a mixture of sources, such as captions, headlines and forum posts. If rare words
# come from some sources and common words from others, the curve may only show which sources are hard.

# %%
show(
    plot.composition(composition),
    "The pairs, sorted by rarity into equal bins, and the subsets that they come from.",
    alt="Stacked bars of each subset's share in each frequency bin.",
)
shares = composition.assign(
    share=composition.pairs / composition.groupby("bin").pairs.transform("sum")
)
largest = shares.loc[shares.groupby("bin").share.idxmax()]
first, last = largest.iloc[0], largest.iloc[-1]
say(
    f"The largest source in the commonest bin is {plain(first.subset)}, with {first.share:.0%} of it. In "
    f"the rarest it is {plain(last.subset)}, with {last.share:.0%}."
)

# %% [markdown]
# ## A fairer test
#
# So we bin twice. *Pooled* bins sort all the pairs together. Bins *within subsets* sort each source on
# its own, score it on its own, and average the sources by size, so that every bin has the same mixture.

# %%
bins = study["bins"]
show(
    plot.bins(bins[bins.scheme.isin(["pooled", "within subsets"])]),
    "The score in disjoint bins of rarity, with 95% intervals.",
    alt="For each model, the score in four settings across bins, pooled and within subsets.",
)

# %% [markdown]
# We fit a line through the bins, and call its rise from the first to the last the **trend**. A negative
# trend for vanilla means that rare words hurt. A positive trend for a difference, such as wh less
# vanilla, means that the method helps more where words are rare.

# %%
shown = trends[trends.measure.isin(["vanilla", "wh - vanilla", "Fdeb - vanilla"])]
crosstab(shown, ["model", "scheme"], "measure")
within = trends[trends.scheme == fair]
say(
    "No subset is large enough to be binned on its own." * (fair == "pooled"),
    *(
        effects(
            within[within.measure == f"{name} - vanilla"],
            f"Binned {fair}, rarity",
            f"the gain from {words}",
            figures=False,
        )
        for name, words in (("wh", "whitening"), ("Fdeb", "RFD"))
    ),
    f"{composition.overlapping.sum():,} of the pairs also occur in the RFD corpus or the dev split. "
    + (
        "The rows *without overlap* leave those out, along with any subset that becomes too small."
        if "within subsets, without overlap" in schemes
        else "No subset has enough other pairs for a trend without them."
    )
    if composition.overlapping.sum()
    else "",
)

# %% [markdown]
# Even within a source, rarity is not an experiment. Pairs with rare words may differ in other
# ways, and a rare word that two sentences share is strong evidence that they are alike. A trend says
# where a model is weak, not why.
