from __future__ import annotations

import logging
import shutil
from contextlib import ExitStack
from pathlib import Path

import click
import msgspec

from mufold_betaturn.cli import options
from mufold_betaturn.cli.destination import check_outputs, name_of_output, open_destination
from mufold_betaturn.cli.failures import NoResultError
from mufold_betaturn.cli.structures import Structures
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.errors import ProgramError
from mufold_betaturn.runtime.workers import usable_cpus

log = logging.getLogger(__name__)


@click.command()
@click.argument("sources", metavar="STRUCTURE...", nargs=-1, required=True)
@options.output
@click.option("--valid", type=options.PATH, metavar="FILE", help="Set some families aside here.")
@click.option("--test", type=options.PATH, metavar="FILE", help="Set other families aside here.")
@click.option(
    "--share",
    type=click.FloatRange(0, 0.4, min_open=True),
    default=0.1,
    show_default=True,
    help="Of the chains, for each of --valid and --test.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Of the split.")
@click.option(
    "--chains",
    "chain_list",
    type=options.PATH,
    metavar="FILE",
    help="Take only the chains in this table, which has the columns pdb and chain.",
)
@options.min_plddt
@options.failures
@options.threads
@options.quiet
def dataset(
    sources: tuple[str, ...],
    output: Path,
    valid: Path | None,
    test: Path | None,
    share: float,
    seed: int,
    chain_list: Path | None,
    min_plddt: float,
    failures: Path | None,
    threads: int | None,
    quiet: bool,
) -> None:
    """Label structures' chains, for `train` and `evaluate`.

    MMseqs2 groups the chains into families, and a split never divides one.

    \b
    Example:
      mufold-betaturn dataset structures/ -o train.jsonl.gz --valid valid.jsonl.gz
    """
    from mufold_betaturn.training import chains, families
    from mufold_betaturn.training.records import read_chain_list, records_of

    structures = Structures(sources)
    outputs = {"--output": output, "--valid": valid, "--test": test}
    inputs = structures.files + [str(chain_list)] * bool(chain_list)
    check_outputs(inputs, outputs | {"--failures": failures})
    paths = [path for path in outputs.values() if path]
    wanted = read_chain_list(chain_list) if chain_list else None
    listed = [chain for of_key in (wanted or {}).values() for chain in of_key]
    needs_search = not listed or not all(chain.family for chain in listed)
    can_search = shutil.which("mmseqs") is not None
    if len(paths) > 1 and needs_search and not can_search:
        raise ProgramError(f"A split must keep homologues together. {families.INSTALL}")

    with Terminal(quiet=quiet) as terminal, structures.listed_in(failures), ExitStack() as stack:
        writers = [stack.enter_context(open_destination(path)) for path in paths]
        records = list(records_of(structures.chains(terminal), min_plddt, wanted))
        if not records:
            cause = "is in the list" if wanted is not None else "has four sure, resolved residues"
            raise NoResultError(f"No chain of the structures {cause}.")
        if len(records) < len(listed):
            log.warning("%d of the listed chains were not found.", len(listed) - len(records))
        if needs_search and can_search:
            with terminal.progress("Finding homologues", None):
                found = families.families_of([r.sequence for r in records], usable_cpus(threads))
            for record, family in zip(records, found, strict=True):
                record.family = family
        elif needs_search:
            log.warning("The chains get no families, which --folds needs. %s", families.INSTALL)

        shares = [share] * (len(paths) - 1)
        parts = families.split_by_family([record.family for record in records], shares, seed)
        version = {"format_version": chains.FORMAT_VERSION}
        for record, part in zip(records, parts, strict=True):
            writers[part](
                msgspec.json.encode(msgspec.to_builtins(record) | version).decode() + "\n"
            )
        stack.close()
        for part, path in enumerate(paths):
            log.info("Chains written to %s: %d", name_of_output(path), parts.count(part))
    structures.exit()
