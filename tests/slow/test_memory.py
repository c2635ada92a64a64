"""Peak memory on a generated table of GNews's size, in a process of its own."""

import subprocess
import sys

import numpy as np
import pytest

pytestmark = pytest.mark.slow
SCRIPT = """
import resource, sys
import numpy as np
from whitebook.models.encoders import Static
from whitebook.rfd.game import Setting
from whitebook.rfd.training import trainer_for
from whitebook.data.table import Table
encoder = Static(Table(np.load(sys.argv[1], mmap_mode="r"), {f"w{i}": i for i in range(3_000_000)}))
trainer = trainer_for(encoder, Setting("authors", 0.02, 0.01), encoder.ranks([]))
errors = [trainer.epoch(number)[:, 0].mean() for number in range(2)]
print(errors[1] < errors[0], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024)
"""


def test_static_rfd_on_three_million_words_fits_in_16_gb(tmp_path):
    table = np.lib.format.open_memmap(tmp_path / "t.npy", "w+", np.float32, (3_000_000, 300))
    table.reshape(-1, 10_000, 300)[:] = np.random.default_rng(0).normal(0, 0.4, (10_000, 300))
    del table
    printed = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path / "t.npy"], text=True)
    (tmp_path / "t.npy").unlink()
    learned, peak = printed.split()
    assert learned == "True"
    assert int(peak) < 16e9
