"""Options that several commands share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from mufold_betaturn.cli.destination import STDOUT

# Files are checked where they are opened: a missing one is a failure, not wrong usage.
PATH = click.Path(readable=False, path_type=Path)

fasta_files = click.argument("files", metavar="[FASTA]...", nargs=-1)
typed = click.option(
    "-s", "--sequence", "typed", multiple=True, help="A typed protein sequence. May be repeated."
)
protein = click.option(
    "--protein", is_flag=True, help="Predict even records that look like DNA or RNA."
)
output = click.option(
    "-o",
    "--output",
    type=PATH,
    default=STDOUT,
    metavar="FILE",
    help="Write here, not to standard output. A name that ends in .gz is compressed.",
)
failures = click.option(
    "--failures",
    type=PATH,
    metavar="FILE",
    help="List the id and cause of each record without a result here.",
)
min_plddt = click.option(
    "--min-plddt",
    type=click.FloatRange(0, 100),
    default=70,
    show_default=True,
    metavar="N",
    help="In a predicted structure, residues with a lower pLDDT get no labels.",
)
threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="CPUs to use.  [default: all that the process may use]",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")


def format_choice(names: Iterable[str]) -> Callable[[Any], Any]:
    default = "[default: by the output's extension, else tsv]"
    return click.option("--format", "format_name", type=click.Choice(list(names)), help=default)


def variable(name: str) -> str:
    """The environment variable that sets an option."""
    return f"MUFOLD_BETATURN_{name.upper()}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
