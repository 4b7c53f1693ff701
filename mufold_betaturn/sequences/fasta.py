"""Splits a FASTA file into records, and says what a file is if it is not FASTA."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain

from mufold_betaturn.errors import InputError
from mufold_betaturn.text import MAX_LINE, Source, name_of, read_lines

MAX_RECORD = MAX_LINE
"""Characters kept of a record. Any more, and it is refused whatever they are."""

# Files that were joined keep their byte-order marks; DOS and ffindex files their end marks.
_EDGES = " \t\xa0\ufeff\u200b\x00\x1a"
_COMMENTS = (";", "#")
_MAX_TITLE_LINES = 10_000
_CONVERT = "Convert it to FASTA, for example with Biopython's SeqIO.convert."
_STRUCTURE = "Use `assign` for its turns, or `assign --format fasta` for its sequences."
_PLAIN_TEXT = "Save the sequences as plain text, each under a line that starts with '>'."
# Matched against each line down to the first header.
_OTHER_FORMATS = [
    (r"PK\x03\x04", "a Word, Excel or zip file", _PLAIN_TEXT),
    (r"\{\\rtf", "a rich-text (RTF) file", _PLAIN_TEXT),
    (r"%PDF-", "a PDF file", _PLAIN_TEXT),
    (r"(?i:<!doctype|<html|<\?xml)", "a web page or XML", "Download the FASTA file itself."),
    (r"(?:[ -~]\x00){3}", "UTF-16 text with no byte-order mark", "Save it as UTF-8."),
    (r"(?!>).*[\x00-\x08]", "a binary file, such as an old Word document", _PLAIN_TEXT),
    (r"HEADER    |(?:ATOM  |HETATM)[ \d]{5} |CRYST1 ", "a PDB structure file", _STRUCTURE),
    (r"loop_$|_entry\.id ", "an mmCIF structure file", _STRUCTURE),
    (r"LOCUS +\S+ +\d+ (?:bp|aa)", "a GenBank file", _CONVERT),
    (r"ID   \S+.*\d+ (?:AA|BP)\.", "a UniProt or EMBL text entry", _CONVERT),
    (r"CLUSTAL |# STOCKHOLM", "a Clustal or Stockholm alignment", _CONVERT),
    (r">[PF]1;", "a PIR file, whose description lines would be read as residues", _CONVERT),
    (r"HHsearch \d|T?BLAST[PNX] \d", "a search program's output", "Give the sequence as FASTA."),
    (r"\+$", "FASTQ sequencing reads", "Only protein sequences in FASTA can be predicted."),
    (r'">', "a spreadsheet's export, with headers in quotes", _PLAIN_TEXT),
]
_BARE_SEQUENCE = re.compile(r"[A-Z]{20,}\*?|[a-z]{30,}\*?|[\d ]*(?:[A-Za-z]{10} ){2,}.*")


@dataclass(frozen=True)
class Record:
    header: str | None
    """None for a sequence that stands above the first header."""
    text: str
    line: int


def read_records(source: Source) -> Iterator[Record]:
    numbered = enumerate((line.strip(_EDGES) for line in read_lines(source)), 1)
    first, stray = _first_header(numbered, name_of(source))
    if stray:
        yield Record(None, "", stray)
    header, start, text = first[1], first[0], StringIO()
    for number, line in chain(numbered, [(0, ">")]):
        if line.startswith(">"):
            yield Record(header[1:].strip(), text.getvalue(), start)
            header, start, text = line, number, StringIO()
        elif line and not line.startswith(_COMMENTS) and text.tell() <= MAX_RECORD:
            text.write(line + "\n")


def _first_header(numbered: Iterator[tuple[int, str]], name: str) -> tuple[tuple[int, str], int]:
    """The first header with its number, and the number of a sequence line above it, or 0."""
    is_empty, stray = True, 0
    for number, line in numbered:
        for pattern, kind, way_out in _OTHER_FORMATS:
            if re.match(pattern, line):
                raise InputError(f"{name} looks like {kind}, not FASTA. {way_out}")
        if line.startswith(">"):
            return (number, line), stray
        is_empty &= not line
        if not stray and _BARE_SEQUENCE.fullmatch(line):
            stray = number
        if number > _MAX_TITLE_LINES:
            break
    if is_empty:
        raise InputError(f"{name} is empty. Give a FASTA file with at least one protein.")
    raise InputError(
        f"{name} has no FASTA header. Put a line such as '>my_protein' above each sequence, "
        "or type one sequence after -s."
    )
