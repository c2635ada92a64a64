"""Running a transformer on many sentences, with almost no work spent on padding."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError

from whitebook.common import Array, InputError, progress
from whitebook.models.devices import device, out_of_memory, place, send

BATCH_TOKENS = 2048
ROW_TOKENS = 64
CHARACTERS_A_TOKEN = 200  # text past this many for each token of the limit is not even tokenised
# These take a position for each token and a mask for each pair of tokens, so several sentences
# can share a row without seeing each other.
PACKABLE = {"bert", "distilbert", "roberta", "xlm-roberta"}
Reader = Callable[[list[list[int]]], list[torch.Tensor]]


def _pick(tensors: Sequence[torch.Tensor], places: torch.Tensor) -> torch.Tensor:
    return torch.stack([t.flatten(0, 1).index_select(0, places).float() for t in tensors], dim=1)


def _batches(sizes: Array) -> list[Array]:
    """Sentences by length. Once a batch is worth running, a new length starts a new one."""
    batches: list[list[int]] = [[]]
    for i in np.argsort(sizes, kind="stable"):
        last = batches[-1]
        tokens = len(last) * sizes[i]
        if last and tokens >= BATCH_TOKENS / (1 if sizes[i] == sizes[last[-1]] else 4):
            batches.append([])
        batches[-1].append(i)
    return [np.array(batch) for batch in batches]


class Network:
    """A Hugging Face model and its tokenizer. ``prompt`` goes before every sentence."""

    def __init__(self, folder: Path, prompt: str = "", precision: str = "") -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device, self.prompt, self.bf16 = device(), prompt, precision == "bf16"
        try:
            self.tokenizer, model, limit = self._load(folder)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise InputError(f"cannot load the model in {folder}: {cause}") from error
        model.config.use_cache = False
        self.model: Any = place(model, self.device)  # dropout stays off in training too
        self.packs = model.config.model_type in PACKABLE and not vars(model.config).get(
            "is_decoder"
        )
        # RoBERTa's positions start after its padding id.
        self.first_position = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
        positions = getattr(model.config, "max_position_embeddings", 512) - self.first_position
        self.max_tokens = min(limit, positions if positions > 0 else 512)
        self.depth, self.width = model.config.num_hidden_layers, model.config.hidden_size

    def _load(self, folder: Path) -> tuple[Any, Any, int]:
        """The tokenizer, the model, and the most tokens that it takes."""
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model = transformers.AutoModel.from_pretrained(
            folder, trust_remote_code=False, use_safetensors=True, dtype=torch.float32
        )
        encoder = model.get_encoder() if model.config.is_encoder_decoder else model
        return tokenizer, encoder, tokenizer.model_max_length

    def split(self, sentences: Sequence[str], limit: int = 0) -> Any:
        """The tokenizer's output, cut to the model's limit."""
        texts = [self.prompt + s[: CHARACTERS_A_TOKEN * self.max_tokens] for s in sentences]
        return self.tokenizer(texts, truncation=True, max_length=limit or self.max_tokens)

    def tokenise(self, sentences: Sequence[str], limit: int = 0) -> list[list[int]]:
        """Token ids of each sentence; never an empty list."""
        found = self.split(sentences, limit)["input_ids"]
        return [ids or [self.tokenizer.eos_token_id or 0] for ids in found]

    def _run(
        self, sentences: Sequence[list[int]], bf16: bool = False, **wanted: bool
    ) -> tuple[Any, torch.Tensor]:
        """The model's output on rows of sentences, and where in those rows each token is."""
        sizes = np.array([len(ids) for ids in sentences])
        mixed = self.packs and 2 * sizes.min() < sizes.max()  # as a training batch is
        width = max(sizes.max(), ROW_TOKENS * mixed)
        filled: list[int] = []
        starts = np.zeros(len(sizes), dtype=int)
        for i in np.argsort(-sizes, kind="stable"):
            room = (r for r, used in enumerate(filled) if used + sizes[i] <= width)
            if (row := next(room, None) if self.packs else None) is None:
                row = len(filled)
                filled.append(0)
            starts[i] = row * width + filled[row]
            filled[row] += sizes[i]

        within = np.concatenate([np.arange(size) for size in sizes])
        places = np.repeat(starts, sizes) + within
        grid = np.zeros((3, len(filled) * width), dtype=np.int64)
        grid[0, places] = list(chain.from_iterable(sentences))
        grid[1, places] = within + self.first_position
        grid[2, places] = np.repeat(np.arange(1, len(sizes) + 1), sizes)
        ids, positions, owner = send(grid, self.device).view(3, -1, width)
        inputs = {"attention_mask": (owner > 0).long()}
        if self.packs:
            apart = owner[:, None, :, None] != owner[:, None, None, :]
            inputs = {"attention_mask": apart * -1e30, "position_ids": positions}
        with torch.autocast(self.device.type, torch.bfloat16, self.bf16 or bf16):
            output = self.model(input_ids=ids, output_hidden_states=True, **inputs, **wanted)
        return output, send(places, self.device)

    def states(
        self, sentences: Sequence[list[int]], layers: Sequence[int] = (1, -1), bf16: bool = False
    ) -> torch.Tensor:
        """Hidden states, (tokens, layers, d), for the sentences' tokens end to end."""
        output, places = self._run(sentences, bf16)
        return _pick([output.hidden_states[n] for n in layers], places)

    def everything(self, sentences: Sequence[list[int]]) -> list[torch.Tensor]:
        """Every layer's states; and each token's attention to itself, over the first's heads."""
        self.model.set_attn_implementation("eager")  # the fused kernels keep no attention weights
        output, places = self._run(sentences, output_attentions=True)
        attention = output.attentions[0].mean(dim=1).diagonal(dim1=1, dim2=2)
        return [_pick(output.hidden_states, places), _pick([attention], places)[:, 0]]

    def _infer(self, read: Reader, sentences: list[list[int]]) -> list[Array]:
        try:
            with torch.inference_mode():
                return [tensor.cpu().numpy() for tensor in read(sentences)]
        except RuntimeError as error:
            if len(sentences) == 1 or not out_of_memory(error):
                raise
        half = len(sentences) // 2
        first, second = self._infer(read, sentences[:half]), self._infer(read, sentences[half:])
        return [np.concatenate(both) for both in zip(first, second, strict=True)]

    def batches(
        self, sentences: list[list[int]], read: Reader
    ) -> Iterator[tuple[Array, Array, list[Array]]]:
        """Yield sentence numbers, their tokens' places in the whole text, and what is ``read``."""
        sizes = np.array([len(ids) for ids in sentences])
        ends = sizes.cumsum()
        for batch in progress(_batches(sizes), "encoding"):
            places = np.concatenate([np.arange(ends[i] - sizes[i], ends[i]) for i in batch])
            yield batch, places, self._infer(read, [sentences[i] for i in batch])
