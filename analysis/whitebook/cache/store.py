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
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import platformdirs

from whitebook.common import Array, Arrays, log
from whitebook.files import replacing, sweep

FORMAT = 2
ALWAYS_VERIFIED_BYTES = 64 << 20  # a larger file is read through only if its date has changed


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


def _write(path: Path, array: Array) -> int:
    """Write an array and return its checksum. ``np.save`` would hide why a write failed."""
    value = 0
    with path.open("wb") as file:

        def write(block: bytes) -> None:
            nonlocal value
            value = zlib.crc32(block, value)
            file.write(block)

        np.lib.format.write_array(SimpleNamespace(write=write), array, allow_pickle=False)
    return value


def save(key: str, arrays: Arrays, **notes: Any) -> None:
    """Write an entry, replacing any that has this key."""
    folder = root() / "steps" / key
    with replacing(folder, whole_folder=True) as fresh:
        fresh.mkdir()
        files = {}
        for number, (name, array) in enumerate(arrays.items()):
            path = fresh / f"{number}.npy"
            crc = _write(path, np.asarray(array))
            files[name] = [path.stat().st_size, path.stat().st_mtime_ns, crc]
        meta = {"format": FORMAT, "files": files, **notes}
        (fresh / "meta.json").write_text(json.dumps(meta | {"crc": _meta_crc(meta)}))


def describe(key: str) -> dict[str, Any]:
    """An entry's ``meta.json``; empty if there is no such entry."""
    try:
        meta = dict(json.loads((root() / "steps" / key / "meta.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return {}
    return meta if meta.pop("crc", None) == _meta_crc(meta) else {}


def _meta_crc(meta: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(meta).encode())


def load(key: str) -> Arrays | None:
    """Open an entry read-only, mapping large arrays; None if it is missing or damaged."""
    if not (meta := describe(key)) or meta.get("freed"):
        return None
    arrays = {}
    for number, (name, (size, modified, crc)) in enumerate(meta["files"].items()):
        path = root() / "steps" / key / f"{number}.npy"
        large = size > ALWAYS_VERIFIED_BYTES
        whole = path.exists() and path.stat().st_size == size
        if not whole or not ((large and path.stat().st_mtime_ns == modified) or _crc(path) == crc):
            log.warning("cache entry %s is damaged; computing it again", key)
            return None
        arrays[name] = np.load(path, mmap_mode="r" if large else None)
    return arrays


def holds(key: str) -> bool:
    """Whether there is such an entry, with its arrays."""
    meta = describe(key)
    return bool(meta) and not meta.get("freed")


def size(key: str) -> int:
    """The bytes of an entry's arrays; 0 if there is no such entry."""
    return sum(length for length, _, _ in describe(key).get("files", {}).values())


def free(key: str) -> None:
    """Remove an entry's arrays. Its notes stay, since a run reports what computed its results."""
    if holds(key):
        notes = {name: note for name, note in describe(key).items() if name != "files"}
        save(key, {}, **notes, freed=True)


def discard(key: str) -> None:
    """Remove an entry if it is there."""
    sweep(root() / "steps")
    shutil.rmtree(root() / "steps" / key, ignore_errors=True)


def _entries() -> list[Path]:
    """What the cache wrote. Format 1 kept its entries in ``tasks``."""
    found = [*root().glob("steps/*"), *root().glob("tasks/*")]
    return [entry for entry in found if re.match(r"\.?\w+-[0-9a-f]{20}\b", entry.name)]


def usage() -> dict[str, tuple[int, int]]:
    """The number of entries and their bytes, for each kind of step and for the downloads."""
    kinds = {entry: entry.name.lstrip(".").split("-")[0] for entry in _entries()}
    kinds |= dict.fromkeys(root().glob("downloads/*"), "downloads")
    found: dict[str, tuple[int, int]] = {}
    for entry, kind in sorted(kinds.items()):
        count, size = found.get(kind, (0, 0))
        files = (path for path in [entry, *entry.rglob("*")] if path.is_file())
        found[kind] = (count + 1, size + sum(path.stat().st_size for path in files))
    return found


def clear() -> None:
    """Remove every computed result, and nothing that the cache did not write."""
    for entry in _entries():
        shutil.rmtree(entry)
    for part in ("steps", "downloads"):
        sweep(root() / part)
