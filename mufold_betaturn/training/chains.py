"""Reads labelled chains: one JSON object a line."""

from __future__ import annotations

import json

import msgspec

from mufold_betaturn.errors import InputError
from mufold_betaturn.sequences.residues import MAX_RESIDUES
from mufold_betaturn.text import Source, name_of, read_lines
from mufold_betaturn.turns import TURN_LENGTH

FORMAT_VERSION = 1

TURN_CODES = "0123456789"
"""No turn, then the types in the order of `TYPES`."""
SS8_STATES = "HGIEBTSC"
SHAPES = "SRUVKATG"

_ALPHABETS = {"turn": TURN_CODES, "ss8": SS8_STATES, "shape": SHAPES, "helical": "01", "cis": "01"}
_NUMBERS = ("phi", "psi", "ca_distance")


class _Versioned(msgspec.Struct):
    format_version: int = 1


class Chain(msgspec.Struct):
    """Every label has an entry for each residue; `-` and null are unknown."""

    id: str
    sequence: str
    turn: str
    ss8: str | None = None
    shape: str | None = None
    helical: str | None = None
    cis: str | None = None
    phi: list[float | None] | None = None
    psi: list[float | None] | None = None
    ca_distance: list[float | None] | None = None

    def __post_init__(self) -> None:
        if not (self.sequence.isascii() and self.sequence.isalpha()):
            raise ValueError(f"the sequence of {self.id!r} must be letters alone")
        if len(self.sequence) > MAX_RESIDUES:
            raise ValueError(f"{self.id!r} has more than {MAX_RESIDUES:,} residues")
        self.sequence = self.sequence.upper()
        for field in (*_ALPHABETS, *_NUMBERS):
            labels = getattr(self, field)
            if labels is not None and len(labels) != len(self.sequence):
                raise ValueError(
                    f"{self.id!r} has {len(self.sequence)} residues but {len(labels)} in `{field}`"
                )
        for field, alphabet in _ALPHABETS.items():
            if strange := set(getattr(self, field) or "") - set(alphabet + "-"):
                raise ValueError(
                    f"`{field}` of {self.id!r} holds {min(strange)!r}, not one of {alphabet}-"
                )


def read_chains(source: Source) -> list[Chain]:
    name, chains = name_of(source), []
    for number, line in enumerate(read_lines(source), 1):
        if not (line := line.lstrip("\ufeff").strip()):
            continue
        try:
            record = json.loads(line)  # It takes NaN, which is how Python saves a missing angle.
            version = msgspec.convert(record, _Versioned).format_version
            if version != FORMAT_VERSION:
                raise InputError(
                    f"{name} is a data set of format {version}, and this release reads format "
                    f"{FORMAT_VERSION}. Upgrade mufold-betaturn."
                )
            chains.append(msgspec.convert(record, Chain, strict=False))
        except (json.JSONDecodeError, msgspec.ValidationError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{name}, line {number}: {cause}. Each line must be one JSON object with `id`, "
                "`sequence` and `turn`."
            ) from error
    if not any(chain.turn[: 1 - TURN_LENGTH].strip("-") for chain in chains):
        raise InputError(f"{name} has no chain with a labelled window of four residues.")
    return chains
