"""Tasks: an expensive step is a pure function, cached under a hash of its inputs and its code.

Tasks take other tasks as arguments, and so form a graph. That one mechanism gives reuse between
chapters, resuming, ``--dry-run`` and the cluster.
"""

import ast
import dataclasses
import hashlib
import json
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np
from filelock import FileLock, Timeout

from whitebook.cache import store as cache
from whitebook.common import PACKAGE, Arrays, log

P = ParamSpec("P")
_nested = [np.zeros(2)]  # wall and processor seconds spent in the tasks that each task called


def fingerprint(patterns: str) -> str:
    """A hash of these modules' code. Comments, docstrings and layout play no part in it."""
    paths = (path for name in patterns.split() for path in sorted(PACKAGE.glob(f"{name}.py")))
    return hashlib.sha256("".join(map(_code, paths)).encode()).hexdigest()


@lru_cache
def _code(path: Path) -> str:
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        documented = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if documented and ast.get_docstring(node):  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return ast.dump(tree)


def _plain(value: Any) -> Any:
    """What identifies an argument that JSON cannot write."""
    if isinstance(value, Task):
        return value.key
    found = ((f, getattr(value, f.name)) for f in dataclasses.fields(value) if f.compare)
    # An option that is empty by default, and not used, is left out; so adding one keeps all keys.
    return {f.name: item for f, item in found if not f.default == "" == item}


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
        inputs = json.dumps([cache.FORMAT, self.version, self.args, self.kwargs], default=_plain)
        return f"{self.function.__name__}-{hashlib.sha256(inputs.encode()).hexdigest()[:20]}"

    @property
    def needs(self) -> list["Task"]:
        return list(_tasks_in([self.args, self.kwargs]))

    @property
    def cached(self) -> bool:
        return bool(cache.describe(self.key))

    def __reduce__(self) -> tuple[Any, ...]:
        """A task travels as its call, so a worker runs its own copy of the code."""
        return _call, (self.function.__module__, self.function.__name__, self.args, self.kwargs)

    @property
    def labels(self) -> list[str]:
        """The models, data and settings among the arguments, or among the first one's."""
        found = self.args[0].labels if self.args and isinstance(self.args[0], Task) else []
        found += [arg if isinstance(arg, str) else getattr(arg, "label", "") for arg in self.args]
        return list(dict.fromkeys(filter(None, found)))

    def __str__(self) -> str:
        return " ".join([self.function.__name__, *self.labels])

    def result(self, wait: bool = True) -> Arrays:
        """The stored result, computed first if need be. Raises Timeout if locked and not wait."""
        if (found := cache.load(self.key)) is not None:
            return found
        (cache.root() / "locks").mkdir(parents=True, exist_ok=True)
        with FileLock(cache.root() / "locks" / self.key, timeout=-1 if wait else 0):
            if (found := cache.load(self.key)) is None:
                self._compute()
                found = cache.load(self.key)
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
        cache.store(
            self.key, arrays, seconds=seconds, core_seconds=core_seconds, device=cache.device_used
        )


def _call(module: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Task:
    return getattr(import_module(module), name)(*args, **kwargs)


def task(version: int | str) -> Callable[[Callable[P, Arrays]], Callable[P, Task]]:
    """Make calls to a function return tasks. ``version`` is the ``fingerprint`` of its code."""

    def decorate(function: Callable[P, Arrays]) -> Callable[P, Task]:
        @wraps(function)
        def plan(*args: P.args, **kwargs: P.kwargs) -> Task:
            return Task(function, version, args, kwargs)

        return plan

    return decorate


def ordered(goals: Iterable[Task]) -> list[Task]:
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
    todo = [step for step in ordered(goals) if not step.cached]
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
