"""What substitutions do to the turns of a protein."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import SequenceError
from mufold_betaturn.features import Piece
from mufold_betaturn.features.alphabet import AMINO_ACIDS
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.scorer import Scores, blank_scores
from mufold_betaturn.sequences import Protein, as_protein
from mufold_betaturn.turns import TURN_LENGTH, TYPES, Level, Region, thousandths
from mufold_betaturn.windows import split

if TYPE_CHECKING:
    from mufold_betaturn.sequences import SequenceLike

MAX_REGION = 500

Change = tuple[int, str]
"""A position, from 1, and its new letter."""

_SUBSTITUTION = re.compile(r"(?:P\.)?([A-Z]{3}|[A-Z])(\d{1,9})([A-Z]{3}|[A-Z])")


@dataclass(frozen=True, eq=False)
class Variant:
    """Its rows are the windows that were asked about."""

    name: str
    changes: tuple[Change, ...]
    windows: Level
    wild_type: Level

    def delta(self, turn_type: str | None = None) -> NDArray[np.float64]:
        """The change in each window's printed probability: of a type, or of any turn."""
        if turn_type is None:
            before, after = self.wild_type.p_turn, self.windows.p_turn
        else:
            column = TYPES.index(turn_type)
            before, after = self.wild_type.p_types[:, column], self.windows.p_types[:, column]
        return (thousandths(after) - thousandths(before)) / 1000

    def gain(self, turn_type: str | None = None) -> float:
        return float(self.delta(turn_type).max())


@dataclass(frozen=True, eq=False)
class Scan:
    id: str
    sequence: str
    variants: list[Variant]

    def ranked(self, turn_type: str | None = None) -> list[Variant]:
        """Best first, by the greatest gain in any window."""
        return sorted(self.variants, key=lambda variant: -variant.gain(turn_type))

    def sequence_of(self, variant: Variant) -> str:
        return _mutated(self.sequence, variant.changes)


class Plan:
    """The variants and their windows. Making it finds every fault in the request."""

    def __init__(
        self,
        protein: Protein,
        region: Region | None = None,
        mutations: Iterable[str] = (),
        window: int | None = None,
    ) -> None:
        self.protein, self._window = protein, window
        sequence = protein.sequence
        self._starts = np.concatenate(
            [np.arange(at + 1, at + len(part) - TURN_LENGTH + 2) for at, part in protein.segments]
        )
        if window is not None and window not in self._starts:
            raise SequenceError(f"No window of four residues starts at {window} in {protein.id}.")
        if region and not 1 <= region[0] <= region[1] <= len(sequence):
            raise SequenceError(
                f"{protein.id} has {len(sequence):,} residues, so the region "
                f"{region[0]}-{region[1]} does not lie within it."
            )
        self._region = list(range(region[0], region[1] + 1)) if region else []
        if len(self._region) > MAX_REGION:
            raise SequenceError(f"A region has at most {MAX_REGION} residues. Scan it in parts.")
        named = [mutations] if isinstance(mutations, str) else mutations
        # Spaces may stand around a +, and otherwise part variants as commas do.
        texts = [
            t for text in named for t in re.findall(r"[^\s,;]+", re.sub(r"\s*\+\s*", "+", text))
        ]
        self.variants = list(dict.fromkeys(_parsed(text, protein) for text in texts)) or [
            ((position, letter),)
            for position in self._region
            for letter in AMINO_ACIDS
            if sequence[position - 1] not in (letter, "*")
        ]
        if not self.variants:
            raise SequenceError("There is nothing to scan: give a region, or mutations.")
        if not all(len(self.starts(changes)) for changes in self.variants):
            raise SequenceError(f"No window of four residues lies there in {protein.id}.")

    def starts(self, changes: Iterable[Change]) -> NDArray[np.int64]:
        """Of the windows that are reported for a variant."""
        if self._window is not None:
            return np.array([self._window])
        positions = np.array(self._region or [position for position, _ in changes])
        starts = np.unique(positions[:, None] - np.arange(TURN_LENGTH))
        return np.asarray(starts[np.isin(starts, self._starts)])


def scan(
    predictor: Predictor,
    sequence: SequenceLike,
    *,
    region: Region | None = None,
    mutations: Iterable[str] = (),
    window: int | None = None,
) -> Scan:
    """Predicts each single substitution in `region`, or else the given `mutations`.

    Results are for the windows that overlap the region, or else a variant's own substitutions,
    or only for the one that starts at `window`.
    """
    return carry_out(Plan(as_protein(sequence, 1), region, mutations, window), predictor)


def carry_out(plan: Plan, predictor: Predictor, progress: Progress = no_progress) -> Scan:
    """Computes the pieces that hold a reported window, and again those that a variant changes."""
    if predictor.supply.supplied:
        raise ValueError("supplied features describe one sequence, and cannot serve its variants")
    protein, wild = plan.protein, plan.protein.sequence
    pieces = [
        range(offset + piece.start + 1, offset + piece.stop + 1)
        for offset, segment in protein.segments
        for piece in split(len(segment))
    ]
    starts = {changes: plan.starts(changes) for changes in plan.variants}

    def holding(windows: NDArray[np.int64]) -> list[range]:
        return [
            p for p in pieces if ((p.start <= windows) & (windows <= p.stop - TURN_LENGTH)).any()
        ]

    def touched(changes: tuple[Change, ...]) -> list[range]:
        return [p for p in holding(starts[changes]) if any(at in p for at, _ in changes)]

    needed = holding(np.unique(np.concatenate(list(starts.values()))))

    def jobs() -> Iterator[Piece]:
        yield from (Piece(wild[p.start - 1 : p.stop - 1]) for p in needed)
        for changes in plan.variants:
            mutated = _mutated(wild, changes)
            yield from (Piece(mutated[p.start - 1 : p.stop - 1]) for p in touched(changes))

    def windows(changes: tuple[Change, ...], scores: dict[range, Scores]) -> Level:
        mutant = Protein(protein.id, _mutated(wild, changes))
        return predictor.call(
            mutant, (scores.get(p) or blank_scores(len(p)) for p in pieces)
        ).windows

    variants = []
    with (
        progress("Predicting variants", len(plan.variants)) as advance,
        closing(predictor.scorers.map(jobs())) as stream,
    ):
        of_wild = {piece: next(stream) for piece in needed}
        before, shared = windows((), of_wild), None
        for changes in plan.variants:
            after = windows(changes, of_wild | {piece: next(stream) for piece in touched(changes)})
            rows = np.isin(before.position, starts[changes])
            if shared is None or not np.array_equal(shared.position, starts[changes]):
                shared = before.select(rows)
            name = "+".join(f"{wild[at - 1]}{at}{letter}" for at, letter in changes)
            variants.append(Variant(name, changes, after.select(rows), shared))
            advance(1)
    return Scan(protein.id, wild, variants)


def _mutated(sequence: str, changes: Iterable[Change]) -> str:
    for position, letter in changes:
        sequence = sequence[: position - 1] + letter + sequence[position:]
    return sequence


def _parsed(text: str, protein: Protein) -> tuple[Change, ...]:
    from Bio.SeqUtils import seq1

    changes: dict[int, str] = {}
    for part in text.upper().split("+"):
        if not (match := _SUBSTITUTION.fullmatch(part)):
            raise SequenceError(f"{text} is no variant. Write it like G47V or A46N+G47D.")
        old, new = (name if len(name) == 1 else seq1(name) for name in (match[1], match[3]))
        position = int(match[2])
        if not 1 <= position <= len(protein.sequence):
            raise SequenceError(f"{text}: {protein.id} has {len(protein.sequence):,} residues.")
        if (actual := protein.sequence[position - 1]) != old:
            raise SequenceError(
                f"{text}: residue {position} of {protein.id} is {actual}, not {old}. "
                "Positions count from 1 in the sequence as given."
            )
        if new not in AMINO_ACIDS:
            raise SequenceError(f"{text}: {match[3]} is none of the twenty amino acids.")
        if position in changes:
            raise SequenceError(
                f"{text} changes residue {position} twice. Part variants by commas."
            )
        changes[position] = new
    return tuple(sorted(changes.items()))
