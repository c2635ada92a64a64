"""Verdicts: the paper's claims, judged from the other chapters' tables."""

from typing import TYPE_CHECKING

from whitebook.study.chapters import anisotropy, frequency, rfd, sts
from whitebook.study.chapters.verdicts.claims import Judged, Sizes, papers_sizes, studied_in
from whitebook.study.chapters.verdicts.rules import AUTHORS_COMMAND, GIVES, SOURCES, judge_claims
from whitebook.study.tables import Tables, TableStep, gather, gives, giving

if TYPE_CHECKING:
    from whitebook.study.materials import Materials

__all__ = ["AUTHORS_COMMAND"]
READS = ("chosen", "fits", "frequency", "further_trends", "gains", "leace", "search")


def plan(materials: "Materials") -> list[TableStep]:
    chapters = (anisotropy, rfd, sts, frequency)
    steps = [step for chapter in chapters for step in chapter.plan(materials)]
    return [verdicts(studied_in(materials.models_table()), giving(steps, *SOURCES), papers_sizes())]


@gives(*GIVES)
def verdicts(models: list[Judged], sources: list[TableStep], sizes: Sizes) -> Tables:
    """Judge each model that ran. A stand-in's verdict is its own; the original's is "not run"."""
    tables = {name: gather(sources, name) for name in SOURCES if giving(sources, name)}
    return judge_claims(models, tables, sizes)
