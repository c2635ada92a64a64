"""``make baseline``: run the ``test`` profile, and keep its text and tables for the tests."""

import logging
import os
import sys
from typing import Any

from whitebook.commands import notebooks, runner
from whitebook.common import RESOURCES, BuildError, InputError, log
from whitebook.files import replacing
from whitebook.study.csv_text import to_csv
from whitebook.study.profile import load_profile
from whitebook.study.study import Study

FOLDER = RESOURCES / "tests" / "notebooks"
SUMMARISED_ELSEWHERE = ("cloud", "examples", "predictions")


def keep_tables(study: Study) -> None:
    """Write every table to ``results/``."""
    with replacing(FOLDER / "results", whole_folder=True) as fresh:
        fresh.mkdir()
        for name in study.names:
            table = to_csv(study[name])
            if not name.startswith(SUMMARISED_ELSEWHERE):
                (fresh / f"{name}.csv").write_bytes(table.encode())


def keep_chapter(name: str) -> None:
    """Execute a chapter, whatever someone has left in its parameters' cell."""
    parameters: dict[str, Any]
    parameters = {"profile": "test", "overrides": {}, "models": None, "seed": None, "out": None}
    done = notebooks.execute(name, parameters, FOLDER)
    for cell in done.cells:
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.data["image/png"] = ""  # nbval does not compare images
    notebooks.write(done, FOLDER / f"{name}.ipynb")


if __name__ == "__main__":
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        chapters = runner.check_chapters(sys.argv[1:])
        study = Study(load_profile("test"))
        keep_tables(study)
        for step in study.goals(study.needed_by(chapters)):
            step.result()
        os.environ["TQDM_DISABLE"] = "1"
        for chapter in chapters:
            log.info("chapter %s", chapter)
            keep_chapter(chapter)
    except (BuildError, InputError) as error:
        sys.exit(f"error: {error}")
