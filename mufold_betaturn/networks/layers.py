"""DeepDIN's Keras layers. Each takes the mask, so that padding never changes a result.

Between the layers a tensor is channels by batch by length, and convolutions and batch
normalisation are spelt as matrix products. On a CPU that trains twice as fast as Keras's own
layers with a mask.
"""

from __future__ import annotations

from typing import Any

from keras import initializers, layers, ops

Tensor = Any
Shape = tuple[Any, ...]

EPSILON = 1e-3
_MOMENTUM = 0.95


def _product(kernel: Tensor, x: Tensor) -> Tensor:
    y = ops.matmul(ops.reshape(kernel, (-1, x.shape[0])), ops.reshape(x, (x.shape[0], -1)))
    return ops.reshape(y, (y.shape[0], *ops.shape(x)[1:]))


def _add_kernel(layer: layers.Layer, outputs: int, width: int, inputs: int) -> Tensor:
    limit = (6 / (width * (inputs + outputs))) ** 0.5  # Glorot's.
    start = initializers.RandomUniform(-limit, limit)
    return layer.add_weight((outputs, width, inputs), start, name="kernel")


def _slide(kernel: Tensor, x: Tensor, margin: int) -> Tensor:
    """Convolves `x`, padded by `margin`. Whichever side has fewer channels is shifted."""
    outputs, width, inputs = kernel.shape
    length, padding = ops.shape(x)[2] + 2 * margin - width + 1, [(0, 0), (0, 0), (margin, margin)]
    if width == 1:
        return _product(kernel, x)
    if inputs <= outputs:
        x = ops.pad(x, padding)
        neighbours = ops.concatenate([x[..., i : i + length] for i in range(width)])
        return _product(kernel, neighbours)
    shares = ops.split(_product(ops.transpose(kernel, (1, 0, 2)), x), width)
    return sum(ops.pad(share, padding)[..., i : i + length] for i, share in enumerate(shares))


def _pieces(present: Tensor) -> Tensor:
    """Numbers the pieces that share a window, between which there is padding."""
    return ops.cumsum(1 - present, axis=1)


def _neighbour(x: Tensor, present: Tensor, offset: int) -> Tensor:
    """The residue `offset` further on, or zeros if that is outside the piece."""
    piece, margin = _pieces(present), abs(offset)
    there = slice(margin + offset, margin + offset + ops.shape(x)[2])
    is_inside = ops.pad(piece, [(0, 0), (margin, margin)])[:, there] == piece
    return ops.where(is_inside, ops.pad(x, [(0, 0), (0, 0), (margin, margin)])[..., there], 0)


def _piece_mean(x: Tensor, present: Tensor) -> Tensor:
    """Gives each residue the mean over its piece."""
    piece = _pieces(present)
    together = ops.where(piece[:, :, None] == piece[:, None], present[:, :, None], 0)
    sums = ops.matmul(ops.transpose(ops.concatenate([x, present[None]]), (1, 0, 2)), together)
    return ops.transpose(sums[:, :-1] / ops.maximum(sums[:, -1:], 1), (1, 0, 2))


class Reading(layers.Layer):
    """Standardises a feature by the training set's statistics, and drops channels."""

    def __init__(self, dropout: float, name: str) -> None:
        super().__init__(name=name)
        self.dropout = layers.SpatialDropout1D(dropout)

    def build(self, x_shape: Shape, present_shape: Shape) -> None:
        self.centre = self.add_weight(x_shape[-1:], "zeros", trainable=False, name="centre")
        self.scale = self.add_weight(x_shape[-1:], "ones", trainable=False, name="scale")

    def call(self, x: Tensor, present: Tensor, training: bool = False) -> Tensor:
        x = self.dropout((x - self.centre) * self.scale, training=training) * present[..., None]
        # Transposed as a matrix, which the product that follows can read without a copy.
        by_channel = ops.transpose(ops.reshape(x, (-1, x.shape[-1])))
        return ops.reshape(by_channel, (x.shape[-1], *ops.shape(x)[:2]))

    def compute_output_shape(self, x_shape: Shape, present_shape: Shape) -> Shape:
        return (x_shape[2], *x_shape[:2])


class Convolution(layers.Layer):
    """Convolution, batch normalisation, ReLU and dropout.

    With `parts`, it is that many convolutions of one input, computed together. If `is_pooled`,
    the convolution's result is averaged over each piece.
    """

    def __init__(
        self,
        filters: int,
        width: int,
        dropout: float,
        name: str,
        parts: int = 1,
        *,
        dilation: int = 1,
        is_pooled: bool = False,
    ) -> None:
        super().__init__(name=name)
        self.filters, self.width, self.parts = filters, width, parts
        self.dilation, self.is_pooled = dilation, is_pooled
        self.dropout = layers.Dropout(dropout, noise_shape=(None, None, 1))

    def build(self, x_shape: Shape, present_shape: Shape) -> None:
        channels = (self.filters * self.parts,)
        self.kernel = _add_kernel(self, *channels, self.width, x_shape[0])
        self.gain = self.add_weight(channels, "ones", name="gain")
        self.bias = self.add_weight(channels, "zeros", name="bias")
        self.mean = self.add_weight(channels, "zeros", trainable=False, name="mean")
        self.variance = self.add_weight(channels, "ones", trainable=False, name="variance")

    def call(self, x: Tensor, present: Tensor, training: bool = False) -> list[Tensor]:
        margin = self.width // 2
        if self.dilation == 1:
            y = _slide(self.kernel, x, margin)
        else:  # It would reach across the padding into another piece.
            taps = [_neighbour(x, present, i * self.dilation) for i in range(-margin, margin + 1)]
            y = _product(self.kernel, ops.concatenate(taps))
        if self.is_pooled:
            y = _piece_mean(y, present)
        mean, variance = self._statistics(y, present) if training else (self.mean, self.variance)
        scale = self.gain * ops.rsqrt(variance + EPSILON)
        y = ops.relu(y * scale[:, None, None] + (self.bias - mean * scale)[:, None, None])
        # Zeros at padding look to the next convolution just like the end of the chain.
        y = self.dropout(y, training=training) * present
        return list(ops.split(y, self.parts))

    def compute_output_shape(self, x_shape: Shape, present_shape: Shape) -> list[Shape]:
        return [(self.filters, *x_shape[1:])] * self.parts

    def _statistics(self, y: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        y, shares = ops.reshape(y, (y.shape[0], -1)), ops.reshape(present, (-1, 1))
        shares /= ops.sum(shares)
        mean = ops.matmul(y, shares)[:, 0]
        variance = ops.relu(ops.matmul(y * y, shares)[:, 0] - mean * mean)
        for moving, now in ((self.mean, mean), (self.variance, variance)):
            moving.assign(_MOMENTUM * moving + (1 - _MOMENTUM) * ops.stop_gradient(now))
        return mean, variance


class Logits(layers.Layer):
    """A dense layer over every run of `width` residues. It gives batch by runs by units."""

    def __init__(self, units: int, width: int, name: str) -> None:
        super().__init__(name=name)
        self.units, self.width = units, width

    def build(self, x_shape: Shape) -> None:
        self.kernel = _add_kernel(self, self.units, self.width, x_shape[0])
        self.bias = self.add_weight((self.units,), "zeros", name="bias")

    def call(self, x: Tensor) -> Tensor:
        return ops.transpose(_slide(self.kernel, x, 0) + self.bias[:, None, None], (1, 2, 0))

    def compute_output_shape(self, x_shape: Shape) -> Shape:
        return (x_shape[1], None, self.units)
