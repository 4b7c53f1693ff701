"""What the three wrappers have in common."""

from __future__ import annotations

import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path

from mufold_betaturn.errors import FeatureError, InputError, ProgramError
from mufold_betaturn.features import frag1d, profile, ss8
from mufold_betaturn.features.sources.runner import Job
from mufold_betaturn.features.tracks import Floats, Track, rows_for
from mufold_betaturn.sequences.residues import MAX_RESIDUES
from mufold_betaturn.text import read_lines

_PARSERS: dict[str, Callable[[Iterable[str]], list[Track]]] = {
    "profile": profile.parse,
    "frag1d": frag1d.parse,
    "ss8": ss8.parse,
}


class Program(ABC):
    """Making one checks that it is installed, and raises `ProgramError` if not."""

    name: str
    feature: str
    lengths = range(1, MAX_RESIDUES + 1)
    description: str
    settings: list[object]
    """All besides the sequence that decides a result."""

    @abstractmethod
    def run(self, fasta: Path, job: Job, cpus: int) -> Path:
        """Returns the file that should now hold the result."""


def read_feature(feature: str, path: Path, sequence: str, title: str) -> Floats:
    """`title` is what a message calls the file."""
    try:
        return rows_for(sequence, _PARSERS[feature](read_lines(path)))
    except (FeatureError, InputError) as error:
        raise FeatureError(f"{title} cannot be used: {str(error).rstrip('.')}") from error


def find_executable(name: str, way_out: str) -> Path:
    if found := shutil.which(name):
        return Path(found).absolute()
    if Path(name).is_file():
        raise ProgramError(f"{name} is not executable, or lacks a ./ before its name. {way_out}")
    raise ProgramError(f"The program {name} was not found. {way_out}")


def fingerprints(files: Iterable[Path]) -> list[tuple[str, int, int]]:
    """Tells when a program or database has changed, without reading its gigabytes."""
    resolved = sorted(file.resolve() for file in files if file.is_file())
    return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in resolved]


def files_with_prefix(prefix: Path, separator: str) -> list[Path]:
    neighbours = prefix.parent.iterdir()
    return [file for file in neighbours if file.name.startswith(prefix.name + separator)]
