"""Writing files so that nothing of the user's is lost."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from whitebook.common import InputError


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
