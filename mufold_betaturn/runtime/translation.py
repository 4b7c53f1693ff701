"""Runs our .tflite graphs as TensorFlow operations, on padded batches and in float32.

So both back ends read the very same files. Each tensor gains a first axis for the batch.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import NDArray

from mufold_betaturn.errors import ModelError
from mufold_betaturn.runtime.graph import LENGTH, TENSOR_TYPES

Tensor = Any

_OP = schema.BuiltinOperator
_DTYPES = {code: name for name, code in TENSOR_TYPES.items()}
_ELEMENTWISE = {
    _OP.ADD: tf.add,
    _OP.SUB: tf.subtract,
    _OP.MUL: tf.multiply,
    _OP.RELU: tf.nn.relu,
    _OP.GELU: tf.nn.gelu,
    _OP.RSQRT: tf.math.rsqrt,
}


class Translation:
    """Its weights go to the device that is current when it is made."""

    def __init__(self, content: bytes) -> None:
        model = schema.ModelT.InitFromPackedBuf(content)
        [self._graph] = model.subgraphs
        self._codes = [code.builtinCode for code in model.operatorCodes]
        tensors = self._graph.tensors
        self.inputs = {tensors[i].name.decode(): tensors[i] for i in self._graph.inputs}
        self.outputs = [tensors[i] for i in self._graph.outputs]
        self._constants = {
            index: _constant(tensor, content, model.buffers[tensor.buffer].offset)
            for index, tensor in enumerate(tensors)
            if tensor.buffer
        }

    def signature(self) -> list[Any]:
        def spec(tensor: schema.TensorT) -> tf.TensorSpec:
            shape = [None if size == LENGTH else int(size) for size in tensor.shapeSignature]
            return tf.TensorSpec([None, *shape], _DTYPES[tensor.type])

        return [{name: spec(t) for name, t in self.inputs.items()}, tf.TensorSpec([None, None])]

    def __call__(self, inputs: Mapping[str, Tensor], mask: Tensor) -> list[Tensor]:
        """`mask` is batch by length: 1 where there is data, and 0 at padding."""
        given = zip(self._graph.inputs, self.inputs, strict=True)
        values = self._constants | {index: inputs[name] for index, name in given}
        for operator in self._graph.operators:
            operands = [values[index] for index in operator.inputs]
            code, [result] = self._codes[operator.opcodeIndex], operator.outputs
            values[result] = _apply(code, operands, operator.builtinOptions, mask)
        return [values[index] for index in self._graph.outputs]


def _constant(tensor: schema.TensorT, content: bytes, offset: int) -> Any:
    values: NDArray[Any] = np.frombuffer(
        content, _DTYPES[tensor.type], np.prod(tensor.shape), offset
    )
    values = values.reshape(tensor.shape)
    if values.dtype == np.int32:  # Shapes and axes.
        return values.tolist()
    if tensor.quantization:
        values = values * tensor.quantization.scale[:, None]
    return tf.Variable(values, trainable=False)


def _apply(code: int, operands: list[Any], options: Any, mask: Tensor) -> Tensor:
    x, *others = operands
    if code in _ELEMENTWISE:
        if others and 1 < len(others[0].shape) < len(x.shape):  # Its batch axis must stay first.
            others = [others[0][:, None]]
        return _ELEMENTWISE[code](x, *others)
    match code:
        case _OP.GATHER:
            return tf.gather(x, others[0])
        case _OP.RESHAPE:
            return tf.reshape(x, [tf.shape(x)[0], *others[0]])
        case _OP.TRANSPOSE:
            return tf.transpose(x, [0, *(axis + 1 for axis in others[0])])
        case _OP.CONCATENATION:
            return tf.concat(operands, axis=-1)
        case _OP.DEQUANTIZE:
            return tf.cast(x, tf.float32)
        case _OP.MEAN if others[0] == [len(x.shape) - 2]:  # The last axis, but for the batch's.
            return tf.reduce_mean(x, axis=-1, keepdims=True)
        case _OP.MEAN:  # Over the length.
            shares = tf.math.divide_no_nan(mask, tf.reduce_sum(mask, axis=1, keepdims=True))
            return tf.reduce_sum(x * shares[:, None, None, :, None], axis=-2, keepdims=True)
        case _OP.BATCH_MATMUL:
            return tf.matmul(x, others[0], transpose_b=bool(options.adjY))
        case _OP.SOFTMAX:  # Of attention, which padding must not draw.
            return tf.nn.softmax(x + (mask[:, None, None] - 1) * 1e9)
        case _OP.FULLY_CONNECTED:
            return _dense(x, *others)
        case _OP.CONV_2D:
            return _convolution(x * mask[:, None, None, :, None], *others, options)
    raise ModelError(f"The model has an operator ({code}) that only --backend litert can run.")


def _dense(x: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    rows = tf.matmul(tf.reshape(x, [-1, kernel.shape[1]]), kernel, transpose_b=True) + bias
    y = tf.reshape(rows, tf.concat([tf.shape(x)[:-1], [kernel.shape[0]]], axis=0))
    return tf.ensure_shape(y, [*x.shape[:-1], kernel.shape[0]])


def _convolution(x: Tensor, *operands: Any) -> Tensor:
    """As a product, which spares cuDNN's search for an algorithm for each shape."""
    kernel, bias, options = operands
    dilation, length = options.dilationWFactor, tf.shape(x)[3]
    reach = (kernel.shape[2] - 1) * dilation
    # Without padding the graph has fewer rows. Here the last ones stay, and are cut off later.
    before = reach // 2 if options.padding == schema.Padding.SAME else 0
    x = tf.pad(x, [[0, 0]] * 3 + [[before, reach - before], [0, 0]])
    neighbours = tf.concat(
        [x[..., i : i + length, :] for i in range(0, reach + 1, dilation)], axis=-1
    )
    return _dense(neighbours, tf.reshape(kernel, [kernel.shape[0], -1]), bias)
