"""Profiles, verdicts, and the ``paper`` profile's whole graph on tiny models."""

import shutil

import numpy as np
import pandas as pd
import pytest
from conftest import WORDS
from derive import DERIVED, derive
from scipy.stats import spearmanr

from whitebook import open_results, read_pairs
from whitebook.cache import origin, steps, store
from whitebook.common import InputError
from whitebook.study import saving
from whitebook.study.csv_text import from_csv, to_csv
from whitebook.study.judging import judge
from whitebook.study.profile import load_profile
from whitebook.study.study import Study


@pytest.fixture(scope="module")
def paper(tiny_settings, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WHITEBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("WHITEBOOK_DEVICE", "cpu")
        changes = {"repeats": [tiny_settings["test"], tiny_settings["dev"]]}
        changes["contextual.stop_collapsed"] = None  # a tiny model's score swings widely
        study = Study(load_profile("paper", tiny_settings | changes))
        steps.compute(study.steps)
        kept = len(list((store.root() / "steps").glob("*-weights")))
        saving.save(study, study.names, folder := tmp_path_factory.mktemp("results"))
        return {"weights kept": kept, "folder": folder} | {n: study[n] for n in study.names}


def test_paper_searches_the_whole_grid_and_chooses_on_dev(paper):
    search = paper["search"][paper["search"]["lambda"] > 0]
    groups = search.groupby(["model", "recipe"])
    assert groups.size().tolist() == [2 * 3 * 8] * 4
    for _, rows in groups:
        assert rows[rows.chosen].dev.tolist() == [rows.dev.max()]
    assert paper["chosen"].full_grid.all()
    assert set(paper["chosen"].query("control != 'all padding'").seeds) == {3}
    recorded = paper["chosen"].query("control in ('', 'all padding')")
    assert recorded[["model", "recipe", "discriminator_rate", "padding"]].values.tolist() == [
        ["vectors.txt", "authors", 0.001, 0],
        ["vectors.txt", "equations", 0.02, 0],
        ["tiny-bert", "authors", 0.001, 3],
        ["tiny-bert", "authors", 0.001, 128],
        ["tiny-bert", "equations", 0.02, 0],
    ]
    assert paper["weights kept"] == 2  # the transformer's chosen run, for each recipe


def test_only_a_random_start_has_the_lambda_0_control(paper):
    off = paper["chosen"].query("control == 'lambda 0'")
    assert off[["model", "recipe", "lambda"]].values.tolist() == [["vectors.txt", "authors", 0]]
    assert len(paper["chosen"].query("control == 'shuffled labels'")) == 4


def scipy_score(gold, predictions, *parts):
    name = "|".join(filter(None, parts))
    columns = [c for c in predictions if c == name or c.startswith(f"{name}|seed")]
    return np.mean([100 * spearmanr(gold, predictions[c])[0] for c in columns])


def test_scipy_gets_every_score_from_the_saved_predictions(paper, tiny):
    for row in paper["scores"].query("split in ('dev', 'test')").itertuples():
        gold, saved = (
            read_pairs(tiny / f"{row.split}.tsv").scores,
            paper[f"predictions_{row.split}"],
        )
        expected = scipy_score(gold, saved, row.model, row.setting, row.recipe, row.control)
        assert row.value == pytest.approx(expected, abs=0.02)
        assert row.low <= row.value <= row.high


def test_the_chosen_run_is_the_one_that_won_the_search(paper, tiny):
    gold = read_pairs(tiny / "dev.tsv").scores
    for row in paper["search"].query("chosen").itertuples():
        saved = paper["predictions_dev"][f"{row.model}|Fdeb|{row.recipe}|seed 0"]
        assert 100 * spearmanr(gold, saved)[0] == pytest.approx(row.dev, abs=0.02)


def test_curves_and_trends_match_a_naive_version(paper, tiny):
    pairs, saved = read_pairs(tiny / "curves.tsv"), paper["predictions_curves"]["tiny-bert|wh"]
    texts = (f"{a} {b}".split() for a, b in zip(pairs.first, pairs.second, strict=True))
    ranks = np.array([np.mean([WORDS.index(w) + 1 for w in words]) for words in texts])
    order = np.argsort(ranks, kind="stable")

    def score(rows):
        return 100 * spearmanr(pairs.scores[rows], saved[rows])[0]

    for row in paper["curves"].query("model == 'tiny-bert' and setting == 'wh'").itertuples():
        assert row.value == pytest.approx(score(order[: row.pairs]), abs=0.02)
        assert row.mean_rank == pytest.approx(ranks[order[: row.pairs]].mean(), rel=1e-5)
    trends = paper["trends"].query("model == 'tiny-bert' and measure == 'wh'").set_index("scheme")
    for scheme, orders in {
        "pooled": [order],
        "within subsets": [order[order % 2 == part] for part in (0, 1)],
    }.items():
        bins = np.mean([[score(rows) for rows in np.split(o, 5)] for o in orders], axis=0)
        assert trends.value[scheme] == pytest.approx(4 * np.polyfit(range(5), bins, 1)[0], abs=0.02)


def test_claims_cover_the_papers_models_and_follow_from_their_intervals(paper):
    assert list(paper["claims"]) == ["claim", "model", "paper", "ours", "low", "high", "verdict"]
    verdicts = paper["verdicts"]
    absent, ran = (verdicts[(verdicts.verdict == "not run") == flag] for flag in (True, False))
    assert len(set(absent.model)) == 6
    assert absent.ours.isna().all()
    assert absent.query("claim == 'i-size'")[["model", "paper"]].values.tolist() == [
        ["roberta", 10.7]
    ]
    assert {c.split("-")[0] for c in ran.claim} == {"i", "ii", "iii", "iv", "v", "vi", "vii"}
    scored = paper["evidence"].query("verdict != 'not run' and claim != 'vii'")
    expected = [judge(r.expects, r.value, r.low, r.high) for r in scored.itertuples()]
    assert list(scored.by_interval) == expected
    assert scored.verdict.equals(scored.by_interval.where(scored.withheld.isna(), "inconclusive"))
    assert list(paper["conclusions"].basis) == ["other models"] * 7


def test_trends_from_the_saved_cosines_are_the_models_own_and_their_differences(paper):
    keys = ["model", "scheme", "measure"]
    paired = paper["paired_trends"].query("kept == 'all pairs'")
    own = paired[paired.control == ""].set_index(keys)
    expected = paper["trends"].set_index(keys).loc[own.index]
    np.testing.assert_allclose(own[list(expected)], expected, atol=0.05)
    differences = paired[paired.control == "tiny-bert"].set_index(keys).value["vectors.txt"]
    expected = own.value["vectors.txt"] - own.value["tiny-bert"]
    np.testing.assert_allclose(differences, expected[differences.index], atol=1e-4)


def test_the_other_years_trend_is_the_mean_of_each_ones_naive_trend(paper, tiny):
    naive = []
    for name in ("test.tsv", "dev.tsv"):
        pairs, saved = read_pairs(tiny / name), paper["predictions_repeats"].query("data == @name")
        texts = (f"{a} {b}".split() for a, b in zip(pairs.first, pairs.second, strict=True))
        order = np.argsort(
            [np.mean(list(map(WORDS.index, words))) for words in texts], kind="stable"
        )
        cosines = saved["vectors.txt|vanilla"].to_numpy()
        bins = [
            100 * spearmanr(pairs.scores[rows], cosines[rows])[0] for rows in np.split(order, 5)
        ]
        naive.append(4 * np.polyfit(range(5), bins, 1)[0])
    found = paper["further_trends"].query(
        "model == 'vectors.txt' and control == '' and measure == 'vanilla'"
        " and kept == 'all pairs' and scheme == 'pooled'"
    )
    assert list(found.data) == ["test.tsv", "dev.tsv", "the other years"]
    assert list(found.value) == pytest.approx([*naive, np.mean(naive)], abs=0.02)


def test_stored_tables_give_the_same_verdicts_with_no_step_run(paper, tmp_path):
    folder = shutil.copytree(paper["folder"], tmp_path / "results")
    open_results(folder)["provenance"].assign(commit="old").to_csv(
        folder / "provenance.csv", index=False
    )
    for name in DERIVED:
        (folder / f"{name}.csv").unlink()
    derive(folder)
    results = open_results(folder)
    for name in DERIVED:
        pd.testing.assert_frame_equal(results[name], paper[name])
    record = results["provenance"]
    with_rows = set(DERIVED) - {"authors_curves"}  # these pairs are not STS-14's
    assert set(record.table[record.commit == origin.commit()]) == with_rows
    assert not set(record.table[record.commit == "old"]) & set(DERIVED)
    assert set(store.usage()) == {"tokenise_sentences"}  # which is part of reading the pairs

    run = folder / "run.json"
    run.write_text(run.read_text().replace(results.run["data"]["curves"]["revision"], "other"))
    with pytest.raises(InputError, match="has changed since"):
        derive(folder)


def test_pairs_with_unknown_tokens_are_counted_and_left_out(tiny_settings, tiny, tmp_path):
    lines = (tiny / "curves.tsv").read_text().splitlines()
    marked = [f"{line} zzz zzz" for line in lines[:20]] + lines[20:]
    (tmp_path / "curves.tsv").write_text("\n".join(marked))
    changes = {"models": [str(tiny / "vectors.txt")], "curves": str(tmp_path / "curves.tsv")}
    study = Study(load_profile("quick", tiny_settings | changes))
    assert study["unknown_tokens"].values.tolist() == [["zzz", 20]]
    assert study["pair_ranks"].unknown.tolist() == [2] * 20 + [0] * 100
    pooled = study["paired_trends"].query("scheme == 'pooled' and measure == 'vanilla'")
    assert pooled.pairs.tolist() == [120, 100]


@pytest.mark.parametrize(
    ("expects", "low", "high", "verdict"),
    [
        ("rise", 0.1, 5, "reproduced"),
        ("rise", -0.5, 0.9, "not reproduced"),
        ("rise", -0.5, 3, "inconclusive"),
        ("no rise", -4, 0.9, "reproduced"),
        ("no rise", -0.5, 3, "inconclusive"),  # holding zero is not enough
        ("no rise", 1.1, 3, "not reproduced"),
        ("fall", -5, -0.1, "reproduced"),
        ("no fall", -5, -2, "not reproduced"),
        ("size", 8, 13, "reproduced"),
        ("size", 6, 10, "inconclusive"),
        ("size", 5, 8.9, "not reproduced"),
    ],
)
def test_verdict_rules(expects, low, high, verdict):
    assert judge(expects, (low + high) / 2, low, high, paper=10) == verdict


def test_a_stand_in_has_its_own_name_and_a_short_budget_refutes_nothing(tiny_settings, tiny):
    changes = {
        "models": ["glove-840b", "gnews"],
        "stand_ins": {"glove-840b": str(tiny / "vectors.txt"), "gnews": None},
        "static": {"recipes": ["equations"], "rates": [1e-4]},  # too slow to change anything
    }
    study = Study(load_profile("quick", tiny_settings | changes))
    models = study["models"].set_index("model")
    assert models.status.to_dict() == {
        "vectors.txt": "studied", "glove-840b": "not run", "gnews": "not run",
    }  # fmt: skip
    assert "WHITEBOOK_DATA" in models.note["gnews"]
    size = study["verdicts"].query("claim == 'ii-size'").set_index("model")
    assert size.high["vectors.txt"] < 6.7  # the full grid would have made this a refutation
    assert size.verdict.to_dict() == {"vectors.txt": "inconclusive", "glove-840b": "not run"}


def test_pairs_that_were_trained_on_are_also_left_out(tiny_settings, tiny, tmp_path):
    lines = (tiny / "test.tsv").read_text().splitlines()[:30]
    (tmp_path / "corpus.tsv").write_text("\n".join(line.upper() for line in lines))
    changes = {"models": [str(tiny / "vectors.txt")], "corpus": str(tmp_path / "corpus.tsv")}
    scores = Study(load_profile("quick", tiny_settings | changes))["scores"]
    assert set(scores.query("split == 'test without overlap'").pairs) == {90}


def test_a_profile_extends_another_and_takes_dotted_overrides(tmp_path):
    (tmp_path / "mine.yml").write_text("extends: cpu\nstatic: {rates: [1e-3]}\n")
    profile = load_profile(str(tmp_path / "mine.yml"), {"static.seeds": 2})
    assert (profile.name, profile.static.rates, profile.static.seeds) == ("mine", [0.001], 2)
    assert profile.search("roberta", "contextual").lambdas == [0.02]
    assert load_profile("paper").stand_ins == {}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"sede": 1}, r"sede is not a setting \(did you mean seed"),
        ({"seed": "one"}, "seed: .*integer"),
        ({"static.rates": [-1]}, "static.rates.0: .*greater than 0"),
        ({"models": []}, "models: .*at least 1"),
        ({"per_model.bert.epoch": [1]}, "per_model.bert.epoch is not a setting"),
        ({"version": 2}, "version"),
    ],
)
def test_a_bad_setting_is_named(overrides, message):
    with pytest.raises(InputError, match=message):
        load_profile("quick", overrides)


def test_names_stay_text_in_csv():
    frame = pd.DataFrame({"model": ["=1+1", "'=x", "NA", "007", "-x"], "value": [-1.5, 2, 3, 4, 5]})
    text = to_csv(frame)
    assert text.splitlines()[1] == "'=1+1,-1.5"
    pd.testing.assert_frame_equal(from_csv(text), frame)


def test_shares_of_the_gain_sum_to_the_papers_gain(paper):
    shares = (
        paper["parts"].query("measure == 'share'").pivot(index="model", columns="part")["value"]
    )
    gains = (
        paper["gains"].query("split == 'test' and contrast == 'wh - vanilla'").set_index("model")
    )
    np.testing.assert_allclose(shares.pop("all"), gains.value[shares.index], atol=0.01)
    np.testing.assert_allclose(shares.sum(axis=1), gains.value[shares.index], atol=0.01)


def test_the_papers_own_fit_is_among_the_four(paper):
    fits = paper["fits"].set_index(["model", "state", "fit"]).value
    gains = paper["gains"].query("split == 'test' and leading").set_index(["model", "contrast"])
    for model, fit in [("vectors.txt", "word types"), ("tiny-bert", "scored sentences")]:
        assert fits[model, "pretrained", fit] == pytest.approx(
            gains.value[model, "wh - vanilla"], abs=0.02
        )
    # The table of gains averages three seeds, of which this is the first.
    seed = paper["scores"].query("split == 'test' and leading and setting == 'Fdeb'")
    before = paper["fits"].query("state == 'Fdeb'").groupby("model").before.first()
    assert all(
        r.worst_seed - 0.02 <= before[r.model] <= r.best_seed + 0.02 for r in seed.itertuples()
    )
