"""The workflow's steps: split a FASTA file, predict one piece, and merge the results."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from mufold_betaturn.cli.destination import open_destination
from mufold_betaturn.cli.failures import HEADER, SOME_FAILED, failure_row
from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.sequences import Protein, read_fasta
from mufold_betaturn.text import read_lines

COMMAND = (sys.executable, "-m", "mufold_betaturn")


def split(fasta: str, folder: Path, residues: int) -> None:
    """Writes NUMBER.fasta, and in NUMBER.rejected the records that cannot be predicted.

    One reader sees the whole file, so repeated ids get the names that they get in a single run.
    """
    folder.mkdir(parents=True, exist_ok=True)
    number, size = 0, 0
    proteins: list[str] = []
    rejected: list[str] = []

    def write() -> None:
        for ending, lines in (("fasta", proteins), ("rejected", rejected)):
            (folder / f"{number:06}.{ending}").write_text("".join(lines), encoding="utf-8")
            lines.clear()

    for record in read_fasta(fasta):
        if size >= residues:
            write()
            number, size = number + 1, 0
        if isinstance(record, Protein):
            proteins.append(f">{record.id}\n{record.sequence}\n")
            size += len(record.sequence)
        else:
            rejected.append(failure_row(record))
    if not number and not proteins:
        raise BetaTurnError(f"{fasta} has no protein that can be predicted. `predict` says why.")
    write()


def predict(piece: Path, table: Path, failures: Path, options: Sequence[str], log: Path) -> None:
    """Raises if the run broke down. A record's own failure would only happen again."""
    records = sum(line.startswith(">") for line in read_lines(piece))
    failures.unlink(missing_ok=True)
    if not records:
        failures.write_text(HEADER)
    else:
        # The split has already told proteins from nucleotides, with the whole header to go by.
        files = [piece, "--protein", "--format", "tsv", "-o", table, "--failures", failures]
        with log.open("w") as messages:
            status = subprocess.call(
                [*COMMAND, "predict", *map(str, files), *options], stderr=messages
            )
        if status in (0, SOME_FAILED):
            return
        if not failures.exists() or len(list(read_lines(failures))) != 1 + records:
            raise BetaTurnError(f"predict ended with status {status}: see {log}")
    table.write_text("")


def merge(tables: Iterable[str], output: Path) -> None:
    """Under the first header line. A piece in which nothing could be predicted has none."""
    has_header = False
    with open_destination(output) as write:
        for table in tables:
            with Path(table).open("rb") as file:
                header = file.readline()
                write(b"" if has_header else header)
                has_header |= bool(header)
                while rows := file.read(1 << 20):
                    write(rows)
        if not has_header:
            raise BetaTurnError("No protein could be predicted. The logs of the pieces say why.")


def merge_failures(folder: Path, lists: Iterable[str], output: Path) -> int:
    """Returns how many records have no result."""
    count = 0
    with open_destination(output) as write:
        write(HEADER)
        for path in map(Path, lists):
            rejected = (folder / f"{path.stem}.rejected").read_bytes()
            rows = rejected + path.read_bytes().partition(b"\n")[2]
            write(rows)
            count += rows.count(b"\n")
    return count
