"""Finding a transformer's folder: in ``WHITEBOOK_DATA``, in Hugging Face's cache, or on its hub."""

import difflib
import textwrap
from pathlib import Path

from whitebook.common import InputError, UnreachableError, log
from whitebook.data import downloads
from whitebook.data.sources import SOURCES

# No code and no pickles; nor the ONNX and other copies of the same weights.
HUB_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
HUB_SKIPPED = ["onnx/*", "openvino/*", "coreml/*"]


def hub_folder(name: str, download: bool) -> Path | None:
    """A model's files; None if they are not here, and may not be downloaded."""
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
