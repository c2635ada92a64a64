"""What a run records about itself: ``run.json``, and where each table's rows came from."""

import os
import platform
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from whitebook import __version__
from whitebook.cache import origin, store
from whitebook.cache.steps import Step, ordered
from whitebook.study import results
from whitebook.study.materials import Materials

COLUMNS = ["table", "model", "profile", "commit", "device", "finished"]


def describe(materials: Materials, steps: Sequence[Step]) -> dict[str, Any]:
    """The profile, the data's hashes, and what computed the cached steps."""
    entries = _entries(steps)
    libraries = [entry["libraries"] for entry in entries] or [origin.libraries()]
    data = {split.label: split.data for split in (materials.dev, materials.test, materials.curves)}
    data["corpus"] = materials.corpus
    data |= {f"task {number}": task.data for number, task in enumerate(materials.tasks, 1)}
    return {
        "version": results.VERSION,
        "profile": materials.profile.model_dump(),
        "data": {
            role: {"name": each.label, "revision": each.revision, "pairs": len(each.pairs)}
            for role, each in data.items()
        },
        "software": {
            "whitebook": __version__,
            "python": platform.python_version(),
            **{name: _each_once(used[name] for used in libraries) for name in origin.LIBRARIES},
        },
        "hardware": {
            "processor": processor(),
            "cores": os.cpu_count(),
            "devices": sorted({entry["device"] for entry in entries}),
        },
        "core_hours": round(sum(entry["core_seconds"] for entry in entries) / 3600, 2),
    }


def origins(name: str, models: Iterable[str], profile: str, step: Step) -> pd.DataFrame:
    """Rows of ``provenance.csv``, for the models to which a finished step gave rows of a table."""
    own = store.describe(step.key)
    devices = _each_once(entry["device"] for entry in _entries([step]))
    rows = [[name, model, profile, own["commit"], devices, own["finished"]] for model in models]
    return pd.DataFrame(rows, columns=COLUMNS)


def _entries(steps: Sequence[Step]) -> list[dict[str, Any]]:
    return [entry for step in ordered(steps) if (entry := store.describe(step.key))]


def _each_once(values: Iterable[str]) -> str:
    return ", ".join(sorted(set(values)))


def processor() -> str:
    """The processor's name."""
    if os.path.exists("/proc/cpuinfo"):
        with open("/proc/cpuinfo") as lines:
            for line in lines:
                if line.startswith("model name"):
                    return f"{line.split(':', 1)[1].strip()} ({platform.machine()})"
    return platform.machine()
