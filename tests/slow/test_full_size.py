"""The loaders of the three original tables, on generated files of their real size."""

import gzip
import shutil
import zipfile

import numpy as np
import pytest
from conftest import serve

from whitebook.data.sources import SOURCES
from whitebook.models.catalogue import find_model
from whitebook.models.loading import open_table

pytestmark = pytest.mark.slow
PERIOD = 7  # rows repeat, so the files are quick to write and compress


@pytest.mark.parametrize("name", ["glove-6b", "glove-840b", "gnews"])
def test_a_full_size_table_loads(server, monkeypatch, tmp_path, name):
    source = SOURCES[name]
    (count, width), path = source.shape, server[0] / source.files[0].name
    rows = np.random.default_rng(0).normal(0, 0.4, (PERIOD, width)).round(5).astype(np.float32)

    def write(stream, records):
        for start in range(0, count, 4096):
            numbers = range(start, min(start + 4096, count))
            stream.write(b"".join(b"w%d %s\n" % (i, records[i % PERIOD]) for i in numbers))

    if name == "gnews":
        with gzip.open(path, "wb", compresslevel=1) as stream:
            stream.write(b"%d %d\n" % source.shape)
            write(stream, [row.tobytes() for row in rows])
    else:
        with (
            zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open(source.members[0], "w", force_zip64=True) as stream,
        ):
            write(stream, [" ".join(map(str, row)).encode() for row in rows])

    serve(monkeypatch, server, name)
    table = open_table(find_model(name))
    assert table.vectors.shape == source.shape
    sample = np.r_[0:count:997, count - 1]
    assert [table.rows[f"w{i}"] for i in sample] == sample.tolist()
    np.testing.assert_array_equal(table.vectors[sample], rows[sample % PERIOD])
    shutil.rmtree(tmp_path / "cache")  # gigabytes
