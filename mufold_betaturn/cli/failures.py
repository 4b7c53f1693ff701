"""An account of the records or files that gave no result."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar

import click

from mufold_betaturn.cli.destination import open_destination
from mufold_betaturn.errors import InputError
from mufold_betaturn.output.tsv import as_text
from mufold_betaturn.sequences import Rejection
from mufold_betaturn.text import printable

Item = TypeVar("Item")

SOME_FAILED = 3
HEADER = "id\tcause\n"

log = logging.getLogger(__name__)


def failure_row(record: Rejection) -> str:
    return f"{as_text(record.id)}\t{as_text(printable(record.cause))}\n"


class NoResultError(InputError):
    """Every record was read, and none gave a result."""


def at_least_one(items: Iterator[Item], complaint: str) -> Iterator[Item]:
    """Reads as far as the first, so that a run with none writes nothing."""
    for first in items:
        return chain([first], items)
    raise NoResultError(f"{complaint}, for the reasons above.")


class Failures:
    def __init__(self) -> None:
        self._count = 0
        self._write: Callable[[str], None] = lambda text: None

    def add(self, record: Rejection) -> None:
        self._count += record.failed
        level = logging.ERROR if record.failed else logging.WARNING
        kind = record.cause.rpartition(" has ")[2]  # Without the name of the file.
        log.log(level, "%s", record, extra={"kind": kind})
        self._write(failure_row(record))

    @contextmanager
    def listed_in(self, path: Path | None) -> Iterator[None]:
        with ExitStack() as stack:
            if path:
                self._write = stack.enter_context(open_destination(path))
                self._write(HEADER)
            try:
                yield
            except NoResultError:
                stack.close()  # The list is whole, and is wanted most of all now.
                raise

    def exit(self) -> None:
        if self._count:
            raise click.exceptions.Exit(SOME_FAILED)
