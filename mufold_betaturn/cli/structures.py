"""The structure files of one run, and an account of those that gave no chain."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from mufold_betaturn.cli.failures import Failures, at_least_one
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.sequences import Rejection
from mufold_betaturn.structures.assignment import Models, assign_many
from mufold_betaturn.structures.files import structure_files
from mufold_betaturn.structures.observed import Assignment


class Structures(Failures):
    def __init__(self, sources: Sequence[str]) -> None:
        super().__init__()
        self.files = structure_files(sources)

    def chains(self, terminal: Terminal, models: Models = "first") -> Iterator[Assignment]:
        return at_least_one(self._read(terminal, models), "No structure could be used")

    def _read(self, terminal: Terminal, models: Models) -> Iterator[Assignment]:
        with terminal.progress("Reading structures", len(self.files)) as advance:
            for outcome in assign_many(self.files, models):
                advance(1)
                if isinstance(outcome, Rejection):
                    self.add(outcome)
                else:
                    yield from outcome
