"""What a structure shows of one chain."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

NO_CHAIN_NAME = "_"


@dataclass(frozen=True)
class Origin:
    name: str
    file: str
    resolution: float | None
    is_predicted: bool | None
    """None if the file does not say."""


@dataclass(frozen=True)
class ObservedTurn:
    """`start` and `end` count from 1 in the chain's whole sequence, as a prediction's do."""

    start: int
    end: int
    author_start: str
    author_end: str
    sequence: str
    type: str
    phi1: float
    psi1: float
    phi2: float
    psi2: float
    ca_distance: float
    hbond: bool
    mean_b_factor: float
    min_plddt: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Assignment:
    """One chain of one model. From `author_numbers` on, each has an entry for each residue."""

    id: str
    origin: Origin
    chain: str
    model: int
    sequence: str
    turns: list[ObservedTurn]
    author_numbers: list[str | None]
    """None where the residue is unresolved."""
    ss8: str
    helical: NDArray[np.bool_]
    phi: NDArray[np.float64]
    psi: NDArray[np.float64]
    omega: NDArray[np.float64]
    ca_distance: NDArray[np.float64]
    plddt: NDArray[np.float64]
    """NaN unless the structure seems to be a predicted one."""

    @property
    def types(self) -> list[str | None]:
        """Of the first turn in whose middle each residue lies, or else at whose end."""
        types: list[str | None] = [None] * len(self.sequence)
        for offsets in ((0, 3), (1, 2)):
            for turn in reversed(self.turns):
                for offset in offsets:
                    types[turn.start - 1 + offset] = turn.type
        return types

    def __repr__(self) -> str:
        return f"<Assignment {self.id!r}: {len(self.sequence)} residues, {len(self.turns)} turns>"
