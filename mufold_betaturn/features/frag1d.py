"""Frag1D's prediction: secondary structure (3 states), then shape strings (3 and 8 states)."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from mufold_betaturn.errors import FeatureError
from mufold_betaturn.features import ss8
from mufold_betaturn.features.tracks import Floats, Track, filled_lines, one_hot_states

SHAPES = "SRUVKATG"

# R, S and H mean other things in each column of the file.
_STRUCTURES = {"H": "HGI", "S": "EB", "R": "TSC"}
_SHAPE_GROUPS = {"S": "RSUV", "H": "AK", "T": "GT"}
WIDTH = len(_STRUCTURES) + len(_SHAPE_GROUPS) + len(SHAPES)
PARTS = np.cumsum([len(_STRUCTURES), len(_SHAPE_GROUPS)])
"""The columns at which the second and the third prediction start."""

_FIELDS = 8


def from_states(p_ss8: Floats, p_shape: Floats) -> Floats:
    """The feature that follows from the chances of the eight DSSP states and the eight shapes."""
    structures = _grouped(p_ss8, ss8.STATES, _STRUCTURES)
    return _joined(structures, _grouped(p_shape, SHAPES, _SHAPE_GROUPS), p_shape)


def parse(lines: Iterable[str]) -> list[Track]:
    """Reads a .predfrag1d file, of version 1.4 or of 2009."""
    proteins: list[list[list[str]]] = [[]]
    for number, fields in filled_lines(lines):
        if fields[:2] == ["Frag1D", "failed"]:
            raise FeatureError("it says that Frag1D failed for this query")
        if fields[0].startswith("//"):
            proteins.append([])
        elif len(fields) == _FIELDS and fields[0].isdecimal() and len(fields[1]) == 1:
            proteins[-1].append(fields)
        elif not fields[0].startswith("#"):
            raise FeatureError(f"line {number} is no row of Frag1D's {_FIELDS} columns")
    return [_track(rows) for rows in proteins if rows]


def _track(rows: list[list[str]]) -> Track:
    _, letters, structures, _, shapes, _, groups, _ = zip(*rows, strict=True)
    columns = _joined(
        one_hot_states(structures, "".join(_STRUCTURES)),
        one_hot_states(groups, "".join(_SHAPE_GROUPS)),
        one_hot_states(shapes, SHAPES),
    )
    return Track("".join(letters), columns)


def _joined(structures: Floats, groups: Floats, shapes: Floats) -> Floats:
    columns = np.hstack([structures, groups, shapes])
    columns[-1, PARTS[0] :] = 0  # The last residue has no psi, and Frag1D gives it a filler.
    return columns


def _grouped(p: Floats, states: str, groups: dict[str, str]) -> Floats:
    members = [[state in group for group in groups.values()] for state in states]
    return p @ np.array(members, np.float32)
