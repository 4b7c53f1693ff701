"""Writes LiteRT (.tflite) files directly.

TensorFlow's converter needs minutes and many gigabytes for an encoder; this needs seconds.
Only the operators that our networks use are here. The sequence length stays free.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike, NDArray

LENGTH = -1
"""Stands for the sequence length in a shape."""

_INITIAL_LENGTH = 4  # The least that every network accepts.
_ALIGNMENT = 64
_OP = schema.BuiltinOperator
TENSOR_TYPES = {
    "float32": schema.TensorType.FLOAT32,
    "float16": schema.TensorType.FLOAT16,
    "int32": schema.TensorType.INT32,
    "int8": schema.TensorType.INT8,
}


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple[int, ...]


Operand = Tensor | NDArray[Any]


class Graph:
    """A network under construction. With `int8`, dense layers use dynamic int8 arithmetic."""

    def __init__(self, *, int8: bool) -> None:
        self._int8 = int8
        self._tensors: list[schema.TensorT] = []
        self._operators: list[schema.OperatorT] = []
        self._operator_codes: list[int] = []
        self._constants: list[NDArray[Any]] = []
        self._inputs: list[int] = []

    def input(self, name: str, shape: Sequence[int], dtype: str = "float32") -> Tensor:
        tensor = self._tensor(shape, dtype)
        self._tensors[tensor.index].name = name
        self._inputs.append(tensor.index)
        return tensor

    def constant(self, values: NDArray[Any]) -> Tensor:
        tensor = self._tensor(values.shape, values.dtype.name)
        self._constants.append(np.ascontiguousarray(values))
        self._tensors[tensor.index].buffer = len(self._constants)  # Buffer 0 means "none".
        return tensor

    def add(self, x: Tensor, y: Operand) -> Tensor:
        return self._apply(_OP.ADD, [x, y], x.shape, schema.AddOptionsT())

    def subtract(self, x: Tensor, y: Operand) -> Tensor:
        return self._apply(_OP.SUB, [x, y], x.shape, schema.SubOptionsT())

    def multiply(self, x: Tensor, y: Operand) -> Tensor:
        return self._apply(_OP.MUL, [x, y], x.shape, schema.MulOptionsT())

    def relu(self, x: Tensor) -> Tensor:
        return self._apply(_OP.RELU, [x], x.shape)

    def gelu(self, x: Tensor) -> Tensor:
        return self._apply(_OP.GELU, [x], x.shape, schema.GeluOptionsT(approximate=False))

    def softmax(self, x: Tensor) -> Tensor:
        return self._apply(_OP.SOFTMAX, [x], x.shape, schema.SoftmaxOptionsT(beta=1.0))

    def take(self, table: NDArray[np.float32], rows: Tensor) -> Tensor:
        shape = rows.shape + table.shape[1:]
        return self._apply(_OP.GATHER, [table, rows], shape, schema.GatherOptionsT())

    def reshape(self, x: Tensor, shape: Sequence[int]) -> Tensor:
        return self._apply(_OP.RESHAPE, [x, _integers(shape)], shape)

    def transpose(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return self._apply(_OP.TRANSPOSE, [x, _integers(axes)], [x.shape[a] for a in axes])

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        """Joins along the last axis."""
        *outer, _ = parts[0].shape
        shape = [*outer, sum(part.shape[-1] for part in parts)]
        options = schema.ConcatenationOptionsT(axis=len(outer))
        return self._apply(_OP.CONCATENATION, parts, shape, options)

    def matmul(self, x: Tensor, y: Tensor, *, transpose_y: bool = False) -> Tensor:
        shape = [*x.shape[:-1], y.shape[-2 if transpose_y else -1]]
        options = schema.BatchMatMulOptionsT(adjY=transpose_y)
        return self._apply(_OP.BATCH_MATMUL, [x, y], shape, options)

    def standardise(self, x: Tensor, epsilon: float) -> Tensor:
        """Gives the last axis mean 0 and variance 1."""
        centred = self.subtract(x, self._mean(x))
        variance = self._mean(self.multiply(centred, centred))
        variance = self.add(variance, np.array([epsilon], np.float32))
        return self.multiply(centred, self._apply(_OP.RSQRT, [variance], variance.shape))

    def spread_mean(self, x: Tensor) -> Tensor:
        """Gives each position the mean over the length."""
        zeros = self.multiply(x, np.zeros(1, np.float32))  # They carry the length, which is free.
        return self.add(zeros, self._mean(x, x.shape.index(LENGTH)))

    def dense(
        self,
        x: Tensor,
        kernel: NDArray[np.float32],
        bias: NDArray[np.float32],
        *,
        exact: bool = False,
    ) -> Tensor:
        """`kernel` is outputs by inputs. `exact` keeps this layer in float32."""
        weights = self._quantised(kernel) if self._int8 and not exact else kernel
        options = schema.FullyConnectedOptionsT(keepNumDims=True, asymmetricQuantizeInputs=True)
        shape = [*x.shape[:-1], len(kernel)]
        return self._apply(_OP.FULLY_CONNECTED, [x, weights, bias], shape, options)

    def convolve(
        self,
        x: Tensor,
        kernel: NDArray[np.float32],
        bias: NDArray[np.float32],
        *,
        padded: bool,
        dilation: int = 1,
    ) -> Tensor:
        """`x` is 1 by 1 by length by inputs, `kernel` outputs by width by inputs.

        The kernel is stored in half precision, and widened when the graph is loaded.
        """
        padding = schema.Padding.SAME if padded else schema.Padding.VALID
        options = schema.Conv2DOptionsT(
            padding=padding, strideW=1, strideH=1, dilationWFactor=dilation
        )
        shape = [*x.shape[:-1], len(kernel)]
        half = kernel[:, None].astype(np.float16)
        weights = self._apply(_OP.DEQUANTIZE, [half], half.shape)
        return self._apply(_OP.CONV_2D, [x, weights, bias], shape, options)

    def save(self, path: Path, outputs: Sequence[Tensor]) -> None:
        # The weights follow the flatbuffer, which spares a copy of them and its 2 GB limit.
        buffers = [schema.BufferT(offset=1, size=values.nbytes) for values in self._constants]
        subgraph = schema.SubGraphT(
            tensors=self._tensors,
            inputs=self._inputs,
            outputs=[tensor.index for tensor in outputs],
            operators=self._operators,
        )
        model = schema.ModelT(
            version=3,
            operatorCodes=[
                schema.OperatorCodeT(deprecatedBuiltinCode=min(code, 127), builtinCode=code)
                for code in self._operator_codes
            ],
            subgraphs=[subgraph],
            buffers=[schema.BufferT(), *buffers],
        )
        end = len(_serialise(model))
        for buffer in buffers:
            buffer.offset = end + -end % _ALIGNMENT
            end = buffer.offset + buffer.size
        with path.open("wb") as file:
            file.write(_serialise(model))
            for buffer, values in zip(buffers, self._constants, strict=True):
                file.seek(buffer.offset)
                file.write(values.data)
            file.write(bytes(_ALIGNMENT))  # Vector kernels may read a little past an array.

    def _mean(self, x: Tensor, axis: int = -1) -> Tensor:
        shape = list(x.shape)
        shape[axis] = 1
        options = schema.ReducerOptionsT(keepDims=True)
        return self._apply(_OP.MEAN, [x, _integers([axis % len(shape)])], shape, options)

    def _quantised(self, kernel: NDArray[np.float32]) -> Tensor:
        scales = np.maximum(np.abs(kernel).max(axis=1), np.float32(1e-12)) / np.float32(127)
        tensor = self.constant(np.rint(kernel / scales[:, None]).astype(np.int8))
        self._tensors[tensor.index].quantization = schema.QuantizationParametersT(
            scale=scales, zeroPoint=np.zeros(len(scales), np.int64)
        )
        return tensor

    def _tensor(self, shape: Sequence[int], dtype: str) -> Tensor:
        self._tensors.append(
            schema.TensorT(
                shape=[_INITIAL_LENGTH if size == LENGTH else size for size in shape],
                shapeSignature=list(shape),
                type=TENSOR_TYPES[dtype],
                name=str(len(self._tensors)),
            )
        )
        return Tensor(len(self._tensors) - 1, tuple(shape))

    def _apply(
        self, code: int, operands: Sequence[Operand], shape: Sequence[int], options: Any = None
    ) -> Tensor:
        if code not in self._operator_codes:
            self._operator_codes.append(code)
        inputs = [x if isinstance(x, Tensor) else self.constant(x) for x in operands]
        result = self._tensor(shape, "float32")
        operator = schema.OperatorT(
            opcodeIndex=self._operator_codes.index(code),
            inputs=[tensor.index for tensor in inputs],
            outputs=[result.index],
        )
        if options is not None:
            kind = type(options).__name__.removesuffix("T")
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            operator.builtinOptions = options
        self._operators.append(operator)
        return result


def _integers(values: ArrayLike) -> NDArray[np.int32]:
    return np.array(values, np.int32)


def _serialise(model: schema.ModelT) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
