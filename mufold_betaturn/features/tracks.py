"""What another program says of a protein, and the check that it is the protein we asked about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import FeatureError
from mufold_betaturn.features.alphabet import AMINO_ACIDS

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Track:
    """A row for each residue. `sequence` is None in a layout that has no residue letters."""

    sequence: str | None
    rows: Floats


def rows_for(sequence: str, tracks: Sequence[Track]) -> Floats:
    """The rows of the first track that describes `sequence`."""
    if not tracks:
        raise FeatureError("it has no residue rows")
    differences = [_difference(sequence, track) for track in tracks]
    if None not in differences:
        raise FeatureError(f"it describes another sequence ({differences[0]})")
    return tracks[differences.index(None)].rows


def one_hot_states(letters: Iterable[str], states: str) -> Floats:
    columns = {state: column for column, state in enumerate(states)}
    try:
        return np.eye(len(states), dtype=np.float32)[[columns[letter] for letter in letters]]
    except KeyError as error:
        raise FeatureError(f"it has the state {error}, which is none of {states}") from None


def filled_lines(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """Each line that is not blank, as its number and its fields."""
    numbered = ((number, line.lstrip("\ufeff").split()) for number, line in enumerate(lines, 1))
    return ((number, fields) for number, fields in numbered if fields)


def _difference(sequence: str, track: Track) -> str | None:
    if len(track.rows) != len(sequence):
        return f"{len(track.rows):,} residues, not {len(sequence):,}"
    pairs = zip(sequence, (track.sequence or sequence).upper(), strict=True)
    for position, (ours, theirs) in enumerate(pairs, 1):
        # Programs rewrite rare and modified residues, each in its own way.
        if ours != theirs and ours in AMINO_ACIDS and theirs in AMINO_ACIDS:
            return f"residue {position:,} is {theirs}, not {ours}"
    return None
