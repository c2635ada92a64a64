"""What a released ``whitebook`` script calls, until the package is installed again."""

from whitebook.commands.cli import main

__all__ = ["main"]
