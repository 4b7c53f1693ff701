"""A prediction as a figure: probability along the sequence, with the turns under it."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from mufold_betaturn.errors import InputError
from mufold_betaturn.output.panel import FONT, GREY, INK, LEFT, RIGHT, Canvas, Panel
from mufold_betaturn.output.style import COLOURS, label
from mufold_betaturn.structures.matching import observe
from mufold_betaturn.structures.observed import Assignment
from mufold_betaturn.turns import TYPES, Prediction, Region

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURE_FORMATS = ("png", "svg", "pdf")
MAX_PROTEINS = 10

# In inches. The width is that of a journal's two columns.
_WIDTH, _LEGEND = 7.2, 0.5


def figure(
    predictions: Prediction | Sequence[Prediction],
    *,
    region: Region | None = None,
    structure: Iterable[Assignment] = (),
) -> Figure:
    """A matplotlib figure. The chains of `structure` that match add their observed turns."""
    from matplotlib.figure import Figure

    predictions = [predictions] if isinstance(predictions, Prediction) else predictions
    if not 0 < len(predictions) <= MAX_PROTEINS:
        raise InputError(f"A picture holds 1 to {MAX_PROTEINS} proteins, not {len(predictions)}.")
    chains = list(structure)
    panels = [Panel.of(p, region, observe(p.sequence, chains)) for p in predictions]
    height = _LEGEND + sum(panel.height for panel in panels)
    width = min(_WIDTH, max(4.2, LEFT + RIGHT + 0.2 * max(panel.row_length for panel in panels)))
    canvas = Canvas(Figure((width, height), dpi=110, facecolor="white"), height)
    for panel in panels:
        panel.draw(canvas)
    _legend(canvas.figure, panels)
    return canvas.figure


def picture(drawing: Figure, format_name: str, dots_per_inch: int = 300) -> bytes:
    """Text stays text in SVG and PDF, and the same figure always gives the same bytes."""
    import matplotlib

    undated = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}[format_name]
    settings: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "turns", "pdf.fonttype": 42}
    content = io.BytesIO()
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # An id may be in any script.
        drawing.savefig(content, format=format_name, dpi=dots_per_inch, metadata=undated)
    return content.getvalue()


def _legend(drawing: Figure, panels: list[Panel]) -> None:
    from matplotlib.lines import Line2D
    from matplotlib.patches import Patch

    curves = [
        Patch(color=GREY, label="Residue is in a turn"),
        Line2D([], [], color=INK, linewidth=0.7, label="Window is a turn"),
    ]
    threshold = panels[0].prediction.threshold
    if threshold is not None and any(panel.smoothing == 1 for panel in panels):
        style = (0, (4, 3))
        curves.append(
            Line2D(
                [],
                [],
                color=INK,
                linewidth=0.6,
                linestyle=style,
                label=f"Threshold ({threshold:g})",
            )
        )
    present = {turn.type for panel in panels for track in panel.tracks.values() for turn in track}
    types = [Patch(color=COLOURS[name], label=label(name)) for name in TYPES if name in present]
    if any(
        p.observation and not p.observation.resolved[p.first - 1 : p.last].all() for p in panels
    ):
        types.append(
            Patch(
                facecolor="none",
                edgecolor="#999999",
                linewidth=0,
                hatch="/////",
                label="Not resolved",
            )
        )
    height = drawing.get_size_inches()[1]
    for handles, inches in ((curves, 0.2), (types, 0.02)):
        if handles:
            drawing.legend(
                handles=handles,
                loc="lower center",
                bbox_to_anchor=(0.5, inches / height),
                ncols=len(handles),
                fontsize=FONT,
                frameon=False,
                handlelength=1.5,
                handletextpad=0.4,
                columnspacing=1,
            )
    drawing.text(0.5, (_LEGEND - 0.02) / height, "Position", size=FONT, ha="center")
