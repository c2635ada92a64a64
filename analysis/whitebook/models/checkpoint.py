"""Loading a transformer from its folder, with every weight that it uses or not at all."""

import inspect
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers

from whitebook.common import InputError, log
from whitebook.models.devices import out_of_memory

USUAL_LIMIT = 512  # tokens, for a model that states no limit
NO_LIMIT = 10**6  # a tokenizer that has no limit states one far above this
# Weights of the wrong shape are let through, so that ``check_weights`` can name them.
LOADING = {"use_safetensors": True, "dtype": torch.float32, "ignore_mismatched_sizes": True}


@dataclass(frozen=True)
class Checkpoint:
    """A transformer in memory."""

    folder: Path
    tokenizer: Any
    whole: Any  # the model as it is saved
    network: Any  # the part of it that we run: the encoder, if there is a decoder too
    max_tokens: int
    absent: frozenset[str] = frozenset()  # unused weights that the folder lacks, so are random

    def save(self, folder: Path) -> None:
        """Write the weights as they now are, and the tokenizer."""
        weights = self.whole.state_dict()
        kept = {name: value for name, value in weights.items() if name not in self.absent}
        self.whole.save_pretrained(folder, state_dict=kept)
        self.tokenizer.save_pretrained(folder)


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Turn whatever a library raises about a user's model into one message."""
    transformers.logging.set_verbosity_error()  # ``check_weights`` stands in for its load report
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # tokenizers raises this bare
        if isinstance(error, RuntimeError) and out_of_memory(error):
            raise
        cause = textwrap.shorten(str(error), 400) or type(error).__name__
        raise InputError(f"{failure}: {cause}") from error


def load_checkpoint(folder: Path) -> Checkpoint:
    """A plain Hugging Face model."""
    with explaining(f"cannot load the model in {folder}"):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        whole, report = _model_class(config).from_pretrained(
            folder, trust_remote_code=False, output_loading_info=True, **LOADING
        )
    network = whole.get_encoder() if has_decoder(whole) else whole
    check_weights(folder, whole, report, used=weights_in_use(network))
    check_tokenizer(folder, tokenizer)
    if "AutoModel" in getattr(config, "auto_map", {}):
        log.warning(
            "warning: the code in %s is never run; using transformers' own %s",
            folder,
            type(whole).__name__,
        )
    max_tokens = min(tokenizer.model_max_length, positions(network) or USUAL_LIMIT)
    absent = frozenset(report["missing_keys"])
    return Checkpoint(folder, tokenizer, whole, network, max_tokens, absent)


def _model_class(config: Any) -> Any:
    """For the encoder of a T5 that was saved alone, ``AutoModel`` would make up a decoder."""
    saved_as = (config.architectures or [""])[0]
    if saved_as.endswith("EncoderModel") and hasattr(transformers, saved_as):
        return getattr(transformers, saved_as)
    return transformers.AutoModel


def has_decoder(model: Any) -> bool:
    """Whether the model is an encoder with a decoder after it, as T5 and BART are."""
    return "decoder_input_ids" in inspect.signature(model.forward).parameters


def first_position(network: Any) -> int:
    """RoBERTa's positions start after its padding id, and most models' at zero."""
    padding_id = getattr(getattr(network, "embeddings", None), "padding_idx", None)
    return 0 if padding_id is None else int(padding_id) + 1


def positions(network: Any) -> int:
    """How many tokens the model has positions for; zero if it does not say."""
    stated = getattr(network.config, "max_position_embeddings", None) or 0
    return max(stated - first_position(network), 0)


def weights_in_use(network: Any, with_pooler: bool = False) -> list[torch.Tensor]:
    """What decides the hidden states. Many checkpoints lack the pooler, which comes after them."""
    weights = network.state_dict(keep_vars=True)
    return [v for name, v in weights.items() if with_pooler or not name.startswith("pooler.")]


def check_weights(
    folder: Path, model: Any, report: dict[str, Any], used: list[torch.Tensor]
) -> None:
    """Refuse a model if transformers' ``report`` says that it filled in ``used`` at random."""
    used_ids = set(map(id, used))
    weights = model.state_dict(keep_vars=True)
    needed = {name for name, value in weights.items() if id(value) in used_ids}

    if missing := needed.intersection(report["missing_keys"]):
        others = report["unexpected_keys"]
        instead = f". It has others that the model does not know: {_some(others)}" if others else ""
        raise InputError(
            f"weights that {type(model).__name__} needs are missing from {folder}, and would be "
            f"random: {_some(missing)}{instead}"
        )
    misfits = {
        f"{name} is {list(saved)}, not {list(wanted)}"
        for name, saved, wanted in report["mismatched_keys"]
        if name in needed
    }
    if misfits:
        raise InputError(f"the weights in {folder} do not fit its config.json: {_some(misfits)}")


def _some(names: set[str]) -> str:
    first = "; ".join(sorted(names)[:3])
    return first if len(names) <= 3 else f"{first}; and {len(names) - 3} more"


def check_tokenizer(folder: Path, tokenizer: Any) -> None:
    """With no file that it can read, a tokenizer loads all the same, and knows no word."""
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        wanted = " or ".join(tokenizer.vocab_files_names.values())
        raise InputError(f"the tokenizer is missing from {folder}: no word is in {wanted}")
