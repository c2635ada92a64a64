"""Which columns of a pairs file are the two sentences and the score.

Either the header names all three, or the table has just two columns of text and one of numbers.
Where two columns could have one role, or one could as well hold ids, the user must say.
"""

import re

from whitebook.data.cells import DIGIT, is_numeric, plain, words_of
from whitebook.data.columns import Column, DoubtError, Layout, find_header, only, split_columns
from whitebook.data.sheets import Row, Sheet

# Whole names, compared without case, spaces or punctuation.
FIRST = {"sentence1", "sentencea", "sent1", "text1", "texta", "s1", "word1"}
SECOND = {"sentence2", "sentenceb", "sent2", "text2", "textb", "s2", "word2"}
PLAIN_SCORES = {"score", "relatednessscore", "similarityscore", "similarity", "gold", "label"}
# Parts of a name, as in relatedness_score or "Human (mean)".
SCORE = re.compile("score|similarity|relatedness")
SCORE_WORDS = {"sim", "gold", "label", "labels", "rating", "human"}
USUAL_TOP_SCORE, HIGHEST_TOP_SCORE = 5, 100
STSB_PLACES = [5, 6, 4]


def is_stsb(row: Row) -> bool:
    """Whether a row is laid out as the STS Benchmark's are, or as the paper's authors' are.

    That is genre, file, year, id, score and two sentences; the authors put PAD in the first four.
    """
    year = re.match(r"20\d\d|PAD$", row.cell(2))
    texts = [row.cell(place) for place in (0, 1, 5, 6)]
    return bool(year) and all(texts) and not any(map(is_numeric, texts))


def find_layout(sheet: Sheet) -> Layout:
    """The layout of a file for which the user gave no columns."""
    header, body = find_header(sheet, lambda names: bool(names & FIRST and names & SECOND))
    columns = split_columns(header, body)
    if header is None and is_stsb(body[0]) and columns[4].holds_numbers:
        return Layout(None, body, STSB_PLACES)
    chosen = _by_name(columns) or _by_shape(columns, len(body))
    return Layout(header, body, [column.place for column in chosen])


def _named_as_score(column: Column) -> bool:
    named = SCORE.search(plain(column.name)) or words_of(column.name) & SCORE_WORDS
    return bool(named) and not column.named_as_id


def _by_name(columns: list[Column]) -> list[Column] | None:
    first = [column for column in columns if plain(column.name) in FIRST]
    second = [column for column in columns if plain(column.name) in SECOND]
    scores = [column for column in columns if _named_as_score(column)]
    if not (first and second and scores):
        return None
    # Beside its score, SICK has a label in words.
    scores = [column for column in scores if column.holds_numbers] or scores
    if not any(plain(column.name) in PLAIN_SCORES for column in scores):
        # A name such as cosine_sim only hints, so other numbers have as good a claim.
        others = (c for c in columns if c.holds_numbers and not (c.named_as_id or _is_index(c)))
        scores += [column for column in others if column not in scores]
    return [
        only(first, "the first sentence"),
        only(second, "the second sentence"),
        only(scores, "the score"),
    ]


def _by_shape(columns: list[Column], rows: int) -> list[Column]:
    texts = [c for c in columns if len(c.cells) > rows / 2 and not c.holds_numbers]
    if len(texts) != 2:
        raise DoubtError(f"text fills {len(texts)} of its columns, not 2")
    for column, other in (texts, texts[::-1]):
        if column.named_as_id or _could_be_tags(column, other):
            raise DoubtError(f"{column} could hold ids or labels, not sentences")
    score = only([c for c in columns if c.holds_numbers and not _is_index(c)], "the score")
    if score.named_as_id or _could_be_ids(score):
        raise DoubtError(f"{score} could hold ids, not scores")
    if not score.name and _starts_off_the_scale(score):
        raise DoubtError(f"the first number in {score} could be its name, not a score")
    return [*texts, score]


def _starts_off_the_scale(column: Column) -> bool:
    first, *rest = column.numbers or [0]
    return first > HIGHEST_TOP_SCORE >= max(rest, default=first)


def _is_index(column: Column) -> bool:
    """Whether a column counts the rows past the usual top score, as pandas' index does."""
    return column.counts_rows and column.numbers[-1] > USUAL_TOP_SCORE


def _could_be_tags(column: Column, other: Column) -> bool:
    """Whether a column has single words that have digits in them, or stand beside sentences."""
    if any(" " in cell for cell in column.cells):
        return False
    with_digits = sum(bool(DIGIT.search(cell)) for cell in column.cells)
    sentences_beside = sum(" " in cell for cell in other.cells)
    return with_digits > len(column.cells) / 2 or sentences_beside > len(other.cells) / 2


def _could_be_ids(column: Column) -> bool:
    """Whether whole numbers have another name than a score's, or are on no scale of scores."""
    numbers = column.numbers
    if _named_as_score(column) or not numbers or not all(value.is_integer() for value in numbers):
        return False
    repeats = len(set(numbers)) < len(numbers)
    return bool(column.name) or max(numbers) > (HIGHEST_TOP_SCORE if repeats else USUAL_TOP_SCORE)
