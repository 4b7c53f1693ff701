"""The library's entry: sequences in, predictions out."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING

from mufold_betaturn.calls import Caller
from mufold_betaturn.errors import FeatureError, ModelError
from mufold_betaturn.features import Compute, Piece
from mufold_betaturn.features.sources import Sources
from mufold_betaturn.features.sources.supply import Supplied, Supply
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.backends import start_scorers
from mufold_betaturn.runtime.devices import Backend, Device, choose
from mufold_betaturn.runtime.model import DEFAULT_MODEL, DEFAULT_WITH_SOURCES, load_model
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.sequences import Protein, Rejection, as_protein
from mufold_betaturn.turns import Prediction
from mufold_betaturn.windows import split

if TYPE_CHECKING:
    from mufold_betaturn.sequences import SequenceLike


class Predictor:
    """Predicts beta-turns with one model. Make it once and use it for many sequences.

    `model` is a bundled model's name or a model folder; its encoder, if it has one, is downloaded
    on first use. It is `standard` by default, or `paper` if `sources` names programs or files.
    `threshold` replaces the model's own for windows, and residues are then called only inside
    called windows. `threads` limits the CPUs, of which all are used by default. The device
    `auto` takes a GPU if there is one and `expected_residues` is enough to pay for its start.
    `embeddings` takes the encoder's place, as training's cache does for a set that it holds.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        sources: Sources | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        device: Device = "auto",
        backend: Backend = "auto",
        expected_residues: int = 0,
        progress: Progress = no_progress,
        embeddings: Compute | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise ValueError(f"threshold must lie between 0 and 1, not {threshold}")
        if threads is not None and threads < 1:
            raise ValueError(f"threads must be at least 1, not {threads}")
        self.threads = usable_cpus(threads)
        self._progress = progress
        sources = sources or Sources()
        if model is None:
            model = DEFAULT_WITH_SOURCES if sources else DEFAULT_MODEL
        try:
            self.model = load_model(model)
            external = self.model.manifest.recipe.external
            if not sources.suit(external):
                raise ValueError(f"the model {self.model.name} cannot use these sources")
            self.supply = Supply(sources, external)
            recipe = self.model.manifest.recipe
            encoder = None if embeddings else recipe.encoder_beside(self.supply.supplied)
            hardware = choose(device, backend, self.threads, encoder, expected_residues)
            self.backend, self.device = hardware.backend, hardware.device
            self.scorers = start_scorers(
                self.model, encoder, embeddings, hardware, self.threads, progress
            )
        except OSError as error:
            raise ModelError(f"Cannot read {error.filename}: {error.strerror}.") from error
        own = self.model.manifest.thresholds
        self.turn_threshold = own.turn if threshold is None else threshold
        self.residue_threshold = own.residue if threshold is None else None
        self.call = Caller(self.turn_threshold, self.residue_threshold)

    def predict(self, sequence: SequenceLike) -> Prediction:
        """Takes one chain: a string, a Biopython `Seq` or `SeqRecord`, or a `Protein`."""
        [prediction] = self.predict_many([sequence])
        return prediction

    def predict_many(
        self,
        sequences: Iterable[SequenceLike],
        on_failure: Callable[[Rejection], None] | None = None,
    ) -> Generator[Prediction, None, None]:
        """Predicts lazily and in order, on all threads, reading only a little ahead.

        A protein whose program or file fails raises `FeatureError`, or else goes to `on_failure`
        and is left out. Closing the generator ends the programs that are still running.
        """
        if isinstance(sequences, str):
            raise TypeError("predict_many takes several sequences: use predict for one")
        proteins = (as_protein(sequence, number) for number, sequence in enumerate(sequences, 1))
        return self._stream(proteins, on_failure or _raise)

    def _stream(
        self, proteins: Iterator[Protein], on_failure: Callable[[Rejection], None]
    ) -> Generator[Prediction, None, None]:
        started: deque[Supplied] = deque()
        outcomes = self.supply.stream(proteins, self.threads, self._progress)

        def pieces() -> Iterator[Piece]:
            for outcome in outcomes:
                if isinstance(outcome, Rejection):
                    on_failure(outcome)
                else:
                    started.append(outcome)
                    yield from _pieces(outcome)

        with closing(outcomes), closing(self.scorers.map(pieces())) as stream:
            # Each turn of the loop takes all the pieces of one protein from the stream.
            for first in stream:
                supplied = started.popleft()
                yield self.call(supplied.protein, chain([first], stream), supplied.origins)


def _pieces(supplied: Supplied) -> Iterator[Piece]:
    for number, (_, segment) in enumerate(supplied.protein.segments):
        of_segment = {name: rows[number] for name, rows in supplied.rows.items()}
        for piece in split(len(segment)):
            cut = {name: rows[piece] for name, rows in of_segment.items() if rows is not None}
            yield Piece(segment[piece], cut)


def _raise(rejection: Rejection) -> None:
    raise FeatureError(str(rejection))
