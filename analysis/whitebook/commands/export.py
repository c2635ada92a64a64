"""``whitebook export``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whitebook.common import InputError


def export(
    model: Annotated[str, Argument(help="The transformer that the transform was fitted on.")],
    transform: Annotated[Path, Argument(help="What `fit` saved.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new or empty folder.")],
) -> None:
    """Write a sentence-transformers model that includes the transform, and needs no whitebook."""
    from whitebook import Whitening

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is never overwritten; name a new or empty folder")
    whitening = Whitening.load(transform)

    from whitebook.commands.exporter import export as write

    write(model, whitening, out)
    print(out)
