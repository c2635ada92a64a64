"""Loading a sentence-transformers model, with every weight that it uses or not at all."""

from pathlib import Path
from typing import Any

import torch

from whitebook.models import checkpoint, layout
from whitebook.models.devices import device

POSITION_TABLES = ("position_embeddings", "embed_positions", "wpe")


def load_modules(folder: Path) -> Any:
    """A ``SentenceTransformer``, from a folder that runs no code and holds no pickle."""
    from sentence_transformers import SentenceTransformer

    layout.check_folder(folder)
    with checkpoint.explaining(f"cannot load the model in {folder}"):
        modules = SentenceTransformer(
            str(folder),
            device=str(device()),
            trust_remote_code=False,
            local_files_only=True,
            model_kwargs=dict(checkpoint.LOADING),
        )
        loaded = dict(modules.named_modules(remove_duplicate=False))
        for part in layout.parts(folder):
            if part.kind in layout.NETWORKS and part.place in loaded:
                _check_network(loaded[part.place], part.folder)
                _keep_within_positions(loaded[part.place])
    return modules.eval()


def _check_network(module: Any, folder: Path) -> None:
    """Other modules load strictly. This one does not pass on what it failed to load.

    So it is loaded again, in the file's own type, which maps the file and copies nothing.
    """
    options = checkpoint.LOADING | {"dtype": "auto", "output_loading_info": True}
    _, report = type(module.model).from_pretrained(folder, config=module.model.config, **options)
    outputs = [modality["method_output_name"] for modality in module.modality_config.values()]
    used = checkpoint.weights_in_use(module.model, with_pooler="pooler_output" in outputs)
    checkpoint.check_weights(folder, module.model, report, used)
    if module.tokenizer is not None:
        checkpoint.check_tokenizer(folder, module.tokenizer)


def _keep_within_positions(module: Any) -> None:
    """sentence-transformers allows RoBERTa two tokens more than it has positions for."""
    has_table = any(
        name.endswith(POSITION_TABLES) and isinstance(layer, torch.nn.Embedding)
        for name, layer in module.model.named_modules()
    )
    if has_table and (most := checkpoint.positions(module.model)):
        module.max_seq_length = min(module.max_seq_length, most)


def choose_prompt(modules: Any, wanted: str) -> str:
    """The text to put before each sentence: the model's default, one that it names, or ``wanted``.

    If the model has a route of that name, such as ``query``, that becomes its default route.
    """
    routers = [module for module in modules if wanted in getattr(module, "sub_modules", ())]
    for router in routers:
        router.default_route = wanted
    name = wanted or modules.default_prompt_name or ""
    if name in modules.prompts or routers:
        return modules.prompts.get(name) or ""
    return name


def input_ids(modules: Any, text: str, prompt: str) -> list[int]:
    """The tokens that ``encode`` gives the model for one text; none, if it reads no tokens."""
    features = modules.preprocess([text], prompt=prompt)
    ids = features.get("input_ids", torch.zeros(0)).flatten()
    if "attention_mask" in features:
        ids = ids[features["attention_mask"].flatten().bool()]
    return list(ids.tolist())
