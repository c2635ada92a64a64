"""From a name or a path to a model or data set whose content is pinned by a hash."""

import difflib
import hashlib
import json
import textwrap
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from whitebook.cache import store as cache
from whitebook.common import Array, InputError, UnreachableError, log
from whitebook.data import downloads, text
from whitebook.data.dataset import Pairs
from whitebook.data.pairs import Columns, read_pairs
from whitebook.data.sources import SOURCES

# No code and no pickles; nor the ONNX and other copies of the same weights.
HUB_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
HUB_SKIPPED = ["onnx/*", "openvino/*", "coreml/*"]


@dataclass(frozen=True)
class Model:
    """A model on this machine. Its place is no part of its identity."""

    label: str
    kind: str
    revision: str
    path: Path = field(compare=False)
    prompt: str = ""  # put before each sentence: the name of one of the model's prompts, or text
    precision: str = ""  # "bf16", or float32 if empty


@dataclass(frozen=True)
class Data:
    """Sentence pairs, how their text is prepared, and how many are used."""

    label: str
    revision: str
    tokenise: bool
    limit: int | None
    origin: str = field(compare=False)
    columns: Columns | None = field(default=None, compare=False)  # these two are in the revision
    encoding: str = field(default="utf-8-sig", compare=False)

    def pairs(self) -> Pairs:
        return _load(self)

    def positions(self) -> Array:
        """Which of the data set's pairs are used: all, or ``limit`` evenly spaced ones."""
        size = len(_load(replace(self, tokenise=False, limit=None)))
        return _spaced(size, self.limit)


@dataclass(frozen=True)
class Remainder:
    """The pairs of ``parts`` that are in none of ``tests``, and so are safe to choose on."""

    parts: tuple[Data, ...]
    tests: tuple[Data, ...]
    limit: int | None = None
    label = "the tuning pairs"

    def pairs(self) -> Pairs:
        return self._pairs

    @cached_property
    def _pairs(self) -> Pairs:
        pairs = Pairs.joined([part.pairs() for part in self.parts])
        tested = {pair for test in self.tests for pair in test.pairs().skeletons()}
        kept = np.flatnonzero([pair not in tested for pair in pairs.skeletons()])
        if len(kept) < 20:
            raise InputError(f"only {len(kept)} pairs of corpus and dev are in no test set")
        return pairs.take(kept[_spaced(len(kept), self.limit)])

    @cached_property
    def separate(self) -> Array:
        """Positions of the distinct sentences that no test set has, even in another pair."""
        tested = {text.skeleton(s) for test in self.tests for s in test.pairs().sentences}
        places = {s: i for i, s in enumerate(self.pairs().sentences)}
        kept = [place for s, place in places.items() if text.skeleton(s) not in tested]
        if len(kept) < 20:
            raise InputError(f"only {len(kept)} sentences of corpus and dev are in no test set")
        return np.array(kept)


def _spaced(size: int, limit: int | None) -> Array:
    return np.linspace(0, size - 1, min(limit or size, size)).round().astype(int)


@lru_cache(maxsize=32)
def _load(data: Data) -> Pairs:
    pairs = read_pairs(data.origin, columns=data.columns, encoding=data.encoding)
    if data.limit is not None:
        pairs = pairs.take(data.positions())
    if data.tokenise:
        first, second = ([text.tokenise(s) for s in side] for side in (pairs.first, pairs.second))
        pairs = replace(pairs, first=first, second=second)
    return pairs


def _combined(paths: list[Path]) -> str:
    return hashlib.sha256("".join(map(cache.digest, paths)).encode()).hexdigest()


def find_data(
    name: str,
    tokenise: bool,
    limit: int | None = None,
    download: bool = True,
    columns: Columns | None = None,
    encoding: str = "utf-8-sig",
) -> Data:
    """Pin a registered data set or a pairs file."""
    source = SOURCES.get(name)
    if source is None or source.kind != "pairs":
        pairs, path = read_pairs(name, columns=columns, encoding=encoding), Path(name).absolute()
        # Hashing what was read, not the bytes, covers the columns and the encoding too.
        content = json.dumps([pairs.sentences, pairs.scores.tolist(), pairs.subsets, pairs.skipped])
        revision = hashlib.sha256(content.encode()).hexdigest()
        return Data(path.name, revision, tokenise, limit, str(path), columns, encoding)
    if download:
        downloads.fetch(name)
    revision = hashlib.sha256("".join(f.checksum for f in source.files).encode()).hexdigest()
    return Data(name, revision, tokenise and not source.tokenised, limit, name)


def is_local(name: str) -> bool:
    """Whether a model or data set can be used without a download."""
    source = SOURCES.get(name)
    if source and source.files:
        return all(downloads.local_file(name, file) for file in source.files)
    return Path(name).exists() or _hub_folder(name, download=False) is not None


def find_model(name: str, download: bool = True, prompt: str = "", precision: str = "") -> Model:
    """Pin a registered model, a Hugging Face name or folder, or a word-vector file.

    Without ``download``, a model that is not here gets a placeholder, good only for planning.
    """
    model = _pin(name, download)
    if model.kind != "static":
        return replace(model, prompt=prompt, precision=precision.removeprefix("float32"))
    if prompt:
        raise InputError(f"{model.label} is a table of word vectors, which takes no prompt")
    return model


def _pin(name: str, download: bool) -> Model:
    name = next((key for key, s in SOURCES.items() if name and s.repository == name), name)
    source = SOURCES.get(name)
    if source and source.kind == "pairs":
        raise InputError(f"{name} is a data set, not a model")
    if not download and not is_local(name):
        return Model(name, source.kind if source else "contextual", "not downloaded", Path())
    if source and source.kind == "static":
        (path,) = downloads.fetch(name)
        return Model(name, "static", cache.digest(path), path)
    path = Path(name).expanduser().absolute()
    if source is None and path.is_file():
        label = f"{path.name} (file)" if path.name in SOURCES else path.name
        return Model(label, "static", cache.digest(path), path)
    folder = path if source is None and path.is_dir() else _hub_folder(name, download=True)
    assert folder is not None
    if not (folder / "config.json").exists() or not any(folder.glob("*.safetensors")):
        raise InputError(
            f"{name} needs config.json and .safetensors weights. Weights in other formats are "
            "pickles, which are never loaded; save the model again with save_pretrained"
        )
    if folder.parent.name == "snapshots":
        return Model(name if folder != path else folder.name, "contextual", folder.name, folder)
    files = sorted(file for pattern in HUB_FILES for file in folder.rglob(pattern))
    return Model(name if source else folder.resolve().name, "contextual", _combined(files), folder)


def _hub_folder(name: str, download: bool) -> Path | None:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    source = SOURCES.get(name)
    repository, revision = (source.repository, source.revision) if source else (name, None)
    if source and (folder := downloads.supplied(repository.split("/")[1])):
        return folder

    def snapshot(local: bool) -> Path:
        return Path(
            snapshot_download(
                repository,
                revision=revision,
                allow_patterns=HUB_FILES,
                ignore_patterns=HUB_SKIPPED,
                local_files_only=local,
            )
        )

    near = difflib.get_close_matches(name, SOURCES, 1, cutoff=0.75)
    hint = f"did you mean {near[0]}?" if near else "see `whitebook data list`"
    unknown = f"{name} is not a file, a folder, a registered model ({hint})"
    try:
        folder = snapshot(local=True)
        if any(folder.glob("*.safetensors")):
            return folder
    except HFValidationError as error:
        raise InputError(f"{unknown} or a Hugging Face name") from error
    except FileNotFoundError:
        pass
    if not download:
        return None
    if Path(name).suffix.lower() in {".txt", ".vec", ".bin", ".gz", ".bz2", ".xz", ".zip", ".npy"}:
        raise InputError(f"{name}: no such file")
    try:
        if not downloads.offline():
            log.info("downloading %s", repository)
        return snapshot(local=downloads.offline())
    except Exception as error:  # the hub's errors share no base but this
        # A refusal is reported as a connection error, with the real answer as its cause.
        cause = textwrap.shorten(str(error.__cause__ or error), 200)
        cause = "HF_HUB_OFFLINE is set" if downloads.offline() else cause
        if source is None:
            raise InputError(f"{unknown}, or a model that huggingface.co gave ({cause})") from error
        raise UnreachableError(
            f"{name}: could not download {repository} from huggingface.co ({cause}). "
            f"{downloads.how_to_supply(name)}"
        ) from error
