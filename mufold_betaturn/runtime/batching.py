"""The TensorFlow back end: pieces of like length go through the networks together.

A piece's length alone decides its batch's shape, so its neighbours cannot change its result.
"""

from __future__ import annotations

import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from mufold_betaturn.errors import ModelError
from mufold_betaturn.features import Compute, Piece
from mufold_betaturn.features.embedding import EXTRA_TOKENS, Embedder
from mufold_betaturn.runtime.graph import LENGTH
from mufold_betaturn.runtime.manifest import Encoder
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.scorer import Scorer, Scores
from mufold_betaturn.runtime.translation import Translation
from mufold_betaturn.runtime.workers import Workers

Inputs = Mapping[str, NDArray[Any]]
Outputs = list[NDArray[np.float32]]

# A CPU gains little from large batches, and pays for every row that only fills one up.
_BATCH_POSITIONS = {"cpu": 128, "gpu": 8192}
_BATCHES_READ_AHEAD = 32
_GPU_THREADS = 2  # One prepares a batch while the other's runs.


def batch_shape(length: int, device: str) -> tuple[int, int]:
    """How many sequences share a batch with one of this length, and their padded length."""
    step = 16 if length <= 64 or device == "cpu" else 64
    padded = math.ceil(length / step) * step
    return max(1, _BATCH_POSITIONS[device] // padded), padded


class BatchedNetwork:
    """Several threads may call it at once."""

    def __init__(self, content: bytes, device: str) -> None:
        self._device = device
        with tf.device(f"/{device}:0"):
            self._graph = Translation(content)
        self._function = tf.function(self._graph, self._graph.signature(), autograph=False)
        self._axes = {name: _length_axis(tensor) for name, tensor in self._graph.inputs.items()}

    def many(self, items: Sequence[Inputs]) -> list[Outputs]:
        """An output has a row for each position, even where LiteRT's has fewer."""
        name, axis = next(iter(self._axes.items()))
        lengths = [item[name].shape[axis] for item in items]
        results: dict[int, Outputs] = {}
        for batch, shape in _batches(lengths, self._device):
            found = self._run([items[i] for i in batch], [lengths[i] for i in batch], *shape)
            results.update(zip(batch, found, strict=True))
        return [results[number] for number in range(len(items))]

    def _run(
        self, items: list[Inputs], lengths: list[int], size: int, padded: int
    ) -> list[Outputs]:
        mask = np.zeros((size, padded), np.float32)
        for row, length in enumerate(lengths):
            mask[row, :length] = 1
        inputs = {}
        for name, axis in self._axes.items():
            shape = [*items[0][name].shape]
            shape[axis] = padded
            inputs[name] = np.zeros((size, *shape), items[0][name].dtype)
            for row, (item, length) in enumerate(zip(items, lengths, strict=True)):
                _first(inputs[name][row], axis, length)[...] = item[name]
        try:
            with tf.device(f"/{self._device}:0"):
                outputs = [output.numpy() for output in self._function(inputs, mask)]
        except tf.errors.ResourceExhaustedError as error:
            if size == 1:
                raise ModelError(_NO_MEMORY) from error
            half = math.ceil(size / 2)
            parts = (slice(start, start + half) for start in range(0, len(items), half))
            return [one for p in parts for one in self._run(items[p], lengths[p], half, padded)]
        axes = list(map(_length_axis, self._graph.outputs))
        return [
            [_first(output[row], axis, length) for output, axis in zip(outputs, axes, strict=True)]
            for row, length in enumerate(lengths)
        ]


_NO_MEMORY = "The device has no memory left for this model. Try --device cpu, or a smaller model."


class BatchedScorers:
    def __init__(
        self,
        model: Model,
        encoder: tuple[Encoder, bytes] | None,
        embeddings: Compute | None,
        device: str,
        threads: int,
    ) -> None:
        self._device, network = device, partial(BatchedNetwork, device=device)
        try:
            self._embedder = Embedder(encoder[0], network(encoder[1])) if encoder else None
            self._scorer = Scorer(model, embeddings, network)
        except tf.errors.ResourceExhaustedError as error:
            raise ModelError(_NO_MEMORY) from error
        count = min(threads, _GPU_THREADS) if device == "gpu" else threads
        self._read_ahead = _BATCH_POSITIONS[device] * _BATCHES_READ_AHEAD * count
        self._workers = Workers(lambda _: self._score, [1] * count)

    def map(self, pieces: Iterable[Piece]) -> Generator[Scores, None, None]:
        for chunk in self._chunks(pieces):
            lengths = [len(piece.sequence) + EXTRA_TOKENS for piece in chunk]
            batches = [batch for batch, _ in _batches(lengths, self._device)]
            found = self._workers.map([chunk[i] for i in batch] for batch in batches)
            results: dict[int, Scores] = {}
            for batch, scores in zip(batches, found, strict=True):
                results.update(zip(batch, scores, strict=True))
            yield from (results[number] for number in range(len(chunk)))

    def _chunks(self, pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
        chunk: list[Piece] = []
        positions = 0
        try:
            for piece in pieces:
                chunk.append(piece)
                positions += len(piece.sequence)
                if positions >= self._read_ahead:
                    yield chunk
                    chunk, positions = [], 0
        except Exception:  # Raised in its turn, after the results before it.
            yield chunk
            raise
        yield chunk

    def _score(self, pieces: list[Piece]) -> list[Scores]:
        if self._embedder:
            embedded = zip(pieces, self._embedder.many([p.sequence for p in pieces]), strict=True)
            pieces = [Piece(p.sequence, {**p.supplied, "esm2": rows}) for p, rows in embedded]
        return self._scorer.many(pieces)


def _batches(lengths: Sequence[int], device: str) -> Iterator[tuple[list[int], tuple[int, int]]]:
    """The numbers of each batch's members, and its shape. The longest come first."""
    order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
    for shape, group in groupby(order, lambda number: batch_shape(lengths[number], device)):
        members, size = list(group), shape[0]
        yield from ((members[i : i + size], shape) for i in range(0, len(members), size))


def _length_axis(tensor: Any) -> int:
    return list(tensor.shapeSignature).index(LENGTH)


def _first(values: NDArray[Any], axis: int, count: int) -> NDArray[Any]:
    return values[(slice(None),) * axis + (slice(count),)]
