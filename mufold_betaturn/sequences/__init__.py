"""FASTA in, clean proteins out."""

from typing import TYPE_CHECKING

from mufold_betaturn.sequences.proteins import (
    Protein,
    ProteinReader,
    Rejection,
    UniqueIds,
    as_protein,
    read_fasta,
    typed_name,
)

if TYPE_CHECKING:
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    SequenceLike = str | Seq | SeqRecord | Protein

__all__ = [
    "Protein",
    "ProteinReader",
    "Rejection",
    "SequenceLike",
    "UniqueIds",
    "as_protein",
    "read_fasta",
    "typed_name",
]
