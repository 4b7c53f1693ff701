"""Hydrogen bonds and secondary structure, by Kabsch and Sander (Biopolymers 22:2577, 1983).

The turn rule needs the n-turns behind the helices, which the libraries do not give out.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.structures.backbone import Backbone, Flags, Points, unit

Indices = NDArray[np.int64]

_NEIGHBOUR_DISTANCE = 9.0
_COUPLING = 0.42 * 0.20 * 332  # The two partial charges, and the factor to kcal/mol.
_BOND_ENERGY = -0.5
_BEND_COSINE = np.cos(np.radians(70))
_HELICES = {4: "H", 3: "G", 5: "I"}


class SecondaryStructure:
    """Of all chains at once, since sheets form between them. Arrays run through the chains."""

    def __init__(self, backbones: Sequence[Backbone]) -> None:
        atoms = np.concatenate([backbone.atoms for backbone in backbones])
        bonded = np.concatenate([backbone.bonded for backbone in backbones])
        letters = np.array(list("".join(backbone.letters for backbone in backbones)))
        self._length = len(atoms)
        self._stretch = np.append(np.cumsum(~bonded), -1)  # The last entry stands for "outside".
        self._acceptors = _acceptors(atoms, bonded & (letters != "P"))
        every = np.arange(self._length)
        self.turns = {
            n: self._bond(every, every + n) & self._unbroken(every, every + n) for n in _HELICES
        }
        """For each n, whether a residue's C=O binds the N-H of the nth residue after it."""
        self.helical = np.zeros(self._length, bool)
        self.states = np.full(self._length, "C")
        self._mark_sheets()
        self._mark_helices()
        self._mark_turns_and_bends(atoms[:, 1])

    def _bond(self, carbonyl: Indices, amide: Indices) -> Flags:
        acceptors = self._acceptors[amide.clip(0, self._length)]
        return np.asarray((acceptors == carbonyl[:, None]).any(axis=1) & (carbonyl >= 0))

    def _unbroken(self, first: Indices, last: Indices) -> Flags:
        start, end = (self._stretch[index.clip(-1, self._length)] for index in (first, last))
        return np.asarray((start == end) & (start >= 0))

    def _bridges(self) -> Iterator[tuple[int, int, int]]:
        """Pairs i < j, and the direction of j along a ladder: 1 parallel, -1 antiparallel."""
        amide, rank = np.nonzero(self._acceptors >= 0)
        carbonyl = self._acceptors[amide, rank]
        # Each bridge has a bond from one of its residues, or their neighbours, to the other.
        near = [(carbonyl + a, amide - b) for a, b in ((0, 0), (1, 0), (1, 1))]
        i, j = np.unique(np.sort(np.concatenate(near, axis=1), axis=0), axis=1)
        bond, may_pair = self._bond, self._unbroken(i - 1, i + 1) & self._unbroken(j - 1, j + 1)
        parallel = bond(i - 1, j) & bond(j, i + 1) | bond(j - 1, i) & bond(i, j + 1)
        anti = bond(i, j) & bond(j, i) | bond(i - 1, j + 1) & bond(j - 1, i + 1)
        found = may_pair & (j - i >= 3) & (parallel | anti)
        directions = np.where(parallel, 1, -1)
        return zip(i[found].tolist(), j[found].tolist(), directions[found].tolist(), strict=True)

    def _mark_sheets(self) -> None:
        ladders: list[_Ladder] = []
        by_last_rung: dict[int, list[_Ladder]] = {}
        for i, j, direction in self._bridges():
            earlier = (
                ladder for k in range(i - 1, i - 6, -1) for ladder in by_last_rung.get(k, [])
            )
            ladder = next((x for x in earlier if x.takes(i, j, direction, self._stretch)), None)
            if ladder:
                by_last_rung[ladder.last[0]].remove(ladder)
                ladder.last = (i, j)
            else:
                ladders.append(ladder := _Ladder((i, j), (i, j), direction))
            by_last_rung.setdefault(i, []).append(ladder)
        for ladder in sorted(ladders, key=lambda ladder: ladder.first != ladder.last):
            state = "B" if ladder.first == ladder.last else "E"
            for ends in zip(ladder.first, ladder.last, strict=True):
                self.states[min(ends) : max(ends) + 1] = state

    def _mark_helices(self) -> None:
        for n, state in _HELICES.items():
            starts = np.flatnonzero(self.turns[n][:-1] & self.turns[n][1:]) + 1
            spans = starts[:, None] + np.arange(n)
            self.helical[spans] = True
            if state != "H":  # As in DSSP 2.1 and later, a pi helix outranks an alpha helix.
                spans = spans[np.isin(self.states[spans], ["C", "H"][: n // 2]).all(axis=1)]
            self.states[spans] = state

    def _mark_turns_and_bends(self, alphas: Points) -> None:
        in_turn = np.zeros(self._length, bool)
        for n, starts in self.turns.items():
            in_turn[np.flatnonzero(starts)[:, None] + np.arange(1, n)] = True
        self.states[in_turn & (self.states == "C")] = "T"
        i = np.arange(self._length)
        i = i[self._unbroken(i - 2, i + 2) & (self.states == "C")]
        cosines = (unit(alphas[i] - alphas[i - 2]) * unit(alphas[i + 2] - alphas[i])).sum(axis=1)
        self.states[i[cosines < _BEND_COSINE]] = "S"


@dataclass(eq=False)
class _Ladder:
    first: tuple[int, int]
    last: tuple[int, int]
    direction: int

    def takes(self, i: int, j: int, direction: int, stretch: Indices) -> bool:
        """The next rung, or one beyond a bulge: at most one and four extra residues."""
        short, long = sorted([i - self.last[0], (j - self.last[1]) * direction])
        is_unbroken = stretch[i] == stretch[self.last[0]] and stretch[j] == stretch[self.last[1]]
        return bool(direction == self.direction and 0 <= short < 3 and long < 6 and is_unbroken)


def _acceptors(atoms: Points, has_hydrogen: Flags) -> Indices:
    """For each N-H and one more row, the two residues whose C=O it binds best, or -1."""
    from Bio.PDB.kdtrees import KDTree

    nitrogen, alpha, carbon, oxygen = atoms.transpose(1, 0, 2)
    hydrogen = nitrogen + np.roll(unit(carbon - oxygen), 1, axis=0)
    neighbours = KDTree(np.ascontiguousarray(alpha), 10).neighbor_search(_NEIGHBOUR_DISTANCE)
    pairs = np.array([(pair.index1, pair.index2) for pair in neighbours], np.int64).reshape(-1, 2)
    donor, acceptor = np.concatenate([pairs, pairs[:, ::-1]]).T
    possible = has_hydrogen[donor] & (donor != acceptor + 1)
    donor, acceptor = donor[possible], acceptor[possible]

    def closeness(of_donor: Points, of_acceptor: Points) -> NDArray[np.float64]:
        distances = np.linalg.norm(of_donor[donor] - of_acceptor[acceptor], axis=1)
        return np.asarray(1 / distances.clip(min=0.5))

    attraction = closeness(hydrogen, oxygen) + closeness(nitrogen, carbon)
    repulsion = closeness(nitrogen, oxygen) + closeness(hydrogen, carbon)
    energy = (_COUPLING * (repulsion - attraction)).round(3)
    bonds = np.flatnonzero(energy < _BOND_ENERGY)
    bonds = bonds[np.lexsort((energy[bonds], donor[bonds]))]
    donor, acceptor = donor[bonds], acceptor[bonds]
    rank = np.arange(len(bonds)) - np.searchsorted(donor, donor)
    best = np.full((len(atoms) + 1, 2), -1)
    best[donor[rank < 2], rank[rank < 2]] = acceptor[rank < 2]
    return best
