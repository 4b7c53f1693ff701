"""Lays labelled pieces into padded windows of 700 residues, and those into batches."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features import MASK, Features, Piece
from mufold_betaturn.networks.heads import FREQUENCIES, Floats, Head
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.targets import UNKNOWN, Labels, labels_of
from mufold_betaturn.turns import TURN_LENGTH
from mufold_betaturn.windows import PIECE_LENGTH, split

Arrays = dict[str, NDArray[Any]]

# One padded position keeps neighbours apart, as no convolution is wider than three.
_GAP = 1
_OPEN_WINDOWS = 32
_PEPTIDE_LENGTHS = range(6, 31)


@dataclass(frozen=True, eq=False, kw_only=True)
class Example(Piece):
    labels: dict[Head, Labels]
    soft: dict[Head, Floats] = field(default_factory=dict)
    """Probabilities to learn in place of the labels, as rows by questions by classes."""

    def truth(self, head: Head) -> Floats:
        """What to learn, with zeros where the label is unknown."""
        labels = self.labels[head][..., None]
        if head in self.soft:
            return np.asarray(self.soft[head] * (labels != UNKNOWN), np.float32)
        return np.asarray(labels == np.arange(head.classes), np.float32)

    def cut(self, piece: slice) -> Example:
        return Example(
            self.sequence[piece],
            {name: rows[piece] for name, rows in self.supplied.items()},
            labels={h: rows[piece.start : h.rows(piece.stop)] for h, rows in self.labels.items()},
            soft={h: rows[piece.start : h.rows(piece.stop)] for h, rows in self.soft.items()},
        )


Window = list[Example]


def examples_of(chains: Iterable[Chain], profiles: Mapping[str, Floats] = {}) -> list[Example]:
    """The chains, cut as prediction cuts them. `profiles` has residue frequencies by id."""
    examples: list[Example] = []
    for chain in chains:
        if len(chain.sequence) < TURN_LENGTH:
            continue
        labels, soft = labels_of(chain), {}
        if chain.id in profiles:
            soft[FREQUENCIES] = rows = profiles[chain.id][:, None]
            labels[FREQUENCIES] = np.where(rows.any(-1), rows.argmax(-1), UNKNOWN).astype(np.int8)
        whole = Example(chain.sequence, labels=labels, soft=soft)
        examples += map(whole.cut, split(len(chain.sequence)))
    return examples


def random_peptide(example: Example, generator: np.random.Generator) -> Example:
    length = min(len(example.sequence), int(generator.choice(_PEPTIDE_LENGTHS)))
    start = int(generator.integers(len(example.sequence) - length + 1))
    return example.cut(slice(start, start + length))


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


def inputs_of(windows: Sequence[Window], size: int, features: Features) -> Arrays:
    """The inputs for `size` windows. Those beyond the given ones are all padding."""
    inputs: Arrays = {MASK: np.zeros((size, PIECE_LENGTH), np.float32)}
    for row, start, example in places(windows):
        stop = start + len(example.sequence)
        inputs[MASK][row, start:stop] = 1
        for name, values in features(example).items():
            if name not in inputs:  # Cached float16 stays so: the network widens it faster.
                inputs[name] = np.zeros((size, PIECE_LENGTH, values.shape[1]), values.dtype)
            inputs[name][row, start:stop] = values
    return inputs


def targets_of(windows: Sequence[Window], size: int, weights: Mapping[Head, Floats]) -> Arrays:
    """What each log-probability counts for in the loss: a weighted mean over the known labels."""
    targets = {}
    for head, class_weights in weights.items():
        rows = head.rows(PIECE_LENGTH)
        truth = np.zeros((size, rows, head.questions, head.classes), np.float32)
        for row, start, example in places(windows):
            truth[row, start : start + len(example.labels[head])] = example.truth(head)
        targets[head.name] = truth * (class_weights / max(float(truth.sum()), 1.0))
    return targets


def all_labels(examples: Iterable[Example], head: Head) -> Labels:
    return np.concatenate([example.labels[head] for example in examples])
