"""A pytest plugin: nbval compares a cell's words, and this compares the numbers that it masks."""

import re

from nbval.plugin import IPyNbCell

NUMBER = re.compile(r"[+\-\u2212]?\d[\d,]*(?:\.\d+|(?=%))")
SHARE = 0.002  # of the number, which another processor may move it by
compare_words = IPyNbCell.compare_outputs


def numbers(outputs):
    """Each number in the outputs' text, with one unit of its last place."""
    for output in outputs:
        data = output.get("data", {})
        text = data.get("text/markdown") or data.get("text/plain") or ""
        for written in NUMBER.findall(text):
            value = float(written.replace("\u2212", "-").replace(",", ""))
            yield value, 10.0 ** -len(written.partition(".")[2])


def differences(found, expected):
    """The pairs of numbers that are further apart than a flipped rounding, and ``SHARE``."""
    both = zip(numbers(found), numbers(expected), strict=True)
    return [(a, b) for (a, _), (b, unit) in both if abs(a - b) > 1.001 * unit + SHARE * abs(b)]


def compare_outputs(self, test, ref, skip_compare=None):
    if not compare_words(self, test, ref, skip_compare):
        return False
    apart = differences(test, ref)
    self.comparison_traceback += [f"{found} was {expected}" for found, expected in apart]
    return not apart


def pytest_configure():
    IPyNbCell.compare_outputs = compare_outputs
