"""Decides what each record is: proteins with unique ids, or a rejection with its cause."""

from __future__ import annotations

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mufold_betaturn.errors import SequenceError
from mufold_betaturn.sequences.fasta import Record, read_records
from mufold_betaturn.sequences.residues import BREAK, clean, is_nucleotide
from mufold_betaturn.text import STDIN, Source, name_of

if TYPE_CHECKING:
    from mufold_betaturn.sequences import SequenceLike

PEPTIDE_LENGTH = 50

_SEGMENT = re.compile(f"[^{BREAK}]+")
_CLEAN = re.compile(f"[A-Z{BREAK}]*[A-Z]")
_A3M_ANNOTATION = re.compile(r"(?:ss|sa)_(?:pred|conf|dssp|cons)")
_UNDECODED = "\ufffd"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Protein:
    """One chain in upper-case letters. A `*` is a break: it has a position but no result."""

    id: str
    sequence: str
    header: str = ""
    file: str | None = None

    def __post_init__(self) -> None:
        if not _CLEAN.fullmatch(self.sequence):
            raise SequenceError(f"{self.id}: a Protein takes upper-case letters. Pass a string.")

    @property
    def segments(self) -> list[tuple[int, str]]:
        """The unbroken stretches, each after the number of positions before it."""
        return [(match.start(), match[0]) for match in _SEGMENT.finditer(self.sequence)]


@dataclass(frozen=True)
class Rejection:
    """A record without a result. It has `failed` unless it is plainly no protein."""

    id: str
    cause: str
    failed: bool
    file: str | None = None
    line: int | None = None

    def __str__(self) -> str:
        line = f", line {self.line}" if self.line else ""
        place = f"{name_of(self.file)}{line}: " if self.file else ""
        return f"{place}{self.id} {'failed' if self.failed else 'was left out'}: {self.cause}."


class UniqueIds:
    def __init__(self) -> None:
        self._last_suffix: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._last_suffix:
            self._last_suffix[wanted] += 1
            name = f"{wanted}~{self._last_suffix[wanted]}"
        self._last_suffix[name] = 1
        if name != wanted:
            log.warning("The id %s is repeated: this record becomes %s.", wanted, name)
        return name


class ProteinReader:
    """Reads the inputs of one run, so that ids are unique across them and notices come once."""

    def __init__(self, *, all_protein: bool = False) -> None:
        self._all_protein = all_protein
        self._ids = UniqueIds()
        self._noticed: set[str] = set()

    def read(self, source: Source) -> Iterator[Protein | Rejection]:
        file = STDIN if source == STDIN else name_of(source)
        for record in read_records(source):
            yield from self._interpret(record, file, self._all_protein)

    def typed(self, name: str, text: str) -> Iterator[Protein | Rejection]:
        return self._interpret(Record(name, text, 0), None, all_protein=True)

    def _interpret(
        self, record: Record, file: str | None, all_protein: bool
    ) -> Iterator[Protein | Rejection]:
        header = record.header or ""
        given = header.split(maxsplit=1)[0] if header else "unnamed"
        if _A3M_ANNOTATION.fullmatch(given):
            self._notice("A3M annotations such as ss_pred are no proteins, and are passed over.")
            return
        name = self._ids.claim(given)
        if _UNDECODED in header:
            self._notice(f"Header text that is not UTF-8 reads as {_UNDECODED}. Save as UTF-8.")

        def rejection(cause: str, *, failed: bool) -> Rejection:
            return Rejection(name, cause, failed, file, record.line)

        if record.header is None:
            yield rejection("it has no header. Put a line such as '>name' above it", failed=True)
            return
        if not all_protein and is_nucleotide(header, record.text):
            cause = "it looks like DNA or RNA. Translate it, or use --protein if it is a protein"
            yield rejection(cause, failed=False)
            return
        try:
            cleaned = clean(record.text)
        except SequenceError as error:
            yield rejection(str(error), failed=True)
            return
        if not cleaned.chains:
            yield rejection("it has no residues", failed=False)
            return

        if cleaned.had_gaps:
            self._notice("Alignment gaps were removed: positions count residues, not columns.")
        for number, chain in enumerate(cleaned.chains, 1):
            if len(chain) < PEPTIDE_LENGTH:
                self._notice(
                    f"Some sequences have fewer than {PEPTIDE_LENGTH} residues. Probabilities "
                    "are calibrated on folded proteins, and may not hold for peptides."
                )
                if cleaned.mixed_case:
                    self._notice("Lower-case letters in a peptide are read as L-residues, not D.")
            chain_name = self._ids.claim(f"{name}:{number}") if len(cleaned.chains) > 1 else name
            yield Protein(chain_name, chain, header, file)

    def _notice(self, message: str) -> None:
        if message not in self._noticed:
            self._noticed.add(message)
            log.info(message)


def read_fasta(*sources: Source, all_protein: bool = False) -> Iterator[Protein | Rejection]:
    """Reads files as `predict` does, lazily. `all_protein` turns off the test for nucleotides."""
    reader = ProteinReader(all_protein=all_protein)
    for source in sources:
        yield from reader.read(source)


def typed_name(number: int) -> str:
    return f"seq{number}"


def as_protein(sequence: SequenceLike, number: int) -> Protein:
    if isinstance(sequence, Protein):
        return sequence
    if isinstance(sequence, Rejection):
        raise SequenceError(str(sequence))
    name = header = typed_name(number)
    if not isinstance(sequence, str):
        from Bio.Seq import MutableSeq, Seq
        from Bio.SeqRecord import SeqRecord

        if isinstance(sequence, SeqRecord):
            name, header = sequence.id or name, sequence.description
            sequence = str(sequence.seq or "")
        elif not isinstance(sequence, Seq | MutableSeq):
            raise TypeError(f"expected a string or a SeqRecord, not {type(sequence).__name__}")
    try:
        chains = clean(str(sequence)).chains
    except SequenceError as error:
        raise SequenceError(f"{name}: {error}.") from None
    if len(chains) != 1:
        cause = "it is several chains. Pass them one by one" if chains else "it has no residues"
        raise SequenceError(f"{name}: {cause}.")
    return Protein(name, chains[0], header)
