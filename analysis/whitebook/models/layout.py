"""What a model's folder must hold. Nothing here loads the model, so it is quick to ask."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from whitebook.common import InputError

VOCABULARIES = ["tokenizer.json", "tekken.json", "*vocab*", "*.model", "*.spm", "*.tiktoken"]
READ_BYTES = ("ByT5", "Canine", "Perceiver")  # tokenizers that need no vocabulary
NETWORKS = {"Transformer", "CLIPModel", "MLMTransformer"}  # modules that transformers loads
WITH_WEIGHTS = {"Dense", "LayerNorm", "StaticEmbedding", "WeightedLayerPooling", "WordEmbeddings"}


@dataclass(frozen=True)
class Part:
    """One module of a sentence-transformers model."""

    type: str  # its class, with the package
    folder: Path
    place: str  # its name among the loaded model's submodules

    @property
    def kind(self) -> str:
        return self.type.rpartition(".")[2]


def is_pipeline(folder: Path) -> bool:
    """Whether this is a sentence-transformers model."""
    return (folder / "modules.json").exists()


def settings(path: Path) -> Any:
    """A JSON file's content; empty if there is no such file."""
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}") from error


def parts(folder: Path) -> list[Part]:
    """The modules of a sentence-transformers model, those inside a router included."""
    try:
        listed = settings(folder / "modules.json")
        found = [Part(entry["type"], folder / entry["path"], entry["name"]) for entry in listed]
        return [each for part in found for each in _with_routes(part)]
    except (KeyError, TypeError) as error:
        raise InputError(f"the list of modules in {folder} is damaged: {error!r}") from error


def _with_routes(part: Part) -> list[Part]:
    found = [part]
    if part.kind in ("Router", "Asym"):  # the second is its older name
        config = settings(part.folder / "router_config.json")
        config = config or settings(part.folder / "config.json")
        if "structure" not in config:
            raise InputError(f"{part.folder / 'router_config.json'} is missing")
        for route, names in config["structure"].items():
            for number, name in enumerate(names):
                place = f"{part.place}.sub_modules.{route}.{number}"
                found += _with_routes(Part(config["types"][name], part.folder / name, place))
    return found


def uses_chat_template(folder: Path) -> bool:
    """Whether this folder's transformer module writes each text as a chat message."""
    return "message" in settings(folder / "sentence_bert_config.json").get("modality_config", {})


def check_folder(folder: Path) -> None:
    """Refuse a model that lacks a file, or that would run code or a pickle.

    The libraries put a default in place of much that is missing, and say nothing.
    """
    if not is_pipeline(folder):
        _check_network(folder)
        return
    if not (modules := parts(folder)):
        raise InputError(f"{folder / 'modules.json'} lists no module")
    for part in modules:
        _check_part(part)


def _check_part(part: Part) -> None:
    folder = part.folder
    if not part.type.startswith("sentence_transformers."):
        raise InputError(f"the module {part.type} in {folder} is remote code, which is never run")
    if part.kind in NETWORKS:
        _check_network(folder)
        _check_chat_template(folder)
        return
    if part.kind in WITH_WEIGHTS or (folder / "pytorch_model.bin").exists():
        _check_weights(folder)
    if part.kind == "StaticEmbedding":
        _check_tokenizer(folder)
    elif part.kind != "Normalize" and not any(folder.glob("*config.json")):
        raise InputError(f"{folder / 'config.json'} is missing, which sets up {part.kind}")
    if part.kind == "Dense":
        activation = settings(folder / "config.json").get("activation_function", "torch.")
        if not activation.startswith("torch."):
            raise InputError(f"{activation} in {folder} is remote code, which is never run")


def _check_network(folder: Path) -> None:
    if not (folder / "config.json").exists():
        raise InputError(f"{folder} needs config.json and .safetensors weights, and has no config")
    _check_weights(folder)
    _check_tokenizer(folder)


def _check_weights(folder: Path) -> None:
    if (folder / "model.safetensors").exists():
        return
    shards = set(settings(folder / "model.safetensors.index.json").get("weight_map", {}).values())
    if not shards:
        raise InputError(
            f"{folder} has no model.safetensors, nor an index of its shards. Weights in another "
            "format are a pickle, which is never loaded; save the model again with save_pretrained"
        )
    if absent := sorted(name for name in shards if not (folder / name).exists()):
        raise InputError(f"shards of the weights are missing from {folder}: {', '.join(absent)}")


def _check_tokenizer(folder: Path) -> None:
    named = settings(folder / "tokenizer_config.json").get("tokenizer_class") or ""
    has_vocabulary = any(any(folder.glob(pattern)) for pattern in VOCABULARIES)
    if not has_vocabulary and not named.startswith(READ_BYTES):
        raise InputError(
            f"the tokenizer is missing from {folder}: it has no tokenizer.json or vocabulary. "
            "Save it there with tokenizer.save_pretrained"
        )


def _check_chat_template(folder: Path) -> None:
    in_file = any(folder.glob("chat_template.*"))
    in_config = "chat_template" in settings(folder / "tokenizer_config.json")
    if uses_chat_template(folder) and not (in_file or in_config):
        raise InputError(f"{folder / 'chat_template.jinja'} is missing, and the model uses it")
