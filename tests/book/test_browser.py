"""The published edition in Chromium, opened from disk with the network off."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlparse

import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

from whitebook import open_results
from whitebook.commands import notebooks
from whitebook.common import RESOURCES
from whitebook.study import contents

A4_PIXELS = 700  # between the margins
CHAPTERS = contents.chapters()
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MANUAL = [f"manual/{path.stem}" for path in sorted((RESOURCES / "book" / "manual").glob("*.md"))]
PAGES = [*CHAPTERS, "glossary", "bibliography", *MANUAL]
BROKEN_WORDS = """cells => cells.flatMap(cell => {
  const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT), broken = [], range = new Range();
  while (walker.nextNode()) for (const word of walker.currentNode.data.matchAll(/[a-z]+|[\\d.]+/gi)) {
    range.setStart(walker.currentNode, word.index);
    range.setEnd(walker.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
})"""  # noqa: E501
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    out, program = tmp_path_factory.mktemp("book"), Path(sys.executable).with_name("jupyter-book")
    subprocess.run([program, "build", RESOURCES, "-W", "-q", "--path-output", out], check=True)
    return out / "_build" / "html" / "book"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    """A phone in dark mode. Any complaint, or any request that leaves the disk, fails the test."""
    size, faults = {"width": 375, "height": 800}, []
    with browser.new_context(offline=True, viewport=size, color_scheme="dark") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("requestfailed", lambda request: faults.append(request.url))
        page.on(
            "console", lambda said: said.type in ("error", "warning") and faults.append(said.text)
        )
        yield page
    assert faults == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_whole(book, page, name):
    page.goto((book / f"{name}.html").as_uri())
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("article .math:not(:has(> svg))").count() == 0
    edges = "l => l.map(svg => svg.getBoundingClientRect().right)"
    assert max(page.locator("article .math > svg:not(table *)").evaluate_all(edges) or [0]) <= 375
    for width, alt in page.locator("article img").evaluate_all(
        "l => l.map(i => [i.naturalWidth, i.alt])"
    ):
        assert width > 0
        assert alt.endswith(".")
    for link in map(urlparse, page.locator("article a").evaluate_all("l => l.map(a => a.href)")):
        if link.scheme == "file":
            target = Path(unquote(link.path)).read_bytes()
            assert not link.fragment or f'id="{link.fragment}"'.encode() in target


@pytest.mark.parametrize("width", [390, 900])
def test_a_tap_opens_the_menu_and_the_contents(book, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((book / "sts.html").as_uri())
    page.locator(".primary-toggle:visible").click()
    page.get_by_role("link", name=re.compile(r"^\d+\. Verdicts$")).click()
    expect(page.locator("article h1").first).to_contain_text("Verdicts")
    page.locator(".secondary-toggle:visible").click()
    page.get_by_role("link", name="The rules", exact=True).click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.get_by_role("heading", name="The rules")).to_be_in_viewport()


def search(book, page, query):
    """The links that a search gives."""
    page.goto(f"{(book.parent / 'search.html').as_uri()}?q={query}")
    expect(page.locator("#search-results")).to_contain_text("Search finished")
    return page.locator("#search-results li > a")


@pytest.mark.parametrize("query", ["Compress", "binary", "quantization"])
def test_search_finds_how_to_make_vectors_smaller(book, page, query):
    links = search(book, page, query).evaluate_all("l => l.map(a => a.pathname)")
    assert {"glossary", "smaller"} <= {Path(link).stem for link in links}


@pytest.mark.parametrize(
    ("query", "name", "marked"),
    [
        ("hamming", "smaller", "hamming"),
        ("similarities", "rfd", r"similar\w*"),
        ("wh", "sts", "wh"),
        ("Matryoshka", "glossary", "matryoshka"),
    ],
)
def test_a_search_result_opens_at_its_term_and_marks_it(book, page, query, name, marked):
    results = search(book, page, query)
    results.and_(page.locator(f"[href*='/{name}.html']")).first.click()
    page.wait_for_url(f"**/{name}.html*")
    marks = page.locator("article mark:visible")
    expect(marks.first).to_be_in_viewport()
    assert all(re.fullmatch(marked, word.lower()) for word in marks.all_inner_texts())
    assert page.locator("span.highlighted").count() == 0


def test_the_cloud_moves_and_names_its_words(book, page):
    page.goto((book / "anisotropy.html").as_uri())
    box = page.locator(".interactive")
    before = box.locator("circle").first.get_attribute("cx")
    box.locator("input").first.fill("100")
    assert box.locator("circle").first.get_attribute("cx") != before
    box.locator("svg").hover()
    expect(box.locator(".readout")).to_contain_text("has frequency rank")


def test_the_keyboard_reads_the_clouds_words_in_order_of_frequency(book, page):
    page.goto((book / "anisotropy.html").as_uri())
    page.get_by_label("word, from frequent to rare").focus()
    ranks = []
    for key in ("ArrowRight", "ArrowRight", "End"):
        page.keyboard.press(key)
        said = page.locator(".interactive .readout").inner_text()
        ranks.append(int(said.rpartition(" ")[2].replace(",", "").rstrip(".")))
    assert ranks[0] < ranks[1] < ranks[2]
    assert "fuck" not in page.locator(".interactive").get_attribute("data-models").lower()


@pytest.mark.parametrize("name", ["index", "verdicts", "removes"])
def test_a_table_fits_a_phone_or_says_that_it_scrolls(book, page, name):
    page.goto((book / f"{name}.html").as_uri())
    for fold in page.locator("details:has(> .results) > summary").all()[:2]:
        fold.click()
    boxes = page.locator(".results:visible").all()
    assert boxes
    for box in boxes:
        is_cut = box.evaluate("box => box.scrollWidth > box.clientWidth + 1")
        expect(box.locator("xpath=preceding-sibling::*[1]")).to_be_visible(visible=is_cut)


def test_a_tap_or_a_key_enlarges_a_figure_and_the_page_says_so(book, page):
    page.goto((book / "sts.html").as_uri())
    figures, enlarged = page.locator("article img"), page.locator("dialog.enlarged img")
    buttons = page.get_by_role("button", name="Enlarge")
    expect(buttons).to_have_count(figures.count())
    figures.first.click()
    assert enlarged.bounding_box()["width"] > 1.5 * figures.first.bounding_box()["width"]
    page.get_by_role("button", name="Close", exact=True).click()
    expect(enlarged).to_be_hidden()
    buttons.first.press("Enter")
    expect(enlarged).to_be_visible()


def test_panels_stack_on_a_phone_and_nowhere_else(book, page):
    def shapes(width):
        page.goto("about:blank")  # or resizing asks for images, and leaving cancels them
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((book / "sts.html").as_uri())
        return page.locator("picture img").evaluate_all("l => l.map(i => i.height / i.width)")

    phone, desk = shapes(390), shapes(1200)
    assert phone, "run `make edition`"
    assert all(tall > 1.5 * wide for tall, wide in zip(phone, desk, strict=True))


@pytest.mark.parametrize("name", [*CHAPTERS, "manual/editing", "manual/results"])
def test_paper_gets_whole_tables_whole_words_and_dark_equations(book, page, name):
    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    page.goto((book / f"{name}.html").as_uri())
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert page.locator(".results:visible").count() == page.locator(".results").count()
    edges = page.locator("article table").evaluate_all(
        "l => l.map(table => table.getBoundingClientRect().right)"
    )
    assert max(edges, default=0) <= A4_PIXELS
    assert page.locator("article :is(td, th)").evaluate_all(BROKEN_WORDS) == []
    assert page.locator("details.hide:visible, button.enlarge:visible").count() == 0
    inks = page.locator("article .math svg").evaluate_all(
        "l => l.map(s => getComputedStyle(s).color)"
    )
    assert all(max(map(int, re.findall(r"\d+", ink)[:3])) < 100 for ink in inks)
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"


def test_a_printed_chapter_has_each_title_over_its_table_and_the_sweep(book, page):
    def squeezed(text):
        return re.sub(r"[^a-z0-9]", "", text.lower())

    page.goto((book / "removes.html").as_uri())
    tops = page.locator("details:has(> .results)").evaluate_all(
        "l => l.map(fold => ['summary', 'th'].map(part => fold.querySelector(part).textContent))"
    )
    readout = page.locator(".interactive .readout").text_content()
    document = pypdfium2.PdfDocument(page.pdf(format="A4"))
    sheets = [squeezed(sheet.get_textpage().get_text_range()) for sheet in document]
    assert tops
    for title, header in tops:
        under = (sheet.partition(squeezed(title))[2] for sheet in sheets)
        assert any(squeezed(header) in rest for rest in under), title
    assert squeezed(readout) in "".join(sheets)


def test_figures_are_numbered_by_chapter(book, page):
    page.goto((book / "variants.html").as_uri())
    numbers = re.findall(r"^Figure ([\d.]+) ", page.locator("article").inner_text(), re.MULTILINE)
    assert numbers == [f"2.{n + 1}." for n in range(page.locator("article img").count())]


def test_a_citation_leads_to_an_entry_of_the_same_name(book, page):
    page.goto((book / "anisotropy.html").as_uri())
    page.locator("article p", has_text="Mu and Viswanath").get_by_text("2018").first.click()
    entry = page.locator(".citation:target")
    expect(entry.locator(".label")).to_contain_text("Mu and Viswanath, 2018")
    assert page.locator(".citation:not(:has(a[href^=http]))").count() == 1  # unpublished slides


def test_a_chapter_downloads_as_a_notebook_of_the_edition(book, page):
    page.goto((book / "sts.html").as_uri())
    page.get_by_label("Download this page").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=".ipynb").click()
    assert started.value.suggested_filename == "sts.ipynb"
    cells = json.loads(Path(started.value.path()).read_bytes())["cells"]
    expected = [cell.source for cell in notebooks.source("sts").cells]
    assert ["".join(cell["source"]) for cell in cells] == expected


def test_the_sweep_reads_out_the_results_table_rounded_once(book, page):
    page.goto((book / "removes.html").as_uri())
    sweep = open_results()["sweep"]
    rows = sweep[sweep.model == sweep.model[0]]
    powers, counts = sorted(set(rows.power)), sorted(set(rows.dimensions))
    sliders = page.locator(".interactive input").all()
    for row in rows.itertuples():
        sliders[0].fill(str(powers.index(row.power)))
        sliders[1].fill(str(counts.index(row.dimensions)))
        assert page.locator(".interactive .readout").inner_text() == (
            f"Power {row.power:g} on {row.dimensions} dimensions scores {row.value:.1f}; "
            f"vanilla scores {row.vanilla:.1f}."
        )


def test_every_table_can_be_downloaded(book):
    offered = {path.name for path in book.parent.glob("_downloads/*/*")}
    assert offered == {path.name for path in (RESOURCES / "book" / "results").iterdir()}
