"""``whitebook apply``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def apply(
    transform: Annotated[Path, Argument(help="What `fit` saved.")],
    vectors: Annotated[str, Argument(help="A .npy file, or a table of word vectors.")],
    out: Annotated[Path, Option("--out", "-o", help="A .npy file; for words, .txt or .bin.")],
) -> None:
    """Transform one vector, or millions."""
    from whitebook import Whitening
    from whitebook.commands import shipping

    shipping.check_output(out, {".npy", *shipping.TABLES}, transform, vectors)
    shipping.apply(Whitening.load(transform), vectors, out)
    print(out)
