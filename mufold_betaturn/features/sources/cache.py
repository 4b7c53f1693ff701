"""Keeps programs' results, so that a rerun resumes and runs can share their work."""

from __future__ import annotations

import hashlib
import json
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

from mufold_betaturn.errors import FeatureError, ProgramError
from mufold_betaturn.features.sources.program import Program, read_feature
from mufold_betaturn.features.sources.runner import Runner
from mufold_betaturn.features.tracks import Floats
from mufold_betaturn.files import replacing

FORMAT_VERSION = 1


class ResultCache:
    """Each entry is a program's own output file, stored only once it has proved sound."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / f"v{FORMAT_VERSION}"
        self._guard = threading.Lock()
        self._locks: WeakValueDictionary[Path, threading.Lock] = WeakValueDictionary()
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
        except OSError as error:
            raise ProgramError(
                f"Cannot keep results in {folder}: {error.strerror}. Name another with --cache."
            ) from error

    def result(self, program: Program, sequence: str, runner: Runner, cpus: int) -> Floats:
        key = hashlib.sha256(json.dumps([program.settings, sequence]).encode()).hexdigest()
        path = self._folder / program.name / key[:2] / key
        title = f"the output of {program.name}"
        with self._guard:  # The chains of a homodimer wait for one search.
            lock = self._locks.setdefault(path, threading.Lock())
        with lock:
            with suppress(FeatureError):  # Absent or damaged.
                return read_feature(program.feature, path, sequence, title)
            with runner.job() as job:
                # The user's id stays out: programs make file names and commands of it.
                fasta = job.folder / "query.fa"
                fasta.write_text(f">query\n{sequence}\n")
                output = program.run(fasta, job, cpus)
                if not output.is_file() or not output.stat().st_size:
                    raise FeatureError(f"{program.name} wrote no result")
                rows = read_feature(program.feature, output, sequence, title)
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as draft:
                    draft.write_bytes(output.read_bytes())
                return rows
