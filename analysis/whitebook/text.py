"""Preparing text as the paper's authors did: lowercased, with spaces around punctuation."""

from functools import cache, lru_cache
from typing import Any


@cache
def _tokenizer() -> Any:
    from nltk.tokenize import NLTKWordTokenizer

    return NLTKWordTokenizer()


@lru_cache(maxsize=1 << 16)
def words(sentence: str) -> tuple[str, ...]:
    """NLTK's tokens, punctuation included."""
    return tuple(_tokenizer().tokenize(sentence))


def tokenise(sentence: str) -> str:
    """Lowercase a sentence and join its tokens with spaces."""
    return " ".join(words(sentence.lower()))


def skeleton(sentence: str) -> str:
    """Only the letters and digits, to recognise a sentence however it was tokenised."""
    return "".join(filter(str.isalnum, sentence.lower()))
