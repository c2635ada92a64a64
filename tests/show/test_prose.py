"""Numbers as the reader sees them."""

from types import SimpleNamespace

import pandas as pd
import pytest

from whitebook.show.prose import MINUS, budget, estimate


@pytest.mark.parametrize(
    ("numbers", "signed", "shown"),
    [
        ((-0.5, -1.0, -0.02), True, "-0.5 [-1.0, -0.0]"),
        ((0.5, -0.02, 1.0), True, "+0.5 [-0.0, +1.0]"),
        ((0.5, 0.02, 1.0), True, "+0.5 [+0.0, +1.0]"),
        ((-0.03, -0.04, -0.02), True, "-0.0 [-0.0, -0.0]"),
        ((0.5, -0.02, 1.0), False, "0.5 [-0.0, 1.0]"),
        ((0.0, -1e-12, 1e-12), True, "+0.0 [+0.0, +0.0]"),  # rounding noise has no side
    ],
)
def test_a_rounded_number_stays_on_its_side_of_zero(numbers, signed, shown):
    row = SimpleNamespace(**dict(zip(("value", "low", "high"), numbers, strict=True)))
    assert estimate(row, signed=signed) == shown.replace("-", MINUS)


def test_models_that_were_trained_alike_share_a_sentence():
    columns = ["model", "recipe", "full_grid", "most_epochs", "corpus_pairs", "steps_per_epoch"]
    rows = [
        ("a", "authors", True, 50, 0, 9),
        ("a", "equations", True, 50, 0, 9),
        ("b", "authors", True, 50, 0, 7),
        ("c", "equations", False, 3, 2000, 10),
    ]
    assert budget(pd.DataFrame(rows, columns=columns)) == (
        "For a and b, our RFD followed the authors' code, and we tried every setting that the "
        "paper tries. For c, our RFD followed the paper's equations, and we had only a short "
        "budget: 3 epochs of 2,000 pairs (30 steps)."
    )
