"""Lines of text from a file or standard input, however it was compressed or saved."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from pathlib import Path

import webencodings
from xopen import xopen

from mufold_betaturn.errors import InputError

Source = str | os.PathLike[str]

STDIN = "-"
MAX_LINE = 5_000_000
"""Longer lines are cut, so that a chromosome on one line takes no memory."""

_CHUNK_BYTES = 1 << 16


def name_of(source: Source) -> str:
    return "standard input" if source == STDIN else os.fspath(source)


def printable(text: str) -> str:
    """Keeps control characters in users' text from steering a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def read_lines(source: Source) -> Iterator[str]:
    """The lines without their endings. Text is UTF-8, unless a byte-order mark says UTF-16."""
    if source != STDIN and Path(source).is_dir():
        raise InputError(f"{source} is a folder. Name the files in it, as in {Path(source, '*')}")
    chunks, _ = webencodings.iter_decode(_read_chunks(source), "utf-8")
    return _split(chunks)


def _read_chunks(source: Source) -> Iterator[bytes]:
    try:
        # By descriptor, so that the content tells the compression and a wrong name does not.
        with (
            open(0 if source == STDIN else source, "rb", closefd=source != STDIN) as named,
            open(named.fileno(), "rb", closefd=False) as raw,
            xopen(raw, "rb", threads=0) as file,
        ):
            while chunk := file.read1(_CHUNK_BYTES):  # type: ignore[attr-defined]
                yield chunk
    except Exception as error:  # Each decompressor has errors of its own.
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {name_of(source)}: {error.strerror}.") from error
        raise InputError(
            f"{name_of(source)} is truncated or damaged ({error}). Download or copy it again."
        ) from error


def _split(chunks: Iterable[str]) -> Iterator[str]:
    newlines = IncrementalNewlineDecoder(None, translate=True)
    line = ""
    for chunk in chunks:
        rest, *later_lines = newlines.decode(chunk).split("\n")
        if len(line) <= MAX_LINE:
            line += rest
        for later in later_lines:
            yield line
            line = later
    if line:
        yield line
