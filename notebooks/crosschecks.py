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
# # Cross-checks
#
# **Does our code give the numbers that others have published, and where does it depart from the paper?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import pandas as pd
from sklearn.datasets import load_iris

from whitebook.maths.whitening import METHODS, objectives
from whitebook.show.chapter import open_study
from whitebook.show.prose import number, plain, say
from whitebook.show.tables import crosstab, table
from whitebook.study.reference import published

study = open_study(profile, overrides, models, seed, results, out)

# %% [markdown]
# ## Published scores
#
# These are on the STS Benchmark's test split, from [Yan et al. (2022)](#cite-yan2022), [Yokoi et al. (2024)](#cite-yokoi2024) and
# [Sasaki et al. (2023)](#cite-sasaki2023).

# %%
run, figures = study.run, published().rename(columns={"value": "published"})
scores = study["scores"].query("split == 'test' and leading").rename(columns={"setting": "measure"})
gains = study["gains"].query("split == 'test' and leading").rename(columns={"contrast": "measure"})
ours = pd.concat([scores, gains])[["model", "measure", "value"]]
both = figures.query("source != 'kessy2018' and ~measure.str.contains('of seven')").merge(
    ours, how="left"
)
table(
    both[["source", "model", "measure", "published"]].assign(
        ours=["not run" if pd.isna(value) else number(value, 2) for value in both.value],
        difference=both.value - both.published,
    ),
    2,
)
untrained = both[both.source == "yan2022"].dropna()
comparable = (
    run["data"]["test"]["name"] == "stsb-test-tokenised" and not run["profile"]["max_pairs"]
)
agreement = ""
if not comparable:
    agreement = "This run's test split is not the authors' file, with its own tokenisation, so figures need not match."
elif len(untrained):
    agreement = (
        f"Our {len(untrained)} scores that Yan et al. also report are within "
        f"{(untrained.value - untrained.published).abs().max():.3f} of theirs."
    )
say(
    agreement,
    "A row with Fdeb in it depends on the training budget, which [the verdicts](verdicts.ipynb) state.",
)

# %% [markdown]
# ## The five whitenings
#
# [Kessy et al. (2018)](#cite-kessy2018) give four measures of each whitening on Fisher's iris data. [The chapter on
# variants](variants.ipynb) explains them.

# %%
iris = load_iris().data
ours = [(m, name, value) for m in METHODS for name, value in objectives(iris, m).items()]
both = figures.merge(pd.DataFrame(ours, columns=["model", "measure", "value"]))
study.keep("iris_aims", both)
crosstab(both, ["measure"], "model", lambda row: f"{row.value:.4f} ({row.published:.4f})")
say(
    "The published figure is in parentheses. The largest difference is "
    f"{(both.value - both.published).abs().max():.5f}."
)

# %% [markdown]
# ## Errors in our two sources
#
# The book follows the paper of [Sasaki et al. (2023)](#cite-sasaki2023), and for the variants of whitening, the slides of
# [Sadeghi (2024)](#cite-sadeghi2024).
#
# | where | as printed | what we do |
# |---|---|---|
# | paper, Eq. 2 | The covariance is not divided by the number of vectors, so Eq. 1 gives covariance $I/N$, not $I$. | Divide. No cosine changes. |
# | paper, Table 1 | GloVe6B has 40,000 words. | It has 400,000. |
# | paper, Eq. 5, 6, 8, 9 | With these signs the two players do not oppose each other in a bounded game, and Eq. 8 and 9 each sum over the words. | As their code does: the discriminator lowers a class-weighted cross-entropy and the embeddings raise it. |
# | paper, Figures 2, 3 | A fresh PCA of white data is taken as evidence. | Draw it, and judge by measures that no rotation changes. |
# | slides, *-cor* methods | The features are not divided by their standard deviations, so the output is not white. | Divide first. |
# | slides, Cholesky | $W = L^\top$. | With vectors in rows and $L L^\top = \Sigma^{-1}$, $W = L$. |
# | slides, the five methods | They are offered as alternatives, without saying when they differ. | Show that at full rank their cosines are identical. |
#
# ## Deviations
#
# What we know of the authors' code is from `losyer/whitening_effect` on GitHub, at commit `7370f10`.
#
# | | the authors | this book |
# |---|---|---|
# | reconstruction loss | Eq. 4 and 7 sum the squared errors; the code takes their mean. | The mean. For a batch of $n$ vectors of $d$ numbers, our $\lambda$ is Eq. 6's divided by $nd$, and doubled because we average the two classes' terms where Eq. 5 adds them. |
# | class balance | Eq. 9 balances each sentence. | `equations` balances each batch. |
# | padding | Counts in the contextual reconstruction loss. | Left out of both recipes, which saves most of the arithmetic. |
# | the two layers | One loss for each. | Their mean, with one discriminator for both. |
# | discriminator's rate | The code's default and its README differ. | The code's default. |
# | popular words | The first tenth of a table in the code, a round number in its README. | The profile's `popular_percent`. |
# | static optimiser | Dense Adam. | The same updates, summed in closed form between a row's visits. A test holds the two together. |
# | contextual arithmetic | float32. | Where the profile has `mixed_precision`, as `cpu` does, training multiplies in bfloat16. Scoring does not. |
# | RFD corpus | "Sentences from the STS datasets". | The distinct sentences of the profile's `corpus`. |
# | what dev chooses | Not stated for Fdeb-wh. | The best Fdeb; Fdeb-wh whitens that same model. |
# | text | A tokenised test file. | That file where the profile names it. Otherwise NLTK's tokens of the lowercased text, which differ on some sentences. |
# | Figures 2, 3 | For BERT, Penn Treebank tokens coloured by token id. | A sample of each table; corpus tokens coloured by frequency. Whitening is fitted on the sample. |
# | contextual frequency | Token id. | For `equations` and for every probe: wordfreq's English counts ([Speer, 2022](#cite-speer2022)) spread over each word's tokens, and corpus counts for tokens it lacks. |
# | Figure 6 | A point for every dropped pair. | Some of those points, evenly spaced, with bands. |
#
# ## What ran

# %%
models = study["models"]
table(
    models.assign(revision=models.revision.str[:12]).rename(columns={"requested": "asked for"})[
        ["model", "asked for", "status", "revision"]
    ]
)
missing = models.query("status == 'not run'")
hardware = run["hardware"]
say(
    "A revision is a hub commit, or the start of a file's SHA-256.",
    "\n".join(
        f"- **{plain(row.model)}**: not run. {plain(row.note)}" for row in missing.itertuples()
    ),
)

# %% tags=["prose", "nbval-ignore-output"]
say(
    f"The profile was *{plain(run['profile']['name'])}*. Its tasks took {run['core_hours']:.2f} hours of "
    f"processor time, summed over cores, on {hardware['cores']} cores of {plain(hardware['processor'])}, "
    f"with device {plain(', '.join(hardware['devices']))}. The software was "
    + ", ".join(f"{name} {plain(version)}" for name, version in run["software"].items())
    + ". The file `results/run.json` holds the whole profile."
)

# %% [markdown]
# The stand-ins are not the originals. `spacy-lg` ([Honnibal et al., 2020](#cite-honnibal2020)) is a much smaller table whose
# values match GloVe840B's ([Pennington et al., 2014](#cite-pennington2014)), with case variants merged; its ranks come from the
# order of its keys. `gnews-sample` is a small part of GNews ([Mikolov et al., 2013](#cite-mikolov2013)) that has lost both its
# vectors' lengths and their order, so it is ranked by wordfreq, and says little about any effect that
# works through length. The transformers are BERT ([Devlin et al., 2019](#cite-devlin2019)), DistilBERT ([Sanh et al., 2019](#cite-sanh2019)) and
# RoBERTa ([Liu et al., 2019](#cite-liu2019)).
