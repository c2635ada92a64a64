"""The names that released notebooks import from ``whitebook.summary``."""

from whitebook.show.summary import (
    CLAIMS,
    better,
    claim,
    first_component,
    guide,
    hypothesis,
    largest_parts,
    settled,
    sign,
)

__all__ = [
    "CLAIMS",
    "better",
    "claim",
    "first_component",
    "guide",
    "hypothesis",
    "largest_parts",
    "settled",
    "sign",
]
