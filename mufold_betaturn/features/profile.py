"""The HHblits profile: 20 emissions, 7 transitions and 3 counts of effective sequences."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from mufold_betaturn.errors import FeatureError
from mufold_betaturn.features.alphabet import AMINO_ACIDS
from mufold_betaturn.features.tracks import Floats, Track, filled_lines

EMISSIONS, _TRANSITIONS, _COUNTS = len(AMINO_ACIDS), 7, 3
WIDTH = EMISSIONS + _TRANSITIONS + _COUNTS

# The value of each column that becomes one half.
_MIDDLES = np.repeat([0.05, 0.5, 5.0], [EMISSIONS, _TRANSITIONS, _COUNTS])


def from_frequencies(frequencies: Floats) -> Floats:
    """The feature of a profile that has emissions only."""
    return _squashed(np.pad(frequencies, [(0, 0), (0, WIDTH - EMISSIONS)]))


def parse(lines: Iterable[str]) -> list[Track]:
    """Reads an .hhm file. Its `SEQ` may be a consensus, so the letters come from the rows."""
    rows = filled_lines(lines)
    if not any(fields[:3] == ["HMM", "A", "C"] for _, fields in rows):
        raise FeatureError("it is no HH-suite profile, as it has no line that starts with HMM")
    for _ in ("transition names", "begin state"):
        next(rows, None)
    letters, values = [], []
    for number, fields in rows:
        if fields == ["//"]:
            break
        if len(fields[0]) != 1:
            raise FeatureError(f"line {number} is no residue of an HH-suite profile")
        _, rest = next(rows, (number, []))
        if fields[0] != "-":  # From aligned FASTA, a gap in the query gets a row too.
            letters.append(fields[0])
            values.append(_values(fields[2 : 2 + EMISSIONS] + rest, number))
    else:
        raise FeatureError("it is cut short, before its closing //")
    return [Track("".join(letters), _squashed(np.array(values, np.float32)))] if letters else []


def _values(fields: list[str], number: int) -> list[float]:
    if len(fields) != WIDTH or not all(text == "*" or text.isdecimal() for text in fields):
        raise FeatureError(f"the residue at line {number} is cut short or damaged")
    chances = [0.0 if text == "*" else 2 ** (-float(text) / 1000) for text in fields[:-_COUNTS]]
    return chances + [0.0 if text == "*" else float(text) / 1000 for text in fields[-_COUNTS:]]


def _squashed(values: Floats) -> Floats:
    """The sigmoid of log(value / middle)."""
    return np.asarray(values / (values + _MIDDLES), np.float32)
