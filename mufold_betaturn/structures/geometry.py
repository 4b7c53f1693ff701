"""Backbone angles and distances. What a chain break leaves undefined is NaN."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.structures.backbone import Backbone, Flags, Points, unit
from mufold_betaturn.turns import TURN_LENGTH

Numbers = NDArray[np.float64]

# Phi and psi. The nearest point gives the shape; they were fitted to Frag1D's curved regions.
_SHAPE_POINTS = {
    "S": [(-113, -172), (178, -145), (-99, 107)],
    "R": [(-100, -170), (-35, 169), (-75, 117)],
    "U": [(-109, 74)],
    "V": [(-94, 81)],
    "K": [(-100, 6), (-107, -3)],
    "A": [(-68, -29), (-92, -19)],
    "T": [(63, 35), (120, -23), (54, 145)],
    "G": [(65, 155), (91, -103)],
}


def dihedrals(backbone: Backbone) -> tuple[Numbers, Numbers, Numbers]:
    """Phi, psi, and the omega of the peptide bond before each residue, in degrees."""
    path = backbone.atoms[:, :3].reshape(-1, 3)
    angles = np.concatenate([[np.nan], _torsions(np.diff(path, axis=0)), [np.nan] * 2])
    phi, psi, omega = angles.reshape(-1, 3).T
    after_break = np.where(backbone.bonded, 0, np.nan)
    return phi + after_break, psi + np.roll(after_break, -1), np.roll(omega, 1) + after_break


def is_cis(omega: Numbers) -> Flags:
    return np.asarray(np.abs(omega) < 90)


def spans(backbone: Backbone) -> Numbers:
    """The distance from each C-alpha to the third after it."""
    alphas, stretch, step = backbone.atoms[:, 1], np.cumsum(~backbone.bonded), TURN_LENGTH - 1
    distances = np.linalg.norm(alphas[step:] - alphas[:-step], axis=1)
    result = np.full(len(alphas), np.nan)
    result[:-step] = np.where(stretch[step:] == stretch[:-step], distances, np.nan)
    return result


def shapes(phi: Numbers, psi: Numbers) -> str:
    """Frag1D's eight-state shape string."""
    letters = np.array([shape for shape, points in _SHAPE_POINTS.items() for _ in points])
    points = np.concatenate(list(_SHAPE_POINTS.values()))
    distances = np.square(deviations(np.stack([phi, psi], axis=1), points)).sum(axis=2)
    return "".join(np.where(np.isnan(phi + psi), "-", letters[distances.argmin(axis=1)]))


def deviations(angles: Numbers, ideals: Numbers) -> Numbers:
    """Of each row of angles from each row of ideals, around the circle."""
    return np.asarray(np.abs((angles[:, None] - ideals + 180) % 360 - 180))


def _torsions(bonds: Points) -> Numbers:
    normals = np.cross(bonds[:-1], bonds[1:])
    sines = (np.cross(normals[:-1], normals[1:]) * unit(bonds[1:-1])).sum(axis=1)
    return np.asarray(np.degrees(np.arctan2(sines, (normals[:-1] * normals[1:]).sum(axis=1))))
