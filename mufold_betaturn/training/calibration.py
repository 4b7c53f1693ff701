"""Makes probabilities mean what they say, and picks the thresholds for calls."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.networks.heads import IN_TURN, IS_TURN, Floats, Head, calibrated, probabilities
from mufold_betaturn.runtime.manifest import Calibration, Thresholds
from mufold_betaturn.training.batches import Example, all_labels
from mufold_betaturn.training.metrics import Counts
from mufold_betaturn.training.targets import UNKNOWN, Labels
from mufold_betaturn.turns import covered, reaches

# Worth about one example: it keeps the bias of a class that is rare or absent finite.
_RIDGE = 1.0
_NEWTON_STEPS = 30
_THRESHOLDS = np.arange(1, 100) / 100
_NEIGHBOURS = 5


def fit(head: Head, logits: Floats, labels: Labels) -> tuple[Calibration, float]:
    """One scale, and a bias for each class, by Newton's method; and the mean loss with them."""
    known = (labels != UNKNOWN).all(axis=1)
    z = logits[known].astype(np.float64).reshape(-1, head.questions, head.classes)
    truth = labels[known][..., None] == np.arange(head.classes)
    identity = np.r_[1.0, np.zeros(head.width)]

    def log_p(parameters: NDArray[np.float64]) -> NDArray[np.float64]:
        scaled = parameters[0] * z + parameters[1:].reshape(head.questions, head.classes)
        return np.asarray(scaled - np.logaddexp.reduce(scaled, axis=-1, keepdims=True))

    def cost(parameters: NDArray[np.float64]) -> float:
        penalty = _RIDGE / 2 * np.square(parameters - identity).sum()
        return float(penalty - log_p(parameters)[truth].sum())

    parameters = identity
    for _ in range(_NEWTON_STEPS):
        p = np.exp(log_p(parameters))
        gradient = np.r_[((p - truth) * z).sum(), (p - truth).sum(axis=0).ravel()]
        gradient += _RIDGE * (parameters - identity)
        step = np.linalg.solve(_hessian(p, z) + _RIDGE * np.eye(len(identity)), gradient)
        before = cost(parameters)
        while np.abs(step).max() > 1e-5 and cost(parameters - step) > before:
            step /= 2
        parameters = parameters - step
        if np.abs(step).max() <= 1e-5:
            break
    scale, *bias = parameters.round(5).tolist()
    loss = -log_p(parameters)[truth].sum() / max(1, truth.sum())
    return Calibration(scale, tuple(bias)), float(loss)


def _hessian(p: NDArray[np.float64], z: NDArray[np.float64]) -> NDArray[np.float64]:
    _, questions, classes = p.shape
    deviation = z - (p * z).sum(axis=-1, keepdims=True)
    hessian = np.diag(np.r_[(p * deviation**2).sum(), p.sum(axis=0).ravel()])
    hessian[0, 1:] = hessian[1:, 0] = (p * deviation).sum(axis=0).ravel()
    for question in range(questions):
        block = slice(1 + question * classes, 1 + (question + 1) * classes)
        hessian[block, block] -= p[:, question].T @ p[:, question]
    return hessian


def thresholds(
    logits: Mapping[Head, Floats], fits: Mapping[str, Calibration], valid: list[Example]
) -> Thresholds:
    p_residue, p_window = (rows[:, 0] for rows in probabilities(calibrated(logits, fits)))
    in_turn, is_turn = all_labels(valid, IN_TURN)[:, 0], all_labels(valid, IS_TURN)[:, 0]
    known = is_turn != UNKNOWN
    turn = best_threshold(p_window[known], is_turn[known] == 1)

    ends = np.cumsum([len(example.labels[IS_TURN]) for example in valid])
    calls = np.split(reaches(p_window, turn), ends[:-1])
    inside = np.concatenate(
        [covered(c, len(e.sequence)) for c, e in zip(calls, valid, strict=True)]
    )
    known = in_turn != UNKNOWN
    residue = best_threshold(p_residue[known], in_turn[known] == 1, inside[known])
    return Thresholds(residue=residue, turn=turn)


def best_threshold(
    p: Floats, truth: NDArray[np.bool_], called_anyway: NDArray[np.bool_] | bool = False
) -> float:
    """The threshold of the best MCC, averaged with its neighbours' so as not to chase noise."""
    mcc = [Counts.of(reaches(p, cut) | called_anyway, truth).mcc for cut in _THRESHOLDS]
    return float(_THRESHOLDS[np.convolve(mcc, np.ones(_NEIGHBOURS), "same").argmax()])
