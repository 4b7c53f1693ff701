"""Trains the stand-ins, and gives DeepDIN's examples external features as prediction meets them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mufold_betaturn.errors import InputError
from mufold_betaturn.features import frag1d, profile
from mufold_betaturn.features.one_hot import one_hot
from mufold_betaturn.features.stand_ins import stand_ins
from mufold_betaturn.networks.heads import FREQUENCIES, STAND_IN_HEADS, Floats, Head
from mufold_betaturn.runtime.manifest import StandIns
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.scorer import Scorer
from mufold_betaturn.training.batches import Example, all_labels
from mufold_betaturn.training.export import export
from mufold_betaturn.training.fitting import Fitter, TrainingData
from mufold_betaturn.training.targets import STAND_IN, UNKNOWN

# The features that come as a program would give them, and how often.
_DECIDED = {(): 0.55, ("frag1d",): 0.15, ("ss8",): 0.15, ("frag1d", "ss8"): 0.15}
_DECISION_NOISE = 0.3
_REAL_PROFILE_SHARE = 0.9
_NO_HIT_SHARE = 0.05


def check_labels(examples: list[Example]) -> None:
    for head in STAND_IN_HEADS:
        if (all_labels(examples, head) == UNKNOWN).all():
            needed = "a profile (--profiles)" if head == FREQUENCIES else f"`{head.name}` labels"
            raise InputError(f"The recipe's stand-ins need training chains with {needed}.")


def fit_stand_ins(
    fitter: Fitter,
    settings: StandIns,
    folds: Sequence[list[Example]],
    valid: list[Example],
    checkpoint_of: Callable[[str], Path],
    folder: Path,
) -> TrainingData:
    """Exports the networks to `folder`, and returns the examples with their stand-ins.

    A training example's come from the network that never saw its family. One that had would be
    right too often, and DeepDIN would learn to trust it too much.
    """
    start = fitter.network.get_weights()
    train: list[Example] = []
    of_valid = []
    for name, held_out in zip(settings.names, folds, strict=True):
        task = replace(STAND_IN, name=name)
        data = TrainingData([e for fold in folds if fold is not held_out for e in fold], valid)
        fitter.network.set_weights(start)
        fitter.standardise(data)
        fitter.fit(task, settings.schedule, data, checkpoint_of(name))
        export(fitter.network, task, folder)
        train += _supplied(held_out, [fitter.logits(task, held_out)])
        of_valid.append(fitter.logits(task, valid))
    return TrainingData(train, list(_supplied(valid, of_valid)), from_any_source)


def keep_stand_ins(scorer: Scorer, model: Model, data: TrainingData, folder: Path) -> TrainingData:
    """For adapting a model: its stand-ins are copied as they are."""
    for name in model.manifest.files:
        if name.startswith(STAND_IN.name):
            (folder / Path(name).name).write_bytes(model.read(name))
    train, valid = (
        [replace(e, supplied=stand_ins(scorer.stand_in_logits(e))) for e in examples]
        for examples in (data.train, data.valid)
    )
    return TrainingData(train, valid, from_any_source)


def from_any_source(example: Example, generator: np.random.Generator) -> Example:
    """Swaps some stand-ins for what a user might supply, so that every mix is familiar."""
    supplied = dict(example.supplied)
    for name in list(_DECIDED)[generator.choice(len(_DECIDED), p=list(_DECIDED.values()))]:
        parts = np.hsplit(supplied[name], frag1d.PARTS if name == "frag1d" else 1)
        supplied[name] = np.hstack([_decided(part, generator) for part in parts])
    if FREQUENCIES in example.soft and generator.random() < _REAL_PROFILE_SHARE:
        supplied["profile"] = real_profile(example)
    elif generator.random() < _NO_HIT_SHARE:
        alone = one_hot(example.sequence)[:, : profile.EMISSIONS]
        supplied["profile"] = profile.from_frequencies(alone)
    return replace(example, supplied=supplied)


def real_profile(example: Example) -> Floats:
    """The example's own profile, with the stand-in's rows where it is unknown."""
    real = profile.from_frequencies(example.soft[FREQUENCIES][:, 0])
    return np.where(example.labels[FREQUENCIES] == UNKNOWN, example.supplied["profile"], real)


def _decided(p: Floats, generator: np.random.Generator) -> Floats:
    """One state for each residue, as from a predictor a little worse than ours."""
    scores = np.log(p + 1e-6) + generator.gumbel(scale=_DECISION_NOISE, size=p.shape)
    states = np.eye(p.shape[1], dtype=np.float32)[scores.argmax(axis=1)]
    return np.asarray(states * p.any(axis=1, keepdims=True))


def _supplied(
    examples: list[Example], logits: Sequence[Sequence[Mapping[Head, Floats]]]
) -> Iterator[Example]:
    for example, *of_networks in zip(examples, *logits, strict=True):
        yield replace(example, supplied=stand_ins(of_networks))
