"""Writes the turns that structures show: as TSV, JSON or the chains' FASTA."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mufold_betaturn.output.json import document
from mufold_betaturn.output.pymol import pymol
from mufold_betaturn.output.rows import Options
from mufold_betaturn.output.tsv import as_text
from mufold_betaturn.structures.observed import Assignment

Row = dict[str, Any]

FIELDS = {
    "turn": (
        *("id", "chain", "start", "end", "sequence", "type"),
        *("phi1", "psi1", "phi2", "psi2", "ca_distance", "hbond"),
        *("min_plddt", "mean_b_factor", "model", "position"),
    ),
    "residue": ("id", "position", "residue", "in_turn", "type", "author_number", "model"),
}
_FASTA_WIDTH = 60


def tsv(chains: Iterable[Assignment], options: Options) -> Iterator[str]:
    yield "\t".join(FIELDS[options.level]) + "\n"
    for chain in chains:
        rows = _turns(chain) if options.level == "turn" else _residues(chain)
        yield "".join("\t".join(map(_cell, row, row.values())) + "\n" for row in rows)


def json_lines(chains: Iterable[Assignment], options: Options) -> Iterator[str]:
    return (_json(chain) + "\n" for chain in chains)


def json_document(chains: Iterable[Assignment], options: Options) -> Iterator[str]:
    return document(map(_json, chains), options.about)


def fasta(chains: Iterable[Assignment], options: Options) -> Iterator[str]:
    written = set()  # Each model repeats the chains.
    for chain in chains:
        if chain.id not in written:
            written.add(chain.id)
            starts = range(0, len(chain.sequence), _FASTA_WIDTH)
            yield f">{chain.id}\n" + "".join(
                f"{chain.sequence[i : i + _FASTA_WIDTH]}\n" for i in starts
            )


WRITERS: dict[str, Callable[[Iterable[Assignment], Options], Iterator[str]]] = {
    "tsv": tsv,
    "json": json_document,
    "jsonl": json_lines,
    "fasta": fasta,
    "pymol": pymol,
}


def _turns(chain: Assignment) -> Iterator[Row]:
    for turn in chain.turns:
        values = (
            *(chain.origin.name, chain.chain, turn.author_start, turn.author_end),
            *(turn.sequence, turn.type),
            *(round(angle, 1) for angle in (turn.phi1, turn.psi1, turn.phi2, turn.psi2)),
            *(round(turn.ca_distance, 2), turn.hbond),
            *(turn.min_plddt and round(turn.min_plddt, 1), round(turn.mean_b_factor, 1)),
            *(chain.model, turn.start),
        )
        yield dict(zip(FIELDS["turn"], values, strict=True))


def _residues(chain: Assignment) -> Iterator[Row]:
    columns = zip(chain.sequence, chain.types, chain.author_numbers, strict=True)
    for position, (letter, turn_type, number) in enumerate(columns, 1):
        in_turn = None if number is None else turn_type is not None
        values = (chain.id, position, letter, in_turn, turn_type, number, chain.model)
        yield dict(zip(FIELDS["residue"], values, strict=True))


def _cell(name: str, value: Any) -> str:
    if value is None:
        return "-" if name == "type" else "NA"
    if name in ("id", "chain"):
        return as_text(value)
    return str(int(value) if isinstance(value, bool) else value)


def _json(chain: Assignment) -> str:
    return json.dumps(
        {
            "id": chain.id,
            "file": chain.origin.file,
            "chain": chain.chain,
            "model": chain.model,
            "sequence": chain.sequence,
            "ss8": chain.ss8,
            "residues": list(_residues(chain)),
            "turns": list(_turns(chain)),
        }
    )
