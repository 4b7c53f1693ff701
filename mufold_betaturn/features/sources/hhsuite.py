"""HHblits searches a database for a profile; hhmake makes one from an alignment."""

from __future__ import annotations

import os
from pathlib import Path

from mufold_betaturn.errors import ProgramError
from mufold_betaturn.features.sources.program import (
    Program,
    files_with_prefix,
    find_executable,
    fingerprints,
)
from mufold_betaturn.features.sources.runner import Job

INSTALL = "Install HH-suite 3, for example with `apt install hhsuite`."

_DATABASE_END = "_cs219.ffdata"
# Without -tags, the rows of a His-tag would be replaced by the background.
_SEARCH = ("-n", "3", "-e", "0.001", "-tags")
_FILTER = ("-diff", "1000")  # As in hhblits; hhmake's own default is 100.


class HHmake:
    def __init__(self) -> None:
        self.path = find_executable("hhmake", INSTALL)

    def run(self, alignment: Path, job: Job) -> Path:
        output = job.folder / "query.hhm"
        job.run(self.path, "-i", alignment, "-o", output, *_FILTER, "-v", "1")
        return output


class HHblits(Program):
    name, feature = "hhblits", "profile"
    lengths = range(1, 20_000)  # It drops the rest, and exits with 0.

    def __init__(self, database: Path) -> None:
        self._path, self._hhmake = find_executable("hhblits", INSTALL), HHmake()
        self._database = database.absolute()
        if not Path(f"{database}{_DATABASE_END}").is_file():
            raise ProgramError(_no_database(database))
        self.description = f"{self._path} with the database {self._database}"
        files = [self._path, self._hhmake.path, *files_with_prefix(self._database, "_")]
        self.settings = [_SEARCH, _FILTER, fingerprints(files)]

    def run(self, fasta: Path, job: Job, cpus: int) -> Path:
        alignment = job.folder / "query.a3m"
        outputs = ("-oa3m", alignment, "-o", os.devnull, "-v", "1")
        job.run(
            self._path, "-i", fasta, "-d", self._database, *_SEARCH, "-cpu", str(cpus), *outputs
        )
        # Its own profile gets pseudocounts whenever a round finds nothing new, and does not say so.
        return self._hhmake.run(alignment, job)


def _no_database(database: Path) -> str:
    near = (database if database.is_dir() else database.parent).glob(f"*{_DATABASE_END}")
    prefixes = sorted(str(path).removesuffix(_DATABASE_END) for path in near)
    way_out = f"Did you mean {prefixes[0]}?" if prefixes else "Unpack a database such as UniRef30."
    return (
        f"There is no HHblits database {database}: --hhblits-db takes the part of the file names "
        f"before {_DATABASE_END}. {way_out}"
    )
