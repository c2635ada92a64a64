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
# **Suppose that [whitening](glossary.md#whitening) helps only because it removes word frequency from the vectors. Then it
# should have nothing to add after [RFD](glossary.md#rfd), the paper's method for removing frequency. Does it still
# help?**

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

from whitebook.notebook import (
    BLACK,
    BLUE,
    COLOURS,
    GREY,
    MARGIN,
    MARKERS,
    MEASURED,
    WIDTH,
    budget,
    crosstab,
    draw,
    each,
    estimate,
    finding,
    name_of,
    names_of,
    number,
    one,
    open_study,
    say,
    score,
    show,
    span,
    stripe,
    table,
)

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
studied = study["chosen"].model
scores, gains = (t[t.model.isin(studied)] for t in (study["scores"], study["gains"]))
on_test = gains.query("split == 'test' and leading")
static = study["models"].query("kind == 'static'").model
after_rfd = on_test.query("contrast == 'Fdeb-wh - Fdeb'")
followed = studied.iloc[0]
for_table, for_networks = one(after_rfd, followed), after_rfd[~after_rfd.model.isin(static)]
exactly = study["leace"] if "leace" in study else pd.DataFrame(columns=[*after_rfd, "measure"])
after_leace = exactly.query("split == 'test' and measure == 'LEACE-wh - LEACE'")
finding(
    "That depends on the model. For a [transformer](glossary.md#contextual-model), yes: after RFD, whitening still adds "
    f"{span(for_networks.value)} points to the [score](glossary.md#score). For {name_of(followed)}, a "
    f"[static model](glossary.md#static-model) with one vector for each word, no: the score changes by {number(for_table.value, signed=True)}. "
    "This is what the paper found, and on these models we find it again when we remove frequency by a formula, with no training.\n\n"
    "There is a catch. The paper's authors whiten the two kinds of model in different ways, so the contrast may come from "
    "the whitening, and not from the models.",
    holds=followed in set(static)
    and for_table.high < MARGIN
    and len(for_networks)
    and (for_networks.low > MARGIN).all()
    and one(after_leace, followed).high < MARGIN
    and (after_leace[~after_leace.model.isin(static)].low > MARGIN).all(),
    instead=f"whitening after RFD adds {each(after_rfd)}.",
)

# %% [markdown]
# ## The task
#
# In [*semantic textual similarity*](glossary.md#sts) (STS), people rate how alike two sentences are in meaning
# ([Cer et al., 2017](bibliography.md#cite-cer2017)). A model rates the same pair by the [cosine](glossary.md#cosine) of the two sentences'
# vectors. Its **score** is the [Spearman correlation](glossary.md#spearman-correlation) between its ratings and people's,
# times 100. So a model scores 100 if it puts the pairs in just the order that people do.
#
# A static model's vector for a sentence is the mean of the vectors of the words that it knows, punctuation included. A
# transformer's is the mean over all the sentence's [tokens](glossary.md#token), in its first and last layers
# ([Huang et al., 2021](bibliography.md#cite-huang2021)).
#
# The paper scores each model in four settings, and gives them short names:
#
# | the paper's name | the vectors are |
# |---|---|
# | [vanilla](glossary.md#vanilla) | unchanged |
# | [wh](glossary.md#wh) | whitened |
# | [Fdeb](glossary.md#fdeb) | *frequency debiased*, by RFD |
# | [Fdeb-wh](glossary.md#fdeb-wh) | debiased by RFD, then whitened |
#
# Whitening learns a mean and a covariance from some set of vectors, which we say it is [*fitted on*](glossary.md#fitting-set).
# The authors' code fits a static model's whitening on its **whole vocabulary**, but a transformer's on **the very sentences
# being scored**. Their paper does not mention this. We do as their code does, so keep it in mind whenever the two kinds of
# model differ.

# %% tags=["prose"]
run = study.run
data, settings = run["data"], run["profile"]
empty = scores.query("split == 'test' and setting == 'vanilla' and empty_sentences > 0")
say(
    f"We have [two sets of rated pairs](glossary.md#dev-and-test). The {data['dev']['pairs']:,} *dev* pairs "
    f"({name_of(data['dev']['name'])}) are for choosing how to train RFD. The {data['test']['pairs']:,} *test* pairs "
    f"({name_of(data['test']['name'])}) give the results. The text is "
    + (
        "lowercased and split into tokens, as the authors' was."
        if settings["text"] == "tokenised"
        else "left as it was written."
    )
    + (
        " A sentence with no known word gets a cosine of zero. The number of such test sentences is "
        f"{each(empty, lambda row: str(row.empty_sentences))}."
        if len(empty)
        else " Every model knows at least one word of every test sentence."
    ),
    "Brackets after a number, and bars in a figure, are 95% [intervals](glossary.md#interval). To get one, we draw the pairs "
    f"again at random {settings['resamples']:,} times, and score each draw. Pairs that share a sentence are drawn together, "
    "and whitening is not fitted again.",
)

# %% [markdown]
# ## One score, by hand
#
# The book comes with two models' sentence vectors for the dev pairs, so we can compute a score right here.
# `vectors` has a row for the first sentence of every pair, and then a row for the second sentence of every pair.

# %% tags=["show"]
POWER = 0.5  # 0.5 whitens fully, and 0 only subtracts the mean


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
    return turned / variances[varies] ** POWER


samples = study.sentence_samples()
rows = []
for sample in samples:
    before = sts_score(sample.vectors, sample.ratings)
    after = sts_score(whitened(sample.vectors), sample.ratings)
    rows.append((sample.model, before, after))
worked = pd.DataFrame(rows, columns=["model", "as it is", "whitened"])

# %%
if samples:
    table(study.keep("worked_scores", worked).rename(columns={"as it is": "unchanged"}))
    example, (_, before, after) = samples[-1], worked.iloc[-1]
    states = {
        f"unchanged: score {number(before)}": example.vectors,
        f"whitened: score {number(after)}": whitened(example.vectors),
    }
    pairs = pd.concat(
        pd.DataFrame({"state": state, "rating": example.ratings, "similarity": similarities(X)})
        for state, X in states.items()
    )
    plot = (
        so.Plot(pairs.reset_index(), x="rating", y="similarity")
        .facet("state")
        .add(so.Dots(color=BLUE, pointsize=2, artist_kws={"rasterized": True}))
        .label(x="people's rating", y="the model's similarity")
    )
    show(
        plot,
        "ratings",
        f"Each dot is a dev pair, as people rate it and as {name_of(example.model)} does. The more steadily the dots "
        "rise, the higher the score.",
        alt="Two scatter plots of the model's similarity against people's rating, before and after whitening.",
    )
    unlike, alike = (
        pairs[is_end].groupby("state", sort=False).similarity.mean().to_numpy()
        for is_end in (
            pairs.rating <= pairs.rating.quantile(0.2),
            pairs.rating >= pairs.rating.quantile(0.8),
        )
    )
    say(
        "Compare the fifth of the pairs that people rate lowest with the fifth that they rate highest. Unchanged, "
        f"{name_of(example.model)} gives them mean similarities of {number(unlike[0], 2)} and {number(alike[0], 2)}. "
        f"After whitening, it gives them {number(unlike[1], 2)} and {number(alike[1], 2)}. Its score "
        f"{'rises' if after > before else 'goes'} from {number(before)} to {number(after)}."
    )

# %% [markdown]
# **Try it.** Set `POWER` to 0, to see how much of the gain comes from subtracting the mean. Or change the measure: put
# `pearsonr` in place of `spearmanr`, or use the negative of the distance in place of the cosine. The table, figure and
# paragraph above follow your edit. The rest of the chapter shows the study's stored results, and does not.
#
# Our cell fits every model's whitening on the sentences being scored. The study does that only for transformers, so a
# static model's whitened score below is not the one above. [A later chapter](removes.ipynb) explains the gap.
#
# ## The scores
#
# Here are all the models, in the paper's four settings. Where RFD was trained with several random
# [seeds](glossary.md#seed), we give the mean of their scores. Where we could not get one of the paper's models, we ran a
# similar one, its [stand-in](glossary.md#stand-in). The appendix says [which those are](crosschecks.ipynb#what-ran).

# %% tags=["prose"]
say(budget(study["chosen"]))


# %%
def four_settings(rows, panel, names):
    """A band for each model, with a dot and its interval for each setting."""
    order = [name for setting, name in names.items() if setting in set(rows.setting)]
    colours, markers = ({names[s]: style[s] for s in names} for style in (COLOURS, MARKERS))
    plot = (
        so.Plot(rows.assign(setting=rows.setting.map(names)), y="model", color="setting")
        .facet(panel)
        .add(so.Range(alpha=0.45), so.Dodge(by=["color"]), xmin="low", xmax="high", legend=False)
        .add(so.Dot(pointsize=5), so.Dodge(by=["color"]), x="value", marker="setting")
        .scale(color=so.Nominal(colours, order), marker=so.Nominal(markers, order))
        .label(x="score", y="", color="", marker="")
        .layout(size=(WIDTH, 1 + 0.6 * rows.model.nunique()))
    )
    return stripe(draw(plot))


leading, baselines = scores.query("leading"), study["baselines"]
in_figure = leading.query("split in ('dev', 'test')")
SETTINGS = {setting: f"{MEASURED[setting]} ({setting})" for setting in COLOURS}
figure = four_settings(in_figure.assign(pairs=in_figure.split + " pairs"), "pairs", SETTINGS)
for ax, (_, floors) in zip(figure.axes, baselines.groupby("split"), strict=True):
    for floor, name, dashes in zip(floors.value, ("TF-IDF", "random"), ("--", ":"), strict=True):
        ax.axvline(floor, color=BLACK, linestyle=dashes, linewidth=0.8)
        ax.text(floor, 1, name, transform=ax.get_xaxis_transform(), ha="center", va="bottom")
    ax.set_title(ax.get_title(), pad=18)
show(
    figure,
    "scores",
    "Our version of the paper's Figures 4 and 5. Further right is better. The two vertical lines are methods that know nothing of "
    "meaning, and see only which words a pair shares: [TF-IDF](glossary.md#tf-idf), and a random vector for each word.",
    alt="Scores of each model in four settings, on dev and on test, with intervals.",
)

# %%
named = in_figure.assign(setting=in_figure.setting.map(SETTINGS), pairs=in_figure.split)
crosstab(named, ["model", "pairs"], "setting", score, fold="Those scores, as numbers")
floor = baselines.query("split == 'test'").set_index("model")
tested = leading.query("split == 'test'")
counting, best = floor.loc["TF-IDF"], tested.loc[tested.value.idxmax()]
finding(
    f"The dashed line is sobering. TF-IDF only counts shared words, yet it scores {score(counting)} on the test pairs. No "
    f"unchanged model reaches that. Even the best test score in the figure, {best.value:.1f}, lies within TF-IDF's interval.",
    holds=tested.query("setting == 'vanilla'").value.max() < counting.value
    and counting.low < best.value < counting.high,
    instead=f"TF-IDF scores {score(counting)} on test, and the models {span(tested.value)}.",
)

# %% [markdown]
# ## The differences
#
# Many of those bars overlap, but that does not make the settings equal. A draw with many hard pairs lowers every
# setting's score at once. So we score two settings on the *same* draws, and look at their difference, the
# [gain](glossary.md#gain). Its [paired interval](glossary.md#paired-interval) is usually much narrower.

# %%
titles = {
    "wh - vanilla": "whitening",
    "Fdeb - vanilla": "RFD",
    "Fdeb-wh - Fdeb": "whitening after RFD",
}
contrasts = gains[gains.contrast.isin(titles)]
drawn = contrasts.query("split == 'test' and leading")
plot = (
    so.Plot(
        drawn.assign(setting=drawn.contrast.str.split(" - ").str[0]), y="model", color="setting"
    )
    .facet("contrast", order=list(titles))
    .add(so.Range(), xmin="low", xmax="high", legend=False)
    .add(so.Dot(pointsize=5), x="value", marker="setting", legend=False)
    .scale(color=COLOURS, marker=MARKERS)
    .label(x="points gained", y="", title=titles.get)
    .layout(size=(WIDTH, 1 + 0.32 * drawn.model.nunique()))
)
figure = draw(plot)
for ax in figure.axes:
    ax.axvspan(-MARGIN, MARGIN, color="0.92", zorder=0)
    ax.axvline(0, color=GREY, linewidth=0.8, zorder=0)
figure.axes[-1].title.set_fontweight("bold")
show(
    figure,
    "gains",
    "What each step adds to the test score. The panel *whitening after RFD* answers this chapter's question. The grey band is one point "
    "either side of zero, which we count as too small to matter.",
    alt="Three panels with a point and an interval for each model.",
)

# %%
crosstab(
    drawn.replace({"contrast": MEASURED}), ["model"], "contrast", fold="Those gains, as numbers"
)
by_whitening, by_rfd, rfd_first = (
    on_test[on_test.contrast == name] for name in ("wh - vanilla", "Fdeb - vanilla", "Fdeb-wh - wh")
)
helped, harmed = by_rfd.query("low > 0"), by_rfd.query("high < 0")
setback = (
    f". As far as we could train them, it harms {names_of(harmed.model)}" if len(harmed) else ""
)
finding(
    f"Whitening helps every model, by {span(by_whitening.value)} points. RFD is less dependable. It clearly helps only "
    f"{names_of(helped.model)}{setback}.",
    holds=(by_whitening.low > 0).all() and 0 < len(helped) < len(by_rfd),
    instead=f"whitening changes the score by {span(by_whitening.value)}, and RFD by {span(by_rfd.value)}.",
)
finding(
    "If you are going to whiten anyway, none of our runs of RFD was worth doing first. At best it changes the whitened score by "
    f"{number(rfd_first.value.max(), signed=True)}.",
    holds=rfd_first.value.max() < MARGIN,
    instead=f"running RFD first changes the whitened score by {each(rfd_first)}.",
)

# %% [markdown]
# The paper draws two conclusions from what whitening adds after RFD, and each rests on an assumption.
#
# - Where whitening still gains, it must remove something *other than* frequency. That assumes that RFD removed all the
#   frequency.
# - Where whitening gains nothing, it must remove little *but* frequency. That assumes that RFD's own gain came from removing
#   frequency.
#
# [The previous chapter](rfd.ipynb) tested both assumptions, and neither is safe. We need a surer way to remove frequency.
#
# ## Removing frequency without training
#
# RFD trains the vectors until a linear classifier cannot tell [popular words](glossary.md#popular-and-rare-words), the most
# frequent ones, from the rest. A formula can reach that goal directly. [LEACE](glossary.md#leace)
# ([Belrose et al., 2023](bibliography.md#cite-belrose2023)) gives the two classes of word the same mean, after which no linear classifier
# does better than guessing. It multiplies every vector by one matrix and adds one shift, chosen to move the vectors as
# little as possible.
#
# LEACE has no learning rate and no epochs. So it shows what removing frequency is worth, however well or badly our training
# went. It is our addition, and not a solution of the paper's Eq. 6, in which each vector may move on its own. We fit it with
# each word counted once: on a static model's rows, or on one use of each token in RFD's training text.

# %%
if study.has("leace"):
    erased = study["leace"].query("split == 'test'")
    as_settings = {"vanilla": "vanilla", "wh": "wh", "LEACE": "Fdeb", "LEACE-wh": "Fdeb-wh"}
    by_leace = erased.assign(setting=erased.measure.map(as_settings)).dropna(subset="setting")
    by_authors = scores.query("split == 'test' and control == '' and recipe in ('', 'authors')")
    ways = {"debiased by RFD (authors' code)": by_authors, "debiased by LEACE": by_leace}
    both_ways = pd.concat([rows.assign(way=way) for way, rows in ways.items()], ignore_index=True)
    either_way = {setting: MEASURED[setting].replace("RFD", "debiased") for setting in COLOURS}
    untrained = sorted(set(by_leace.model) - set(by_authors.query("setting == 'Fdeb'").model))
    show(
        four_settings(both_ways, "way", either_way),
        "four_settings",
        "The four settings on the test pairs, with frequency removed in two ways. The step from the orange triangle to the green "
        "diamond is what whitening adds after debiasing."
        + (
            f" RFD by the authors' code was **not run** on {names_of(untrained)}."
            if untrained
            else ""
        ),
        alt="Two panels, for RFD and for LEACE, each with four scores and their intervals for every model.",
    )

# %%
if "leace" in study:

    def measured(name):
        return erased[erased.measure == name]

    gained, added = measured("LEACE - vanilla"), measured("LEACE-wh - LEACE")
    is_table = gained.model.isin(static).to_numpy()
    fresh = study["leace"].query("measure == 'probe'")
    finding(
        "LEACE does what RFD set out to do. We check with a [probe](glossary.md#probe), a new classifier that tries to tell "
        f"popular words from rare ones. Its [AUC](glossary.md#auc) is now {span(fresh.value, 2)}, where guessing gives 0.5.\n\n"
        f"LEACE also gives the paper's pattern. It lifts {name_of(followed)} by {estimate(one(gained, followed), signed=False)} points, and "
        f"whitening then adds nothing: the change is {estimate(one(added, followed))}. It moves a transformer's score by only "
        f"{span(gained.value[~is_table])} points, and whitening then still adds {span(added.value[~is_table])}.",
        holds=followed in set(static)
        and not is_table.all()
        and fresh.value.max() < 0.65
        and one(gained, followed).low > MARGIN > one(added, followed).high
        and (gained.value[~is_table].abs() < 2).all()
        and (added.low[~is_table] > MARGIN).all(),
        instead=f"LEACE changes the score by {each(gained)}, and whitening then adds {each(added)}.",
    )
    if len(others := added[is_table & (added.model != followed)]):
        finding(
            f"Not every static model follows that pattern. After LEACE, whitening still adds {each(others, score)}.",
            holds=(others.low > MARGIN).all(),
            instead=f"whitening then adds {each(others)}.",
        )

# %% [markdown]
# ### Is LEACE's gain due to frequency?
#
# There is reason to doubt it. Nearly every word of a sentence is a popular one. So moving the popular words moves every
# sentence in the same way, much as [centring](glossary.md#centring), or subtracting the mean, does. We compare LEACE with
# three [controls](glossary.md#control) that know nothing of frequency: LEACE with the labels shuffled, centring on the words
# that LEACE was fitted on, and centring on the sentences being scored. The table gives each one's gain on the test pairs.

# %%
if "leace" in study:
    changes = ["LEACE", "shuffled label", "centred on words", "centred on sentences"]
    alone = erased[erased.measure.isin([f"{name} - vanilla" for name in changes])]
    crosstab(
        alone.assign(measure=alone.measure.str.removesuffix(" - vanilla")), ["model"], "measure"
    )
    words = MEASURED | {"LEACE-wh": "LEACE, then whitened"}
    described = [
        " minus ".join(f"\u201c{words.get(term, term)}\u201d" for term in measure.split(" - "))
        for measure in erased.measure
    ]
    crosstab(
        erased.assign(**{"score of": described}),
        ["score of"],
        "model",
        score,
        fold="Every score and difference under LEACE",
    )
    over_shuffled, over_words, over_sentences, once_centred = (
        one(measured(name), followed)
        for name in (
            "LEACE - shuffled label",
            "LEACE - centred on words",
            "LEACE - centred on sentences",
            "LEACE, centred on sentences - centred on sentences",
        )
    )
    finding(
        f"For {name_of(followed)}, frequency does matter. LEACE beats the shuffled label by {number(over_shuffled.value)} points, and it beats "
        f"centring on the words by {number(over_words.value)}. But centring on the sentences beats LEACE, by "
        f"{number(-over_sentences.value)}. And once the sentences are centred, LEACE changes the score by only {estimate(once_centred)}.\n\n"
        "So removing frequency helps mostly by shifting the vectors. Common words share an offset, every sentence inherits it, "
        "and LEACE takes it away.",
        holds=min(over_shuffled.low, over_words.low) > 0 > over_sentences.high
        and once_centred.value < over_shuffled.value / 2,
        instead=f"for {name_of(followed)}, LEACE leads the shuffled label by {estimate(over_shuffled)}, and centring "
        f"on the sentences by {estimate(over_sentences)}.",
    )

# %% [markdown]
# ## Would other choices change this?
#
# ### The recipe and the seed
#
# The authors' code and the paper's equations differ, so there are [two recipes](rfd.ipynb#the-game) for RFD. Where a model
# was trained by both, the figures of scores and gains above use the one that the run's [profile](glossary.md#profile) lists
# first. Two models compare fairly only under the same recipe.

# %%
fdeb = scores.query("split == 'test' and setting == 'Fdeb' and control == ''")
spans = [
    f"{row.worst_seed:.1f} to {row.best_seed:.1f}" if row.seeds > 1 else "one seed"
    for row in fdeb.itertuples()
]
recipes = contrasts.query("split == 'test'").merge(
    fdeb[["model", "recipe"]].assign(**{"score, worst to best seed": spans})
)
crosstab(
    recipes.replace({"recipe": MEASURED, "contrast": MEASURED}),
    ["model", "recipe", "score, worst to best seed"],
    "contrast",
    fold="Every recipe on the test pairs, with the spread of its seeds",
)
others = recipes.query("not leading and contrast == 'Fdeb-wh - Fdeb'")
if followed in set(others.model):
    other_way = one(others, followed)
    finding(
        f"The recipe matters. If we train {name_of(followed)} by the {MEASURED[other_way.recipe]}, whitening does have "
        f"something left to add: {estimate(other_way, signed=False)} points.",
        holds=other_way.low > 0 and other_way.value > for_table.value + MARGIN,
        instead=f"whitening adds {estimate(other_way)} to {name_of(followed)} after its second recipe.",
    )

# %% [markdown]
# ### Pairs that were seen before
#
# A test pair may also be in the text that a transformer's RFD trains on, or among the dev pairs. That could flatter RFD.

# %%
unseen = leading.query("split == 'test without overlap'")
if len(unseen):
    both = unseen.merge(tested, on=["model", "setting"])
    say(
        f"There are {both.pairs_y[0] - both.pairs_x[0]} such pairs. Without them, no score moves by "
        f"more than {(both.value_x - both.value_y).abs().max():.2f} points."
    )
    crosstab(
        unseen.replace({"setting": SETTINGS}),
        ["model"],
        "setting",
        score,
        "The scores without them",
    )
else:
    say("In this run there are no such pairs, or too few others remain to be scored.")

# %% [markdown]
# ### Lowercasing
#
# The authors' test file is lowercased, with spaces around its punctuation. They give it even to models that were trained
# on text with capitals.

# %%
if "preparation" in study:
    prepared = study["preparation"]
    unwhitened = prepared.query("setting == 'vanilla'")
    finding(
        f"One would expect that to hurt. In fact it adds {span(unwhitened.value)} points to the unchanged models' scores. "
        "So a score means little unless you know how its text was prepared.",
        holds=(unwhitened.value > 0).all() and unwhitened.low.max() > MARGIN,
        instead=f"preparing the text changes the unchanged model's score by {each(unwhitened)}.",
    )
    columns = {
        "model": prepared.model,
        "setting": prepared.setting.map(SETTINGS),
        "text as written": prepared.original,
        "text as prepared": prepared.prepared,
        "change": [estimate(row) for row in prepared.itertuples()],
    }
    table(pd.DataFrame(columns), fold="The scores on both forms of the text")
else:
    say("The comparison with the text as written was not run. The `cpu` profile has it.")
