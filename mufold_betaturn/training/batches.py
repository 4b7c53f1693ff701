"""Lays labelled pieces into padded windows of 700 residues, and those into batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features import Feature
from mufold_betaturn.networks.deepdin import MASK
from mufold_betaturn.networks.heads import Floats, Head
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.targets import HEADS, UNKNOWN, Labels, labels_of
from mufold_betaturn.turns import TURN_LENGTH
from mufold_betaturn.windows import PIECE_LENGTH, split

Arrays = dict[str, NDArray[Any]]

# One padded position keeps neighbours apart, as no convolution is wider than three.
_GAP = 1
_OPEN_WINDOWS = 32
_ROWS_LOST = {"residues": 0, "windows": TURN_LENGTH - 1}


@dataclass(frozen=True, eq=False)
class Example:
    sequence: str
    labels: dict[Head, Labels]
    taught: dict[Head, Floats] = field(default_factory=dict)
    """A teacher's probabilities, if there is one."""


Window = list[Example]


def examples_of(chains: Iterable[Chain]) -> list[Example]:
    """The chains, cut as prediction cuts them."""
    examples = []
    for chain in chains:
        if len(chain.sequence) < TURN_LENGTH:
            continue
        labels = labels_of(chain)
        for piece in split(len(chain.sequence)):
            cut = {h: labels[h][piece.start : piece.stop - _ROWS_LOST[h.level]] for h in HEADS}
            examples.append(Example(chain.sequence[piece], cut))
    return examples


def pack(examples: Iterable[Example]) -> list[Window]:
    """Puts several short pieces into a window: one each would leave three quarters padding."""
    windows: list[Window] = []
    room: list[int] = []
    for example in examples:
        recent = range(max(0, len(windows) - _OPEN_WINDOWS), len(windows))
        place = next((i for i in recent if room[i] >= len(example.sequence)), len(windows))
        if place == len(windows):
            windows.append([])
            room.append(PIECE_LENGTH)
        windows[place].append(example)
        room[place] -= len(example.sequence) + _GAP
    return windows


def places(windows: Sequence[Window]) -> Iterator[tuple[int, int, Example]]:
    """Each example, after its row in the batch and the position at which it starts."""
    for row, window in enumerate(windows):
        start = 0
        for example in window:
            yield row, start, example
            start += len(example.sequence) + _GAP


def assemble(
    windows: Sequence[Window], size: int, features: Mapping[str, Feature]
) -> tuple[Arrays, Arrays]:
    """Inputs and labels for `size` windows. Those beyond the given ones are all padding."""
    inputs: Arrays = {MASK: np.zeros((size, PIECE_LENGTH), np.float32)}
    labels = {
        head.name: np.full((size, PIECE_LENGTH - _ROWS_LOST[head.level], head.questions), UNKNOWN)
        for head in HEADS
    }
    for row, start, example in places(windows):
        stop = start + len(example.sequence)
        inputs[MASK][row, start:stop] = 1
        for name, feature in features.items():
            values = feature.compute(example.sequence)
            if name not in inputs:  # Cached float16 stays so: the network widens it faster.
                inputs[name] = np.zeros((size, PIECE_LENGTH, feature.width), values.dtype)
            inputs[name][row, start:stop] = values
        for head, classes in example.labels.items():
            labels[head.name][row, start : start + len(classes)] = classes
        for head, p in example.taught.items():
            if (name := taught_name(head)) not in labels:
                labels[name] = np.zeros((*labels[head.name].shape, head.classes), np.float32)
            labels[name][row, start : start + len(p)] = p
    return inputs, labels


def taught_name(head: Head) -> str:
    return f"{head.name}_taught"


def all_labels(examples: Iterable[Example], head: Head) -> Labels:
    return np.concatenate([example.labels[head] for example in examples])
