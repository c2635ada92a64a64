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
# # What to use instead
#
# **If you have a model and cannot train it, is whitening the best that you can do?**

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
from scipy.stats import spearmanr

from whitebook.methods import METHODS
from whitebook.methods.recommended import POWER, SPELLING_SHARE
from whitebook.show.chapter import open_study
from whitebook.show.figures import draw, show
from whitebook.show.findings import finding
from whitebook.show.prose import each, effects, estimate, listed, number, plain, say, score
from whitebook.show.summary import better, guide
from whitebook.show.tables import crosstab, table
from whitebook.show.theme import BLACK, BLUE, GREEN, GREY, RED, WIDTH
from whitebook.study.reference import published, recipes

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
comparison, run = study["comparison"], study.run
compared = study["models"]
compared = compared[compared.model.isin(comparison.model)]
trained = compared.model[
    (compared.requested == run["profile"]["trained"])
    | (compared.model == run["profile"]["trained"])
]
tasks = [data["name"] for role, data in run["data"].items() if role.startswith("task")]
usual = comparison.query("pairs == 'all' and aggregation == 'all'")
say(
    better(comparison),
    f"The chapter compares {listed(map(plain, comparison.model.unique()))} on {listed(map(plain, tasks))}.",
)

# %% [markdown]
# ## The methods
#
# Each name below also works in `whitebook sts --methods`. No setting was tuned on test scores: each is its
# authors', a round number, chosen on dev, or the outcome of the search that is described further down. Some of
# the ideas, though, came from a pilot that saw the STS Benchmark's test split.
#
# Our own method is `recommended`. It joins two others: `dense`, which is a gentler whitening of better pooled
# vectors, and `spelling`, which compares the sentences' letters and uses no model.

# %%
table(
    pd.DataFrame([(k, m.__doc__) for k, m in METHODS.items()], columns=["method", "what it does"])
)

# %% [markdown]
# All-but-the-top is from [Mu and Viswanath (2018)](#cite-mu2018), and its cluster form from [Rajaee and Pilehvar (2021)](#cite-rajaee2021). The weighted form
# of [Liang et al. (2021)](#cite-liang2021) learns its weights from similarity ratings; ours takes them from the spectrum, so
# that it needs none. The others are SIF ([Arora et al., 2017](#cite-arora2017)), truncated whitening ([Su et al., 2021](#cite-su2021)), Zipfian
# whitening ([Yokoi et al., 2024](#cite-yokoi2024)) and SoftDecay ([Yan et al., 2022](#cite-yan2022)).
#
# ## Three methods, and yours
#
# Most of these are a few lines long. A method is a function `f(fit, X)`: it learns what it needs from the
# vectors `fit`, and gives new vectors for `X`. Here are three from the table, and a place for your own.


# %% tags=["show"]
def components(fit):
    """The variances and directions of the principal components, largest first."""
    variances, directions = np.linalg.eigh(np.cov(fit.T))
    return variances[::-1], directions[:, ::-1]


def whiten(fit, X):
    variances, directions = components(fit)
    varies = variances > 1e-8 * variances[0]  # the rest is rounding, which must not be magnified
    return (X - fit.mean(axis=0)) @ directions[:, varies] / np.sqrt(variances[varies])


def abtt(fit, X):
    """All-but-the-top: drop one leading component for every hundred dimensions."""
    _, directions = components(fit)
    top = max(round(fit.shape[1] / 100), 1)
    return (X - fit.mean(axis=0)) @ directions[:, top:]


def shrunk(fit, X, shrinkage=0.5):
    """Whiten, but first pull every variance towards their mean, so that none is tiny."""
    variances, directions = components(fit)
    pulled = (1 - shrinkage) * variances + shrinkage * variances.mean()
    return (X - fit.mean(axis=0)) @ directions / np.sqrt(pulled)


def yours(fit, X):
    return X - fit.mean(axis=0)  # this only centres: put your own idea here


# %% [markdown]
# The run kept its sentence vectors for the dev pairs. We fit on the sentences of every other pair, and score
# the pairs in between.

# %% tags=["show"]
CANDIDATES = {
    "vanilla": lambda fit, X: X,
    "whiten": whiten,
    "abtt": abtt,
    "shrunk": shrunk,
    "yours": yours,
}


def sts_score(vectors, ratings):
    first, second = np.split(vectors, 2)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    cosines = (first * second).sum(axis=1) / lengths.clip(1e-30)
    return 100 * spearmanr(ratings, cosines).statistic


samples = study.sentence_samples()
rows = []
for sample in samples:
    is_scored = np.arange(len(sample.ratings)) % 2 == 1
    both_sentences = np.tile(is_scored, 2)  # all the first sentences come before the second
    fit, X = sample.vectors[~both_sentences], sample.vectors[both_sentences]
    ratings = sample.ratings[is_scored]
    scores = {name: sts_score(method(fit, X), ratings) for name, method in CANDIDATES.items()}
    rows.append({"model": sample.model, **scores})
worked = pd.DataFrame(rows)

# %%
if samples:
    table(study.keep("worked_methods", worked), 2)
    if {"vanilla", "whiten", "abtt", "shrunk"} <= set(CANDIDATES):
        ours, (count, width) = worked.iloc[-1], fit.shape
        finding(
            f"Whitening lifts {plain(ours.model)} from {ours.vanilla:.1f} to {ours.whiten:.1f}, but both "
            f"gentler methods do better: all-but-the-top reaches {ours.abtt:.1f}, and shrinkage "
            f"{ours.shrunk:.1f}. The fit has only {count:,} sentences for {width:,} dimensions, and full "
            "whitening magnifies just the directions that so few sentences measure worst.",
            holds=ours.vanilla < ours.whiten < min(ours.abtt, ours.shrunk) and count < 3 * width,
            instead=f"{plain(ours.model)} scores {ours.vanilla:.1f} as it is, {ours.whiten:.1f} whitened, "
            f"{ours.abtt:.1f} with all-but-the-top and {ours.shrunk:.1f} with shrinkage.",
        )

# %% [markdown]
# Those scores are on half of dev and have no intervals, so they differ from the ones below, and a small lead
# may be luck. Change `shrinkage`, or write `yours`, and run the cells again. When you have something that you
# like, the same function goes straight into [`whitebook.compare`](manual/compare.md), which scores it on any model
# and data, with paired intervals:
#
# ```python
# import whitebook
#
# whitebook.compare("bert", "stsb-dev", {"whiten": "whiten", "yours": yours})
# ```
#
# ## One table
#
# The usual *seven tasks* are five years of the SemEval contests, the STS Benchmark, and SICK, which is built from
# captions; a smaller profile scores fewer. Two choices change every number, so we give all four combinations.
#
# - **The fit.** Papers usually fit on the *task's* own sentences. A deployed system must fit beforehand, on
#   a separate *corpus*. Ours is the training and dev sentences that are in no test set.
# - **The aggregation.** A year of SemEval has several subsets. *All* pools them and correlates once;
#   *mean* correlates each and averages. The two are not comparable.

# %%
gains = usual.query("task == 'average - vanilla' and method != 'vanilla'")
best_first = gains.groupby("method").value.mean().sort_values(ascending=False).index
panel_rows = np.ceil(gains.model.nunique() / 3)
plot = (
    so.Plot(gains, y="method", color="fit")
    .facet("model", wrap=3)
    .add(so.Range(), so.Dodge(by=["color"]), xmin="low", xmax="high", legend=False)
    .add(so.Dot(pointsize=3.5), so.Dodge(by=["color"]), x="value", marker="fit")
    .scale(
        y=so.Nominal(order=list(best_first)),
        color={"task": BLUE, "corpus": RED},
        marker={"task": "o", "corpus": "s"},
    )
    .label(x="gain over vanilla", y="")
    .layout(size=(WIDTH, 0.4 + panel_rows * (0.4 + 0.18 * len(best_first))))
)
figure = draw(plot)
for ax in figure.axes:
    ax.axvline(0, color=GREY, linewidth=0.8)
    ax.grid(True, axis="y", color="0.93")
show(
    figure,
    "methods",
    "What each method adds to the average score, aggregated by *all*, with paired 95% intervals. The "
    "methods are sorted by their mean gain, over the models and fits that they ran on.",
    alt="For each model, the gain of every method when fitted on the task and on a corpus.",
)


# %%
def both_fits(rows, index, columns, fold=""):
    rows = rows.assign(fit=rows.fit.replace("task", "own"))
    wide = rows.pivot_table("value", [*index, columns], "fit", sort=False).reset_index()
    crosstab(wide, index, columns, lambda r: f"{number(r.own)} / {number(r.corpus)}", fold)


averages = comparison.query("task == 'average'")
whole = averages.query("pairs == 'all'")
say(
    "The average scores by *all*. In each cell, the first is fitted on the task and the second on the corpus."
)
both_fits(whole.query("aggregation == 'all'"), ["method"], "model")
both_fits(whole.query("aggregation == 'mean'"), ["method"], "model", "The same, aggregated by mean")
both_fits(
    usual[usual.task.isin(tasks)], ["model", "method"], "task", "Each task, aggregated by all"
)
missing = sorted(set(comparison.model) - set(comparison.query("method == 'rfd'").model))
others = usual.query("task == 'average' and method not in ('recommended', 'dense', 'spelling')")
best = others.loc[others.groupby(["fit", "model"], sort=False).value.idxmax()]
say(
    *(
        f"Fitted on the {fit}, and leaving aside our `recommended`, `dense` and `spelling`, the highest average is "
        + each(rows, lambda row: f"{row.method}'s {number(row.value)}")
        + "."
        for fit, rows in best.groupby("fit", sort=False)
    ),
)
remarks = ["RFD is listed under the corpus, which a transformer trains on."]
if missing:
    remarks.append(f"For {listed(map(plain, missing))} it was not run.")
say(" ".join([*remarks, "`comparison.csv` has every task's score and interval."]))

# %% [markdown]
# Much of the STS Benchmark's dev split is taken from the other test sets. Our search avoided those pairs, but
# the static RFD setting was chosen on all of dev, and so are many published settings. Here are the averages
# without them.

# %%
unseen = averages.query("pairs == 'not in dev'")
both_fits(unseen, ["aggregation", "method"], "model", "Average scores without the dev pairs")
both = whole.merge(unseen, on=["model", "aggregation", "fit", "method"])
say(f"No average moves by more than {(both.value_x - both.value_y).abs().max():.2f} points.")

# %% [markdown]
# ## When whitening hurts
#
# ### A model that was trained for similarity
#
# A model such as MiniLM ([Reimers and Gurevych, 2019](#cite-reimers2019)) has had contrastive training, which already spreads the vectors
# out ([Gao et al., 2021](#cite-gao2021)). What spectrum is left was learned for the task.

# %%
tuned = gains[gains.model.isin(trained)]
if len(tuned):
    crosstab(
        tuned.query("method in ('centre', 'power', 'whiten', 'dense', 'recommended')"),
        ["model", "method"],
        "fit",
    )
    plain_score = usual[usual.model.isin(trained)].query(
        "task == 'average' and method == 'vanilla'"
    )
    say(
        f"Left alone, it averages {score(plain_score.iloc[0])}; the table gives changes from that. "
        + effects(
            tuned.query("method == 'whiten' and fit == 'corpus'"), "Fitted on the corpus, whitening"
        )
    )
else:
    say("This run has no such model.")

# %% [markdown]
# ### Too few sentences
#
# With about as many sentences as dimensions, the smallest eigenvalues of a sample are far below the true
# ones, and whitening magnifies those directions most. With fewer still, it drops the directions that it has not
# seen.

# %%
sizes = study["sizes"]
plot = (
    so.Plot(sizes, x="sentences", y="value", color="method")
    .facet("model", wrap=3)
    .add(so.Band(alpha=0.15), ymin="low", ymax="high", legend=False)
    .add(so.Line(pointsize=4), marker="method")
    .scale(x="log", color=[BLUE, RED, GREEN])
    .label(x="sentences fitted on", y="gain over vanilla")
    .layout(size=(WIDTH, 0.4 + 2.2 * np.ceil(sizes.model.nunique() / 3)))
)
figure = draw(plot)
for ax, dimensions in zip(figure.axes, sizes.drop_duplicates("model").dimensions, strict=True):
    ax.axhline(0, color=GREY, linewidth=0.8)
    ax.axvline(dimensions, color=BLACK, linestyle=":", linewidth=0.8)
show(
    figure,
    "sizes",
    "The gain on the test split against the number of corpus sentences fitted on, with 95% bands. At the "
    "dotted line there are as many sentences as dimensions.",
    alt="For each model, the gain of three methods against the number of fitting sentences.",
)

# %%
near = sizes[sizes.sentences == sizes.dimensions]
if len(near):
    say("With exactly as many sentences as dimensions, the changes from vanilla are:")
    crosstab(near, ["model", "sentences"], "method")
    say(
        *(
            effects(near[near.method == name], f"There, `{name}`", figures=False)
            for name in ("whiten", "shrunk")
        )
    )

# %% [markdown]
# ### Words, not sentences
#
# A transform that suits sentences need not suit the words in them. Here the same transforms, fitted on the
# corpus, score the word pairs of SimLex-999 ([Hill et al., 2015](#cite-hill2015)) and WordSim-353 ([Finkelstein et al., 2002](#cite-finkelstein2002)). A
# transformer reads each word as a sentence, which suits RoBERTa badly: with no space before it, a word is often
# cut into pieces. For a static model, `wh` is fitted on the vocabulary.

# %%
words = study["words"]
if len(words):
    crosstab(
        words,
        ["model", "data"],
        "method",
        lambda row: number(row.score) if row.method == "vanilla" else estimate(row),
    )
    say(
        "Vanilla's column is its score, and the others are changes from it.",
        *(
            effects(rows, f"On {plain(name)}, whitening on sentences")
            for name, rows in words.query("method == 'whiten'").groupby("data", sort=False)
        ),
    )
else:
    say("This run has no word pairs.")

# %% [markdown]
# ## The best recipe that we could find
#
# We searched over layers, token weights, pooling by attention or by asking the model in a prompt, normalisation, spectrum shaping and
# more, changing one step at a time. The search saw only *tuning pairs*: those of the STS Benchmark's train and dev
# splits, and of SICK's trial split, that are in no test set. One recipe had to serve three transformers and a static
# model. It was frozen in the code before any test set was scored with it.

# %%
tried = recipes()
path = tried[tried.kept != ""].sort_values("mean").drop(columns="steps")
say(
    f"The search scored {len(tried)} recipes. These are the changes that it kept, with the tuning score after each:"
)
changes = {
    "power": "whiten most of the way",
    "weights": "weight tokens by attention",
    "specials": "leave out special tokens",
    "layers": "add the embedding layer",
    "unit": "scale to unit length first",
    "repeats": "count a repeated token once",
    "spelling": "mix in spelling",
    "grams": "spell by shorter runs",
}
path["kept"] = [changes.get(step.split()[0], step) for step in path.kept]
table(path.rename(columns={"kept": "change"}), 2)  # as they were recorded, so not rounded again
prompted = tried[tried["mean"].isna()]
steps = path["mean"].diff().dropna()
say(
    f"One step, *{path.kept[steps.idxmax()]}*, gives {steps.max():.2f} of the {steps.sum():.2f} points. "
    "Steps of a few tenths may be noise, since each was the best of several tries.",
    f"A prompt was tried on bert-uncased alone. It needs a mask token and a second, longer pass, so it "
    "could not be a step for every model; if you can afford it, its best mixture scored "
    f"{prompted['bert-uncased'].max():.2f}, against {path['bert-uncased'].iloc[-1]:.2f} without it.",
    "In full, `recommended` is:",
    f"""
    1. Average each token's states in the embedding layer, the first layer and the last.
    2. Leave out special tokens. Weight the others by how much they attend to themselves in the first layer,
       averaged over its heads. A token that is repeated in the sentence counts once in all.
    3. Sum the tokens, and scale the sum to unit length.
    4. Centre, and scale each principal component by its variance to the power $-{POWER}$. This is `dense`.
    5. Take {SPELLING_SHARE:.0%} of the similarity from `spelling`: TF-IDF of runs of two and three letters.
    """,
    "A static model has one layer, and weights its words equally. The last step uses no model at all, so "
    "`dense` and `spelling` are in the table too, to show where the score comes from.",
)

# %%
parts = usual.query(
    "fit == 'task' and task == 'average' and method in ('whiten', 'spelling', 'dense', 'recommended')"
)
crosstab(parts, ["model"], "method", score)
floor = parts.query("method == 'spelling'").value.iloc[0]
mixed = parts[~parts.model.isin(trained)].query("method == 'recommended'")
say(
    f"Spelling alone, with no model, averages {number(floor)}. So what the model adds to the recipe is "
    f"{each(mixed, lambda row: number(row.value - floor, signed=True))}. Read any score on these tasks "
    "against that floor, and not against zero."
)
if len(tasks) > 1:
    say("Here is `recommended` on each task, fitted on the task and aggregated by *all*:")
    by_task = usual[usual.task.isin(tasks)].query("fit == 'task' and method == 'recommended'")
    crosstab(by_task, ["task"], "model", score)

# %% [markdown]
# ### Beside published figures
#
# These are averages of the seven tasks, from [Yan et al. (2022)](#cite-yan2022), [Gao et al. (2021)](#cite-gao2021) and [Jiang et al. (2022)](#cite-jiang2022). We
# cite BERT-flow ([Li et al., 2020](#cite-li2020)), and did not build it. We claim no record, only these comparisons.

# %%
figures = published().query("measure.str.contains('of seven')")
figures = figures.join(
    figures.measure.str.extract(r"(?P<aggregation>\w+) of seven, (?P<method>.*)")
)
seven = (
    whole.query("fit == 'task'")
    if len(tasks) == 7 and not run["profile"]["max_pairs"]
    else whole[:0]
)
cells = {(row.model, row.aggregation, row.method): score(row) for row in seven.itertuples()}
keys = list(zip(figures.model, figures.aggregation, figures.method, strict=True))
table(
    figures[["model", "aggregation", "method"]].assign(
        published=figures.value,
        **{"our run of it": [cells.get(key, "not run") for key in keys]},
        recommended=[cells.get((*key[:2], "recommended"), "not run") for key in keys],
    ),
    2,
)
met = figures.merge(seven.query("method == 'recommended'"), on=["model", "aggregation"])
if len(met):
    short = met[met.value_y <= met.value_x]
    sentences = [
        f"`recommended` is above {len(met) - len(short)} of these {len(met)} figures, and for "
        f"{(met.low > met.value_x).sum()} its whole interval is."
    ]
    if len(short):
        sentences.append(f"It falls short of {listed(short.method_x)}.")
    sentences.append(
        "Unlike the others it takes a part of its similarity from spelling; the table of averages has "
        "`dense`, which does not."
    )
    say(" ".join(sentences))

# %% [markdown]
# ## A guide to choosing
#
# The last column is the evidence in this run: the change in the average score from vanilla.

# %% tags=["prose"]
guide(gains, list(trained), sizes, words)

# %% [markdown]
# This is advice about the similarity of English sentences, and no more. To test it on your own model and
# pairs, run [`whitebook report`](manual/models.md).
