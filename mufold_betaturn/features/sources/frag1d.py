"""Frag1D 1.4. It exits with 0 after most failures, so only its output file tells."""

from __future__ import annotations

import os
import re
import tempfile
from pathlib import Path

from mufold_betaturn.errors import ProgramError
from mufold_betaturn.features.sources.program import (
    Program,
    files_with_prefix,
    find_executable,
    fingerprints,
)
from mufold_betaturn.features.sources.runner import Job

INSTALL = "Build it from https://github.com/nanjiangshu/frag1d, and give --frag1d its frag1d.sh."

# Frag1D passes paths unquoted through `eval`.
_UNSAFE = re.compile(r"[^\w/.+@%=,:-]")


class Frag1D(Program):
    name, feature = "frag1d", "frag1d"
    lengths = range(10, 8001)  # Its script takes more, but its report step's buffers do not.

    def __init__(self, script: Path, database: Path) -> None:
        script = script / "frag1d.sh" if script.is_dir() else script
        name = str(script.absolute() if script.exists() else script)
        # It finds its files from its own path, so a link to it would not work.
        self._script = find_executable(name, INSTALL).resolve()
        self._database = _find_database(database)
        for path, way_out in (
            (self._script, "Move Frag1D"),
            (self._database, "Link the database's folder"),
            (Path(tempfile.gettempdir()), "Set TMPDIR"),
        ):
            if unsafe := _UNSAFE.search(str(path)):
                raise ProgramError(
                    f"Frag1D cannot handle the {unsafe[0]!r} in {path}. "
                    f"{way_out} to a path without spaces or shell characters."
                )
        self.description = f"{self._script} with the database {self._database}"
        self.settings = [fingerprints([self._script, *files_with_prefix(self._database, ".")])]

    def run(self, fasta: Path, job: Job, cpus: int) -> Path:
        results, scratch = job.folder / "out", job.folder / "tmp"
        results.mkdir()
        scratch.mkdir()
        places = ("-outpath", results, "-outname", "query", "-tmpdir", scratch)
        job.run(self._script, "-cpu", str(cpus), "-blastdb", self._database, *places, fasta)
        return results / "query.predfrag1d"


def _find_database(database: Path) -> Path:
    for folder in ("", *os.environ.get("BLASTDB", "").split(os.pathsep)):
        prefix = Path(folder, database).absolute()
        if any(Path(f"{prefix}{end}").is_file() for end in (".phr", ".00.phr")):
            return prefix
    raise ProgramError(
        f"There is no BLAST database {database}, here or under $BLASTDB: --frag1d-db takes the "
        "part of the file names before .phr or .00.phr."
    )
