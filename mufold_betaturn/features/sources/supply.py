"""Gets each protein its external features, with the programs running side by side."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from mufold_betaturn.errors import BetaTurnError, FeatureError
from mufold_betaturn.features.sources import Location, Sources
from mufold_betaturn.features.sources.cache import ResultCache
from mufold_betaturn.features.sources.folder import EXTENSIONS, FeatureFolder
from mufold_betaturn.features.sources.frag1d import Frag1D
from mufold_betaturn.features.sources.hhsuite import HHblits
from mufold_betaturn.features.sources.mufold_ss import MUFoldSS
from mufold_betaturn.features.sources.program import Program
from mufold_betaturn.features.sources.runner import Runner
from mufold_betaturn.features.stand_ins import STAND_IN
from mufold_betaturn.features.tracks import Floats
from mufold_betaturn.files import home
from mufold_betaturn.progress import Advance, Progress
from mufold_betaturn.runtime.workers import Workers
from mufold_betaturn.sequences import Protein, Rejection
from mufold_betaturn.turns import TURN_LENGTH
from mufold_betaturn.windows import cross_fade, split

Fetch = Callable[[], list[Floats | None]]
"""Gives a feature's rows for each of a protein's segments; None for one too short to predict."""


@dataclass(frozen=True)
class Supplied:
    protein: Protein
    origins: dict[str, str]
    rows: dict[str, list[Floats | None]]


def programs_of(sources: Sources) -> dict[str, Callable[[], Program]]:
    """For each program that is named, a function that checks it and returns its wrapper."""
    programs: dict[str, Callable[[], Program]] = {}
    if sources.hhblits_db is not None:
        programs[HHblits.name] = partial(HHblits, _path(sources.hhblits_db))
    if sources.frag1d is not None and sources.frag1d_db is not None:
        programs[Frag1D.name] = partial(Frag1D, _path(sources.frag1d), _path(sources.frag1d_db))
    if sources.mufold_ss is not None:
        programs[MUFoldSS.name] = partial(MUFoldSS, sources.mufold_ss)
    return programs


class Supply:
    """`features` are those that the model reads. All that is named is checked at once."""

    def __init__(self, sources: Sources, features: Sequence[str]) -> None:
        self._features, self._timeout = features, sources.timeout
        programs = (check() for check in programs_of(sources).values())
        self._programs = {program.feature: program for program in programs}
        self._folder = None
        if sources.features is not None:
            self._folder = FeatureFolder(_path(sources.features), features)
        self._filed = self._folder.features if self._folder else set()
        self.supplied = [name for name in features if name in self._programs or name in self._filed]
        if self._programs:
            self._cache = ResultCache(_path(sources.cache or home() / "searches"))

    def describe(self) -> dict[str, str]:
        """Where each feature will come from, in words."""

        def origin(name: str) -> str:
            files = (
                [f"files in {self._folder.path}"] if self._folder and name in self._filed else []
            )
            program = [self._programs[name].name] if name in self._programs else []
            return " or else ".join(files + program) or f"the built-in {STAND_IN}"

        return {name: origin(name) for name in self._features}

    def stream(
        self, proteins: Iterator[Protein], threads: int, progress: Progress
    ) -> Generator[Supplied | Rejection, None, None]:
        """In order. Closing the stream ends the programs that are running."""
        defaults = dict.fromkeys(self._features, STAND_IN)
        if not self.supplied:
            yield from (Supplied(protein, defaults, {}) for protein in proteins)
            return
        # One CPU a search is the most efficient, unless there are too few searches.
        first = list(islice(proteins, threads if self._programs else 0))
        cpus = max(1, threads // max(1, len(first) * len(self._programs)))
        runner = Runner(self._timeout)
        started: deque[tuple[Protein, dict[str, str]]] = deque()

        def fetches(advance: Advance) -> Iterator[Fetch]:
            for protein in chain(first, proteins):
                origins, plans = self._plan(protein, runner, cpus, advance)
                started.append((protein, defaults | origins))
                yield from plans

        workers: Workers[Fetch, list[Floats | None] | FeatureError]
        workers = Workers(lambda _: _outcome, [1] * threads)
        bar = progress("Searches done", None) if self._programs else nullcontext(lambda _: None)
        try:
            with bar as advance, closing(workers.map(fetches(advance))) as outcomes:
                for outcome in outcomes:
                    protein, origins = started.popleft()
                    results = [outcome, *islice(outcomes, len(self.supplied) - 1)]
                    rows = [result for result in results if isinstance(result, list)]
                    if len(rows) == len(results):
                        yield Supplied(
                            protein, origins, dict(zip(self.supplied, rows, strict=True))
                        )
                    else:
                        causes = [str(r) for r in results if isinstance(r, FeatureError)]
                        yield Rejection(
                            protein.id, "; ".join(dict.fromkeys(causes)), True, protein.file
                        )
        finally:
            runner.stop()

    def _plan(
        self, protein: Protein, runner: Runner, cpus: int, advance: Advance
    ) -> tuple[dict[str, str], list[Fetch]]:
        """Each supplied feature's origin, and how to fetch it. A lost cause starts no program."""
        segments = [segment for _, segment in protein.segments]
        origins: dict[str, str] = {}
        fetches: list[Fetch] = []
        try:
            for name in self.supplied:
                entry = self._folder and self._folder.find(name, protein.id, "".join(segments))
                if self._folder and entry:
                    origins[name] = f"file:{entry.path.name}"
                    read = partial(self._folder.read, name, entry, runner=runner)
                    fetches.append(partial(_cut, read, segments))
                elif program := self._programs.get(name):
                    _check_lengths(program, segments)
                    origins[name] = program.name
                    fetches.append(partial(self._search, program, segments, runner, cpus, advance))
                else:
                    files = " or ".join(f"{protein.id}.{end}" for end in EXTENSIONS[name][:2])
                    raise FeatureError(f"--features has {name} files for others, but no {files}")
        except FeatureError as error:
            return {}, [partial(_fail, error)] * len(self.supplied)
        return origins, fetches

    def _search(
        self, program: Program, segments: list[str], runner: Runner, cpus: int, advance: Advance
    ) -> list[Floats | None]:
        def rows_of(segment: str) -> Floats:
            pieces = split(len(segment), program.lengths[-1])
            results = [self._cache.result(program, segment[p], runner, cpus) for p in pieces]
            return cross_fade(pieces, results)

        try:
            return [rows_of(s) if len(s) >= TURN_LENGTH else None for s in segments]
        finally:
            advance(1)


def _outcome(fetch: Fetch) -> list[Floats | None] | FeatureError:
    try:
        return fetch()
    except FeatureError as error:
        return error
    except OSError as error:  # A full disk would fail every other protein too.
        raise BetaTurnError(f"Cannot store a program's files ({error}).") from error


def _fail(error: FeatureError) -> list[Floats | None]:
    raise error


def _cut(read: Callable[[str], Floats], segments: list[str]) -> list[Floats | None]:
    """A file describes the whole protein, without its breaks."""
    return list(np.split(read("".join(segments)), np.cumsum(list(map(len, segments)))[:-1]))


def _check_lengths(program: Program, segments: list[str]) -> None:
    least = program.lengths.start
    if short := [len(segment) for segment in segments if TURN_LENGTH <= len(segment) < least]:
        raise FeatureError(
            f"{program.name} needs at least {least} residues, and a chain here has {short[0]}. "
            "Predict it without that program"
        )


def _path(location: Location) -> Path:
    return Path(location).expanduser()
