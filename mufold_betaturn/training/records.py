"""Turns the chains of structures into labelled records."""

from __future__ import annotations

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import InputError
from mufold_betaturn.structures import geometry
from mufold_betaturn.structures.observed import Assignment
from mufold_betaturn.text import Source, name_of, read_lines
from mufold_betaturn.training.chains import TURN_CODES, Chain
from mufold_betaturn.turns import TURN_LENGTH, TYPES

# The archive's own file names: 1ubq, pdb1ubq and pdb_00001ubq.
_ENTRY = re.compile(r"(?:pdb(?:_0000)?)?(\d\w{3})")

log = logging.getLogger(__name__)


class Record(Chain, kw_only=True):
    """A labelled chain, and where it comes from."""

    pdb: str
    chain: str
    source: str
    resolution: float | None


@dataclass(frozen=True)
class Listed:
    """A chain to take, or the stretch of it from the letters `first` to the letters `last`."""

    id: str
    family: str
    first: str
    last: str


ChainList = dict[tuple[str, str], list[Listed]]


def read_chain_list(source: Source) -> ChainList:
    lines = [line for line in read_lines(source) if line.strip()]
    delimiter = max("\t,;", key=lines[0].count) if lines else "\t"
    rows = csv.DictReader(lines, delimiter=delimiter, restval="")
    rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or []]
    if not {"pdb", "chain"} <= set(rows.fieldnames):
        raise InputError(
            f"The first line of {name_of(source)} must name the columns pdb and chain."
        )
    wanted: ChainList = {}
    for row in rows:
        pdb, chain, *rest = (
            row.get(n, "").strip() for n in ("pdb", "chain", "id", "family", "first", "last")
        )
        if pdb:
            wanted.setdefault((_entry(pdb), chain), []).append(Listed(*rest))
    return wanted


def records_of(
    chains: Iterable[Assignment], min_plddt: float, wanted: ChainList | None = None
) -> Iterator[Record]:
    """The listed chains; without a list, the best resolved copy of each sequence in a file."""
    for _, of_file in groupby(chains, lambda chain: chain.origin):
        best: dict[object, Record] = {}
        for chain in of_file:
            if unsure := (chain.plddt < min_plddt).sum():
                log.warning("%s: %d residues get no labels, by their pLDDT.", chain.id, unsure)
            whole = [Listed("", "", "", "")]
            key = (_entry(chain.origin.name), chain.chain)
            for listed in whole if wanted is None else wanted.get(key, []):
                record = _record(chain, listed, min_plddt)
                rival = best.setdefault(record.sequence if wanted is None else record.id, record)
                if _labelled(record) > _labelled(rival):
                    best[record.sequence if wanted is None else record.id] = record
        yield from filter(_labelled, best.values())


def _entry(name: str) -> str:
    match = _ENTRY.fullmatch(name.lower())
    return match[1] if match else name.lower()


def _labelled(record: Record) -> int:
    return len(record.turn) - record.turn.count("-")


def _record(chain: Assignment, listed: Listed, min_plddt: float) -> Record:
    start = max(0, chain.sequence.find(listed.first))
    end = chain.sequence.rfind(listed.last, start) if listed.last else -1
    part = slice(start, end + len(listed.last) if end >= 0 else None)

    # Where a predicted model is unsure, its coordinates say nothing.
    known = np.array([n is not None for n in chain.author_numbers]) & ~(chain.plddt < min_plddt)
    known[part.stop or len(known) :] = False
    ahead = np.append(known, [False] * TURN_LENGTH)
    is_window = np.all([ahead[i : i + len(known)] for i in range(TURN_LENGTH)], axis=0)
    is_window &= ~np.isnan(chain.ca_distance)
    codes = np.full(len(known), TURN_CODES[0])
    for turn in chain.turns:
        codes[turn.start - 1] = TURN_CODES[1 + TYPES.index(turn.type)]

    def letters(values: Iterable[object], where: NDArray[np.bool_]) -> str:
        return "".join(np.where(where, [str(value) for value in values], "-")[part])

    def numbers(
        values: NDArray[np.float64], where: NDArray[np.bool_], digits: int
    ) -> list[float | None]:
        rounded = np.where(where, values, np.nan).round(digits)[part].tolist()
        return [None if np.isnan(value) else value for value in rounded]

    return Record(
        id=listed.id or chain.id,
        pdb=chain.origin.name,
        chain=chain.chain,
        source="structure" if np.isnan(chain.plddt).all() else "predicted structure",
        resolution=chain.origin.resolution,
        family=int(listed.family) if listed.family.isdecimal() else listed.family or None,
        sequence=chain.sequence[part],
        turn=letters(codes, is_window),
        ss8=letters(chain.ss8, known),
        shape=letters(geometry.shapes(chain.phi, chain.psi), known),
        helical=letters(chain.helical.astype(int), known),
        cis=letters(geometry.is_cis(chain.omega).astype(int), known),
        phi=numbers(chain.phi, known, 1),
        psi=numbers(chain.psi, known, 1),
        ca_distance=numbers(chain.ca_distance, is_window, 2),
    )
