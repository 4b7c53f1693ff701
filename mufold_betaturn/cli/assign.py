from __future__ import annotations

import re
from pathlib import Path

import click

from mufold_betaturn import __version__
from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import check_outputs, format_suffix, open_destination
from mufold_betaturn.cli.structures import Structures
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.output import Options
from mufold_betaturn.output.assignments import FIELDS, WRITERS
from mufold_betaturn.structures.assignment import Models
from mufold_betaturn.text import STDIN

_FORMAT_OF_SUFFIX = {"fa": "fasta", "faa": "fasta", "pml": "pymol", **{n: n for n in WRITERS}}


def _models(context: click.Context, parameter: click.Parameter, text: str) -> Models:
    if re.fullmatch(r" *\d{1,9}( *, *\d{1,9})* *", text):
        return {int(number) for number in text.split(",")}
    if text in ("first", "all"):
        return "all" if text == "all" else "first"
    raise click.BadParameter("use first, all, or numbers such as 2 or 1,5.")


@click.command()
@click.argument("sources", metavar="STRUCTURE...", nargs=-1, required=True)
@options.output
@click.option(
    "--level",
    type=click.Choice(list(FIELDS)),
    default="turn",
    show_default=True,
    help="A row for each turn, or for each residue. JSON holds both.",
)
@options.format_choice(WRITERS)
@click.option(
    "--models",
    default="first",
    show_default=True,
    callback=_models,
    metavar="first|all|N,...",
    help="Which models of an ensemble to read.",
)
@options.failures
@options.quiet
def assign(
    sources: tuple[str, ...],
    output: Path,
    level: str,
    format_name: str | None,
    models: Models,
    failures: Path | None,
    quiet: bool,
) -> None:
    """List the beta-turns in PDB or mmCIF files.

    Files may be compressed, a folder stands for the structures in it, and - is standard input.

    \b
    Examples:
      mufold-betaturn assign 1ubq.cif.gz
      mufold-betaturn assign models/ --level residue -o observed.tsv
      mufold-betaturn assign 1ubq.pdb -o turns.pml
    """
    format_name = format_name or _FORMAT_OF_SUFFIX.get(format_suffix(output), "tsv")
    if format_name == "pymol" and STDIN in sources:
        raise click.UsageError("A PyMOL script loads its structures, so they must be files.")
    structures = Structures(sources)
    check_outputs(structures.files, {"--output": output, "--failures": failures})
    with (
        Terminal(quiet=quiet) as terminal,
        structures.listed_in(failures),
        open_destination(output) as write,
    ):
        terminal.make_way_for(output)
        chains = structures.chains(terminal, models)
        for text in WRITERS[format_name](chains, Options(level, about={"version": __version__})):
            write(text)
    structures.exit()
