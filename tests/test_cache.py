import re
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import WORDS, write_pairs, write_vectors

from whitebook.cache import graph
from whitebook.cache import store as cache
from whitebook.cache.graph import task
from whitebook.common import PACKAGE
from whitebook.data.catalogue import find_data, find_model
from whitebook.models import steps as tasks
from whitebook.rfd import trials
from whitebook.rfd.game import Setting
from whitebook.rfd.static import StaticTrainer


@pytest.fixture
def counted():
    calls = []

    def square(n, after=None):
        calls.append(n)
        time.sleep(0.02)
        return {"value": np.arange(n) ** 2}

    return square, calls


def test_a_task_runs_once_for_each_argument_and_version(counted):
    square, calls = counted
    for version, n in [(1, 3), (1, 3), (1, 4), (2, 3)]:
        assert task(version)(square)(n).result()["value"][-1] == (n - 1) ** 2
    assert calls == [3, 4, 3]
    one, two = task(1)(square), task(2)(square)
    assert one(5, after=one(3)).key != one(5, after=two(3)).key


@pytest.mark.parametrize("damage", ["flip", "cut", "remove", "meta"])
def test_a_damaged_entry_is_computed_again(counted, damage):
    square, calls = counted
    step = task(1)(square)(5)
    step.result()
    path = cache.root() / "tasks" / step.key / ("meta.json" if damage == "meta" else "0.npy")
    data = path.read_bytes()
    path.write_bytes(data[:-1] + b"\xff" if damage == "flip" else data[:-9])
    if damage == "remove":
        path.unlink()
    assert step.result()["value"].tolist() == [0, 1, 4, 9, 16]
    assert calls == [5, 5]


def test_two_runs_share_the_work_and_repeat_none(counted):
    square, calls = counted
    plan = task(1)(square)
    goals = [plan(n, after=plan(1)) for n in range(2, 8)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(graph.compute, [goals, goals]))
    assert sorted(calls) == list(range(1, 8))


def test_a_changed_file_changes_the_key(tmp_path):
    def key(value, seed):
        model = write_vectors(tmp_path / "v.txt", WORDS[:2], [[value, 1], [2, 3]])
        data = write_pairs(tmp_path / "p.tsv", 30, seed)
        return tasks.encode(find_model(str(model)), find_data(str(data), False)).key

    assert key(1, 0) == key(1, 0)
    assert len({key(1, 0), key(2, 0), key(1, 1)}) == 3


def test_changed_code_changes_the_key_and_changed_comments_do_not(tmp_path, monkeypatch):
    def version(name, code):
        (tmp_path / f"{name}.py").write_text(code)
        return graph.fingerprint(name)

    monkeypatch.setattr(graph, "PACKAGE", tmp_path)
    first = version("a", "def f(x):\n    return x + 1")
    assert version("b", 'def f(x):\n    """Add."""\n    return (x + 1)  # one') == first
    assert version("c", "def f(x):\n    return x + 2") != first


def test_every_module_that_a_key_names_exists():
    named = re.findall(r'(?:fingerprint\(|MODULES = |_BEHIND = )f?"(?:{MODULES})?([^"]*)"', "".join(
        path.read_text("utf-8") for path in PACKAGE.rglob("*.py")
    ))  # fmt: skip
    assert len(named) > 5
    assert [
        n for n in " ".join(named).split() if n[0] != "{" and not any(PACKAGE.glob(f"{n}.py"))
    ] == []


def test_the_cache_can_be_seen_and_cleared(command, counted):
    task(1)(counted[0])(200_000).result()
    (mine := cache.root() / "tasks" / "notes.txt").write_text("not whitebook's")
    assert re.search(r"square +1 entries +1\.6 MB", command("cache", "info")[1])
    assert command("cache", "clear")[:2] == (0, "freed 1.6 MB\n")
    assert list((cache.root() / "tasks").iterdir()) == [mine]


def test_interrupted_training_resumes_from_its_last_epoch(tiny, monkeypatch):
    train, dev = (find_data(str(tiny / name), False) for name in ("train.tsv", "dev.tsv"))
    bench = trials.Bench.of(find_model(str(tiny / "vectors.txt")), train, dev)
    trial = trials.try_setting(bench, Setting("equations", 0.1, 0.01), (1, 2, 5))
    expected = trial.result()
    cache.discard(trial.key)

    epoch, numbers = StaticTrainer.epoch, []

    def interrupted(self, number):
        numbers.append(number)
        if len(numbers) == 4:
            raise KeyboardInterrupt
        return epoch(self, number)

    monkeypatch.setattr(StaticTrainer, "epoch", interrupted)
    monkeypatch.setattr(trials, "SAVE_EVERY_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        trial.result()
    np.testing.assert_equal(trial.result(), expected)
    assert numbers == [0, 1, 2, 3, 3, 4]
    assert not list((cache.root() / "tasks").glob("*-state"))
