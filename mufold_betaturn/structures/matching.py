"""Finds a sequence among a structure's chains, and moves that chain's turns onto it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.structures.observed import Assignment, ObservedTurn
from mufold_betaturn.turns import TURN_LENGTH

_MIN_IDENTITY = 0.9
_ENOUGH_RESIDUES = 40
_WORD = 5
_MAX_ALIGNMENT_CELLS = 200_000_000


@dataclass(frozen=True, eq=False)
class Observation:
    """What one chain shows, in the positions of another sequence."""

    chain_id: str
    turns: list[ObservedTurn]
    resolved: NDArray[np.bool_]


def observe(sequence: str, chains: Iterable[Assignment]) -> Observation | None:
    """From the chain that shows most of the sequence. Tags, cut ends and mutations may differ."""
    words = _words(sequence)
    related = (
        chain for chain in chains if chain.sequence == sequence or words & _words(chain.sequence)
    )
    found = [seen for chain in related if (seen := _observation(sequence, chain))]
    return max(found, key=lambda seen: int(seen.resolved.sum()), default=None)


def _words(sequence: str) -> set[str]:
    return {sequence[i : i + _WORD] for i in range(len(sequence) - _WORD + 1)}


def _observation(sequence: str, chain: Assignment) -> Observation | None:
    pairs = [pair for pair in _aligned(sequence, chain.sequence) if chain.author_numbers[pair[1]]]
    same = sum(sequence[ours] == chain.sequence[theirs] for ours, theirs in pairs)
    shorter = min(len(sequence), len(chain.sequence) - chain.author_numbers.count(None))
    if same < max(_MIN_IDENTITY * len(pairs), min(_ENOUGH_RESIDUES, _MIN_IDENTITY * shorter), 1):
        return None
    position = {theirs + 1: ours + 1 for ours, theirs in pairs}
    turns = [
        replace(turn, start=position[turn.start], end=position[turn.end])
        for turn in chain.turns
        if turn.start in position
        and position.get(turn.end) == position[turn.start] + TURN_LENGTH - 1
    ]
    resolved = np.zeros(len(sequence), bool)
    resolved[[ours for ours, _ in pairs]] = True
    return Observation(chain.id, turns, resolved)


def _aligned(ours: str, theirs: str) -> list[tuple[int, int]]:
    if (start := ours.find(theirs)) >= 0:
        return [(start + i, i) for i in range(len(theirs))]
    if len(ours) * len(theirs) > _MAX_ALIGNMENT_CELLS:
        return []
    from Bio.Align import PairwiseAligner

    scores = {
        "match_score": 2,
        "mismatch_score": -2,
        "open_gap_score": -6,
        "extend_gap_score": -0.2,
    }
    aligner = PairwiseAligner(mode="local", wildcard="X", **scores)
    alignment = next(iter(aligner.align(ours, theirs)), None)
    blocks = zip(*alignment.aligned.tolist(), strict=True) if alignment else []
    return [pair for a, b in blocks for pair in zip(range(*a), range(*b), strict=True)]
