"""What a run records about itself in ``run.json``."""

import os
import platform
from importlib.metadata import version
from typing import Any

from whitebook import __version__
from whitebook.cache import graph
from whitebook.cache import store as cache
from whitebook.cache.graph import Task
from whitebook.data.catalogue import Data
from whitebook.study import results
from whitebook.study.profile import Profile


def describe(profile: Profile, data: dict[str, Data], steps: list[Task]) -> dict[str, Any]:
    """The profile, the data's hashes, and what computed the cached tasks."""
    entries = [meta for step in graph.ordered(steps) if (meta := cache.describe(step.key))]
    libraries = {name: {version(name)} for name in cache.LIBRARIES}
    if entries:
        libraries = {name: {e["libraries"][name] for e in entries} for name in libraries}
    return {
        "version": results.VERSION,
        "profile": profile.model_dump(),
        "data": {
            role: {"name": d.label, "revision": d.revision, "pairs": len(d.pairs())}
            for role, d in data.items()
        },
        "software": {
            "whitebook": __version__,
            "python": platform.python_version(),
            **{name: ", ".join(sorted(found)) for name, found in libraries.items()},
        },
        "hardware": {
            "processor": processor(),
            "cores": os.cpu_count(),
            "devices": sorted({entry["device"] for entry in entries}),
        },
        "core_hours": round(sum(entry["core_seconds"] for entry in entries) / 3600, 2),
    }


def processor() -> str:
    """The processor's name."""
    if os.path.exists("/proc/cpuinfo"):
        with open("/proc/cpuinfo") as lines:
            for line in lines:
                if line.startswith("model name"):
                    return f"{line.split(':', 1)[1].strip()} ({platform.machine()})"
    return platform.machine()
