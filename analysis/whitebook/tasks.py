"""The expensive steps of the study. Each is a pure function of its arguments, and cached."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

import numpy as np

from whitebook import cache, frequency
from whitebook.cache import Task, task
from whitebook.catalogue import Data, Model
from whitebook.common import Array, Arrays, InputError, log, progress
from whitebook.encoders import Encoded, Encoder, Static
from whitebook.methods import similarities
from whitebook.rfd import Setting
from whitebook.sources import SOURCES
from whitebook.sts import spearman
from whitebook.vectors import Table, read_spacy, read_table

SAVE_EVERY_SECONDS = 120  # an epoch's end is saved unless one was saved more recently than this


@task(version=1)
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
    from whitebook.contextual import Contextual

    return Contextual(model.path)


def _distinct(corpus: Data) -> list[str]:
    pairs = corpus.pairs()
    return list(dict.fromkeys(s for p in zip(pairs.first, pairs.second, strict=True) for s in p))


def _predict(encoder: Encoder, encoded: Encoded) -> Arrays:
    return {name: similarities(name, encoder, encoded) for name in ("vanilla", "wh")}


@task(version=1)
def rank_words(model: Model, corpus: Data) -> Arrays:
    """The frequency rank of each word id."""
    return {"ranks": open_encoder(model).ranks(_distinct(corpus))}


@task(version=1)
def encode(model: Model, data: Data) -> Arrays:
    """The fields of ``Encoded``, and each pair's cosine before and after whitening."""
    encoder = open_encoder(model)
    encoded = encoder.encode(data.pairs().sentences)
    return {**vars(encoded), **_predict(encoder, encoded)}


@task(version=1)
def sample_words(model: Model, corpus: Data) -> Arrays:
    """One vector for each of a sample of word types, and their ids."""
    encoded = open_encoder(model).encode(corpus.pairs().sentences)
    return {"words": encoded.words, "ids": encoded.word_ids}


def as_encoded(result: Arrays) -> Encoded:
    """The result of ``encode`` as an object again."""
    return Encoded(**{field.name: result[field.name] for field in fields(Encoded)})


@task(version=1)
def freeze(model: Model, corpus: Data) -> Arrays:
    """The pretrained states that every RFD run on this model reconstructs."""
    return {"targets": open_encoder(model).targets(_distinct(corpus))}


@dataclass(frozen=True)
class Bench:
    """What all RFD runs on one model share."""

    model: Model
    corpus: Data
    dev: Data
    ranks: Task
    before: Task  # the pretrained model on dev
    targets: Task | None  # a static model's are its own table

    @classmethod
    def of(cls, model: Model, corpus: Data, dev: Data) -> "Bench":
        targets = None if model.kind == "static" else freeze(model, corpus)
        whole = replace(corpus, limit=None)
        return cls(model, corpus, dev, rank_words(model, whole), encode(model, dev), targets)

    @property
    def label(self) -> str:
        return self.model.label

    def measure(self, encoder: Encoder, setting: Setting) -> Arrays:
        """Dev cosines, a fresh probe's scores, and how far the vectors have moved."""
        encoded = encoder.encode(self.dev.pairs().sentences)
        if not np.isfinite(encoded.sentences).all():
            raise InputError(f"RFD diverged on {self.label} ({setting.label}); lower the rate")
        original = self.before.result()["words"].astype(np.float64)
        popular = setting.popular(self.ranks.result()["ranks"])[encoded.word_ids]
        return {
            **_predict(encoder, encoded),
            "probe": frequency.probe(encoded.words, popular),
            "error": np.square(encoded.words - original).sum() / np.square(original).sum(),
            "lengths": encoded.used_lengths,
        }


def _train(
    bench: Bench, setting: Setting, epochs: tuple[int, ...], record: dict[str, list[Array]]
) -> Iterator[Encoder]:
    """Train, filling ``record``, and yield the encoder once measured at each of ``epochs``.

    An interrupted run goes on from its last saved epoch.
    """
    key = f"{try_setting(bench, setting, epochs).key}-state"
    encoder = open_encoder(bench.model)
    targets = bench.targets.result()["targets"] if bench.targets else None
    ranks = bench.ranks.result()["ranks"]
    trainer = encoder.trainer(setting, ranks, _distinct(bench.corpus), targets)
    if saved := cache.load(key):
        trainer.restore(saved)
        record |= {k.split()[1]: list(v) for k, v in saved.items() if k.startswith("record ")}
        log.info("resuming after epoch %d", len(record["losses"]))
    losses, last_save = record.setdefault("losses", []), time.monotonic()
    for number in progress(range(len(losses), max(epochs)), "training"):
        losses.append(trainer.epoch(number))
        if number + 1 in epochs:
            for name, value in bench.measure(encoder, setting).items():
                record.setdefault(name, []).append(value)
            yield encoder
        if time.monotonic() - last_save >= SAVE_EVERY_SECONDS and number + 1 < max(epochs):
            so_far = {f"record {name}": np.array(values) for name, values in record.items()}
            cache.store(key, trainer.state() | so_far)
            last_save = time.monotonic()
    cache.discard(key)


def _dev_scores(bench: Bench, cosines: Array | list[Array]) -> list[float]:
    return [spearman(bench.dev.pairs().scores, row) for row in cosines]


@task(version=1)
def try_setting(bench: Bench, setting: Setting, epochs: tuple[int, ...]) -> Arrays:
    """Train once, and measure on dev at each of ``epochs``; one row of each array an epoch.

    A transformer's best weights are set aside. A table is cheaper to train again than to keep.
    """
    record: dict[str, list[Array]] = {}
    for encoder in _train(bench, setting, epochs, record):
        scores = _dev_scores(bench, record["vanilla"])
        if bench.targets and np.argmax(scores) == len(scores) - 1:
            cache.store(f"{try_setting(bench, setting, epochs).key}-weights", encoder.weights())
    return {name: np.array(values) for name, values in record.items()}


def choose(trials: list[Task]) -> tuple[Task, Setting, int]:
    """The trial, its setting and the epoch with the best Fdeb score on dev. Test plays no part."""
    options = []
    for trial in trials:
        bench, setting, epochs = trial.args
        scores = _dev_scores(bench, trial.result()["vanilla"])
        options.append((max(scores), trial, setting, epochs[int(np.argmax(scores))]))
    return max(options, key=lambda option: option[0])[1:]


@dataclass(frozen=True)
class Variant:
    """A departure from the chosen setting."""

    control: str  # "", "shuffled labels" or "lambda 0"
    seed: int

    @property
    def label(self) -> str:
        return f"seed {self.seed} {self.control}".strip()

    def of(self, chosen: Setting) -> Setting:
        strength = 0.0 if self.control == "lambda 0" else chosen.strength
        shuffled = self.control == "shuffled labels"
        return replace(chosen, seed=self.seed, strength=strength, shuffled_labels=shuffled)


@task(version=1)
def score_chosen(bench: Bench, variant: Variant, trials: list[Task], tests: list[Data]) -> Arrays:
    """The chosen setting, or a variant of it: its measures on dev, and its cosines on ``tests``."""
    trial, chosen, epoch = choose(trials)
    setting = variant.of(chosen)
    if setting == chosen and (weights := cache.load(f"{trial.key}-weights")):
        encoder = open_encoder(bench.model)
        encoder.load(weights)
        row, found = trial.args[2].index(epoch), trial.result()
        result = {k: v[:epoch] if k == "losses" else v[row] for k, v in found.items()}
    else:
        record: dict[str, list[Array]] = {}
        (encoder,) = _train(bench, setting, (epoch,), record)
        result = {k: np.array(v) if k == "losses" else v[0] for k, v in record.items()}
    for number, data in enumerate(tests):
        predicted = _predict(encoder, encoder.encode(data.pairs().sentences))
        result |= {f"{name} on {number}": value for name, value in predicted.items()}
    for other in trials:
        if other.key != trial.key:
            cache.discard(f"{other.key}-weights")
    return result
