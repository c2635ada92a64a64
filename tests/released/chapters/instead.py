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
profile = "quick"  # quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = ""  # a finished run's results, to draw from in place of computing

# %% tags=["setup"]
import pandas as pd

from whitebook import recipe
from whitebook.chapter import open_study
from whitebook.methods import METHODS
from whitebook.plots import removal as plot
from whitebook.plots import show
from whitebook.prose import (
    crosstab,
    each,
    effects,
    estimate,
    listed,
    number,
    plain,
    say,
    score,
    table,
)
from whitebook.results import published, recipes
from whitebook.summary import better, guide

study = open_study(profile, overrides, models, seed, results)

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
# All-but-the-top is from {cite:t}`mu2018`, and its cluster form from {cite:t}`rajaee2021`. The weighted form
# of {cite:t}`liang2021` learns its weights from similarity ratings; ours takes them from the spectrum, so
# that it needs none. The others are SIF {cite:p}`arora2017`, truncated whitening {cite:p}`su2021`, Zipfian
# whitening {cite:p}`yokoi2024` and SoftDecay {cite:p}`yan2022`.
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
show(
    plot.dots(gains, "method", "fit", "gain over vanilla", 0.2),
    "What each method adds to the average score, aggregated by *all*, with paired 95% intervals.",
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
    "RFD is listed under the corpus, which a transformer trains on. "
    + (f"For {listed(map(plain, missing))} it was not run. " if missing else "")
    + "`comparison.csv` has every task's score and interval.",
)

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
# A model such as MiniLM {cite:p}`reimers2019` has had contrastive training, which already spreads the vectors
# out {cite:p}`gao2021`. What spectrum is left was learned for the task.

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
show(
    plot.sizes(sizes),
    "The gain on the test split against the number of corpus sentences fitted on, with 95% bands.",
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
# corpus, score the word pairs of SimLex-999 {cite:p}`hill2015` and WordSim-353 {cite:p}`finkelstein2002`. A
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
table(path.rename(columns={"kept": "change"}))
prompted = tried[tried["mean"].isna()]
steps = path["mean"].diff().dropna()
say(
    f"One step, *{path.kept[steps.idxmax()]}*, gives {steps.max():.1f} of the {steps.sum():.1f} points. "
    "Steps of a few tenths may be noise, since each was the best of several tries.",
    f"A prompt was tried on bert-uncased alone. It needs a mask token and a second, longer pass, so it "
    "could not be a step for every model; if you can afford it, its best mixture scored "
    f"{prompted['bert-uncased'].max():.1f}, against {path['bert-uncased'].iloc[-1]:.1f} without it.",
    "In full, `recommended` is:",
    f"""
    1. Average each token's states in the embedding layer, the first layer and the last.
    2. Leave out special tokens. Weight the others by how much they attend to themselves in the first layer,
       averaged over its heads. A token that is repeated in the sentence counts once in all.
    3. Sum the tokens, and scale the sum to unit length.
    4. Centre, and scale each principal component by its variance to the power $-{recipe.POWER}$. This is `dense`.
    5. Take {recipe.SPELLING_SHARE:.0%} of the similarity from `spelling`: TF-IDF of runs of two and three letters.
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
# These are averages of the seven tasks, from {cite:t}`yan2022`, {cite:t}`gao2021` and {cite:t}`jiang2022`. We
# cite BERT-flow {cite:p}`li2020`, and did not build it. We claim no record, only these comparisons.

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
    say(
        f"`recommended` is above {len(met) - len(short)} of these {len(met)} figures, and for "
        f"{(met.low > met.value_x).sum()} its whole interval is. "
        + f"It falls short of {listed(short.method_x)}. "
        * (len(short) > 0)
        + "Unlike the others it takes a part of its similarity from spelling; the table of averages has "
        "`dense`, which does not."
    )

# %% [markdown]
# ## A guide to choosing
#
# The last column is the evidence in this run: the change in the average score from vanilla.

# %% tags=["prose"]
guide(gains, list(trained), sizes, words)

# %% [markdown]
# This is advice about the similarity of English sentences, and no more. To test it on your own model and
# pairs, run [`whitebook report`](manual/models.md).
