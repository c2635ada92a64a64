"""``whitebook export``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from whitebook.common import InputError


def export(
    model: Annotated[str, Argument(help="The transformer that the transform was fitted on.")],
    transform: Annotated[Path, Argument(help="What `fit` saved.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new or empty folder.")],
    query_prompt: Annotated[
        str | None,
        Option(
            metavar="TEXT",
            help="For encode_query: text, or the name of one of the model's prompts.  "
            "[default: the model's own, or else the fitted one]",
        ),
    ] = None,
    document_prompt: Annotated[
        str | None,
        Option(metavar="TEXT", help="Likewise for encode_document.  [default: the model's own]"),
    ] = None,
) -> None:
    """Write a sentence-transformers model that includes the transform, and needs no whitebook."""
    from whitebook import Whitening

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} exists, and is never overwritten; name a new or empty folder")
    whitening = Whitening.load(transform)

    from whitebook.commands.exporter import export as write

    write(model, whitening, out, query_prompt, document_prompt)
    print(out)
