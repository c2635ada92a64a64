"""The steps that train RFD for the study: the search on dev, and the chosen setting on test."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whitebook.cache import store
from whitebook.cache.steps import Step, step
from whitebook.common import Array, Arrays, InputError, as_arrays, from_arrays, log, progress
from whitebook.data.dataset import Data
from whitebook.maths import frequency
from whitebook.maths.sts import spearman
from whitebook.models.encoders import Encoder
from whitebook.models.loading import open_encoder
from whitebook.models.model import Model
from whitebook.models.steps import Cosines, Encoding, predict
from whitebook.rfd.game import Setting
from whitebook.rfd.training import trainer_for

SAVE_EVERY_SECONDS = 120  # an epoch's end is saved unless one was saved more recently than this


@dataclass(frozen=True)
class Measures(Cosines):
    """A trained model on dev."""

    probe: Array  # a fresh probe's score for each sampled word type
    error: float  # how far the vectors moved, as a share of their squared length
    lengths: Array  # of each word type that dev uses


@dataclass(frozen=True)
class Bench:
    """What all RFD runs on one model share."""

    model: Model
    corpus: Data
    is_whole_corpus: bool
    ranks: Step
    before: Encoding  # the pretrained model on dev
    targets: Step | None  # a static model's are its own table

    @property
    def label(self) -> str:
        return self.model.label

    def dev_score(self, measures: Measures) -> float:
        """The Fdeb score, by which a setting is chosen."""
        return spearman(self.before.data.pairs.scores, measures.vanilla)

    def measure(self, encoder: Encoder, setting: Setting) -> Measures:
        encoded = encoder.encode(self.before.data.pairs.sentences)
        if not np.isfinite(encoded.sentences).all():
            raise InputError(f"RFD diverged on {self.label} ({setting.label}); lower the rate")
        original = self.before.encoded().words.astype(np.float64)
        popular = setting.popular(self.ranks.result()["ranks"])[encoded.word_ids]
        cosines = predict(encoder, encoded.sentences)
        return Measures(
            vanilla=cosines.vanilla,
            wh=cosines.wh,
            probe=frequency.probe(encoded.words, popular),
            error=np.square(encoded.words - original).sum() / np.square(original).sum(),
            lengths=encoded.used_lengths,
        )


@dataclass
class History:
    """What a training run has recorded so far."""

    losses: list[Array]  # for each epoch, (steps, 2): the squared error and the cross-entropy
    measures: dict[int, Measures]  # by the number of epochs finished

    def until(self, epoch: int) -> "History":
        """As if the run had stopped at ``epoch``, and been measured only there."""
        return History(self.losses[:epoch], {epoch: self.measures[epoch]})

    def as_arrays(self) -> Arrays:
        arrays = {"losses": np.array(self.losses), "measured": np.array(list(self.measures), int)}
        for epoch, measures in self.measures.items():
            arrays |= _prefixed(f"epoch {epoch}", as_arrays(measures))
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "History":
        measures = {
            epoch: from_arrays(Measures, _under(f"epoch {epoch}", arrays))
            for epoch in arrays["measured"].tolist()
        }
        return cls(list(arrays["losses"]), measures)


def _prefixed(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    inside = (name for name in arrays if name.startswith(f"{prefix}/"))
    return {name.removeprefix(f"{prefix}/"): arrays[name] for name in inside}


def _train(
    bench: Bench, setting: Setting, epochs: tuple[int, ...]
) -> Iterator[tuple[Encoder, History]]:
    """Train, and yield the encoder and its history once it is measured at each of ``epochs``.

    An interrupted run goes on from its last saved epoch.
    """
    checkpoint = f"{try_setting(bench, setting, epochs).key}-state"
    encoder = open_encoder(bench.model)
    targets = bench.targets.result()["targets"] if bench.targets else None
    ranks = bench.ranks.result()["ranks"]
    trainer = trainer_for(encoder, setting, ranks, bench.corpus.distinct(), targets)
    history = History([], {})
    if saved := store.load(checkpoint):
        trainer.restore(saved)
        history = History.from_arrays(_under("history", saved))
        log.info("resuming after epoch %d", len(history.losses))

    last_save = time.monotonic()
    for epoch in progress(range(len(history.losses) + 1, max(epochs) + 1), "training"):
        history.losses.append(trainer.epoch(epoch - 1))
        if epoch in epochs:
            history.measures[epoch] = bench.measure(encoder, setting)
            yield encoder, history
        if time.monotonic() - last_save >= SAVE_EVERY_SECONDS and epoch < max(epochs):
            store.save(checkpoint, trainer.state() | _prefixed("history", history.as_arrays()))
            last_save = time.monotonic()
    store.discard(checkpoint)


@step
def try_setting(bench: Bench, setting: Setting, epochs: tuple[int, ...]) -> Arrays:
    """Train once, and give the ``History``, measured on dev at each of ``epochs``.

    A transformer's best weights are set aside. A table is cheaper to train again than to keep.
    """
    for encoder, history in _train(bench, setting, epochs):
        scores = [bench.dev_score(measures) for measures in history.measures.values()]
        is_best = np.argmax(scores) == len(scores) - 1
        if is_best and not bench.model.is_static:
            store.save(Trial.of(bench, setting, epochs).weights_key, encoder.weights())
    return history.as_arrays()


@dataclass(frozen=True)
class Trial:
    """One setting of the search."""

    setting: Setting
    epochs: tuple[int, ...]
    step: Step

    @classmethod
    def of(cls, bench: Bench, setting: Setting, epochs: tuple[int, ...]) -> "Trial":
        return cls(setting, epochs, try_setting(bench, setting, epochs))

    @property
    def weights_key(self) -> str:
        return f"{self.step.key}-weights"

    def history(self) -> History:
        return History.from_arrays(self.step.result())


@dataclass(frozen=True)
class Choice:
    """The trial and the epoch that did best on dev."""

    trial: Trial
    epoch: int
    measures: Measures


def choose(bench: Bench, trials: list[Trial]) -> Choice:
    """Choose by the Fdeb score on dev. Test plays no part."""
    options = (
        Choice(trial, epoch, measures)
        for trial in trials
        for epoch, measures in trial.history().measures.items()
    )
    return max(options, key=lambda option: bench.dev_score(option.measures))


def trained(bench: Bench, choice: Choice, setting: Setting) -> tuple[Encoder, History]:
    """The model after the chosen number of epochs at ``setting``; as it was kept, if it was."""
    if setting == choice.trial.setting and (weights := store.load(choice.trial.weights_key)):
        encoder = open_encoder(bench.model)
        encoder.load(weights)
        return encoder, choice.trial.history().until(choice.epoch)
    (finished,) = _train(bench, setting, (choice.epoch,))
    return finished


@dataclass(frozen=True)
class Variant:
    """A departure from the chosen setting."""

    recipe: str
    control: str  # "", "shuffled labels" or "lambda 0"
    seed: int

    @property
    def label(self) -> str:
        return ", ".join(filter(None, [self.recipe, f"seed {self.seed}", self.control]))

    def of(self, chosen: Setting) -> Setting:
        strength = 0.0 if self.control == "lambda 0" else chosen.strength
        shuffled = self.control == "shuffled labels"
        return replace(chosen, seed=self.seed, strength=strength, shuffled_labels=shuffled)


@step
def score_chosen(bench: Bench, variant: Variant, trials: list[Trial], tests: list[Data]) -> Arrays:
    """The chosen setting, or a variant of it: its ``History``, and its ``Cosines`` on each test."""
    choice = choose(bench, trials)
    encoder, history = trained(bench, choice, variant.of(choice.trial.setting))
    arrays = history.as_arrays()
    for data in tests:
        cosines = predict(encoder, encoder.encode(data.pairs.sentences).sentences)
        arrays |= _prefixed(data.key, as_arrays(cosines))
    for trial in trials:
        if trial != choice.trial:
            store.discard(trial.weights_key)
    return arrays


@dataclass(frozen=True)
class Run:
    """One RFD run at the setting that dev chose among ``trials``."""

    variant: Variant
    trials: list[Trial]
    step: Step

    @classmethod
    def of(cls, bench: Bench, variant: Variant, trials: list[Trial], tests: list[Data]) -> "Run":
        return cls(variant, trials, score_chosen(bench, variant, trials, tests))

    def history(self) -> History:
        return History.from_arrays(self.step.result())

    def on_dev(self) -> Measures:
        (measures,) = self.history().measures.values()
        return measures

    def on_test(self, data: Data) -> Cosines:
        return from_arrays(Cosines, _under(data.key, self.step.result()))
