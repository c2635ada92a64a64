"""``whitebook run``: results, then chapters, then the book. Output changes only on success."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from filelock import FileLock

from whitebook.cache import cluster, graph
from whitebook.commands import notebooks
from whitebook.commands.notebooks import CHAPTERS
from whitebook.common import RESOURCES, BuildError, InputError, log
from whitebook.data.catalogue import is_local
from whitebook.data.sources import SOURCES
from whitebook.study import results
from whitebook.study.results import Stored
from whitebook.study.study import Study

PARTS = ("results", "notebooks", "html")
KERNELS = 4  # chapters drawn at once


def check_chapters(only: Sequence[str]) -> list[str]:
    """The chapters to run, in the book's order."""
    if unknown := [name for name in only if name not in CHAPTERS]:
        raise InputError(f"there is no chapter {unknown[0]}; there are {', '.join(CHAPTERS)}")
    return [name for name in CHAPTERS if name in only or not only]


def check_folder(out: Path, parts: Sequence[str] = PARTS) -> None:
    """Refuse to replace anything that a run did not write."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; give --out a folder")
    taken = [part for part in parts if (out / part).exists()]
    if taken and not (out / ".whitebook").exists():
        raise InputError(f"{out / taken[0]} is not from an earlier run; choose another --out")


def _tables(study: Study, chapters: list[str]) -> list[str]:
    used = {table for chapter in chapters for table in notebooks.tables_used(chapter)}
    whole = len(chapters) == len(CHAPTERS)
    return [name for name in study.names if whole or name in used]


def plan(study: Study, chapters: list[str]) -> Iterator[str]:
    """The lines of ``--dry-run``: what would be downloaded, and what computed."""
    profile = study.profile
    for name in profile.sources:
        if not is_local(name):
            size = f" ({SOURCES[name].download_bytes / 1e6:,.1f} MB)" if name in SOURCES else ""
            stand_in = profile.stand_ins.get(name)
            yield f"download  {name}{size}" + (f", or else use {stand_in}" if stand_in else "")
    steps = graph.ordered(study.goals(_tables(study, chapters)))
    for step in steps:
        yield f"{'cached' if step.cached else 'compute':8}  {step}"
    yield f"{len(steps)} tasks, {sum(step.cached for step in steps)} cached"


def run(source: Study | Stored, chapters: list[str], out: Path, client: Any = None) -> Path:
    """Write ``out/results``, ``out/notebooks`` and ``out/html``; return the first page."""
    out = out.absolute()
    earlier = len(chapters) < len(CHAPTERS) and (out / "results").exists()
    profile = source.run["profile"] if isinstance(source, Stored) else source.profile.model_dump()
    if earlier and Stored(out).run["profile"] != profile:
        raise InputError(f"{out} holds chapters of another profile; choose another --out")
    if isinstance(source, Study):
        goals = source.goals(_tables(source, chapters))
        if client:
            cluster.compute(client, goals)
        graph.compute(goals)

    out.mkdir(parents=True, exist_ok=True)
    (out / ".whitebook").touch()
    with FileLock(out / ".lock"), tempfile.TemporaryDirectory(prefix=".stage-", dir=out) as name:
        stage = Path(name)
        for part in ("results", "notebooks"):
            (stage / part).mkdir()
            if earlier:
                shutil.copytree(out / part, stage / part, dirs_exist_ok=True)
        _write_results(source, chapters, stage / "results")

        def draw(chapter: str) -> None:
            log.info("chapter %s", chapter)
            done = notebooks.execute(chapter, {"results": "../results"}, stage / "notebooks")
            notebooks.write(done, stage / "notebooks" / f"{chapter}.ipynb")

        with ThreadPoolExecutor(min(os.cpu_count() or 1, KERNELS)) as pool:
            list(pool.map(draw, chapters))
        log.info("building the book")
        _build(stage)
        for part in PARTS:
            if (out / part).exists():
                os.replace(out / part, stage / f"old-{part}")
            os.replace(stage / part, out / part)
    return out / "html" / "index.html"


def _write_results(source: Study | Stored, chapters: list[str], folder: Path) -> None:
    if isinstance(source, Stored):
        for path in source.folder.glob("*.csv"):
            shutil.copyfile(path, folder / path.name)
    else:
        for name in _tables(source, chapters):
            (folder / f"{name}.csv").write_bytes(results.to_csv(source[name]).encode())
    (folder / "run.json").write_bytes(json.dumps(source.run, indent=2).encode() + b"\n")


def _build(stage: Path) -> None:
    """Build strictly, from a copy of the book's folder with this run's chapters in it."""
    book = stage / "book"
    shutil.copytree(RESOURCES / "book", book, ignore=shutil.ignore_patterns("*.ipynb", "results"))
    shutil.copytree(stage / "results", book / "results")
    for name in ("_config.yml", "_toc.yml"):
        text = (RESOURCES / name).read_text("utf-8").replace("book/", "")
        (book / name).write_text(text, "utf-8")
    for chapter in CHAPTERS:
        if (executed := stage / "notebooks" / f"{chapter}.ipynb").exists():
            shutil.copyfile(executed, book / executed.name)
        else:
            page = notebooks.source(chapter)
            del page.cells[1:]
            note = (
                f"This chapter was not run. To add it, repeat your command with `--only {chapter}`."
            )
            page.cells[0].source = f"{page.cells[0].source.splitlines()[0]}\n\n{note}"
            notebooks.write(page, book / executed.name)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    command += ["build", "-W", "-n", "--keep-going", "-q", str(book)]
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        raise BuildError(f"Jupyter Book failed:\n{done.stderr.split('Traceback')[0][-3000:]}")
    os.replace(book / "_build" / "html", stage / "html")
