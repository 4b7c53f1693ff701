"""The proteins of one run, and an account of the records that gave none."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path

import click

from mufold_betaturn.cli.bursts import bursts
from mufold_betaturn.cli.failures import Failures, Item, at_least_one
from mufold_betaturn.cli.terminal import Terminal, counted
from mufold_betaturn.errors import InputError
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.sequences import Protein, ProteinReader, Rejection, typed_name
from mufold_betaturn.sequences.fasta import read_records
from mufold_betaturn.text import STDIN, name_of
from mufold_betaturn.turns import Prediction

_IDS_SHOWN = 5


class Inputs(Failures):
    def __init__(self, files: Sequence[str], typed: Sequence[str], *, all_protein: bool) -> None:
        super().__init__()
        if not files and not typed:
            raise click.UsageError("Give a FASTA file, - for standard input, or -s SEQUENCE.")
        for text in typed:
            if "." in text and os.path.isfile(text):  # noqa: PTH113 (Path refuses long names)
                raise click.UsageError(f"{text} is a file, and -s takes a sequence. Leave out -s.")
        self.files, self._typed = files, typed
        self._reader = ProteinReader(all_protein=all_protein)

    def check(self) -> None:
        """Finds a missing or foreign file now, not after the files before it are predicted."""
        for file in filter(_can_be_read_twice, self.files):
            next(read_records(file))

    def proteins(self) -> Iterator[Protein]:
        """Reads as far as the first, so that a run with none ends before a model is loaded."""
        return self._at_least_one(self._accepted())

    def chosen(self, ids: Sequence[str]) -> Iterator[Protein]:
        """The proteins with these ids, or all if none is given."""
        if not ids:
            return self.proteins()
        found = []
        others: list[str] = []
        for record in self._records():
            if record.id not in ids:
                others = [*others, record.id][:_IDS_SHOWN]
            elif isinstance(record, Protein):
                found.append(record)
            else:
                raise InputError(str(record))
        if missing := set(ids) - {protein.id for protein in found}:
            hint = f" The ids begin: {', '.join(others)}." if others else ""
            raise InputError(f"There is no record {min(missing)}.{hint}")
        return iter(found)

    @contextmanager
    def predicted(
        self, proteins: Iterable[Protein], predictor: Predictor, terminal: Terminal
    ) -> Iterator[Iterator[Prediction]]:
        """Enters once the first prediction is there."""
        if isinstance(proteins, list):
            total: int | None = sum(len(protein.sequence) for protein in proteins)
        else:
            total = self._size() if terminal.shows_bars else None

        def predict() -> Generator[Prediction, None, None]:
            may_pause = not all(map(_can_be_read_twice, self.files))
            for burst in bursts(iter(proteins)) if may_pause else [proteins]:
                yield from predictor.predict_many(burst, self.add)

        with (
            terminal.progress("Predicting residues", total) as advance,
            closing(predict()) as predictions,
        ):
            yield self._at_least_one(counted(predictions, advance))

    def rough_size(self) -> int:
        """The residues to expect, from the files' sizes alone. A pipe's are unknown."""
        return sum(Path(file).stat().st_size for file in self.files if _can_be_read_twice(file))

    def _records(self) -> Iterator[Protein | Rejection]:
        typed = (self._reader.typed(typed_name(n), text) for n, text in enumerate(self._typed, 1))
        return chain.from_iterable(chain(typed, map(self._reader.read, self.files)))

    def _accepted(self) -> Iterator[Protein]:
        for record in self._records():
            if isinstance(record, Protein):
                yield record
            else:
                self.add(record)

    def _at_least_one(self, items: Iterator[Item]) -> Iterator[Item]:
        names = ", ".join([*map(name_of, self.files), *["the typed text"] * bool(self._typed)])
        return at_least_one(items, f"No protein could be predicted from {names}")

    def _size(self) -> int | None:
        """The residues to expect, for a progress bar. Counting reads the files once more."""
        if not all(map(_can_be_read_twice, self.files)):
            return None
        texts = (record.text for file in self.files for record in read_records(file))
        return sum(len(t) - sum(map(t.count, "\n -.")) for t in chain(self._typed, texts))


def _can_be_read_twice(file: str) -> bool:
    path = Path(file)
    return file != STDIN and (path.is_file() or path.is_dir() or not path.exists())
