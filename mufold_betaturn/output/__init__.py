"""Writes predictions: one file a format."""

from collections.abc import Callable, Iterable, Iterator

from mufold_betaturn.output.gff3 import gff3
from mufold_betaturn.output.json import json_document, json_lines
from mufold_betaturn.output.rows import Options
from mufold_betaturn.output.text import text
from mufold_betaturn.output.tsv import tsv
from mufold_betaturn.turns import Prediction

Writer = Callable[[Iterable[Prediction], Options], Iterator[str]]
"""Yields text as soon as each protein's is known."""

WRITERS: dict[str, Writer] = {
    "tsv": tsv,
    "json": json_document,
    "jsonl": json_lines,
    "gff3": gff3,
    "text": text,
}

__all__ = ["WRITERS", "Options"]
