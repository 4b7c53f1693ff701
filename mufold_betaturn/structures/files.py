"""Finds structure files, names them, and hands their text to gemmi."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import gemmi

from mufold_betaturn.errors import InputError
from mufold_betaturn.text import STDIN, Source, name_of, read_lines

_COMPRESSION = r"(?:\.gz|\.bz2|\.xz)?$"
_STRUCTURE_ENDING = re.compile(rf"\.(?:pdb\d*|ent|cif|mmcif){_COMPRESSION}", re.IGNORECASE)
_ANY_ENDING = re.compile(rf"(?<=.)(?:\.[A-Za-z]+)?{_COMPRESSION}", re.IGNORECASE)
_PDB_ATOM = re.compile(r"ATOM  .{24}(?:.{4}\.\d{3}){3}")
_MODEL_SCORES = "_ma_qa_metric"
_PREDICTOR = re.compile(r"ALPHAFOLD|ESMFOLD|^AF-", re.IGNORECASE)
# Old PDB files have a line number where element and charge now go, and we need neither.
_PDB_COLUMNS = 76
_MAX_CHARACTERS = 1_000_000_000


def looks_like_structures(source: Source) -> bool:
    return Path(source).is_dir() or bool(_STRUCTURE_ENDING.search(os.fspath(source)))


def structure_files(sources: Iterable[Source]) -> list[str]:
    """Each folder is replaced by the structure files in and under it, in the order of names."""
    files = []
    for source in map(str, sources):
        if source == STDIN or not Path(source).is_dir():
            files.append(source)
            continue
        paths = (p for p in Path(source).rglob("[!.]*") if _STRUCTURE_ENDING.search(p.name))
        if not (found := sorted(str(path) for path in paths if not path.is_dir())):
            raise InputError(f"{source} holds no file that ends in .pdb, .ent, .cif or .mmcif.")
        files += found
    return files


def name_without_extensions(source: Source) -> str:
    """As one word, so that it can be a FASTA id."""
    name = "stdin" if source == STDIN else Path(source).name
    ending = _STRUCTURE_ENDING if _STRUCTURE_ENDING.search(name[1:]) else _ANY_ENDING
    return re.sub(r"\s", "_", ending.sub("", name, count=1))


def read_structure(source: Source) -> gemmi.Structure:
    """The content tells the format, whatever the file is called."""
    name, text, is_mmcif = name_of(source), bytearray(), False
    for line in _with_molecules_ended(read_lines(source)):
        if not is_mmcif and line.lstrip()[:5].lower() == "data_":
            is_mmcif = True
            text.clear()  # A title above the first block would be a syntax error.
        text += line.replace("\xa0", " ").encode("ascii", "replace") + b"\n"
        if len(text) > _MAX_CHARACTERS:
            raise InputError(f"{name} has more than 1 GB of text. Split it by model or by chain.")
    try:
        if is_mmcif:
            structure = gemmi.read_structure_string(bytes(text), format=gemmi.CoorFormat.Mmcif)
        else:
            structure = gemmi.read_pdb_string(bytes(text), _PDB_COLUMNS, split_chain_on_ter=True)
    except (RuntimeError, ValueError, IndexError) as error:
        cause = " ".join(str(error).removeprefix("string:").split())
        kind = "mmCIF" if is_mmcif else "PDB"
        raise InputError(f"{name} is a truncated or damaged {kind} file ({cause}).") from error
    if not any(map(len, structure)):
        is_fasta = text.lstrip().startswith(b">")
        way_out = "It looks like FASTA: use `predict`" if is_fasta else "Give a PDB or mmCIF file"
        raise InputError(f"{name} has no atoms. {way_out}.")
    if f"\n{_MODEL_SCORES}".encode() in text:  # gemmi passes over ModelCIF's categories.
        structure.info[_MODEL_SCORES] = "present"
    return structure


def _with_molecules_ended(lines: Iterable[str]) -> Iterator[str]:
    """Adds a TER record where a residue comes again. gemmi would merge it into the first one."""
    seen: set[str] = set()
    for line in lines:
        if line.startswith(("TER", "MODEL", "ENDMDL")):
            seen.clear()
        elif line[12:17] in (" N   ", "N    ") and _PDB_ATOM.match(line):
            if line[21:27] in seen:
                seen.clear()
                yield "TER"
            seen.add(line[21:27])
        yield line


def is_predicted(structure: gemmi.Structure) -> bool | None:
    """Whether the B-factor column holds pLDDT, if the header tells."""
    info = dict(structure.info)
    method = info.get("_exptl.method", "").upper()
    if structure.resolution > 0 or (method and "THEORETICAL" not in method):
        return False
    title = info.get("_struct.title", "") + info.get("_entry.id", "")
    if _MODEL_SCORES in info or _PREDICTOR.search(title):
        return True
    return False if structure.cell.is_crystal() else None
