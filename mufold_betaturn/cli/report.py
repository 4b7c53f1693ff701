from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import click

from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import check_outputs, format_suffix, open_destination
from mufold_betaturn.cli.engine import Engine, with_engine
from mufold_betaturn.cli.inputs import Inputs
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.errors import InputError
from mufold_betaturn.output import figure, page
from mufold_betaturn.output.panel import clipped
from mufold_betaturn.sequences import Protein
from mufold_betaturn.structures.assignment import assign
from mufold_betaturn.structures.matching import observe
from mufold_betaturn.structures.observed import Assignment
from mufold_betaturn.turns import Region


@click.command()
@options.fasta_files
@options.typed
@click.option(
    "-o",
    "--output",
    required=True,
    type=options.PATH,
    metavar="FILE",
    help="A picture (.png, .svg, .pdf) or a page (.html).",
)
@click.option("--id", "ids", multiple=True, help="Show only this record. May be repeated.")
@click.option("--region", type=options.REGION, help="Show only these positions.")
@click.option(
    "--structure",
    "structures",
    multiple=True,
    metavar="FILE",
    help="Add the turns observed in this PDB or mmCIF file. May be repeated.",
)
@options.threshold
@options.protein
@with_engine
@options.quiet
def report(
    files: tuple[str, ...],
    typed: tuple[str, ...],
    output: Path,
    ids: tuple[str, ...],
    region: Region | None,
    structures: tuple[str, ...],
    threshold: float | None,
    protein: bool,
    engine: Engine,
    quiet: bool,
) -> None:
    """Draw predictions as a figure, or as a page to explore.

    \b
    Examples:
      mufold-betaturn report protein.fasta --structure 1ubq.cif -o figure.pdf
      mufold-betaturn report seqs.fasta -o report.html
    """
    inputs = Inputs(files, typed, all_protein=protein)
    format_name = format_suffix(output)
    is_page = format_name in ("html", "htm")
    if not is_page and format_name not in figure.PICTURE_FORMATS:
        raise click.UsageError("--output takes a name that ends in .png, .svg, .pdf or .html.")
    check_outputs(files + structures, {"--output": output})
    with Terminal(quiet=quiet) as terminal, open_destination(output) as write:
        proteins = _within_limits(inputs.chosen(ids), is_page)
        for one in proteins:
            clipped(region, one.id, len(one.sequence))
        chains = [chain for file in structures for chain in _matching_chains(file, proteins)]
        predictor = engine.start(terminal, sum(len(p.sequence) for p in proteins), threshold)
        with inputs.predicted(proteins, predictor, terminal) as stream:
            predictions = list(stream)
        if is_page:
            model = f"{predictor.model.name} ({predictor.model.sha256[:12]})"
            write(page.page(predictions, model, region=region, structure=chains))
        else:
            drawing = figure.figure(predictions, region=region, structure=chains)
            write(figure.picture(drawing, format_name))
    inputs.exit()


def _within_limits(proteins: Iterable[Protein], is_page: bool) -> list[Protein]:
    kept, residues = [], 0
    for protein in proteins:
        kept.append(protein)
        residues += len(protein.sequence)
        if not is_page and len(kept) > figure.MAX_PROTEINS:
            raise InputError(
                f"A picture holds at most {figure.MAX_PROTEINS} proteins. "
                "Pick some with --id, or write an .html page."
            )
        if is_page and (len(kept) > page.MAX_PROTEINS or residues > page.MAX_RESIDUES):
            raise InputError(
                f"A page holds at most {page.MAX_PROTEINS:,} proteins and "
                f"{page.MAX_RESIDUES:,} residues. Pick some with --id, or use `predict`."
            )
    return kept


def _matching_chains(file: str, proteins: list[Protein]) -> list[Assignment]:
    chains = assign(file)
    if not any(observe(protein.sequence, chains) for protein in proteins):
        raise InputError(
            f"No chain of {file} has the sequence of a protein here, at 90% identity or more. "
            "`assign --format fasta` shows its chains."
        )
    return chains
