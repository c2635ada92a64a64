"""STS scores and their paired differences, baselines, and the predictions behind them."""

from typing import Any

import numpy as np
import pandas as pd

from whitebook.common import Array
from whitebook.data import text
from whitebook.maths.sts import interval, pair_cosines, spearman
from whitebook.models.encoders import Static
from whitebook.study.tables import RANDOM, Predictions, Split, Tables, experiment, random_tables

GAIN_COLUMNS = ["model", "split", "recipe", "leading", "contrast", "value", "low", "high"]


@experiment("scores", "gains")
def scores(predictions: Predictions) -> Tables:
    """One model on one split and, if some pairs were trained or chosen on, on the rest too."""
    split, cosines, plain = predictions.split, predictions.cosines(), predictions.plain.result()
    recipes = list(dict.fromkeys(run.recipe for run in predictions.runs))
    gold = split.data.pairs().scores
    parts = {split.label: np.ones(len(gold), dtype=bool)}
    if 20 <= split.unseen.sum() < len(gold):
        parts[f"{split.label} without overlap"] = split.unseen

    rows: list[dict[str, Any]] = []
    gains = []
    for label, keep in parts.items():
        draws = {key: split.draws(seeds, keep) for key, seeds in cosines.items()}
        for key, seeds in cosines.items():
            each = [spearman(gold[keep], seed[keep]) for seed in seeds]
            rows.append({
                "model": predictions.model,
                "split": label,
                **dict(zip(("setting", "recipe", "control"), key, strict=True)),
                "leading": key[1] in ("", *recipes[:1]) and not key[2],
                **interval(draws[key]),
                "seeds": len(seeds),
                "worst_seed": min(each),
                "best_seed": max(each),
                "pairs": keep.sum(),
                "empty_sentences": plain["empty"][np.tile(keep, 2)].sum(),
                "cut_sentences": plain["truncated"][np.tile(keep, 2)].sum(),
            })  # fmt: skip

        vanilla = draws["vanilla", "", ""]
        found = {("", "wh - vanilla"): draws["wh", "", ""] - vanilla}
        for (setting, recipe, control), value in draws.items():
            if setting == "Fdeb" and control:
                found[recipe, f"{control} - vanilla"] = value - vanilla
                found[recipe, f"Fdeb - {control}"] = draws["Fdeb", recipe, ""] - value
            elif setting == "Fdeb":
                found[recipe, "Fdeb - vanilla"] = value - vanilla
                found[recipe, "Fdeb-wh - Fdeb"] = draws["Fdeb-wh", recipe, ""] - value
                found[recipe, "Fdeb-wh - wh"] = draws["Fdeb-wh", recipe, ""] - draws["wh", "", ""]
        for (recipe, name), value in found.items():
            about = [predictions.model, label, recipe, recipe in ("", *recipes[:1]), name]
            gains.append([*about, *interval(value).values()])
    return {"scores": pd.DataFrame(rows), "gains": pd.DataFrame(gains, columns=GAIN_COLUMNS)}


@experiment("preparation")
def preparation(prepared: Predictions, original: Predictions) -> Tables:
    """What lowercasing and tokenising add, on the same pairs in the same order."""
    split, rows = prepared.split, []
    for setting in ("vanilla", "wh"):
        after, before = (split.draws([p.plain.result()[setting]]) for p in (prepared, original))
        about = {"model": prepared.model, "setting": setting}
        rows.append(
            {**about, "original": before[0], "prepared": after[0], **interval(after - before)}
        )
    return {"preparation": pd.DataFrame(rows)}


@experiment("baselines")
def baselines(split: Split) -> Tables:
    """Two methods that know only which words a pair shares."""
    sentences, seed = split.data.pairs().sentences, split.bootstrap.seed
    words = text.tfidf(sentences, sentences, analyzer=text.words)
    random = (
        Static(table).tokens(sentences)["sentences"] for table in random_tables(sentences, seed)
    )
    found = {"TF-IDF": [pair_cosines(words)], RANDOM: [pair_cosines(X) for X in random]}
    rows = [
        {"model": name, "split": split.label, **interval(split.draws(seeds)), "seeds": len(seeds)}
        for name, seeds in found.items()
    ]
    return {"baselines": pd.DataFrame(rows)}


@experiment("predictions_dev", "predictions_test", "predictions_curves")
def predictions(sources: list[Predictions]) -> Tables:
    """Every cosine, a row for each pair. Sentences and gold scores belong to the data sets."""
    columns: dict[str, dict[str, Array]] = {"dev": {}, "test": {}, "curves": {}}
    for source in sources:
        table = columns[source.split.label]
        table["pair"] = source.split.data.positions()
        for key, seeds in source.cosines().items():
            for number, cosines in enumerate(seeds, source.split.bootstrap.seed):
                name = "|".join(filter(None, [source.model, *key, key[1] and f"seed {number}"]))
                table[name] = cosines.round(6)
    return {
        f"predictions_{k}": pd.DataFrame(v or {"pair": np.arange(0)}) for k, v in columns.items()
    }
