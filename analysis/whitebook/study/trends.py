"""How a score changes from the pairs with the commonest words to those with the rarest."""

import numpy as np
import pandas as pd

from whitebook.common import Array
from whitebook.evaluation.splits import Split
from whitebook.maths import frequency
from whitebook.maths.sts import clusters, interval

BINS = 5
SMALLEST_SUBSET = 10 * BINS  # a smaller one cannot fill its bins
EVERY_PAIR, KNOWN_ONLY = "all pairs", "no unknown tokens"
NO_LARGEST = "without the largest cluster"
LARGE_CLUSTER = 0.02  # a share of the pairs
PAPERS_TRANSFORMER = "bert"  # the one in its Figure 6
COLUMNS = ["model", "control", "kept", "scheme", "measure", "pairs", "value", "low", "high"]


def schemes(split: Split, keep: Array | bool = True) -> dict[str, Array]:
    """For each way of binning, the group within which each pair is ranked; "" leaves it out."""
    subsets = np.where(keep, split.data.pairs.subsets, "")
    found = {"pooled": np.where(keep, np.full(len(subsets), "all"), "")}
    within = {"within subsets": subsets}
    if not split.unseen.all():
        within["within subsets, without overlap"] = np.where(split.unseen, subsets, "")
    for name, groups in within.items():
        _, member, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        kept = np.where(sizes[member] >= SMALLEST_SUBSET, groups, "")
        if (kept != "").any():
            found[name] = kept
    return found


def binned(split: Split, seeds: list[Array], ranks: Array, groups: Array) -> Array:
    """Draws (BINS, r) of the score in each bin, averaged by size over groups other than ""."""
    labels = frequency.bins(ranks, groups, BINS)
    names, sizes = np.unique(groups[groups != ""], return_counts=True)
    each = [[split.draws(seeds, (groups == g) & (labels == b)) for b in range(BINS)] for g in names]
    return np.average(each, axis=0, weights=sizes)


def trend(by_bin: Array) -> Array:
    """Draws of a least-squares line's rise from the first bin to the last."""
    offsets = np.arange(BINS) - (BINS - 1) / 2
    return offsets / (offsets @ offsets) * (BINS - 1) @ by_bin


def compare_trends(
    cosines: pd.DataFrame, ranks: pd.DataFrame, kinds: dict[str, str], split: Split
) -> pd.DataFrame:
    """The table ``paired_trends``, from ``predictions_curves``, ``pair_ranks`` and the ratings.

    ``kinds`` has the models to compare. A row with a ``control`` is a static model's trend less
    that transformer's, on the same resamples.
    """
    transformers = [model for model, kind in kinds.items() if kind != "static"]
    control = PAPERS_TRANSFORMER if PAPERS_TRANSFORMER in kinds else next(iter(transformers), "")
    rows = []
    for kept, keep in _selections(split, ranks).items():
        for scheme, groups in schemes(split, keep).items():
            own = {m: _trends(split, cosines, m, ranks["rank"].to_numpy(), groups) for m in kinds}
            found = {(model, ""): trends for model, trends in own.items()}
            for model in kinds:
                if control and model not in transformers:
                    shared = [measure for measure in own[model] if measure in own[control]]
                    found[model, control] = {m: own[model][m] - own[control][m] for m in shared}
            for models, trends in found.items():
                for measure, draws in trends.items():
                    about = [*models, kept, scheme, measure, np.count_nonzero(groups != "")]
                    rows.append([*about, *interval(draws).values()])
    return pd.DataFrame(rows, columns=COLUMNS)


def _selections(split: Split, ranks: pd.DataFrame) -> dict[str, Array]:
    """Which pairs each version of the trends keeps."""
    parts = {KNOWN_ONLY: ranks.unknown.to_numpy() == 0}
    labels = clusters(split.data.pairs.first, split.data.pairs.second)
    in_largest = labels == np.bincount(labels).argmax()
    if in_largest.mean() > LARGE_CLUSTER:  # intervals cover badly where one cluster weighs much
        parts[NO_LARGEST] = ~in_largest
    large_enough = {name: keep for name, keep in parts.items() if keep.sum() >= SMALLEST_SUBSET}
    return {EVERY_PAIR: np.ones(len(ranks), bool), **large_enough}


def _trends(
    split: Split, cosines: pd.DataFrame, model: str, ranks: Array, groups: Array
) -> dict[str, Array]:
    """Draws of one model's trend, and of the trend in what whitening and RFD gain."""

    def of(seeds: list[str]) -> Array:
        return trend(binned(split, [cosines[name].to_numpy() for name in seeds], ranks, groups))

    vanilla = of([f"{model}|vanilla"])
    found = {"vanilla": vanilla, "wh - vanilla": of([f"{model}|wh"]) - vanilla}
    if trained := [name for name in cosines if name.startswith(f"{model}|Fdeb|")]:
        found["Fdeb - vanilla"] = of(trained) - vanilla
    return found
