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
# # Removing frequency on purpose
#
# **A word's vector shows how common the word is, as well as what it means. To learn whether [whitening](glossary.md#whitening)
# removes that, [the paper](glossary.md#the-paper) compares it with [RFD](glossary.md#rfd), a way of training that is meant to
# remove frequency and nothing else. Does RFD really remove frequency?**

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
import seaborn.objects as so
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter
from sklearn.metrics import roc_auc_score

from whitebook import paper
from whitebook.notebook import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    MEASURED,
    ORANGE,
    RED,
    SKY,
    WIDTH,
    crosstab,
    draw,
    each,
    estimate,
    finding,
    hypothesis,
    is_as_published,
    listed,
    name_of,
    named_lines,
    names_of,
    note,
    number,
    one,
    open_study,
    readable,
    say,
    show,
    span,
    stripe,
    table,
    with_recipe,
)

study = open_study(profile, overrides, models, seed, results, out)

# %% tags=["prose"]
chosen, search = (with_recipe(name, study[name]) for name in ("chosen", "search"))
gains = study["gains"].query("split == 'test'")
static = study["models"].query("kind == 'static'").model
real = chosen.query("control == ''")
if len(chosen):
    is_table = real.model.isin(static)
    by_authors, networks = real[is_table & (real.recipe == "authors")], real[~is_table]
    finding(
        "Only in part for a [static model](glossary.md#static-model), which is a table with one vector for each word. And we see "
        "no sign of it in a [transformer](glossary.md#contextual-model), such as BERT.\n\n"
        "To check, we train a new classifier to tell frequent words from rare ones. It scores 1 if it is perfect, and 0.5 if it "
        "can only guess, as it would if frequency were gone. With RFD as the authors' code runs it, that score "
        f"falls {each(by_authors, lambda row: f'from {row.probe_before:.2f} to {row.probe:.2f}')}. For the "
        f"transformers it is still {span(networks.probe, 2)}, though we could train them for at most {networks.most_epochs.max()} "
        "[epochs](glossary.md#epoch), where the paper allows fifty.",
        holds=len(by_authors)
        and len(networks)
        and (by_authors.probe_fall_low > 0.05).all()
        and by_authors.probe.min() > 0.6
        and networks.probe_fall.max() < 0.02
        and networks.probe.min() > 0.85
        and networks.most_epochs.max() < 50,
        instead=f"a new classifier's AUC for frequency goes from {span(real.probe_before, 2)} before RFD to "
        f"{span(real.probe, 2)} after.",
    )
    if any(row.recipe == "authors" and not is_as_published(row) for row in real.itertuples()):
        note(
            "This run departs from the authors' command, either in the discriminator's learning rate or in "
            "leaving padding out of the loss."
        )
else:
    note("No trial of RFD finished in this run, so there is no trained model to judge.")

# %% [markdown]
# ## The game
#
# RFD stands for *reconstruction-based frequency debiasing*. It is a game between two players, after
# [Gong et al. (2018)](bibliography.md#cite-gong2018). Call the most frequent words [*popular*](glossary.md#popular-and-rare-words), and all
# the others *rare*. In the paper, a tenth of the vocabulary is popular.
#
# - The [**discriminator**](glossary.md#discriminator), or *adversary*, is a linear classifier. It looks at a word's vector,
#   and guesses whether the word is popular. It learns by lowering its loss, the cross-entropy $L_D$ (the paper's Eq. 5).
# - The **vectors** $v(w)$ learn to make the discriminator fail, while staying near the pretrained vectors $e(w)$.
#
# So the vectors' loss has two parts (Eq. 4 and 6):
#
# $$\operatorname{mean} \big( v(w) - e(w) \big)^2 - \lambda L_D .$$
#
# The first part is the *reconstruction error*, the price of moving. The second is the reward for fooling the discriminator,
# and the *strength* $\lambda$ says how much that counts.
#
# The players take turns, one step each on every batch of words. For a static model, we train the table itself. For a
# transformer, we train the whole network, and take both losses on each [token's](glossary.md#token) vector in the first and
# last layers (Eq. 7 to 10). The paper calls the trained model [*Fdeb*](glossary.md#fdeb), for "frequency debiased".
#
# The code that the authors released does not do quite what their equations say. So we have two
# [*recipes*](glossary.md#recipe) for RFD, one to follow each. We wrote both ourselves, and never run their program.
#
# | | the authors' code | the paper's equations |
# |---|---|---|
# | a static model starts from | small random numbers | the pretrained vectors |
# | batches come | in the file's order, so a static model's words come by frequency | shuffled |
# | a transformer's token is popular if | its id, or row number in the vocabulary, is low | it is frequent in English |
# | the discriminator skips | the ids of BERT's special tokens, in any model | the model's own special tokens |
# | each class's weight is | the other class's share of the vocabulary | one half |
# | the discriminator's learning rate is | 0.001, as in their commands | 0.02, their code's default |
# | a transformer's padding | counts in the error | is left out |
#
# The last row matters more than it seems to. The authors pad every sentence with blank tokens, to a length of 128. So
# their reconstruction error is mostly an average over padding. The real tokens count for little in it, and are far
# freer to move than $\lambda$ suggests. To save time, we estimate the padding's error from three of its positions in
# each sentence, drawn anew at every step. The appendix lists
# [every way in which we differ from the authors](crosschecks.ipynb#deviations).
#
# ## A round, by hand
#
# Let us play a small game. The book comes with a transformer's vectors for a sample of different tokens. We treat them as a
# static model's table, and follow the paper's equations, with the whole table as one batch. In each round, the discriminator
# takes a step, and then the vectors take one. The steps are taken by Adam, a common form of gradient descent. It and
# the discriminator come from `whitebook/paper.py`, which holds the paper's experiment in a few pages of NumPy.

# %% tags=["show"]
STRENGTH = 0.1  # the paper's lambda
RATE = 0.005  # the vectors' learning rate


def embedding_gradient(discriminator, vectors, popular, pretrained):
    """The direction in which the vectors' loss, Eq. 6, rises."""
    of_error = 2 * (vectors - pretrained) / vectors.size  # Eq. 4
    residuals = discriminator.residuals(vectors, popular)
    of_entropy = np.outer(residuals, discriminator.direction)  # Eq. 5
    return of_error - STRENGTH * of_entropy


def play(discriminator, pretrained, popular, rounds):
    """After each round, give the vectors and the discriminator's guess at each one's class."""
    vectors, adam = pretrained, paper.Adam(RATE)
    for _ in range(rounds):
        discriminator.step(vectors, popular, rate=0.02)
        gradient = embedding_gradient(discriminator, vectors, popular, pretrained)
        vectors = vectors + adam.move(gradient)
        yield vectors, discriminator.logits(vectors)


# %% [markdown]
# Is frequency going away? We ask two judges. One is the game's own discriminator. The other is a
# [**probe**](glossary.md#probe): a new linear classifier that takes no part in the game. Each time we ask it, we fit it from
# scratch on half of the tokens, and test it on the other half.
#
# We grade each judge by its [**AUC**](glossary.md#auc), the chance that it ranks a popular token above a rare one. A perfect
# judge gets 1, and guessing gets 0.5.

# %% tags=["show"]
ROUNDS = 50


def probe_auc(vectors, popular, penalty=1.0):
    """Ridge regression on the class. ``penalty`` is in units of a dimension's mean variance."""
    by_class = np.argsort(popular, kind="stable")
    fitted, held_out = by_class[::2], by_class[1::2]
    X = vectors[fitted] - vectors[fitted].mean(axis=0, dtype=float)
    gram = X.T @ X
    ridge = penalty * gram.diagonal().mean() * np.eye(len(gram))
    direction = np.linalg.solve(gram + ridge, X.T @ popular[fitted])
    return roc_auc_score(popular[held_out], vectors[held_out] @ direction)


tokens = study.token_sample()
playable = tokens is not None and np.bincount(tokens.popular, minlength=2).min() >= 2
if playable:
    # The study's discriminator starts at random. This one starts with no opinion.
    undecided = paper.Discriminator(np.zeros(tokens.vectors.shape[1]))
    rounds = play(undecided, tokens.vectors.astype(float), tokens.popular, ROUNDS)
    rows = []
    for turn, (moved, guesses) in enumerate(rounds, 1):
        error = np.square(moved - tokens.vectors).sum() / np.square(tokens.vectors).sum()
        is_probed = turn % 5 == 1 or turn == ROUNDS  # a probe costs more than a round
        probed = probe_auc(moved, tokens.popular) if is_probed else np.nan
        rows.append((turn, error, roc_auc_score(tokens.popular, guesses), probed))
    game = pd.DataFrame(rows, columns=["round", "error", "discriminator", "fresh probe"])

# %%
if playable:
    study.keep("worked_game", game)
    judges = game.rename(columns={"fresh probe": "probe"}).melt("round", var_name="judge")
    figure, ax = plt.subplots(figsize=(0.75 * WIDTH, 2.8))
    ax.set_ylim(-0.03, 1.05)
    named_lines(ax, judges, "round", "value", "judge", {"discriminator": ORANGE, "probe": BLUE})
    ax.axhline(0.5, color=BLACK, linestyle=":", linewidth=0.8)
    ax.text(1, 0.5, "guessing", va="center", transform=ax.get_yaxis_transform())
    ax.set(title="Who can tell popular tokens from rare?", ylabel="AUC")
    show(
        figure,
        "game",
        f"The game on {len(tokens.vectors):,} token vectors of {name_of(tokens.model)}. Below the dotted line, a judge has "
        "the two classes the wrong way round.",
        alt="The AUC of the discriminator and of the probe, against the round of the game.",
    )
elif tokens is not None:
    note("This run's token vectors have too few of one class, so the game is left out.")

# %%
if playable:
    opening, closing = game.iloc[0], game.iloc[-1]
    fooled = game.loc[game.discriminator.idxmin()]
    dip = game.loc[game["fresh probe"].idxmin()]
    unplayed = probe_auc(tokens.vectors, tokens.popular)
    if game.error.max() < 1e-9:
        say(
            "The vectors never move, so nobody is fooled. The discriminator learns in peace, and ends with an AUC of "
            f"{closing.discriminator:.2f}. The probe stays at {unplayed:.2f}."
        )
    else:
        finding(
            f"The discriminator is soon fooled. Its AUC falls from {opening.discriminator:.2f} to {fooled.discriminator:.2f}, "
            f"which is worse than guessing, and ends the game at {closing.discriminator:.2f}. The vectors hardly have to move: their squared error never passes "
            f"{game.error.max():.1%} of their squared length.\n\n"
            f"**But fooling the discriminator does not remove frequency.** At first the probe does fall, from {unplayed:.2f} to "
            f"{dip['fresh probe']:.2f}. The vectors, though, are rewarded for making the discriminator *wrong*, and not for "
            "leaving it guessing. So they go on pushing popular tokens one way and rare tokens the other. The probe can read "
            f"that push, and it ends at {closing['fresh probe']:.2f}, higher than it began.",
            holds=fooled.discriminator < 0.45 < 0.6 < opening.discriminator
            and game.error.max() < 0.05
            and dip["round"] < fooled["round"]
            and dip["fresh probe"] + 0.05 < unplayed < closing["fresh probe"] - 0.02,
            instead=f"the discriminator's AUC is {opening.discriminator:.2f} after one round and "
            f"{fooled.discriminator:.2f} at its lowest, the probe's goes from {unplayed:.2f} to "
            f"{closing['fresh probe']:.2f}, and the squared error ends at {closing.error:.1%} of the squared length.",
        )
    count, width = tokens.vectors.shape
    say(
        f"Do not lean on this probe's exact numbers. It has only {count / 2 / width:.1f} tokens to learn from for each dimension, so "
        "we gave it a penalty against overfitting, which we did not tune. With next to no penalty, it scores "
        f"{probe_auc(tokens.vectors, tokens.popular, penalty=1e-6):.2f} before the game. Also, the tokens that test it are new "
        "to the probe, but they did take part in the game."
    )

# %% [markdown]
# **Try it.** Set `STRENGTH` to zero, to see the discriminator unopposed. Or change `embedding_gradient`, and look for a rule
# that brings the *probe* down to guessing. (Hint: close the gap between the two classes' means.) The figure and text above
# follow your edit. The rest of the chapter shows the study's stored results, and does not.
#
# ## Training
#
# The study plays the same game on whole models, in small batches. A real transformer cannot move its tokens one by one, as
# we just did, since they all share its weights. Where we could not get one of the paper's models, we trained a similar one,
# its [stand-in](glossary.md#stand-in). The appendix says [which models ran](crosschecks.ipynb#what-ran).

# %%
STRENGTH_COLUMN = "strength \N{GREEK SMALL LETTER LAMDA}"


def settings_of(rows):
    """The columns that say how each row was trained, as a reader sees them."""
    columns = {
        "model": rows.model,
        "recipe": rows.recipe.map(MEASURED),
        STRENGTH_COLUMN: rows["lambda"].map("{:g}".format),
        "learning rate": rows.rate.map("{:g}".format),
    }
    return pd.DataFrame(columns)


losses = study["losses"].merge(real[["model", "recipe", "lambda", "rate"]])
losses = losses.assign(recipe=losses.recipe.map(MEASURED))
if len(losses):
    first_model = losses[losses.model == losses.model.iloc[0]]
    parts = {"error": "reconstruction error", "cross_entropy": "the discriminator's loss"}
    by_recipe = {MEASURED["authors"]: RED, MEASURED["equations"]: BLUE}
    figure, axes = plt.subplots(2, 1, figsize=(0.75 * WIDTH, 4.8))
    for ax, (part, title) in zip(axes, parts.items(), strict=True):
        ax.set_ylim(0, 1.05 * first_model[part].max())
        named_lines(ax, first_model, "epoch", part, "recipe", by_recipe)
        ax.set(title=title, ylabel="")
    show(
        figure,
        "losses",
        f"The two parts of the loss while {name_of(first_model.model.iloc[0])} trains. Each recipe has the strength and "
        "learning rate that we choose in the next section.",
        alt="The reconstruction error and the discriminator's loss against the epoch, with a curve for each recipe.",
    )

# %%
if len(losses):
    ends = losses.groupby(["model", "recipe"], sort=False).agg(
        **{
            "error, at first": ("error", "first"),
            "error, at last": ("error", "last"),
            "discriminator's loss, at first": ("cross_entropy", "first"),
            "discriminator's loss, at last": ("cross_entropy", "last"),
        }
    )
    table(ends.reset_index(), 4, fold="The first and last losses of every model")

# %%
if "diverged" in study and len(diverged := study["diverged"]):
    say(
        "These trials diverged: training broke down, so nothing could be measured or chosen from that epoch on. "
        "If a model has no earlier measurement under a recipe, the book has no result of RFD for it."
    )
    control = diverged.control.replace("lambda 0", "no adversary")
    table(settings_of(diverged).assign(control=control, seed=diverged.seed, epoch=diverged.epoch))

# %% [markdown]
# The **reconstruction error** depends on where a recipe starts. From random numbers it begins high, and most of training is
# spent copying the pretrained table. From the pretrained vectors it begins at zero. Any rise is then the price of fighting
# the discriminator, or of steps that are too large.
#
# The **discriminator's loss** is no measure of success. A high loss shows only that *this* discriminator was fooled, which the
# vectors can manage just by moving faster than it learns. A low loss may mean as little. When words come in order of
# frequency, nearly every batch holds one class, so the discriminator does well by guessing whichever class came last.
#
# ## Choosing a setting
#
# RFD needs a strength $\lambda$, a learning rate and a number of epochs. In this chapter, we call one choice of all
# three a [*setting*](glossary.md#setting). We judge a setting by its [score](glossary.md#score), which says how well
# the trained model agrees with people about which sentences are alike. [The next chapter](sts.ipynb#the-task) explains
# that task.
#
# For each model and recipe, we keep the setting that scores best on the [*dev* pairs](glossary.md#dev-and-test) of sentences,
# which are set aside for choosing. Only that setting is ever scored on the separate *test* pairs. The paper searches two
# strengths, three learning rates, and from 1 to 50 epochs. This is what we tried:

# %%
trials = search[search["lambda"] > 0]
if len(trials):

    def tried(values):
        return ", ".join(f"{value:g}" for value in sorted(set(values)))

    # A run that was stopped early has a row of its own.
    scored_at = trials.groupby(["model", "recipe", "lambda", "rate"]).epoch.transform(tried)
    alike = trials.assign(epochs=scored_at).groupby(["model", "recipe", "epochs"], sort=False)
    grid = alike.agg(**{STRENGTH_COLUMN: ("lambda", tried), "learning rate": ("rate", tried)})
    grid = grid.reset_index()[["model", "recipe", STRENGTH_COLUMN, "learning rate", "epochs"]]
    table(grid.replace({"recipe": MEASURED}))


# %%
def trained(rows):
    return rows.model.map(readable) + ", " + rows.recipe.map(MEASURED)


if len(search):
    kinds = np.where(search["lambda"] > 0, "a setting", "no adversary")
    settings = search.assign(trained=trained(search), kind=np.where(search.chosen, "chosen", kinds))
    plot = (
        so.Plot(settings, x="gain", y="trained", color="kind", marker="kind", pointsize="kind")
        .add(so.Dots(fillalpha=0.5), so.Jitter(y=0.45, seed=0), orient="y")
        .scale(
            color={"chosen": BLACK, "a setting": ORANGE, "no adversary": SKY},
            marker={"chosen": "D", "a setting": "o", "no adversary": "x"},
            pointsize={"chosen": 7, "a setting": 4, "no adversary": 4},
        )
        .label(x="points gained on the dev pairs", y="", color="", marker="", pointsize="")
        .layout(size=(WIDTH, 1 + 0.36 * settings.trained.nunique()))
    )
    figure = stripe(draw(plot))
    figure.axes[0].axvline(0, color=GREY, linewidth=0.8)
    show(
        figure,
        "search",
        "Every setting's [gain](glossary.md#gain): its score minus the pretrained model's. Left of the line, training did harm. The "
        "crosses were trained with no adversary, for comparison, and cannot be chosen.",
        alt="For each model and recipe, a row of dots for the settings' gains, with the chosen one marked.",
    )

# %%
if len(search):
    say(
        f"Of these {len(trials)} settings, {(trials.gain_low > 0).sum()} clearly help and {(trials.gain_high < 0).sum()} clearly "
        "harm. By *clearly* we mean that the gain's 95% [interval](glossary.md#interval), which we write in brackets, leaves "
        "out zero. The best of many tries is partly lucky, so the winners look a little too good here. "
        "[The next chapter](sts.ipynb#the-differences) gives their gains on the test pairs."
    )
    best = search.query("chosen")
    on_dev = [estimate(row, column="gain") for row in best.itertuples()]
    table(
        settings_of(best).assign(epochs=best.epoch, **{"gain on dev": on_dev}),
        fold="The chosen settings",
    )

# %% [markdown]
# ## Is frequency gone?
#
# As in our small game, we set the discriminator aside and ask a new probe. This probe has no penalty, and it is tested only on
# words that it was not fitted on. A transformer's tokens come from the dev pairs, so its AUC differs a little from the one in
# [the first chapter](anisotropy.ipynb).
#
# Any training changes the vectors, so we also need [*controls*](glossary.md#control): the same training, at the same setting,
# with frequency left out of it. There are two.
#
# - **Shuffled labels**: words are called popular or rare at random, so the discriminator learns nothing of frequency.
# - **No adversary**: the strength $\lambda$ is zero. We run this only from a random start, since pretrained vectors would
#   not move at all.

# %%
RUNS = {"": "RFD", "shuffled labels": "shuffled labels", "lambda 0": "no adversary"}
RUN_COLOURS = {"before": GREY, "RFD": ORANGE, "shuffled labels": BLACK, "no adversary": SKY}


def beside_controls(rows, label):
    """A band for each model and recipe, with a dot for RFD and for each control."""
    rows = rows.assign(trained=trained(rows))
    order = [name for name in RUN_COLOURS if name in set(rows.run)]
    markers = dict(zip(RUN_COLOURS, "Xo^s", strict=True))
    plot = (
        so.Plot(rows, y="trained", color="run")
        .add(so.Range(), so.Dodge(by=["color"]), xmin="low", xmax="high", legend=False)
        .add(so.Dot(pointsize=5), so.Dodge(by=["color"]), x="value", marker="run")
        .scale(color=so.Nominal(RUN_COLOURS, order), marker=so.Nominal(markers, order))
        .label(x=label, y="", color="", marker="")
        .layout(size=(WIDTH, 0.9 + 0.42 * rows.trained.nunique()))
    )
    return stripe(draw(plot))


probed_runs = chosen[chosen.control.isin(RUNS)].assign(run=lambda rows: rows.control.map(RUNS))
if len(chosen):
    start = real.probe_before
    after = probed_runs.rename(columns={"probe": "value", "probe_low": "low", "probe_high": "high"})
    before = real.assign(run="before", value=start, low=start, high=start)
    figure = beside_controls(pd.concat([before, after], ignore_index=True), "the probe's AUC")
    (ax,) = figure.axes
    ax.axvline(0.5, color=BLACK, linestyle=":", linewidth=0.8)
    ax.text(0.5, 1, "guessing", ha="center", va="bottom", transform=ax.get_xaxis_transform())
    show(
        figure,
        "probes",
        "How well a new probe reads frequency, before training and after it. If RFD removed frequency, its orange dots would "
        "be on the dotted line.",
        alt="For each model and recipe, the probe's AUC before training, after RFD, and after its controls.",
    )

# %%
if len(real):
    lowest, highest = real.loc[real.probe_fall.idxmax()], real.loc[real.probe_fall.idxmin()]
    finding(
        f"RFD removes most from {name_of(lowest.model)}, trained by the {MEASURED[lowest.recipe]}. There the probe falls from "
        f"{lowest.probe_before:.2f} to {lowest.probe:.2f}. The controls do nothing like that, so the effect is real. But the probe is still far from guessing.\n\n"
        f"Sometimes RFD does the opposite. For {name_of(highest.model)}, trained by the {MEASURED[highest.recipe]}, the probe *rises* from "
        f"{highest.probe_before:.2f} to {highest.probe:.2f}. As in "
        "our small game, training pushes the two classes apart, and so writes frequency into the vectors.",
        holds=lowest.probe_fall_low > 0 > highest.probe_fall_high
        and lowest.probe > 0.7
        and (probed_runs.query("control != ''").probe_fall < 0.02).all(),
        instead=f"RFD changes the probe's AUC by {span(-real.probe_fall, 3)}.",
    )
    say(
        "The table below also gives each run's *relative error*: the squared distance that the vectors moved, as a share of their "
        "squared length."
    )
    columns = {
        "model": chosen.model,
        "recipe": chosen.recipe.map(MEASURED),
        "training": chosen.control.replace(RUNS),
        "random seeds": chosen.seeds,
        "relative error": chosen.error,
        "AUC before": chosen.probe_before,
        "AUC after": [estimate(row, 3, False, "probe") for row in chosen.itertuples()],
    }
    table(pd.DataFrame(columns), 3, fold="The probe and the error, for every run")

# %% [markdown]
# ## Is the gain the adversary's?
#
# RFD does raise some models' scores. If it does so by removing frequency, then its controls should gain nothing.

# %%
over_vanilla = {f"{control or 'Fdeb'} - vanilla": run for control, run in RUNS.items()}
controls = gains[gains.contrast.isin(over_vanilla)]
if len(controls):
    runs = controls.assign(run=controls.contrast.map(over_vanilla))
    figure = beside_controls(runs, "points gained on the test pairs")
    figure.axes[0].axvline(0, color=GREY, linewidth=0.8, zorder=0)
    show(
        figure,
        "controls",
        "What RFD gains, and what the same training gains when it knows nothing of frequency. Bars are 95% intervals. A control "
        "with no dot was not run.",
        alt="For each model and recipe, the gain of RFD beside those of its controls.",
    )

# %%
unopposed = gains.query("contrast == 'lambda 0 - vanilla'")
if len(unopposed):
    example = unopposed.iloc[0]
    its_own = gains[gains.recipe == example.recipe]
    whole = one(its_own.query("contrast == 'Fdeb - vanilla'"), example.model)
    added = one(its_own.query("contrast == 'Fdeb - lambda 0'"), example.model)
    finding(
        f"Look at {name_of(example.model)}, trained by the {MEASURED[example.recipe]}. RFD gains {whole.value:.1f} points, but "
        f"**{example.value:.1f} of them need no adversary at all**. The adversary adds only the other half, "
        f"{estimate(added, signed=False)}.",
        holds=example.low > 0 and added.low > 0 and 0.4 < added.value / whole.value < 0.6,
        instead=f"RFD changes the score of {name_of(example.model)} by {estimate(whole)}, and by "
        f"{estimate(example)} with no adversary.",
    )
differences = gains[gains.contrast.str.contains("lambda 0|shuffled|Fdeb - vanilla")]
crosstab(
    differences.replace({"recipe": MEASURED, "contrast": MEASURED}),
    ["model", "recipe"],
    "contrast",
    fold="Those gains, and their differences",
)

# %% [markdown]
# ### Why would training with no adversary help?
#
# With no adversary, the authors' code just copies the pretrained table, so it is odd that the copy should beat the original.
# Here is a guess. The copy starts near zero, and Adam moves every number at about the same pace, however far it has to go.
# If we stop early, some words have grown to their full length and others have not.
#
# A sentence's vector is the mean of its words' vectors, so a word with a short vector counts for less. If the frequent words
# are the ones left short, an unfinished copy gives them less weight. That is a well-known way to improve sentence vectors
# ([Arora et al., 2017](bibliography.md#cite-arora2017)), and it needs no adversary.

# %%
lengths = study["lengths"].query("recipe == 'authors'")
lengths = lengths[lengths.model.isin(static)]
if len(lengths):
    lengths = lengths[lengths.model == lengths.model.iloc[0]]
    grown = lengths.query("control == ''").ratio
    whose = name_of(lengths.model.iloc[0])
    figure, ax = plt.subplots(figsize=(0.75 * WIDTH, 2.8))
    ax.set_xscale("log")
    ax.axhline(1, color=GREY, linewidth=0.8)
    lines = lengths.assign(run=lengths.control.map(RUNS))
    named_lines(ax, lines, "rank", "ratio", "run", RUN_COLOURS)
    ax.set(xlabel="frequency rank, from common words to rare", ylabel="share of the full length")
    ax.xaxis.set(major_locator=LogLocator(100), minor_locator=NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    show(
        figure,
        "lengths",
        f"How much of its pretrained length a word's vector has when we stop training {whose} by the authors' code. The words "
        "are those of the dev pairs, and [rank](glossary.md#frequency-rank) 1 is the most common.",
        alt="The length of a trained vector over its pretrained length, against frequency rank, for RFD and its controls.",
    )
    finding(
        f"The frequent words are indeed left shorter. After RFD, the most frequent have {grown.iloc[0]:.0%} of "
        f"their length, and the rarest {grown.iloc[-1]:.0%}.",
        holds=grown.iloc[0] < grown.iloc[-1] - 0.05,
        instead=f"from the most frequent words of {whose} to the rarest, lengths go from "
        f"{grown.iloc[0]:.0%} to {grown.iloc[-1]:.0%}.",
    )

# %% [markdown]
# To test the guess, we take the best run with no adversary, and compare it with two other tables of word vectors.
#
# - **The finished copy** is trained with no adversary, at the largest learning rate and to the last epoch. If stopping early
#   matters, it should lose the gain.
# - **The new lengths alone** are the pretrained vectors, each rescaled to the length that it has in the best run. If
#   lengths are all that matters, these vectors should keep the gain.
#
# These comparisons use the dev pairs, which flatters the best run a little.

# %% tags=["prose"]
tested = study["hypotheses"].query("hypothesis == 'adversary'")
if len(tested):
    example = tested.model.iloc[0]
    finished, by_lengths, rest, tuned = (
        one(tested[tested.contrast == name], example)
        for name in (
            "lambda 0, best - converged",
            "lengths only - vanilla",
            "lambda 0 - lengths only",
            "best - best with lambda 0",
        )
    )
    if pd.notna(finished.value):
        finding(
            f"Stopping early does matter. If we let the copying finish, {name_of(example)} loses {number(finished.value)} points.",
            holds=finished.low > 0,
            instead=f"letting the copying finish costs {estimate(finished)}.",
        )
    finding(
        f"But our guess about lengths is only partly right. The new lengths alone are worth {number(by_lengths.value)} points. Another "
        f"{number(rest.value)} come from the *directions* of the unfinished vectors, and we have not found out why those help.\n\n"
        "The adversary's share may also be smaller than it looked. If we also give training with no adversary its own best setting, RFD leads "
        f"it by only {estimate(tuned, signed=False)} points.",
        holds=by_lengths.low > 0 and rest.low > by_lengths.value and 0 < tuned.value < 2,
        instead=f"lengths alone gain {estimate(by_lengths)} for {name_of(example)}, and directions {estimate(rest)}.",
    )
    say(
        "The table below gives each test. A statement that something helps is *confirmed* if the whole interval is above zero. Otherwise it is "
        '*refuted* if the whole interval is below one point, which means "absent, or too small to matter". A statement that '
        "something does not help is confirmed by an interval below one point, and refuted by an interval above one point."
    )
STATEMENTS = {
    "nor when both are tuned": "the adversary does not help when each run has its own best setting",
    "converging loses the gain": "finishing the copy loses the gain",
}
hypothesis(
    tested.replace({"statement": STATEMENTS}),
    "This run did not train a static model by the authors' code with no adversary, so the guess is not tested here.",
)

# %% [markdown]
# ## A transformer, epoch by epoch
#
# The paper trains its transformers for up to fifty epochs, and a short run cannot speak for a long one. So we score each
# transformer on the dev pairs as it trains, to see where it is heading. We do so both without whitening and with it.

# %%
by_epoch = study["epochs"] if "epochs" in study else pd.DataFrame()
CHANGES = {
    ("", "Fdeb - vanilla"): "not whitened",
    ("", "Fdeb-wh - wh"): "whitened",
    ("shuffled labels", "Fdeb - vanilla"): "shuffled labels",
}
if len(by_epoch):
    by_epoch = by_epoch[by_epoch.recipe == by_epoch.groupby("model").recipe.transform("first")]
    keys = zip(by_epoch.control, by_epoch.measure, strict=True)
    lines = by_epoch.assign(line=[CHANGES.get(key) for key in keys]).dropna(subset="line")
    colours = dict(zip(CHANGES.values(), (ORANGE, GREEN, BLACK), strict=True))
    count = lines.model.nunique()
    down, across = -(-count // 2), min(count, 2)
    figure = plt.figure(figsize=(WIDTH, 2.9 * down))
    for place, (model, own) in enumerate(lines.groupby("model", sort=False), 1):
        ax = figure.add_subplot(
            down, across, place, ylim=(lines.low.min() - 1, lines.high.max() + 1)
        )
        ax.axhline(0, color=GREY, linewidth=0.8)
        for name, line in own.groupby("line"):
            ax.fill_between(line.epoch, line.low, line.high, color=colours[name], alpha=0.15, lw=0)
            ax.scatter(line.epoch, line.value, color=colours[name], s=12)
        named_lines(ax, own, "epoch", "value", "line", colours)
        ax.set(title=model, ylabel="points gained by training")
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    followed = real.merge(by_epoch[["model", "recipe"]].drop_duplicates())
    settings = "; ".join(
        f"{name_of(row['model'])} has strength {row['lambda']:g} and learning rate {row['rate']:g}"
        for row in followed.to_dict("records")
    )
    show(
        figure,
        "epochs",
        f"How the score changes during RFD, with 95% bands. Each line is measured from its own score at epoch 0, before training. {settings}.",
        alt="For each transformer, the change in score against the epoch, without whitening and with it.",
    )
else:
    say(
        "This run measures each transformer only once. The profiles `cpu` and `paper` follow them further."
    )


# %%
def at_last_epoch(rows):
    return listed(
        f"{estimate(row)} for {name_of(row.model)} at epoch {row.epoch}"
        for row in rows.drop_duplicates("model", keep="last").itertuples()
    )


if len(by_epoch):
    true = by_epoch[(by_epoch.control == "") & (by_epoch.epoch > 0)]
    change, whitened, falls, climb = (
        true[true.measure == name]
        for name in ("Fdeb - vanilla", "Fdeb-wh - wh", "probe fall", "Fdeb - previous")
    )
    first, last = (change.drop_duplicates("model", keep=end) for end in ("first", "last"))
    climbed = last.low.to_numpy() > first.high.to_numpy()
    finding(
        f"The first epoch harms every transformer. It costs {each(first, lambda row: number(-row.value))}. The score then climbs back "
        f"for {names_of(first.model[climbed])}, which fell furthest. In the end, the change from the start is {at_last_epoch(last)}.",
        holds=(first.epoch == 1).all()
        and (first.high < 0).all()
        and climbed.any()
        and (first.value[~climbed] > first.value[climbed].max()).all(),
        instead=f"training changes the score by {span(change.value)}.",
    )
    finding(
        f"Whitening hides most of that damage. At no epoch is the whitened score more than {number(-whitened.value.min())} points below "
        "where it began. So when whitening gains much after RFD, it may just be repairing RFD's own harm.",
        holds=0 > whitened.value.min() > change.value.min() / 2,
        instead=f"training changes the whitened score by {span(whitened.value)}.",
    )
    finding(
        f"Through all these runs of RFD, frequency stays where it was: the probe's AUC never moves by more than {number(falls.value.abs().max(), 2)}.",
        holds=falls.value.abs().max() < 0.05,
        instead=f"the probe's AUC changes by {span(-falls.value, 3)}.",
    )
    longest = change[change.model == change.model[change.epoch.idxmax()]]
    if len(longest) > 2:
        peak, end = longest.loc[longest.value.idxmax()], longest.iloc[-1]
        finding(
            f"A few more epochs do not close the gap. We scored {name_of(end.model)} up to epoch {end.epoch}, and saw no rise "
            f"after epoch {peak.epoch}.",
            holds=peak.high < 0
            and (longest.query("epoch >= @peak.epoch").value.diff().dropna() < 0).all()
            and peak.epoch < end.epoch,
            instead=f"{name_of(end.model)} does best at epoch {peak.epoch}, with a change of {estimate(peak)}.",
        )
    twins = by_epoch.query("measure == 'Fdeb - control' and control == 'shuffled labels'")
    if len(twins):
        finding(
            "The harm is not the price of removing frequency, for the same training with shuffled labels does more harm still. "
            f"RFD's lead over it is {at_last_epoch(twins)}.",
            holds=(twins.low > 0).all() and (last[last.model.isin(twins.model)].high < 0).all(),
            instead=f"RFD's lead over the same training with shuffled labels is {at_last_epoch(twins)}.",
        )
    rising = climb.drop_duplicates("model", keep="last").query("low > 0")
    say(
        (
            f"When we stopped, the score was still rising for {names_of(rising.model)}. "
            if len(rising)
            else ""
        )
        + "Later epochs were **not run**."
    )
    MEASURES = {
        "Fdeb": "score",
        "Fdeb-wh": "whitened score",
        "probe": "probe's AUC",
        "error": "relative error",
    }

    def as_cell(row):
        if row.measure == "relative error":
            return number(row.value, 3)
        return estimate(row, 3 if row.measure == "probe's AUC" else 1, signed=False)

    measured = by_epoch[by_epoch.measure.isin(MEASURES)].replace({"measure": MEASURES})
    crosstab(
        measured.assign(training=measured.control.replace(RUNS)),
        ["model", "training", "epoch"],
        "measure",
        as_cell,
        fold="The scores, the probe and the error, by epoch",
    )

# %% [markdown]
# ## Each transformer's settings
#
# Here is each transformer's best epoch, at each strength and rate that we tried. The paper tries the same learning rates for
# static models and for transformers. They are far above the rates at which a pretrained transformer is usually fine-tuned,
# so a smaller one might behave differently.

# %%
networks = trials[~trials.model.isin(static)]
best_epochs = networks.groupby(["model", "recipe", "lambda", "rate"], sort=False).dev.idxmax()
networks = networks.loc[best_epochs]
if len(networks):
    columns = {
        "epochs": networks.epoch,
        "gain on dev": [estimate(row, column="gain") for row in networks.itertuples()],
        "relative error": networks.error,
        "fall in the probe's AUC": [
            estimate(row, 3, column="probe_fall") for row in networks.itertuples()
        ],
    }
    table(settings_of(networks).assign(**columns), 3)
    say(
        f"Of these {len(networks)} runs, {(networks.gain_low > 0).sum() or 'none'} clearly beat the pretrained model, "
        f"and none lowers the probe's AUC by more than {number(max(networks.probe_fall.max(), 0), 3)}. Each run had one "
        "random [seed](glossary.md#seed), and the intervals do not show how much another seed would differ."
    )
    if len(lost := networks[networks.collapsed]):
        runs = listed(
            f"{name_of(row['model'])} at strength {row['lambda']:g}" for _, row in lost.iterrows()
        )
        say(
            f"A run has *collapsed* if it stays over ten points below the pretrained model. That happened to {runs}. To check that our "
            "shortcut with padding is not the cause of a collapse, `tests/slow/test_padded_loop.py` compares five steps on DistilBERT, at the "
            "authors' setting, with those of a plain loop that has all the padding."
        )

# %% tags=["prose"]
by_rate = study["hypotheses"].query("hypothesis == 'rate'")
if len(by_rate):
    finding(
        f"Where we tried a smaller rate, it did not clearly help. It changed the score by {each(by_rate)}.",
        holds=(by_rate.low <= 0).all(),
        instead=f"a smaller rate changes the score by {each(by_rate)}.",
    )
hypothesis(
    by_rate,
    "This run did not train a transformer at both the paper's rate and a smaller one, so that is not tested here.",
)
