"""The nine turn types, and what a prediction holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

TYPES = ("I", "Ip", "II", "IIp", "IV", "VIa1", "VIa2", "VIb", "VIII")
TURN_LENGTH = 4

Region = tuple[int, int]
"""The first and the last position, from 1."""


@dataclass(frozen=True)
class Turn:
    """Four residues called a turn. Positions count from 1, and `end` is inclusive."""

    start: int
    end: int
    sequence: str
    type: str
    p_turn: float
    p_types: dict[str, float]


@dataclass(frozen=True, eq=False)
class Level:
    """One row for each residue, or for each window of four residues."""

    position: NDArray[np.int64]
    """Of the residue, or of the window's first residue, counted from 1."""
    p_turn: NDArray[np.float32]
    p_types: NDArray[np.float32]
    """One column for each of `TYPES`."""
    called: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.position)

    @property
    def types(self) -> list[str | None]:
        """The likeliest type of each called row, and None for the others."""
        likeliest = self.p_types.argmax(axis=1).tolist()
        return [
            TYPES[column] if called else None
            for column, called in zip(likeliest, self.called.tolist(), strict=True)
        ]

    def select(self, rows: NDArray[np.bool_]) -> Level:
        return Level(self.position[rows], self.p_turn[rows], self.p_types[rows], self.called[rows])

    @staticmethod
    def join(parts: Sequence[Level]) -> Level:
        return Level(
            np.concatenate([part.position for part in parts]),
            np.concatenate([part.p_turn for part in parts]),
            np.concatenate([part.p_types for part in parts]),
            np.concatenate([part.called for part in parts]),
        )


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    id: str
    header: str
    file: str | None
    sequence: str
    residues: Level
    windows: Level
    features: dict[str, str] = field(default_factory=dict)
    """Where each external feature came from, for a model that reads them."""
    threshold: float | None = None
    """From which probability on a window was called."""

    @property
    def turns(self) -> list[Turn]:
        """The called windows, in order."""
        called = self.windows.select(self.windows.called)
        return [
            Turn(
                start=start,
                end=start + TURN_LENGTH - 1,
                sequence=self.sequence[start - 1 : start - 1 + TURN_LENGTH],
                type=TYPES[p_types.argmax()],
                p_turn=p_turn,
                p_types=dict(zip(TYPES, p_types.tolist(), strict=True)),
            )
            for start, p_turn, p_types in zip(
                called.position.tolist(), called.p_turn.tolist(), called.p_types, strict=True
            )
        ]

    def _repr_png_(self) -> bytes:
        """How a notebook shows it."""
        from mufold_betaturn.output.figure import figure, picture

        return picture(figure(self), "png", dots_per_inch=110)

    def __repr__(self) -> str:
        turns = self.windows.called.sum()
        return f"<Prediction {self.id!r}: {len(self.residues)} residues, {turns} turns>"


def thousandths(p: NDArray[np.float32]) -> NDArray[np.int64]:
    """Probabilities as they are printed. Calls use these, so that filtering a table agrees."""
    return np.rint(p.astype(np.float64) * 1000).astype(np.int64)


def reaches(p: NDArray[np.float32], threshold: float) -> NDArray[np.bool_]:
    return (thousandths(p) / 1000 >= threshold) & (p > 0)


def covered(windows: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    """Which of a chain's residues lie in at least one of the marked windows."""
    residues = np.zeros(length, bool)
    for offset in range(TURN_LENGTH):
        residues[offset : offset + len(windows)] |= windows
    return residues
