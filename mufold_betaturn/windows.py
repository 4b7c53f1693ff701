"""Cuts long chains into overlapping pieces of 700 residues, and fades their results together."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

PIECE_LENGTH = 700
MIN_OVERLAP = 100


def split(length: int, piece_length: int = PIECE_LENGTH) -> list[slice]:
    """The fewest full pieces that cover a chain and overlap enough, evenly spread."""
    if length <= piece_length:
        return [slice(0, length)]
    last_start = length - piece_length
    steps = math.ceil(last_start / (piece_length - MIN_OVERLAP))
    starts = (step * last_start // steps for step in range(steps + 1))
    return [slice(start, start + piece_length) for start in starts]


def cross_fade(
    pieces: Sequence[slice], results: Sequence[NDArray[np.float32]]
) -> NDArray[np.float32]:
    """Joins the pieces' rows, trusting a row less the nearer it is to a cut.

    Rows are residues, or windows of four, of which each piece has three fewer.
    """
    if len(pieces) == 1:
        return results[0]
    rows = pieces[-1].start + len(results[-1])
    total = np.zeros((rows, results[0].shape[1]), np.float32)
    total_weight = np.zeros((rows, 1), np.float32)
    for piece, result in zip(pieces, results, strict=True):
        ramp = np.minimum(np.arange(1, len(result) + 1) / MIN_OVERLAP, 1)[:, None]
        weight = np.ones_like(ramp)
        if piece != pieces[0]:
            weight *= ramp
        if piece != pieces[-1]:
            weight *= ramp[::-1]
        total[piece.start : piece.start + len(result)] += weight * result
        total_weight[piece.start : piece.start + len(result)] += weight
    total /= total_weight
    return total
