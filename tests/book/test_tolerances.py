"""The tolerances of the result tables let no fault in a method through."""

import numpy as np
import pytest
from baselines import ITERATED_RIVALS, NAMES, RULES, SIGNS, baseline, differences, tolerances

from whitebook import open_results
from whitebook.evaluation.storage import CODECS

OF_METHODS = ["variants", "comparison", "sizes", "words", "uses", "codes"]
SAME = 0.02  # two methods that are this close everywhere are one, as far as a table can tell
# Rounding moves these as far as a fault would. FAISS's are not ours, and `bits` and ITQ are held
# to other versions of themselves by the tests of compression and of storage.
UNSTEADY = ("FAISS", "bits", "ITQ")


def swaps(name):
    """Give each method the numbers of its least distinct rival, wherever both were run.

    Yields the two names, the method's own rows, and the faulty ones.
    """
    table = baseline(name)
    numbers = list(table.select_dtypes("float"))
    keys = [column for column in table if column not in (*numbers, "method", "bytes")]
    cases = table.groupby(keys, dropna=False).ngroup().to_numpy()
    codes, methods = table.method.factorize()
    values = np.full((len(methods), cases.max() + 1, len(numbers)), np.nan)
    values[codes, cases] = table[numbers]
    allowed = np.column_stack([tolerances(name, table, column) for column in numbers])
    is_steady = ~methods.str.startswith(UNSTEADY)

    for number in np.flatnonzero(is_steady):
        rows = codes == number
        own, theirs = values[number, cases[rows]], values[:, cases[rows]]
        theirs = np.where(np.isnan(theirs), own, theirs)
        changes = np.nan_to_num(np.abs(theirs - own))
        is_rival = is_steady & (changes.max(axis=(1, 2)) > SAME)
        margins = np.nan_to_num(changes / allowed[rows]).max(axis=(1, 2))
        rival = np.where(is_rival, margins, np.inf).argmin()
        faulty = table[rows].copy()
        faulty[numbers] = theirs[rival]
        yield methods[number], methods[rival], table[rows], faulty


@pytest.mark.parametrize("name", OF_METHODS)
def test_a_method_that_does_what_any_other_does_is_noticed(name):
    """Such as `reduce` that only keeps the first columns, or `whiten` that only centres."""
    unnoticed = [
        (method, rival)
        for method, rival, own, faulty in swaps(name)
        if not differences(name, faulty, own)
    ]
    assert unnoticed == []


@pytest.mark.parametrize("method", [codec.name for codec in CODECS])
def test_a_code_that_loses_a_little_is_noticed_and_a_third_of_that_is_not(method):
    fault = 3 if method == "bits" else 0.6
    fault = 4.5 if method in ITERATED_RIVALS["method"] else fault
    fault = 0.8 if method in SIGNS["method"] else fault
    own = open_results()["codes"].query("method == @method and kind == 'trained'")
    assert len(differences("codes", own.assign(value=own.value - fault), own)) == len(own) > 0
    assert not differences("codes", own.assign(value=own.value - fault / 3), own)


def test_a_noisy_method_or_column_loosens_no_other():
    codes, uses = baseline("codes"), baseline("uses")
    for name, own in [
        ("codes", codes.query("method == 'reduce'")),
        ("uses", uses.query("task != 'cluster' and method != 'whiten'")),
    ]:
        assert len(differences(name, own.assign(value=own.value + 0.5), own)) == len(own)
    assert differences("codes", codes.assign(bytes=codes.bytes + 1), codes)


def test_every_rule_names_tables_that_exist():
    assert {name for rule in RULES for name in rule.tables.split()} <= set(NAMES)
