"""Each task's metric against a peer library, on vectors with some structure."""

import numpy as np
import pytest
import pytrec_eval
from sklearn import metrics
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import normalize

from whitebook.evaluation import neighbours
from whitebook.evaluation.candidates import affine_mapper
from whitebook.evaluation.problem import Labels
from whitebook.evaluation.scoring import Mapper, Scorer
from whitebook.evaluation.splits import Bootstrap
from whitebook.evaluation.tasks import classify, cluster
from whitebook.evaluation.tasks.classify import Classify
from whitebook.evaluation.tasks.cluster import Cluster
from whitebook.evaluation.tasks.duplicates import Duplicates
from whitebook.evaluation.tasks.search import Search
from whitebook.evaluation.tasks.translation import Translation
from whitebook.maths.nearest import top
from whitebook.maths.sts import interval

BOOTSTRAP = Bootstrap(200, 0)
PLAIN = affine_mapper("vanilla")


def blobs(seed, n=240, labels=6, noise=1.5):
    rng = np.random.default_rng(seed)
    y = rng.integers(labels, size=n)
    X = rng.normal(size=(labels, 8))[y] + noise * rng.normal(size=(n, 8))
    return X.astype(np.float32), Labels(y, np.arange(n // 2), np.arange(n // 2, n))


def by_trec(documents, queries, relevant):
    cosines = normalize(queries) @ normalize(documents).T
    run = {str(q): {str(d): float(c) for d, c in enumerate(row)} for q, row in enumerate(cosines)}
    found = pytrec_eval.RelevanceEvaluator(relevant, {"ndcg_cut_10"}).evaluate(run)
    return 100 * np.mean([each["ndcg_cut_10"] for each in found.values()])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("size", [6, 60])
def test_ndcg_with_grades_is_trec_evals(seed, size):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(size + 25, 8))
    relevant = {
        str(q): {str(d): int(rng.integers(1, 4)) for d in rng.integers(size, size=q + 1)}
        for q in range(25)
    }
    judged = np.array([[q, d, g] for q, each in relevant.items() for d, g in each.items()], float)
    problem = Search.of_judgements(np.arange(size), size + np.arange(25), judged)
    ours = Scorer(problem, X, BOOTSTRAP).draws(PLAIN)["ndcg@10"][0]
    assert ours == pytest.approx(by_trec(X[:size], X[size:], relevant))


def test_search_for_the_same_label_is_trec_evals():
    X, rows = blobs(0, n=120, labels=9)
    relevant = {
        str(q): {str(d): 1 for d in rows.train if rows.labels[d] == rows.labels[row]}
        for q, row in enumerate(rows.test)
    }
    ours = Scorer(Search.of_labels(rows), X, BOOTSTRAP).draws(PLAIN)["ndcg@10"][0]
    assert ours == pytest.approx(by_trec(X[rows.train], X[rows.test], relevant))


def test_ties_gain_nothing_from_a_sorted_file():
    found = top(np.ones((1, 2)), np.ones((1000, 2)), 200)[0]
    assert 70 < (found < 500).sum() < 130


@pytest.mark.parametrize("count", [1, 10, 499])
def test_ties_fall_as_in_a_stable_sort_whatever_the_processor(count):
    queries, documents = np.sign(np.random.default_rng(1).normal(size=(2, 500, 8)), dtype="f4")
    own = np.arange(500)
    scores = queries @ documents.T
    scores[own, own] = -np.inf
    shuffle = np.random.default_rng(0).permutation(500)
    expected = shuffle[np.argsort(-scores[:, shuffle], axis=1, kind="stable")[:, :count]]
    np.testing.assert_array_equal(top(queries, documents, count, own), expected)


def accuracies(X, rows):
    draws = Scorer(Classify.of_labels(rows), X, BOOTSTRAP).draws(PLAIN)
    return {metric: each[0] for metric, each in draws.items()}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_classification_is_scikit_learns_on_the_vectors_as_they_come():
    X, rows = blobs(1)
    X[:, 0] *= 10
    X, y, rng = X.astype(float), rows.labels, np.random.default_rng(0)
    draws = [classify.few_of_each(y[rows.train], rng) for _ in range(10)]
    assert all(list(np.bincount(y[few])) == [8] * 6 for few in draws)

    def accuracy(model, Z=X):
        each = [model.fit(Z[few], y[few]).score(Z[rows.test], y[rows.test]) for few in draws]
        return 100 * np.mean(each)

    ours, mteb = accuracies(X, rows), LogisticRegression(max_iter=100)
    assert ours["accuracy"] == pytest.approx(accuracy(mteb))
    assert ours["accuracy"] > accuracy(mteb, normalize(X)) + 5
    assert ours["nearest_accuracy"] == pytest.approx(
        accuracy(KNeighborsClassifier(1, metric="cosine"))
    )


@pytest.mark.parametrize("seed", range(2))
def test_the_tuned_classifier_is_scikit_learns_grid_search_on_the_training_rows(seed):
    X, rows = blobs(seed)
    X[:, 0] *= 30
    X, y, rng = X.astype(float), rows.labels, np.random.default_rng(0)
    draws = [classify.few_of_each(y[rows.train], rng) for _ in range(10)]

    def rescaled(few):
        return (X - X[few].mean(axis=0)) / X[few].var(axis=0).mean() ** 0.5

    split = [(draws[0], np.setdiff1d(rows.train, draws[0]))]
    grid = {"C": classify.INVERSE_PENALTIES}
    search = GridSearchCV(LogisticRegression(max_iter=500), grid, cv=split)
    best = search.fit(rescaled(draws[0])[rows.train], y[rows.train]).best_estimator_
    expected = [
        best.fit(Z[few], y[few]).score(Z[rows.test], y[rows.test])
        for few, Z in zip(draws, map(rescaled, draws), strict=True)
    ]
    assert best.C != 1
    assert accuracies(X, rows)["tuned_accuracy"] == pytest.approx(100 * np.mean(expected))


def test_only_mtebs_classifier_depends_on_scale():
    X, rows = blobs(2)
    X[:, 0] *= 4
    large, small = accuracies(X, rows), accuracies(X / 1024, rows)
    assert large.pop("accuracy") > small.pop("accuracy") + 5
    assert large == small


def test_with_no_training_row_to_spare_the_penalty_is_not_tuned():
    X, rows = blobs(0, n=32, labels=4, noise=0.1)
    assert np.bincount(rows.labels[rows.train]).max() <= 8
    assert accuracies(X, rows)["tuned_accuracy"] == 100


def test_the_leading_score_alone_is_the_same_and_takes_one_classifier():
    X, rows = blobs(1)
    scorer = Scorer(Classify.of_labels(rows), X, BOOTSTRAP)
    outcomes = scorer.outcomes(PLAIN)
    assert list(scorer.measure(outcomes, scorer.counts)) == ["accuracy"]
    np.testing.assert_array_equal(scorer.leading(outcomes), scorer.draws(PLAIN)["accuracy"])


@pytest.mark.parametrize("seed", range(3))
def test_the_v_measure_of_a_resample_is_scikit_learns(seed):
    X, rows = blobs(seed)
    found = KMeans(5, random_state=0).fit_predict(X)
    counts = Bootstrap(3, seed).counts(len(X))
    expected = [
        100 * metrics.v_measure_score(rows.labels.repeat(times), found.repeat(times))
        for times in counts.astype(int)
    ]
    np.testing.assert_allclose(cluster.v_measure(rows.labels, found, counts), expected)


def test_clustering_finds_clear_clusters_and_its_interval_holds_its_score():
    X, rows = blobs(0, noise=0.01)
    assert Scorer(Cluster.of_labels(rows), X, BOOTSTRAP).draws(PLAIN)["v_measure"][0] > 99.9
    X, rows = blobs(0, labels=40)
    found = interval(Scorer(Cluster.of_labels(rows), X, BOOTSTRAP).draws(PLAIN)["v_measure"])
    assert found["low"] < found["value"] < found["high"]


@pytest.mark.parametrize("seed", range(4))
def test_duplicates_with_ties_and_weights_are_scikit_learns(seed):
    _, rows = blobs(seed)
    problem = Duplicates.of_labels(rows)
    cosines = np.random.default_rng(seed).random(len(problem.matches)) + problem.matches / 3
    cosines, counts = (cosines / 2).round(1), Bootstrap(3, seed).counts(len(cosines))
    for ours, times in zip(
        np.array(list(problem.measure(cosines, counts).values())).T, counts, strict=True
    ):
        asked = {"y_true": problem.matches, "sample_weight": times}
        best = max(metrics.f1_score(y_pred=cosines >= cut, **asked) for cut in np.unique(cosines))
        assert ours[0] / 100 == pytest.approx(
            metrics.average_precision_score(y_score=cosines, **asked)
        )
        assert ours[1] / 100 == pytest.approx(best)
        assert metrics.f1_score(y_pred=cosines > ours[2], **asked) == pytest.approx(best)


def test_pairs_drawn_from_labels_are_right_and_share_rows_only_within_a_group():
    _, rows = blobs(0)
    problem = Duplicates.of_labels(rows)
    assert (problem.matches == (rows.labels[problem.first] == rows.labels[problem.second])).all()
    uses = {*zip(problem.first, problem.groups, strict=True)}
    uses |= {*zip(problem.second, problem.groups, strict=True)}
    assert len(uses) == len({row for row, _ in uses})
    assert {row for row, _ in uses} <= set(rows.test)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_translation_and_neighbours_are_scikit_learns():
    rng = np.random.default_rng(0)
    targets = rng.normal(size=(200, 8))
    X = np.r_[targets, targets + rng.normal(size=targets.shape)]
    problem = Translation.of_rows(200 + np.arange(200), np.arange(200))
    expected = KNeighborsClassifier(1, metric="cosine").fit(targets, np.arange(200))
    ours = Scorer(problem, X, BOOTSTRAP).draws(PLAIN)["accuracy"][0]
    assert ours == pytest.approx(100 * expected.score(X[200:], np.arange(200)))

    problem = neighbours.of_vectors(X)
    full, cut = (
        NearestNeighbors(n_neighbors=10, metric="cosine").fit(Z).kneighbors()[1]
        for Z in (X, X[:, :5])
    )
    kept = np.mean([len({*full[row]} & {*cut[row]}) for row in problem.queries])
    ours = Scorer(problem, X, BOOTSTRAP).draws(Mapper(lambda _, X: X[:, :5]))["recall@10"][0]
    assert ours == pytest.approx(10 * kept)


@pytest.mark.parametrize("kind", [Classify, Cluster, Search, Duplicates])
def test_no_method_is_fitted_on_a_scored_row(kind):
    X, rows = blobs(0)
    seen = []

    def watched(fit, X):
        seen.append(fit)
        return X

    Scorer(kind.of_labels(rows), X, BOOTSTRAP).draws(Mapper(watched, needs_labels=True))
    label_of = {X[row].tobytes(): rows.labels[row] for row in rows.train}
    for fit in seen:
        assert [label_of[row.tobytes()] for row in fit.vectors] == list(fit.labels)
    assert [len(fit.labels) for fit in seen] == ([48] * 10 if kind is Classify else [120])


def test_the_interval_of_a_gain_covers_the_truth():
    """Queries are independent here, so a very large sample gives the true gain."""
    rng = np.random.default_rng(0)
    documents = rng.normal(size=(50, 8))

    def gain(count, resamples):
        answers = rng.integers(50, size=count)
        X = np.r_[documents, documents[answers] + rng.normal(size=(count, 8))]
        rows = Labels(np.r_[np.arange(50), answers], np.arange(50), 50 + np.arange(count))
        scorer = Scorer(Search.of_labels(rows), X, Bootstrap(resamples, 0))
        cut = scorer.draws(Mapper(lambda _, X: X[:, :5]))
        return interval(cut["ndcg@10"] - scorer.draws(PLAIN)["ndcg@10"])

    truth = gain(50_000, 2)["value"]
    covered = [
        found["low"] < truth < found["high"] for found in (gain(100, 200) for _ in range(200))
    ]
    assert 0.89 <= np.mean(covered) < 0.99
