"""DeepDIN, the deep dense inception network (Fang, Shang and Xu, Proteins 88:143, 2020)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import keras
from keras.layers import Concatenate

from mufold_betaturn.features import MASK
from mufold_betaturn.networks.heads import Head
from mufold_betaturn.networks.layers import Convolution, Logits, Reading, Tensor
from mufold_betaturn.runtime.manifest import Architecture
from mufold_betaturn.turns import TURN_LENGTH

_BRANCHES = 3


def build(
    architecture: Architecture, feature_widths: Mapping[str, int], heads: Sequence[Head]
) -> keras.Model:
    """Maps features and a mask to logits: for 700 residues, and for their 697 windows."""
    mask = keras.Input((None,), name=MASK)
    inputs = {name: keras.Input((None, width), name=name) for name, width in feature_widths.items()}

    def convolve(x: Tensor, filters: int, width: int, name: str, **options: Any) -> list[Tensor]:
        return list(Convolution(filters, width, architecture.dropout, name, **options)(x, mask))

    def inception_module(x: Tensor, name: str, dilation: int) -> list[Tensor]:
        """Branch n is a convolution of width 1, then n of width 3. A second one is dilated."""
        filters = architecture.branch_filters
        branches = convolve(x, filters, 1, name, parts=_BRANCHES)
        for n in range(_BRANCHES):
            for depth in range(n):
                [branches[n]] = convolve(
                    branches[n], filters, 3, f"{name}_branch{n}_{depth}", dilation=dilation**depth
                )
        return branches

    def dense_block(x: Tensor, name: str) -> Tensor:
        for number in range(architecture.modules_per_block):
            dilation = 2**number if architecture.dilated else 1
            x = Concatenate(axis=0)([x, *inception_module(x, f"{name}_module{number}", dilation)])
        return x

    read = []
    for name, filters in architecture.feature_filters.items():
        # An embedding already describes its neighbours, and is too wide to convolve cheaply.
        dropout, width = (architecture.embedding_dropout, 1) if name == "esm2" else (0.0, 3)
        x = Reading(dropout, reading_name(name))(inputs[name], mask)
        read += convolve(x, filters, width, f"{name}_convolution")
    x = dense_block(Concatenate(axis=0)(read) if len(read) > 1 else read[0], "block1")
    [x] = convolve(x, architecture.transition_filters, 3, "transition")
    if architecture.context_filters:
        context = convolve(x, architecture.context_filters, 1, "context", is_pooled=True)
        x = Concatenate(axis=0)([x, *context])
    x = dense_block(x, "block2")
    outputs = {
        level: Logits(sum(h.width for h in heads if h.level == level), width, level)(x)
        for level, width in (("residues", 1), ("windows", TURN_LENGTH))
        if any(head.level == level for head in heads)
    }
    return keras.Model({**inputs, MASK: mask}, outputs)


def reading_name(feature: str) -> str:
    return f"{feature}_reading"


def columns(head: Head, heads: Sequence[Head]) -> slice:
    """Where a head's logits lie in its level's output."""
    start = sum(other.width for other in heads[: heads.index(head)] if other.level == head.level)
    return slice(start, start + head.width)
