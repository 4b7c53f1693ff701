"""How letters become numbers."""

import numpy as np
from numpy.typing import NDArray

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = len(AMINO_ACIDS)

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(AMINO_ACIDS.encode())] = range(len(AMINO_ACIDS))
_CODES[list(b"UO")] = _CODES[list(b"CK")]  # Selenocysteine and pyrrolysine: the nearest kin.


def encode(sequence: str) -> NDArray[np.uint8]:
    """Each upper-case letter's place in `AMINO_ACIDS`, or `UNKNOWN`."""
    return _CODES[np.frombuffer(sequence.encode("ascii"), np.uint8)]
