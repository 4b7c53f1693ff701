"""The ESM-2 protein language model (Lin et al., Science 379:1123, 2023) as a LiteRT graph."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.runtime.graph import LENGTH, Graph, Tensor

Floats = NDArray[np.float32]
Weights = Callable[[str], Floats]
"""Looks up an array by its name in the published checkpoint."""

_EPSILON = 1e-5
# Pre-training masked 12% of the tokens, and the model makes up for it when none is masked.
_UNMASKED_SCALE = np.float32(0.88)


def build(graph: Graph, weights: Weights, heads: int, layers: Sequence[int]) -> list[Tensor]:
    """Adds the encoder up to the highest of `layers` (from 1), and returns their outputs.

    Each passes through the model's final normalisation, so the top one is its usual embedding.
    """
    table = weights("esm.embeddings.word_embeddings.weight") * _UNMASKED_SCALE
    encoder = _Encoder(graph, weights, heads, table.shape[1])
    x = graph.take(table, encoder.tokens)
    outputs = {}
    for number in range(1, max(layers) + 1):
        x = encoder.layer(x, f"esm.encoder.layer.{number - 1}")
        if number in layers:
            outputs[number] = encoder.normalise(x, "esm.encoder.emb_layer_norm_after")
    return [outputs[number] for number in layers]


class _Encoder:
    def __init__(self, graph: Graph, weights: Weights, heads: int, width: int) -> None:
        self.graph, self.weights = graph, weights
        self.heads, self.head_size = heads, width // heads
        self.tokens = graph.input("tokens", [LENGTH], "int32")
        self.cosines = graph.input("cosines", [LENGTH, self.head_size])
        self.sines = graph.input("sines", [LENGTH, self.head_size])
        half_turn = np.kron([[0, -1], [1, 0]], np.eye(self.head_size // 2))
        self.half_turn = half_turn.astype(np.float32)

    def layer(self, x: Tensor, name: str) -> Tensor:
        attended = self.attend(self.normalise(x, f"{name}.attention.LayerNorm"), name)
        x = self.graph.add(x, self.dense(attended, f"{name}.attention.output.dense"))
        hidden = self.dense(self.normalise(x, f"{name}.LayerNorm"), f"{name}.intermediate.dense")
        return self.graph.add(x, self.dense(self.graph.gelu(hidden), f"{name}.output.dense"))

    def attend(self, x: Tensor, name: str) -> Tensor:
        graph, name = self.graph, f"{name}.attention.self"
        query = self.by_head(self.dense(x, f"{name}.query", scale=self.head_size**-0.5))
        key = self.by_head(self.dense(x, f"{name}.key"))
        value = self.by_head(self.dense(x, f"{name}.value"))
        scores = graph.matmul(self.rotate(query), self.rotate(key), transpose_y=True)
        mixed = graph.matmul(graph.softmax(scores), value)
        return graph.reshape(graph.transpose(mixed, [1, 0, 2]), x.shape)

    def by_head(self, x: Tensor) -> Tensor:
        split = self.graph.reshape(x, [LENGTH, self.heads, self.head_size])
        return self.graph.transpose(split, [1, 0, 2])

    def rotate(self, x: Tensor) -> Tensor:
        """Rotary positions. A small matrix swaps the halves, as a slice would fix the length."""
        graph = self.graph
        swapped = graph.dense(x, self.half_turn, np.zeros(self.head_size, np.float32), exact=True)
        return graph.add(graph.multiply(x, self.cosines), graph.multiply(swapped, self.sines))

    def dense(self, x: Tensor, name: str, scale: float = 1.0) -> Tensor:
        kernel, bias = self.weights(f"{name}.weight"), self.weights(f"{name}.bias")
        return self.graph.dense(x, kernel * np.float32(scale), bias * np.float32(scale))

    def normalise(self, x: Tensor, name: str) -> Tensor:
        standard = self.graph.standardise(x, _EPSILON)
        scaled = self.graph.multiply(standard, self.weights(f"{name}.weight"))
        return self.graph.add(scaled, self.weights(f"{name}.bias"))
