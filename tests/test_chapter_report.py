"""The commands that the report suggests can be run as they stand."""

import html
import json
import re
import shlex

from whitebook.commands import notebooks, page


def suggested(text):
    return [
        shlex.split(html.unescape(line))
        for line in re.findall(r"(?m)^(?:<pre><code>)?whitebook (.*)", text)
    ]


def test_the_commands_keep_the_encoding_which_older_results_lack(
    command, tiny, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    sentences = (tiny / "train.tsv").read_text("utf-8").replace("\t", "\n")
    (tmp_path / "SENTENCES.txt").write_text(f"{sentences}café\n", "latin-1")
    table = re.sub(r"(?m)^\S+(?= .*\n\Z)", "café", (tiny / "vectors.txt").read_text("utf-8"))
    (tmp_path / "mine.txt").write_text(table, "latin-1")
    options = ["--pairs", tiny / "test.tsv", "--encoding", "latin-1", "--out", "out"]
    code, _, err = command("report", "mine.txt", *options)
    assert code == 0, err

    fit, apply = suggested((tmp_path / "out" / "report.html").read_text("utf-8"))
    for line in (fit, apply):
        code, _, err = command(*line)
        assert code == 0, err
    assert "café" in (tmp_path / "vectors.txt").read_text("utf-8")

    record = tmp_path / "out" / "report-results" / "run.json"
    run = json.loads(record.read_text())
    del run["encoding"]
    record.write_text(json.dumps(run))
    older = page.page(notebooks.execute("report", {}, tmp_path / "out"), "")
    assert ["--encoding" in line for line in suggested(older)] == [False, False]
