"""The names that released notebooks import from ``whitebook.prose``."""

from whitebook.show.prose import (
    budget,
    code,
    each,
    effects,
    estimate,
    lineup,
    listed,
    number,
    plain,
    say,
    score,
    span,
)
from whitebook.show.tables import crosstab, table

__all__ = [
    "budget",
    "code",
    "crosstab",
    "each",
    "effects",
    "estimate",
    "lineup",
    "listed",
    "number",
    "plain",
    "say",
    "score",
    "span",
    "table",
]
