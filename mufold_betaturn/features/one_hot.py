"""The sequence itself: a column for each amino acid, and one for unknown residues."""

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features.alphabet import UNKNOWN, encode

WIDTH = UNKNOWN + 1

_TABLE = np.eye(WIDTH, dtype=np.float32)


def one_hot(sequence: str) -> NDArray[np.float32]:
    return _TABLE[encode(sequence)]
