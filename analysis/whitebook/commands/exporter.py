"""``whitebook export``: a model and its transform, as a plain sentence-transformers folder."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch

from whitebook.commands.shipping import is_array
from whitebook.common import InputError, log
from whitebook.files import replacing
from whitebook.maths.estimator import Whitening
from whitebook.maths.whitening import Transform
from whitebook.models.catalogue import find_model
from whitebook.models.contextual import Contextual
from whitebook.models.loading import open_encoder
from whitebook.models.pipeline import Pipeline

TOLERANCE = 1e-4
CHECKS = [
    "A man is playing a guitar.",
    "Yes",
    "The committee, which met on Tuesday, postponed its vote until 14 March.",
    "where can I find a good map of the old town?",
    "Prices rose 3.5% in the year to June, the fastest pace since 2011, officials said. " * 3,
]


def as_modules(encoder: Contextual, folder: Path) -> Any:
    """The paper's pooling: the mean, over tokens, of hidden states 1 and last."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    first = modules.Transformer(
        str(folder),
        max_seq_length=encoder.max_tokens,
        config_kwargs={"output_hidden_states": True},
        model_kwargs={"use_safetensors": True, "dtype": torch.float32},
    )
    first.tokenizer.pad_token = first.tokenizer.pad_token or first.tokenizer.eos_token
    first.tokenizer.padding_side = "right"
    weights = torch.zeros(encoder.depth)
    weights[0] = weights[-1] = 1
    mix = modules.WeightedLayerPooling(encoder.width, encoder.depth, 1, torch.nn.Parameter(weights))
    return SentenceTransformer(modules=[first, mix, modules.Pooling(encoder.width)], device="cpu")


def export(name: str, whitening: Whitening, out: Path) -> None:
    """Write the folder, load it again, and keep it only if it gives our vectors."""
    if is_array(name):
        raise InputError(f"{name} holds vectors, not a model; use `whitebook apply`")
    fitted = whitening._model or {}
    model = find_model(name, prompt=fitted.get("prompt", ""))
    if model.revision != fitted.get("revision", model.revision):
        raise InputError(
            f"the transform was fitted on {fitted['name']} at revision {fitted['revision'][:12]}, "
            f"not on {model.label} at {model.revision[:12]}; fit it again"
        )
    if model.kind == "static":
        raise InputError(
            f"sentence-transformers cannot express {model.label}'s pooling, which splits text with "
            "NLTK. Transform the table instead, with `whitebook apply`"
        )
    if fitted.get("tokenised"):
        raise InputError("sentence-transformers cannot express --tokenise; fit again without it")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Dense

    encoder = open_encoder(model)
    assert isinstance(encoder, Contextual)
    expected = Transform(whitening.mean_, whitening.matrix_)(encoder.encode(CHECKS).sentences)
    whole = encoder.modules if isinstance(encoder, Pipeline) else as_modules(encoder, model.path)
    if encoder.prompt:
        # encode_query and encode_document look up their own names, which are empty by default.
        named = whole.prompts | {"default": encoder.prompt}
        whole.prompts = {key: prompt or encoder.prompt for key, prompt in named.items()}
        whole.default_prompt_name = "default"
    # Centring in a layer of its own keeps a large mean from cancelling in float32.
    d, k = whitening.matrix_.shape
    steps = [(np.eye(d), -whitening.mean_), (whitening.matrix_.T, np.zeros(k))]
    for matrix, bias in steps:
        weight, shift = (torch.tensor(np.ascontiguousarray(a, np.float32)) for a in (matrix, bias))
        whole.append(Dense(d, len(bias), True, None, weight, shift))
    whole.truncate_dim, whole.similarity_fn_name = None, "cosine"
    with replacing(out) as fresh:
        whole.save(str(fresh), create_model_card=False)
        about = {"model": model.label, "revision": model.revision, "prompt": encoder.prompt}
        (fresh / "whitening.json").write_text(json.dumps(about | whitening.get_params(), indent=2))
        loaded = SentenceTransformer(str(fresh), device="cpu", local_files_only=True)
        gap = np.abs(loaded.encode(CHECKS, show_progress_bar=False) - expected).max()
        if not gap <= TOLERANCE:
            raise InputError(
                f"in sentence-transformers' float32, this transform's output would differ from "
                f"ours by {gap:.1e}, which is more than {TOLERANCE:g}. It magnifies directions "
                "with almost no variance; fit with --method power, --dimensions or --shrinkage"
            )
    log.info("on %d sentences, the exported model is within %.0e of ours", len(CHECKS), gap)
