"""Builders of tiny random models, of the kinds that ``conftest.tiny`` lacks."""

import json

import torch
import transformers
from safetensors.torch import load_file, save_file
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

TEMPLATE = "{% for m in messages %}[CLS] dog {{ m['content'] }} fog [SEP]{% endfor %}"
USUAL = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
USUAL |= {"intermediate_size": 32, "max_position_embeddings": 40, "initializer_range": 0.3}
T5 = {"d_model": 16, "d_ff": 32, "d_kv": 8, "num_layers": 2, "num_heads": 2}
BART = {"d_model": 16, "init_std": 0.3, "max_position_embeddings": 40}
for side in ("encoder", "decoder"):
    BART |= {f"{side}_layers": 2, f"{side}_attention_heads": 2, f"{side}_ffn_dim": 32}
SIZES = {
    "t5": T5,
    "longt5": T5 | {"local_radius": 3},
    "bart": BART,
    "led": BART | {"attention_window": 8, "max_encoder_position_embeddings": 512},
    "opt": USUAL | {"ffn_dim": 32, "init_std": 0.3},
    "longformer": USUAL | {"attention_window": 8},
}


def tokenizer(tiny):
    return transformers.AutoTokenizer.from_pretrained(tiny / "tiny-bert")


def write_model(folder, tiny, kind, saved_as=None, **changes):
    """A Hugging Face folder. ``saved_as`` names its class, if that is not ``AutoModel``'s."""
    words = tokenizer(tiny)
    words.save_pretrained(folder)
    sizes = SIZES.get(kind, USUAL) | changes
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(words), pad_token_id=1, **sizes)
    torch.manual_seed(0)
    build = getattr(transformers, saved_as) if saved_as else transformers.AutoModel.from_config
    build(config).save_pretrained(folder)
    return folder


def pooled(transformer, **options):
    first = modules.Transformer(str(transformer), **options)
    return [first, modules.Pooling(first.get_embedding_dimension())]


def static(tiny):
    torch.manual_seed(0)
    return modules.StaticEmbedding(tokenizer(tiny), embedding_dim=16)


def write_modules(folder, steps, **options):
    model = SentenceTransformer(modules=steps, device="cpu", **options)
    model.save(str(folder), create_model_card=False)
    return folder


def with_template(folder, tiny):
    words = transformers.AutoTokenizer.from_pretrained(write_model(folder, tiny, "bert"))
    words.chat_template = TEMPLATE
    words.save_pretrained(folder)
    return folder


def write_old_layout(folder, tiny):
    """As sentence-transformers 1 saved a model: the transformer has a folder of its own."""
    write_model(folder / "0_Transformer", tiny, "bert")
    (folder / "1_Pooling").mkdir()
    kinds = enumerate(["Transformer", "Pooling"])
    files = {
        "config.json": {"__version__": "1.0.4"},
        "0_Transformer/sentence_bert_config.json": {"max_seq_length": 20},
        "1_Pooling/config.json": {
            "word_embedding_dimension": 16,
            "pooling_mode_cls_token": True,
            "pooling_mode_mean_tokens": False,
        },
        "modules.json": [
            {"name": str(i), "path": f"{i}_{kind}", "type": f"sentence_transformers.models.{kind}"}
            for i, kind in kinds
        ],
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


def edit_weights(folder, change):
    path = folder / "model.safetensors"
    weights = {name: value.clone() for name, value in load_file(path).items()}
    save_file(change(weights), path, {"format": "pt"})


def without(prefix):
    return lambda weights: {k: v for k, v in weights.items() if not k.startswith(prefix)}
