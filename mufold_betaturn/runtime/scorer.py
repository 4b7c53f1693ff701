"""One worker's copy of a model: a piece of sequence in, calibrated probabilities out."""

from __future__ import annotations

import numpy as np

from mufold_betaturn.features import Compute, features_of
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.networks.heads import EXPORTED, Floats, Head, calibrated, probabilities
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.workers import Workers, share_threads
from mufold_betaturn.turns import TURN_LENGTH, TYPES

Scores = tuple[Floats, Floats]
"""Rows of residues and rows of windows: the chance of a turn, then that of each type."""


class Scorer:
    """`embed` is the model's encoder, or a cache of it."""

    def __init__(self, model: Model, embed: Compute | None) -> None:
        self._features = features_of(model.manifest.recipe, embed)
        self._networks = {name: Network(model.read(f"{name}.tflite")) for name in EXPORTED}
        self._calibration = model.manifest.calibration

    def __call__(self, piece: str) -> Scores:
        if len(piece) < TURN_LENGTH:
            nothing = np.zeros((len(piece), 1 + len(TYPES)), np.float32)
            return nothing, nothing[:0]
        return probabilities(self.answers(piece))

    def answers(self, piece: str) -> dict[Head, Floats]:
        inputs = {
            name: np.asarray(feature.compute(piece), np.float32)[None, None]
            for name, feature in self._features.items()
        }
        logits = {
            head: output[0, 0]
            for name, network in self._networks.items()
            for head, output in zip(EXPORTED[name], network(inputs), strict=True)
        }
        return calibrated(logits, self._calibration)


def start_scorers(model: Model, threads: int, progress: Progress) -> Workers[str, Scores]:
    encoder = model.manifest.recipe.encoder
    graph = load_encoder(encoder, progress=progress) if encoder else b""
    return Workers(
        lambda share: Scorer(model, Embedder(encoder, graph, share) if encoder else None),
        share_threads(threads, encoder=encoder is not None),
    )
