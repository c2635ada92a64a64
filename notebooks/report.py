# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% tags=["parameters"]
results = "report-results"  # the tables that `whitebook report` wrote

# %% tags=["setup"]
import shlex

import seaborn.objects as so

from whitebook import open_results
from whitebook.maths.shaping import SHAPES
from whitebook.methods import METHODS
from whitebook.show import shared
from whitebook.show.figures import draw, show
from whitebook.show.parameters import reject_unknown
from whitebook.show.prose import code, estimate, number, plain, say, score
from whitebook.show.tables import crosstab, table
from whitebook.show.theme import BLUE, GREY

reject_unknown(("results",))
study = open_results(results)
run, shape = study.run, next(study["shape"].itertuples())


# %% tags=["prose"]
def commands(method):
    """The command that fits a transform on the reader's text, then the one that takes it home."""
    model, encoding = run["argument"], []
    if run.get("encoding", "utf-8-sig") != "utf-8-sig":  # older results do not record it
        encoding = ["--encoding", run["encoding"]]
    fit = ["fit", model, "--text", run["text"] or "SENTENCES.txt", "--method", method, *encoding]
    if run["prompt"]:
        fit += ["--prompt", run["prompt"]]
    if run["tokenised"]:
        fit += ["--tokenise"]
    lines = [[*fit, "-o", "transform.npz"]]
    if run["kind"] == "static":
        lines.append(["apply", "transform.npz", model, *encoding, "-o", "vectors.txt"])
    elif not run["tokenised"]:  # an exported model cannot tokenise as the paper does
        lines.append(["export", model, "transform.npz", "-o", "my-model"])
    return [shlex.join(["whitebook", *line]) for line in lines]


say(f"# Should you whiten {plain(run['model'])}?")
if "scores" in study:
    scores = study["scores"]
    held = scores.query("half == 'report'")
    advised, vanilla = held.query("chosen").iloc[0], held.iloc[0]
    if advised.method == "vanilla":
        say(
            "**Recommendation: leave it alone.** On the half of the pairs that we chose on, no transform of its "
            f"vectors gained a point with its whole interval above zero. On the other half it scores {score(vanilla)} as it is."
        )
    else:
        lines, doubt = commands(advised.method), ""
        if advised.gain_low <= 0:
            doubt = (
                "That does not bear the choice out, so test it on more pairs before you rely on it."
            )
        say(
            f"**Recommendation: use `{advised.method}`.** {plain(METHODS[advised.method].__doc__)} It did best on "
            f"one half of the pairs. On the other half it takes the score from {number(vanilla.value)} to "
            f"{number(advised.value)}, a change of {estimate(advised, column='gain')}. {doubt}",
            "To fit it on your own text" + (" and take it home:" if len(lines) > 1 else ":"),
            code("\n".join(lines)),
        )
    say(
        "This advice covers the **similarity** of sentences like these. It does not cover classification "
        "or retrieval."
    )
else:
    say(
        "These are ready-made vectors, with no text and no rated pairs, so this page describes their shape and makes "
        "no recommendation. An uneven shape is not in itself a fault. The book's advice covers similarity, not classification."
    )

# %%
if "scores" in study:
    rows = scores.query("half == 'choose'").set_index("method")
    say(
        "## Scores",
        "A score is the Spearman correlation, times a hundred, between people's ratings and the cosines of sentence "
        f"pairs; brackets are 95% intervals. We split {plain(run['pairs'])} into {rows.pairs.iloc[0]:,} pairs to choose "
        f"on and {vanilla.pairs:,} to report on"
        + (
            f", sampled evenly from its {run['all_pairs']:,}"
            if run["all_pairs"] > rows.pairs.iloc[0] + vanilla.pairs
            else ""
        )
        + (
            ". The text is lowercased and tokenised. "
            if run["tokenised"]
            else ". The text is as it stands. "
        )
        + f"Each method is fitted, as a deployed one would be, on other text: {vanilla.fitted_on:,} sentences of "
        + (plain(run["text"]) if run["text"] else "the other half")
        + f". Rows skipped for having no score: {shape.skipped}. Sentences with no known word: {shape.empty}. Sentences "
        f"cut to the model's length: {shape.truncated}.",
        f"That is few sentences for {shape.dimensions} dimensions, and full whitening suffers most from it. Give more "
        "with `--text FILE`; they need no ratings."
        if vanilla.fitted_on < 4 * shape.dimensions
        else "",
    )
    ranked = held[1:].sort_values("gain", ascending=False, kind="stable")
    plot = (
        so.Plot(ranked.reset_index(), y="method", color="chosen")
        .add(so.Range(), xmin="gain_low", xmax="gain_high", legend=False)
        .add(so.Dot(pointsize=5), x="gain", marker="chosen", legend=False)
        .scale(color={True: BLUE, False: GREY}, marker={True: "D", False: "o"})
        .label(x="change in score from vanilla", y="")
        .layout(size=(5.5, 0.8 + 0.24 * len(ranked)))
    )
    figure = draw(plot)
    figure.axes[0].axvline(0, color=GREY, linewidth=0.8, zorder=0)
    caption = "Each method's change in score on the half that was not chosen on."
    if ranked.chosen.any():
        caption += " The blue diamond is the one advised."
    show(
        figure,
        "methods",
        caption,
        alt="A point and an interval for each method.",
    )

# %%
if "scores" in study:
    table(
        held[["method"]].assign(
            score=[score(row) for row in held.itertuples()],
            change=[estimate(row, column="gain") for row in held.itertuples()],
            **{"when choosing": [number(rows.gain[name], signed=True) for name in held.method]},
            saved=["yes" if name in SHAPES else "" for name in held.method],
            **{"what it does": [METHODS[name].__doc__ for name in held.method]},
        )
    )
    say(
        "*Saved* marks the transforms that `whitebook fit` can save, and only those are ever advised. The others change how tokens are pooled, "
        "or use the text itself; `whitebook sts --methods` scores them. The one named *recommended* is the book's "
        "general recipe for models that were not trained for similarity."
    )

# %%
spectra = study["spectra"]
say(
    "## Geometry",
    f"The {shape.vectors:,} vectors have {shape.dimensions} dimensions, and vary in {shape.rank} of them. Two drawn at "
    f"random have a mean cosine of {number(shape.mean_cosine, 2)}, where an even spread would give zero. The first "
    f"principal component holds {spectra.variance[0] / spectra.variance.sum():.1%} of the variance. IsoScore, which "
    f"runs from zero for a line to one for a sphere, is {shape.isoscore:.3f}; a sample of this size from a sphere would "
    f"score about {shape.vectors / (shape.vectors + shape.dimensions):.2f}.",
)
show(
    shared.spectra(spectra),
    "spectra",
    "The variance along each principal component. Whitening flattens it to the level grey line.",
    alt="A falling curve of variance against component number, and its running total.",
)

# %%
outliers, verdict = study["outliers"], ""
if outliers.times_median[0] < 3:
    verdict = "None of them is an outlier, which would be three times the median or more."
say(
    "## Outlier dimensions",
    "These are the dimensions with the largest root mean square, counted from zero. A cosine is a sum of products, so "
    f"the first of them weighs about {outliers.times_median[0] ** 2:,.1f} times as much in it as the median one. "
    + verdict,
)
table(outliers.rename(columns={"times_median": "times the median"}))

# %%
if "frequency" in study:
    say(
        "## Frequency bias",
        f"Word frequencies are from {plain(run['ranks'])}. *Variance share* is the percentage of the word vectors' variance "
        "that log rank explains, and *cosine share* is its percentage of the variation in random pairs' cosines. The *probe* "
        "tells frequent words from rare, and one half is chance. Whitening can be undone, so it takes away frequency's weight "
        "and leaves the information.",
    )
    crosstab(
        study["frequency"].query("state != 'fall'"),
        ["measure"],
        "state",
        lambda row: estimate(row, 2, False),
    )
    show(
        shared.clouds(study["cloud"]),
        "clouds",
        "Words on two components, with the most frequent third of them in blue and the rarest third in orange. "
        "The middle panel looks mixed for any white data.",
        alt="Three scatter plots of words coloured by frequency rank.",
    )
elif not getattr(shape, "gives_tokens", True):
    say("## Frequency bias", "Not run: this model gives sentence vectors only, and none for words.")
elif "scores" in study:
    say("## Frequency bias", "Not run: there are too few different words to measure it.")
say(
    f"Made by whitebook {run['whitebook']}"
    + (f", from revision {plain(run['revision'][:12])} of the model." if "revision" in run else ".")
)
