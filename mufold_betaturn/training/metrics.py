"""Measures of how well calls and probabilities match the truth."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Probabilities = NDArray[np.float64]

_CALIBRATION_BINS = 10
_FOLDS = 5
_RESAMPLES = 2000
_TYPE_CUTS = np.concatenate([[0.005, 0.01, 0.02, 0.03], np.arange(0.05, 0.7, 0.025)])


@dataclass(frozen=True)
class Counts:
    hits: int
    called: int
    true: int
    rows: int

    @classmethod
    def of(cls, called: Flags, truth: Flags) -> Counts:
        return cls(int((called & truth).sum()), int(called.sum()), int(truth.sum()), len(truth))

    @property
    def mcc(self) -> float:
        """Matthews' correlation coefficient; 0 where calls or truth are all alike."""
        spread = self.called * self.true * (self.rows - self.called) * (self.rows - self.true)
        return (self.rows * self.hits - self.called * self.true) / math.sqrt(spread or 1)

    @property
    def precision(self) -> float:
        return self.hits / (self.called or 1)

    @property
    def recall(self) -> float:
        return self.hits / (self.true or 1)


def resampled_mcc(called: Flags, truth: Flags, chain: NDArray[np.int64]) -> Probabilities:
    """The MCC of bootstrap samples of whole chains.

    The same chains are always drawn alike, so that two models' samples can be subtracted.
    """
    if not len(chain):
        return np.zeros(_RESAMPLES)
    _, chain = np.unique(chain, return_inverse=True)
    of_chains = np.stack([np.bincount(chain, w) for w in (called & truth, called, truth, None)], 1)
    count, generator = len(of_chains), np.random.default_rng(0)
    sums = (of_chains[generator.integers(count, size=count)].sum(0) for _ in range(_RESAMPLES))
    return np.array([Counts(*map(int, counts)).mcc for counts in sums])


def interval(samples: Probabilities) -> tuple[float, float]:
    """The middle 95%."""
    low, high = np.quantile(samples, [0.025, 0.975]).tolist()
    return low, high


def calibration_error(p: Probabilities, truth: Flags) -> float:
    """The gap between probability and frequency in ten equal bins, weighted by their sizes."""
    bin_of = (p * _CALIBRATION_BINS).astype(int).clip(max=_CALIBRATION_BINS - 1)
    gaps = (abs((p - truth)[bin_of == number].sum()) for number in range(_CALIBRATION_BINS))
    return float(sum(gaps) / len(p))


def average_precision(p: Probabilities, truth: Flags) -> float:
    """The mean, over true rows, of the precision of calling all that score as much or more."""
    scores, true_scores = np.sort(p), np.sort(p[truth])
    called = len(scores) - np.searchsorted(scores, true_scores)
    hits = len(true_scores) - np.searchsorted(true_scores, true_scores)
    return float((hits / called).sum() / (len(true_scores) or 1))


def held_out_calls(p: Probabilities, truth: Flags, chain: NDArray[np.int64]) -> Flags:
    """Calls for one type. Each fifth of the chains gets the cut that is best on the others."""
    cut_of_fold = []
    for fold in range(_FOLDS):
        others = chain % _FOLDS != fold
        their_p, their_truth = p[others], truth[others]
        mcc = [Counts.of(their_p >= cut, their_truth).mcc for cut in _TYPE_CUTS]
        cut_of_fold.append(_TYPE_CUTS[np.argmax(mcc)])
    return np.asarray(p >= np.array(cut_of_fold)[chain % _FOLDS])
