"""PROMOTIF's rule for what is a beta-turn, and of which type."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.structures.backbone import Flags
from mufold_betaturn.structures.geometry import Numbers, deviations
from mufold_betaturn.turns import TURN_LENGTH

_MAX_SPAN = 6.95  # Under 7.0 Å after rounding to one decimal.
# Phi and psi of i+1, then of i+2. The first row that is near enough decides.
_IDEAL_ANGLES = {
    "I": (-60, -30, -90, 0),
    "Ip": (60, 30, 90, 0),
    "II": (-60, 120, 80, 0),
    "IIp": (60, -120, -80, 0),
    "VIa1": (-60, 120, -90, 0),
    "VIa2": (-120, 120, -60, 0),
    "VIII": (-60, -30, -120, 120),
    "VIb": (-135, 135, -75, 160),
}
_NEAR, _CLOSE = 40, 30


def turn_starts(spans: Numbers, helical: Flags, strand: Flags) -> NDArray[np.int64]:
    starts = np.flatnonzero(spans < _MAX_SPAN)
    all_strand = strand[starts[:, None] + np.arange(TURN_LENGTH)].all(axis=1)
    return np.asarray(starts[~(helical[starts + 1] | helical[starts + 2] | all_strand)])


def turn_types(angles: Numbers, cis_proline: Flags) -> list[str]:
    """`angles` has a row like the ideal ones for each turn; `cis_proline` is said of i+2."""
    off = deviations(angles, np.array(list(_IDEAL_ANGLES.values())))
    is_near = np.asarray((off <= _NEAR).all(axis=2))
    first = is_near.argmax(axis=1)
    names = np.array(list(_IDEAL_ANGLES))[first]
    fits = is_near.any(axis=1) & ((off[np.arange(len(off)), first] >= _CLOSE).sum(axis=1) <= 1)
    fits &= cis_proline | ~np.isin(names, ["VIa1", "VIa2", "VIb"])
    return list(np.where(fits, names, "IV").tolist())
