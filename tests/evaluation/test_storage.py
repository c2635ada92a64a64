"""The codecs, against FAISS and sentence-transformers."""

import faiss
import numpy as np
import pytest
from planted import FIRST, ROWS, SECOND, WIDTH, planted, searching
from sklearn.decomposition import PCA, TruncatedSVD

from whitebook import Whitening
from whitebook.evaluation import storage, textbook
from whitebook.maths.nearest import top, unit


def searched(name, store):
    """What the codec of this name finds, by its kind of query."""
    (codec,) = (codec for codec in storage.CODECS if codec.name == name)
    return {found.query: found for found in codec.search(store, (1,))}


def test_our_hamming_search_finds_what_faiss_does_in_as_many_bytes():
    store = storage.Store.of(searching(), planted(1, 0.5).astype(np.float32))
    found = searched("bits", store)["coded"]
    fitted = Whitening("bits").fit(store.X[FIRST])
    packed = np.packbits(fitted.transform(store.X) > 0, axis=1)
    index = faiss.IndexBinaryFlat(WIDTH)
    index.add(packed[FIRST])
    distances = np.bitwise_count(packed[SECOND, None] ^ packed[found.best]).sum(axis=2)
    np.testing.assert_array_equal(distances, index.search(packed[SECOND], 10)[0])
    assert found.size == packed.shape[1]


def test_plain_signs_are_the_binary_code_of_sentence_transformers():
    from sentence_transformers.util import quantize_embeddings

    X = planted(1, 0.5).astype(np.float32)
    code, theirs = storage.CODES["signs"], quantize_embeddings(X, "ubinary")
    np.testing.assert_array_equal(code.rounding(X), theirs)
    np.testing.assert_array_equal(np.packbits(code.rounded(X) > 0, axis=1), theirs)
    assert code.size(WIDTH) == theirs.shape[1]


def test_no_codec_finds_a_querys_own_document():
    X = np.tile(np.random.default_rng(1).normal(size=(ROWS, WIDTH)).astype(np.float32), (2, 1))
    for own, share in ((None, pytest.approx(1, abs=0.05)), (FIRST, 0)):
        store = storage.Store.of(searching(own), X)
        every = [found for codec in storage.CODECS for found in codec.search(store, (1,))]
        assert {found.method for found in every} == {codec.name for codec in storage.CODECS}
        for found in every:
            assert found.best.shape == (ROWS, 10)
            assert (found.best == FIRST[:, None]).any(axis=1).mean() == share, found.method


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [(textbook.pca, PCA(5)), (textbook.svd, TruncatedSVD(5, algorithm="arpack", random_state=0))],
)
def test_a_textbook_reduction_is_scikit_learns(ours, theirs):
    X = planted(np.linspace(3, 1, WIDTH), 0.5) + 2
    np.testing.assert_allclose(abs(ours(X, 5)(X)), abs(theirs.fit_transform(X)), atol=1e-4)


@pytest.mark.parametrize("k", [5, WIDTH])
@pytest.mark.parametrize("rows", [WIDTH // 2, ROWS])
def test_rounding_does_not_change_the_random_rotation(rows, k):
    """Some models leave a coordinate at zero, and a small collection leaves directions empty."""
    X = planted(np.linspace(3, 1, WIDTH), 0.5)[:rows].astype(np.float64)
    X[:, :3] = 0
    noises = np.random.default_rng(0).normal(size=(2, *X.shape)) * 1e-9
    one, other = (textbook.random_rotation(X + noise, k).matrix for noise in noises)
    np.testing.assert_allclose(one, other, atol=1e-5)


def test_itq_only_turns_and_comes_nearer_to_the_signs_than_chance_or_faiss():
    X = unit(planted(np.linspace(3, 1, WIDTH), 0.5))
    centred = X - X.mean(axis=0)
    learnt, random = (fit(X, WIDTH)(X) for fit in (textbook.itq, textbook.random_rotation))
    for turned in (learnt, random):
        np.testing.assert_allclose(turned @ turned.T, centred @ centred.T, atol=1e-4)
    theirs = faiss.ITQMatrix(WIDTH)
    theirs.train(centred)
    assert abs(learnt).mean() > max(1.02 * abs(random).mean(), abs(theirs.apply(centred)).mean())


def test_rabitq_rounds_its_query_as_it_says_and_rescoring_mends_its_order():
    X = unit(planted(1, 0.5))
    store = storage.Store.of(searching(), X)
    found = searched("FAISS RaBitQ", store)
    stock = faiss.index_factory(WIDTH, "RR,RaBitQ")
    stock.train(X[FIRST])
    stock.add(X[FIRST])
    assert (found["4 bits"].best == stock.search(X[SECOND], 10)[1]).mean() > 0.99
    assert (found["4 bits"].best == found["float"].best).mean() < 0.9

    candidates = stock.search(X[SECOND], 40)[1]
    best = [row[top(X[[q]], X[row], 10)[0]] for q, row in zip(SECOND, candidates, strict=True)]
    rescored = searched("FAISS RaBitQ, rescored", store)["4 bits"]
    assert (rescored.best == best).mean() > 0.98
    assert rescored.size == found["float"].size == WIDTH // 8 + 8
