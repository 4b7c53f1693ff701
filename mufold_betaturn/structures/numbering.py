"""Places the resolved residues in their chain's whole sequence."""

from __future__ import annotations

import re
from itertools import pairwise

import gemmi

from mufold_betaturn.structures.backbone import Backbone

Slots = list[int | str]
"""For each position: the number of a resolved residue, or the letter of an unresolved one."""

_MAX_FILLED_GAP = 500
_MAX_ALIGNMENT_CELLS = 100_000_000
_MIN_AGREEMENT = 0.8


def place(backbone: Backbone) -> tuple[str, list[int]]:
    """The whole sequence, and each resolved residue's index in it.

    Coordinates outrank the declared sequence, which an edited file may have kept from before.
    """
    slots = _as_numbered(backbone) or _as_aligned(backbone) or _without_sequence(backbone)
    kept: Slots = []
    unresolved: Slots = []
    for slot in slots:
        if isinstance(slot, str):
            unresolved.append(slot)
        else:  # Nothing lies between two residues that are bonded.
            kept += [slot] if backbone.bonded[slot] else [*unresolved, slot]
            unresolved = []
    kept += unresolved
    sequence = "".join(backbone.letters[s] if isinstance(s, int) else s for s in kept)
    return sequence, [index for index, slot in enumerate(kept) if isinstance(slot, int)]


def _as_numbered(backbone: Backbone) -> Slots:
    """mmCIF gives the places. Often a PDB file's own numbers are right too, once shifted."""
    declared, letters = backbone.declared, backbone.letters
    numbers = [number for number, _ in backbone.numbers]
    first_stretch = letters[: [*backbone.bonded[1:], False].index(False) + 1]
    shifts = (1, numbers[0] - declared.find(first_stretch))
    given = [(place or 0) - 1 for place in backbone.declared_places]
    for places in (given, *([number - shift for number in numbers] for shift in shifts)):
        steps = [after - before for before, after in pairwise([-1, *places, len(declared)])]
        if (
            min(steps) > 0
            and all(declared[p] == letter for p, letter in zip(places, letters, strict=True))
            and all(s == 1 for s, bond in zip(steps[:-1], backbone.bonded, strict=True) if bond)
        ):
            slots: Slots = list(declared)
            for number, index in enumerate(places):
                slots[index] = number
            return slots
    return []


def _as_aligned(backbone: Backbone) -> Slots:
    declared, letters = backbone.declared, backbone.letters
    if not 0 < len(declared) * len(letters) <= _MAX_ALIGNMENT_CELLS:
        return []
    scoring = gemmi.AlignmentScoring("s")
    scoring.match, scoring.mismatch, scoring.gape, scoring.gapo = 100, -100, 0, -300
    # A gap is free at a break and at the ends.
    gap_costs = [scoring.gapo if bonded else 0 for bonded in backbone.bonded] + [0]
    result = gemmi.align_string_sequences(list(declared), list(letters), gap_costs, scoring)
    if result.match_count < _MIN_AGREEMENT * len(letters):
        return []
    slots: Slots = []
    in_declared = resolved = 0
    for digits, operation in re.findall(r"(\d+)(\D)", result.cigar_str()):
        count = int(digits)
        if operation == "I":
            slots += declared[in_declared : in_declared + count]
        else:
            slots += range(resolved, resolved + count)
            resolved += count
        in_declared += count * (operation != "D")
    return slots


def _without_sequence(backbone: Backbone) -> Slots:
    """A break gets as many X as the numbering skips."""
    slots: Slots = [0]
    for index, ((before, _), (after, _)) in enumerate(pairwise(backbone.numbers), 1):
        skipped = after - before - 1
        slots += "X" * (skipped if skipped <= _MAX_FILLED_GAP else 1)
        slots.append(index)
    return slots
