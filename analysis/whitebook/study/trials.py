"""The steps that train RFD for the study: the search on dev, and the chosen setting on test."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from whitebook.cache import store
from whitebook.cache.steps import Step, step
from whitebook.common import Array, Arrays, as_arrays, from_arrays, log, progress
from whitebook.data.dataset import Data
from whitebook.maths import frequency
from whitebook.maths.sts import spearman
from whitebook.models.encoders import Encoder
from whitebook.models.loading import open_encoder
from whitebook.models.model import Model
from whitebook.models.steps import Cosines, Encoding, predict
from whitebook.rfd.divergence import DivergedError, check_finite, check_vectors, measuring
from whitebook.rfd.game import Setting, Trainer
from whitebook.rfd.training import trainer_for
from whitebook.study.history import History, Measures, prefixed, under

SAVE_EVERY_SECONDS = 120  # an epoch's end is saved unless one was saved more recently than this


@dataclass(frozen=True)
class Bench:
    """What all RFD runs on one model share."""

    model: Model
    corpus: Data
    is_whole_corpus: bool
    ranks: Step
    before: Encoding  # the pretrained model on dev
    # A transformer's frozen states. They are large, so only the steps that train name them as an
    # argument, and a run can free them once those are done.
    targets: Step | None = field(compare=False)

    @property
    def label(self) -> str:
        return self.model.label

    def dev_score(self, measures: Measures) -> float:
        """The Fdeb score, by which a setting is chosen."""
        return spearman(self.before.data.pairs.scores, measures.vanilla)

    def measure(self, encoder: Encoder, setting: Setting) -> Measures:
        """Raises ``DivergedError`` if training has left nothing to measure."""
        encoded = encoder.encode(self.before.data.pairs.sentences)
        original = self.before.encoded().words.astype(np.float64)
        popular = setting.popular(self.ranks.result()["ranks"])[encoded.word_ids]
        check_vectors(encoded.words)
        cosines = _cosines(encoder, encoded.sentences)
        with measuring():
            measures = Measures(
                vanilla=cosines.vanilla,
                wh=cosines.wh,
                probe=frequency.probe(encoded.words, popular),
                error=np.square(encoded.words - original).sum() / np.square(original).sum(),
                lengths=encoded.used_lengths,
            )
        check_finite(*as_arrays(measures).values())
        return measures


def _cosines(encoder: Encoder, sentences: Array) -> Cosines:
    check_vectors(sentences)
    with measuring():
        return predict(encoder, sentences)


def checkpoint_key(bench: Bench, setting: Setting, epochs: tuple[int, ...]) -> str:
    """Where an unfinished training run is kept."""
    return f"{Trial.of(bench, setting, epochs).step.key}-state"


def _train(
    bench: Bench,
    targets: Step | None,
    setting: Setting,
    epochs: tuple[int, ...],
    when_measured: Callable[[Encoder, History], None] | None = None,
) -> tuple[Encoder, History]:
    """Train until the last of ``epochs``, or until it diverges, and measure at each of them.

    An interrupted run goes on from its last saved epoch.
    """
    checkpoint = checkpoint_key(bench, setting, epochs)
    encoder = open_encoder(bench.model)
    frozen = targets.result()["targets"] if targets else None
    ranks = bench.ranks.result()["ranks"]
    trainer = trainer_for(encoder, setting, ranks, bench.corpus.distinct(), frozen)
    history = _resume(trainer, checkpoint)

    last_save = time.monotonic()
    for epoch in progress(range(len(history.losses) + 1, max(epochs) + 1), "training"):
        try:
            losses = trainer.epoch(epoch - 1)
            check_finite(losses)
            if epoch in epochs:
                history.measures[epoch] = bench.measure(encoder, setting)
        except DivergedError as error:
            _warn(bench, setting, epoch, error)
            history.diverged = epoch
            break
        history.losses.append(losses)
        if when_measured and epoch in epochs:
            when_measured(encoder, history)
        if time.monotonic() - last_save >= SAVE_EVERY_SECONDS and epoch < max(epochs):
            store.save(checkpoint, trainer.state() | prefixed("history", history.as_arrays()))
            last_save = time.monotonic()
    store.discard(checkpoint)
    return encoder, history


def _resume(trainer: Trainer, checkpoint: str) -> History:
    # The saved files are closed on return. While they are mapped, the disk cannot reuse them.
    if not (saved := store.load(checkpoint)):
        return History([], {})
    trainer.restore(saved)
    history = History.from_arrays(under("history", saved))
    log.info("resuming after epoch %d", len(history.losses))
    return history


def _warn(bench: Bench, setting: Setting, epoch: int, error: DivergedError) -> None:
    log.warning("%s (%s) diverged at epoch %d: %s", bench.label, setting.label, epoch, error)


@step
def try_setting(
    bench: Bench, targets: Step | None, setting: Setting, epochs: tuple[int, ...]
) -> Arrays:
    """Train once, and give the ``History``, measured on dev at each of ``epochs``.

    A transformer's best weights are set aside. A table is cheaper to train again than to keep.
    """

    def keep_if_best(encoder: Encoder, history: History) -> None:
        best = max(history.measures, key=lambda epoch: bench.dev_score(history.measures[epoch]))
        if best == len(history.losses) and not bench.model.is_static:
            store.save(Trial.of(bench, setting, epochs).weights_key, encoder.weights(), epoch=best)

    _, history = _train(bench, targets, setting, epochs, keep_if_best)
    return history.as_arrays()


@dataclass(frozen=True)
class Trial:
    """One setting of the search."""

    setting: Setting
    epochs: tuple[int, ...]
    step: Step

    @classmethod
    def of(cls, bench: Bench, setting: Setting, epochs: tuple[int, ...]) -> "Trial":
        return cls(setting, epochs, try_setting(bench, bench.targets, setting, epochs))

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


def choose(bench: Bench, trials: list[Trial]) -> Choice | None:
    """Choose by the Fdeb score on dev; None if all diverged before any was measured."""
    options = (
        Choice(trial, epoch, measures)
        for trial in trials
        for epoch, measures in trial.history().measures.items()
    )
    return max(options, key=lambda option: bench.dev_score(option.measures), default=None)


def trained(
    bench: Bench, targets: Step | None, choice: Choice, setting: Setting
) -> tuple[Encoder, History]:
    """The model after the chosen number of epochs at ``setting``; as it was kept, if it was."""
    key = choice.trial.weights_key
    # A GPU does not repeat itself exactly, so a resumed trial may have kept another epoch.
    is_kept = setting == choice.trial.setting and store.describe(key).get("epoch") == choice.epoch
    if is_kept and (weights := store.load(key)):
        encoder = open_encoder(bench.model)
        encoder.load(weights)
        return encoder, choice.trial.history().until(choice.epoch)
    return _train(bench, targets, setting, (choice.epoch,))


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
def score_chosen(
    bench: Bench, targets: Step | None, variant: Variant, trials: list[Trial], tests: list[Data]
) -> Arrays:
    """The chosen setting, or a variant of it: its ``History``, and its ``Cosines`` on each test.

    If it diverges, or there was nothing to choose, the history has no measures.
    """
    choice = choose(bench, trials)
    if choice is None:
        return History([], {}).as_arrays()
    for trial in trials:
        if trial != choice.trial:
            store.discard(trial.weights_key)

    setting = variant.of(choice.trial.setting)
    encoder, history = trained(bench, targets, choice, setting)
    arrays = history.as_arrays()
    if history.diverged:
        return arrays
    try:
        for data in tests:
            cosines = _cosines(encoder, encoder.encode(data.pairs.sentences).sentences)
            arrays |= prefixed(data.key, as_arrays(cosines))
    except DivergedError as error:
        _warn(bench, setting, choice.epoch, error)
        return History(history.losses[:-1], {}, choice.epoch).as_arrays()
    return arrays


@dataclass(frozen=True)
class Run:
    """One RFD run at the setting that dev chose among ``trials``."""

    variant: Variant
    trials: list[Trial]
    step: Step

    @classmethod
    def of(cls, bench: Bench, variant: Variant, trials: list[Trial], tests: list[Data]) -> "Run":
        return cls(variant, trials, score_chosen(bench, bench.targets, variant, trials, tests))

    def history(self) -> History:
        return History.from_arrays(self.step.result())

    def succeeded(self) -> bool:
        """Whether it has scores."""
        return bool(self.history().measures)

    def on_dev(self) -> Measures:
        (measures,) = self.history().measures.values()
        return measures

    def on_test(self, data: Data) -> Cosines:
        return from_arrays(Cosines, under(data.key, self.step.result()))
