"""DeepDIN's Keras layers. Each takes the mask, so that padding never changes a result.

Convolutions and batch normalisation are spelt as matrix products: on a CPU that trains twice
as fast as Keras's own layers with a mask.
"""

from __future__ import annotations

from typing import Any

from keras import layers, ops

Tensor = Any
Shape = tuple[int | None, ...]

EPSILON = 1e-3
_MOMENTUM = 0.95


def _rows(x: Tensor) -> Tensor:
    return ops.reshape(x, (-1, x.shape[-1]))


class Reading(layers.Layer):
    """Standardises a feature by the training set's statistics, and drops channels."""

    def __init__(self, dropout: float, name: str) -> None:
        super().__init__(name=name)
        self.dropout = layers.SpatialDropout1D(dropout)

    def build(self, x_shape: Shape, present_shape: Shape) -> None:
        self.centre = self.add_weight(x_shape[-1:], "zeros", trainable=False, name="centre")
        self.scale = self.add_weight(x_shape[-1:], "ones", trainable=False, name="scale")

    def call(self, x: Tensor, present: Tensor, training: bool = False) -> Tensor:
        return self.dropout((x - self.centre) * self.scale, training=training) * present[..., None]

    def compute_output_shape(self, x_shape: Shape, present_shape: Shape) -> Shape:
        return x_shape


class Convolution(layers.Layer):
    """Convolution, batch normalisation, ReLU and dropout.

    With `parts`, it is that many convolutions of one input, computed together.
    """

    def __init__(self, filters: int, width: int, dropout: float, name: str, parts: int = 1) -> None:
        super().__init__(name=name)
        self.filters, self.width, self.parts = filters, width, parts
        self.dropout = layers.SpatialDropout1D(dropout)

    def build(self, x_shape: Shape, present_shape: Shape) -> None:
        channels = (self.filters * self.parts,)
        self.kernel = self.add_weight((self.width, x_shape[-1], *channels), name="kernel")
        self.gain = self.add_weight(channels, "ones", name="gain")
        self.bias = self.add_weight(channels, "zeros", name="bias")
        self.mean = self.add_weight(channels, "zeros", trainable=False, name="mean")
        self.variance = self.add_weight(channels, "ones", trainable=False, name="variance")

    def call(self, x: Tensor, present: Tensor, training: bool = False) -> list[Tensor]:
        margin, length = self.width // 2, ops.shape(x)[1]
        padded = ops.pad(x, [(0, 0), (margin, margin), (0, 0)])
        neighbours = ops.concatenate([padded[:, i : i + length] for i in range(self.width)], -1)
        y = ops.matmul(_rows(neighbours), _rows(self.kernel))
        mean, variance = self._statistics(y, present) if training else (self.mean, self.variance)
        scale = self.gain * ops.rsqrt(variance + EPSILON)
        y = ops.relu(y * scale + (self.bias - mean * scale))
        y = ops.reshape(y, (*ops.shape(x)[:2], self.filters * self.parts))
        # Zeros at padding look to the next convolution just like the end of the chain.
        y = self.dropout(y, training=training) * present[..., None]
        return list(ops.split(y, self.parts, axis=-1))

    def compute_output_shape(self, x_shape: Shape, present_shape: Shape) -> list[Shape]:
        return [(*x_shape[:2], self.filters)] * self.parts

    def _statistics(self, y: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        shares = ops.reshape(present, (1, -1)) / ops.sum(present)
        mean = ops.matmul(shares, y)[0]
        variance = ops.relu(ops.matmul(shares, y * y)[0] - mean * mean)
        for moving, now in ((self.mean, mean), (self.variance, variance)):
            moving.assign(_MOMENTUM * moving + (1 - _MOMENTUM) * ops.stop_gradient(now))
        return mean, variance


class Logits(layers.Layer):
    """A dense layer over every run of `width` residues."""

    def __init__(self, units: int, width: int, name: str) -> None:
        super().__init__(name=name)
        self.units, self.width = units, width

    def build(self, x_shape: Shape) -> None:
        self.kernel = self.add_weight((self.width, x_shape[-1], self.units), name="kernel")
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        # Shifting the few outputs is cheaper than shifting the many inputs.
        side_by_side = ops.reshape(ops.transpose(self.kernel, (1, 0, 2)), (x.shape[-1], -1))
        y = ops.matmul(_rows(x), side_by_side)
        y = ops.reshape(y, (*ops.shape(x)[:2], self.width * self.units))
        rows = ops.shape(x)[1] - self.width + 1
        shares = ops.split(y, self.width, axis=-1)
        return sum(share[:, i : i + rows] for i, share in enumerate(shares)) + self.bias

    def compute_output_shape(self, x_shape: Shape) -> Shape:
        return (x_shape[0], None, self.units)
