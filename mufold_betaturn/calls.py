"""From the scores of a protein's pieces to its prediction."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np

from mufold_betaturn.features.alphabet import UNKNOWN, encode
from mufold_betaturn.runtime.scorer import Scores
from mufold_betaturn.sequences import Protein
from mufold_betaturn.turns import TURN_LENGTH, Level, Prediction, covered, reaches
from mufold_betaturn.windows import cross_fade, split


@dataclass(frozen=True)
class Caller:
    turn_threshold: float
    residue_threshold: float | None

    def __call__(
        self, protein: Protein, scores: Iterator[Scores], origins: Mapping[str, str] = {}
    ) -> Prediction:
        """Takes the scores of all the protein's pieces from `scores`, and no more."""
        levels = [self._levels(offset, segment, scores) for offset, segment in protein.segments]
        residues, windows = map(Level.join, zip(*levels, strict=True))
        return Prediction(
            protein.id,
            protein.header,
            protein.file,
            protein.sequence,
            residues,
            windows,
            dict(origins),
            self.turn_threshold,
        )

    def _levels(self, offset: int, segment: str, scores: Iterator[Scores]) -> tuple[Level, Level]:
        pieces = split(len(segment))
        of_residues, of_windows = zip(*islice(scores, len(pieces)), strict=True)
        residues, windows = cross_fade(pieces, of_residues), cross_fade(pieces, of_windows)

        # Four unknown residues are no turn, and neither is a residue with no other window.
        known = encode(segment) != UNKNOWN
        possible = np.any([known[i : i + len(windows)] for i in range(TURN_LENGTH)], axis=0)
        windows[~possible] = 0
        residues[~covered(possible, len(segment))] = 0

        is_turn = reaches(windows[:, 0], self.turn_threshold)
        in_turn = covered(is_turn, len(segment))
        if self.residue_threshold is not None:
            in_turn |= reaches(residues[:, 0], self.residue_threshold)
        positions = np.arange(offset + 1, offset + len(segment) + 1)
        return (
            Level(positions, residues[:, 0], residues[:, 1:], in_turn),
            Level(positions[: len(windows)], windows[:, 0], windows[:, 1:], is_turn),
        )
