"""A real Dask scheduler and two workers, on loopback."""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import pandas as pd
import pytest

from whitebook.cache import cluster, steps, store
from whitebook.study import costs
from whitebook.study.profile import load_profile
from whitebook.study.study import Study

pytestmark = pytest.mark.slow
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and the two workers' processes."""

    def start(*arguments):
        command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))

    processes, file = [], tmp_path / "scheduler.json"
    start("scheduler", "--port", "0", "--scheduler-file", file)
    while not file.exists() or not file.read_text().endswith("}"):
        assert processes[0].poll() is None
        time.sleep(0.1)
    address = json.loads(file.read_text())["address"]
    for _ in range(2):
        start("worker", address, "--nthreads", "1", "--memory-limit", "0", "--no-nanny")
    yield address, processes[1:]
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_gives_the_local_results_though_a_worker_dies(
    dask, tiny_settings, monkeypatch, tmp_path
):
    address, workers = dask
    settings = tiny_settings | {"models": tiny_settings["models"][:1], "static.epochs": [1, 200]}
    study, busy = Study(load_profile("quick", settings)), []
    temporary = [step for step in steps.ordered(study.steps) if costs.cost(step).is_temporary]

    def kill_a_busy_worker():
        while not busy:
            tasks = client.processing()
            busy.extend(w for w, keys in tasks.items() if any("try_setting" in k for k in keys))
            time.sleep(0.02)
        next(w for w in workers if w.pid == pids[busy[0]]).kill()

    with cluster.connect(address) as client:
        client.wait_for_workers(2)
        pids = client.run(lambda: __import__("os").getpid())
        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        cluster.compute(client, study.steps, temporary)
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    assert temporary
    assert [step for step in steps.ordered(study.steps) if not step.cached] == temporary
    found = {name: study[name] for name in study.names}

    monkeypatch.setenv("WHITEBOOK_CACHE", str(tmp_path / "local"))
    assert not any(store.root().glob("steps/*"))
    for name, table in found.items():
        pd.testing.assert_frame_equal(table, study[name], obj=name)
