"""``make bench``: time each job beside its baseline, and write the table in the manual.

With the names of some benchmarks, run those alone and write nothing.
"""

import os
import sys
from importlib.metadata import version

from whitebook.common import RESOURCES

sys.path.append(str(RESOURCES / "tests"))  # for the plain versions of RFD

import arrays
import networks

from whitebook import cache, devices
from whitebook.provenance import processor

PAGE, HEADING = RESOURCES / "book" / "manual" / "benchmarks.md", "## Results\n"
BENCHMARKS = [
    networks.encoding, networks.static_rfd, networks.contextual_rfd,
    arrays.fitting, arrays.from_disk, arrays.reopening, arrays.curve,
]  # fmt: skip

lines = ["| work | baseline | whitebook | result | target | met |", "|---" * 6 + "|"]
for benchmark in BENCHMARKS:
    for row in benchmark() if benchmark.__name__ in (sys.argv[1:] or [benchmark.__name__]) else []:
        lines.append(f"| {' | '.join(row[:-1])} | {'yes' if row.met else '**no**'} |")
        print(lines[-1], flush=True)
if not sys.argv[1:]:
    devices.device()
    peers = ("torch", "sentence-transformers", "scikit-learn", "gensim", "scipy")
    about = (
        f"Measured on {os.cpu_count()} cores of {processor()}, with device {cache.device_used}, "
        f"and {', '.join(f'{name} {version(name)}' for name in peers)}."
    )
    start = PAGE.read_text("utf-8").partition(HEADING)[0]
    PAGE.write_text("\n".join([start + HEADING, about, "", *lines, ""]), "utf-8")
