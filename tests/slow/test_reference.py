"""STS-B test scores on real models, against published figures and an independent implementation."""

import json

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.real]


@pytest.mark.parametrize(
    ("model", "pairs", "vanilla", "wh"),
    [
        # Yan et al. 2022
        ("FacebookAI/roberta-base", "stsb-test-tokenised", 57.54, 68.18),
        ("bert-uncased", "stsb-test-tokenised", 59.05, 68.72),
        ("distilbert-uncased", "stsb-test-tokenised", 61.45, 69.41),
        # Not published: from a separate implementation of the same protocol.
        ("bert", "stsb-test-tokenised", 62.24, 69.87),
        ("distilbert", "stsb-test-tokenised", 62.43, 69.15),
        ("spacy-lg", "stsb-test-tokenised", 46.20, 50.61),
        ("gnews-sample", "stsb-test-tokenised", 42.85, 44.43),
        ("roberta", "stsb-test", 53.21, 67.27),
        ("distilbert-uncased", "stsb-test", 61.43, 69.41),
        ("bert", "stsb-test", 57.49, 67.14),
        ("distilbert", "stsb-test", 58.33, 66.07),
    ],
)
def test_scores(command, model, pairs, vanilla, wh):
    code, out, err = command("sts", model, pairs, "--json")
    assert code == 0, err
    assert json.loads(out)["spearman"] == pytest.approx({"vanilla": vanilla, "wh": wh}, abs=0.05)
