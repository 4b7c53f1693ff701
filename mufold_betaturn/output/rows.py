"""The fields of a row at each level, which all formats share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mufold_betaturn.turns import TURN_LENGTH, TYPES, Prediction, thousandths

_SCORES = ("p_turn", "type", *(f"p_{name}" for name in TYPES))
FIELDS = {
    "residue": ("id", "position", "residue", "in_turn", *_SCORES),
    "turn": ("id", "start", "end", "sequence", "is_turn", *_SCORES),
}

# Looking a probability up is several times faster than formatting it.
_DECIMALS = np.array([f"{n / 1000:.3f}" for n in range(1001)], object)


@dataclass(frozen=True)
class Options:
    level: str = "residue"
    all_windows: bool = False
    about: Mapping[str, Any] = field(default_factory=dict)
    """What made the predictions, for formats that have a place for it."""
    colour: bool = False


@dataclass(frozen=True)
class Spelling:
    false: str
    true: str
    no_type: str
    quote: str


def rows(
    prediction: Prediction, level: str, all_windows: bool, spelling: Spelling
) -> Iterator[tuple[str, ...]]:
    """Every field but the id, as text."""
    sequence, quote = prediction.sequence, spelling.quote
    table, span = (
        (prediction.residues, 1) if level == "residue" else (prediction.windows, TURN_LENGTH)
    )
    if level == "turn" and not all_windows:
        table = table.select(table.called)
    starts = table.position.tolist()
    ends = [map(str, (table.position + span - 1).tolist())] if level == "turn" else []
    return zip(
        map(str, starts),
        *ends,
        [f"{quote}{sequence[start - 1 : start - 1 + span]}{quote}" for start in starts],
        [spelling.true if called else spelling.false for called in table.called.tolist()],
        _DECIMALS[thousandths(table.p_turn)].tolist(),
        [f"{quote}{name}{quote}" if name else spelling.no_type for name in table.types],
        *_DECIMALS[thousandths(table.p_types.T)].tolist(),
        strict=True,
    )
