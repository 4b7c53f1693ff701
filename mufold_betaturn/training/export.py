"""Saves trained networks: their float weights, and a LiteRT graph of the heads that are used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

import keras
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from mufold_betaturn.features import MASK
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.heads import Floats, Head
from mufold_betaturn.networks.layers import EPSILON, Convolution, Logits, Reading
from mufold_betaturn.runtime.graph import LENGTH, Graph, Tensor
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.training.targets import Task

Weights = Mapping[str, Floats]
"""Those of one member of an ensemble, by layer and variable."""


def weights_of(network: keras.Model) -> Weights:
    return {name: variable.numpy() for name, variable in _variables(network).items()}


def set_weights(network: keras.Model, weights: Weights) -> None:
    for name, variable in _variables(network).items():
        variable.assign(weights[name])


def export(network: keras.Model, task: Task, folder: Path, members: Sequence[Weights] = ()) -> None:
    """Without `members`, the network's own weights are the only ones."""
    members = members or [weights_of(network)]
    stored = {
        _prefix(number) + name: _to_file(values)
        for number, weights in enumerate(members)
        for name, values in weights.items()
    }
    (folder / f"{task.name}.safetensors").write_bytes(save(stored))
    write_graph(network, task, members, folder / f"{task.name}.tflite")


def read_members(network: keras.Model, model: Model, name: str) -> list[Weights]:
    stored = load(model.read(f"{name}.safetensors"))
    return [
        {key: _from_file(stored[_prefix(number) + key]) for key in _variables(network)}
        for number in range(model.manifest.recipe.members or 1)
    ]


def write_graph(network: keras.Model, task: Task, members: Sequence[Weights], path: Path) -> None:
    """It averages the members' logits. It takes one unpadded piece, so it needs no mask."""
    graph = Graph(int8=False)
    inputs = {
        id(x): graph.input(feature, [1, 1, LENGTH, x.shape[-1]])
        for feature, x in network.input.items()
        if feature != MASK
    }
    shares = [
        _translate(network, task, weights, 1 / len(members), graph, dict(inputs))
        for weights in members
    ]
    graph.save(path, [reduce(graph.add, (one[head] for one in shares)) for head in task.exported])


def _variables(network: keras.Model) -> dict[str, keras.Variable]:
    return {f"{layer.name}/{v.name}": v for layer in network.layers for v in layer.weights}


def _prefix(member: int) -> str:
    return f"member{member + 1}/" if member else ""


def _to_file(values: Floats) -> NDArray[np.floating]:
    """A kernel is stored as width by inputs by outputs, in half precision."""
    return values.transpose(1, 2, 0).astype(np.float16, order="C") if values.ndim == 3 else values


def _from_file(values: NDArray[np.floating]) -> Floats:
    return (values.transpose(2, 0, 1) if values.ndim == 3 else values).astype(np.float32)


def _translate(
    network: keras.Model,
    task: Task,
    weights: Weights,
    share: float,
    graph: Graph,
    twins: dict[int, Tensor],
) -> dict[Head, Tensor]:
    """One member's logits times `share`. `twins` has the graph's tensor for each Keras one."""
    logits = {}
    for layer in network.layers:
        if isinstance(layer, keras.layers.InputLayer):
            continue
        xs = [twins[id(x)] for x in keras.tree.flatten(layer.input) if id(x) in twins]
        own = {v.name: weights[f"{layer.name}/{v.name}"] for v in layer.weights}
        if isinstance(layer, Logits):
            for head in (head for head in task.exported if head.level == layer.name):
                columns = deepdin.columns(head, task.heads)
                kernel, bias = (own[name][columns] * share for name in ("kernel", "bias"))
                logits[head] = graph.convolve(xs[0], kernel, bias, padded=False)
        else:
            outputs = map(id, keras.tree.flatten(layer.output))
            twins.update(zip(outputs, _hidden_layer(layer, own, xs, graph), strict=True))
    return logits


def _hidden_layer(layer: keras.Layer, own: Weights, xs: list[Tensor], graph: Graph) -> list[Tensor]:
    if isinstance(layer, Reading):
        return [graph.multiply(graph.subtract(xs[0], own["centre"]), own["scale"])]
    if isinstance(layer, Convolution):
        # Batch normalisation folds into the convolution.
        scale = own["gain"] / np.sqrt(own["variance"] + np.float32(EPSILON))
        kernels = np.split(own["kernel"] * scale[:, None, None], layer.parts)
        biases = np.split(own["bias"] - own["mean"] * scale, layer.parts)
        ys = (
            graph.convolve(xs[0], kernel, bias, padded=True, dilation=layer.dilation)
            for kernel, bias in zip(kernels, biases, strict=True)
        )
        return [graph.relu(graph.spread_mean(y) if layer.is_pooled else y) for y in ys]
    if isinstance(layer, keras.layers.Concatenate):
        return [graph.concatenate(xs)]
    raise TypeError(f"{type(layer).__name__} has no LiteRT translation")
