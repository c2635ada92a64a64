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
# # Does whitening add to debiasing?
#
# **If whitening only removes frequency, it should have nothing left to do once RFD has run. Does it?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import numpy as np
import pandas as pd
import seaborn.objects as so
from scipy import stats

from whitebook.show.chapter import open_study
from whitebook.show.figures import draw, show
from whitebook.show.findings import finding
from whitebook.show.prose import budget, each, effects, estimate, plain, say, score
from whitebook.show.tables import crosstab, table
from whitebook.show.theme import BLUE, COLOURS, MARKERS, WIDTH

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
studied = study["chosen"].model
scores, gains = (t[t.model.isin(studied)] for t in (study["scores"], study["gains"]))
on_test = gains.query("split == 'test' and leading")
say(
    effects(on_test.query("contrast == 'Fdeb-wh - Fdeb'"), "On test, whitening after RFD"),
    budget(study["chosen"]),
)

# %% [markdown]
# ## The task
#
# In *semantic textual similarity* (STS), people rate how alike two sentences are in meaning
# ([Cer et al., 2017](#cite-cer2017)). A model rates them by the cosine of their vectors, and its **score** is the Spearman
# rank correlation between the two ratings, times a hundred.
#
# A static model's sentence vector is the mean of its known words, punctuation included. A contextual
# model's is the mean over all tokens of the outputs of its first and last transformer layers
# ([Huang et al., 2021](#cite-huang2021)). Each model is scored in the paper's four settings:
#
# | | not whitened | whitened |
# |---|---|---|
# | **pretrained** | vanilla | wh |
# | **after RFD** | Fdeb | Fdeb-wh |
#
# One detail is in the authors' code and not in their paper. A static model's whitening is fitted on its
# *whole vocabulary*, but a contextual model's on *the very sentences being scored*. We do the same. So
# a difference between the two kinds of model may be a difference between those two fits.

# %% tags=["prose"]
run = study.run
data, settings = run["data"], run["profile"]
empty = scores.query("split == 'test' and setting == 'vanilla' and empty_sentences > 0")
say(
    f"Dev is {data['dev']['pairs']:,} pairs of {plain(data['dev']['name'])}, and test is "
    f"{data['test']['pairs']:,} pairs of {plain(data['test']['name'])}. The text is "
    + (
        "lowercased and tokenised, as the authors' was."
        if settings["text"] == "tokenised"
        else "as it stands."
    )
    + (
        " Test sentences with no known word number "
        f"{each(empty, lambda row: str(row.empty_sentences))}; a zero vector's cosine counts as zero."
        if len(empty)
        else " Every model knows a word of every test sentence."
    ),
    f"Brackets and bars are 95% intervals from {settings['resamples']:,} bootstrap resamples. Pairs that "
    "share a sentence are drawn together, and the fitted transforms are held fixed. Where RFD ran with "
    "several seeds, its score is their mean.",
)

# %% [markdown]
# ## One score, by hand
#
# The run kept its sentence vectors for the dev pairs, so we can compute a score here, with no model.
# `vectors` has a row for the first sentence of every pair, then a row for every second.


# %% tags=["show"]
def similarities(vectors):
    first, second = np.split(vectors, 2)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (first * second).sum(axis=1) / lengths.clip(1e-30)


def sts_score(vectors, ratings):
    return 100 * stats.spearmanr(ratings, similarities(vectors)).statistic


def whitened(vectors):
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    varies = variances > 1e-8 * variances.max()  # the rest is rounding, which must not be magnified
    turned = (vectors - vectors.mean(axis=0)) @ directions[:, varies]
    return turned / np.sqrt(variances[varies])


samples = study.sentence_samples()
rows = []
for sample in samples:
    before = sts_score(sample.vectors, sample.ratings)
    after = sts_score(whitened(sample.vectors), sample.ratings)
    rows.append((sample.model, before, after))
worked = pd.DataFrame(rows, columns=["model", "as it is", "whitened"])

# %%
if samples:
    table(study.keep("worked_scores", worked), 2)
    example, ours = samples[-1], worked.iloc[-1]
    states = {"as it is": example.vectors, "whitened": whitened(example.vectors)}
    pairs = pd.concat(
        pd.DataFrame({"state": state, "rating": example.ratings, "similarity": similarities(X)})
        for state, X in states.items()
    )
    plot = (
        so.Plot(pairs.reset_index(), x="rating", y="similarity")
        .facet("state")
        .add(so.Dots(color=BLUE, pointsize=2, artist_kws={"rasterized": True}))
        .label(x="people's rating")
    )
    show(
        plot,
        "ratings",
        f"Every dev pair, as people rate it and as {plain(example.model)} does.",
        alt="Two scatter plots of similarity against rating. The whitened one rises more steeply.",
    )
    unrelated = pairs[pairs.rating <= pairs.rating.quantile(0.2)]
    crowded, spread = unrelated.groupby("state", sort=False).similarity.mean()
    finding(
        f"To {plain(example.model)}, everything looks alike: the fifth of the pairs that people rate "
        f"lowest still have a mean similarity of {crowded:.2f}. Whitening brings that to {spread:.2f}. "
        "Stretching the scale alone could not move a rank correlation, but whitening also reorders the "
        f"pairs, and the score rises from {ours['as it is']:.1f} to {ours.whitened:.1f}.",
        holds=crowded > 0.5 > spread and ours.whitened > ours["as it is"] + 1,
        instead=f"whitening takes the score of {plain(example.model)} from {ours['as it is']:.1f} to "
        f"{ours.whitened:.1f}, and the mean similarity of its least alike pairs from {crowded:.2f} to "
        f"{spread:.2f}.",
    )

# %% [markdown]
# That cell whitens every model on the sentences being scored. For a transformer this is the paper's *wh*.
# For a static model it is not, so its figure below is another; [a later chapter](removes.ipynb) returns to
# the gap. To see how much rests on the measure, put `pearsonr` in place of `spearmanr`, or a distance in
# place of the cosine.
#
# ## The scores

# %%
leading, baselines = scores.query("leading"), study["baselines"]
plot = (
    so.Plot(leading.query("split in ('dev', 'test')"), y="model", color="setting")
    .facet("split")
    .add(so.Range(), so.Dodge(by=["color"]), xmin="low", xmax="high", legend=False)
    .add(so.Dot(pointsize=4), so.Dodge(by=["color"]), x="value", marker="setting")
    .scale(color=COLOURS, marker=MARKERS)
    .label(x="score", y="")
    .layout(size=(WIDTH, 1 + 0.6 * leading.model.nunique()))
)
figure = draw(plot)
for ax, (_, floors) in zip(figure.axes, baselines.groupby("split"), strict=True):
    for floor, dashes in zip(floors.value, ("--", ":"), strict=True):
        ax.axvline(floor, color="black", linestyle=dashes, linewidth=0.8)
show(
    figure,
    "scores",
    "The paper's Figures 4 and 5. The lines are two methods that know nothing of meaning, and see only "
    "which words a pair shares: TF-IDF, dashed, and random word vectors, dotted.",
    alt="Scores of each model in four settings, on dev and on test, with intervals.",
)

# %%
crosstab(leading.query("split in ('dev', 'test')"), ["model", "split"], "setting", score)
floor = baselines.query("split == 'test'").set_index("model")
tested = leading.query("split == 'test'")
say(
    f"On test, TF-IDF scores {score(floor.loc['TF-IDF'])} and averaged random word vectors score "
    f"{score(floor.loc['random word vectors'])}. Of the {len(tested)} test scores above, "
    f"{(tested.value > floor.value['TF-IDF']).sum()} are higher than TF-IDF's, and "
    f"{(tested.value > floor.high['TF-IDF']).sum()} are above its interval. A model below that line does no better on this test "
    "than counting shared words."
)

# %% [markdown]
# ## The differences
#
# Those intervals overlap more than the comparison deserves, since every setting meets the same easy and
# hard pairs. To compare two settings we resample once and score both, which gives a *paired* interval
# for their difference.

# %%
contrasts = gains[gains.contrast.isin(["wh - vanilla", "Fdeb - vanilla", "Fdeb-wh - Fdeb"])]
crosstab(contrasts.query("split == 'test' and leading"), ["model"], "contrast")
say(
    effects(on_test.query("contrast == 'wh - vanilla'"), "Whitening", figures=False)
    + " "
    + effects(on_test.query("contrast == 'Fdeb - vanilla'"), "RFD", figures=False),
    "If you will whiten anyway, is RFD worth running first? "
    + effects(on_test.query("contrast == 'Fdeb-wh - wh'"), "Doing so", "the whitened score"),
)

# %% [markdown]
# The paper's argument rests on the last column. Where whitening still gains, the paper concludes that it
# removes something *other than frequency*; that assumes RFD removed all the frequency. Where it gains
# nothing, the paper concludes that it removes *only* frequency; that assumes RFD's own gain came from
# removing it. [The previous chapter](rfd.ipynb) tested both assumptions.
#
# ## Would other choices change this?
#
# ### The recipe and the seed
#
# Above, Fdeb is each model's first recipe. Here is every recipe, on test.

# %%
fdeb = scores.query("split == 'test' and setting == 'Fdeb' and control == ''")
spans = [
    f"{row.worst_seed:.1f} to {row.best_seed:.1f}" if row.seeds > 1 else "one seed"
    for row in fdeb.itertuples()
]
recipes = contrasts.query("split == 'test'").merge(
    fdeb[["model", "recipe"]].assign(**{"Fdeb over seeds": spans})
)
crosstab(recipes, ["model", "recipe", "Fdeb over seeds"], "contrast")
others = recipes.query("not leading and contrast == 'Fdeb-wh - Fdeb'")
say(
    *(
        effects(rows, f"Under the *{recipe}* recipe instead, whitening after RFD", figures=False)
        for recipe, rows in others.groupby("recipe")
    ),
    "The contrast between static and contextual models is only fair within one recipe.",
)

# %% [markdown]
# ### Pairs that were seen before
#
# Some test pairs also occur in the corpus that contextual RFD trains on, or in the dev split that
# chooses its setting.

# %%
unseen = leading.query("split == 'test without overlap'")
if len(unseen):
    crosstab(unseen, ["model"], "setting", score)
    both = unseen.merge(tested, on=["model", "setting"])
    say(
        f"These are the scores without those {both.pairs_y[0] - both.pairs_x[0]} pairs. None moves by "
        f"more than {(both.value_x - both.value_y).abs().max():.2f} points."
    )
else:
    say("In this run either none of them do, or too few others remain to score.")

# %% [markdown]
# ### Lowercasing
#
# The authors' test file is lowercased and tokenised, even for models that were trained on text with
# capitals.

# %%
if "preparation" in study:
    prepared = study["preparation"]
    change = [estimate(row) for row in prepared.itertuples()]
    table(prepared[["model", "setting", "original", "prepared"]].assign(change=change))
    say(
        effects(
            prepared.query("setting == 'vanilla'"), "Preparing the text", "the vanilla score", False
        ),
        "So a score means little unless its text preparation is stated with it.",
    )
else:
    say("The comparison with the original text was not run; the `cpu` profile has it.")
