"""Predictions as one web page that needs no network."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from mufold_betaturn.errors import InputError
from mufold_betaturn.output.panel import clipped
from mufold_betaturn.output.rows import Options
from mufold_betaturn.output.style import COLOURS, is_dark, label, lanes
from mufold_betaturn.output.tsv import tsv
from mufold_betaturn.structures.matching import observe
from mufold_betaturn.structures.observed import Assignment, ObservedTurn
from mufold_betaturn.turns import TYPES, Level, Prediction, Region, Turn, thousandths

MAX_PROTEINS, MAX_RESIDUES = 2000, 1_000_000


def page(
    predictions: Sequence[Prediction],
    model: str,
    *,
    region: Region | None = None,
    structure: Iterable[Assignment] = (),
) -> str:
    """`model` is how the page names the model, and `region` the stretch that it first shows."""
    from plotly.offline import get_plotlyjs

    from mufold_betaturn import __version__

    residues = sum(len(prediction.sequence) for prediction in predictions)
    if not 0 < len(predictions) <= MAX_PROTEINS or residues > MAX_RESIDUES:
        raise InputError(
            f"A page holds 1 to {MAX_PROTEINS:,} proteins, and {MAX_RESIDUES:,} residues."
        )
    chains = list(structure)
    data = {
        "about": f"MUFold-BetaTurn {__version__}, model {model}",
        "types": {
            name: {
                "label": label(name),
                "colour": COLOURS[name],
                "ink": "#fff" if is_dark(name) else "#000",
            }
            for name in TYPES
        },
        "proteins": [_protein(prediction, region, chains) for prediction in predictions],
        "tsv": "".join(tsv(predictions, Options(level="turn"))),
    }
    files = resources.files(__package__)
    return Template(files.joinpath("page.html").read_text("utf-8")).substitute(
        # With no < left in it, no header can end the element or open a comment.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        library=get_plotlyjs(),
        script=files.joinpath("page.js").read_text("utf-8"),
    )


def _protein(
    prediction: Prediction, region: Region | None, chains: list[Assignment]
) -> dict[str, Any]:
    length, turns = len(prediction.sequence), prediction.turns
    chances = [[round(p, 3) for p in (turn.p_turn, turn.p_types[turn.type])] for turn in turns]
    seen = observe(prediction.sequence, chains) if chains else None
    return {
        "id": prediction.id,
        "header": prediction.header,
        "sequence": prediction.sequence,
        "region": clipped(region, prediction.id, length),
        "threshold": prediction.threshold,
        "residues": _by_position(prediction.residues, length),
        "windows": _by_position(prediction.windows, length),
        "turns": [row + p for row, p in zip(_placed(turns), chances, strict=True)],
        "observed": seen
        and {
            "chain": seen.chain_id,
            "turns": _placed(seen.turns),
            "resolved": seen.resolved.astype(int).tolist(),
        },
    }


def _placed(turns: Sequence[Turn | ObservedTurn]) -> list[list[Any]]:
    found = lanes(turn.start for turn in turns)
    return [[turn.start, turn.type, lane] for turn, lane in zip(turns, found, strict=True)]


def _by_position(level: Level, length: int) -> list[int | None]:
    values = np.full(length, None)
    values[level.position - 1] = thousandths(level.p_turn).tolist()
    return list(values)
