import numpy as np
import pytest
import torch

from whitebook import network, read_pairs
from whitebook.contextual import Contextual
from whitebook.encoders import Static
from whitebook.tasks import predict
from whitebook.vectors import Table

kinds = pytest.mark.parametrize("kind", ["bert", "distilbert", "roberta", "gpt2"])


@kinds
@pytest.mark.parametrize("batch_tokens", [30, 2048])
def test_packed_batches_match_one_sentence_at_a_time(tiny, kind, batch_tokens, monkeypatch):
    monkeypatch.setattr(network, "BATCH_TOKENS", batch_tokens)
    encoder = Contextual(tiny / f"tiny-{kind}")
    sentences = read_pairs(tiny / "dev.tsv").first[:20] * 2
    expected = []
    for sentence in sentences:
        ids = encoder.tokenizer(sentence, return_tensors="pt")["input_ids"]
        with torch.no_grad():
            hidden = encoder.model(ids, output_hidden_states=True).hidden_states
        expected.append(((hidden[1] + hidden[-1]) / 2)[0].mean(0))
    np.testing.assert_allclose(encoder.encode(sentences).sentences, expected, atol=2e-5)


@kinds
def test_empty_unknown_and_long_sentences_are_finite_and_counted(tiny, kind):
    encoded = Contextual(tiny / f"tiny-{kind}").encode(["", "zzz", "bad " * 500, "bad bed"])
    assert np.isfinite(encoded.sentences).all()
    assert encoded.empty.tolist() == [True, True, False, False]
    assert encoded.truncated.tolist() == [False, False, True, False]


def test_tokens_are_ranked_by_english_frequency_not_by_id(tiny):
    encoder = Contextual(tiny / "tiny-bert")
    ranks = encoder.ranks(["bad"])[encoder.tokenizer.convert_tokens_to_ids(["for", "dog", "bog"])]
    assert ranks[0] == 1
    assert ranks[1] < ranks[2]


def test_a_static_sentence_is_the_mean_of_its_known_tokens():
    vectors = np.array([[1, 0], [0, 3], [5, 5], [2, 7]], dtype=np.float32)
    encoder = Static(Table(vectors, {"a": 0, "b": 1, ".": 2, "unused": 3}))
    encoded = encoder.encode(["a a b zzz", "zzz", "b.", "a"])
    np.testing.assert_allclose(encoded.sentences, [[2 / 3, 1], [0, 0], [2.5, 4], [1, 0]])
    assert encoded.empty.tolist() == [False, True, False, False]

    # Whitening is fitted on the vocabulary, and an unknown sentence still has cosine 0.
    a, b = encoded.sentences[[0, 2]] - vectors.mean(0)
    inverse = np.linalg.inv(np.cov(vectors.T))
    expected = a @ inverse @ b / np.sqrt((a @ inverse @ a) * (b @ inverse @ b))
    np.testing.assert_allclose(predict(encoder, encoded)["wh"], [expected, 0], atol=1e-6)
