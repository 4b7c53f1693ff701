"""Scores a model's predictions, as they are printed, against labelled chains."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import InputError
from mufold_betaturn.networks.heads import IN_TURN, IS_TURN, TURN_TYPE
from mufold_betaturn.training import metrics
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.metrics import Counts, Flags, Probabilities
from mufold_betaturn.training.targets import UNKNOWN, labels_of
from mufold_betaturn.turns import TYPES, Level, Prediction, thousandths


@dataclass(frozen=True, eq=False)
class Answers:
    """To one yes-or-no question, for every row whose label is known."""

    p: Probabilities
    called: Flags
    truth: Flags
    chain: NDArray[np.int64]

    def measures(self) -> dict[str, Any]:
        counts = Counts.of(self.called, self.truth)
        return {
            "count": counts.true,
            **self.mcc("mcc"),
            "precision": counts.precision,
            "recall": counts.recall,
            "average_precision": metrics.average_precision(self.p, self.truth),
            "calibration_error": metrics.calibration_error(self.p, self.truth),
        }

    def mcc(self, name: str, rows: Flags | slice = slice(None)) -> dict[str, Any]:
        called, truth = self.called[rows], self.truth[rows]
        samples = metrics.resampled_mcc(called, truth, self.chain[rows])
        return {name: Counts.of(called, truth).mcc, f"{name}_interval": metrics.interval(samples)}


class Evaluation:
    def __init__(self, pairs: Iterable[tuple[Chain, Prediction]]) -> None:
        residues, windows, in_turn, turn_type = [], [], [], []
        for chain, prediction in pairs:
            labels = {head: rows[:, 0] for head, rows in labels_of(chain).items()}
            known = labels[IN_TURN] != UNKNOWN
            residues.append(prediction.residues.select(known))
            in_turn.append(labels[IN_TURN][known] == 1)
            known = labels[IS_TURN] != UNKNOWN
            windows.append(prediction.windows.select(known))
            turn_type.append(labels[TURN_TYPE][known])
        if not any(map(len, windows)):
            raise InputError("There is no chain with both a prediction and a labelled window.")

        self._chains, true_type = len(windows), np.concatenate(turn_type)
        turns = _answers(windows, true_type != UNKNOWN)
        self.levels = {"residue": _answers(residues, np.concatenate(in_turn)), "turn": turns}
        p_types, found = Level.join(windows).p_types, turns.called & turns.truth
        self._typed_right = p_types[found].argmax(axis=1) == true_type[found]
        self.types = {}
        for column, name in enumerate(TYPES):
            p, truth = thousandths(p_types[:, column]) / 1000, true_type == column
            called = metrics.held_out_calls(p, truth, turns.chain)
            self.types[name] = Answers(p, called, truth, turns.chain)

    def figures(self) -> dict[str, Any]:
        figures: dict[str, Any] = {"chains": self._chains}
        for level, answers in self.levels.items():
            figures |= {f"{level}_{name}": value for name, value in answers.measures().items()}
        figures["type_accuracy"] = float(self._typed_right.sum() / (len(self._typed_right) or 1))
        for name, answers in self.types.items():
            has_type = np.isin(answers.chain, answers.chain[answers.truth])
            for measure, value in (answers.measures() | answers.mcc("mcc_paper", has_type)).items():
                figures.setdefault(f"type_{measure}", {})[name] = value
        return figures


def _answers(levels: list[Level], truth: Flags) -> Answers:
    rows, chain = Level.join(levels), np.repeat(range(len(levels)), list(map(len, levels)))
    return Answers(thousandths(rows.p_turn) / 1000, rows.called, truth, chain)
