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
# [*Whitening*](glossary.md#whitening) centres a set of vectors, and gives it the same spread in every direction. Done to
# word [embeddings](glossary.md#embedding), it often makes them agree far better with people about which sentences are alike.
# What does it remove?

# %% tags=["parameters"]
profile = None  # to compute a run of your own: quick, cpu, paper, or a YAML file
overrides = {}  # changes to the profile, such as {"static.seeds": 2}
models = None  # a list, in place of the profile's
seed = None  # in place of the profile's
results = None  # a finished run to draw from; with all five left alone, the published edition
out = None  # a folder in which to leave the tables as CSV and the figures as SVG

# %% tags=["setup"]
from whitebook.notebook import (
    Codes,
    Gains,
    answer,
    budget,
    by_claim,
    finding,
    lineup,
    open_study,
    plain,
    say,
    span,
    when_it_helps,
)
from whitebook.study.chapters.index import READS

study = open_study(profile, overrides, models, seed, results, out)
tables = {name: study[name] for name in READS if name in study}  # which leaves each in `out`

# %% tags=["prose"]
if study.has("footprints"):
    answer.what_it_removes(tables["footprints"])
    answer.show_shares(tables["footprints"], "answer")
    answer.tabulate_shares(tables["footprints"], fold="The figure's numbers, with their intervals")
if study.has("neighbours"):
    whitened = tables["neighbours"].query("state == 'whitened'")
    finding(
        "Whitening makes common words count for less, but does not hide which they are: afterwards, common words still lie next to common words. "
        "[The full answer](removes.ipynb) has the evidence, its limits, and a cell in which to try it.",
        holds=(whitened.low > 0.1).all(),
        instead=f"a word's frequency and its neighbours' correlate by {span(whitened.value, 2)} after whitening.",
    )

# %% [markdown]
# ## If you have vectors to ship
#
# [**Should you whiten them?**](helps.ipynb)

# %% tags=["prose"]
if study.has("uses"):
    when_it_helps(Gains(tables["uses"]))

# %% [markdown]
# [**What do you lose if you compress them?**](smaller.ipynb)

# %% tags=["prose"]
if study.has("codes") and study.has("code_means"):
    codes = Codes(tables["codes"], tables["code_means"])
    int8, binary = codes.mean("FAISS SQ8", "float"), codes.mean("bits")
    signs = codes.mean("plain signs")
    finding(
        "Little, if you round each number and keep them all, which is called [quantization](glossary.md#quantization). In our searches "
        f"with trained models, one byte for each number ([int8](glossary.md#int8)) keeps {int8.value:.0f}% of the score in a quarter of the space. "
        f"One bit for each, a [binary code](glossary.md#binary-code), is 32 times smaller than the floats. It keeps {binary.value:.0f}% with our "
        f"fitted rotation, and {signs.value:.0f}% if you just take the signs. Our collections are small, so check on yours.",
        holds=codes.kind == "trained" and int8.value > 98 and binary.value > 90,
        instead=f"a binary code keeps {binary.value:.1f}% of the score in search.",
    )

# %% [markdown]
# Whitening takes one pass over your vectors to fit, and one product with a matrix for each query. Either change means
# rebuilding your index. This command tries both on your own vectors, queries and relevance judgements, and prints what to do:
#
# ```sh
# whitebook report docs.parquet --queries queries.parquet --data qrels.csv
# ```
#
# [The guide](lessons.ipynb#a-guide) has the advice for each task, with its command.
#
# ## If you want to learn
#
# Start with [the shape of embeddings](anisotropy.ipynb), and then see [five ways to whiten](variants.ipynb). Both need only
# first-year linear algebra. Later, see [what to use instead](instead.ipynb) of whitening. You can
# [change and rerun any chapter](manual/editing.md) with no model, or [set the book for a class](manual/teaching.md).
#
# ## If you want to check the paper
#
# We began from [Sasaki et al. (2023)](bibliography.md#cite-sasaki2023), who asked the same question. They compared whitening with
# [RFD](glossary.md#rfd), a way of training that is meant to remove word frequency and nothing else. They concluded that whitening
# removes mostly frequency from a table of word vectors, and something more from a transformer. We ran their study again, with
# [other tables and less training](crosschecks.ipynb#what-ran). Follow it through [the training](rfd.ipynb),
# [the scores](sts.ipynb) and [rare words](frequency.ipynb), to [the verdicts](verdicts.ipynb) on its seven claims:

# %% tags=["prose"]
if study.has("conclusions"):
    by_claim(study)
    say(
        lineup(study["models"]),
        budget(tables["chosen"]),
        "Claims (v) and (vi) are judged on how the table differs from BERT, and not on BERT alone. Where the paper's own pairs cannot tell, "
        "pairs from other years decide. Claims (iii) and (iv) are judged with the authors' "
        "two ways of fitting the whitening, [which matter](removes.ipynb#the-contrast-depends-on-the-fit).",
    )
say(
    f"This copy of the book ran the [profile](glossary.md#profile) named *{plain(study.run['profile']['name'])}*. Its numbers are "
    "filled in from that run's tables, and each finding is printed only if they bear it out."
)
