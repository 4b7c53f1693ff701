"""Options that several commands share."""

import math
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

from mufold_betaturn.cli.destination import STDOUT, format_suffix
from mufold_betaturn.output.figure import PICTURE_FORMATS
from mufold_betaturn.turns import Region

# Files are checked where they are opened: a missing one is a failure, not wrong usage.
PATH = click.Path(readable=False, path_type=Path)


class _Probability(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("it must be a number from 0 to 1.", param, ctx)
        return number


class _Region(click.ParamType):  # type: ignore[type-arg]
    name = "A-B"

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> Region:
        match = re.fullmatch(
            r"(\d{1,9})(?:(?:[-:\N{EN DASH}]|\.\.)(\d{1,9}))?", "".join(value.split())
        )
        if not match or not 1 <= int(match[1]) <= int(match[2] or match[1]):
            self.fail("give the first and the last position, from 1, as in 45-48.", param, ctx)
        return int(match[1]), int(match[2] or match[1])


REGION = _Region()

threshold = click.option(
    "--threshold",
    type=_Probability(0, 1),
    metavar="P",
    help="Call a window a turn from this probability on.  [default: the model's]",
)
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


def plot(what: str) -> Callable[[Any], Any]:
    def check(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
        if path and format_suffix(path) not in PICTURE_FORMATS:
            raise click.BadParameter("give a name that ends in .png, .svg or .pdf.")
        return path

    text = f"{what}, as .png, .svg or .pdf."
    return click.option("--plot", type=PATH, metavar="FILE", callback=check, help=text)


def variable(name: str) -> str:
    """The environment variable that sets an option."""
    return f"MUFOLD_BETATURN_{name.upper()}"


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
