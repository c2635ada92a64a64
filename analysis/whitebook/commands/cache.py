"""``whitebook cache``."""

from typing import Annotated

import typer
from typer import Option

from whitebook.data.sources import SOURCES

app = typer.Typer(help="The cache of downloads and computed results.", no_args_is_help=True)


@app.command()
def info() -> None:
    """Show where the cache is, and what takes up its space."""
    from whitebook.cache import store

    found = store.usage()
    print(store.root())
    for kind, (count, size) in sorted(found.items(), key=lambda item: -item[1][1]):
        print(f"{kind:18}{count:6} entries{size / 1e6:12,.1f} MB")
    print(f"{'total':32}{sum(size for _, size in found.values()) / 1e6:12,.1f} MB")


@app.command()
def clear(
    downloads: Annotated[bool, Option("--downloads", help="Remove the downloads too.")] = False,
) -> None:
    """Remove the computed results. Hugging Face's own cache is left alone."""
    from whitebook.cache import store

    before = sum(size for _, size in store.usage().values())
    store.clear()
    if downloads:
        for file in (file for source in SOURCES.values() for file in source.files):
            (store.root() / "downloads" / file.name).unlink(missing_ok=True)
    print(f"freed {(before - sum(size for _, size in store.usage().values())) / 1e6:,.1f} MB")
