from __future__ import annotations

import math
import os
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import click

from mufold_betaturn import __version__
from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import STDOUT, format_suffix, is_input, open_destination
from mufold_betaturn.cli.inputs import Inputs
from mufold_betaturn.cli.terminal import Terminal, counted
from mufold_betaturn.output import WRITERS, Options
from mufold_betaturn.output.rows import FIELDS
from mufold_betaturn.output.tsv import as_text
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.sequences import Rejection

_SOME_FAILED = 3


@click.command()
@click.argument("files", metavar="[FASTA]...", nargs=-1)
@click.option(
    "-s", "--sequence", "typed", multiple=True, help="A typed protein sequence. May be repeated."
)
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    default=STDOUT,
    metavar="FILE",
    help="Write here, not to standard output. A name that ends in .gz is compressed.",
)
@click.option(
    "--level",
    type=click.Choice(list(FIELDS)),
    default="residue",
    show_default=True,
    help="A row for each residue, or for each turn. JSON holds both.",
)
@click.option(
    "--format",
    "format_name",
    type=click.Choice(list(WRITERS)),
    help="[default: by the output's extension, else tsv]",
)
@click.option("--all", "all_windows", is_flag=True, help="List every window, not only the turns.")
@options.model
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Call a window a turn from this probability on.  [default: the model's]",
)
@click.option("--protein", is_flag=True, help="Predict even records that look like DNA or RNA.")
@click.option(
    "--failures",
    type=options.PATH,
    metavar="FILE",
    help="List the id and cause of each record without a result here.",
)
@options.threads
@options.quiet
def predict(
    files: tuple[str, ...],
    typed: tuple[str, ...],
    output: Path,
    level: str,
    format_name: str | None,
    all_windows: bool,
    model: str,
    threshold: float | None,
    protein: bool,
    failures: Path | None,
    threads: int | None,
    quiet: bool,
) -> None:
    """Predict beta-turns and their types from sequence.

    FASTA files may be compressed, and - is standard input.

    \b
    Examples:
      mufold-betaturn predict seqs.fasta -o residues.tsv
      mufold-betaturn predict seqs.fasta --level turn
      mufold-betaturn predict -s GEWTYDDATKTFTVTE --model lite
    """
    _check_usage(files, typed, output, failures, threshold)
    writer = WRITERS.get(format_name or format_suffix(output), WRITERS["tsv"])
    inputs = Inputs(files, typed, all_protein=protein)
    inputs.check()
    with Terminal(quiet=quiet) as terminal, ExitStack() as report:
        write_failure = report.enter_context(open_destination(failures or Path(os.devnull)))
        write_failure("id\tcause\n")

        def list_rejection(rejection: Rejection) -> None:
            write_failure(f"{as_text(rejection.id)}\t{rejection.cause}\n")

        proteins = inputs.proteins(list_rejection)
        if (first := next(proteins, None)) is None:
            report.close()  # The list of failures is whole, and is wanted most of all now.
            raise inputs.nothing_to_predict()
        with open_destination(output) as write:
            predictor = options.start_predictor(terminal, model, threads, threshold)
            if output == STDOUT and os.isatty(1):
                terminal.shows_bars = False  # A bar would be drawn over the results.
            total = inputs.size() if terminal.shows_bars else None
            with terminal.progress("Predicting residues", total) as advance:
                predictions = counted(predictor.predict_many(chain([first], proteins)), advance)
                for text in writer(predictions, Options(level, all_windows, _about(predictor))):
                    write(text)
    if inputs.failures:
        raise click.exceptions.Exit(_SOME_FAILED)


def _check_usage(
    files: tuple[str, ...],
    typed: tuple[str, ...],
    output: Path,
    failures: Path | None,
    threshold: float | None,
) -> None:
    if not files and not typed:
        raise click.UsageError("Give a FASTA file, - for standard input, or -s SEQUENCE.")
    for text in typed:
        if "." in text and os.path.isfile(text):  # noqa: PTH113 (Path refuses long names)
            raise click.UsageError(f"{text} is a file, and -s takes a sequence. Leave out -s.")
    if threshold is not None and math.isnan(threshold):
        raise click.UsageError("--threshold must be a number from 0 to 1.")
    if format_suffix(output) in ("csv", "xlsx", "xls"):
        raise click.UsageError(f"Cannot write {output}. Use .tsv, which spreadsheets open too.")
    if failures and failures.resolve() == output.resolve():
        raise click.UsageError("--failures and --output must be different files.")
    for path in filter(None, (output, failures)):
        if any(is_input(path, file) for file in files):
            raise click.UsageError(f"{path} is an input and would be replaced. Use another name.")


def _about(predictor: Predictor) -> dict[str, Any]:
    thresholds = {"residue": predictor.residue_threshold, "turn": predictor.turn_threshold}
    return {
        "version": __version__,
        "model": {
            "name": predictor.model.name,
            "sha256": predictor.model.sha256,
            "thresholds": thresholds,
            "backend": predictor.backend,
        },
    }
