"""What is made from the chapters' sources must not be stale, and the edition must be whole."""

import nbformat
import pytest

from whitebook.commands import notebooks
from whitebook.common import RESOURCES
from whitebook.study.profile import load_profile
from whitebook.study.results import Stored, published

chapters = pytest.mark.parametrize("name", notebooks.CHAPTERS)
REMEDIES = {"notebooks": "make pair", "tests/notebooks": "make baseline", "book": "make edition"}


def cells(folder, name):
    notebook = nbformat.read(RESOURCES / folder / f"{name}.ipynb", 4)
    return [c for c in notebook.cells if "injected-parameters" not in c.metadata.get("tags", [])]


@chapters
@pytest.mark.parametrize("folder", REMEDIES)
def test_notebook_is_fresh(folder, name):
    expected = [cell.source for cell in notebooks.source(name).cells]
    assert [cell.source for cell in cells(folder, name)] == expected, f"run `{REMEDIES[folder]}`"


@chapters
@pytest.mark.parametrize("folder", REMEDIES)
def test_notebook_is_fully_executed_or_fully_clear(folder, name):
    code = [cell for cell in cells(folder, name) if cell.cell_type == "code"]
    assert {cell.execution_count is None for cell in code} == {folder == "notebooks"}
    assert {output.output_type for cell in code for output in cell.outputs} <= {"display_data"}


def test_the_edition_is_of_the_cpu_or_paper_profile_and_matches_the_published_scores():
    edition = Stored(RESOURCES / "book" / "results")
    profile = edition.run["profile"]
    assert profile["name"] in ("cpu", "paper")
    assert profile == load_profile(profile["name"]).model_dump()
    ours = edition["scores"].query("split == 'test'").set_index(["model", "setting"]).value
    theirs = published().query("source == 'yan2022' and measure in ('vanilla', 'wh')")
    found = [ours.loc[[(row.model, row.measure)]].item() for row in theirs.itertuples()]
    assert found == pytest.approx(theirs.value.tolist(), abs=0.05)


def test_the_report_is_paired():
    assert [c.source for c in cells("notebooks", "report")] == [
        cell.source for cell in notebooks.source("report").cells
    ]
