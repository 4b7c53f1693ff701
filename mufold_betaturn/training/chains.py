"""Reads labelled chains: one JSON object a line."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from mufold_betaturn.errors import InputError
from mufold_betaturn.features.frag1d import SHAPES
from mufold_betaturn.features.ss8 import STATES
from mufold_betaturn.runtime.manifest import DataSummary
from mufold_betaturn.sequences.residues import MAX_RESIDUES
from mufold_betaturn.structures.files import looks_like_structures
from mufold_betaturn.text import Source, name_of, read_lines
from mufold_betaturn.turns import TURN_LENGTH

FORMAT_VERSION = 1

TURN_CODES = "0123456789"
"""No turn, then the types in the order of `TYPES`."""

_ALPHABETS = {"turn": TURN_CODES, "ss8": STATES, "shape": SHAPES, "helical": "01", "cis": "01"}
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
    family: Any = None
    """Homologues share it, and stay in one fold."""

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


@dataclass(frozen=True)
class DataSet:
    name: str
    chains: list[Chain]

    @classmethod
    def read(cls, source: Source) -> DataSet:
        return cls(Path(name_of(source)).name, read_chains(source))

    def summary(self) -> DataSummary:
        return DataSummary(
            file=self.name,
            sha256=hashlib.sha256(msgspec.json.encode(self.chains)).hexdigest(),
            chains=len(self.chains),
            residues=sum(len(chain.sequence) for chain in self.chains),
        )


def folds_of(chains: Sequence[Chain], count: int) -> list[int]:
    """Each chain's fold, from 0. Whole families go, largest first, to the smallest fold."""
    families: dict[object, list[int]] = {}
    for number, chain in enumerate(chains):
        family = ("sequence", chain.sequence) if chain.family is None else str(chain.family)
        families.setdefault(family, []).append(number)
    if len(families) < count:
        raise InputError(f"{count} folds need as many families, and there are {len(families)}.")
    folds, sizes = [0] * len(chains), [0] * count
    for members in sorted(families.values(), key=len, reverse=True):
        smallest = sizes.index(min(sizes))
        sizes[smallest] += len(members)
        for number in members:
            folds[number] = smallest
    return folds


def read_chains(source: Source) -> list[Chain]:
    name, chains = name_of(source), []
    if looks_like_structures(source):
        raise InputError(f"{name} is no set of labelled chains. `dataset` makes one of structures.")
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
