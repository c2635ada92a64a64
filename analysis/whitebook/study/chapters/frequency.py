"""Are rare words the problem? The paper's nested curves, and tests that avoid nesting."""

from collections import Counter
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
from whitebook.study.chapters import sts
from whitebook.study.predictions import Predictions
from whitebook.study.tables import Tables, TableStep, gives
from whitebook.study.trends import BINS, binned, compare_trends, schemes, trend

if TYPE_CHECKING:
    from whitebook.study.materials import Materials

POINTS, BAND_RESAMPLES = 30, 200
WORDFREQ_WORDS = 300_000
UNKNOWN_LISTED = 10
READS = ("chosen", "sentence_sample")


def plan(materials: "Materials") -> list[TableStep]:
    split, subjects = materials.curves, materials.subjects
    ranker = next((subject.model for subject in subjects if subject.model.is_static), None)
    ranking = rank_pairs(ranker, split.data)
    ranked = pair_ranks(ranking, split.data)
    curved = [subject for subject in subjects if subject.search.curves]
    sources = [Predictions.of(subject.model, split, subject.leading) for subject in curved]
    steps = [composition(ranking, split), ranked, *(curves(each, ranking) for each in sources)]
    if curved:
        kinds = {subject.model.label: subject.model.kind for subject in curved}
        steps.append(paired_trends(sts.predictions(sources), ranked, kinds, split))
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
    missing = [[word for word in words if word not in rows] for words in both]
    pairs_with = Counter(word for words in missing for word in dict.fromkeys(words))
    commonest = dict(pairs_with.most_common(UNKNOWN_LISTED))
    return {
        "ranks": np.array(means),
        "unknown": np.array(unknown + 1),
        "missing": np.array(list(map(len, missing))),
        "commonest": np.array(list(commonest), dtype=str),
        "commonest_pairs": np.array(list(commonest.values()), dtype=int),
    }


@gives("pair_ranks", "unknown_tokens")
def pair_ranks(ranking: Step, data: Data) -> Tables:
    """Each pair's rarity and its number of unknown tokens; and the commonest of those tokens."""
    found = ranking.result()
    ranks = {"pair": data.positions, "rank": found["ranks"], "unknown": found["missing"]}
    tokens = {"word": found["commonest"], "pairs": found["commonest_pairs"]}
    return {"pair_ranks": pd.DataFrame(ranks), "unknown_tokens": pd.DataFrame(tokens)}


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


@gives("curves", "bins", "trends")
def curves(predictions: Predictions, ranking: Step) -> Tables:
    """Figure 6, the score in disjoint bins, and the fitted change from first bin to last."""
    split, ranks = predictions.split, ranking.result()["ranks"]
    cosines = {condition.setting: seeds for condition, seeds in predictions.cosines().items()}
    bins, trends = [], []
    for scheme, groups in schemes(split).items():
        about = {"model": predictions.model, "scheme": scheme}
        draws = {name: binned(split, seeds, ranks, groups) for name, seeds in cosines.items()}
        for setting, by_bin in draws.items():
            for number, value in enumerate(by_bin, 1):
                bins.append({**about, "setting": setting, "bin": number, **interval(value)})
        changed = [name for name in draws if name != "vanilla"]
        draws |= {f"{name} - vanilla": draws[name] - draws["vanilla"] for name in changed}
        for measure, by_bin in draws.items():
            pairs = np.count_nonzero(groups != "")
            trends.append({**about, "measure": measure, "pairs": pairs, **interval(trend(by_bin))})
    return {
        "curves": pd.DataFrame({"model": predictions.model, **_nested(split, cosines, ranks)}),
        "bins": pd.DataFrame(bins),
        "trends": pd.DataFrame(trends),
    }


@gives("paired_trends")
def paired_trends(
    predicted: TableStep, ranked: TableStep, kinds: dict[str, str], split: Split
) -> Tables:
    """The trends with and without unknown tokens, and their differences between models."""
    cosines, ranks = predicted.rows("predictions_curves"), ranked.rows("pair_ranks")
    return {"paired_trends": compare_trends(cosines, ranks, kinds, split)}
