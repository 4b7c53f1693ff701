"""The paper's three external features, predicted by our own networks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from mufold_betaturn.features import frag1d, profile
from mufold_betaturn.networks.heads import FREQUENCIES, SHAPE, SS8, Floats, Head, softmax

STAND_IN = "stand-in"
"""The origin of a feature that nothing else supplied."""


def stand_ins(logits: Sequence[Mapping[Head, Floats]]) -> dict[str, Floats]:
    """Takes each network's logits. States keep their probabilities, where a program picks one."""
    p = {head: np.mean([softmax(one[head]) for one in logits], axis=0) for head in logits[0]}
    return {
        "profile": profile.from_frequencies(p[FREQUENCIES]),
        "frag1d": frag1d.from_states(p[SS8], p[SHAPE]),
        "ss8": p[SS8],
    }
