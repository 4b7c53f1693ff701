from __future__ import annotations

import os
from pathlib import Path

import click

from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import (
    check_outputs,
    format_suffix,
    is_terminal,
    open_destination,
)
from mufold_betaturn.cli.engine import Engine, about, with_engine
from mufold_betaturn.cli.inputs import Inputs
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.output import WRITERS, Options
from mufold_betaturn.output.rows import FIELDS


@click.command()
@options.fasta_files
@options.typed
@options.output
@click.option(
    "--level",
    type=click.Choice(list(FIELDS)),
    default="residue",
    show_default=True,
    help="A row for each residue, or for each turn. JSON holds both.",
)
@options.format_choice(WRITERS)
@click.option("--all", "all_windows", is_flag=True, help="List every window, not only the turns.")
@options.threshold
@options.protein
@options.failures
@with_engine
@options.quiet
def predict(
    files: tuple[str, ...],
    typed: tuple[str, ...],
    output: Path,
    level: str,
    format_name: str | None,
    all_windows: bool,
    threshold: float | None,
    protein: bool,
    failures: Path | None,
    engine: Engine,
    quiet: bool,
) -> None:
    """Predict beta-turns and their types from sequence.

    FASTA files may be compressed, and - is standard input.

    \b
    Examples:
      mufold-betaturn predict seqs.fasta -o residues.tsv
      mufold-betaturn predict seqs.fasta --level turn
      mufold-betaturn predict seqs.fasta --format text
      mufold-betaturn predict -s GEWTYDDATKTFTVTE --model lite
      mufold-betaturn predict seqs.fasta --hhblits-db UniRef30_2023_02
    """
    inputs = Inputs(files, typed, all_protein=protein)
    check_outputs(files, {"--output": output, "--failures": failures})
    suffix = format_suffix(output)
    writer = WRITERS.get(format_name or ("gff3" if suffix == "gff" else suffix), WRITERS["tsv"])
    colour = (
        is_terminal(output) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )
    inputs.check()
    with Terminal(quiet=quiet) as terminal, inputs.listed_in(failures):
        proteins = inputs.proteins()
        with open_destination(output) as write:
            predictor = engine.start(terminal, inputs.rough_size(), threshold)
            with inputs.predicted(proteins, predictor, terminal) as predictions:
                terminal.make_way_for(output)
                for text in writer(
                    predictions, Options(level, all_windows, about(predictor), colour)
                ):
                    write(text)
    inputs.exit()
