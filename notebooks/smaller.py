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
# # Smaller vectors
#
# **A million embeddings of 384 numbers take a gigabyte and a half. How far can we compress them before search gets worse?**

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
from matplotlib.figure import Figure

from whitebook.notebook import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    HELD_OUT,
    ORANGE,
    PINK,
    WIDTH,
    Codes,
    aims_table,
    at_least,
    crosstab,
    draw,
    estimate,
    finding,
    first_with,
    name_of,
    number,
    open_study,
    readable,
    rows_with,
    say,
    score,
    show,
    span,
    stripe,
    table,
)
from whitebook.study.chapters.smaller import two_maps

study = open_study(profile, overrides, models, seed, results, out)

NAMES = {
    "floats": "whole vectors",
    "first columns": "truncation",
    "reduce": "our reduction",
    "bits": "our binary code",
    "int8": "int8 of sentence-transformers",
    "int8 by row": "int8 with no index",
    "FAISS SQ8": "int8 (SQ8)",
    "FAISS SQ4": "4 bits (SQ4)",
    "FAISS RaBitQ2": "RaBitQ, 2 bits",
    "FAISS RaBitQ": "RaBitQ, 1 bit",
    "FAISS RaBitQ, rescored": "RaBitQ, 1 bit, rescored",
    "FAISS PQx4": "product quantization, 4-bit parts",
    "FAISS PQx8": "product quantization",
    "FAISS ITQ": "ITQ of FAISS",
}
QUERIES = {"coded": "coded query", "float": "float query", "4 bits": "4-bit query"}
FLOATS = ("floats", "first columns", "whitened PCA", "PCA", "uncentred SVD", "reduce")


def prepared(rows):
    """Add each method's name for the page, and blanks for the columns that older results lack."""
    leads = ["reduce_lead", "reduce_lead_low", "reduce_lead_high"]
    rows = rows.reindex(columns=rows.columns.union(leads, sort=False))
    return rows.assign(way=rows.method.replace(NAMES))


def stored_as(rows):
    """Keep one size of each method, and name it with that size or with its kind of query."""
    rows = rows[rows.cut.isin([1, 3]) & (rows.method != "floats")]
    detail = np.where(rows.method.isin(FLOATS), "a third", rows["query"].map(QUERIES))
    return rows.assign(**{"stored as": rows.way + ", " + detail})


def largest(method, query="coded", cut=1):
    """The mean share of neighbours that a method finds in the largest collection."""
    wanted = {"method": method, "query": query, "cut": cut}
    return first_with(codes.means, kind=codes.kind, metric="recall@10", **wanted)


# %% tags=["prose"]
codes = None
if study.has("codes"):
    codes = Codes(prepared(study["codes"]), prepared(study["code_means"]))
    pool = {"kind": codes.kind, "part": codes.part}
    searches = rows_with(codes.table, **pool, fit="searched", metric="ndcg@10")
    is_tested = (codes.kind, codes.part) == ("trained", HELD_OUT)
    int8, half = codes.mean("FAISS SQ8", "float"), codes.mean("FAISS SQ4", "float")
    rescored = codes.mean("FAISS RaBitQ, rescored", "4 bits")
    hamming, whitened = codes.mean("bits"), codes.mean("whitened PCA", cut=3)
    finding(
        "A long way, if you round each number and keep them all. That is called [quantization](glossary.md#quantization). "
        f"In our searches, of up to {searches.documents.max():,} documents, one byte for each number ([int8](glossary.md#int8)) keeps {int8.value:.0f}% of the score in a quarter of the space, "
        f"and half a byte keeps {half.value:.0f}% in an eighth. One bit for each, a [binary code](glossary.md#binary-code), "
        f"keeps {hamming.value:.0f}% in a thirty-second, after our fitted rotation. Whitening is the wrong tool for this job: whitened [PCA](glossary.md#pca), cut to a third of the "
        f"dimensions, is larger than any of those and keeps {whitened.value:.0f}%. Without the whitening, it keeps {number(codes.mean('PCA', cut=3).value, 0)}%.",
        holds=is_tested and min(int8.value, half.value) > 98 and hamming.low > whitened.high,
        instead=f"a bit for each dimension keeps {hamming.value:.1f}% of the score, and whitened PCA to a third {whitened.value:.1f}%.",
    )

# %% [markdown]
# ## What to do
#
# This advice is for [trained models](glossary.md#trained-model), those made to embed sentences. Take the first row that is small enough,
# and that your database can hold. Each method is explained further down.
#
# The *score kept* is a search's
# [nDCG@10](glossary.md#ndcg), as a percentage of what the whole vectors get. *Neighbours found* is a stricter test, also called
# [recall](glossary.md#recall): the percentage of a text's ten nearest neighbours, by the whole vectors, that are still found.

# %%
ADVICE = [
    ("to lose almost nothing", "FAISS SQ8", "float", 1),
    ("half of that size", "FAISS SQ4", "float", 1),
    ("little memory, with a copy on disk", "FAISS RaBitQ, rescored", "4 bits", 1),
    ("an index of bits only", "bits", "coded", 1),
    ("an index of floats only", "reduce", "coded", 3),
]
if codes:
    advice = []
    for need, method, query, cut in ADVICE:
        cases = rows_with(searches, method=method, query=query, cut=cut)
        advice.append({
            "if you want": need,
            "use": NAMES[method],
            "bytes": span(cases.bytes, 0),
            "score kept": score(codes.mean(method, query, cut)),
            "at worst": cases.value.min(),
            "neighbours found": largest(method, query, cut).value,
        })  # fmt: skip
    table(study.keep("compression_advice", pd.DataFrame(advice)))
    say(
        f"A whole vector takes {span(rows_with(searches, method='floats').bytes, 0)} bytes. The scores are means of "
        f"{codes.describe()}, with 95% [intervals](glossary.md#interval). The neighbours are from [a larger collection](#a-larger-collection)."
    )

# %% [markdown]
# These commands build those five indexes from a file of vectors, in the same order. Each index opens in
# FAISS, a library for vector search ([Douze et al., 2024](bibliography.md#cite-douze2024)), and takes queries as the model gives them.
#
# ```sh
# whitebook store docs.npy --code SQ8 -o int8.faiss
# whitebook store docs.npy --code SQ4 -o half.faiss
# whitebook store docs.npy --code RaBitQ --rescore 40 -o rescored.faiss
#
# whitebook fit docs.npy --method bits -o binary.npz
# whitebook store docs.npy --transform binary.npz --code signs -o binary.faiss
#
# whitebook fit docs.npy --method reduce -o third.npz
# whitebook store docs.npy --transform third.npz -o third.faiss
# ```
#
# For int8 in another database, `whitebook store docs.npy --code int8 -o int8.npy` writes the bare bytes, to be compared by cosine.
# Your vectors may behave differently from ours, so let [`whitebook report`](manual/report.md) measure the choices on them.
#
# ## Quality against bytes
#
# There are two ways to [compress](glossary.md#compression) a vector: keep fewer numbers, or keep each number less exactly.
# The figure compares them. For the second we use two of FAISS's methods as they come. *Scalar quantization*, or SQ, rounds each number to 8 or
# 4 bits. [RaBitQ](glossary.md#rabitq) ([Gao and Long, 2024](bibliography.md#cite-gao2024); [Gao et al., 2024](bibliography.md#cite-gao2024extended)) rotates the
# vectors at random, keeps one or two bits of each number, and adds a few bytes of corrections. Unless we say otherwise, it rounds the query to 4 bits.
#
# We chose the settings of our own two methods on MiniLM and E5, searching XQuAD and Banking77, and then froze them. Every other pair of a
# model and a data set is [held out](glossary.md#held-out), and the means are of those. A pilot study had looked at all these data sets.

# %%
QUANTIZED = {
    ("FAISS RaBitQ", "4 bits"): "1 bit",
    ("FAISS RaBitQ2", "4 bits"): "2 bits",
    ("FAISS SQ4", "float"): "4 bits",
    ("FAISS SQ8", "float"): "int8",
}


def label(ax, row, text, colour, offset, align="center"):
    place = {"xytext": offset, "textcoords": "offset points", "ha": align, "va": "center"}
    ax.annotate(text, (row.bytes, row.value), color=colour, **place)


def plot_sizes(ax, rows):
    """Quantization stands out, above two lines for fewer dimensions."""
    for method, colour in [("reduce", BLUE), ("whitened PCA", PINK)]:
        line = rows_with(rows, method=method).sort_values("bytes")
        ax.plot(line.bytes, line.value, "o-", color=colour, markersize=4)
        for last in line.tail(1).itertuples():
            label(ax, last, last.way.replace(" ", "\n"), colour, (6, -4), "left")
    line = rows.merge(pd.DataFrame(list(QUANTIZED), columns=["method", "query"]))
    line = line.sort_values("bytes")
    ax.plot(line.bytes, line.value, "s-", color=GREEN, linewidth=2.5, markersize=6)
    for row in line.itertuples():
        label(
            ax,
            row,
            QUANTIZED[row.method, row.query],
            GREEN,
            (-12 if row.query == "4 bits" else -2, 10),
        )
    for row in line.head(1).itertuples():
        label(ax, row, "quantization", GREEN, (-20, -12), "left")
    ax.set(xscale="log", xlabel="bytes for each document")
    ax.set_xlim(rows.bytes.min() / 1.7, rows.bytes.max() * 1.3)
    ax.set_xticks([50, 100, 200, 400, 800], ["50", "100", "200", "400", "800"])
    ax.minorticks_off()
    ax.margins(y=0.12)
    ax.set_yticks([tick for tick in ax.get_yticks()[1:-1] if tick <= max(100, rows.value.max())])


if codes:
    sized = rows_with(codes.table, **pool, fit="searched")
    sized = sized.groupby(["metric", "method", "way", "cut", "query"], as_index=False)
    sized = sized[["bytes", "value"]].mean()
    titles = {"ndcg@10": "Score kept", "recall@10": "Neighbours found"}
    figure = Figure(figsize=(WIDTH, 3.3))
    axes = figure.subplots(1, sized.metric.nunique(), squeeze=False)[0]
    for ax, (metric, rows) in zip(axes, sized.groupby("metric"), strict=True):
        plot_sizes(ax, rows)
        ax.set(title=titles[metric], ylabel="percent")
    show(
        figure,
        "bytes",
        "Fewer bits for each number (green), against fewer numbers (blue and pink). Higher and further left is better. "
        "The points at 1 and 2 bits are RaBitQ, and the other two are scalar quantization.",
        alt="The share of the search score that is kept, and of the neighbours found, against bytes for each document.",
    )
    two, small = codes.mean("FAISS RaBitQ2", "4 bits"), codes.mean("reduce", cut=12)
    exact, third = largest("FAISS SQ8", "float"), largest("reduce", cut=3)
    finding(
        f"**Byte for byte, stock quantization beats every way of keeping fewer floats that we tried, ours included.** RaBitQ with two bits keeps {two.value:.0f}% of the score. "
        f"Our reduction to a twelfth of the dimensions, which is a little larger, keeps {small.value:.0f}%. Neighbours tell the same story: int8 finds {exact.value:.0f}% of them, "
        f"and our reduction to a third, which is again larger, finds {third.value:.0f}%.",
        holds=two.low > rows_with(codes.means, **pool, metric="ndcg@10", cut=12).high.max()
        and exact.low > rows_with(codes.means, **pool, metric="recall@10", cut=3).high.max(),
        instead=f"RaBitQ with two bits keeps {number(two.value)}% of the score, and our reduction to a twelfth {number(small.value)}%.",
    )

# %% [markdown]
# ## Fewer dimensions
#
# Some databases hold only floats, and then [dimension reduction](glossary.md#dimension-reduction) is the only way to save space.
# We compare five ways to do it:
#
# - **Truncation** keeps the first numbers of each vector.
# - **PCA** subtracts the mean, and keeps the directions in which the documents vary most.
# - **Whitened PCA** then stretches those directions until all vary equally. `whitebook fit --dimensions` does this by default.
# - **Uncentred SVD** is PCA without subtracting the mean.
# - **Our reduction** is an uncentred SVD that first shortens the mean, if that is longer than the vectors' spread around it.

# %%
SHARES = {2: "a half", 3: "a third", 6: "a sixth", 12: "a twelfth"}
if codes:
    reduced = rows_with(codes.means, **pool, fit="searched", metric="ndcg@10").query("cut > 1")
    reduced = reduced.assign(**{"score kept by": reduced.way, "size": reduced.cut.map(SHARES)})
    crosstab(reduced, ["score kept by"], "size", score)
    ours, svd, pca = (codes.mean(name, cut=3) for name in ("reduce", "uncentred SVD", "PCA"))
    finding(
        f"**In effect, our reduction only ties with an uncentred SVD.** With a third of the dimensions, its lead is just {estimate(svd, signed=False, column='reduce_lead')} points. "
        f"It leads PCA by {estimate(pca, signed=False, column='reduce_lead')}. What matters most is not to whiten, which costs PCA "
        f"{pca.value - whitened.value:.0f} points: whitening magnifies the weak directions, where there is more noise than meaning.",
        holds=max(-svd.reduce_lead_low, svd.reduce_lead_high) < 1 and pca.low > whitened.high,
        instead=f"a third of the dimensions keep {number(ours.value)}% of the score by our reduction, and {number(svd.value)}% by an uncentred SVD.",
    )
    elsewhere = codes.mean("reduce", cut=3, fit="others")
    finding(
        f"The fit carries over to new documents. Fitted on half of them and searching the other half, our reduction to a third keeps {elsewhere.value:.1f}%.",
        holds=abs(elsewhere.value - ours.value) < 1,
        instead=f"our reduction keeps {number(elsewhere.value)}% when it is fitted on other documents.",
    )
    on_plain = rows_with(codes.table, kind="plain", data="cranfield", fit="searched", cut=3)
    white, kept = (rows_with(on_plain, method=name) for name in ("whitened PCA", "reduce"))
    if len(on_plain):
        finding(
            "Whitening does help a [plain model](glossary.md#plain-model), one that was never trained to embed sentences. Its whole vectors search badly, so there is much to gain. "
            f"On Cranfield, whitened PCA to a third gets {span(white.value, 0, '%')} of such a model's score, and our reduction {span(kept.value, 0, '%')}.",
            holds=(white.low > 100).all() and (kept.value < 100).all(),
            instead=f"on Cranfield, plain models keep {span(kept.value, 0, '%')} by our reduction and {span(white.value, 0, '%')} by whitened PCA.",
        )

# %% [markdown]
# ### A model that is trained to be cut
#
# A [Matryoshka](glossary.md#matryoshka) model ([Kusupati et al., 2022](bibliography.md#cite-kusupati2022)) is trained so that truncation works well.
# We tried one, [ModernBERT Embed](https://huggingface.co/nomic-ai/modernbert-embed-base), with its search prefixes. It has 768 dimensions, and its makers
# offer the first 256, which is a third. It is slow on a CPU, so it searched only XQuAD and a random fifth of Banking77. Both are easy searches, and
# neither is in this chapter's means.

# %%
if "matryoshka" in study:
    nested = prepared(study["matryoshka"])
    shown = nested[nested.method.isin(["first columns", "PCA", "reduce"]) & (nested.cut > 2)]
    shown = shown.assign(**{"score kept by": shown.way, "size": shown.cut.map(SHARES)})
    crosstab(shown, ["data", "score kept by"], "size", score)
    own = rows_with(nested, method="first columns", cut=3)
    rounded = rows_with(nested, method="FAISS RaBitQ2")
    finding(
        f"Its own truncation to a third keeps {span(own.value, 1, '%')} of the score, and needs no fitting. Our reduction, fitted on the documents, leads that by "
        f"{span(own.reduce_lead)} points. RaBitQ with two bits keeps {span(rounded.value, 1, '%')} in {rounded.bytes.max():,} bytes, against the truncation's "
        f"{own.bytes.max():,}. So even this model is better quantized than cut.",
        holds=own.value.min() > 95 and (rounded.value.to_numpy() >= own.value.to_numpy()).all(),
        instead=f"its own truncation to a third keeps {span(own.value, 1, '%')}, and RaBitQ with two bits {span(rounded.value, 1, '%')}.",
    )
else:
    say("This run has no Matryoshka model; the `cpu` profile has one.")

# %% [markdown]
# ## A bit for each dimension
#
# *Binary quantization* keeps only the sign of each number. A vector becomes a string of bits, and two are compared by counting the
# bits in which they differ, which is their [Hamming distance](glossary.md#hamming-distance).
#
# Taking the plain signs has two faults. First, if all the vectors share [a long mean](anisotropy.ipynb), many signs are the
# same for every vector, and so tell us nothing. [Centring](glossary.md#centring) mends that. Second, a number near zero gets as large a vote as any other.
# A rotation changes no cosine, so we are free to choose one that moves the numbers away from zero. *Iterative quantization*, or
# [ITQ](glossary.md#itq) ([Gong and Lazebnik, 2011](bibliography.md#cite-gong2011)), starts from a random rotation. It takes the signs, finds the rotation that brings the vectors nearest
# to those signs, and repeats. Set `ROUNDS` to 0, to see what the random rotation does alone.


# %% tags=["show"]
ROUNDS = 5


def turn_to_corners(rows):
    width = rows.shape[1]
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(width, width))).Q
    for _ in range(ROUNDS):
        left, _, right = np.linalg.svd(rows.T @ np.sign(rows @ turn))
        turn = left @ right
    return turn


def judge(rows):
    """How many signs say next to nothing, and how near each row is to its signs."""
    signs = np.sign(rows)
    is_wasted = np.abs(signs.mean(axis=0)) > 0.8  # nine rows in ten agree
    lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(signs, axis=1)
    cosines = (rows * signs).sum(axis=1) / lengths.clip(1e-30)
    return is_wasted.sum(), cosines.mean()


samples = study.sentence_samples()
worked = []
for sample in samples:
    fit, others = sample.vectors[::2], sample.vectors[1::2]
    mean = fit.mean(axis=0)
    turn = turn_to_corners(fit - mean)
    ways = {
        "plain": others,
        "centred": others - mean,
        "centred and rotated": (others - mean) @ turn,
    }
    worked += [(sample.model, name, len(mean), *judge(rows)) for name, rows in ways.items()]
worked = pd.DataFrame(worked, columns=["model", "signs", "bits", "wasted", "cosine"])

# %%
if samples:
    study.keep("worked_bits", worked)
    plot = (
        so.Plot(worked.assign(text=worked.cosine.map("{:.2f}".format)), x="cosine", y="signs")
        .facet("model")
        .add(so.Bar(width=0.6, edgewidth=0), color="signs", legend=False)
        .add(so.Text(halign="left", color=BLACK), text="text")
        .scale(color=[GREY, GREY, BLUE])
        .limit(x=(0, 1))
        .label(x="cosine of a vector and its signs", y="")
        .layout(size=(WIDTH, 1.8))
    )
    show(
        plot,
        "signs",
        "How much of a vector its signs preserve; 1 would be all of it. We fit on half of the STS Benchmark's dev sentences, and measure on the rest.",
        alt="Bars for plain, centred and rotated vectors, giving the cosine between a vector and its signs.",
    )
    plain, centred, turned = (row for _, row in worked[:3].iterrows())
    finding(
        f"Of {name_of(plain.model)}'s {plain.bits} plain signs, {plain.wasted} are wasted, in that nine sentences in ten share them. After centring, {centred.wasted} are. "
        f"Rotating then takes the cosine between a vector and its signs from {centred.cosine:.2f} to {turned.cosine:.2f}.",
        holds=plain.wasted > centred.wasted,
        instead=f"{name_of(plain.model)} wastes {plain.wasted} plain signs, and {centred.wasted} after centring.",
    )

# %% [markdown]
# ### Which binary code is best?
#
# **Our binary code** is ITQ with two changes. It shortens the mean in place of removing it, and it turns down the directions in which the
# documents hardly differ. It does not whiten. We compare it with each step above, with textbook ITQ of 50 rounds, with RaBitQ, and with
# [product quantization](glossary.md#pq) ([Jégou et al., 2011](bibliography.md#cite-jegou2011)). All take one bit for each dimension, and RaBitQ eight bytes more.
#
# Our *lead* over a rival is our share of the score minus the rival's, in points.
# The query can be turned into bits too, for a search by Hamming distance. Or it can stay as floats, which takes no more space, but is slower to search with.

# %%
BINARY = ("plain signs", "centred signs", "random rotation", "ITQ", "bits")
A_BIT_EACH = (*BINARY, "FAISS RaBitQ", "FAISS PQx8")
if codes:
    a_bit = rows_with(codes.means, **pool, fit="searched", metric="ndcg@10", cut=1)
    a_bit = a_bit[a_bit.method.isin(A_BIT_EACH) & (a_bit["query"] != "4 bits")]
    a_bit = a_bit.assign(
        asked=a_bit["query"].map({"coded": "By Hamming distance", "float": "With a float query"}),
        whose=np.where(a_bit.method == "bits", "ours", "rival"),
    ).sort_values(
        ["query", "method"], key=lambda c: c if c.name == "query" else c.map(A_BIT_EACH.index)
    )
    plot = (
        so.Plot(a_bit, y="way", color="whose")
        .facet("asked")
        .add(so.Range(), xmin="low", xmax="high", legend=False)
        .add(so.Dot(pointsize=6), x="value", legend=False)
        .scale(color={"ours": ORANGE, "rival": BLACK})
        .label(x="% of the score kept", y="")
        .layout(size=(WIDTH, 2.8))
    )
    show(
        stripe(draw(plot)),
        "codes",
        f"Codes of one bit for each dimension. Each point is the mean of {codes.describe()}, with its 95% interval. "
        "The last two are not searched by Hamming distance. Product quantization's mean leaves out any search that has too few documents to fit it.",
        alt="For each code of one bit a dimension, the share of the score that it keeps, with ours in orange.",
    )
    signs, random, itq = (codes.mean(name) for name in ("plain signs", "random rotation", "ITQ"))
    rabitq, product = (codes.mean(name, "float") for name in ("FAISS RaBitQ", "FAISS PQx8"))
    finding(
        f"**Our code only ties with textbook ITQ.** By Hamming distance ITQ keeps {itq.value:.1f}% of the score, and ours {hamming.value:.1f}%, so our lead is {estimate(itq, column='lead')} points. "
        f"Both do better than a random rotation, at {random.value:.1f}%, and far better than plain signs, at {signs.value:.1f}%. "
        f"With a float query, which RaBitQ then does not round either, our lead is {estimate(rabitq, column='lead')} over RaBitQ, and {estimate(product, column='lead')} over product quantization.",
        holds=itq.lead_low < 0 < min(itq.lead_high, random.lead_low) and signs.high < random.low,
        instead=f"our code keeps {hamming.value:.1f}% by Hamming distance, ITQ {number(itq.value)}%, and plain signs {signs.value:.1f}%.",
    )
    ours, theirs = (codes.mean(name, fit="others") for name in ("bits", "ITQ"))
    finding(
        "A code that is fitted on the very documents that it stores can learn them by heart. So we also fitted on half of the documents, and searched the other half. "
        f"ITQ then keeps {theirs.value:.1f}% and our code {ours.value:.1f}%, which is again a tie.",
        holds=theirs.lead_low < 0 < theirs.lead_high,
        instead=f"fitted on other documents, ITQ keeps {number(theirs.value)}% and our code {number(ours.value)}%.",
    )

# %% [markdown]
# ## A larger collection
#
# The more documents there are, the more of them crowd near a query, and the finer a code must be to tell them apart. Our largest
# collection is still small, so expect a collection of millions to lose more. Here 1,000 texts look for their ten nearest neighbours.
#
# [Rescoring](glossary.md#rescoring) is the usual remedy. The code finds 40 candidates, and a 16-bit copy of the vectors, which can stay on disk, picks the best ten.

# %%
large = rows_with(codes.table, kind=codes.kind, metric="recall@10") if codes else []
if len(large):
    ours, itq = largest("bits"), largest("ITQ")
    rabitq, mended = (
        largest(name, "4 bits") for name in ("FAISS RaBitQ", "FAISS RaBitQ, rescored")
    )
    judged = rows_with(searches, data=large.data.iloc[0], method="bits", cut=1, query="coded")
    finding(
        f"Among {large.documents.iloc[0]:,} titles from {name_of(large.data.iloc[0])}, **our binary code loses this test.** It finds {ours.value:.0f}% of the "
        f"neighbours, where textbook ITQ finds {itq.value:.0f}% and one-bit RaBitQ {rabitq.value:.0f}%. With rescoring, RaBitQ finds {mended.value:.0f}%. "
        f"What our code finds in their place is on the same subject: judged by the titles' topics, it keeps {span(judged.value, 0, '%')} of the score. "
        "But if you need the very same neighbours, use FAISS's codes.",
        holds=max(itq.lead_high, rabitq.lead_high) < 0 and judged.value.min() > 99,
        instead=f"our binary code finds {ours.value:.0f}% of the neighbours, and ITQ {number(itq.value, 0)}%.",
    )
    crosstab(stored_as(large), ["stored as"], "model", score, "Neighbours found, by each model")
else:
    say("This run has no collection of 20,000 texts; the `cpu` profile has one.")

# %% [markdown]
# ## One try at beating FAISS
#
# Queries and documents need not go through the same transform. Following LeanVec's *sphering* ([Tepper et al., 2024](bibliography.md#cite-tepper2024)), we
# centred only the documents, and gave the two sides different transforms that leave their products unchanged. We then spent RaBitQ's bits on the strongest
# directions. The transforms are fitted on half of the queries, and scored on the rest. We fixed the settings on three searches
# before scoring any other. This trial is stored with the book, and no run repeats it.

# %%
tried = study.keep("two_maps", two_maps())
mean, cases = first_with(tried, part="mean"), rows_with(tried, part=HELD_OUT)
after_pca = cases.rival.str.startswith("PCA").sum()
finding(
    f"**It did not win**, so whitebook does not offer it. In {cases.bytes.max():.0f} bytes, over {len(cases)} held-out searches, it finds {mean.neighbours:.1f}% of the neighbours, "
    f"and the best of four rival indexes, taken search by search, finds {mean.rival_neighbours:.1f}%. In {after_pca} of those "
    "searches, the best index was FAISS's own PCA, followed by RaBitQ at three or four bits. So a little reduction does help, if quantization follows it.",
    holds=mean.neighbours_lead_low <= 0 and after_pca > len(cases) / 2,
    instead=f"its lead in neighbours is {estimate(mean, column='neighbours_lead')} points.",
)

# %% [markdown]
# ## What we aimed for
#
# We set these aims for our two methods before scoring the held-out searches, and did not go back to mend a miss. An aim is judged by the mean alone, so a
# lead whose interval includes zero is really a tie. The aim against ITQ was first set, and met, against FAISS's version. The table has the stronger, textbook one.

# %%
RIVALS = [
    ("ITQ", "coded", "ITQ, by Hamming distance"),
    ("FAISS RaBitQ", "float", "RaBitQ, with a float query"),
    ("FAISS PQx8", "float", "product quantization, with a float query"),
]
if codes:
    shares = [
        ("our reduction to a third keeps 99%", codes.mean("reduce", cut=3), 99),
        ("our binary code keeps 98% by Hamming distance", hamming, 98),
        ("it keeps 99% with a float query", codes.mean("bits", "float"), 99),
    ]
    aims = [(aim, score(row), at_least(row.value, bound)) for aim, row, bound in shares]
    for method, query, rival in RIVALS:
        row = codes.mean(method, query)
        aims += [
            (f"it is no worse than {rival}", estimate(row, column="lead"), at_least(row.lead, 0))
        ]
    aims = [(aim, found, met if is_tested else None) for aim, found, met in aims]
    table(study.keep("compression_aims", aims_table(aims)))
    if is_tested:
        binary = rows_with(searches, method="bits", cut=1, query="coded")
        is_hardest = binary.data == "cranfield"
        finding(
            "Our binary code keeps less than we hoped. The cause is Cranfield, the hardest of the searches: there it keeps "
            f"{span(binary.value[is_hardest], 0, '%')} by Hamming distance, and elsewhere {span(binary.value[~is_hardest], 0, '%')}. "
            "So do not take a mean for a promise.",
            holds=hamming.value < 98 <= binary.value[~is_hardest].mean(),
            instead=f"our binary code keeps {span(binary.value, 0, '%')} by Hamming distance.",
        )

# %% [markdown]
# ## Each model and data set
#
# These tables give the score kept, with each method fitted on the documents searched. At most 1,200 queries of a set are asked. E5 gets
# [its usual prefixes](manual/compare.md#prompts). A *coded query* is rounded as the documents are. A dash means *not run*: product quantization needs 256
# documents, and the plain models searched only the two smaller sets, with the methods that are quick to fit.

# %%
if codes:
    every = rows_with(codes.table, metric="ndcg@10", fit="searched")
    every = pd.concat([every, nested]) if "matryoshka" in study else every
    every = stored_as(every.sort_values("kind", ascending=False, kind="stable"))
    for (data, count), rows in every.groupby(["data", "documents"], sort=False):
        crosstab(rows, ["stored as"], "model", score, f"{readable(data)}, {count:,} documents")

# %% [markdown]
# ## Related work
#
# [Ma et al. (2021)](bibliography.md#cite-ma2021) and [Zouhar et al. (2022)](bibliography.md#cite-zouhar2022) showed that PCA, followed by quantization, shrinks a search index many times over at a
# modest loss. [Kisako et al. (2026)](bibliography.md#cite-kisako2026) find that reducing and quantizing together goes further than either alone. This chapter compares them mostly apart;
# [`whitebook report`](manual/report.md) also tries them together. CoRECT ([Caspari et al., 2025](bibliography.md#cite-caspari2025)) tests compression on up to 100 million passages, far beyond
# our collections, and finds that the best method depends on the model.
#
# We saw these four, and the papers on RaBitQ, sphering and Matryoshka models, by their abstracts only. We know ITQ from published summaries, and did not open the papers on product quantization or FAISS.
