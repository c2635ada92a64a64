"""What is made from the chapters' sources must not be stale, and the edition must be whole."""

import nbformat
import pytest

from whitebook import notebooks
from whitebook.common import RESOURCES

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
