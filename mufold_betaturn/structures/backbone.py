"""The protein chains of one model, as arrays of backbone atoms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import gemmi
import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.structures.observed import NO_CHAIN_NAME

Points = NDArray[np.float64]
Flags = NDArray[np.bool_]

_MAX_PEPTIDE_BOND = 2.5
_CARBONYL_BOND = 1.231
_NOWHERE = [np.nan] * 3
# Force fields name a residue by its protonation.
_PROTONATED = {
    name: letter
    for letter, names in {
        "H": "HID HIE HIP HSD HSE HSP",
        "C": "CYX CYM",
        "D": "ASH",
        "E": "GLH",
        "K": "LYN",
    }.items()
    for name in names.split()
}


@dataclass(frozen=True, eq=False)
class Backbone:
    """The residues of one chain that have N, C-alpha and C, in the file's order."""

    name: str
    letters: str
    numbers: list[tuple[int, str]]
    """The author's number and insertion code."""
    atoms: Points
    """Residues by N, C-alpha, C and O, by coordinates."""
    b_factors: NDArray[np.float64]
    """Residues by N and C-alpha."""
    declared: str
    """The whole sequence that the file gives for the chain, if any."""
    declared_places: list[int | None]
    """Each residue's place in it, from 1, where the file says so."""

    @cached_property
    def bonded(self) -> Flags:
        """Whether each residue is bonded to the one before it."""
        return _bonded(self.atoms)


@dataclass(frozen=True)
class Unusable:
    name: str
    is_protein: bool
    cause: str


def chains_of(structure: gemmi.Structure, model: gemmi.Model) -> Iterator[Backbone | Unusable]:
    parents = {residue.res_id.name: residue.parent_comp_id for residue in structure.mod_residues}
    letters = _Letters(parents)
    declared = {
        subchain: entity.full_sequence
        for entity in structure.entities
        for subchain in entity.subchains
    }
    if structure.input_format == gemmi.CoorFormat.Pdb:
        declared = {entity.name: entity.full_sequence for entity in structure.entities}
    for name, residues in _molecules(model, letters):
        key = name if structure.input_format == gemmi.CoorFormat.Pdb else residues[0].subchain
        whole = "".join(letters[item.partition(",")[0]] or "X" for item in declared.get(key, []))
        yield _backbone("_".join(name.split()) or NO_CHAIN_NAME, residues, letters, whole)


class _Letters(dict[str, str]):
    """The letter for each residue name: a modified residue's parent, or "" for no amino acid."""

    def __init__(self, parents: Mapping[str, str]) -> None:
        super().__init__(_PROTONATED)
        self._parents = parents

    def __missing__(self, name: str) -> str:
        known = gemmi.find_tabulated_residue(self._parents.get(name) or name)
        if known is None or known.kind == gemmi.ResidueKind.UNKNOWN:
            self[name] = "X"
        else:
            self[name] = (known.one_letter_code.strip().upper() or "X") * known.is_amino_acid()
        return self[name]


def _molecules(model: gemmi.Model, letters: _Letters) -> Iterator[tuple[str, list[gemmi.Residue]]]:
    """Amino acids by chain. A TER record or a new segment ends one only if numbering restarts."""
    molecules: list[tuple[str, list[gemmi.Residue]]] = []
    latest: dict[str, list[gemmi.Residue]] = {}
    for chain in model:
        segment = None
        for residue in chain:
            if not letters[residue.name] or not _is_in_polymer(residue):
                continue
            members = latest.get(chain.name)
            is_new_part, segment = residue.segment != segment, residue.segment
            if members is None or (is_new_part and _starts_anew(members[-1], residue)):
                latest[chain.name] = members = []
                molecules.append((chain.name, members))
            # Two kinds of residue may share a place, as alternative conformations.
            if not (members and members[-1].seqid == residue.seqid and residue[0].has_altloc()):
                members.append(residue)
    return iter(molecules)


def _is_in_polymer(residue: gemmi.Residue) -> bool:
    if residue.subchain and residue.entity_type == gemmi.EntityType.NonPolymer:
        return False
    return residue.find_atom("CA", "*") is not None and residue.seqid.num is not None


def _starts_anew(last: gemmi.Residue, residue: gemmi.Residue) -> bool:
    return (residue.seqid.num or 0) <= (last.seqid.num or 0)


def _backbone(
    name: str, residues: list[gemmi.Residue], letters: _Letters, declared: str
) -> Backbone | Unusable:
    # Of alternative conformations, the first in the file is taken.
    found = [[r.find_atom(atom, "*") for atom in ("N", "CA", "C", "O")] for r in residues]
    atoms = np.array([[a.pos.tolist() if a else _NOWHERE for a in four] for four in found])
    bonds = np.linalg.norm(atoms[:, [0, 2]] - atoms[:, [1]], axis=2)
    is_whole = ((bonds > 0.5) & (bonds < 3)).all(axis=1)  # Some programs put absent atoms at zero.
    if is_whole.sum() * 2 < len(residues):
        cause = "C-alpha atoms only, and turns need N and C too. Rebuild the backbone first"
        return Unusable(name, len(residues) > 3, cause)
    # An amino acid in a HETATM record with no peptide bond is a ligand.
    bonded = _bonded(atoms)
    is_linked = bonded | np.append(bonded[1:], False)
    kept = np.flatnonzero(is_whole & (is_linked | [r.het_flag != "H" for r in residues])).tolist()
    if not kept:
        return Unusable(name, False, "free amino acids only")
    residues = [residues[i] for i in kept]
    return Backbone(
        name,
        "".join(letters[residue.name] for residue in residues),
        [(residue.seqid.num or 0, residue.seqid.icode.strip()) for residue in residues],
        _with_oxygens(atoms[kept]),
        np.array([[atom.b_iso for atom in found[i][:2]] for i in kept]),
        declared,
        [residue.label_seq for residue in residues],
    )


def unit(vectors: Points) -> Points:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9))


def _bonded(atoms: Points) -> Flags:
    lengths = np.linalg.norm(atoms[1:, 0] - atoms[:-1, 2], axis=1)
    return np.append(False, lengths <= _MAX_PEPTIDE_BOND)


def _with_oxygens(atoms: Points) -> Points:
    """Rebuilds missing carbonyl oxygens, without which every helix would pass for turns."""
    rows = np.flatnonzero(np.isnan(atoms[:-1, 3, 0]) & _bonded(atoms)[1:])
    carbons = atoms[rows, 2]
    outward = unit(unit(carbons - atoms[rows, 1]) + unit(carbons - atoms[rows + 1, 0]))
    atoms[rows, 3] = carbons + _CARBONYL_BOND * outward
    return atoms
