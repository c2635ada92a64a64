"""From the bytes of a word-vector file's words to their text."""

import re

from whitebook.common import log

QUOTED = re.compile(r'"(.*)"', re.DOTALL)
NUMBERED = re.compile(r'"?\d+"?[ \t]')


def spell(words: list[bytes], encoding: str) -> list[str]:
    """Decode all the words of a file, and take off the quotes that R puts around every one."""
    spelt = _decode(words, encoding)
    if damaged := [word for word in spelt if "\0" in word]:
        raise ValueError(f"the word {damaged[0][:40]!r} holds a NUL byte")
    if len(spelt) > 1 and all(map(NUMBERED.match, spelt)):
        raise ValueError(f"every word has a number before it, as in {spelt[0]!r}; drop that column")
    if all(map(QUOTED.fullmatch, spelt)):
        return [word[1:-1].replace('\\"', '"').replace('""', '"') for word in spelt]
    return spelt


def _decode(words: list[bytes], encoding: str) -> list[str]:
    # One --encoding covers all of a command's files, and a table in UTF-8 often goes with pairs
    # that a spreadsheet saved in something else.
    foreign = [word for word in words if not word.isascii()]
    broken = [word for word in foreign if word.decode("utf-8", "ignore").encode() != word]
    if len(broken) > len(foreign) / 2:
        return [word.decode(encoding) for word in words]
    if broken:  # the word2vec tool cuts long words in the middle of a character
        log.warning("words that are not UTF-8, kept with their bytes escaped: %d", len(broken))
    return [word.decode("utf-8", "backslashreplace") for word in words]
