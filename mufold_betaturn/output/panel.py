"""One protein's part of a figure: rows of curves, letters and turns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import InputError
from mufold_betaturn.output.style import COLOURS, is_dark, label, lanes, shortened
from mufold_betaturn.structures.matching import Observation
from mufold_betaturn.structures.observed import ObservedTurn
from mufold_betaturn.turns import TURN_LENGTH, TYPES, Level, Prediction, Region, Turn

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# In inches.
LEFT, RIGHT = 0.7, 0.15
_TITLE, _CURVE, _LETTERS, _LANE, _AXIS = 0.28, 0.75, 0.16, 0.135, 0.3
_LETTERS_A_ROW, _MAX_ROWS, _OVERVIEW_ROWS = 80, 8, 4
_MAX_POINTS = 500
FONT = 7
GREY, INK = "#d5d8dc", "#222222"

AnyTurn = Turn | ObservedTurn


def clipped(region: Region | None, name: str, length: int) -> Region:
    first, last = region or (1, length)
    if not 1 <= first <= min(last, length):
        raise InputError(f"{name} has {length:,} residues, and none in the region {first}-{last}.")
    return first, min(last, length)


@dataclass
class Canvas:
    """Hands out strips from the top down, by their height in inches."""

    figure: Figure
    top: float

    def title(self, text: str) -> None:
        width, height = self.figure.get_size_inches()
        self.top -= _TITLE
        place = (LEFT / width, (self.top + 0.09) / height)
        self.figure.text(*place, text, size=FONT + 2, weight="bold", parse_math=False)

    def strip(self, inches: float, share: float, first: int, last: int) -> Axes:
        width, height = self.figure.get_size_inches()
        self.top -= inches
        box = (
            LEFT / width,
            self.top / height,
            share * (1 - (LEFT + RIGHT) / width),
            inches / height,
        )
        axes = self.figure.add_axes(box, xlim=(first - 0.5, last + 0.5), xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
        axes.tick_params(labelsize=FONT, length=2, width=0.6)
        return axes


@dataclass(frozen=True)
class Panel:
    prediction: Prediction
    first: int
    last: int
    observation: Observation | None
    tracks: dict[str, list[AnyTurn]]

    @classmethod
    def of(cls, prediction: Prediction, region: Region | None, seen: Observation | None) -> Panel:
        first, last = clipped(region, prediction.id, len(prediction.sequence))
        tracks: dict[str, Sequence[AnyTurn]] = {"Predicted": prediction.turns}
        tracks |= {"Observed": seen.turns} if seen else {}
        shown = {name: _within(turns, first, last) for name, turns in tracks.items()}
        return cls(prediction, first, last, seen, shown)

    @property
    def has_letters(self) -> bool:
        return self.last - self.first < _LETTERS_A_ROW * _MAX_ROWS

    @property
    def row_length(self) -> int:
        length = self.last - self.first + 1
        rows = math.ceil(length / _LETTERS_A_ROW) if self.has_letters else _OVERVIEW_ROWS
        return length if rows == 1 else math.ceil(length / rows / 10) * 10

    @property
    def rows(self) -> list[Region]:
        starts = range(self.first, self.last + 1, self.row_length)
        return [(start, min(start + self.row_length - 1, self.last)) for start in starts]

    @property
    def smoothing(self) -> int:
        return 1 if self.row_length <= _MAX_POINTS else math.ceil(self.row_length / _MAX_POINTS * 2)

    @property
    def height(self) -> float:
        tracks = sum(
            self._track_height(turns, *row) for turns in self.tracks.values() for row in self.rows
        )
        return _TITLE + tracks + len(self.rows) * (_CURVE + _LETTERS * self.has_letters + _AXIS)

    def draw(self, canvas: Canvas) -> None:
        from matplotlib.ticker import MaxNLocator

        title = shortened(self.prediction.id)
        if self.last - self.first + 1 < len(self.prediction.sequence):
            title += f", residues {self.first}\N{EN DASH}{self.last}"
        canvas.title(
            title + f" (curves: means of {self.smoothing} residues)" * (self.smoothing > 1)
        )
        for first, last in self.rows:
            place = ((last - first + 1) / self.row_length, first, last)
            self._draw_curves(canvas.strip(_CURVE, *place), first, last)
            if self.has_letters:
                self._draw_letters(canvas.strip(_LETTERS, *place), first, last)
            for name, turns in self.tracks.items():
                axes = canvas.strip(self._track_height(turns, first, last), *place)
                self._draw_turns(axes, name, _within(turns, first, last))
            axes.spines["bottom"].set(visible=True, linewidth=0.6)
            axes.xaxis.set_major_locator(
                MaxNLocator(max(1, round(9 * place[0])), integer=True, steps=[1, 2, 5, 10])
            )
            axes.ticklabel_format(axis="x", useOffset=False, style="plain")
            canvas.top -= _AXIS

    def _lanes(self, turns: list[AnyTurn]) -> tuple[list[int], list[str]]:
        """Each turn's lane, and the lanes' names. With no room for labels, a type has its own."""
        if self.has_letters:
            found = lanes(turn.start for turn in turns)
            return found, [""] * (1 + max(found, default=0))
        present = {turn.type for track in self.tracks.values() for turn in track}
        names = [name for name in TYPES if name in present]
        return [names.index(turn.type) for turn in turns], [*map(label, names)] or [""]

    def _track_height(self, turns: list[AnyTurn], first: int, last: int) -> float:
        count = len(self._lanes(_within(turns, first, last))[1])
        return 0.06 + count * _LANE * (1 if self.has_letters else 0.75)

    def _draw_curves(self, axes: Axes, first: int, last: int) -> None:
        residues, windows = self.prediction.residues, self.prediction.windows
        x, y = self._curve(residues, first, last)
        axes.fill_between(x, y, step="mid", color=GREY, linewidth=0)
        x, y = self._curve(windows, first - TURN_LENGTH + 1, last)
        marker = "o" if self.has_letters else ""
        axes.plot(
            x + (TURN_LENGTH - 1) / 2, y, color=INK, linewidth=0.7, marker=marker, markersize=1.5
        )
        if self.prediction.threshold is not None and self.smoothing == 1:
            axes.axhline(self.prediction.threshold, color=INK, linewidth=0.6, linestyle=(0, (4, 3)))
        axes.set(ylim=(0, 1.04), yticks=[0, 0.5, 1])
        axes.set_ylabel("Probability", size=FONT)
        axes.spines["left"].set(visible=True, linewidth=0.6, bounds=(0, 1))

    def _curve(
        self, level: Level, first: int, last: int
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """From one position before `first` to one after `last`, with gaps where there is no row."""
        values = np.full(len(self.prediction.sequence) + 2 * TURN_LENGTH, np.nan)
        values[level.position + TURN_LENGTH] = level.p_turn
        if self.smoothing > 1:
            values = np.convolve(values, np.ones(self.smoothing) / self.smoothing, "same")
        positions = np.arange(
            first - 1, min(last + 2, len(values) - TURN_LENGTH), max(1, self.smoothing // 4)
        )
        return positions, values[positions + TURN_LENGTH]

    def _draw_letters(self, axes: Axes, first: int, last: int) -> None:
        for position, letter in enumerate(self.prediction.sequence[first - 1 : last], first):
            axes.text(
                position, 0.4, letter, size=FONT, family="monospace", ha="center", va="center"
            )

    def _draw_turns(self, axes: Axes, name: str, turns: list[AnyTurn]) -> None:
        found, names = self._lanes(turns)
        axes.set_ylim(len(names) - 0.3, -0.7)
        if self.has_letters:
            axes.set_ylabel(name, size=FONT, rotation=0, ha="right", va="center")
        else:
            axes.set_yticks(range(len(names)), names, size=FONT - 1)
            axes.set_ylabel(name, size=FONT)
        left, right = axes.get_xlim()
        if name == "Observed" and self.observation:
            hidden = np.flatnonzero(
                np.diff(~self.observation.resolved, prepend=False, append=False)
            )
            spans = [(start + 0.5, stop - start) for start, stop in hidden.reshape(-1, 2)]
            axes.broken_barh(
                spans,
                (-0.45, len(names) - 0.1),
                facecolor="none",
                edgecolor="#999999",
                linewidth=0,
                hatch="/////",
            )
        # In an overview a turn would be thinner than a line.
        bar = max(TURN_LENGTH, self.row_length / 700)
        for lane in set(found):
            own = [turn for turn, at in zip(turns, found, strict=True) if at == lane]
            axes.broken_barh(
                [(turn.start + 1.5 - bar / 2, bar) for turn in own],
                (lane - 0.45, 0.9),
                facecolors=[COLOURS[turn.type] for turn in own],
                edgecolor="white",
                linewidth=0.4 * self.has_letters,
            )
        for turn, lane in zip(turns, found, strict=True):
            start, end = max(turn.start - 0.5, left), min(turn.end + 0.5, right)
            if self.has_letters and end - start >= len(turn.type) * 0.7:
                colour = "white" if is_dark(turn.type) else "black"
                axes.text(
                    (start + end) / 2,
                    lane + 0.05,
                    label(turn.type),
                    size=FONT - 1,
                    color=colour,
                    ha="center",
                    va="center",
                )


def _within(turns: Sequence[AnyTurn], first: int, last: int) -> list[AnyTurn]:
    return [turn for turn in turns if turn.start <= last and turn.end >= first]
