"""The cache on disk: named arrays under a key.

An entry is a folder of ``.npy`` files and a ``meta.json``. It appears in one rename, under a
lock, so a killed run leaves no half entry and two runs can share a cache.
"""

import hashlib
import json
import os
import re
import shutil
import zlib
from functools import cache
from importlib.metadata import version as library_version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import platformdirs

from whitebook.common import Array, Arrays, log
from whitebook.data.sources import SOURCES
from whitebook.files import replacing

FORMAT = 1
LIBRARIES = ("numpy", "scipy", "torch", "transformers", "nltk", "wordfreq")
ALWAYS_VERIFIED_BYTES = 64 << 20  # a larger file is read through only if its date has changed

device_used = "cpu"  # set by the models layer, and recorded with each entry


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


def _save(path: Path, array: Array) -> int:
    """Write an array and return its checksum. ``np.save`` would hide why a write failed."""
    value = 0
    with path.open("wb") as file:

        def write(block: bytes) -> None:
            nonlocal value
            value = zlib.crc32(block, value)
            file.write(block)

        np.lib.format.write_array(SimpleNamespace(write=write), array, allow_pickle=False)
    return value


def _sweep(key: str) -> None:
    """Remove what a killed run had half written under this key."""
    for leftover in root().glob(f"tasks/.{key}.partial-*"):
        shutil.rmtree(leftover, ignore_errors=True)


def store(key: str, arrays: Arrays, **notes: Any) -> None:
    """Write an entry, replacing any that has this key."""
    folder = root() / "tasks" / key
    _sweep(key)
    with replacing(folder) as fresh:
        fresh.mkdir()
        files = {}
        for number, (name, array) in enumerate(arrays.items()):
            path = fresh / f"{number}.npy"
            crc = _save(path, np.asarray(array))
            files[name] = [path.stat().st_size, path.stat().st_mtime_ns, crc]
        meta = {"format": FORMAT, "files": files, "libraries": _libraries(), **notes}
        (fresh / "meta.json").write_text(json.dumps(meta | {"crc": _meta_crc(meta)}))


def describe(key: str) -> dict[str, Any]:
    """An entry's ``meta.json``; empty if there is no such entry."""
    try:
        meta = dict(json.loads((root() / "tasks" / key / "meta.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return meta if meta.pop("crc", None) == _meta_crc(meta) else {}


def _meta_crc(meta: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(meta).encode())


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
    _sweep(key)
    shutil.rmtree(root() / "tasks" / key, ignore_errors=True)


def usage() -> dict[str, tuple[int, int]]:
    """The number of entries and their bytes, for each kind of task and for the downloads."""
    found: dict[str, tuple[int, int]] = {}
    for entry in sorted([*root().glob("tasks/*"), *root().glob("downloads/*")]):
        kind = entry.name.lstrip(".").split("-")[0] if entry.parent.name == "tasks" else "downloads"
        count, size = found.get(kind, (0, 0))
        files = (path for path in [entry, *entry.rglob("*")] if path.is_file())
        found[kind] = (count + 1, size + sum(path.stat().st_size for path in files))
    return found


def clear(downloads: bool = False) -> None:
    """Remove every result, and the downloads if asked; nothing that the cache did not write."""
    for entry in root().glob("tasks/*"):
        if re.match(r"\.?\w+-[0-9a-f]{20}\b", entry.name):
            shutil.rmtree(entry)
    for name in {file.name for s in SOURCES.values() for file in s.files} if downloads else []:
        (root() / "downloads" / name).unlink(missing_ok=True)


@cache
def _libraries() -> dict[str, str]:
    return {name: library_version(name) for name in LIBRARIES}
