"""``python -m whitebook``."""

from whitebook.cli import main

main()
