from __future__ import annotations

import json
import os
from contextlib import closing
from pathlib import Path
from typing import Any

import click

from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import check_outputs, format_suffix, open_destination
from mufold_betaturn.cli.engine import Engine, with_engine
from mufold_betaturn.cli.structures import Structures
from mufold_betaturn.cli.terminal import Terminal, counted
from mufold_betaturn.output.figure import picture
from mufold_betaturn.output.style import label
from mufold_betaturn.sequences import Protein
from mufold_betaturn.structures.files import looks_like_structures
from mufold_betaturn.turns import TYPES

_COLUMNS = {
    "count": "True",
    "mcc": "MCC",
    "mcc_interval": "95% interval",
    "precision": "Precision",
    "recall": "Recall",
    "calibration_error": "Calib. error",
}


@click.command()
@click.argument("sources", metavar="DATA...", nargs=-1, required=True)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
)
@options.plot("Draw precision against recall, and calibration")
@options.min_plddt
@with_engine
@options.quiet
def evaluate(
    sources: tuple[str, ...],
    format_name: str,
    plot: Path | None,
    min_plddt: float,
    engine: Engine,
    quiet: bool,
) -> None:
    """Measure a model by level and by type.

    DATA is a set of labelled chains, a PDB or mmCIF file, or a folder of those structures.
    """
    from mufold_betaturn.training.chains import read_chains
    from mufold_betaturn.training.evaluation import Evaluation
    from mufold_betaturn.training.records import records_of

    structures = Structures([s for s in sources if looks_like_structures(s)])
    check_outputs([*sources, *structures.files], {"--plot": plot})
    with (
        Terminal(quiet=quiet) as terminal,
        open_destination(plot or Path(os.devnull)) as write_plot,
    ):
        chains = [c for s in sources if not looks_like_structures(s) for c in read_chains(s)]
        if structures.files:
            chains += records_of(structures.chains(terminal), min_plddt)
        total = sum(len(chain.sequence) for chain in chains)
        predictor = engine.start(terminal, total)
        # The header carries a chain's number, as ids may repeat and chains may fail.
        proteins = (Protein(c.id, c.sequence, str(number)) for number, c in enumerate(chains))
        with (
            terminal.progress("Predicting residues", total) as advance,
            closing(predictor.predict_many(proteins, structures.add)) as predictions,
        ):
            pairs = ((chains[int(p.header)], p) for p in counted(predictions, advance))
            evaluation = Evaluation(pairs)
        if plot:
            from mufold_betaturn.training.curves import curves

            write_plot(picture(curves(evaluation, predictor.model.name), format_suffix(plot), 150))
    figures = evaluation.figures()
    if format_name == "json":
        click.echo(json.dumps(_rounded({"model": predictor.model.name, **figures}), indent=2))
    else:
        _print_table(figures)
    structures.exit()


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    if isinstance(value, tuple):
        return list(map(_rounded, value))
    return round(value, 3) if isinstance(value, float) else value


def _print_table(figures: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def cell(value: float | tuple[float, float]) -> str:
        if isinstance(value, tuple):
            return "{:z.2f} to {:z.2f}".format(*value)
        return f"{value:.3f}" if isinstance(value, float) else f"{value:,}"

    def cells(values: list[Any]) -> list[str]:
        return list(map(cell, values))

    titles = [*_COLUMNS.values(), "MCC*"]
    table = Table(
        "",
        *(Column(title, justify="right") for title in titles),
        box=box.SIMPLE_HEAD,
        collapse_padding=True,
        pad_edge=False,
    )
    for level in ("residue", "turn"):
        table.add_row(level.title(), *cells([figures[f"{level}_{key}"] for key in _COLUMNS]))
    for name in TYPES:
        values = [figures[f"type_{key}"][name] for key in (*_COLUMNS, "mcc_paper")]
        table.add_row(f"Type {label(name)}", *cells(values))
    Console().print(table)
    click.echo("* Among the chains that contain the type, as in the DeepDIN paper.")
    click.echo(
        f"{figures['chains']:,} chains. Of the turns found, "
        f"{figures['type_accuracy']:.1%} have the right type."
    )
