from __future__ import annotations

import json
from contextlib import closing
from typing import Any

import click

from mufold_betaturn.cli import options
from mufold_betaturn.cli.engine import Engine, with_engine
from mufold_betaturn.cli.inputs import Failures
from mufold_betaturn.cli.terminal import Terminal, counted
from mufold_betaturn.sequences import Protein
from mufold_betaturn.turns import TYPES

_COLUMNS = {
    "count": "True",
    "mcc": "MCC",
    "precision": "Precision",
    "recall": "Recall",
    "calibration_error": "Calibration error",
}


@click.command()
@click.argument("data")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["text", "json"]),
    default="text",
    show_default=True,
)
@with_engine
@options.quiet
def evaluate(data: str, format_name: str, engine: Engine, quiet: bool) -> None:
    """Measure a model on labelled chains, by level and by type."""
    from mufold_betaturn.training import evaluation
    from mufold_betaturn.training.chains import read_chains

    failures = Failures()
    with Terminal(quiet=quiet) as terminal:
        chains = read_chains(data)
        predictor = engine.start(terminal)
        # The header carries a chain's number, as ids may repeat and chains may fail.
        proteins = (Protein(c.id, c.sequence, str(number)) for number, c in enumerate(chains))
        total = sum(len(chain.sequence) for chain in chains)
        with (
            terminal.progress("Predicting residues", total) as advance,
            closing(predictor.predict_many(proteins, failures.add)) as predictions,
        ):
            pairs = ((chains[int(p.header)], p) for p in counted(predictions, advance))
            figures = evaluation.evaluate(pairs)
    if format_name == "json":
        click.echo(json.dumps(_rounded({"model": predictor.model.name, **figures}), indent=2))
    else:
        _print_table(figures)
    failures.exit()


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(inner) for key, inner in value.items()}
    return round(value, 3) if isinstance(value, float) else value


def _print_table(figures: dict[str, Any]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    def cells(values: list[float]) -> list[str]:
        return [f"{value:.3f}" if isinstance(value, float) else f"{value:,}" for value in values]

    titles = [*_COLUMNS.values(), "MCC*"]
    table = Table("", *(Column(title, justify="right") for title in titles), box=box.SIMPLE_HEAD)
    for level in ("residue", "turn"):
        table.add_row(level.title(), *cells([figures[f"{level}_{key}"] for key in _COLUMNS]))
    for name in TYPES:
        values = [figures[f"type_{key}"][name] for key in (*_COLUMNS, "mcc_paper")]
        table.add_row("Type " + name.replace("p", "\N{PRIME}"), *cells(values))
    Console().print(table)
    click.echo("* Among the chains that contain the type, as in the DeepDIN paper.")
    click.echo(
        f"{figures['chains']:,} chains. Of the turns found, "
        f"{figures['type_accuracy']:.1%} have the right type."
    )
