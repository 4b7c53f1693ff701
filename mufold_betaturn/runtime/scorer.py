"""One copy of a model: pieces of sequence in, calibrated probabilities out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from msgspec import UNSET

from mufold_betaturn.features import Compute, Features, Piece
from mufold_betaturn.features.stand_ins import stand_ins
from mufold_betaturn.networks.heads import (
    EXPORTED,
    STAND_IN_HEADS,
    Floats,
    Head,
    calibrated,
    probabilities,
)
from mufold_betaturn.runtime.litert import Network, Runnable
from mufold_betaturn.runtime.manifest import Architecture
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.turns import TURN_LENGTH, TYPES

Scores = tuple[Floats, Floats]
"""Rows of residues and rows of windows: the chance of a turn, then that of each type."""
Logits = dict[Head, Floats]


def blank_scores(length: int) -> Scores:
    rows = np.zeros((length, 1 + len(TYPES)), np.float32)
    return rows, rows[TURN_LENGTH - 1 :]


class Scorer:
    """`embed` is the model's encoder, or a cache of it. `load` is the back end."""

    def __init__(
        self, model: Model, embed: Compute | None, load: Callable[[bytes], Runnable] = Network
    ) -> None:
        recipe = model.manifest.recipe
        self._external = set(recipe.external)
        self._calibration = model.manifest.calibration

        def networks(architecture: Architecture, heads: Mapping[str, Sequence[Head]]) -> Networks:
            loaded = [(load(model.read(f"{name}.tflite")), heads[name]) for name in heads]
            return Networks(Features(architecture, recipe.encoder, embed), loaded)

        self._deepdin = networks(recipe.architecture, EXPORTED)
        if recipe.stand_ins is not UNSET:
            heads = dict.fromkeys(recipe.stand_ins.names, STAND_IN_HEADS)
            self._stand_ins = networks(recipe.stand_ins.architecture, heads)

    def __call__(self, piece: Piece) -> Scores:
        return self.many([piece])[0]

    def many(self, pieces: Sequence[Piece]) -> list[Scores]:
        answers = iter(self.answers([p for p in pieces if len(p.sequence) >= TURN_LENGTH]))
        return [
            probabilities(next(answers)) if length >= TURN_LENGTH else blank_scores(length)
            for length in (len(piece.sequence) for piece in pieces)
        ]

    def answers(self, pieces: Sequence[Piece]) -> list[dict[Head, Floats]]:
        if any(self._external - piece.supplied.keys() for piece in pieces):
            pieces = [
                Piece(piece.sequence, {**stand_ins(logits), **piece.supplied})
                for piece, logits in zip(pieces, self._stand_ins(pieces), strict=True)
            ]
        return [calibrated(two | nine, self._calibration) for two, nine in self._deepdin(pieces)]

    def stand_in_logits(self, piece: Piece) -> Sequence[Logits]:
        return self._stand_ins([piece])[0]


class Networks:
    """Those of a model's networks that read the same features."""

    def __init__(self, features: Features, networks: list[tuple[Runnable, Sequence[Head]]]) -> None:
        self._features, self._networks = features, networks

    def __call__(self, pieces: Sequence[Piece]) -> list[list[Logits]]:
        """For each piece, each network's logits."""
        inputs = [
            {name: np.asarray(rows, np.float32)[None, None] for name, rows in features.items()}
            for features in map(self._features, pieces)
        ]
        found: list[list[Logits]] = [[] for _ in pieces]
        for network, heads in self._networks:
            for piece, of_piece, outputs in zip(pieces, found, network.many(inputs), strict=True):
                pairs = zip(heads, outputs, strict=True)
                of_piece.append({h: rows[0, 0, : h.rows(len(piece.sequence))] for h, rows in pairs})
        return found
