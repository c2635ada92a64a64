"""The tasks that read a model and run it. Each is a pure function of its arguments, and cached."""

import numpy as np

from whitebook.cache.graph import Task, fingerprint, task
from whitebook.common import Arrays, InputError
from whitebook.data.catalogue import Data, Model, Remainder
from whitebook.data.sources import SOURCES
from whitebook.data.table import Table
from whitebook.data.vectors import read_spacy, read_table
from whitebook.maths.sts import pair_cosines
from whitebook.maths.whitening import Moments, whitener
from whitebook.models.encoders import Encoded, Encoder, Static
from whitebook.models.tokens import Tokens

MODULES = "models/* data/* maths/*"
ENCODING = fingerprint(MODULES)


@task(ENCODING)
def read_vectors(model: Model) -> Arrays:
    """A word-vector table in rank order, as arrays that open at once."""
    source = SOURCES.get(model.label)
    if source and source.ranks == "key order":
        table = read_spacy(model.path, source.members)
    else:
        table = read_table(model.path, source.members[0] if source and source.members else "")
    if source:
        # Published copies differ by a repeated word or an added <unk>.
        if np.abs(np.subtract(table.vectors.shape, source.shape)).dot([1, 3]) > 2:
            raise InputError(
                f"{model.path} is not {model.label}: its words and dimensions are "
                f"{table.vectors.shape}, and should be {source.shape}"
            )
        if source.ranks == "wordfreq":
            from wordfreq import word_frequency

            # wordfreq ignores case, so a capitalised twin goes after every lowercase form.
            rarity = [
                -word_frequency(w, "en") * (w == w.lower() or w.lower() not in table.rows)
                for w in table.rows
            ]
            table = table.ordered(np.argsort(rarity, kind="stable"))
    return {
        "vectors": table.vectors,
        "words": np.frombuffer("\0".join(table.rows).encode(), np.uint8),
        "rows": np.array(list(table.rows.values())),
        "duplicates": np.array(table.duplicates),
    }


def open_table(model: Model) -> Table:
    """A static model's table, parsed only the first time."""
    stored = read_vectors(model).result()
    words = stored["words"].tobytes().decode().split("\0")
    if len(words) != len(stored["rows"]):
        raise InputError(f"{model.path}: it is damaged; a word holds a NUL byte")
    rows = dict(zip(words, stored["rows"].tolist(), strict=True))
    return Table(stored["vectors"], rows, int(stored["duplicates"]))


def open_encoder(model: Model) -> Encoder:
    """A fresh encoder with the model's published weights."""
    if model.kind == "static":
        return Static(open_table(model))
    from whitebook.models.contextual import Contextual
    from whitebook.models.pipeline import Pipeline

    kind = Pipeline if (model.path / "modules.json").exists() else Contextual
    return kind(model.path, model.prompt, model.precision)


@task(ENCODING)
def measure_table(model: Model) -> Arrays:
    """The fields of ``Moments``, for a static model's whole vocabulary."""
    return dict(vars(Moments.of(read_vectors(model).result()["vectors"])))


def whitening_set(tokens: Tokens) -> Moments:
    """What the paper fits whitening on: a table's vocabulary, or a transformer's sentences."""
    if tokens.model.kind != "static":
        return tokens.moments
    found = measure_table(tokens.model).result()
    return Moments(int(found["count"]), float(found["weight"]), found["mean"], found["scatter"])


def distinct(corpus: Data) -> list[str]:
    """Each sentence once, in the file's order."""
    pairs = corpus.pairs()
    return list(dict.fromkeys(s for p in zip(pairs.first, pairs.second, strict=True) for s in p))


def predict(encoder: Encoder, encoded: Encoded) -> Arrays:
    """Each pair's cosine, before and after the paper's whitening."""
    plain = encoded.sentences
    white = whitener(encoder.whitening_set(plain))(plain)
    return {"vanilla": pair_cosines(plain, plain), "wh": pair_cosines(white, plain)}


@task(ENCODING)
def rank_words(model: Model, corpus: Data) -> Arrays:
    """The frequency rank of each word id."""
    return {"ranks": open_encoder(model).ranks(distinct(corpus))}


@task(ENCODING)
def encode(model: Model, data: Data) -> Arrays:
    """The fields of ``Encoded``, and each pair's cosine before and after whitening."""
    encoder = open_encoder(model)
    encoded = encoder.encode(data.pairs().sentences)
    return {**vars(encoded), **predict(encoder, encoded)}


@task(ENCODING)
def sample_words(model: Model, corpus: Data) -> Arrays:
    """One vector for each of a sample of word types, and their ids."""
    encoded = open_encoder(model).encode(corpus.pairs().sentences)
    return {"words": encoded.words, "ids": encoded.word_ids}


@task(fingerprint(f"{MODULES} rfd/* methods/*"))
def read_tokens(model: Model, data: Data | Remainder, by_layer: bool = False) -> Arrays:
    """Every token's vector. For a transformer of BERT's width, that is 6 kB a token."""
    encoder = open_encoder(model)
    found = encoder.tokens(data.pairs().sentences, by_layer)
    kinds, kind = np.unique(found["ids"], return_inverse=True)
    marks = np.array([not any(map(str.isalnum, word)) for word in encoder.spell(kinds)], bool)
    return found | {"marks": marks[kind] & ~found["special"]}


def open_tokens(step: Task) -> Tokens:
    """The result of ``read_tokens`` as an object; or of ``encode``, with sentence vectors only."""
    model, data = step.args[:2]
    return Tokens(model, data.pairs().sentences, step.result())
