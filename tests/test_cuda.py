"""A GPU against the CPU."""

import numpy as np
import pytest
import torch
from test_rfd import static, train

from whitebook import read_pairs
from whitebook.models.contextual import Contextual
from whitebook.rfd.game import Setting

pytestmark = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")]


@pytest.fixture
def on_both(monkeypatch):
    def run(work):
        for device in ("cpu", "cuda"):
            monkeypatch.setenv("WHITEBOOK_DEVICE", device)
            yield work()

    return run


@pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "gpt2"])
def test_encoding(tiny, on_both, kind):
    sentences = read_pairs(tiny / "dev.tsv").sentences
    cpu, gpu = on_both(lambda: Contextual(tiny / f"tiny-{kind}").tokens(sentences))
    for name in ("sentences", "mixed", "attention"):
        np.testing.assert_allclose(getattr(gpu, name), getattr(cpu, name), atol=1e-4)


@pytest.mark.parametrize("recipe", ["authors", "equations"])
def test_static_training(on_both, recipe):
    def trained():
        train(encoder := static(4010), Setting(recipe, 0.1, 0.005), 3)
        return encoder.vectors

    cpu, gpu = on_both(trained)
    assert np.linalg.norm(gpu - cpu) < 1e-3 * np.linalg.norm(cpu)


def test_contextual_training(tiny, on_both):
    corpus = read_pairs(tiny / "train.tsv").first

    def moved():
        encoder = Contextual(tiny / "tiny-bert")
        before = encoder.encode(corpus).sentences
        train(encoder, Setting("equations", 0.1, 1e-3, batch=32), 2, corpus)
        return encoder.encode(corpus).sentences - before

    cpu, gpu = on_both(moved)
    assert np.linalg.norm(gpu - cpu) < 1e-2 * np.linalg.norm(cpu)


def test_a_step_never_waits_for_the_gpu(tiny, monkeypatch):
    monkeypatch.setenv("WHITEBOOK_DEVICE", "cuda")
    corpus = read_pairs(tiny / "train.tsv").first
    trainer, _ = train(Contextual(tiny / "tiny-bert"), Setting("equations", 0.1, 1e-3), 1, corpus)
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert trainer.step(np.arange(32)).is_cuda
    finally:
        torch.cuda.set_sync_debug_mode("default")
