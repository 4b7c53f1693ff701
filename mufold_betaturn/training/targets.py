"""What the networks are taught: a chain's labels as class numbers for each head."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features import frag1d, ss8
from mufold_betaturn.networks.heads import (
    EXPORTED,
    FREQUENCIES,
    IN_TURN,
    IS_TURN,
    RESIDUE_TYPES,
    SHAPE,
    SS8,
    STAND_IN_HEADS,
    TURN_TYPE,
    Head,
)
from mufold_betaturn.training.chains import TURN_CODES, Chain
from mufold_betaturn.turns import TURN_LENGTH, TYPES, covered

Labels = NDArray[np.int8]
UNKNOWN = -1

_ANGLE_EDGES = np.arange(-160.0, 180.0, 20.0)
# 6.95 Å is the turn rule's limit.
_DISTANCE_EDGES = np.array([5.4, 6.0, 6.5, 6.95, 7.5, 8.2, 9.0, 9.8])

# The geometry that defines a turn is taught beside it, and left out of the exported networks.
HELICAL = Head("helical", "residues", 2)
CIS = Head("cis", "residues", 2)
DIHEDRALS = Head("dihedrals", "residues", len(_ANGLE_EDGES) + 1, questions=2)
CA_DISTANCE = Head("ca_distance", "windows", len(_DISTANCE_EDGES) + 1)

GEOMETRY = {SS8: 0.15, SHAPE: 0.15, HELICAL: 0.15, CIS: 0.3, DIHEDRALS: 0.1, CA_DISTANCE: 0.15}


@dataclass(frozen=True)
class Task:
    name: str
    loss_weights: Mapping[Head, float]
    """In the order of the network's outputs."""
    exported: tuple[Head, ...]

    @property
    def heads(self) -> tuple[Head, ...]:
        return tuple(self.loss_weights)


TWO_CLASS = Task(
    "two-class",
    {IN_TURN: 1.0, IS_TURN: 2.0, RESIDUE_TYPES: 0.1, TURN_TYPE: 0.1, **GEOMETRY},
    EXPORTED["two-class"],
)
NINE_CLASS = Task(
    "nine-class",
    {IN_TURN: 0.3, IS_TURN: 0.6, RESIDUE_TYPES: 1.0, TURN_TYPE: 0.4, **GEOMETRY},
    EXPORTED["nine-class"],
)
STAND_IN = Task("stand-in", {SS8: 1.0, SHAPE: 1.0, FREQUENCIES: 0.5}, STAND_IN_HEADS)


def labels_of(chain: Chain) -> dict[Head, Labels]:
    """For each head, rows by questions."""
    length = len(chain.sequence)
    windows = max(0, length - TURN_LENGTH + 1)
    codes = _classes(chain.turn, TURN_CODES, length)[:windows]
    in_turn, known = covered(codes > 0, length), covered(codes >= 0, length)
    in_type = np.stack([covered(codes == code + 1, length) for code in range(len(TYPES))], axis=1)
    labels = {
        IN_TURN: np.where(known, in_turn, UNKNOWN),
        IS_TURN: np.minimum(codes, 1),
        RESIDUE_TYPES: np.where(in_turn[:, None], in_type, UNKNOWN),
        TURN_TYPE: np.where(codes > 0, codes - 1, UNKNOWN),
        SS8: _classes(chain.ss8, ss8.STATES, length),
        SHAPE: _classes(chain.shape, frag1d.SHAPES, length),
        HELICAL: _classes(chain.helical, "01", length),
        CIS: _classes(chain.cis, "01", length),
        DIHEDRALS: np.stack([_bins(a, _ANGLE_EDGES, length) for a in (chain.phi, chain.psi)], 1),
        CA_DISTANCE: _bins(chain.ca_distance, _DISTANCE_EDGES, length)[:windows],
        FREQUENCIES: np.full(length, UNKNOWN),  # Profiles come apart from the chains.
    }
    return {head: rows.astype(np.int8).reshape(-1, head.questions) for head, rows in labels.items()}


def balanced_weights(head: Head, labels: Labels) -> NDArray[np.float32]:
    """The paper's samples / (classes * count), as questions by classes."""
    counts = (labels[..., None] == np.arange(head.classes)).sum(axis=0)
    samples = counts.sum(axis=1, keepdims=True)
    return np.asarray(samples / (head.classes * np.maximum(counts, 1)), np.float32)


def _classes(letters: str | None, alphabet: str, length: int) -> NDArray[np.int64]:
    if letters is None:
        return np.full(length, UNKNOWN)
    table = np.full(256, UNKNOWN)
    table[list(alphabet.encode())] = range(len(alphabet))
    return table[np.frombuffer(letters.encode(), np.uint8)]


def _bins(
    values: Sequence[float | None] | None, edges: NDArray[np.float64], length: int
) -> NDArray[np.int64]:
    numbers = np.full(length, np.nan) if values is None else np.array(values, float)
    return np.where(np.isfinite(numbers), np.digitize(numbers, edges), UNKNOWN)
