"""From a profile to the task graph: what is computed, from what."""

import os
import platform
from dataclasses import replace
from importlib.metadata import version
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from whitebook import __version__, cache, downloads, results, tasks, text
from whitebook.cache import Task
from whitebook.catalogue import Data, Model, find_data, find_model, is_local
from whitebook.common import InputError, UnreachableError, log
from whitebook.experiments import (
    TABLES,
    Bootstrap,
    Predictions,
    Run,
    Split,
    claims,
    curves,
    gather,
    geometry,
    scoring,
    training,
)
from whitebook.profile import Profile, Search
from whitebook.rfd import Setting
from whitebook.sources import SOURCES


class Study:
    """The result tables of a profile, by name. Each is computed when first asked for.

    Without ``download`` the study can only be listed, not computed.
    """

    def __init__(self, profile: Profile, download: bool = True) -> None:
        self.profile, self.download = profile, download
        self.bootstrap = Bootstrap(profile.resamples, profile.seed)
        self.corpus, dev = self._data(profile.corpus), self._data(profile.dev, profile.max_pairs)
        self.splits = {"dev": Split("dev", dev, self.bootstrap)}
        for label, name in (("test", profile.test), ("curves", profile.curves)):
            data = self._data(name, profile.max_pairs)
            self.splits[label] = Split(label, data, self.bootstrap, (self.corpus, dev))
        self.original = self._original()
        self.found = {name: self._model(name) for name in profile.models}
        self.checks = {name: self._model(name) for name in profile.cross_checks}
        self.steps = self._plan()

    def _data(self, name: str, limit: int | None = None) -> Data:
        return find_data(name, self.profile.text == "tokenised", limit, self.download)

    def _original(self) -> Split | None:
        """The test pairs as published, before lowercasing."""
        if self.profile.original is None:
            return None
        data = find_data(self.profile.original, False, self.profile.max_pairs, self.download)
        if self.download:
            ours, theirs = data.pairs(), self.splits["test"].data.pairs()
            alike = map(str.__eq__, *(map(text.skeleton, p.first) for p in (ours, theirs)))
            if not np.array_equal(ours.scores, theirs.scores) or np.mean(list(alike)) < 0.5:
                raise InputError("original must hold the same pairs as test, in order, or be null")
        return Split("original", data, self.bootstrap)

    def _model(self, name: str) -> Model | None:
        """The model, else its stand-in, else None."""
        stand_in = self.profile.stand_ins.get(name)
        if not self.download:
            planned = stand_in if stand_in and not is_local(name) and is_local(stand_in) else name
            return find_model(planned, download=False)
        for candidate in filter(None, [name, stand_in]):
            try:
                model = find_model(candidate)
            except UnreachableError as error:
                log.warning("%s", error)
            else:
                if candidate != name:
                    log.warning("%s stands in for %s, under its own name", candidate, name)
                return model
        log.warning("%s is not run", name)
        return None

    def _plan(self) -> list[Task]:
        profile, dev, test = self.profile, self.splits["dev"], self.splits["test"]
        models: dict[Model, str] = {}  # each model once, with the first name that led to it
        for name, model in self.found.items():
            if model:
                models.setdefault(model, name)
        if not models:
            raise InputError("none of the profile's models could be had; see the messages above")
        if len({model.label for model in models}) < len(models):
            raise InputError("two different models have the same file or folder name; rename one")

        ranker = next((model for model in models if model.kind == "static"), None)
        ranking = curves.rank_pairs(ranker, self.splits["curves"].data)
        steps = [scoring.baselines(dev), scoring.baselines(test)]
        steps.append(curves.composition(ranking, self.splits["curves"]))
        predictions: list[Predictions] = []
        judged = []
        for model, name in models.items():
            search = profile.search(name, model.kind)
            corpus = replace(self.corpus, limit=search.corpus_pairs)
            bench = tasks.Bench.of(model, corpus, dev.data)
            trials, runs = self._rfd(bench, search)
            cloud = tasks.sample_words(model, replace(self.corpus, limit=profile.cloud_pairs))
            on_dev, on_test = (self._predictions(model, split, runs) for split in (dev, test))
            predictions += [on_dev, on_test]
            steps += [
                geometry.shape(model, cloud, bench.ranks, profile.popular_percent, self.bootstrap),
                geometry.variants(model, bench.before, dev),
                training.training(bench, trials, runs, dev),
                training.contrasts(bench, trials, dev),
                scoring.scores(on_dev),
                scoring.scores(on_test),
            ]
            if self.original:
                steps.append(scoring.preparation(on_test, self._predictions(model, self.original)))
            if search.curves:
                leading = [
                    r for r in runs if r.recipe == search.recipes[0] and not r.variant.control
                ]
                predictions.append(self._predictions(model, self.splits["curves"], leading))
                steps.append(curves.curves(predictions[-1], ranking))
            role = model.label if model.label in claims.PAPER_MODELS else name
            judged.append((model.label, role, model.kind, search.curves))
        for model in dict.fromkeys(self.checks.values()):
            if model and model not in models:
                steps.append(scoring.scores(self._predictions(model, test)))
        evidence = _giving(steps, ["gains", "frequency", "chosen", "trends"])
        return [
            *steps,
            scoring.predictions(predictions),
            claims.verdicts(judged, evidence),
            claims.hypotheses(_giving(steps, ["gains", "contrasts"])),
        ]

    @staticmethod
    def _predictions(model: Model, split: Split, runs: list[Run] | None = None) -> Predictions:
        return Predictions(model.label, split, tasks.encode(model, split.data), runs or [])

    def _rfd(self, bench: tasks.Bench, search: Search) -> tuple[list[Task], list[Run]]:
        """Every trial of the search, and the runs at each recipe's chosen setting."""
        profile, epochs = self.profile, tuple(sorted(search.epochs))

        def grid(recipe: str, lambdas: list[float]) -> list[Task]:
            base = Setting(
                recipe, 0, 0, profile.seed, False, profile.batch, profile.popular_percent
            )
            settings = (
                replace(base, strength=s, rate=r) for s, r in product(lambdas, search.rates)
            )
            return [tasks.try_setting(bench, setting, epochs) for setting in settings]

        trials, runs = [], []
        for recipe in search.recipes:
            searched = grid(recipe, search.lambdas)
            # From pretrained vectors, training with no adversary changes nothing.
            random_start = recipe == "authors" and bench.model.kind == "static"
            controls = [
                c for c in dict.fromkeys(search.controls) if c != "lambda 0" or random_start
            ]
            trials += searched + grid(recipe, [0.0] if "lambda 0" in controls else [])
            for control, number in product(["", *controls], range(search.seeds)):
                tests = [self.splits["test"].data]
                if search.curves and recipe == search.recipes[0] and not control:
                    tests.append(self.splits["curves"].data)
                variant = tasks.Variant(control, profile.seed + number)
                runs.append(
                    Run(recipe, variant, tasks.score_chosen(bench, variant, searched, tests))
                )
        return trials, runs

    @property
    def names(self) -> list[str]:
        """The tables that this profile gives."""
        given = (name for step in self.steps for name in TABLES[step.function.__name__])
        return ["models", *dict.fromkeys(given)]

    def goals(self, names: list[str]) -> list[Task]:
        """The experiments that give these tables."""
        return _giving(self.steps, names)

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name == "models":
            return self._models()
        if name not in self.names:
            raise InputError(f"there is no table {name}; there are {', '.join(self.names)}")
        return gather(self.steps, name)

    def __contains__(self, name: str) -> bool:
        return name in self.names

    def _models(self) -> pd.DataFrame:
        rows = []
        for name, model in (self.checks | self.found).items():
            role = "studied" if name in self.found else "cross-check"
            replaced = name in SOURCES and (model is None or model.label != name)
            if replaced:
                note = downloads.how_to_supply(name)
                rows.append([name, name, SOURCES[name].kind, "not run", "", note])
            if model:
                requested = name if replaced else model.label
                rows.append([model.label, requested, model.kind, role, model.revision, ""])
        columns = ["model", "requested", "kind", "status", "revision", "note"]
        frame = pd.DataFrame(rows, columns=columns)
        return frame.sort_values("status", ascending=False, kind="stable", ignore_index=True)

    @property
    def run(self) -> dict[str, Any]:
        """Provenance: the profile, the data's hashes, and what computed the cached tasks."""
        entries = [meta for step in cache.graph(self.steps) if (meta := cache.describe(step.key))]
        libraries = {name: {version(name)} for name in cache.LIBRARIES}
        if entries:
            libraries = {name: {e["libraries"][name] for e in entries} for name in libraries}
        data = {label: split.data for label, split in self.splits.items()}
        return {
            "version": results.VERSION,
            "profile": self.profile.model_dump(),
            "data": {
                role: {"name": d.label, "revision": d.revision, "pairs": len(d.pairs())}
                for role, d in {**data, "corpus": self.corpus}.items()
            },
            "software": {
                "whitebook": __version__,
                "python": platform.python_version(),
                **{name: ", ".join(sorted(found)) for name, found in libraries.items()},
            },
            "hardware": {
                "processor": _processor(),
                "cores": os.cpu_count(),
                "devices": sorted({entry["device"] for entry in entries}),
            },
            "core_hours": round(sum(entry["core_seconds"] for entry in entries) / 3600, 2),
        }


def _giving(steps: list[Task], names: list[str]) -> list[Task]:
    return [step for step in steps if set(names) & set(TABLES[step.function.__name__])]


def _processor() -> str:
    if os.path.exists("/proc/cpuinfo"):
        with open("/proc/cpuinfo") as lines:
            for line in lines:
                if line.startswith("model name"):
                    return f"{line.split(':', 1)[1].strip()} ({platform.machine()})"
    return platform.machine()
