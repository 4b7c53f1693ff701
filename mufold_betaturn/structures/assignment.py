"""The library's entry for structures: a file in, each protein chain's turns out."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

import gemmi
import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import InputError, NoProteinError
from mufold_betaturn.sequences import Rejection, UniqueIds
from mufold_betaturn.structures import files, geometry, rule
from mufold_betaturn.structures.backbone import Backbone, Unusable, chains_of
from mufold_betaturn.structures.numbering import place
from mufold_betaturn.structures.observed import Assignment, ObservedTurn, Origin
from mufold_betaturn.structures.secondary import SecondaryStructure
from mufold_betaturn.text import Source, name_of
from mufold_betaturn.turns import TURN_LENGTH

Models = Literal["first", "all"] | Collection[int]


log = logging.getLogger(__name__)


def assign(
    source: Source, *, models: Models = "first", name: str | None = None
) -> list[Assignment]:
    """The protein chains of a PDB or mmCIF file. `name` defaults to the file's."""
    structure, title = files.read_structure(source), name_of(source)
    name = name or files.name_without_extensions(source)
    origin = Origin(name, str(source), structure.resolution or None, files.is_predicted(structure))
    assignments = []
    for model in _chosen(structure, models, title):
        backbones = _usable(list(chains_of(structure, model)), structure, title)
        secondary, ids, start = SecondaryStructure(backbones), UniqueIds(), 0
        for backbone in backbones:
            rows = slice(start, start := start + len(backbone.letters))
            chain_id = ids.claim(f"{name}_{backbone.name}")
            assignments.append(_assigned(chain_id, origin, model.num, backbone, secondary, rows))
    return assignments


def assign_many(
    sources: Iterable[str], models: Models = "first"
) -> Iterator[list[Assignment] | Rejection]:
    """For each file its chains, under a name of its own, or why it has none."""
    names = UniqueIds()
    for source in sources:
        name = names.claim(files.name_without_extensions(source))
        try:
            yield assign(source, models=models, name=name)
        except InputError as error:
            yield Rejection(name, str(error).rstrip("."), not isinstance(error, NoProteinError))


def _chosen(structure: gemmi.Structure, models: Models, title: str) -> list[gemmi.Model]:
    present = [model for model in structure if len(model)]
    if models == "all":
        return present
    if models == "first":
        if len(present) > 1:
            log.warning("%s has %d models, and only the first is read.", title, len(present))
        return present[:1]
    if isinstance(models, str):
        raise ValueError(f"models must be 'first', 'all' or numbers, not {models!r}")
    if missing := set(models) - {model.num for model in present}:
        raise InputError(f"{title} has no model {min(missing)}, among its {len(present)}.")
    return [model for model in present if model.num in models]


def _usable(
    chains: list[Backbone | Unusable], structure: gemmi.Structure, title: str
) -> list[Backbone]:
    backbones = [chain for chain in chains if isinstance(chain, Backbone)]
    lost = [chain for chain in chains if isinstance(chain, Unusable) and chain.is_protein]
    if lost and not backbones:
        raise InputError(f"{title} has {lost[0].cause}.")
    if not backbones:
        kinds = map(gemmi.find_tabulated_residue, structure[0].get_all_residue_names())
        is_nucleic = any(kind and kind.is_nucleic_acid() for kind in kinds)
        content = "nucleic acid (DNA or RNA) but no protein" if is_nucleic else "no protein"
        raise NoProteinError(f"{title} has {content}.")
    for chain in lost:
        log.warning("%s: chain %s is left out, as it has %s.", title, chain.name, chain.cause)
    return backbones


def _plddt(b_factors: geometry.Numbers, origin: Origin) -> geometry.Numbers:
    """Many predictors write no header, so without one the values must tell."""
    of_nitrogens, of_alphas = b_factors.T
    is_fraction = of_alphas.max() <= 1
    scores = of_alphas * (100 if is_fraction else 1)
    # Measured B-factors differ between a residue's atoms, and are seldom under 1.
    is_like_plddt = is_fraction or np.array_equal(of_nitrogens, of_alphas)
    is_like_plddt &= 15 <= scores.min() < scores.max() <= 100 and scores.max() > 50
    is_plddt = origin.is_predicted or (origin.is_predicted is None and is_like_plddt)
    return scores if is_plddt else np.full(len(scores), np.nan)


def _assigned(
    chain_id: str,
    origin: Origin,
    model: int,
    backbone: Backbone,
    secondary: SecondaryStructure,
    rows: slice,
) -> Assignment:
    sequence, places = place(backbone)
    phi, psi, omega = geometry.dihedrals(backbone)
    spans, cis = geometry.spans(backbone), geometry.is_cis(omega)
    numbers = [f"{number}{code}" for number, code in backbone.numbers]
    plddt = _plddt(backbone.b_factors, origin)

    starts = rule.turn_starts(spans, secondary.helical[rows], secondary.states[rows] == "E")
    angles = np.stack([phi[starts + 1], psi[starts + 1], phi[starts + 2], psi[starts + 2]], axis=1)
    is_proline = np.array([backbone.letters[i + 2] == "P" for i in starts], bool)
    types = rule.turn_types(angles, cis[starts + 2] & is_proline)
    turns = [
        ObservedTurn(
            places[i] + 1,
            places[i] + TURN_LENGTH,
            numbers[i],
            numbers[i + TURN_LENGTH - 1],
            backbone.letters[i : i + TURN_LENGTH],
            turn_type,
            phi1,
            psi1,
            phi2,
            psi2,
            ca_distance=float(spans[i]),
            hbond=bool(secondary.turns[3][rows][i]),
            mean_b_factor=float(backbone.b_factors[i : i + TURN_LENGTH, 1].mean()),
            min_plddt=None if np.isnan(plddt[i]) else float(plddt[i : i + TURN_LENGTH].min()),
        )
        for i, turn_type, (phi1, psi1, phi2, psi2) in zip(
            starts.tolist(), types, angles.tolist(), strict=True
        )
    ]

    def spread(values: NDArray[np.generic] | list[str], unresolved: object) -> NDArray[np.generic]:
        whole = np.full(len(sequence), unresolved)
        whole[places] = values
        return whole

    return Assignment(
        id=chain_id,
        origin=origin,
        chain=backbone.name,
        model=model,
        sequence=sequence,
        turns=turns,
        author_numbers=spread(numbers, None).tolist(),
        ss8="".join(spread(secondary.states[rows], "-").tolist()),
        helical=spread(secondary.helical[rows], False).astype(bool),
        phi=spread(phi, np.nan).astype(float),
        psi=spread(psi, np.nan).astype(float),
        omega=spread(omega, np.nan).astype(float),
        ca_distance=spread(spans, np.nan).astype(float),
        plddt=spread(plddt, np.nan).astype(float),
    )
