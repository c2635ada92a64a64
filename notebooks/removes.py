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
# # What whitening removes
#
# **The paper ends by asking what whitening removes from contextual embeddings besides frequency, and
# guesses at outlier dimensions. What is it?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
import seaborn.objects as so
from matplotlib.ticker import MaxNLocator
from scipy.stats import spearmanr

from whitebook.show import interactive
from whitebook.show.chapter import open_study
from whitebook.show.figures import draw, show
from whitebook.show.findings import finding
from whitebook.show.prose import each, effects, listed, number, plain, say
from whitebook.show.summary import first_component, hypothesis, largest_parts, settled
from whitebook.show.tables import crosstab, table
from whitebook.show.theme import BLUE, COLOURS, GREY, MARKERS, RED, SKY, WIDTH
from whitebook.study.tables import RANDOM

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
parts, erasure, fits, leads = study["parts"], study["erasure"], study["fits"], study["leads"]
static = study["models"].query("kind == 'static'").model
say(
    largest_parts(parts),
    first_component(study["directions"]),
    effects(
        fits.query("state == 'pretrained' and fit == 'scored sentences'"),
        "Fitted on the sentences being scored, the same way for every model, whitening",
    ),
)

# %% [markdown]
# Every score in this chapter is on the test split, unless it says dev. The explanations that we test
# came from a pilot which had seen that split, so their intervals are somewhat too kind. Any setting is
# chosen afresh on dev. *Confirmed* and *refuted* follow [the rules of the verdicts](verdicts.ipynb).
#
# ## Five parts of one gain
#
# Whitening does several things at once. We can name five:
#
# 1. **Outliers**: shrink the three largest dimensions to the size of a typical one. Transformers have a
#    few that dwarf the others ([Kovaleva et al., 2021](#cite-kovaleva2021)).
# 2. **Centring**: subtract the mean.
# 3. **Scaling**: give every dimension the same size.
# 4. **Top components**: shrink the leading principal components, one for every hundred dimensions, to
#    the size of the next one.
# 5. **The rest**: raise all the other components to that same size.
#
# The parts overlap: an outlier dimension is often most of the mean, and most of a top component too. So we
# define a transform for each of the 32 subsets. The parts that are switched on act in the order above,
# each measuring, about the origin, what the earlier ones left. With none on this is vanilla, and with all
# on it is exactly the paper's whitening. A part's **share** is what it adds, averaged over every order of
# switching them on. These are Shapley values, and they sum to the whole gain. Where the top ends and the rest
# begins is our choice, and another would move some of the gain between those two.


# %%
def by_model(rows, height, **roles):
    """A plot with a panel for each model, in rows that are ``height`` inches tall."""
    count = rows.model.nunique()
    across = 2 if count == 4 else 3
    size = (WIDTH, 0.4 + height * np.ceil(count / across))
    return so.Plot(rows, **roles).facet("model", wrap=across).layout(size=size)


def dots(rows, names, series, label):
    """For each model, a line for each of ``names``, with a dot and its interval for each series."""
    plot = (
        by_model(rows, 0.5 + 0.3 * rows[names].nunique(), y=names, color=series)
        .add(so.Range(), so.Dodge(by=["color"]), xmin="low", xmax="high", legend=False)
        .add(so.Dot(pointsize=4), so.Dodge(by=["color"]), x="value", marker=series)
        .scale(
            color=[BLUE, RED][: rows[series].nunique()], marker=["o", "s"][: rows[series].nunique()]
        )
        .label(x=label, y="")
    )
    figure = draw(plot)
    for ax in figure.axes:
        ax.axvline(0, color=GREY, linewidth=0.8)
    return figure


show(
    dots(
        parts.query("measure in ('share', 'alone') and part != 'all'"), "part", "measure", "points"
    ),
    "parts",
    "Each part's share of whitening's gain, and what it gains alone, with 95% intervals. Parts that "
    "overlap gain more alone than their shares.",
    alt="For each model, the points of score due to each of five parts of whitening.",
)

# %%
crosstab(parts.query("measure == 'share'"), ["model"], "part")
outliers = study["outliers"]
outliers = outliers[~outliers.model.isin(static)].drop_duplicates("model")
if len(outliers):
    say(
        "The largest dimension, as a multiple of the median one, is "
        + each(outliers, lambda row: f"{row.times_median:.0f} (number {row.dimension})")
        + ". To be fair to the paper's guess, we credit the outliers with all that they gain *alone*, and "
        "compare that with a third of the whole gain."
    )
hypothesis(
    leads.query("hypothesis == 'outliers'"), "This run has no transformer to test the guess on."
)

# %% [markdown]
# ## What the top directions hold
#
# If the leading components hurt, what is in them? We try four things that are not a sentence's meaning:
# the mean log **frequency** rank of its words, its log **length**, its shares of **punctuation** and of
# special tokens, and its **genre**, which is the part of the benchmark that it comes from. In this section
# every model is whitened on the scored sentences.

# %%
directions = study["directions"]
panels = directions.groupby("model", sort=False)
down, across = (len(panels) + 1) // 2, min(len(panels), 2)
figure = plt.figure(figsize=(WIDTH / 2 * across, 1.8 * down))
for place, (model, rows) in enumerate(panels):
    cells = 100 * rows.pivot_table("explained", "concept", "component", sort=False)
    ax = sns.heatmap(
        cells,
        vmin=0,
        vmax=100,
        cmap="Blues",
        cbar=False,
        annot=cells.map(lambda share: f"{share:.0f}" if share >= 10 else ""),
        fmt="",
        yticklabels=place % across == 0,
        ax=figure.add_subplot(down, across, place + 1),
    )
    ax.set(title=model, xlabel="principal component", ylabel="")
    ax.tick_params(rotation=0)
show(
    figure,
    "directions",
    "How much of each leading component of the sentence vectors a concept explains linearly, in percent. The "
    "concepts are correlated, so their rows do not add up.",
    alt="For each model, a grid of concepts against components, darker where more is explained.",
)

# %% [markdown]
# Genre takes several columns, and stands for topic and style at once, so it has more room to explain than one
# number has. And being there is not doing harm. So we *erase* each concept with LEACE ([Belrose et al., 2023](#cite-belrose2023)), the smallest
# change after which no linear reader can find it, and see what the score gains. Removing any large direction
# might help, so the control erases random directions, as many and holding as much variance.

# %%
erased = erasure.query("measure in ('erased', 'control')")
show(
    dots(erased, "concept", "measure", "gain over centred"),
    "erasure",
    "What erasing each concept gains, beside erasing random directions of the same number and variance. "
    "Where a concept fills the top components, the control can only be much the same directions.",
    alt="For each model, the gain from erasing each concept and from its matched control.",
)

# %%
left = erasure.query("measure == 'left'")
say(
    "Here is what whitening still gains once a concept has been erased, not counting centring's gain."
)
crosstab(left.assign(concept=left.concept.replace("", "none erased")), ["model"], "concept")
joint = left.query("concept == 'all four'")
before = left.query("concept == '' and low > 0").set_index("model").value
clear = joint[joint.model.isin(before.index)]
beyond = erasure.query("measure == 'erased - control' and concept in ('frequency', 'genre')")
if len(clear):
    say(
        "With all four erased, what remains of that gain is "
        + each(clear, lambda row: f"{number(row.value)} of {number(before[row.model])} points")
        + "."
    )
say(
    *(
        effects(rows, f"Erasing {concept} in place of its control", "the gain")
        for concept, rows in beyond.groupby("concept")
    ),
    "Where a concept does no better than its control, this test cannot tell the concept from the mere size "
    "of its directions.",
)

# %% [markdown]
# ## The same fit for both kinds of model
#
# The authors fit a static model's whitening on *word types*, each word once, but a contextual model's on
# the *scored sentences*. We give every model both of those fits and two between them: *tokens*, each word as
# often as it occurs in a corpus, and that corpus's *other sentences*. A transformer's word type is the mean
# of its uses in the corpus. Random word vectors, which know nothing but which words are the same, get the
# same treatment.

# %%
four = fits[~fits.fit.str.contains(" - ")]
show(
    dots(four, "fit", "state", "gain from whitening"),
    "fits",
    "What whitening gains under each fit, for the pretrained model and after RFD. The corpus is "
    f"{fits.corpus_sentences[0]:,} training and dev sentences that are in no test set.",
    alt="For each model, whitening's gain under four fits, before and after RFD.",
)

# %%
crosstab(four.query("state == 'pretrained'"), ["model"], "fit")
real = four.query(f"state == 'pretrained' and model != '{RANDOM}'")
say(
    effects(real.query("fit == 'word types'"), "Fitted on word types, whitening", figures=False),
    effects(
        real.query("fit == 'other sentences'"),
        "Fitted on other sentences, as it would be in use, whitening",
        figures=False,
    ),
)
hypothesis(leads.query("hypothesis == 'fit'"), "")

# %% [markdown]
# Random vectors have no meaning to uncover. What whitening can do for them is to shrink the directions
# of words that are in many sentences, so that sharing a rare word counts for more than sharing *the*. That is
# the idea of TF-IDF, and a real model's gain under the same fit may share that cause.
#
# Now the paper's two central claims again: that after RFD whitening adds nothing to a static model (iii),
# and something to a contextual one (iv).

# %%
again = leads.query("hypothesis in ('iii', 'iv')")
crosstab(again, ["statement", "model"], "contrast", settled)
words = {"confirmed": "holds", "refuted": "fails", "inconclusive": "is left open"}
for claim, rows in again.groupby("hypothesis", sort=False):
    lines = [
        f"- Fitted on {fit}, it "
        + "; it ".join(
            f"{words[verdict]} for {listed(map(plain, found.model))}"
            for verdict, found in under.groupby("verdict")
        )
        + "."
        for fit, under in rows.groupby("contrast", sort=False)
    ]
    say(f"**Claim ({claim})**", "\n".join(lines))
say(
    "These rows ask about the fit, so we let one fail whatever its [training budget](rfd.ipynb). They "
    "speak of the models as trained here, and cannot refute what the paper found after longer training."
)

# %% [markdown]
# ## Does frequency matter to transformers after all?
#
# RFD asks whether a *vector* shows how frequent its word is. But frequency also enters by pooling, since
# common tokens make up most of a mean. We weight each token by its inverse document frequency (idf), and
# change nothing else.

# %% tags=["prose"]
hypothesis(leads.query("hypothesis == 'weights'"), "This run has no transformer.")

# %% [markdown]
# ## Does whitening go too far?
#
# Whitening multiplies each component by its variance to the power $-1/2$. It therefore makes the faintest
# direction as loud as the strongest, though faint directions hold more noise. A smaller *power* stops part of
# the way.
#
# We can walk that path here, on the sentence vectors that the run kept for the dev pairs, fitted on those same
# sentences. Nothing obliges us to stop at whitening, so we walk on past it.

# %% tags=["show"]
POWERS = np.linspace(0, 1, 17)  # 0 only centres, and 0.5 whitens


def components(vectors):
    """The centred vectors, turned to their principal components, and those components' variances."""
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    varies = variances > 1e-8 * variances.max()  # the rest is rounding, which must not be magnified
    return (vectors - vectors.mean(axis=0)) @ directions[:, varies], variances[varies]


def sts_score(vectors, ratings):
    first, second = np.split(vectors, 2)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines = (first * second).sum(axis=1) / lengths.clip(1e-30)
    return 100 * spearmanr(ratings, cosines).statistic


samples = study.sentence_samples()
spectra = [components(sample.vectors) for sample in samples]
rows = []
for sample, (turned, variances) in zip(samples, spectra, strict=True):
    for power in POWERS:
        scaled = turned * variances**-power
        rows.append((sample.model, power, sts_score(scaled, sample.ratings)))
path = pd.DataFrame(rows, columns=["model", "power", "score"])

# %%
if samples:
    plot = (
        so.Plot(study.keep("worked_powers", path), x="power", y="score", color="model")
        .add(so.Line(pointsize=4), marker="model")
        .label(y="dev score")
        .layout(size=(0.75 * WIDTH, 2.8))
    )
    figure = draw(plot)
    figure.axes[0].axvline(0.5, color=GREY, linestyle=":", linewidth=0.8)
    show(
        figure,
        "path",
        "From centring, at zero, through whitening, at the dotted line, and beyond.",
        alt="For each model, a curve of the score against the power.",
    )
    walked = path[path.model == samples[-1].model]
    start, peak, end = walked.iloc[0], walked.loc[walked.score.idxmax()], walked.iloc[-1]
    finding(
        f"Centred, {plain(peak.model)} scores {start.score:.1f}. It is at its best a little short of "
        f"whitening, with {peak.score:.1f} at the power {peak.power:g}. Beyond whitening the faint "
        f"directions drown the strong ones, and at the power {end.power:g} the score is {end.score:.1f}.",
        holds=start.power == 0
        and 0.25 < peak.power < 0.5 < end.power
        and max(start.score, end.score) < peak.score - 1,
        instead=f"{plain(peak.model)} scores {start.score:.1f} at the power {start.power:g} and "
        f"{end.score:.1f} at {end.power:g}. Its best is {peak.score:.1f}, at {peak.power:g}.",
    )

# %% [markdown]
# There is another way to stop short: shrink only the top few components, to the size of the next one, and
# leave the rest alone. With none shrunk this is centring, and with all of them it is whitening.

# %% tags=["show"]
TOP = 8  # how many components to shrink

rows = []
for sample, (turned, variances) in zip(samples, spectra, strict=True):
    scores = []
    for top in (0, TOP, len(variances)):
        ceiling = variances[max(len(variances) - 1 - top, 0)]  # eigh puts the largest last
        shrunk = turned * np.sqrt(np.minimum(variances, ceiling) / variances)
        scores.append(sts_score(shrunk, sample.ratings))
    rows.append((sample.model, *scores))
capped = pd.DataFrame(rows, columns=["model", "centred", "top shrunk", "whitened"])

# %%
if samples:
    table(study.keep("worked_top", capped), 2)
    gained = capped.assign(
        top=capped["top shrunk"] - capped.centred, whole=capped.whitened - capped.centred
    )
    points = each(gained, lambda row: f"{number(row.top)} of {number(row.whole)} points")
    finding(
        f"A few directions do much of the harm, but not all of it. Of what whitening gains over centring, "
        f"shrinking just the top {TOP} gives {points}.",
        holds=TOP <= 20
        and (gained.whole > 1).all()
        and (gained.top / gained.whole).between(1 / 3, 0.9).all(),
        instead=f"shrinking the top {TOP} gives, of whitening's change from centring, {points}.",
    )

# %% [markdown]
# Change `POWERS`, or `TOP`, or put any other function of the variances in place of `variances**-power`.
#
# The study walks the first half of that path for every model, and also tries keeping fewer dimensions. Its
# scores with all dimensions are those above, unless the sample had to leave out some of dev.

# %%
sweep = study["sweep"]
interactive.sweep(sweep)

# %%
is_whole = sweep.dimensions == sweep.groupby("model").dimensions.transform("max")
cuts = sweep.assign(dimensions=sweep.dimensions.astype(str).mask(is_whole, "all"))
cuts = cuts[cuts.dimensions.isin(["32", "128", "all"])]
plot = (
    by_model(cuts, 2, x="power", y="value")
    .add(so.Line(), color="dimensions", linestyle="dimensions")
    .add(so.Line(color=GREY, linewidth=0.8), y="vanilla")
    .scale(
        x=so.Continuous().tick(every=0.25).label(like="{x:g}"),
        color={"all": BLUE, "128": SKY, "32": RED},
        linestyle={"all": "-", "128": "--", "32": ":"},
    )
    .label(y="dev score")
)
show(
    plot,
    "sweep",
    "The dev score against the power, fitted on the scored sentences. Zero only centres, and one half "
    "whitens. Keeping fewer dimensions is another way to drop the faint ones. The grey line is vanilla.",
    alt="For each model, curves of score against power for a few numbers of dimensions.",
)
say(
    f"With all dimensions, dev prefers the power {each(study['overshoot'], lambda row: f'{row.power:g}')}."
)
hypothesis(leads.query("hypothesis == 'overshoot'"), "")

# %% [markdown]
# ## Layer by layer

# %%
layers = study["layers"]
if len(layers):
    plot = (
        by_model(
            layers.query("setting in ('vanilla', 'wh')"), 2.2, x="layer", y="value", color="setting"
        )
        .add(so.Band(alpha=0.15), ymin="low", ymax="high", legend=False)
        .add(so.Line(pointsize=4), marker="setting")
        .scale(
            x=so.Continuous().tick(MaxNLocator(5, integer=True)),
            color=so.Nominal(COLOURS, order=["vanilla", "wh"]),
            marker=so.Nominal(MARKERS, order=["vanilla", "wh"]),
        )
        .label(y="score")
    )
    show(
        plot,
        "layers",
        "The score of the mean of one layer's states, with 95% bands. Layer zero is the table of token "
        "and position embeddings, which has seen no context.",
        alt="For each transformer, the score by layer before and after whitening.",
    )
    gain, white = (layers[layers.setting == name] for name in ("wh - vanilla", "wh"))
    best = white.loc[white.groupby("model", sort=False).value.idxmax()]
    say(
        effects(
            gain.query("layer == 0"), "In layer zero, which is nearly a static model, whitening"
        ),
        "Once whitened, the best layer and its score are "
        + each(best, lambda row: f"layer {row.layer} ({number(row.value)})")
        + ".",
    )
else:
    say("This run has no transformer.")

# %% [markdown]
# ## Pairs that it mends and breaks
#
# Among the shorter half of the test pairs ([Cer et al., 2017](#cite-cer2017)), these are the ones that the paper's whitening
# moves furthest towards people's ranking, and furthest from it. Each number is a percentile: 100 is the most
# alike of all pairs.

# %% tags=["nbval-ignore-output"]
examples = study["examples"]
for _, rows in examples.groupby(examples.model.isin(static), sort=False):
    rows = rows[rows.model == rows.model.iloc[0]]
    say(f"**{plain(rows.model.iloc[0])}**")
    table(
        rows[["effect", "first", "second", "people", "vanilla", "wh"]].astype(
            dict.fromkeys(["people", "vanilla", "wh"], int)
        )
    )

# %% [markdown]
# These are extremes, picked by their result, so they illustrate and prove nothing. The
# [next chapter](instead.ipynb) turns this one's findings into advice.
