"""``whitebook report``: one notebook, executed on one model, as one page."""

import html
import json
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from markdown_it import MarkdownIt
from nbformat import NotebookNode

from whitebook import __version__
from whitebook.commands import notebooks
from whitebook.commands.shipping import blaming, is_array
from whitebook.common import InputError
from whitebook.data.catalogue import find_data, find_model
from whitebook.data.lists import read_counts, read_lines
from whitebook.data.text import tokenise, word_frequencies
from whitebook.data.vectors import open_array
from whitebook.study import advice, results
from whitebook.study.tables import Tables

FILES = ("report.html", "report.ipynb", "report-results")


@dataclass(frozen=True)
class Request:
    """The command's arguments."""

    model: str
    pairs: str | None
    text: Path | None
    counts: Path | None
    language: str | None
    tokenise: bool
    prompt: str
    columns: str | None
    encoding: str

    def answer(self) -> tuple[Tables, dict[str, Any]]:
        """The report's tables, and what it says of its inputs."""
        if is_array(self.model):
            if any([self.pairs, self.text, self.counts, self.language, self.prompt]):
                raise InputError(f"{self.model} holds vectors with no text, so it takes no options")
            path = Path(self.model).expanduser()
            with blaming(path):
                tables = advice.vector_geometry(path.name, np.atleast_2d(open_array(path)))
            return tables, {"model": path.name, "argument": self.model}
        if self.counts and self.language:
            raise InputError("give --counts or --language, not both")
        listed = read_counts(self.counts, self.encoding) if self.counts else None
        listed = word_frequencies(self.language) if self.language else listed
        corpus = read_lines(self.text, self.encoding) if self.text else None
        if corpus:
            if len(corpus) < advice.FEWEST_PAIRS:
                raise InputError(f"{self.text}: {len(corpus)} sentences are too few to fit on")
            corpus = corpus[:: -(-len(corpus) // advice.MOST_SENTENCES)]
            corpus = list(map(tokenise, corpus)) if self.tokenise else corpus
        name, reading = (
            self.pairs or "stsb-dev",
            {"columns": self.columns, "encoding": self.encoding},
        )
        data = find_data(name, self.tokenise, advice.MOST_PAIRS, **reading)  # type: ignore[arg-type]
        model = find_model(self.model, prompt=self.prompt)
        usual = "the table's row order" if model.kind == "static" else "wordfreq's list for en"
        listing = (
            self.counts.name
            if self.counts
            else self.language and f"wordfreq's list for {self.language}"
        )
        return advice.advise(model, data, corpus, listed), {
            "model": model.label,
            "argument": self.model,
            "kind": model.kind,
            "revision": model.revision,
            "prompt": self.prompt,
            "tokenised": self.tokenise,
            "pairs": data.label,
            "all_pairs": len(replace(data, limit=None, tokenise=False).pairs()),
            "text": self.text and str(self.text),
            "ranks": listing or usual,
        }


def page(notebook: NotebookNode, title: str) -> str:
    """A notebook's prose and outputs as HTML that needs no other file, and runs no script."""
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(markdown.render(cell.source))
        for output in cell.get("outputs", []):
            data = output.get("data", {})
            if "image/png" in data:
                alt = html.escape(output.metadata["image/png"]["alt"])
                parts.append(f'<img alt="{alt}" src="data:image/png;base64,{data["image/png"]}">')
            elif "text/html" in data:
                parts.append(data["text/html"])
            elif "text/markdown" in data:
                parts.append(markdown.render(data["text/markdown"]))
    style = (notebooks.FOLDER / "report.css").read_text("utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<link rel="icon" href="data:,">\n<title>{html.escape(title)}</title>\n'
        f"<style>{style}</style>\n<main>\n{''.join(parts)}</main>\n</html>\n"
    )


def write(tables: Tables, about: dict[str, Any], out: Path) -> Path:
    """Write the page, the executed notebook and its tables to ``out``; return the page."""
    out = out.absolute()
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".stage-", dir=out) as name:
        stage = Path(name)
        shown, executed, folder = (stage / file for file in FILES)
        folder.mkdir()
        for table, frame in tables.items():
            (folder / f"{table}.csv").write_bytes(results.to_csv(frame).encode())
        run = {"version": results.VERSION, "whitebook": __version__, **about}
        (folder / "run.json").write_text(json.dumps(run, indent=2))
        done = notebooks.execute("report", {"results": folder.name}, stage)
        notebooks.write(done, executed)
        shown.write_text(page(done, f"Should you whiten {about['model']}?"), "utf-8")
        (out / ".whitebook").touch()
        for file in FILES:
            if (out / file).exists():
                os.replace(out / file, stage / f"old-{file}")
            os.replace(stage / file, out / file)
    return out / FILES[0]
