"""Starts a model on either back end, behind one interface."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from typing import Protocol

from mufold_betaturn.features import Compute, Piece
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.devices import Hardware, start_tensorflow
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Encoder
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.scorer import Scorer, Scores
from mufold_betaturn.runtime.workers import Workers, share_threads


class Scorers(Protocol):
    def map(self, pieces: Iterable[Piece], /) -> Generator[Scores, None, None]:
        """Lazily, and in order."""


def start_scorers(
    model: Model,
    encoder: Encoder | None,
    embeddings: Compute | None,
    hardware: Hardware,
    threads: int,
    progress: Progress,
) -> Scorers:
    """`encoder` is the model's if it has to run, and `embeddings` may take its place."""
    graph = load_encoder(encoder, progress=progress) if encoder else b""
    if hardware.backend == "tensorflow":
        start_tensorflow(threads)
        from mufold_betaturn.runtime.batching import BatchedScorers

        prepared = (encoder, graph) if encoder else None
        return BatchedScorers(model, prepared, embeddings, hardware.device, threads)

    def scorer(share: int) -> Scorer:
        return Scorer(model, Embedder(encoder, Network(graph, share)) if encoder else embeddings)

    return Workers(scorer, share_threads(threads, encoder=encoder is not None))
