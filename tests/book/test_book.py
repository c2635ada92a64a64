"""What is made from the chapters' sources must not be stale, and the edition must be whole."""

import re

import nbformat
import pybtex.database
import pytest
from edition import drawn_by, outputs
from pair import content
from pybtex.richtext import Text

from whitebook.commands import colab, notebooks
from whitebook.common import RESOURCES
from whitebook.show.findings import NOTE
from whitebook.study import contents, samples
from whitebook.study.profile import load_profile
from whitebook.study.reference import published
from whitebook.study.results import Results, open_results
from whitebook.study.saving import models_in
from whitebook.study.study import Study

chapters = pytest.mark.parametrize("name", contents.chapters())
ONLY_IN_LARGER_PROFILES = ("epochs", "matryoshka", "softdecay", "softdecay_tasks")
REMEDIES = {"notebooks": "make pair", "tests/notebooks": "make baseline", "book": "make edition"}


def cells(folder, name):
    notebook = nbformat.read(RESOURCES / folder / f"{name}.ipynb", 4)
    written = colab.without_set_up(notebook.cells)
    return [c for c in written if "injected-parameters" not in c.metadata.get("tags", [])]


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
    edition = Results(RESOURCES / "book" / "results")
    profile = edition.run["profile"]
    assert profile["name"] in ("cpu", "paper")
    assert profile == load_profile(profile["name"]).model_dump()
    ours = edition["scores"].query("split == 'test'").set_index(["model", "setting"]).value
    theirs = published().query("source == 'yan2022' and measure in ('vanilla', 'wh')")
    found = [ours.loc[[(row.model, row.measure)]].item() for row in theirs.itertuples()]
    assert found == pytest.approx(theirs.value.tolist(), abs=0.05)


@pytest.mark.parametrize("name", [*contents.chapters(), "report", "batch", "experiment"])
def test_notebook_is_paired(name):
    notebook = nbformat.read(RESOURCES / "notebooks" / f"{name}.ipynb", 4)
    expected = content(notebooks.source(name))
    assert (content(notebook), notebook.metadata.paired) == (expected, expected), "run `make pair`"


@chapters
def test_the_edition_was_drawn_by_this_code_and_has_no_note(name):
    notebook = nbformat.read(RESOURCES / "book" / f"{name}.ipynb", 4)
    assert notebook.metadata.drawn_by == drawn_by(), "run `make edition`"
    assert not [output for output in outputs(notebook) if output.metadata.get(NOTE)]


def test_the_edition_says_what_made_each_table_for_each_model():
    edition = open_results()
    tables = set(edition.names) - {"models", "provenance"}
    expected = {(name, model) for name in tables for model in models_in(edition[name])}
    expected |= {(n, model) for n in samples.NAMES for model in edition.sample(n)["models"]}
    record = edition["provenance"]
    assert set(zip(record.table, record.model, strict=True)) == expected
    assert not record.duplicated(["table", "model", "commit"]).any()
    assert record.commit.str.fullmatch("[0-9a-f]{7,}").all()


def test_the_editions_samples_are_small_and_large_enough_to_whiten():
    edition = open_results()
    assert sum(path.stat().st_size for path in edition.folder.glob("*.npz")) < 10e6
    for number in range(2):
        count, width = edition.sample(samples.SENTENCES)[f"vectors_{number}"].shape
        assert count >= 3 * width


@chapters
def test_a_citation_reads_as_its_entry_does(name):
    entries = pybtex.database.parse_file(RESOURCES / "book" / "references.bib").entries
    text = "\n".join(cell.source for cell in notebooks.source(name).cells)
    assert "{cite" not in text, "JupyterLab cannot show a role"
    links = re.findall(r"\[([^\[\]\n]+)\]\((?:bibliography\.md)?#cite-(\w+)\)", text)
    assert len(links) == text.count("#cite-")
    for words, key in links:
        surname = Text.from_latex(entries[key].persons["author"][0].last_names[-1])
        assert str(surname) in words
        assert entries[key].fields["year"] in words


@chapters
def test_a_chapter_declares_all_that_it_reads(name, tiny_settings):
    """Or a run with --only would lack it."""
    text = (RESOURCES / "notebooks" / f"{name}.py").read_text("utf-8")
    read = set(re.findall(r"""study(?:\[|\.has\()["'](\w+)""", text))
    read |= {sample for sample in samples.NAMES if f"study.{sample}" in text}
    study = Study(load_profile("quick", tiny_settings))
    assert read <= {*study.needed_by([name]), *ONLY_IN_LARGER_PROFILES}
