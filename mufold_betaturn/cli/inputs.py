"""The proteins of one run, and an account of the records that gave none."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from mufold_betaturn.errors import InputError
from mufold_betaturn.sequences import Protein, ProteinReader, Rejection, typed_name
from mufold_betaturn.sequences.fasta import read_records
from mufold_betaturn.text import STDIN, name_of

log = logging.getLogger(__name__)


class Inputs:
    def __init__(self, files: Sequence[str], typed: Sequence[str], *, all_protein: bool) -> None:
        self._files, self._typed = files, typed
        self._reader = ProteinReader(all_protein=all_protein)
        self.failures = 0

    def check(self) -> None:
        """Finds a missing or foreign file now, not after the files before it are predicted."""
        for file in filter(_can_be_read_twice, self._files):
            next(read_records(file))

    def size(self) -> int | None:
        """The residues to expect, for a progress bar. Counting reads the files once more."""
        if not all(map(_can_be_read_twice, self._files)):
            return None
        texts = (record.text for file in self._files for record in read_records(file))
        return sum(len(t) - sum(map(t.count, "\n -.")) for t in chain(self._typed, texts))

    def proteins(self, on_rejection: Callable[[Rejection], None]) -> Iterator[Protein]:
        typed = (self._reader.typed(typed_name(n), text) for n, text in enumerate(self._typed, 1))
        for record in chain.from_iterable(chain(typed, map(self._reader.read, self._files))):
            if isinstance(record, Protein):
                yield record
                continue
            self.failures += record.failed
            level = logging.ERROR if record.failed else logging.WARNING
            log.log(level, "%s", record, extra={"kind": record.cause})
            on_rejection(record)

    def nothing_to_predict(self) -> InputError:
        names = ", ".join(
            [*map(name_of, self._files), *(["the typed text"] if self._typed else [])]
        )
        return InputError(f"No protein could be predicted from {names}, for the reasons above.")


def _can_be_read_twice(file: str) -> bool:
    path = Path(file)
    return file != STDIN and (path.is_file() or path.is_dir() or not path.exists())
