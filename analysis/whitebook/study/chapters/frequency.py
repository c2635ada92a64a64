"""Are rare words the problem? The paper's nested curves, and tests that avoid nesting."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from whitebook.cache.steps import Step, step
from whitebook.common import Array, Arrays
from whitebook.data import text
from whitebook.data.dataset import Data
from whitebook.evaluation.splits import Split
from whitebook.maths import frequency
from whitebook.maths.sts import interval
from whitebook.models.loading import open_table
from whitebook.models.model import Model
from whitebook.study.predictions import Predictions
from whitebook.study.tables import Tables, TableStep, gives

if TYPE_CHECKING:
    from whitebook.study.materials import Materials

POINTS, BAND_RESAMPLES, BINS = 30, 200, 5
SMALLEST_SUBSET = 10 * BINS  # a smaller one cannot fill its bins
WORDFREQ_WORDS = 300_000
READS = ("chosen", "sentence_sample")


def plan(materials: "Materials") -> list[TableStep]:
    split, subjects = materials.curves, materials.subjects
    ranker = next((subject.model for subject in subjects if subject.model.is_static), None)
    ranking = rank_pairs(ranker, split.data)
    steps = [composition(ranking, split)]
    for subject in subjects:
        if subject.search.curves:
            steps.append(curves(Predictions.of(subject.model, split, subject.leading), ranking))
    return steps


@step
def rank_pairs(ranker: Model | None, data: Data) -> Arrays:
    """Eq. 11 for each pair. A word that the list lacks comes just after its last."""
    pairs = data.pairs
    both = [text.words(a) + text.words(b) for a, b in zip(pairs.first, pairs.second, strict=True)]
    if ranker is None:
        from wordfreq import top_n_list

        rows = {word: row for row, word in enumerate(top_n_list("en", WORDFREQ_WORDS))}
        both = [tuple(word.lower() for word in words if word.isalpha()) for words in both]
    else:
        rows = open_table(ranker).rows
    unknown = max(rows.values()) + 1
    means = [1 + np.mean([rows.get(word, unknown) for word in words] or [0]) for words in both]
    return {"ranks": np.array(means), "unknown": np.array(unknown + 1)}


@gives("composition")
def composition(ranking: Step, split: Split) -> Tables:
    """Which subsets the pairs in each frequency bin come from."""
    ranks, subsets = ranking.result()["ranks"], split.data.pairs.subsets
    bins = frequency.bins(ranks, np.zeros(len(ranks)), BINS) + 1
    frame = pd.DataFrame({"subset": subsets, "bin": bins, "rank": ranks, "seen": ~split.unseen})
    summary = frame.groupby(["subset", "bin"], as_index=False).agg(
        pairs=("rank", "size"), overlapping=("seen", "sum"), mean_rank=("rank", "mean")
    )
    return {"composition": summary.assign(unknown_rank=int(ranking.result()["unknown"]))}


def _nested(split: Split, cosines: dict[str, list[Array]], ranks: Array) -> pd.DataFrame:
    """The score of the commonest n pairs, and of n drawn at random, for some values of n."""
    order, means = frequency.nested_means(ranks)
    marks = np.geomspace(means[len(order) // 10], means[-1], POINTS)
    partial_sizes = np.searchsorted(means, marks[:-1]).clip(2, len(order) - 1)
    rng = np.random.default_rng(split.bootstrap.seed)
    shuffles = np.array([rng.permutation(len(order)) for _ in range(BAND_RESAMPLES)])
    rows = []
    for setting, seeds in cosines.items():
        for size in np.unique([*partial_sizes, len(order)]):
            commonest = split.draws(seeds, order[:size], split.counts[: BAND_RESAMPLES + 1])
            at_random = split.draws(seeds, counts=(shuffles < size).astype(float))
            low, high = np.percentile(at_random, [2.5, 97.5])
            about = {"setting": setting, "pairs": size, "mean_rank": means[size - 1]}
            rows.append({**about, **interval(commonest), "random_low": low, "random_high": high})
    return pd.DataFrame(rows)


def _binned(split: Split, seeds: list[Array], ranks: Array, groups: Array) -> Array:
    """Draws (BINS, r) of the score in each bin, averaged by size over groups other than ""."""
    labels = frequency.bins(ranks, groups, BINS)
    names, sizes = np.unique(groups[groups != ""], return_counts=True)
    each = [[split.draws(seeds, (groups == g) & (labels == b)) for b in range(BINS)] for g in names]
    return np.average(each, axis=0, weights=sizes)


def _schemes(split: Split) -> dict[str, Array]:
    """For each way of binning, the group within which each pair is ranked; "" leaves it out."""
    subsets = np.array(split.data.pairs.subsets)
    schemes = {"pooled": np.full(len(subsets), "all")}
    within = {"within subsets": subsets}
    if not split.unseen.all():
        within["within subsets, without overlap"] = np.where(split.unseen, subsets, "")
    for name, groups in within.items():
        _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        kept = np.where(sizes[member] >= SMALLEST_SUBSET, groups, "")
        if (kept != "").any():
            schemes[name] = kept
    return schemes


@gives("curves", "bins", "trends")
def curves(predictions: Predictions, ranking: Step) -> Tables:
    """Figure 6, the score in disjoint bins, and the fitted change from first bin to last."""
    split, ranks = predictions.split, ranking.result()["ranks"]
    cosines = {condition.setting: seeds for condition, seeds in predictions.cosines().items()}
    # Weights that give a least-squares line's rise from the first bin to the last.
    offsets = np.arange(BINS) - (BINS - 1) / 2
    slope = offsets / (offsets @ offsets) * (BINS - 1)
    bins, trends = [], []
    for scheme, groups in _schemes(split).items():
        about = {"model": predictions.model, "scheme": scheme}
        draws = {name: _binned(split, seeds, ranks, groups) for name, seeds in cosines.items()}
        for setting, by_bin in draws.items():
            for number, value in enumerate(by_bin, 1):
                bins.append({**about, "setting": setting, "bin": number, **interval(value)})
        changed = [name for name in draws if name != "vanilla"]
        draws |= {f"{name} - vanilla": draws[name] - draws["vanilla"] for name in changed}
        for measure, by_bin in draws.items():
            pairs = np.count_nonzero(groups != "")
            trends.append({**about, "measure": measure, "pairs": pairs, **interval(slope @ by_bin)})
    return {
        "curves": pd.DataFrame({"model": predictions.model, **_nested(split, cosines, ranks)}),
        "bins": pd.DataFrame(bins),
        "trends": pd.DataFrame(trends),
    }
