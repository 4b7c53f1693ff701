"""Runs .tflite networks on the CPU, without TensorFlow."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_is_announced = False


class Runnable(Protocol):
    """A network on either back end."""

    def many(
        self, items: Sequence[Mapping[str, NDArray[Any]]]
    ) -> list[list[NDArray[np.float32]]]: ...


class Network:
    """One interpreter, for one thread at a time. Inputs may have any length."""

    def __init__(self, content: bytes, threads: int = 1) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_content=content, num_threads=threads)
        self._inputs = {i["name"]: i["index"] for i in self._interpreter.get_input_details()}
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]
        global _is_announced
        if not _is_announced:  # LiteRT prints one line a process, and has no switch for it.
            with muted_stderr():
                self._interpreter.allocate_tensors()
            _is_announced = True

    def __call__(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[np.float32]]:
        for name, index in self._inputs.items():
            self._interpreter.resize_tensor_input(index, inputs[name].shape)
        self._interpreter.allocate_tensors()
        for name, index in self._inputs.items():
            self._interpreter.set_tensor(index, inputs[name])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]

    def many(self, items: Sequence[Mapping[str, NDArray[Any]]]) -> list[list[NDArray[np.float32]]]:
        return list(map(self, items))


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Drops what compiled libraries write to standard error."""
    sys.stderr.flush()
    saved, sink = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(sink, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(sink)
