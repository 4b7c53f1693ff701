"""Fits one network, keeping the epoch that does best on the validation set."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features import Feature
from mufold_betaturn.files import replacing
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.heads import EXPORTED, Floats, Head
from mufold_betaturn.networks.layers import EPSILON, Tensor
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.manifest import NetworkName, Recipe, Schedule
from mufold_betaturn.runtime.workers import Workers
from mufold_betaturn.training import calibration
from mufold_betaturn.training.batches import (
    Arrays,
    Example,
    all_labels,
    assemble,
    pack,
    places,
    taught_name,
)
from mufold_betaturn.training.targets import HEADS, LOSS_WEIGHTS, balanced_weights

_WARM_UP_SHARE = 0.05
_TEACHER_SHARE = 0.75
_STATISTICS_EXAMPLES = 300
_SCORING_WINDOWS = 4

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    train: list[Example]
    valid: list[Example]
    features: Mapping[str, Feature]


def new_network(recipe: Recipe, data: TrainingData) -> keras.Model:
    keras.utils.set_random_seed(recipe.seed)
    widths = {name: feature.width for name, feature in data.features.items()}
    network = deepdin.build(recipe.architecture, widths, HEADS)
    sample = data.train[:: math.ceil(len(data.train) / _STATISTICS_EXAMPLES)]
    for name, feature in data.features.items():
        values = np.concatenate([feature.compute(e.sequence) for e in sample], dtype=np.float32)
        reading = network.get_layer(deepdin.reading_name(name))
        reading.centre.assign(values.mean(axis=0))
        reading.scale.assign((values.var(axis=0) + EPSILON) ** -0.5)
    return network


def fit(
    network: keras.Model,
    name: NetworkName,
    schedule: Schedule,
    data: TrainingData,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> dict[Head, Floats]:
    """Trains in place, resuming from `checkpoint`. Returns the logits of the validation set."""
    plans = [_batches(data.train, schedule, [seed, epoch]) for epoch in range(schedule.epochs)]
    trainer = _Trainer(network, _loss_weights(name, schedule, data.train))
    trainer.compile(_optimiser(schedule, sum(map(len, plans))), jit_compile=True)
    trainer.optimizer.build(network.trainable_variables)
    state = _State([*network.variables, *trainer.optimizer.variables], checkpoint)
    read = partial(assemble, size=schedule.batch_windows, features=data.features)
    reader = Workers(lambda _: read, [1])  # Reads embeddings from disk while the network works.
    if state.epochs_done:
        log.info("Resuming the %s network after epoch %d.", name, state.epochs_done)
    for epoch in range(state.epochs_done, schedule.epochs):
        title = f"{name}, epoch {epoch + 1} of {schedule.epochs}"
        with progress(title, len(plans[epoch])) as advance:
            for inputs, labels in reader.map(plans[epoch]):
                trainer.train_on_batch(inputs, labels)
                advance(1)
        # Measured after calibration, so that balanced and plain weights compare fairly.
        loss = sum(
            calibration.fit(head, logits, all_labels(data.valid, head))[1]
            for head, logits in _valid_logits(trainer, name, data).items()
        )
        if not math.isfinite(loss):
            raise BetaTurnError(f"Training diverged ({title}). Lower the recipe's learning rate.")
        log.info("%s: validation loss %.4f", title, loss)
        state.finish_epoch(loss, network.get_weights())
    network.set_weights(state.best_weights)
    return _valid_logits(trainer, name, data)


class _Trainer(keras.Model):
    """Adds the loss: cross-entropy of every head, over the labels that are known."""

    def __init__(self, network: keras.Model, weights: Mapping[Head, Floats]) -> None:
        super().__init__(name="trainer")
        self.network = network
        self.class_weights = lambda head: weights[head]  # Hidden from Keras's attribute tracking.
        self.built = True

    def call(self, inputs: Arrays, training: bool = False) -> Tensor:
        return self.network(inputs, training=training)

    def compute_loss(
        self, x: Tensor, y: Tensor, y_pred: Tensor, sample_weight: None, training: bool
    ) -> Tensor:
        total = 0.0
        for head in HEADS:
            logits = y_pred[head.level][..., deepdin.columns(head, HEADS)]
            logits = ops.reshape(logits, (-1, head.questions, head.classes))
            labels = ops.reshape(y[head.name], (-1, head.questions, 1))
            truth = ops.cast(ops.equal(labels, np.arange(head.classes)), "float32")
            if taught_name(head) in y:
                known = ops.sum(truth, axis=-1, keepdims=True)
                taught = ops.reshape(y[taught_name(head)], ops.shape(truth)) * known
                truth = _TEACHER_SHARE * taught + (1 - _TEACHER_SHARE) * truth
            losses = truth * self.class_weights(head) * -ops.log_softmax(logits)
            total += ops.sum(losses) / ops.maximum(ops.sum(truth), 1.0)
        return total


class _State:
    """All that is needed to carry on after an interruption, saved after each epoch."""

    def __init__(self, variables: Sequence[keras.Variable], path: Path) -> None:
        self._variables, self._path = variables, path
        self._losses: list[float] = []
        self.best_weights: list[NDArray[np.float32]] = []
        if path.exists():
            with np.load(path) as saved:
                self._losses = saved["losses"].tolist()
                self.best_weights = [saved[key] for key in saved if key.startswith("best")]
                for number, variable in enumerate(variables):
                    variable.assign(saved[f"now{number}"])

    @property
    def epochs_done(self) -> int:
        return len(self._losses)

    def finish_epoch(self, loss: float, weights: list[NDArray[np.float32]]) -> None:
        if not self._losses or loss < min(self._losses):
            self.best_weights = weights
        self._losses.append(loss)
        arrays = {f"now{i}": variable.numpy() for i, variable in enumerate(self._variables)}
        arrays |= {f"best{i}": values for i, values in enumerate(self.best_weights)}
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, losses=self._losses, **arrays)


def _batches(
    examples: list[Example], schedule: Schedule, seed: list[int]
) -> list[list[list[Example]]]:
    order = np.random.default_rng(seed).permutation(len(examples))
    windows, size = pack(examples[i] for i in order), schedule.batch_windows
    return [windows[start : start + size] for start in range(0, len(windows), size)]


def _loss_weights(
    name: NetworkName, schedule: Schedule, examples: list[Example]
) -> dict[Head, Floats]:
    weights = {head: np.full(1, share, np.float32) for head, share in LOSS_WEIGHTS[name].items()}
    if schedule.balanced:
        for head in EXPORTED[name]:
            weights[head] = weights[head] * balanced_weights(head, all_labels(examples, head))
    return weights


def _optimiser(schedule: Schedule, steps: int) -> keras.optimizers.Optimizer:
    warm_up = int(steps * _WARM_UP_SHARE)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=schedule.learning_rate, warmup_steps=warm_up
    )
    optimiser = keras.optimizers.AdamW(rate, weight_decay=schedule.weight_decay, beta_2=0.99)
    optimiser.exclude_from_weight_decay(var_names=["gain", "bias"])
    return optimiser


def _valid_logits(trainer: _Trainer, name: NetworkName, data: TrainingData) -> dict[Head, Floats]:
    windows = pack(data.valid)
    found: dict[Example, dict[Head, Floats]] = {}
    for first in range(0, len(windows), _SCORING_WINDOWS):
        batch = windows[first : first + _SCORING_WINDOWS]
        outputs = trainer.predict_on_batch(assemble(batch, _SCORING_WINDOWS, data.features)[0])
        for row, start, example in places(batch):
            found[example] = {
                head: outputs[head.level][
                    row, start : start + len(example.labels[head]), deepdin.columns(head, HEADS)
                ]
                for head in EXPORTED[name]
            }
    return {h: np.concatenate([found[e][h] for e in data.valid]) for h in EXPORTED[name]}
