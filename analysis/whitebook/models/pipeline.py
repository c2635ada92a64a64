"""sentence-transformers models, which bring their own pooling and prompts."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from whitebook.common import Array
from whitebook.models.contextual import Contextual


def _check_modules(folder: Path) -> None:
    """Refuse, before anything is loaded, what would run code or a pickle."""
    modules = json.loads((folder / "modules.json").read_bytes())
    for module in modules:
        if not module["type"].startswith("sentence_transformers."):
            raise ValueError(f"its module {module['type']} is remote code, which is never run")
        inside = folder / module["path"]
        if (inside / "pytorch_model.bin").exists() and not any(inside.glob("*.safetensors")):
            raise ValueError(f"the weights in {inside} are a pickle, which is never loaded")
    if not modules or not modules[0]["type"].endswith(".Transformer"):
        raise ValueError("its first module is not a transformer")


class Pipeline(Contextual):
    """A token's vector is its last state, and a sentence's is what the model's own modules give."""

    def _load(self, folder: Path) -> tuple[Any, Any, int]:
        from sentence_transformers import SentenceTransformer

        _check_modules(folder)
        self.modules = SentenceTransformer(
            str(folder),
            device=str(self.device),
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs={"use_safetensors": True, "dtype": torch.float32},
        ).eval()
        wanted = self.prompt or self.modules.default_prompt_name or ""
        self.prompt = self.modules.prompts.get(wanted, wanted) or ""
        return self.modules.tokenizer, self.modules[0].auto_model, self.modules.max_seq_length

    @property
    def layers(self) -> Sequence[int]:
        return range(self.depth + 1) if self.model.config.output_hidden_states else [-1]

    def token_vectors(self, states: Array) -> Array:
        return states[:, -1]

    @torch.inference_mode()
    def pool(self, sentences: list[list[int]], states: Array) -> Array:
        def padded(rows: Sequence[torch.Tensor]) -> torch.Tensor:
            return torch.nn.utils.rnn.pad_sequence(list(rows), batch_first=True).to(self.device)

        hidden = padded(torch.from_numpy(states).split([len(ids) for ids in sentences]))
        features: dict[str, Any] = {
            "input_ids": padded([torch.tensor(ids) for ids in sentences]),
            "attention_mask": padded([torch.ones(len(ids), dtype=torch.long) for ids in sentences]),
            "token_embeddings": hidden[:, :, -1],
            "all_layer_embeddings": hidden.unbind(2),
        }
        if self.prompt:
            (alone,) = self.tokenise([""])
            features["prompt_length"] = len(alone) - (alone[-1] in self.tokenizer.all_special_ids)
        for module in list(self.modules)[1:]:
            features = module(features)
        return features["sentence_embedding"].cpu().numpy()

    def save(self, folder: Path) -> None:
        self.modules.save(str(folder), create_model_card=False)
