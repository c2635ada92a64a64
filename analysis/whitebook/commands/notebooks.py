"""Executing one chapter with papermill, and dressing the result for the book."""

import logging
import os
import re
import tempfile
import uuid
from pathlib import Path
from typing import Any

import jupytext
import nbformat
import papermill
from nbformat import NotebookNode
from traitlets.config import Config

from whitebook.common import RESOURCES, BuildError

FOLDER = RESOURCES / "notebooks"
CHAPTERS = (
    "index", "anisotropy", "variants", "rfd", "sts", "frequency", "verdicts", "removes", "instead",
    "crosschecks",
)  # fmt: skip


def source(name: str) -> NotebookNode:
    """A chapter's notebook without outputs, with cell ids that do not change between runs."""
    notebook: NotebookNode = jupytext.read(FOLDER / f"{name}.py")
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
    notebook.metadata.jupytext = {"formats": "ipynb,py:percent"}
    return notebook


def tables_used(name: str) -> list[str]:
    """The result tables that a chapter reads."""
    return re.findall(r"""study\[["'](\w+)["']\]""", (FOLDER / f"{name}.py").read_text("utf-8"))


def write(notebook: NotebookNode, path: Path) -> None:
    """Save a notebook."""
    nbformat.write(notebook, path)


def execute(name: str, parameters: dict[str, Any], folder: Path) -> NotebookNode:
    """Run a chapter with ``folder`` as its working directory."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # Local sockets, where there are any, keep the kernel off the network.
    config = Config({"KernelManager": {"transport": "ipc" if os.name == "posix" else "tcp"}})
    if os.name == "posix":
        config.KernelManager.ip = os.path.join(tempfile.gettempdir(), f"kernel-{uuid.uuid4().hex}")
    try:
        done: NotebookNode = papermill.execute_notebook(
            source(name),
            None,
            parameters,
            resources={"metadata": {"path": str(folder)}},  # `cwd` would move every thread
            progress_bar=False,
            config=config,
            # Stopping a kernel interrupts it first, which it would log as an error.
            extra_arguments=["--IPKernelApp.log_level=CRITICAL"],
            shutdown_kernel="immediate",
        )
    except papermill.PapermillExecutionError as error:
        raise BuildError(
            f"chapter {name} failed in code cell {error.exec_count} with {error.ename}: "
            f"{error.evalue}\n\n{error.source}"
        ) from error
    for key in ("papermill", "jupytext", "language_info"):
        done.metadata.pop(key, None)
    done.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for number, cell in enumerate(done.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": list(cell.metadata.get("tags", []))}  # drops the timings
        if cell.cell_type == "code":
            _dress(cell)
    return done


def _dress(cell: NotebookNode) -> None:
    """Fold code unless it is tagged ``show``, and hand a figure's alt text to the book."""
    tags = cell.metadata["tags"]
    if {"parameters", "injected-parameters", "setup"} & set(tags):
        tags.append("remove-cell")
    elif "prose" in tags:
        tags.append("remove-input")
    elif "show" not in tags:
        tags.append("hide-input")
    for output in cell.outputs:
        if alt := output.get("metadata", {}).get("image/png", {}).get("alt"):
            cell.metadata["mystnb"] = {"image": {"alt": alt}}
