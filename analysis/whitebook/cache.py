"""The task cache: an expensive step is a pure function, stored under a hash of all its inputs.

An entry is a folder of ``.npy`` files and a ``meta.json``. It appears in one rename, under a
lock, so a killed run leaves no half entry and two runs can share a cache.
"""

import dataclasses
import hashlib
import json
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, wraps
from importlib.metadata import version as library_version
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
import platformdirs
from filelock import FileLock, Timeout

from whitebook.common import Arrays, log, replacing

P = ParamSpec("P")
FORMAT = 1
LIBRARIES = ("numpy", "scipy", "torch", "transformers", "nltk", "wordfreq")
ALWAYS_VERIFIED_BYTES = 64 << 20  # a larger file is read through only if its date has changed

device_used = "cpu"  # set by the models layer, and recorded with each entry
_nested = [np.zeros(2)]  # wall and processor seconds spent in the tasks that each task called


def root() -> Path:
    """The cache folder: ``WHITEBOOK_CACHE``, or the platform's usual place."""
    folder = os.environ.get("WHITEBOOK_CACHE") or platformdirs.user_cache_dir("whitebook")
    return Path(folder).expanduser().absolute()


def digest(path: Path, algorithm: str = "sha256") -> str:
    """Hash a file. A large file's hash is remembered until the file changes."""
    stat = path.stat()
    stamp = repr((path.resolve(), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, algorithm))
    memo = root() / "digests" / hashlib.sha256(stamp.encode()).hexdigest()
    if memo.exists():
        return memo.read_text()
    with path.open("rb") as file:
        found = hashlib.file_digest(file, algorithm).hexdigest()
    if stat.st_size > ALWAYS_VERIFIED_BYTES:
        with replacing(memo) as fresh:
            fresh.write_text(found)
    return found


def _crc(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            value = zlib.crc32(block, value)
    return value


def store(key: str, arrays: Arrays, **notes: Any) -> None:
    """Write an entry, replacing any that has this key."""
    folder = root() / "tasks" / key
    for leftover in folder.parent.glob(f".{key}.partial-*"):  # from a killed run
        shutil.rmtree(leftover, ignore_errors=True)
    with replacing(folder) as fresh:
        fresh.mkdir()
        files = {}
        for number, (name, array) in enumerate(arrays.items()):
            path = fresh / f"{number}.npy"
            np.save(path, array, allow_pickle=False)
            files[name] = [path.stat().st_size, path.stat().st_mtime_ns, _crc(path)]
        meta = {"format": FORMAT, "files": files, "libraries": _libraries(), **notes}
        (fresh / "meta.json").write_text(json.dumps(meta))


def describe(key: str) -> dict[str, Any]:
    """An entry's ``meta.json``; empty if there is no such entry."""
    try:
        return dict(json.loads((root() / "tasks" / key / "meta.json").read_text()))
    except (FileNotFoundError, ValueError):
        return {}


def load(key: str) -> Arrays | None:
    """Open an entry read-only, mapping large arrays; None if it is missing or damaged."""
    if not (meta := describe(key)):
        return None
    arrays = {}
    for number, (name, (size, modified, crc)) in enumerate(meta["files"].items()):
        path = root() / "tasks" / key / f"{number}.npy"
        large = size > ALWAYS_VERIFIED_BYTES
        whole = path.exists() and path.stat().st_size == size
        if not whole or not ((large and path.stat().st_mtime_ns == modified) or _crc(path) == crc):
            log.warning("cache entry %s is damaged; computing it again", key)
            return None
        arrays[name] = np.load(path, mmap_mode="r" if large else None)
    return arrays


def discard(key: str) -> None:
    """Remove an entry if it is there."""
    shutil.rmtree(root() / "tasks" / key, ignore_errors=True)


@cache
def _libraries() -> dict[str, str]:
    return {name: library_version(name) for name in LIBRARIES}


def _plain(value: Any) -> Any:
    """What identifies an argument that JSON cannot write."""
    if isinstance(value, Task):
        return value.key
    return {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.compare}


def _tasks_in(value: Any) -> Iterator["Task"]:
    if isinstance(value, Task):
        yield value
    elif isinstance(value, dict):
        yield from _tasks_in(list(value.values()))
    elif dataclasses.is_dataclass(value):
        yield from _tasks_in(_plain(value))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tasks_in(item)


@dataclasses.dataclass(frozen=True, eq=False)
class Task:
    """A call not yet made. Arguments are JSON values, dataclasses, or other tasks."""

    function: Callable[..., Arrays]
    version: int | str
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @cached_property
    def key(self) -> str:
        inputs = json.dumps([FORMAT, self.version, self.args, self.kwargs], default=_plain)
        return f"{self.function.__name__}-{hashlib.sha256(inputs.encode()).hexdigest()[:20]}"

    @property
    def needs(self) -> list["Task"]:
        return list(_tasks_in([self.args, self.kwargs]))

    @property
    def cached(self) -> bool:
        return bool(describe(self.key))

    def __str__(self) -> str:
        labels = (getattr(arg, "label", None) for arg in self.args)
        return " ".join([self.function.__name__, *filter(None, labels)])

    def result(self, wait: bool = True) -> Arrays:
        """The stored result, computed first if need be. Raises Timeout if locked and not wait."""
        if (found := load(self.key)) is not None:
            return found
        (root() / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(root() / "locks" / self.key, timeout=-1 if wait else 0):
            if (found := load(self.key)) is None:
                self._compute()
                found = load(self.key)
        assert found is not None
        return found

    def _compute(self) -> None:
        log.info("%s", self)
        start = np.array([time.perf_counter(), time.process_time()])
        _nested.append(np.zeros(2))
        try:
            arrays = self.function(*self.args, **self.kwargs)
        finally:
            nested = _nested.pop()
        spent = np.array([time.perf_counter(), time.process_time()]) - start
        _nested[-1] += spent
        seconds, core_seconds = (spent - nested).round(1)
        store(self.key, arrays, seconds=seconds, core_seconds=core_seconds, device=device_used)


def task(version: int | str) -> Callable[[Callable[P, Arrays]], Callable[P, Task]]:
    """Make calls to a function return tasks. Raise ``version`` whenever its results change."""

    def decorate(function: Callable[P, Arrays]) -> Callable[P, Task]:
        @wraps(function)
        def plan(*args: P.args, **kwargs: P.kwargs) -> Task:
            return Task(function, version, args, kwargs)

        return plan

    return decorate


def graph(goals: Iterable[Task]) -> list[Task]:
    """Every task behind ``goals``, once, each after those it needs."""
    order: dict[str, Task] = {}

    def visit(step: Task) -> None:
        if step.key not in order:
            for need in step.needs:
                visit(need)
            order[step.key] = step

    for goal in goals:
        visit(goal)
    return list(order.values())


def compute(goals: Iterable[Task]) -> None:
    """Fill the cache. A task that another run is busy with is passed over, so runs share work."""
    todo = [step for step in graph(goals) if not step.cached]
    while todo:
        for step in todo:
            try:
                if all(need.cached for need in step.needs):
                    step.result(wait=False)
                    break
            except Timeout:
                continue
        else:
            todo[0].result()
        todo = [step for step in todo if not step.cached]
