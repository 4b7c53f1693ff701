"""Saves a trained network: its float weights, and a LiteRT graph of the heads that are used."""

from __future__ import annotations

from pathlib import Path

import keras
import numpy as np
from safetensors.numpy import load, save

from mufold_betaturn.features import MASK
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.layers import EPSILON, Convolution, Logits, Reading
from mufold_betaturn.runtime.graph import LENGTH, Graph, Tensor
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.training.targets import Task


def export(network: keras.Model, task: Task, folder: Path) -> None:
    weights = {name: variable.numpy() for name, variable in _variables(network).items()}
    (folder / f"{task.name}.safetensors").write_bytes(save(weights))
    graph = Graph(int8=False)
    graph.save(folder / f"{task.name}.tflite", _translate(network, task, graph))


def restore(network: keras.Model, model: Model, name: str) -> None:
    weights = load(model.read(f"{name}.safetensors"))
    for key, variable in _variables(network).items():
        variable.assign(weights[key])


def _variables(network: keras.Model) -> dict[str, keras.Variable]:
    return {f"{layer.name}/{v.name}": v for layer in network.layers for v in layer.weights}


def _translate(network: keras.Model, task: Task, graph: Graph) -> list[Tensor]:
    """The graph takes one unpadded piece, so it needs no mask."""
    twins = {
        id(x): graph.input(feature, [1, 1, LENGTH, x.shape[-1]])
        for feature, x in network.input.items()
        if feature != MASK
    }
    logits = {}
    for layer in network.layers:
        if isinstance(layer, keras.layers.InputLayer):
            continue
        xs = [twins[id(x)] for x in keras.tree.flatten(layer.input) if id(x) in twins]
        if isinstance(layer, Logits):
            for head in (head for head in task.exported if head.level == layer.name):
                columns = deepdin.columns(head, task.heads)
                kernel = layer.kernel.numpy().transpose(2, 0, 1)[columns]
                bias = layer.bias.numpy()[columns]
                logits[head] = graph.convolve(xs[0], kernel, bias, padded=False)
        else:
            outputs = map(id, keras.tree.flatten(layer.output))
            twins.update(zip(outputs, _hidden_layer(layer, xs, graph), strict=True))
    return [logits[head] for head in task.exported]


def _hidden_layer(layer: keras.Layer, xs: list[Tensor], graph: Graph) -> list[Tensor]:
    if isinstance(layer, Reading):
        return [graph.multiply(graph.subtract(xs[0], layer.centre.numpy()), layer.scale.numpy())]
    if isinstance(layer, Convolution):
        # Batch normalisation folds into the convolution.
        scale = layer.gain.numpy() / np.sqrt(layer.variance.numpy() + np.float32(EPSILON))
        kernels = np.split((layer.kernel.numpy() * scale).transpose(2, 0, 1), layer.parts)
        biases = np.split(layer.bias.numpy() - layer.mean.numpy() * scale, layer.parts)
        return [
            graph.relu(graph.convolve(xs[0], kernel, bias, padded=True))
            for kernel, bias in zip(kernels, biases, strict=True)
        ]
    if isinstance(layer, keras.layers.Concatenate):
        return [graph.concatenate(xs)]
    raise TypeError(f"{type(layer).__name__} has no LiteRT translation")
