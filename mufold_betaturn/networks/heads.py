"""What the networks predict, and how their logits become probabilities."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features import frag1d, profile, ss8
from mufold_betaturn.runtime.manifest import Calibration
from mufold_betaturn.turns import TURN_LENGTH, TYPES

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Head:
    """For each row of a level, `questions` softmaxes over `classes` answers."""

    name: str
    level: Literal["residues", "windows"]
    classes: int
    questions: int = 1

    @property
    def width(self) -> int:
        return self.questions * self.classes

    def rows(self, residues: int) -> int:
        return residues if self.level == "residues" else residues - TURN_LENGTH + 1


IN_TURN = Head("in_turn", "residues", 2)
IS_TURN = Head("is_turn", "windows", 2)
# Both type heads take it as given that there is a turn. A residue can lie in several types.
RESIDUE_TYPES = Head("residue_types", "residues", 2, questions=len(TYPES))
TURN_TYPE = Head("turn_type", "windows", len(TYPES))

EXPORTED: dict[str, tuple[Head, ...]] = {
    "two-class": (IN_TURN, IS_TURN),
    "nine-class": (RESIDUE_TYPES, TURN_TYPE),
}

SS8 = Head("ss8", "residues", ss8.WIDTH)
SHAPE = Head("shape", "residues", len(frag1d.SHAPES))
FREQUENCIES = Head("frequencies", "residues", profile.EMISSIONS)
STAND_IN_HEADS = (SS8, SHAPE, FREQUENCIES)


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def calibrated(
    logits: Mapping[Head, Floats], calibration: Mapping[str, Calibration]
) -> dict[Head, Floats]:
    """Each head's probabilities, as rows by questions by classes."""
    answers = {}
    for head, values in logits.items():
        fit = calibration[head.name]
        scaled = values * np.float32(fit.scale) + np.array(fit.bias, np.float32)
        answers[head] = softmax(scaled.reshape(-1, head.questions, head.classes))
    return answers


def probabilities(answers: Mapping[Head, Floats]) -> tuple[Floats, Floats]:
    """The residues' and the windows' rows: the chance of a turn, then that of each type."""
    in_turn, is_turn = answers[IN_TURN][..., 1], answers[IS_TURN][..., 1]
    return (
        np.hstack([in_turn, in_turn * answers[RESIDUE_TYPES][..., 1]]),
        np.hstack([is_turn, is_turn * answers[TURN_TYPE][:, 0]]),
    )
