"""Renew what is made from the chapters' sources: paired notebooks, baselines, the edition."""

import base64
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from whitebook.commands import notebooks, runner
from whitebook.commands.notebooks import CHAPTERS
from whitebook.common import RESOURCES
from whitebook.files import replacing
from whitebook.study import results
from whitebook.study.profile import load_profile
from whitebook.study.study import Study


def pair() -> None:
    """Write each chapter's ``.ipynb``, without outputs."""
    for name in (*CHAPTERS, "report"):
        notebooks.write(notebooks.source(name), notebooks.FOLDER / f"{name}.ipynb")


def baseline() -> None:
    """Execute the ``test`` profile, and keep its text and tables for the tests to compare with."""
    folder, study = RESOURCES / "tests" / "notebooks", Study(load_profile("test"))
    with replacing(folder / "results") as fresh:
        fresh.mkdir()
        for name in study.names:
            table = results.to_csv(study[name])
            if not name.startswith(("cloud", "examples", "predictions")):  # summarised elsewhere
                (fresh / f"{name}.csv").write_bytes(table.encode())
    os.environ["TQDM_DISABLE"] = "1"
    for name in CHAPTERS:
        done = notebooks.execute(name, {"profile": "test"}, folder)
        for cell in done.cells:
            for output in cell.get("outputs", []):
                if "image/png" in output.get("data", {}):
                    output.data["image/png"] = ""  # nbval does not compare images
        notebooks.write(done, folder / f"{name}.ipynb")


def edition(run: str) -> None:
    """Execute the chapters on a run's results, and publish both under ``book/``."""
    book = RESOURCES / "book"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch)
        runner.run(results.Stored(Path(run)), list(CHAPTERS), out)
        with replacing(book / "results") as fresh:
            shutil.copytree(out / "results", fresh)
        for path in (out / "notebooks").glob("*.ipynb"):
            # Here the results are beside the chapters, not beside their folder.
            text = path.read_bytes().replace(rb"\"../results\"", rb"\"results\"")
            (book / path.name).write_bytes(text)
    # The README shows the opening page's figure.
    cells = json.loads((book / "index.ipynb").read_bytes())["cells"]
    shown = (output["data"] for cell in cells for output in cell.get("outputs", []))
    image = next(data["image/png"] for data in shown if "image/png" in data)
    (book / "headline.png").write_bytes(base64.b64decode(image))


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    globals()[command](*arguments)
