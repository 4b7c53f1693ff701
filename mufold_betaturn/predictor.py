"""The library's entry: sequences in, predictions out."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np

from mufold_betaturn.errors import ModelError
from mufold_betaturn.features.alphabet import UNKNOWN, encode
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.litert import BACKEND
from mufold_betaturn.runtime.model import DEFAULT_MODEL, load_model
from mufold_betaturn.runtime.scorer import Scores, start_scorers
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.sequences import Protein, as_protein
from mufold_betaturn.turns import TURN_LENGTH, Level, Prediction, covered, reaches
from mufold_betaturn.windows import cross_fade, split

if TYPE_CHECKING:
    from mufold_betaturn.sequences import SequenceLike


class Predictor:
    """Predicts beta-turns with one model. Make it once and use it for many sequences.

    `model` is a bundled model's name or a model folder; its encoder, if it has one, is downloaded
    on first use. `threshold` replaces the model's own for windows, and residues are then called
    only inside called windows. `threads` limits the CPUs, of which all are used by default.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        threshold: float | None = None,
        threads: int | None = None,
        progress: Progress = no_progress,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must lie between 0 and 1, not {threshold}")
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.backend = BACKEND
        self.threads = usable_cpus(threads)
        try:
            self.model = load_model(model)
            self._scorers = start_scorers(self.model, self.threads, progress)
        except OSError as error:
            raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error
        own = self.model.manifest.thresholds
        self.turn_threshold = own.turn if threshold is None else threshold
        self.residue_threshold = own.residue if threshold is None else None

    def predict(self, sequence: SequenceLike) -> Prediction:
        """Takes one chain: a string, a Biopython `Seq` or `SeqRecord`, or a `Protein`."""
        [prediction] = self.predict_many([sequence])
        return prediction

    def predict_many(self, sequences: Iterable[SequenceLike]) -> Iterator[Prediction]:
        """Predicts lazily and in order, on all threads, reading only a little ahead."""
        if isinstance(sequences, str):
            raise TypeError("predict_many takes several sequences: use predict for one")
        return self._stream(as_protein(s, number) for number, s in enumerate(sequences, 1))

    def _stream(self, proteins: Iterator[Protein]) -> Iterator[Prediction]:
        started: deque[Protein] = deque()

        def pieces() -> Iterator[str]:
            for protein in proteins:
                started.append(protein)
                for _, segment in protein.segments:
                    yield from (segment[piece] for piece in split(len(segment)))

        stream = self._scorers.map(pieces())
        # Each turn of the loop takes all the pieces of one protein from the stream.
        for first in stream:
            protein, scores = started.popleft(), chain([first], stream)
            residues, windows = zip(
                *(self._levels(offset, segment, scores) for offset, segment in protein.segments),
                strict=True,
            )
            yield Prediction(
                protein.id,
                protein.header,
                protein.file,
                protein.sequence,
                Level.join(residues),
                Level.join(windows),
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
