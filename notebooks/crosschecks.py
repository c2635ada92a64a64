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
# **Do our scores match those that others have published, and can our error bars be trusted?**

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import pandas as pd
import seaborn.objects as so
from sklearn.datasets import load_iris

from whitebook.notebook import (
    BLUE,
    GREY,
    RED,
    WIDTH,
    budget,
    crosstab,
    draw,
    estimate,
    finding,
    lineup,
    listed,
    name_of,
    names_of,
    number,
    open_study,
    plain,
    published,
    readable,
    say,
    show,
    span,
    stripe,
    table,
)
from whitebook.study.chapters.crosschecks import METHODS, objectives

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
run, figures = study.run, published().rename(columns={"value": "published"})
scores = study["scores"].query("split == 'test' and leading").rename(columns={"setting": "measure"})
gains = study["gains"].query("split == 'test' and leading").rename(columns={"contrast": "measure"})
ours = pd.concat([scores, gains])
if "uses" in study:
    untouched = study["uses"].query("leading and method == 'vanilla'")
    ours = pd.concat([ours, untouched.assign(measure=untouched.task + ", " + untouched.data)])
beside = figures.query("source != 'kessy2018' and ~measure.str.contains('of seven')").merge(
    ours[["model", "measure", "value"]], how="left"
)
beside["difference"] = beside.value - beside.published
same_setup = beside[beside.source == "yan2022"].dropna()
comparable = (
    run["data"]["test"]["name"] == "stsb-test-tokenised" and not run["profile"]["max_pairs"]
)
if not comparable:
    say(
        "This run's test split is not the authors' whole file, so its scores need not match theirs."
    )
elif len(same_setup):
    furthest = same_setup.difference.abs().max()
    finding(
        f"The scores match where we can repeat the setup exactly. All {len(same_setup)} such scores of transformers, "
        f"before and after [whitening](glossary.md#whitening), are within {furthest:.3f} points of the published ones.",
        holds=furthest < 0.05,
        instead=f"our scores are up to {furthest:.2f} points from the published ones.",
    )
if "coverage" in study:
    coverage, clusters = study["coverage"], study["clusters"]
    usual = coverage.query("interval == 'percentile'").merge(
        clusters, on=["model", "data", "measure"]
    )
    short, sound = usual[usual.covered < 90], usual[usual.covered >= 90]
    finding(
        "Our error bars, or 95% [intervals](glossary.md#interval), are mostly sound. In simulation, most hold the true value "
        f"{span(sound.covered, 0, '%')} of the time. **On the test sets {names_of(short.data)}, some do much worse**, and hold it "
        f"only {span(short.covered, 0, '%')} of the time.",
        holds=0 < len(short) < len(sound),
        instead=f"our 95% intervals hold the true value {span(usual.covered, 0, '%')} of the time.",
    )

# %% [markdown]
# This page gives the details. It then lists the errors that we found in our sources, where we depart from
# [the paper](glossary.md#the-paper), and exactly what ran.
#
# ## Published scores
#
# The similarity [scores](glossary.md#score) are on the test split of the [STS Benchmark](glossary.md#sts). They come from [Yan et al. (2022)](bibliography.md#cite-yan2022),
# [Yokoi et al. (2024)](bibliography.md#cite-yokoi2024) and [Sasaki et al. (2023)](bibliography.md#cite-sasaki2023). The scores on other tasks come from the MTEB benchmark
# ([Muennighoff et al., 2023](bibliography.md#cite-muennighoff2023)). [Vanilla](glossary.md#vanilla) means the model as it comes, and [RFD](glossary.md#rfd) is the paper's way of
# training word frequency out of it.

# %%
SOURCES = {
    "yan2022": "Yan et al.",
    "yokoi2024": "Yokoi et al.",
    "sasaki2023": "Sasaki et al.",
    "muennighoff2023": "MTEB",
}
MEASURES = {
    "vanilla": "vanilla score",
    "wh": "whitened score",
    "wh - vanilla": "gain from whitening",
    "Fdeb - vanilla": "gain from RFD",
    "Fdeb-wh - Fdeb": "gain from whitening after RFD",
}


def measured(measure):
    task, _, data = measure.partition(", ")
    task = task.replace("classify", "classification")
    return f"{task}, {readable(data)}" if data else MEASURES.get(measure, measure)


columns = {
    "source": beside.source.replace(SOURCES),
    "model": beside.model,
    "what is measured": beside.measure.map(measured),
    "published": beside.published,
    "ours": ["not run" if pd.isna(value) else number(value, 2) for value in beside.value],
    "difference": beside.difference,
}
table(pd.DataFrame(columns), 2)

# %% [markdown]
# Three kinds of row need not match. A row with RFD depends on [how long we trained](#what-ran). Yokoi et al. fit their whitening
# only on the words of a frequency list, and we fit on the whole vocabulary. And MTEB draws other examples of Banking77 than we do.
# Published averages over seven tasks are checked in [What to use instead](instead.ipynb#checks-on-the-comparison).
#
# ## The five whitenings
#
# [Kessy et al. (2018)](bibliography.md#cite-kessy2018) apply [five ways to whiten](variants.ipynb) to Fisher's iris data. For each they measure how close the
# outputs stay to the inputs (a *trace*), and how much of the input one output can carry (a *compression*). They measure both by
# covariance and by correlation. Here are our values, with theirs in parentheses.

# %%
AIMS = {
    "trace Phi": "trace, by covariance",
    "trace Psi": "trace, by correlation",
    "compression Phi": "compression, by covariance",
    "compression Psi": "compression, by correlation",
}
WHITENINGS = {
    "zca": "ZCA",
    "pca": "PCA",
    "cholesky": "Cholesky",
    "zca-cor": "ZCA-cor",
    "pca-cor": "PCA-cor",
}
iris = load_iris().data
ours = [(m, name, value) for m in METHODS for name, value in objectives(iris, m).items()]
aims = figures.merge(pd.DataFrame(ours, columns=["model", "measure", "value"]))
study.keep("iris_aims", aims)
crosstab(
    aims.replace({"measure": AIMS, "model": WHITENINGS}),
    ["measure"],
    "model",
    lambda row: f"{row.value:.4f} ({row.published:.4f})",
)
say(f"The largest difference is {(aims.value - aims.published).abs().max():.5f}.")

# %% [markdown]
# ## Do the intervals cover?
#
# A 95% interval should hold the true value in 95 data sets out of a hundred. How often it really does is its
# [coverage](glossary.md#coverage).
#
# Our intervals come from the [bootstrap](glossary.md#bootstrap). Pairs that share a sentence are not independent, so we resample whole
# *clusters*: groups of pairs that are linked by shared sentences. To measure the coverage, we pretend that a real test set
# is the whole population, so that its score is the true value. We draw many new test sets from its clusters, give each an
# interval, and count how many hold that value. We do this for the vanilla *score*, and for the *gain* from whitening.

# %%
KINDS = {"score": "score", "difference": "gain"}


def in_words(rows):
    return rows.assign(measure=rows.measure.map(KINDS))


if study.has("coverage"):
    trials = usual.trials.iloc[0]
    chance = 196 * (0.95 * 0.05 / trials) ** 0.5  # how far the count itself may stray
    dots = in_words(usual).assign(short=usual.covered < 90)
    plot = (
        so.Plot(dots, x="covered", y="data", color="short")
        .facet("measure")
        .add(so.Dot(pointsize=6), legend=False)
        .scale(color=so.Nominal({False: BLUE, True: RED}))
        .label(x="intervals that hold the true value (%)", y="", title="intervals of a {}".format)
        .layout(size=(WIDTH, 1 + 0.25 * usual.data.nunique()))
    )
    figure = draw(plot)
    for ax in figure.axes:
        ax.axvspan(95 - chance, 95 + chance, color="0.88", linewidth=0, zorder=0)
        ax.axvline(95, color=GREY, linewidth=0.8, zorder=0)
    show(
        stripe(figure),
        "coverage",
        f"Coverage in {trials:,} simulated copies of each test set, with {name_of(usual.model.iloc[0])} as the "
        "model. A true 95% would mostly land in the grey band. Orange dots are below 90%.",
        alt="For each test set, the coverage of a score and of a gain, against a line at 95%.",
    )

# %%
if "coverage" in study:
    main = usual[usual.data == run["data"]["test"]["name"]]
    shortfalls = listed(
        f"{row.covered:.0f}% for a {row.measure} on {name_of(row.data)}"
        for row in in_words(short).itertuples()
    )
    finding(
        f"The paper's first four claims are judged on {names_of(main.data)}. There the coverage is "
        f"{span(main.covered, 1, '%')}, a little less than it should be. Elsewhere it can fall far short: {shortfalls}.",
        holds=len(main) and main.covered.between(91, 95).all() and len(short),
        instead=f"the intervals cover {span(usual.covered, 1, '%')} of the time.",
    )

# %% [markdown]
# ### What one large cluster does

# %%
if "coverage" in study:
    finding(
        "Each set that falls short has one large cluster that is unlike the rest. A simulated set that happens to "
        "miss that cluster gives no sign that it exists, and its interval covers only "
        f"{span(short.without_largest, 0, '%')} of the time. A simulated set that includes it, as the real set does, "
        f"covers {span(short.with_largest, 0, '%')} of the time.",
        holds=len(short) and (short.with_largest > 93).all(),
        instead=f"simulated sets cover {span(usual.with_largest, 0, '%')} of the time with the largest "
        f"cluster, and {span(usual.without_largest, 0, '%')} without it.",
    )
    names = {
        "effective": "worth this many equal clusters",
        "largest": "pairs in the largest",
        "covered": "coverage (%)",
        "with_largest": "if the largest was drawn",
        "without_largest": "if it was not",
    }
    table(
        in_words(usual)[["data", "measure", *names]].rename(columns=names),
        {names["effective"]: 0},
        fold="Each test set's clusters, and its coverage",
    )

# %% [markdown]
# A large cluster can also make an interval wide and lopsided. A resample may hold it never, once or several times, and each
# copy pulls the score the same way. We measure lopsidedness as the length of the interval above the estimate, divided by its length
# below, so that 1 is symmetric.

# %%
if "coverage" in study:
    rest = clusters.assign(
        value=clusters.rest_value, low=clusters.rest_low, high=clusters.rest_high
    )
    versions = pd.concat(
        [clusters.assign(kept="all pairs"), rest.assign(kept="without the largest cluster")]
    )
    versions = in_words(versions).assign(
        width=versions.high - versions.low,
        arms=(versions.high - versions.value) / (versions.value - versions.low),
    )
    whole, without = (rows for _, rows in versions.groupby("kept", sort=False))
    widest = (whole.width / without.width).idxmax()
    finding(
        f"On the real test sets that ratio runs from {span(whole.arms, 2)}. Without each set's largest cluster, it "
        f"runs from {span(without.arms, 2)}. On {name_of(whole.data[widest])}, that one cluster makes the interval "
        f"of a {whole.measure[widest]} {whole.width[widest] / without.width[widest]:.1f} times as wide.",
        holds=(without.arms - 1).abs().max() < (whole.arms - 1).abs().max()
        and whole.width[widest] > 1.5 * without.width[widest],
        instead=f"that ratio is {span(whole.arms, 2)}, and {span(without.arms, 2)} without the "
        "largest cluster.",
    )
    crosstab(
        versions,
        ["data", "measure"],
        "kept",
        lambda row: f"{estimate(row, signed=row.measure == 'gain')}, {number(row.arms, 2)}",
        fold="The real intervals, each followed by that ratio",
    )

# %% [markdown]
# ### Would another kind of interval do better?
#
# Ours is the *percentile* interval: the middle 95% of the resamples' scores. We tried four others on the same simulated sets.
#
# - *Reflected* is the percentile interval, mirrored about the estimate.
# - *Normal* is the estimate, give or take 1.96 standard deviations of the resamples.
# - *Student* widens that to allow for few clusters, by Student's *t* for the number of equal clusters that they are worth.
# - The [jackknife](glossary.md#jackknife) of [MacKinnon et al. (2023)](bibliography.md#cite-mackinnon2023) is made for few or uneven clusters, and leaves out one at a
#   time. We leave out the small ones in groups, and use Student's *t* here too.

# %%
if "coverage" in study:
    covers, widths = (
        coverage.pivot(index=["data", "measure"], columns="interval", values=name)
        for name in ("covered", "width")
    )
    failing = covers.percentile < 90
    if "jackknife" in covers:
        wider = (widths.jackknife / widths.percentile)[failing]
        finding(
            f"None of them mends the coverage. Where our intervals fall short, the jackknife's are {span(wider)} times as "
            f"wide, and still cover only {span(covers.jackknife[failing], 0, '%')} of the time.",
            holds=failing.any() and covers[failing].max(axis=None) < 90,
            instead=f"the jackknife's intervals cover {span(covers.jackknife, 0, '%')} of the time.",
        )
    crosstab(
        in_words(coverage),
        ["data", "measure"],
        "interval",
        lambda row: f"{number(row.covered)}%, {number(row.width)}",
        fold="Coverage and mean width, by kind of interval",
    )

# %%
if "coverage" in study and len(short):
    # Coverage is a mean of the two kinds of set, which tells how many there were of each.
    lacking = (short.with_largest - short.covered) / (short.with_largest - short.without_largest)
    ceiling = 100 * (1 - lacking) + lacking * short.without_largest
    finding(
        "Nor would it help to cut the large cluster into pieces, or to keep it in every resample. That would change "
        "only the sets that include the cluster, and those are not the ones that fail. Even if all of them were covered, "
        f"coverage would reach only {span(ceiling, 0, '%')}. What is missing is more data like that cluster, so we have "
        "left the book's intervals as they are.",
        holds=(ceiling < 90).all(),
        instead=f"covering every set with the cluster would give {span(ceiling, 0, '%')}.",
    )
    if "rest_covered" in short:
        finding(
            "What does help is to ask a narrower question. With that one cluster taken out of the population, the same "
            f"intervals cover {span(short.rest_covered, 0, '%')} of the time. So where a cluster holds over a fiftieth "
            "of the pairs, our [verdict](glossary.md#verdict) on a [trend](glossary.md#trend) must hold both with it "
            "and without it.",
            holds=(short.rest_covered > 90).all(),
            instead=f"without the largest cluster they cover {span(short.rest_covered, 0, '%')} of the time.",
        )

# %% [markdown]
# We have not simulated the intervals of trends, or of averages over tasks.
#
# ## Errors in our two sources
#
# The book follows the paper of [Sasaki et al. (2023)](bibliography.md#cite-sasaki2023), and for the variants of whitening, the slides of
# [Sadeghi (2024)](bibliography.md#cite-sadeghi2024).
#
# | where | as printed | what we do |
# |---|---|---|
# | paper, Eq. 2 | The covariance is not divided by the number of vectors, so Eq. 1 gives covariance $I/N$, not $I$. | We divide it. No cosine changes. |
# | paper, Table 1 | GloVe6B has 40,000 words. | It has 400,000. |
# | paper, Eq. 5, 6, 8, 9 | With these signs, the embeddings and the [discriminator](glossary.md#discriminator) do not oppose each other in a bounded game. And the sum over words is in both Eq. 8 and Eq. 9. | We follow their code: the discriminator lowers a class-weighted cross-entropy, and the embeddings raise it. |
# | paper, Figures 2, 3 | A new [PCA](glossary.md#pca) of whitened vectors is taken as evidence, though such vectors have no strongest direction. | We test that picture as the paper's claim, and add a test of a word's neighbours, which no rotation changes. |
# | slides, *-cor* methods | The features are not divided by their standard deviations, so the output is not white. | We divide first. |
# | slides, Cholesky | $W = L^\top$. | With vectors in rows and $L L^\top = \Sigma^{-1}$, $W = L$. |
# | slides, the five methods | They are offered as alternatives, without saying when they differ. | We show that their cosines are identical, unless dimensions are dropped. |
#
# ## Deviations
#
# The authors' paper and their code do not always agree, so we train RFD by two [recipes](glossary.md#recipe). The *authors* recipe follows
# their code, `losyer/whitening_effect` on GitHub at commit `7370f10`. The *equations* recipe follows their paper.
# [The chapter on RFD](rfd.ipynb) explains the terms below.
#
# ### In training
#
# | | the authors | this book |
# |---|---|---|
# | reconstruction loss | Eq. 4 and 7 sum the squared errors, but the code takes their mean. | We take the mean. For a batch of $n$ vectors of $d$ numbers, our $\lambda$ is therefore that of Eq. 6 divided by $nd$. It is also doubled, because we average the two classes' terms where Eq. 5 adds them. |
# | class balance | Eq. 9 balances [popular and rare words](glossary.md#popular-and-rare-words) in each sentence. | The equations recipe balances them in each batch. |
# | padding | Padded positions count in a transformer's reconstruction loss. | The authors recipe estimates their part from three padded positions of each sentence, weighted up. A test checks the mean gradient against a loop with all the padding. The equations recipe leaves padding out. |
# | a transformer's two layers | Each has its own loss. | We take the mean of the two losses, with one discriminator for both. |
# | discriminator's learning rate | It is 0.001 in both of their commands. The code's default is 0.02. | The authors recipe uses 0.001, and the equations recipe 0.02. |
# | popular words | The code takes the first tenth of the vocabulary, and its README a round number. | We take a percentage, which is [given below](#what-ran). |
# | a transformer's token frequencies | The token's id stands for its frequency rank. | The equations recipe and every [probe](glossary.md#probe) use wordfreq's English counts ([Speer, 2022](bibliography.md#cite-speer2022)), spread over each word's tokens. Tokens that it lacks are counted in the corpus. |
# | a static model's optimiser | Adam updates every word at every step. | We make the same updates, but sum them by a formula between one use of a word and the next. A test checks that the two agree. |
# | a transformer's arithmetic | It is in float32. | So is ours, unless the [profile](manual/profiles.md) asks for mixed precision. Scoring is always in float32. |
# | training text | "Sentences from the STS datasets". | We use the distinct sentences of the profile's corpus, by default the STS Benchmark's training split. |
# | a run that collapses | This is not mentioned. | A profile may stop a run that, at a given epoch, is over ten points below the pretrained model. |
#
# ### In scoring and figures
#
# | | the authors | this book |
# |---|---|---|
# | whitening after RFD | They do not say which run of RFD is whitened. | We whiten the run that did best on dev without whitening. |
# | text | They score a tokenised test file. | We use that file where the profile names it. Otherwise we use NLTK's tokens of the lowercased text, which differ on some sentences. |
# | Figures 2, 3 | For BERT they show Penn Treebank tokens, coloured by token id. | We show a sample of each static model's words, and corpus tokens coloured by frequency. Whitening is fitted on the sample. |
# | Figure 6 | There is a point for every pair that is dropped. | We draw some of those points, evenly spaced, with intervals. What we test is a line through five separate bins of pairs. |
#
# ## What ran

# %%
models, chosen = study["models"], study["chosen"]
popular = f"Popular words are the top {run['profile']['popular_percent']:g}% of a vocabulary."
say(lineup(models), f"{budget(chosen)} {popular}" if len(chosen) else "")
ROLES = {
    "studied": "the main study",
    "cross-check": "cross-checks",
    "compared": "comparing methods",
}
columns = {
    "model": models.model,
    "in a command": models.model,
    "stands in for": models.requested.map(readable).where(models.requested != models.model),
    "used for": models.status.replace(ROLES),
    "revision": models.revision.str[:12],
}
table(pd.DataFrame(columns))
missing = models.query("status == 'not run'")
hardware = run["hardware"]
say(
    "A revision is the start of a commit on Hugging Face, or of a file's SHA-256.",
    "\n".join(
        f"- **{name_of(row.model)}**: not run. {plain(row.note)}" for row in missing.itertuples()
    ),
)

# %% tags=["prose", "nbval-ignore-output"]
say(
    f"The profile was *{plain(run['profile']['name'])}*. Its steps took {run['core_hours']:.2f} hours of "
    f"processor time, summed over cores, on {hardware['cores']} cores of {plain(hardware['processor'])}, "
    f"with device {plain(', '.join(hardware['devices']))}. The software was "
    + ", ".join(f"{name} {plain(version)}" for name, version in run["software"].items())
    + ". The file `results/run.json` holds the whole profile. Tables that were added later are not counted "
    "there; `results/provenance.csv` gives the commit, device and time of each."
)

# %% [markdown]
# A [stand-in](glossary.md#stand-in) is not the original, and results on it may differ.
#
# - **spaCy-lg** ([Honnibal et al., 2020](bibliography.md#cite-honnibal2020)) has the values of GloVe840B ([Pennington et al., 2014](bibliography.md#cite-pennington2014)), but far fewer words, and
#   it merges upper and lower case. We take its words' frequency ranks from their order.
# - **GNews-sample** is a small part of GNews ([Mikolov et al., 2013](bibliography.md#cite-mikolov2013)). It has lost the words' order, so we rank them by
#   wordfreq. It has also lost the vectors' lengths, so it says little about any effect that works through length.
#
# The transformers are BERT ([Devlin et al., 2019](bibliography.md#cite-devlin2019)), DistilBERT ([Sanh et al., 2019](bibliography.md#cite-sanh2019)) and
# RoBERTa ([Liu et al., 2019](bibliography.md#cite-liu2019)).
