"""What chapters draw and write with, under names that stay when the modules behind them move.

A chapter imports from here, from ``whitebook``, and from its own module in ``study.chapters``.
The batch notebook, which opens no study, checks its parameters and writes its files from here too.
"""

from whitebook.data.sources import E5
from whitebook.outputs import Outputs
from whitebook.show import answer, interactive
from whitebook.show.chapter import open_study
from whitebook.show.exercises import check
from whitebook.show.figures import draw, show, stripe
from whitebook.show.findings import finding, note, one
from whitebook.show.geometry import VIEWS, one_of_each_kind, plot_clouds, plot_spectra
from whitebook.show.lines import named_lines
from whitebook.show.names import readable
from whitebook.show.parameters import reject_unknown, typed
from whitebook.show.prose import (
    budget,
    each,
    estimate,
    lineup,
    listed,
    name_of,
    names_of,
    number,
    plain,
    say,
    score,
    span,
)
from whitebook.show.standings import PROMPTED, RECOMMENDED, Standings
from whitebook.show.summary import MARKS, MEASURED, hypothesis, settled
from whitebook.show.tables import crosstab, table
from whitebook.show.task_results import (
    HELD_OUT,
    Codes,
    Gains,
    aims_table,
    at_least,
    first_with,
    rows_with,
    when_it_helps,
)
from whitebook.show.theme import (
    BLACK,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    MARKERS,
    ORANGE,
    PINK,
    RED,
    SKY,
    WIDTH,
)
from whitebook.show.verdicts import by_claim, claim, rfd_on_transformers
from whitebook.study.recipes import is_as_published, with_recipe
from whitebook.study.reference import published
from whitebook.study.tables import MARGIN, RANDOM

__all__ = [
    "BLACK",
    "BLUE",
    "COLOURS",
    "E5",
    "GREEN",
    "GREY",
    "HELD_OUT",
    "MARGIN",
    "MARKERS",
    "MARKS",
    "MEASURED",
    "ORANGE",
    "PINK",
    "PROMPTED",
    "RANDOM",
    "RECOMMENDED",
    "RED",
    "SKY",
    "VIEWS",
    "WIDTH",
    "Codes",
    "Gains",
    "Outputs",
    "Standings",
    "aims_table",
    "answer",
    "at_least",
    "budget",
    "by_claim",
    "check",
    "claim",
    "crosstab",
    "draw",
    "each",
    "estimate",
    "finding",
    "first_with",
    "hypothesis",
    "interactive",
    "is_as_published",
    "lineup",
    "listed",
    "name_of",
    "named_lines",
    "names_of",
    "note",
    "number",
    "one",
    "one_of_each_kind",
    "open_study",
    "plain",
    "plot_clouds",
    "plot_spectra",
    "published",
    "readable",
    "reject_unknown",
    "rfd_on_transformers",
    "rows_with",
    "say",
    "score",
    "settled",
    "show",
    "span",
    "stripe",
    "table",
    "typed",
    "when_it_helps",
    "with_recipe",
]
