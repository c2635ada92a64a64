"""The path from centring to whitening that the chapter walks by hand is the study's."""

import numpy as np
import pytest
from cells import run_open_cells

from whitebook import open_results
from whitebook.maths import shaping
from whitebook.maths.moments import Moments
from whitebook.maths.sts import pair_cosines, spearman

pytestmark = pytest.mark.real  # the ratings are downloaded


@pytest.fixture(scope="module")
def cells():
    return run_open_cells("removes")


def test_the_path_is_the_sweep_with_all_dimensions(cells):
    sweep = open_results()["sweep"]
    whole = sweep[sweep.dimensions == sweep.groupby("model").dimensions.transform("max")]
    both = cells["path"].merge(whole, on=["model", "power"])
    assert len(both) == 2 * whole.power.nunique()
    np.testing.assert_allclose(both.score, both.value, atol=0.02)


def test_shrinking_no_components_centres_and_shrinking_all_whitens(cells):
    path = cells["path"].pivot(index="model", columns="power", values="score")
    capped = cells["capped"].set_index("model").loc[path.index]
    np.testing.assert_allclose(capped[["centred", "whitened"]], path[[0, 0.5]], atol=0.01)


def test_an_edit_to_the_number_of_top_components_gives_the_packages_method(cells):
    sample = cells["samples"][-1]
    top = 3 * shaping.top_count(sample.vectors.shape[1])
    edited = run_open_cells("removes", "TOP = 8", f"TOP = {top}")["capped"]["top shrunk"].iloc[-1]
    shaped = shaping.abtt_weighted(Moments.of(sample.vectors))(sample.vectors)
    assert edited == pytest.approx(spearman(sample.ratings, pair_cosines(shaped)), abs=0.02)
    assert abs(edited - cells["capped"]["top shrunk"].iloc[-1]) > 0.5


def test_an_edit_to_the_powers_gives_new_scores(cells):
    edited = run_open_cells("removes", "np.linspace(0, 1, 17)", "[-0.25]")["path"]
    assert (edited.score.to_numpy() < cells["capped"].centred - 1).all()
