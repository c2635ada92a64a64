"""The tasks that train RFD: the search on dev, and the chosen setting on test."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whitebook.cache import store as cache
from whitebook.cache.graph import Task, fingerprint, task
from whitebook.common import Array, Arrays, InputError, log, progress
from whitebook.data.catalogue import Data, Model
from whitebook.maths import frequency
from whitebook.maths.sts import spearman
from whitebook.models.encoders import Encoder
from whitebook.models.steps import MODULES, distinct, encode, open_encoder, predict, rank_words
from whitebook.rfd.game import Setting

TRAINING = fingerprint(f"{MODULES} rfd/* methods/*")
SAVE_EVERY_SECONDS = 120  # an epoch's end is saved unless one was saved more recently than this


@task(TRAINING)
def freeze(model: Model, corpus: Data) -> Arrays:
    """The pretrained states that every RFD run on this model reconstructs."""
    return {"targets": open_encoder(model).targets(distinct(corpus))}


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
    def of(cls, model: Model, corpus: Data, dev: Data, mixed_precision: bool = False) -> "Bench":
        trained = replace(model, precision="bf16") if mixed_precision else model
        targets = None if model.kind == "static" else freeze(trained, corpus)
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
            **predict(encoder, encoded),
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
    trainer = encoder.trainer(setting, ranks, distinct(bench.corpus), targets)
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


@task(TRAINING)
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


@task(TRAINING)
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
        predicted = predict(encoder, encoder.encode(data.pairs().sentences))
        result |= {f"{name} on {number}": value for name, value in predicted.items()}
    for other in trials:
        if other.key != trial.key:
            cache.discard(f"{other.key}-weights")
    return result


def chosen_encoder(bench: Bench, trials: list[Task]) -> Encoder:
    """The model after RFD at the setting that dev chose."""
    trial, setting, epoch = choose(trials)
    if weights := cache.load(f"{trial.key}-weights"):
        encoder = open_encoder(bench.model)
        encoder.load(weights)
    else:
        (encoder,) = _train(bench, setting, (epoch,), {})
    return encoder


@task(TRAINING)
def debias(model: Model, corpus: list[str]) -> Arrays:
    """The weights after RFD at one fixed setting for each kind of model, with no search."""
    static = model.kind == "static"
    setting = Setting("authors", 0.02, 0.005) if static else Setting("equations", 0.1, 5e-5)
    encoder = open_encoder(model)
    trainer = encoder.trainer(setting, encoder.ranks(corpus), corpus, encoder.targets(corpus))
    for number in range(5 if static else 1):
        trainer.epoch(number)
    return encoder.weights()
