"""Preparing text as the paper's authors did: lowercased, with spaces around punctuation."""

from functools import cache, lru_cache
from typing import Any

from whitebook.common import InputError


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


def word_frequencies(language: str) -> dict[str, float]:
    """wordfreq's share of running text for each word of a language, the most frequent first."""
    import wordfreq

    known = sorted(wordfreq.available_languages())
    if language not in known:
        raise InputError(f"no word list for language {language!r}; there are {', '.join(known)}")
    listed = wordfreq.get_frequency_dict(language)
    return {word: listed[word] for word in wordfreq.top_n_list(language, len(listed))}


def tfidf(fit: list[str], scored: list[str], **options: Any) -> Any:
    """Unit rows for ``scored``. A term that ``fit`` lacks is kept, with the greatest weight."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    weights = TfidfTransformer(sublinear_tf=options.pop("sublinear_tf", False))
    same = fit is scored
    counts = CountVectorizer(**options).fit_transform(["?", *scored, *([] if same else fit)])[1:]
    return weights.fit(counts if same else counts[len(scored) :]).transform(counts[: len(scored)])
