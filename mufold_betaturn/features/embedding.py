"""ESM-2's embedding of each residue: the chosen layers, side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features.alphabet import AMINO_ACIDS, encode
from mufold_betaturn.runtime.litert import Runnable
from mufold_betaturn.runtime.manifest import Encoder
from mufold_betaturn.windows import PIECE_LENGTH

EXTRA_TOKENS = 2

_START, _END, _FIRST_LETTER = 0, 2, 4
_VOCABULARY = "LAGVSERTIDPKQNFYMHWCX"
_TOKENS = np.array([_FIRST_LETTER + _VOCABULARY.index(letter) for letter in AMINO_ACIDS + "X"])
_ROTARY_BASE = 10_000.0


class Embedder:
    def __init__(self, encoder: Encoder, network: Runnable) -> None:
        self._network = network
        head_size = encoder.width // encoder.heads
        frequencies = np.tile(_ROTARY_BASE ** -(np.arange(0, head_size, 2) / head_size), 2)
        angles = np.outer(np.arange(PIECE_LENGTH + EXTRA_TOKENS), frequencies)
        self._rotations = {"cosines": np.cos(angles), "sines": np.sin(angles)}

    def __call__(self, sequence: str) -> NDArray[np.float32]:
        return self.many([sequence])[0]

    def many(self, sequences: Sequence[str]) -> list[NDArray[np.float32]]:
        outputs = self._network.many([self._inputs(sequence) for sequence in sequences])
        return [np.hstack(layers)[1:-1] for layers in outputs]

    def _inputs(self, sequence: str) -> dict[str, NDArray[Any]]:
        tokens = np.concatenate([[_START], _TOKENS[encode(sequence)], [_END]]).astype(np.int32)
        rotations = {
            n: rows[: len(tokens)].astype(np.float32) for n, rows in self._rotations.items()
        }
        return {"tokens": tokens, **rotations}
