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
# # What Whitening Removes
#
# Whitening is a few lines of linear algebra that give a set of vectors the same spread in every
# direction. Applied to word embeddings it often makes their similarities agree better with people's,
# with no training at all. Why?
#
# {cite:t}`sasaki2023` answered that from *static* embeddings, such as GloVe, whitening mostly removes
# a bias of word frequency, and that from *contextual* ones, such as BERT, it removes something more.
# This book runs their study again on real models, with controls and intervals.

# %% tags=["parameters"]
profile = "quick"  # quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = ""  # a finished run's results, to draw from in place of computing

# %% tags=["setup"]
from whitebook.chapter import open_study
from whitebook.experiments import RANDOM
from whitebook.plots import scores as plot
from whitebook.plots import show
from whitebook.prose import budget, crosstab, each, effects, lineup, plain, say
from whitebook.summary import CLAIMS, largest_parts, mark

study = open_study(profile, overrides, models, seed, results)

# %% [markdown]
# ## What we found
#
# A model's *score* is how well its cosines rank sentence pairs as people do, out of a hundred. The paper
# compares whitening with *RFD*, a training method that is meant to remove frequency and nothing else.

# %% tags=["prose"]
gains = study["gains"].query("split == 'test' and leading")
gains = gains[gains.model.isin(study["chosen"].model)]
show(
    plot.gains(gains),
    "How the test score changes with whitening, with RFD, and with whitening on top of RFD. Bars "
    "here, and brackets below, are 95% intervals. The grey band is one point either side of zero.",
    alt="Three panels with a point and an interval for each model.",
)
say(
    effects(gains.query("contrast == 'wh - vanilla'"), "**Whitening**"),
    effects(gains.query("contrast == 'Fdeb - vanilla'"), "**RFD**"),
)
off = study["gains"].query("split == 'test' and contrast == 'lambda 0 - vanilla'")
if len(off):
    say(
        "**A control that the paper lacks** runs the authors' static recipe with its frequency "
        f"adversary switched off. That alone changes the score by {each(off)}; "
        "[the RFD chapter](rfd.ipynb) looks into why."
    )
probed = study["chosen"].drop_duplicates("model")
say(
    "**Can frequency still be read after RFD?** A fresh classifier of frequent against rare words has "
    f"an AUC of {each(probed, lambda row: f'{row.probe:.2f}')}, where one half would be chance. The "
    "paper's argument needs RFD to have removed it."
)

# %% [markdown]
# ## The paper's claims

# %% tags=["prose"]
verdicts = study["verdicts"].query("verdict != 'not run'")
verdicts = verdicts[verdicts.claim.isin(CLAIMS)]
crosstab(verdicts.assign(claim=verdicts.claim.map(CLAIMS)), ["claim"], "model", mark)
say(
    "A dash means that the claim is not about that model. A model that the paper did not study is held "
    "to the claims about its kind, and its verdicts are its own. "
    + (
        "† marks a short training budget, which can bear a claim out but not refute it; whitening after "
        "such a run may only be undoing its damage. "
    )
    * verdicts.short_budget.any().item()
    + "[The verdicts](verdicts.ipynb) give the numbers and the rules behind each cell.",
    f"This copy of the book ran the profile *{plain(study.run['profile']['name'])}*. "
    f"{lineup(study['models'])} {budget(study['chosen'])} "
    "Every result in the book, and every sentence that depends on one, was computed from that run.",
)

# %% [markdown]
# ## Beyond the paper

# %% tags=["prose"]
fits = study["fits"].query("state == 'pretrained' and fit == 'scored sentences'")
static = study["models"].query("kind == 'static'").model
recipe = study["comparison"].query(
    "pairs == 'all' and aggregation == 'all' and fit == 'task' and method == 'recommended'"
)
say(
    f"[**What does whitening remove?**](removes.ipynb) {largest_parts(study['parts'])}",
    "**Are static models really different?** The authors fit their whitening on the vocabulary, but a "
    "transformer's on the sentences being scored. "
    + effects(
        fits[fits.model.isin(static) | (fits.model == RANDOM)], "Fitted the second way, whitening"
    ),
    "[**Is there something better?**](instead.ipynb) "
    + effects(
        recipe.query("task == 'average - whiten'"),
        "In place of whitening, our best recipe that trains nothing",
    ),
)

# %% [markdown]
# ## Three ways in
#
# - **Learn whitening.** Start with [the shape of embeddings](anisotropy.ipynb), then see
#   [five ways to whiten](variants.ipynb). Both need only first-year linear algebra.
# - **Check the paper.** Follow its argument through [frequency debiasing](rfd.ipynb),
#   [the similarity scores](sts.ipynb) and [rare words](frequency.ipynb) to
#   [the verdicts](verdicts.ipynb).
# - **Try your own model.** [Install the package](manual/install.md), and one command
#   [tells you whether to whiten it](manual/models.md).
