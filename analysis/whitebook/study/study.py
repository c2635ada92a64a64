"""From a profile to the task graph: what is computed, from what."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from whitebook.cache.graph import Task
from whitebook.common import InputError, UnreachableError, log
from whitebook.data import downloads, text
from whitebook.data.catalogue import Data, Model, Remainder, find_data, find_model, is_local
from whitebook.data.sources import SOURCES
from whitebook.models import steps as tasks
from whitebook.rfd import trials as rfd
from whitebook.rfd.game import Setting
from whitebook.study import fitting, leads, provenance
from whitebook.study.chapters import anisotropy as geometry
from whitebook.study.chapters import frequency as curves
from whitebook.study.chapters import instead as comparison
from whitebook.study.chapters import removes as removal
from whitebook.study.chapters import rfd as training
from whitebook.study.chapters import sts as scoring
from whitebook.study.chapters import verdicts as claims
from whitebook.study.profile import Profile, Search
from whitebook.study.tables import TABLES, Bootstrap, Predictions, Run, Split, gather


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
        scored = [self._data(name, profile.max_pairs) for name in profile.tasks or [profile.test]]
        self.tasks = [Split(data.label, data, self.bootstrap, (dev,)) for data in scored]
        tests = (replace(data, limit=None) for data in (*scored, self.splits["test"].data))
        self.tuning = Remainder((self.corpus, dev), tuple(tests), profile.tuning_pairs)

        self.compared = [*(profile.compared or profile.models), *filter(None, [profile.trained])]
        self.explained = profile.explained or [*profile.models, *profile.cross_checks]
        names = dict.fromkeys(
            [*profile.models, *profile.cross_checks, *self.explained, *self.compared]
        )
        self.found = {name: self._model(name) for name in names}
        self.steps = [*self._plan(), *self._compare()]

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
            return find_model(planned, False, precision=self.profile.precision)
        for candidate in filter(None, [name, stand_in]):
            try:
                model = find_model(candidate, precision=self.profile.precision)
            except UnreachableError as error:
                log.warning("%s", error)
            else:
                if candidate != name:
                    log.warning("%s stands in for %s, under its own name", candidate, name)
                return model
        log.warning("%s is not run", name)
        return None

    def _distinct(self, names: list[str]) -> dict[Model, str]:
        """Each model that could be had, once, with the first name that led to it."""
        models: dict[Model, str] = {}
        for name in names:
            if model := self.found[name]:
                models.setdefault(model, name)
        return models

    def _tokens(self, model: Model, data: Data | Remainder) -> Task:
        return tasks.read_tokens(model, data, data == self.splits["test"].data)

    def _plan(self) -> list[Task]:
        profile, dev, test = self.profile, self.splits["dev"], self.splits["test"]
        models, every = self._distinct(profile.models), self._distinct(list(self.found))
        if not models:
            raise InputError("none of the profile's models could be had; see the messages above")
        if len({model.label for model in every}) < len(every):
            raise InputError("two different models have the same file or folder name; rename one")

        ranker = next((model for model in models if model.kind == "static"), None)
        ranking = curves.rank_pairs(ranker, self.splits["curves"].data)
        steps = [scoring.baselines(dev), scoring.baselines(test)]
        steps.append(curves.composition(ranking, self.splits["curves"]))
        predictions: list[Predictions] = []
        judged, refitted, explained = [], [], self._distinct(self.explained)
        if not explained.keys() & models.keys():
            explained |= dict([next(iter(models.items()))])  # the fits need one that had RFD
        for model, name in models.items():
            search = profile.search(name, model.kind)
            corpus = replace(self.corpus, limit=search.corpus_pairs)
            bench = rfd.Bench.of(model, corpus, dev.data, search.mixed_precision)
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
            leading = [r for r in runs if r.recipe == search.recipes[0] and not r.variant.control]
            if model in explained:
                others, scored = (self._tokens(model, data) for data in (self.tuning, test.data))
                searched = leading[0].task.args[2]
                after = fitting.fit_after_rfd(bench, searched, self.tuning, test.data)
                refitted.append((others, scored, after))
                steps.append(fitting.sweep(bench.before, dev, scored, test))
            if search.curves:
                predictions.append(self._predictions(model, self.splits["curves"], leading))
                steps.append(curves.curves(predictions[-1], ranking))
            role = model.label if model.label in claims.PAPER_MODELS else name
            judged.append((model.label, role, model.kind, search.curves))
        for model in self._distinct(profile.cross_checks):
            if model not in models:
                steps.append(scoring.scores(self._predictions(model, test)))
        for model in explained:
            tokens, ranks = self._tokens(model, test.data), tasks.rank_words(model, self.corpus)
            steps += [removal.parts(tokens, test), removal.erasure(tokens, ranks, test)]
            steps += [removal.close_up(tokens, test), fitting.weighting(tokens, test)]
        steps.append(fitting.fits(self.tuning, test, refitted))
        static = [model.label for model in every if model.kind == "static"]
        evidence = _giving(steps, ["gains", "frequency", "chosen", "trends"])
        return [
            *steps,
            scoring.predictions(predictions),
            claims.verdicts(judged, evidence),
            leads.hypotheses(_giving(steps, ["gains", "contrasts"])),
            leads.leads(static, _giving(steps, ["fits", "parts", "weighting", "overshoot"])),
        ]

    def _compare(self) -> list[Task]:
        """Every method, on each of the compared models."""
        steps, test = [], self.splits["test"]
        words = [Split(n, self._data(n), self.bootstrap) for n in self.profile.word_tasks]
        for model, name in self._distinct(self.compared).items():
            corpus = self._tokens(model, self.tuning)
            with_rfd = model.kind == "static" or name in self.profile.compared_rfd
            tried = [
                (split, comparison.plan_methods(self._tokens(model, split.data), corpus, with_rfd))
                for split in self.tasks
            ]
            steps.append(comparison.comparison(model.label, tried))
            steps.append(comparison.sample_sizes(self._tokens(model, test.data), corpus, test))
            pairs = [(split, self._tokens(model, split.data)) for split in words]
            steps.append(comparison.word_similarity(model.label, pairs, corpus))
        return steps

    @staticmethod
    def _predictions(model: Model, split: Split, runs: list[Run] | None = None) -> Predictions:
        return Predictions(model.label, split, tasks.encode(model, split.data), runs or [])

    def _rfd(self, bench: rfd.Bench, search: Search) -> tuple[list[Task], list[Run]]:
        """Every trial of the search, and the runs at each recipe's chosen setting."""
        profile, epochs = self.profile, tuple(sorted(search.epochs))
        shared = (profile.batch, profile.popular_percent, "bf16" * search.mixed_precision)

        def grid(recipe: str, lambdas: list[float]) -> list[Task]:
            base = Setting(recipe, 0, 0, profile.seed, False, *shared)
            settings = (
                replace(base, strength=s, rate=r) for s, r in product(lambdas, search.rates)
            )
            return [rfd.try_setting(bench, setting, epochs) for setting in settings]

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
                variant = rfd.Variant(control, profile.seed + number)
                runs.append(Run(recipe, variant, rfd.score_chosen(bench, variant, searched, tests)))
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
        for name, model in self.found.items():
            role = "cross-check" if name in self.profile.cross_checks else "compared"
            role = "studied" if name in self.profile.models else role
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
        """The contents of ``run.json``."""
        data = {label: split.data for label, split in self.splits.items()}
        data |= {"corpus": self.corpus} | {f"task {n}": t.data for n, t in enumerate(self.tasks, 1)}
        return provenance.describe(self.profile, data, self.steps)


def _giving(steps: list[Task], names: list[str]) -> list[Task]:
    return [step for step in steps if set(names) & set(TABLES[step.function.__name__])]
