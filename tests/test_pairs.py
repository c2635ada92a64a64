import csv
import gzip
import io
import json

import pandas as pd
import pytest

from whitebook import read_pairs
from whitebook.common import InputError

ROWS = [
    ('"Stop, he said; now', "NA", 2.5),
    ("null", 'a 5" nail', 0.0),
    ("caf\u00e9\u00a0au lait", "=1+1 <b>$x$</b>", 4.75),
    ("nan", "one\u2028two", 1.0),
]
NAMES = ("sentence1", "sentence2", "score")


def spreadsheet(rows, **options):
    text = io.StringIO()
    csv.writer(text, **options).writerows(rows)
    return text.getvalue()


def raw(template, header=""):
    return header + "".join(template.format(a=a, b=b, s=s, i=i) for i, (a, b, s) in enumerate(ROWS))


STSB = "main\tMSRvid\t2012test\t{i}\t{s}\t{a}\t{b}"
FILES = {
    "stsb.csv": raw(STSB + "\n"),
    "extra-columns.csv": raw(STSB + "\n").replace("nail", "nail\tsource\tlicence"),
    "semeval.tsv": raw("{s}\t{a}\t{b}\n"),
    "sick.txt": raw(
        "{i}\t{a}\t{b}\t{s}\tNEUTRAL\r\n",
        "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment\r\n",
    ),
    "glue.tsv": raw("{i}\tmain\t{a}\t{b}\t{s}\n", "index\tgenre\tsentence1\tsentence2\tscore\n"),
    "plain.csv": spreadsheet(ROWS),
    "excel.csv": "\ufeff"
    + spreadsheet([("Sentence 1", "Sentence 2", "Score"), *ROWS, ("", "", "")]),
    "titled.csv": spreadsheet([("My pairs", "", ""), (), ("left", "right", "rating"), *ROWS]),
    "european.csv": spreadsheet(
        [NAMES, *((a, b, str(s).replace(".", ",")) for a, b, s in ROWS)], delimiter=";"
    ),
    "quoted.tsv": spreadsheet([NAMES, *ROWS], delimiter="\t"),
    "all-quoted.tsv": spreadsheet(ROWS, delimiter="\t", quoting=csv.QUOTE_ALL),
    "lines.jsonl": "\n".join(
        json.dumps(dict(zip(NAMES, row, strict=True)), ensure_ascii=False) for row in ROWS
    ),
}


def content(pairs):
    return list(zip(pairs.first, pairs.second, pairs.scores.tolist(), strict=True))


def saved(tmp_path, text, name="pairs.csv", encoding="utf-8"):
    (tmp_path / name).write_bytes(text.encode(encoding))
    return tmp_path / name


@pytest.mark.parametrize("name", FILES)
def test_every_layout_gives_the_same_pairs(tmp_path, name):
    pairs = read_pairs(saved(tmp_path, FILES[name], name))
    assert (len(pairs), content(pairs)) == (4, ROWS)


def test_parquet_gzip_and_a_named_encoding(tmp_path):
    pd.DataFrame(ROWS, columns=NAMES).to_parquet(tmp_path / "pairs.parquet")
    (tmp_path / "pairs.csv.gz").write_bytes(gzip.compress(FILES["plain.csv"].encode()))
    assert content(read_pairs(tmp_path / "pairs.parquet")) == ROWS
    assert content(read_pairs(tmp_path / "pairs.csv.gz")) == ROWS
    wide = saved(tmp_path, FILES["quoted.tsv"], encoding="utf-16")
    assert content(read_pairs(wide, encoding="utf-16")) == ROWS
    with pytest.raises(InputError, match=r"not utf-8 text.*--encoding"):
        read_pairs(wide)


def test_the_index_that_pandas_writes_is_not_the_score(tmp_path):
    pd.DataFrame(ROWS * 2, columns=["x", "y", "sim"]).to_csv(tmp_path / "pairs.csv")
    assert content(read_pairs(tmp_path / "pairs.csv")) == ROWS * 2


def test_a_sentence_wholly_in_quotes_keeps_them(tmp_path):
    pairs = read_pairs(saved(tmp_path, '1\t"Go."\tb\n2\tc\td\n3\te\tf\n'))
    assert pairs.first[0] == '"Go."'


def test_blank_scores_are_skipped_and_counted(tmp_path):
    pairs = read_pairs(saved(tmp_path, "\ta\tb\n1\tc\td\n\te\tf\n2\tg\th\n"))
    assert (pairs.first, pairs.skipped) == (["c", "g"], 2)


@pytest.mark.parametrize("columns", [("q", "r", "human"), (2, 3, 4), "2, 3, 4"])
def test_columns_can_be_named(tmp_path, columns):
    rows = [("id", "q", "r", "human"), *((7 * i, *row) for i, row in enumerate(ROWS))]
    path = saved(tmp_path, spreadsheet(rows))
    with pytest.raises(InputError, match=r"cannot tell which columns.*--columns"):
        read_pairs(path)
    assert content(read_pairs(path, columns=columns)) == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "it is empty"),
        ("a,b,-1\nc,d,-1\n", "all 2 scores are equal"),
        ("sentence1,sentence2,score\na,b,1\nc,d,high\n", "line 3: the score 'high'"),
        ("sentence1,sentence2,score\na,b,1\nc,d,2,5\n", "line 3 has 4 columns"),
        ("1\ta\tb\n2\tc\td\n3\te\n4\tf\tg\n", "line 3 has 2 columns"),
        ('a,b,1\n"c,d,2\ne,f,3\n', "not valid CSV"),
        ("<!DOCTYPE html>\n<html>Not found</html>\n", "cannot tell which columns"),
        ("".join(f"{i}\ta\tb\n" for i in range(20)), "cannot tell which columns"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"pairs\.csv.*{message}"):
        read_pairs(saved(tmp_path, text))


@pytest.mark.real
def test_the_sts_benchmark_is_whole():
    sizes = {"stsb-train": 5749, "stsb-dev": 1500, "stsb-test": 1379, "stsb-2014": 2250}
    assert {name: len(read_pairs(name)) for name in sizes} == sizes


@pytest.mark.parametrize("last", ["Total,,6", ",,2"])
def test_a_spreadsheets_total_is_not_a_pair(tmp_path, last):
    (tmp_path / "p.csv").write_text(f"a b,c d,1\n,e f,2\ng h,i j,3\nk,l,0\nm,n,0\n{last}\n")
    pairs = read_pairs(tmp_path / "p.csv")
    assert (pairs.scores.tolist(), pairs.skipped) == ([1, 2, 3, 0, 0], 1)


@pytest.mark.parametrize("score", ["#DIV/0!", "inf", "about 2.5"])
def test_a_bad_first_score_is_not_taken_for_a_header(tmp_path, score):
    (tmp_path / "p.csv").write_text(f"a b,c d,{score}\ne,f,2\ng,h,3\ni,j,1\n")
    with pytest.raises(ValueError, match="line 1: the score"):
        read_pairs(tmp_path / "p.csv")


def test_a_column_with_no_text_is_named(tmp_path):
    (tmp_path / "p.csv").write_text("sentence1,sentence2,score\na,,1\nb,,2\n")
    with pytest.raises(ValueError, match="column 2 has no text"):
        read_pairs(tmp_path / "p.csv")


def test_spaces_around_a_sentence_are_dropped_and_those_inside_it_kept(tmp_path):
    (tmp_path / "pairs.csv").write_text("a  b , c,1\nd\u00a0, e f ,2\n", "utf-8")
    assert read_pairs(tmp_path / "pairs.csv").sentences == ["a  b", "d", "c", "e f"]
