"""An evaluation as a figure: precision against recall, and calibration."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mufold_betaturn.output.style import COLOURS, label, shortened
from mufold_betaturn.training.evaluation import Answers, Evaluation
from mufold_betaturn.training.metrics import Counts

_LEVEL_COLOURS = {"residue": "#888888", "turn": "#222222"}
_MIN_ROWS = 10  # Fewer would draw noise.
_FONT = 8


def curves(evaluation: Evaluation, title: str) -> Figure:
    drawing = Figure((9, 3.3), layout="constrained")
    drawing.suptitle(shortened(title), size=_FONT + 2, weight="bold", parse_math=False)
    levels, types, calibration = drawing.subplots(1, 3)
    for level, answers in evaluation.levels.items():
        colour, counts = _LEVEL_COLOURS[level], Counts.of(answers.called, answers.truth)
        _draw_precision(levels, answers, colour, f"{level.title()}s ({counts.true:,})")
        levels.plot(counts.recall, counts.precision, "o", color=colour, markersize=4)
        _draw_calibration(calibration, answers, colour, f"{level.title()}s")
    for name, answers in evaluation.types.items():
        _draw_precision(types, answers, COLOURS[name], f"{label(name)} ({answers.truth.sum():,})")
    calibration.plot([0, 1], [0, 1], ":", color="#888888", linewidth=0.8, label="Ideal")

    for axes, heading, x, y in (
        (levels, "Turn or no turn (\N{BULLET} the model's calls)", "Recall", "Precision"),
        (types, "Types", "Recall", "Precision"),
        (calibration, "Calibration", "Predicted probability", "Observed frequency"),
    ):
        axes.set(xlim=(0, 1), ylim=(0, 1.01))
        axes.set_title(heading, size=_FONT + 1)
        axes.set_xlabel(x, size=_FONT)
        axes.set_ylabel(y, size=_FONT)
        axes.tick_params(labelsize=_FONT)
        axes.spines[["top", "right"]].set_visible(False)
    levels.legend(fontsize=_FONT, frameon=False, loc="lower left")
    types.legend(fontsize=_FONT - 1, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    calibration.legend(fontsize=_FONT, frameon=False)
    return drawing


def _draw_precision(axes: Axes, answers: Answers, colour: str, name: str) -> None:
    _, rank = np.unique(-answers.p, return_inverse=True)
    hits, called = np.bincount(rank, answers.truth).cumsum(), np.bincount(rank).cumsum()
    shown = (called >= _MIN_ROWS) & (hits[-1] > 0)
    axes.plot(
        hits[shown] / max(1, hits[-1]),
        (hits / called)[shown],
        color=colour,
        label=name,
        linewidth=1.1,
    )


def _draw_calibration(axes: Axes, answers: Answers, colour: str, name: str) -> None:
    bin_of = (answers.p * 10).astype(int).clip(max=9)
    sizes, predicted, observed = (np.bincount(bin_of, w) for w in (None, answers.p, answers.truth))
    shown = sizes >= _MIN_ROWS
    means = predicted[shown] / sizes[shown], observed[shown] / sizes[shown]
    axes.plot(*means, "o-", color=colour, label=name, linewidth=1.1, markersize=3)
