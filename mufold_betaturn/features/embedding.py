"""ESM-2's embedding of each residue: the chosen layers, side by side."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features.alphabet import AMINO_ACIDS, encode
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Encoder

_START, _END, _FIRST_LETTER = 0, 2, 4
_VOCABULARY = "LAGVSERTIDPKQNFYMHWCX"
_TOKENS = np.array([_FIRST_LETTER + _VOCABULARY.index(letter) for letter in AMINO_ACIDS + "X"])
_ROTARY_BASE = 10_000.0


class Embedder:
    def __init__(self, encoder: Encoder, graph: bytes, threads: int = 1) -> None:
        self._network = Network(graph, threads)
        head_size = encoder.width // encoder.heads
        self._frequencies = np.tile(_ROTARY_BASE ** -(np.arange(0, head_size, 2) / head_size), 2)

    def __call__(self, sequence: str) -> NDArray[np.float32]:
        tokens = np.concatenate([[_START], _TOKENS[encode(sequence)], [_END]]).astype(np.int32)
        angles = np.outer(np.arange(len(tokens)), self._frequencies)
        layers = self._network(
            {
                "tokens": tokens,
                "cosines": np.cos(angles).astype(np.float32),
                "sines": np.sin(angles).astype(np.float32),
            }
        )
        return np.hstack(layers)[1:-1]
