"""What RFD did: the search, the losses, and what a fresh probe still finds."""

from typing import Any

import numpy as np
import pandas as pd

from whitebook.cache.graph import Task
from whitebook.common import Array
from whitebook.data.table import Table
from whitebook.maths import frequency
from whitebook.maths.sts import interval, pair_cosines
from whitebook.models.encoders import Static
from whitebook.models.steps import open_table
from whitebook.rfd.game import Setting
from whitebook.rfd.trials import Bench, choose
from whitebook.study.tables import Run, Split, Tables, experiment

LOSS_POINTS = 50
PAPER_LAMBDAS, PAPER_RATES = (0.02, 0.1), (1e-3, 5e-3, 1e-2)
PAPER_EPOCHS = (1, 3, 5, 10, 20, 30, 40, 50)


def _named(bench: Bench, setting: Setting) -> dict[str, Any]:
    named = {"recipe": setting.recipe, "lambda": setting.strength, "rate": setting.rate}
    return {"model": bench.label, **named}


def _with_interval(name: str, draws: Array) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval(draws).values(), strict=True))


def _loss_curve(losses: Array) -> pd.DataFrame:
    """Mean losses over whole epochs or, where there are few epochs, over parts of them."""
    epochs, steps, _ = losses.shape
    # Unshuffled batches hold one class each, so a table's losses mean little within an epoch.
    parts = 1 if epochs > 2 else min(steps, LOSS_POINTS // epochs)
    means = [part.mean(axis=0) for epoch in losses for part in np.array_split(epoch, parts)]
    curve = pd.DataFrame(means, columns=["error", "cross_entropy"])
    return curve.assign(epoch=np.arange(1, len(curve) + 1) / parts)


def _covers_paper(bench: Bench, trials: list[Task]) -> bool:
    tried = {(t.args[1].strength, t.args[1].rate, epoch) for t in trials for epoch in t.args[2]}
    wanted = {(s, r, e) for s in PAPER_LAMBDAS for r in PAPER_RATES for e in PAPER_EPOCHS}
    return wanted <= tried and (bench.targets is None or bench.corpus.limit is None)


@experiment("search", "losses", "chosen", "lengths")
def training(bench: Bench, trials: list[Task], runs: list[Run], dev: Split) -> Tables:
    """Every trial on dev; then the chosen setting and its controls, averaged over seeds."""
    before, ranks = bench.before.result(), bench.ranks.result()["ranks"]
    popular = trials[0].args[1].popular(ranks)[before["word_ids"]]
    counts = dev.bootstrap.counts(len(popular))
    probe_before = frequency.auc(frequency.probe(before["words"], popular), popular, counts)
    vanilla = dev.draws([before["vanilla"]])

    def probed(seeds: list[Array]) -> dict[str, float]:
        auc = np.mean([frequency.auc(scores, popular, counts) for scores in seeds], axis=0)
        return {**_with_interval("probe", auc), **_with_interval("probe_fall", probe_before - auc)}

    choices = {run.recipe: choose(run.task.args[2]) for run in runs}
    search, losses = [], []
    for trial in trials:
        (_, setting, epochs), found = trial.args, trial.result()
        losses.append(pd.DataFrame({**_named(bench, setting), **_loss_curve(found["losses"])}))
        for row, epoch in enumerate(epochs):
            score = dev.draws([found["vanilla"][row]])
            search.append({
                **_named(bench, setting),
                "epoch": epoch,
                "chosen": choices[setting.recipe][1:] == (setting, epoch),
                "dev": score[0],
                **_with_interval("gain", score - vanilla),
                "error": found["error"][row],
                **probed([found["probe"][row]]),
            })  # fmt: skip

    groups: dict[tuple[str, str], list[Run]] = {}
    for run in runs:
        groups.setdefault((run.recipe, run.variant.control), []).append(run)
    chosen, lengths = [], []
    used_ranks = ranks[before["used_ids"]]
    bands = np.floor(2 * np.log10(used_ranks))  # half a power of ten each
    for (recipe, control), seeds in groups.items():
        (_, setting, epoch), results = choices[recipe], [run.task.result() for run in seeds]
        searched = seeds[0].task.args[2]
        chosen.append({
            **_named(bench, seeds[0].variant.of(setting)),
            "control": control,
            "epoch": epoch,
            "seeds": len(seeds),
            "settings_tried": sum(len(trial.args[2]) for trial in searched),
            "most_epochs": max(searched[0].args[2]),
            "corpus_pairs": len(bench.corpus.pairs()) if bench.targets else 0,
            "steps_per_epoch": results[0]["losses"].shape[1],
            "full_grid": _covers_paper(bench, searched),
            "error": np.mean([result["error"] for result in results]),
            "probe_before": probe_before[0],
            **probed([result["probe"] for result in results]),
        })  # fmt: skip
        after = np.mean([result["lengths"] for result in results], axis=0)
        for band in np.unique(bands):
            inside = bands == band
            lengths.append({
                "model": bench.label,
                "recipe": recipe,
                "control": control,
                "rank": np.median(used_ranks[inside]),
                "ratio": after[inside].sum() / before["used_lengths"][inside].sum(),
            })  # fmt: skip
    return {
        "search": pd.DataFrame(search),
        "losses": pd.concat(losses),
        "chosen": pd.DataFrame(chosen),
        "lengths": pd.DataFrame(lengths),
    }


def _with_lengths(bench: Bench, lengths: Array) -> Array:
    """Dev cosines of a static model whose words keep their directions and take these lengths."""
    table, before = open_table(bench.model), bench.before.result()
    vectors, old = np.array(table.vectors), before["used_lengths"]
    vectors[before["used_ids"]] *= np.divide(lengths, old, out=old * 0, where=old > 0)[:, None]
    encoder = Static(Table(vectors, table.rows))
    return pair_cosines(encoder.encode(bench.dev.pairs().sentences).sentences)


@experiment("contrasts")
def contrasts(bench: Bench, trials: list[Task], dev: Split) -> Tables:
    """Paired differences on dev: what training with no adversary does, and what the rate does."""

    def at_best(among: list[Task], name: str) -> Array:
        trial, _, epoch = choose(among)
        return trial.result()[name][trial.args[2].index(epoch)]

    def best(among: list[Task]) -> Array:
        return dev.draws([at_best(among, "vanilla")])

    found = {}
    if off := [trial for trial in trials if not trial.args[1].strength]:
        rescaled = dev.draws([_with_lengths(bench, at_best(off, "lengths"))])
        found["lengths only - vanilla"] = rescaled - dev.draws([bench.before.result()["vanilla"]])
        found["lambda 0 - lengths only"] = best(off) - rescaled
        on = [t for t in trials if t.args[1].recipe == "authors" and t not in off]
        found["best - best with lambda 0"] = best(on) - best(off)
        furthest = max(off, key=lambda trial: trial.args[1].rate)
        if max(furthest.args[2]) >= max(PAPER_EPOCHS):
            last = dev.draws([furthest.result()["vanilla"][-1]])
            found["lambda 0, best - converged"] = best(off) - last
    leading = [trial for trial in trials if trial.args[1].recipe == trials[0].args[1].recipe]
    small = [trial for trial in leading if trial.args[1].rate < min(PAPER_RATES)]
    papers = [trial for trial in leading if trial.args[1].rate in PAPER_RATES]
    if small and papers:
        found["smaller rate - paper's rate"] = best(small) - best(papers)
    rows = [[bench.label, name, *interval(draws).values()] for name, draws in found.items()]
    return {"contrasts": pd.DataFrame(rows, columns=["model", "contrast", "value", "low", "high"])}
