"""Scores a model's predictions, as they are printed, against labelled chains."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from mufold_betaturn.errors import InputError
from mufold_betaturn.networks.heads import IN_TURN, IS_TURN, TURN_TYPE
from mufold_betaturn.training import metrics
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.metrics import Counts
from mufold_betaturn.training.targets import UNKNOWN, labels_of
from mufold_betaturn.turns import TYPES, Level, Prediction, thousandths


def evaluate(pairs: Iterable[tuple[Chain, Prediction]]) -> dict[str, Any]:
    """The figures by name. Positions with unknown labels count for nothing."""
    residues, windows, in_turn, turn_type, chain_of = [], [], [], [], []
    for number, (chain, prediction) in enumerate(pairs):
        labels = {head: rows[:, 0] for head, rows in labels_of(chain).items()}
        known = labels[IN_TURN] != UNKNOWN
        residues.append(prediction.residues.select(known))
        in_turn.append(labels[IN_TURN][known] == 1)
        known = labels[IS_TURN] != UNKNOWN
        windows.append(prediction.windows.select(known))
        turn_type.append(labels[TURN_TYPE][known])
        chain_of.append(np.full(known.sum(), number))

    if not any(map(len, windows)):
        raise InputError("There is no chain with both a prediction and a labelled window.")

    window_rows, true_type = Level.join(windows), np.concatenate(turn_type)
    is_turn = true_type != UNKNOWN
    found = window_rows.called & is_turn
    typed_right = window_rows.p_types[found].argmax(axis=1) == true_type[found]
    figures: dict[str, Any] = {
        "chains": len(chain_of),
        **_two_class("residue", Level.join(residues), np.concatenate(in_turn)),
        **_two_class("turn", window_rows, is_turn),
        "type_accuracy": float(typed_right.sum() / (found.sum() or 1)),
    }
    chain_numbers = np.concatenate(chain_of)
    for column, name in enumerate(TYPES):
        p, truth = thousandths(window_rows.p_types[:, column]) / 1000, true_type == column
        called = metrics.held_out_calls(p, truth, chain_numbers)
        has_type = np.isin(chain_numbers, chain_numbers[truth])
        of_type = {
            **_measures(p, called, truth),
            "mcc_paper": Counts.of(called[has_type], truth[has_type]).mcc,
        }
        for measure, value in of_type.items():
            figures.setdefault(f"type_{measure}", {})[name] = value
    return figures


def _two_class(level: str, rows: Level, truth: metrics.Flags) -> dict[str, float]:
    measures = _measures(thousandths(rows.p_turn) / 1000, rows.called, truth)
    return {f"{level}_{measure}": value for measure, value in measures.items()}


def _measures(
    p: metrics.Probabilities, called: metrics.Flags, truth: metrics.Flags
) -> dict[str, float]:
    counts = Counts.of(called, truth)
    return {
        "count": counts.true,
        "mcc": counts.mcc,
        "precision": counts.precision,
        "recall": counts.recall,
        "average_precision": metrics.average_precision(p, truth),
        "calibration_error": metrics.calibration_error(p, truth),
    }
