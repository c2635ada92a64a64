"""``python -m whitebook``."""

from whitebook.commands.cli import main

main()
