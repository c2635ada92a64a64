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
# # What we learned
#
# **What does whitening remove, and should you whiten or compress your own embeddings?**
#
# Strictly, [whitening](glossary.md#whitening) removes nothing, since it can be undone. What it takes away is *weight*: the mean
# and a few strong directions no longer decide the [cosine](glossary.md#cosine) of two vectors. Whether that is good depends
# on the model. If you only want to know what to do, go to [the guide](#a-guide).

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
import pandas as pd

from whitebook.notebook import (
    E5,
    MARGIN,
    Gains,
    answer,
    finding,
    names_of,
    number,
    open_study,
    rows_with,
    say,
    span,
    table,
)

study = open_study(profile, overrides, models, seed, results, out)
TUNED = "tuned_accuracy"

# %% [markdown]
# ## What we found
#
# There are two kinds of model. A [trained model](glossary.md#trained-model), such as MiniLM or E5, was taught to put sentences
# of like meaning close together. A [plain model](glossary.md#plain-model) was not: it is a table of word vectors, or a
# language model such as BERT as it comes.

# %% tags=["prose"]
if study.has("reweighting"):
    static = list(study["models"].query("kind == 'static'").model)
    found = answer.Contrasts(study["reweighting"], static)
    steps = found.real("centring and rarity")
    finding(
        "**In a plain model, the strong directions count for more than they tell about meaning.** So whitening makes its cosines "
        "agree better with people's ratings. For tables and BERT-like models, most of that gain can be had without whitening, by "
        "subtracting the mean and [giving common words less weight](removes.ipynb).",
        holds=found.has_both_kinds and answer.is_over_half(steps, found.real("whole")),
        instead=f"subtracting the mean and giving common words less weight gain {span(steps.value)} points.",
    )
gains = Gains(study["uses"]) if study.has("uses") else None
if gains:
    on_trained = rows_with(gains.of("whiten", "trained"), task="search")
    finding(
        "**A trained model has already learned how much weight each direction deserves**, and full whitening throws that away. "
        f"In search, [it costs such a model](helps.ipynb) {number(-on_trained.gain.mean())} points out of a hundred, on average.",
        holds=(on_trained.gain < 0).mean() > 0.9,
        instead=f"whitening changes a trained model's search by {span(on_trained.gain)} points.",
    )
if study.has("conclusions"):
    concluded = study["conclusions"].set_index("claim")
    verdicts = concluded.verdict
    explained = concluded.get("explanation", pd.Series("not run", concluded.index))
    refuting = rows_with(study["model_verdicts"], claim="ii", verdict="not reproduced")
    of_tables = rows_with(study["model_verdicts"], claim="iii")
    by_table = of_tables.get("explanation", pd.Series("not run", of_tables.index))
    fitting, unexplained = (
        of_tables[by_table == verdict] for verdict in ("reproduced", "not reproduced")
    )
    finding(
        "**[The paper](glossary.md#the-paper) that we set out from was right about the gain.** Most of [its seven claims](verdicts.ipynb) "
        "hold on our scores. It claims that its [way of removing frequency](glossary.md#rfd) helps transformers too, and that fails on "
        f"{names_of(refuting.model)}, as far as we could train. The paper was right that whitening does more for a transformer than remove word frequency. "
        f"That it mostly removes frequency from a table holds for {names_of(fitting.model)}, but not for {names_of(unexplained.model)}. "
        "And frequency is still there after whitening: common words still lie next to common words. Our test has two limits. We "
        "trained its transformers only briefly, and in place of its tables of word vectors we had [stand-ins](glossary.md#stand-in), "
        "which are other tables of the same kind.",
        holds=(verdicts == "reproduced").sum() > 3
        and list(verdicts.index[verdicts == "not reproduced"]) == ["ii"]
        and list(explained[["iv", "vii"]]) == ["reproduced", "not reproduced"]
        and min(len(fitting), len(unexplained)),
        instead=f"{(verdicts == 'reproduced').sum()} of the paper's seven claims are reproduced.",
    )

# %% [markdown]
# ## A guide
#
# The shortest way is to measure. This command tries the choices below on your own vectors, advises one, and prints the commands
# that build it. It needs only [the light install](manual/install.md).
#
# ```sh
# whitebook report docs.parquet --queries queries.parquet --data qrels.csv
# ```
#
# The two Parquet files have the columns `id` and `embedding`, and `qrels.csv` pairs a `query_id` with each relevant `doc_id`.
# If you have no such judgements, leave out `--data`, and it will advise on size alone. [Other files and tasks](manual/report.md) work too.
#
# ### Should you whiten?
#
# Find your task, and your kind of model. A cell says what to do, and the least and the most points that this gained in
# [our tests](helps.ipynb). Where the method gained under a point on average, we say to leave the vectors alone.

# %% tags=["prose"]
METHODS = {
    "auto": "whiten automatically",
    "within": "whiten within labels",
    "whiten each language": "whiten each language",
}
TASKS = {  # what a reader calls each, and the method to try
    "similarity": ("sentence similarity", "auto"),
    "search": ("search", "auto"),
    "duplicates": ("finding duplicates", "auto"),
    "classify": ("classification", "within"),
    "cluster": ("clustering", "auto"),
    "translation": ("matching translations", "whiten each language"),
}


def cell(task, kind, method):
    rows = rows_with(gains.table, task=task, kind=kind, method=method)
    tuned = rows_with(rows, metric=TUNED)  # a classifier that no change of scale can flatter
    rows = tuned if len(tuned) else rows_with(rows, leading=True)
    if not len(rows):
        return "not run"
    if rows.gain.mean() < MARGIN:
        return "leave it alone"
    ends = (number(gain, signed=True) for gain in (rows.gain.min(), rows.gain.max()))
    return f"{METHODS[method]}: {' to '.join(dict.fromkeys(ends))}"


if gains:
    rows = [
        (name, cell(task, "plain", method), cell(task, "trained", method))
        for task, (name, method) in TASKS.items()
    ]
    guide = pd.DataFrame(rows, columns=["task", "a plain model", "a trained model"])
    table(study.keep("guide", guide))
    if TUNED in set(gains.table.metric):
        say(
            "Classification is scored with a classifier whose penalty is tuned for each method. Tune yours first: with a "
            "fixed penalty, as in the report, a transform can gain just by rescaling the vectors."
        )

# %% [markdown]
# To **whiten automatically** is to let this command pick the strength for your model and task, with no labels. It whitens a plain
# model [gently](glossary.md#gentle-whitening), and a trained model hardly or not at all. Fit it on the documents, and put the queries through the same transform.
#
# ```sh
# whitebook fit docs.parquet --method auto --task search -o gentle.npz
# whitebook apply gentle.npz docs.parquet -o new-docs.parquet
# whitebook apply gentle.npz queries.parquet -o new-queries.parquet
# ```
#
# To **whiten within labels** is to turn down the directions in which texts with the same label differ. It needs a column `label`.
#
# ```sh
# whitebook fit labelled.parquet --method within -o within.npz
# ```
#
# To **whiten each language**, fit and apply one transform for each. It must be [ZCA](glossary.md#zca), which does not rotate one
# language away from the other.
#
# ```sh
# whitebook fit german.parquet --method zca --shrinkage 0.5 -o german.npz
# ```
#
# **What it costs.** A fit is [one pass over the vectors](manual/benchmarks.md), and each query then takes one product with a matrix.
# The larger cost is that every stored vector changes. You must rebuild your index, and move any threshold on the cosine. Give yours
# to the report with `--threshold`, and it says where to.
#
# For sentence similarity alone, [a better way to average the words](instead.ipynb) takes a plain model further than whitening does.
#
# ### Say that you have an E5 index
#
# E5 is a trained model, and its index is too large. You can compress it by [quantization](glossary.md#quantization), which rounds each
# number, or by keeping [fewer dimensions](glossary.md#dimension-reduction). The table gives the share of the search score
# ([nDCG@10](glossary.md#ndcg)) that each way kept, from the worst of [our searches](smaller.ipynb) to the best.

# %% tags=["prose"]
WAYS = {  # each is built by the commands below, and found in the table `codes` by these columns
    "int8": {"method": "FAISS SQ8"},
    "RaBitQ with rescoring": {"method": "FAISS RaBitQ, rescored"},
    "a third of the dimensions": {"method": "reduce", "cut": 3},
    "a binary code": {"method": "bits", "cut": 1, "query": "coded"},
}


def way(name, rows):
    if not len(rows):
        return name, "", "not run"
    return name, f"{rows.bytes.iloc[0]:,}", span(rows.value, 0, "%")


if gains and study.has("codes"):
    stored = rows_with(study["codes"], model=E5, metric="ndcg@10", fit="searched")
    kept = {name: rows_with(stored, **columns) for name, columns in WAYS.items()}
    ways = [way("float32, as it is", rows_with(stored, method="floats"))]
    ways += [way(name, rows) for name, rows in kept.items()]
    table(pd.DataFrame(ways, columns=["stored as", "bytes in memory", "score kept"]))

    searches = rows_with(gains.leading, model=E5, task="search")
    white, gentle = (rows_with(searches, method=name) for name in ("whiten", "shrunk"))
    # One of the three ways to round to a byte is in any run's table.
    int8 = rows_with(stored[stored.method.str.contains("int8|SQ8")], query="float")
    code, signs = kept["a binary code"], rows_with(stored, method="plain signs", query="coded")
    finding(
        f"**Do not whiten it**, which cost {span(-white.gain, 0)} points of search. **Start with int8**, which kept at least "
        f"{int8.value.min() // 1:.0f}% of the score in a quarter of the bytes. If you go down to a bit for each dimension, do not "
        f"just take the signs of the vectors as they are: those kept as little as {signs.value.min():.0f}%.",
        holds=len(white)
        and (white.gain_high < 0).all()
        and (gentle.gain < MARGIN).all()
        and int8.value.min() > 98
        and code.value.min() > signs.value.min(),
        instead="E5 was not run, or whitening does not clearly hurt its search, or int8 does.",
    )

# %% [markdown]
# **[int8](glossary.md#int8)** stores a byte for each dimension, and leaves the query as floats. This writes a FAISS index.
#
# ```sh
# whitebook store docs.parquet --code SQ8 -o int8.faiss
# ```
#
# **[RaBitQ](glossary.md#rabitq) with [rescoring](glossary.md#rescoring)** keeps about a bit for each dimension in memory. That finds
# forty candidates, which are then ranked by a copy on disk, of two bytes for each dimension.
#
# ```sh
# whitebook store docs.parquet --code RaBitQ --rescore 40 -o rabitq.faiss
# ```
#
# **A third of the dimensions** suits a database that takes only floats. It keeps the strongest directions, and does not whiten them.
#
# ```sh
# whitebook fit docs.parquet --method reduce -o third.npz
# whitebook store docs.parquet --transform third.npz -o third.faiss
# ```
#
# **A [binary code](glossary.md#binary-code)** suits a database that compares bits, as pgvector can. It has one bit for each dimension,
# taken after a rotation that is fitted to the documents.
#
# ```sh
# whitebook fit docs.parquet --method bits -o bits.npz
# whitebook store docs.parquet --transform bits.npz --code signs -o bits.faiss
# ```
#
# Open any of them with `faiss.read_index`, and give it queries as the model makes them. For pgvector, end the name of either of
# the last two in `.sql`. The manual has [the details, and other formats](manual/shipping.md#store).
#
# Our E5 is e5-small-v2, with its prefixes `query:` and `passage:`. The last two ways were tuned on two of its searches, so your
# data may fare worse.
#
# ## What is still open
#
# - **What else does whitening remove?** The things that we can name [leave part of the gain unexplained](removes.ipynb#what-is-the-rest) in some models.
# - **What would the paper's method do at full strength?** It trains word frequency out of a model, and is called
#   [RFD](glossary.md#rfd). To tune it as the paper did needs a GPU, and three tables that we
#   [could not download](crosschecks.ipynb#what-ran). The [settings for that run](manual/scale.md) are ready.
# - **Does this hold at scale?** Our models are small, and our largest collection has twenty thousand texts. Among millions, more
#   documents lie close to each query, so we expect a compressed index to keep less.
# - **Can the gain be predicted?** We [tried to predict it](helps.ipynb#does-it-foretell-the-gain) from how much signal the strong
#   directions hold, and did worse than by asking whether the model was trained.
