"""The result tables of a profile, each computed when it is first asked for."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from whitebook.cache.steps import Step
from whitebook.common import Arrays, InputError
from whitebook.study import contents, provenance, samples
from whitebook.study.materials import Materials
from whitebook.study.profile import Profile
from whitebook.study.tables import TableStep, gather, giving


class Study:
    """A profile's tables, as ``study["scores"]``. Without ``download`` they can only be listed."""

    def __init__(self, profile: Profile, download: bool = True) -> None:
        self.profile = profile
        self.materials = Materials(profile, download)
        self._plans: dict[str, list[TableStep]] = {}

    def plan(self, chapter: str) -> list[TableStep]:
        """The steps of a chapter's own tables."""
        if chapter not in self._plans:
            module = contents.planner(chapter)
            self._plans[chapter] = getattr(module, "plan", lambda _: [])(self.materials)
        return self._plans[chapter]

    @property
    def steps(self) -> list[TableStep]:
        """The steps of every table."""
        return [step for chapter in contents.chapters() for step in self.plan(chapter)]

    @property
    def names(self) -> list[str]:
        """The tables that this profile gives."""
        owners = {"models": "the study"}
        for chapter in contents.chapters():
            for name in _given_by(self.plan(chapter)):
                if owners.setdefault(name, chapter) != chapter:
                    raise InputError(f"{owners[name]} and {chapter} both give a table named {name}")
        return list(owners)

    def needed_by(self, chapters: Iterable[str]) -> list[str]:
        """The tables and samples that these chapters give or read."""
        wanted = {"models"}
        for chapter in chapters:
            wanted.update(_given_by(self.plan(chapter)))
            wanted.update(getattr(contents.planner(chapter), "READS", ()))
        return [name for name in (*self.names, *samples.NAMES) if name in wanted]

    def goals(self, names: Iterable[str]) -> list[Step]:
        """The steps that give these tables and samples."""
        goals: list[Step] = []
        for name in names:
            goals += samples.plan(self.materials, name) if name in samples.NAMES else self.of(name)
        return list(dict.fromkeys(goals))

    def of(self, name: str) -> list[TableStep]:
        """The steps that give rows of a table. Later chapters are not planned."""
        found = (giving(self.plan(chapter), name) for chapter in contents.chapters())
        return [] if name == "models" else next(filter(None, found), [])

    def __contains__(self, name: str) -> bool:
        return name == "models" or bool(self.of(name))

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise InputError(f"there is no table {name}; there are {', '.join(self.names)}")
        return self.materials.models_table() if name == "models" else gather(self.of(name), name)

    def sample(self, name: str) -> Arrays:
        """The arrays of one of ``samples.NAMES``; none, if no model gives such a sample."""
        return next((step.result() for step in samples.plan(self.materials, name)), {})

    @property
    def run(self) -> dict[str, Any]:
        """The contents of ``run.json``, for the chapters that have been planned."""
        planned = [step for steps in self._plans.values() for step in steps]
        return provenance.describe(self.materials, planned)


def _given_by(steps: list[TableStep]) -> Iterator[str]:
    return (name for step in steps for name in step.tables)
