"""Writes a scan: a row for each variant and window."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from mufold_betaturn.output.json import document
from mufold_betaturn.output.tsv import as_text
from mufold_betaturn.turns import TURN_LENGTH, TYPES, thousandths
from mufold_betaturn.variants import Scan, Variant

Row = tuple[Any, ...]

FIELDS = (
    *("id", "variant", "start", "end", "sequence", "p_turn", "delta_p_turn", "type"),
    *(f"{kind}_{name}" for name in TYPES for kind in ("p", "delta_p")),
)


def rows(scan: Scan, variant: Variant, order: Iterable[int]) -> Iterator[Row]:
    windows, sequence = variant.windows, scan.sequence_of(variant)
    chances = thousandths(np.column_stack([windows.p_turn, windows.p_types])) / 1000
    changes = np.column_stack([variant.delta(name) for name in (None, *TYPES)])
    numbers = np.stack([chances, changes], axis=2).reshape(len(windows), -1).tolist()
    starts, types = windows.position.tolist(), windows.types
    for row in order:
        start, end = starts[row], starts[row] + TURN_LENGTH - 1
        window = (start, end, sequence[start - 1 : end])
        yield (scan.id, variant.name, *window, *numbers[row][:2], types[row], *numbers[row][2:])


def tsv(groups: Iterable[Iterable[Row]], about: dict[str, Any]) -> Iterator[str]:
    line = "%s\t%s\t%d\t%d\t%s\t%.3f\t%.3f\t%s" + "\t%.3f" * 2 * len(TYPES) + "\n"
    yield "\t".join(FIELDS) + "\n"
    for group in groups:
        yield "".join(line % (as_text(r[0]), *r[1:7], r[7] or "-", *r[8:]) for r in group)


def json_lines(groups: Iterable[Iterable[Row]], about: dict[str, Any]) -> Iterator[str]:
    return ("".join(f"{_object(row)}\n" for row in group) for group in groups)


def json_document(groups: Iterable[Iterable[Row]], about: dict[str, Any]) -> Iterator[str]:
    return document((",\n".join(map(_object, group)) for group in groups), about, "rows")


WRITERS: dict[str, Callable[[Iterable[Iterable[Row]], dict[str, Any]], Iterator[str]]] = {
    "tsv": tsv,
    "json": json_document,
    "jsonl": json_lines,
}


def _object(row: Row) -> str:
    return json.dumps(dict(zip(FIELDS, row, strict=True)))
