"""Eight-state secondary structure, in the layouts that its predictors write."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import groupby

from mufold_betaturn.errors import FeatureError
from mufold_betaturn.features.tracks import Track, filled_lines, one_hot_states

STATES = "HGIEBTSC"
WIDTH = len(STATES)

Labelled = tuple[str | None, str]
"""A sequence, where the layout has one, and its states."""

_AS_COIL = str.maketrans("L- P", "CCCC")  # P is the polyproline helix of DSSP 4.
_DSSP_HEADER = "  #  RESIDUE"


def parse(lines: Iterable[str]) -> list[Track]:
    """Reads any of the layouts, which the content tells apart."""
    lines = [line.lstrip("\ufeff") for line in lines]
    if any(line.startswith(_DSSP_HEADER) for line in lines):
        found = _dssp(lines)
    elif any(map(is_netsurfp, lines)):
        found = [labelled for _, labelled in read_netsurfp(lines)]
    elif any(line.lstrip().startswith(">") for line in lines):
        found = _fasta(lines)
    else:
        found = _table(lines)
    return [track(labelled) for labelled in found if labelled[1]]


def track(labelled: Labelled) -> Track:
    sequence, states = labelled
    return Track(sequence, one_hot_states(states.upper().translate(_AS_COIL), STATES))


def is_netsurfp(header: str) -> bool:
    return "p[q8_g]" in header.lower()


def read_netsurfp(lines: Iterable[str]) -> list[tuple[str, Labelled]]:
    """The proteins of a NetSurfP-3.0 CSV, each after the first word of its id."""
    proteins: list[tuple[str, bytearray, bytearray]] = []
    for number, name, letter, position, state in _netsurfp_rows(lines):
        if position == 1:
            proteins.append(((name.lstrip(">").split() or [""])[0], bytearray(), bytearray()))
        if not proteins or position != len(proteins[-1][1]) + 1:
            raise FeatureError(f"line {number} is out of order: was the table sorted or cut?")
        proteins[-1][1].extend(letter.encode("ascii", "replace"))
        proteins[-1][2].extend(state.encode("ascii", "replace"))
    return [(name, (letters.decode(), states.decode())) for name, letters, states in proteins]


def _netsurfp_rows(lines: Iterable[str]) -> Iterator[tuple[int, str, str, int, str]]:
    delimiter = ","
    names: list[str] = []
    for number, line in enumerate(lines, 1):
        if is_netsurfp(line):
            delimiter = max(",;\t", key=line.count)  # A spreadsheet may have saved it.
            names = [name.strip(' "\ufeff').lower() for name in line.split(delimiter)]
            if missing := {"id", "seq", "n", "q8"} - set(names):
                raise FeatureError(f"it has no column {min(missing)}")
        elif names and line.strip(f" {delimiter}"):
            # The id is a FASTA header that is never quoted, so it may hold the delimiter.
            fields, at = line.split(delimiter), names.index("id")
            end = at + 1 + max(0, len(fields) - len(names))
            fields[at:end] = [delimiter.join(fields[at:end])]
            row = {name: field.strip(' "') for name, field in zip(names, fields, strict=False)}
            is_whole = len(fields) == len(names) and row["n"].isdecimal()
            if not is_whole or not len(row["seq"]) == len(row["q8"]) == 1:
                raise FeatureError(f"line {number} is no row of NetSurfP-3.0's columns")
            yield number, row["id"], row["seq"], int(row["n"]), row["q8"]


def _table(lines: list[str]) -> list[Labelled]:
    """Porter5 and RaptorX-Property: position, residue, state and eight probabilities."""
    letters, states = [], []
    for number, fields in filled_lines(lines):
        if fields[0].startswith("#"):
            continue
        is_row = len(fields) >= 3 and fields[0].isdecimal() and len(fields[1] + fields[2]) == 2
        if is_row and len(fields) == 3 + 3:
            raise FeatureError("it predicts three states, and eight are needed")
        if not is_row or len(fields) not in (3, 3 + WIDTH):
            raise FeatureError(f"line {number} is in no known layout of secondary structure")
        letters.append(fields[1])
        states.append(fields[2])
    return [("".join(letters), "".join(states))]


def _fasta(lines: list[str]) -> list[Labelled]:
    """States under a header; in RaptorX-Property's .ss8_simp, the sequence comes between."""
    body = ["".join(fields) for _, fields in filled_lines(lines) if fields[0][0] not in "#;"]
    if sum(line.startswith(">") for line in body) > 1:
        raise FeatureError("it has several records, and one protein's is needed")
    rows = [line for line in body if not line.startswith(">")]
    states_alone: Labelled = (None, "".join(rows))
    if len(rows) != 2 or len(rows[0]) != len(rows[1]):
        return [states_alone]
    may_be_states = set(rows[0].upper().translate(_AS_COIL)) <= set(STATES)
    return [(rows[0], rows[1]), *[states_alone] * may_be_states]


def _dssp(lines: list[str]) -> list[Labelled]:
    """Each chain of DSSP's classic format, where a lower-case letter is a bonded cysteine."""
    start = next(number for number, line in enumerate(lines) if line.startswith(_DSSP_HEADER))
    rows = (line.ljust(17) for line in lines[start + 1 :] if line[13:14].strip(" !"))
    chains = (list(chain) for _, chain in groupby(rows, key=lambda line: line[11]))
    return [
        (
            "".join("C" if line[13].islower() else line[13] for line in chain),
            "".join(line[16] for line in chain),
        )
        for chain in chains
    ]
