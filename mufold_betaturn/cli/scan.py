from __future__ import annotations

import os
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import click
import numpy as np

from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import check_outputs, format_suffix, open_destination
from mufold_betaturn.cli.engine import Engine, about, with_model
from mufold_betaturn.cli.inputs import Inputs
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.errors import SequenceError
from mufold_betaturn.output import scans
from mufold_betaturn.output.figure import PICTURE_FORMATS, picture
from mufold_betaturn.output.scan_map import scan_figure
from mufold_betaturn.text import printable
from mufold_betaturn.turns import TYPES, Region
from mufold_betaturn.variants import Plan, carry_out
from mufold_betaturn.windows import PIECE_LENGTH


def _type(context: click.Context, parameter: click.Parameter, text: str | None) -> str | None:
    if text is None:
        return None
    spelt = text.lower().translate(
        dict.fromkeys(map(ord, "'\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}"), "p")
    )
    for name in TYPES:
        if name.lower() == spelt:
            return name
    raise click.BadParameter(f"use one of {', '.join(TYPES)}.")


@click.command()
@options.fasta_files
@options.typed
@click.option("--id", "name", help="The record to scan, if there are several.")
@click.option("--region", type=options.REGION, help="Try every substitution at these positions.")
@click.option(
    "--mutations", multiple=True, metavar="LIST", help="Try these instead: G47V,A46N+G47D."
)
@click.option(
    "--window", type=click.IntRange(min=1), metavar="START", help="Report only this window."
)
@click.option(
    "--type", "turn_type", callback=_type, metavar="TYPE", help="Rank by the gain in this type."
)
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Keep the N best variants.")
@options.plot("Draw the map of positions by amino acids")
@options.output
@options.format_choice(scans.WRITERS)
@options.threshold
@options.protein
@with_model
@options.quiet
def scan(
    files: tuple[str, ...],
    typed: tuple[str, ...],
    name: str | None,
    region: Region | None,
    mutations: tuple[str, ...],
    window: int | None,
    turn_type: str | None,
    top: int | None,
    plot: Path | None,
    output: Path,
    format_name: str | None,
    threshold: float | None,
    protein: bool,
    engine: Engine,
    quiet: bool,
) -> None:
    """Predict what substitutions do to the turns of one protein.

    These are a model's scores, not measured stabilities.

    \b
    Examples:
      mufold-betaturn scan protein.fasta --region 46-49 --type Ip --top 5 --plot map.png
      mufold-betaturn scan seqs.fasta --id ubiquitin --mutations G47V,A46N+G47D
    """
    inputs = Inputs(files, typed, all_protein=protein)
    check_outputs(files, {"--output": output, "--plot": plot})
    if not region and not mutations:
        raise click.UsageError("Give --region A-B, or --mutations.")
    if format_suffix(output) in PICTURE_FORMATS:
        raise click.UsageError("--output takes the table. Use --plot for the picture.")
    writer = scans.WRITERS.get(format_name or format_suffix(output), scans.tsv)
    with Terminal(quiet=quiet) as terminal, ExitStack() as stack:
        first, *others = islice(inputs.chosen([name] if name else []), 2)
        if others:
            ids = printable(f"{first.id}, {others[0].id}")
            raise click.UsageError(f"There are several proteins ({ids}, ...). Pick one with --id.")
        try:
            plan = Plan(first, region, mutations, window)
        except SequenceError as error:
            raise click.UsageError(printable(str(error))) from error
        if plot and any(len(changes) > 1 for changes in plan.variants):
            raise click.UsageError("--plot draws single substitutions only.")
        write = stack.enter_context(open_destination(output))
        with open_destination(plot or Path(os.devnull)) as write_plot:
            residues = len(plan.variants) * min(len(first.sequence), PIECE_LENGTH)
            predictor = engine.start(terminal, residues, threshold)
            result = carry_out(plan, predictor, terminal.progress)
            if plot:
                write_plot(picture(scan_figure(result, turn_type), format_suffix(plot)))
        if turn_type or top:
            orders = (
                (v, np.argsort(-v.delta(turn_type), kind="stable").tolist())
                for v in result.ranked(turn_type)[:top]
            )
        else:
            orders = ((v, range(len(v.windows))) for v in result.variants)
        for text in writer((scans.rows(result, *order) for order in orders), about(predictor)):
            write(text)
    inputs.exit()
