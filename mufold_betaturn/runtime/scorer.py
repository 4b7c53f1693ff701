"""One worker's copy of a model: a piece of sequence in, calibrated probabilities out."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from msgspec import UNSET

from mufold_betaturn.features import Compute, Features, Piece
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.features.stand_ins import stand_ins
from mufold_betaturn.networks.heads import (
    EXPORTED,
    STAND_IN_HEADS,
    Floats,
    Head,
    calibrated,
    probabilities,
)
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Architecture
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.workers import Workers, share_threads
from mufold_betaturn.turns import TURN_LENGTH, TYPES

Scores = tuple[Floats, Floats]
"""Rows of residues and rows of windows: the chance of a turn, then that of each type."""


class Scorer:
    """`embed` is the model's encoder, or a cache of it."""

    def __init__(self, model: Model, embed: Compute | None) -> None:
        recipe = model.manifest.recipe
        self._external = set(recipe.external)
        self._calibration = model.manifest.calibration
        self._deepdin = _Networks(model, recipe.architecture, EXPORTED, embed)
        if recipe.stand_ins is not UNSET:
            heads = dict.fromkeys(recipe.stand_ins.names, STAND_IN_HEADS)
            self.stand_in_logits = _Networks(model, recipe.stand_ins.architecture, heads, embed)

    def __call__(self, piece: Piece) -> Scores:
        if len(piece.sequence) < TURN_LENGTH:
            nothing = np.zeros((len(piece.sequence), 1 + len(TYPES)), np.float32)
            return nothing, nothing[:0]
        return probabilities(self.answers(piece))

    def answers(self, piece: Piece) -> dict[Head, Floats]:
        if self._external - piece.supplied.keys():
            supplied = {**stand_ins(self.stand_in_logits(piece)), **piece.supplied}
            piece = Piece(piece.sequence, supplied)
        two_class, nine_class = self._deepdin(piece)
        return calibrated(two_class | nine_class, self._calibration)


class _Networks:
    """Those of a model's networks that read the same features."""

    def __init__(
        self,
        model: Model,
        architecture: Architecture,
        heads: Mapping[str, Sequence[Head]],
        embed: Compute | None,
    ) -> None:
        self._features = Features(architecture, model.manifest.recipe.encoder, embed)
        self._networks = [(Network(model.read(f"{name}.tflite")), heads[name]) for name in heads]

    def __call__(self, piece: Piece) -> list[dict[Head, Floats]]:
        features = self._features(piece).items()
        inputs = {name: np.asarray(values, np.float32)[None, None] for name, values in features}
        return [
            {head: output[0, 0] for head, output in zip(heads, network(inputs), strict=True)}
            for network, heads in self._networks
        ]


def start_scorers(
    model: Model,
    supplied: Collection[str],
    threads: int,
    progress: Progress,
    embeddings: Compute | None,
) -> Workers[Piece, Scores]:
    """`supplied` names the features that will come with every piece."""
    encoder = None if embeddings else model.manifest.recipe.encoder_beside(supplied)
    graph = load_encoder(encoder, progress=progress) if encoder else b""
    return Workers(
        lambda share: Scorer(model, Embedder(encoder, graph, share) if encoder else embeddings),
        share_threads(threads, encoder=encoder is not None),
    )
