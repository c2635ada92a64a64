"""Every method on every task, under both fits and both aggregations."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from whitebook.cache.graph import Task, fingerprint, task
from whitebook.common import Array, Arrays, progress
from whitebook.data.sources import SOURCES
from whitebook.maths.sts import interval, spearman_of_samples
from whitebook.maths.whitening import WhiteningWarning
from whitebook.methods.table import METHODS, similarities
from whitebook.models.steps import MODULES, open_tokens
from whitebook.study.tables import Split, Tables, experiment

WORD_METHODS = ["vanilla", "wh", "whiten", "power", "abtt", "zipfian"]
SIZE_METHODS, SIZE_DRAWS = ("whiten", "shrunk", "power"), 3


@task(fingerprint(f"{MODULES} rfd/* methods/*"))
def try_methods(scored: Task, tuning: Task, names: list[str], fit: str) -> Arrays:
    """Each method's cosines on one task, fitted on its own sentences or on the separate corpus."""
    tokens = open_tokens(scored)
    corpus = open_tokens(tuning).take(tuning.args[1].separate) if fit == "corpus" else tokens
    with warnings.catch_warnings(action="ignore", category=WhiteningWarning):
        return {name: similarities(name, tokens, corpus) for name in progress(names, "methods")}


def plan_methods(scored: Task, tuning: Task, with_rfd: bool) -> dict[str, Task]:
    """``try_methods`` under each fit. RFD is trained once, on the corpus."""
    wanted = {"task": [m for m in METHODS if m != "rfd"]}
    wanted["corpus"] = wanted["task"] + ["rfd"] * with_rfd
    return {fit: try_methods(scored, tuning, names, fit) for fit, names in wanted.items()}


def _parts(split: Split) -> Iterator[tuple[str, str, Array]]:
    """The sets of pairs that are scored on their own. Only a year of SemEval has subsets."""
    subsets, source = np.array(split.data.pairs().subsets), SOURCES.get(split.data.origin)
    whole = [np.ones(len(subsets), dtype=bool)]
    each = [subsets == s for s in np.unique(subsets)] if source and len(source.files) > 1 else whole
    for pairs, keep in (("all", whole[0]), ("not in dev", split.unseen)):
        for aggregation, masks in (("all", whole), ("mean", each)):
            yield from ((pairs, aggregation, m & keep) for m in masks if (m & keep).sum() >= 20)


@experiment("comparison")
def comparison(model: str, tasks: list[tuple[Split, dict[str, Task]]]) -> Tables:
    """Each task's score, their average, and the average's paired differences."""
    draws: dict[tuple[str, str, str, str], dict[str, list[Array]]] = {}
    for number, (split, tried) in enumerate(tasks):
        gold, cosines = split.data.pairs().scores, {f: t.result() for f, t in tried.items()}
        counts = replace(
            split, bootstrap=replace(split.bootstrap, seed=split.bootstrap.seed + number)
        ).counts
        for pairs, aggregation, keep in _parts(split):
            sample = np.ascontiguousarray(counts[:, keep], np.float32)
            for fit, by_method in cosines.items():
                for method, predicted in by_method.items():
                    score = spearman_of_samples(gold[keep], predicted[keep], sample)
                    key = (pairs, aggregation, fit, method)
                    draws.setdefault(key, {}).setdefault(split.data.label, []).append(score)
    scores = {k: {t: np.mean(v, axis=0) for t, v in each.items()} for k, each in draws.items()}
    means = {key: np.mean(list(each.values()), axis=0) for key, each in scores.items()}
    rows = []
    for key, each in scores.items():
        found = (each if key[0] == "all" else {}) | {"average": means[key]}
        for other in ("vanilla", "whiten", "softdecay"):
            found[f"average - {other}"] = means[key] - means[(*key[:3], other)]
        rows += [[model, *key, name, *interval(value).values()] for name, value in found.items()]
    columns = ["model", "pairs", "aggregation", "fit", "method", "task", "value", "low", "high"]
    return {"comparison": pd.DataFrame(rows, columns=columns).round(3)}


@experiment("words")
def word_similarity(model: str, tasks: list[tuple[Split, Task]], tuning: Task) -> Tables:
    """Word pairs, with each method fitted on the corpus, as it would be for sentences."""
    corpus, rows = open_tokens(tuning).take(tuning.args[1].separate), []
    for split, scored in tasks:
        tokens = open_tokens(scored)
        draws = {name: split.draws([similarities(name, tokens, corpus)]) for name in WORD_METHODS}
        for name, value in draws.items():
            gain = interval(value - draws["vanilla"]).values()
            rows.append([model, split.data.label, name, value[0], *gain])
    columns = ["model", "data", "method", "score", "value", "low", "high"]
    return {"words": pd.DataFrame(rows, columns=columns)}


@experiment("sizes")
def sample_sizes(on_test: Task, tuning: Task, test: Split) -> Tables:
    """The gain over vanilla against the number of corpus sentences that a method is fitted on."""
    scored, corpus = open_tokens(on_test), open_tokens(tuning)
    separate, d = tuning.args[1].separate, scored.sentences.shape[1]
    vanilla, rows = test.draws([similarities("vanilla", scored)]), []
    sizes = sorted(n for n in {16, 64, d // 2, d, 3 * d // 2, 2 * d} if 2 < n < len(separate))
    for size in [*sizes, len(separate)]:
        rng = np.random.default_rng(test.bootstrap.seed)
        count = SIZE_DRAWS if size < len(separate) else 1
        fits = [corpus.take(rng.permutation(separate)[:size]) for _ in range(count)]
        for name in SIZE_METHODS:
            with warnings.catch_warnings(action="ignore", category=WhiteningWarning):
                gain = test.draws([similarities(name, scored, fit) for fit in fits]) - vanilla
            rows.append([scored.model.label, d, size, name, *interval(gain).values()])
    columns = ["model", "dimensions", "sentences", "method", "value", "low", "high"]
    return {"sizes": pd.DataFrame(rows, columns=columns)}
