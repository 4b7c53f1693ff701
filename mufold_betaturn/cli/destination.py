"""Where results go: standard output, or a file that appears whole or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click
from xopen import xopen

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.files import replacing
from mufold_betaturn.text import STDIN

STDOUT = Path("-")
_COMPRESSIONS = (".gz", ".bz2", ".xz")


def format_suffix(path: Path) -> str:
    """The extension that tells the format, in lower case and without a dot."""
    plain = path.with_suffix("") if path.suffix.lower() in _COMPRESSIONS else path
    return plain.suffix.lower().removeprefix(".")


def name_of_output(path: Path) -> str:
    return "standard output" if path == STDOUT else str(path)


def is_terminal(path: Path) -> bool:
    return path == STDOUT and os.isatty(1)


def check_outputs(inputs: Sequence[str | Path], outputs: Mapping[str, Path | None]) -> None:
    """Refuses outputs, given by option, that would mislead or would replace another file."""
    given = {option: path for option, path in outputs.items() if path}
    if len({path.resolve() for path in given.values()}) < len(given):
        raise click.UsageError(f"{' and '.join(given)} must be different files.")
    for path in given.values():
        if format_suffix(path) in ("csv", "xlsx", "xls") and path == given.get("--output"):
            raise click.UsageError(f"Cannot write {path}. Use .tsv, which spreadsheets open too.")
        if path.is_file() and any(_is_input(path, source) for source in inputs):
            raise click.UsageError(f"{path} is an input and would be replaced. Use another name.")


def _is_input(path: Path, source: str | Path) -> bool:
    with suppress(OSError):
        read = os.fstat(0) if source == STDIN else Path(source).stat()
        return path != STDOUT and os.path.samestat(path.stat(), read)
    return False


@contextmanager
def open_destination(path: Path) -> Iterator[Callable[[str | bytes], None]]:
    """Yields a function that writes bytes, or text as UTF-8."""
    try:
        with ExitStack() as stack:
            if path == STDOUT:
                file = stack.enter_context(open(1, "wb", closefd=False))
            elif _is_stream(path):
                file = stack.enter_context(path.open("ab"))
            else:
                file = stack.enter_context(stack.enter_context(replacing(path)).open("wb"))
                stack.push(partial(_make_durable, file))
            sink = file
            if (suffix := path.suffix.lower()) in _COMPRESSIONS:
                sink = stack.enter_context(xopen(file, "wb", threads=0, format=suffix[1:]))  # type: ignore[arg-type]

            def write(content: str | bytes) -> None:
                sink.write(
                    content.encode(errors="replace") if isinstance(content, str) else content
                )
                file.flush()

            yield write
    except BrokenPipeError:
        raise
    except OSError as error:
        name = name_of_output(path)
        raise BetaTurnError(f"Cannot write {name}: {error.strerror or error}.") from error


def _make_durable(file: BinaryIO, failure: type[BaseException] | None, *_: object) -> None:
    """A network disk may only now say that it is full, and a crash must not leave half a file."""
    if failure is None:
        file.flush()
        os.fsync(file.fileno())


def _is_stream(path: Path) -> bool:
    """A pipe, a device or an open descriptor, which must be written to and not replaced."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return is_descriptor or (path.exists() and not path.is_file())
