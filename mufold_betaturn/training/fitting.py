"""Fits one network, keeping the epoch that does best on the validation set."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import keras
import numpy as np
from keras import ops

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features import Features
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.heads import Floats, Head
from mufold_betaturn.networks.layers import EPSILON, Convolution, Tensor
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import Architecture, Schedule
from mufold_betaturn.runtime.workers import Workers
from mufold_betaturn.training import calibration
from mufold_betaturn.training.batches import (
    Arrays,
    Example,
    Window,
    all_labels,
    inputs_of,
    pack,
    places,
    random_peptide,
    targets_of,
)
from mufold_betaturn.training.checkpoint import Checkpoint
from mufold_betaturn.training.optimisers import Muon
from mufold_betaturn.training.targets import Task, balanced_weights

Vary = Callable[[Example, np.random.Generator], Example]

_WARM_UP_SHARE = 0.05
_STATISTICS_EXAMPLES = 300
_SCORING_WINDOWS = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    train: list[Example]
    valid: list[Example]
    vary: Vary = lambda example, generator: example
    """Changes a training example's features anew for each epoch."""
    peptides: float = 0
    """The chance that a training example is followed by a random stretch of itself."""


class Fitter:
    """One network, compiled once however often it is fitted, as that can cost an epoch's time."""

    def __init__(
        self,
        architecture: Architecture,
        features: Features,
        heads: Sequence[Head],
        seed: int,
        progress: Progress = no_progress,
        *,
        muon: bool = False,
    ) -> None:
        self._architecture, self._features, self._heads = architecture, features, heads
        self._progress = progress
        self.network = self._untrained(seed)
        kernels = [layer.kernel for layer in self.network.layers if isinstance(layer, Convolution)]
        self._optimiser = Muon(kernels if muon else [])
        self._optimiser.weight_decay = keras.Variable(0.0, dtype="float32", trainable=False)
        self._optimiser.exclude_from_weight_decay(var_names=["gain", "bias"])
        self._trainer = _WithLoss(self.network, heads)
        self._trainer.compile(self._optimiser, jit_compile=True)
        self._optimiser.build(self.network.trainable_variables)

    def restart(self, seed: int) -> None:
        """Forgets all training. The seed decides the weights, dropout and the batches' order."""
        for own, new in zip(self.network.variables, self._untrained(seed).variables, strict=True):
            own.assign(new)

    def _untrained(self, seed: int) -> keras.Model:
        self._seed = seed
        keras.utils.set_random_seed(seed)
        return deepdin.build(self._architecture, self._features.widths, self._heads)

    def standardise(self, data: TrainingData) -> None:
        """Sets each input's centre and scale. A column that never varies is shut out for good."""
        sample = data.train[:: math.ceil(len(data.train) / _STATISTICS_EXAMPLES)]
        generator = np.random.default_rng(self._seed)
        inputs = [self._features(data.vary(example, generator)) for example in sample]
        for name in self._features.widths:
            values = np.concatenate([one[name] for one in inputs], dtype=np.float32)
            is_taught = values.any(axis=0) if name == "profile" else True
            reading = self.network.get_layer(deepdin.reading_name(name))
            reading.centre.assign(values.mean(axis=0))
            reading.scale.assign(is_taught * (values.var(axis=0) + EPSILON) ** -0.5)

    def fit(
        self,
        task: Task,
        schedule: Schedule,
        data: TrainingData,
        checkpoint: Path,
        *,
        is_trained: bool = False,
    ) -> None:
        """Trains on from the present weights, or resumes from `checkpoint`.

        Weights that `is_trained` vouches for are kept if no epoch does better.
        """
        for variable in self._optimiser.variables:
            variable.assign(ops.zeros(variable.shape, variable.dtype))
        self._optimiser.weight_decay.assign(schedule.weight_decay)
        state = Checkpoint([*self.network.variables, *self._optimiser.variables], checkpoint)
        if state.epochs_done:
            log.info("Resuming the %s network after epoch %d.", task.name, state.epochs_done)
        elif is_trained:
            state.offer(loss := self.loss(task, data.valid), self.network.get_weights())
            log.info("%s, before training: validation loss %.4f", task.name, loss)
        size, weights = schedule.batch_windows, _loss_weights(task, schedule, data.train)

        def read(batch: list[Window]) -> tuple[Arrays, Arrays]:
            return inputs_of(batch, size, self._features), targets_of(batch, size, weights)

        reader = Workers(
            lambda _: read, [1], ahead=True
        )  # Reads from disk while the network works.
        for epoch in range(state.epochs_done, schedule.epochs):
            title = f"{task.name}, epoch {epoch + 1} of {schedule.epochs}"
            batches = _batches(data, size, np.random.default_rng([self._seed, epoch]))
            with self._progress(title, len(batches)) as advance:
                for step, (inputs, targets) in enumerate(reader.map(batches)):
                    elapsed = (epoch + (step + 0.5) / len(batches)) / schedule.epochs
                    self._optimiser.learning_rate = schedule.learning_rate * _rate(elapsed)
                    self._trainer.train_on_batch(inputs, targets)
                    advance(1)
            if not math.isfinite(loss := self.loss(task, data.valid)):
                raise BetaTurnError(
                    f"Training diverged ({title}). Lower the recipe's learning rate."
                )
            log.info("%s: validation loss %.4f", title, loss)
            state.finish_epoch(loss, self.network.get_weights())
        self.network.set_weights(state.best_weights)

    def loss(self, task: Task, examples: list[Example]) -> float:
        """Measured after calibration, so that balanced and plain weights compare fairly."""
        return sum(
            calibration.fit(head, logits, all_labels(examples, head))[1]
            for head, logits in self.all_logits(task, examples).items()
        )

    def all_logits(self, task: Task, examples: list[Example]) -> dict[Head, Floats]:
        found = self.logits(task, examples)
        return {head: np.concatenate([one[head] for one in found]) for head in task.exported}

    def logits(self, task: Task, examples: list[Example]) -> list[dict[Head, Floats]]:
        windows = pack(examples)
        found: dict[Example, dict[Head, Floats]] = {}
        for first in range(0, len(windows), _SCORING_WINDOWS):
            batch = windows[first : first + _SCORING_WINDOWS]
            inputs = inputs_of(batch, _SCORING_WINDOWS, self._features)
            outputs = self._trainer.predict_on_batch(inputs)
            for row, start, example in places(batch):
                found[example] = {
                    head: outputs[head.level][
                        row,
                        start : start + len(example.labels[head]),
                        deepdin.columns(head, self._heads),
                    ].copy()
                    for head in task.exported
                }
        return [found[example] for example in examples]


class _WithLoss(keras.Model):
    """Adds the cross-entropy of every head. The targets carry its weights."""

    def __init__(self, network: keras.Model, heads: Sequence[Head]) -> None:
        super().__init__(name="trainer")
        self.network = network
        self.heads = lambda: heads  # Hidden from Keras's attribute tracking.
        self.built = True

    def call(self, inputs: Arrays, training: bool = False) -> Tensor:
        return self.network(inputs, training=training)

    def compute_loss(
        self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: None, training: bool
    ) -> Tensor:
        total = 0.0
        # Classes first, as inside the network: sums over a short last axis are slow.
        by_class = {level: ops.transpose(logits, (2, 0, 1)) for level, logits in y_pred.items()}
        for head in self.heads():
            shape = (head.questions, head.classes, -1)
            logits = ops.reshape(by_class[head.level][deepdin.columns(head, self.heads())], shape)
            truth = ops.reshape(ops.transpose(y[head.name], (2, 3, 0, 1)), shape)
            total -= ops.sum(truth * (logits - ops.logsumexp(logits, axis=1, keepdims=True)))
        return total


def _batches(data: TrainingData, size: int, generator: np.random.Generator) -> list[list[Window]]:
    examples = []
    for number in generator.permutation(len(data.train)):
        examples.append(data.vary(data.train[number], generator))
        if data.peptides and generator.random() < data.peptides:
            examples.append(random_peptide(examples[-1], generator))
    windows = pack(examples)
    return [windows[start : start + size] for start in range(0, len(windows), size)]


def _loss_weights(task: Task, schedule: Schedule, examples: list[Example]) -> dict[Head, Floats]:
    weights = {head: np.full(1, share, np.float32) for head, share in task.loss_weights.items()}
    if schedule.balanced:
        for head in task.exported:
            weights[head] = weights[head] * balanced_weights(head, all_labels(examples, head))
    return weights


def _rate(elapsed: float) -> float:
    """The share of the full learning rate: a linear rise, then half a cosine wave."""
    if elapsed < _WARM_UP_SHARE:
        return elapsed / _WARM_UP_SHARE
    return (1 + math.cos(math.pi * (elapsed - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE))) / 2
