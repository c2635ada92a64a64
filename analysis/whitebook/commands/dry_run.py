"""``whitebook run --dry-run``: what a run would download, and what it would compute."""

from collections.abc import Iterator

from whitebook.cache.steps import ordered
from whitebook.data.sources import SOURCES
from whitebook.models.catalogue import is_local
from whitebook.study.study import Study


def plan(study: Study, chapters: list[str]) -> Iterator[str]:
    """The lines of ``--dry-run``: what would be downloaded, and what computed."""
    profile = study.profile
    for name in profile.sources:
        if not is_local(name):
            size = f" ({SOURCES[name].download_bytes / 1e6:,.1f} MB)" if name in SOURCES else ""
            stand_in = profile.stand_ins.get(name)
            yield f"download  {name}{size}" + (f", or else use {stand_in}" if stand_in else "")
    steps = ordered(study.goals(study.needed_by(chapters)))
    for step in steps:
        yield f"{'cached' if step.cached else 'compute':8}  {step}"
    yield f"{len(steps)} steps, {sum(step.cached for step in steps)} cached"
