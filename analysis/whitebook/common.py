"""Shared by every layer: array types, errors, the log, resources, progress and safe writing."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numpy.typing as npt
from tqdm import tqdm

Array = npt.NDArray[Any]
Arrays = dict[str, Array]
T = TypeVar("T")

log = logging.getLogger("whitebook")

# Notebooks, profiles and pages: inside an installed package, or at the top of a checkout.
PACKAGE = Path(__file__).parent
RESOURCES = PACKAGE / "resources" if (PACKAGE / "resources").is_dir() else PACKAGE.parents[1]


class InputError(ValueError):
    """The user can mend this. The command prints the message and exits with 2."""


class UnreachableError(InputError):
    """A download failed, so a stand-in may take the source's place."""


class BuildError(RuntimeError):
    """A chapter or the book failed to build. The command exits with 1."""


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Show a bar on stderr once a loop has run for two seconds; sparingly in a log file."""
    interval = 0.2 if sys.stderr.isatty() else 20
    return tqdm(items, label, total, leave=False, delay=2, mininterval=interval, maxinterval=60)


def protect(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Refuse to replace a file or folder that is an input, holds one, or is part of one."""
    given = [path for name in inputs if name and (path := Path(name).expanduser()).exists()]
    for out in filter(Path.exists, outputs):
        for path in given:
            a, b = out.resolve(), path.resolve()
            if out.samefile(path) or a.is_relative_to(b) or b.is_relative_to(a):
                raise InputError(f"{path} is an input, and is never overwritten; write elsewhere")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at. It replaces ``target`` only on success."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.partial-", dir=target.parent))
    try:
        fresh = scratch / target.name
        yield fresh
        if fresh.is_dir() and target.is_dir():
            target.rename(scratch / f"{target.name}.old")
        os.replace(fresh, target)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
