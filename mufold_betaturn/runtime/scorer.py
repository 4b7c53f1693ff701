"""One worker's copy of a model: a piece of sequence in, calibrated probabilities out."""

from __future__ import annotations

from functools import partial

import numpy as np

from mufold_betaturn.features import features_of
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.networks.heads import EXPORTED, Floats, probabilities
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Manifest, NetworkName
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.workers import Workers, share_threads
from mufold_betaturn.turns import TURN_LENGTH, TYPES

Scores = tuple[Floats, Floats]
"""Rows of residues and rows of windows: the chance of a turn, then that of each type."""


class Scorer:
    def __init__(
        self,
        manifest: Manifest,
        networks: dict[NetworkName, bytes],
        encoder_graph: bytes,
        threads: int,
    ) -> None:
        encoder = manifest.recipe.encoder
        embed = Embedder(encoder, encoder_graph, threads) if encoder else None
        self._features = features_of(manifest.recipe, embed)
        self._networks = {name: Network(content) for name, content in networks.items()}
        self._calibration = manifest.calibration

    def __call__(self, piece: str) -> Scores:
        if len(piece) < TURN_LENGTH:
            nothing = np.zeros((len(piece), 1 + len(TYPES)), np.float32)
            return nothing, nothing[:0]
        inputs = {name: f.compute(piece)[None, None] for name, f in self._features.items()}
        logits = {
            head: output[0, 0]
            for name, network in self._networks.items()
            for head, output in zip(EXPORTED[name], network(inputs), strict=True)
        }
        return probabilities(logits, self._calibration)


def start_scorers(model: Model, threads: int, progress: Progress) -> Workers[str, Scores]:
    networks = {name: model.read(f"{name}.tflite") for name in EXPORTED}
    encoder = model.manifest.recipe.encoder
    encoder_graph = load_encoder(encoder, progress=progress) if encoder else b""
    return Workers(
        partial(Scorer, model.manifest, networks, encoder_graph),
        share_threads(threads, encoder=encoder is not None),
    )
