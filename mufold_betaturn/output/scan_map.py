"""A scan as a map of positions by amino acids."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mufold_betaturn.errors import InputError
from mufold_betaturn.output.style import label, shortened
from mufold_betaturn.variants import Scan

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BY_CHEMISTRY = "GPASTNDQEKRHCMVILFYW"
_MAX_NAMED = 60
_FONT = 8


def scan_figure(scan: Scan, turn_type: str | None = None) -> Figure:
    """Each cell has the change, up or down, in the window that the substitution changes most."""
    from matplotlib.figure import Figure

    if any(len(variant.changes) > 1 for variant in scan.variants):
        raise InputError("The map has a cell for each single substitution, and none for several.")
    positions = sorted({variant.changes[0][0] for variant in scan.variants})
    column_of = {position: column for column, position in enumerate(positions)}
    cells = np.full((len(_BY_CHEMISTRY), len(positions)), np.nan)
    for variant in scan.variants:
        [(position, letter)], delta = variant.changes, variant.delta(turn_type)
        cells[_BY_CHEMISTRY.index(letter), column_of[position]] = delta[np.abs(delta).argmax()]

    drawing = Figure((min(10, max(3.6, 1.8 + 0.22 * len(positions))), 4.6), layout="constrained")
    axes = drawing.add_subplot(facecolor="#d5d8dc")
    limit = max(0.05, float(np.nanmax(np.abs(cells))))
    image = axes.imshow(
        cells, "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
    )
    wild = [scan.sequence[position - 1] for position in positions]
    own = [
        (x, _BY_CHEMISTRY.index(letter)) for x, letter in enumerate(wild) if letter in _BY_CHEMISTRY
    ]
    axes.scatter([x for x, _ in own], [y for _, y in own], min(9, 500 / len(positions)), "black")
    named = range(0, len(positions), -(-len(positions) // _MAX_NAMED))
    names = [f"{wild[column]}{positions[column]}" for column in named]
    axes.set_xticks(named, names, rotation=90 if len(positions) > 5 else 0)
    axes.set_yticks(range(len(_BY_CHEMISTRY)), list(_BY_CHEMISTRY), family="monospace")
    axes.tick_params(labelsize=_FONT, length=0)
    axes.set_xlabel("Position (\N{BULLET} wild type)", size=_FONT)
    axes.set_ylabel("New amino acid", size=_FONT)
    axes.set_title(shortened(scan.id), size=_FONT + 1, weight="bold", loc="left", parse_math=False)

    starts = {start for variant in scan.variants for start in variant.windows.position.tolist()}
    where = f"at {min(starts)}" if len(starts) == 1 else "in the most changed window"
    what = f"a type {label(turn_type)} turn" if turn_type else "a turn"
    bar = drawing.colorbar(image, aspect=30)
    bar.set_label(f"Change in the probability of {what} {where}", size=_FONT)
    bar.ax.tick_params(labelsize=_FONT)
    return drawing
