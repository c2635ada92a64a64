"""What a chapter leaves in the folder that its parameter ``out`` names."""

from pathlib import Path

from whitebook.common import InputError
from whitebook.outputs import Outputs

_outputs: Outputs | None = None


def start(folder: Path | None) -> None:
    """Leave tables and figures in ``folder`` from now on; with None, nowhere."""
    global _outputs
    _outputs = Outputs(folder) if folder else None
    if _outputs:
        _outputs.check()


def is_on() -> bool:
    return _outputs is not None


def leave(file: str, content: bytes) -> None:
    """Write a file there, if there is such a folder."""
    if Path(file).name != file:
        raise InputError(f"a table or figure needs a plain name, with no folder in it: {file}")
    if _outputs:
        _outputs.write(file, content)
