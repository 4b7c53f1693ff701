from __future__ import annotations

import logging
import os
from pathlib import Path
from typing import Any

import click
from msgspec.structs import replace

from mufold_betaturn.cli import options
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.output.style import label
from mufold_betaturn.runtime.devices import import_tensorflow
from mufold_betaturn.runtime.manifest import Schedule
from mufold_betaturn.runtime.model import DEFAULT_MODEL

log = logging.getLogger(__name__)


@click.command()
@click.argument("data")
@click.option(
    "--valid",
    metavar="DATA",
    help="Labelled chains that choose the epoch, the calibration and the thresholds.",
)
@click.option(
    "-o", "--output", required=True, type=options.PATH, metavar="DIR", help="The new model folder."
)
@click.option("--from", "start", metavar="NAME|DIR", help="Adapt this model's weights.")
@click.option(
    "--recipe",
    "recipe_name",
    metavar="NAME|DIR|FILE",
    help="Use the settings (not the weights) of this model, or those in a JSON file.  "
    f"[default: {DEFAULT_MODEL}'s, without its teacher]",
)
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    metavar="N",
    help="Cross-validate by family: train N models, and score each on the fold that it left out.",
)
@click.option(
    "--profiles",
    "profile_files",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="An .npz of residue frequencies by id, for a recipe with stand-ins. May be repeated.",
)
@click.option("--epochs", type=click.IntRange(min=1), help="Of the two-class network.")
@click.option("--type-epochs", type=click.IntRange(min=1), help="Of the nine-class network.")
@click.option(
    "--balance",
    type=click.Choice(["none", "two-class", "nine-class", "both"]),
    help="The networks whose loss gets balanced class weights.",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), help="Of weights, order and dropout.")
@options.threads
@options.quiet
def train(
    data: str,
    valid: str | None,
    output: Path,
    start: str | None,
    recipe_name: str | None,
    folds: int | None,
    profile_files: tuple[Path, ...],
    epochs: int | None,
    type_epochs: int | None,
    balance: str | None,
    seed: int | None,
    threads: int | None,
    quiet: bool,
) -> None:
    """Train a model on labelled chains, for use with --model DIR.

    Options that are not given come from the recipe. After an interruption, the same command
    carries on from the last finished epoch.

    \b
    Examples:
      mufold-betaturn train train.jsonl.gz --valid valid.jsonl.gz --from standard -o mine
      mufold-betaturn train all.jsonl.gz --folds 5 -o five
    """
    from mufold_betaturn.training import recipes
    from mufold_betaturn.training.chains import DataSet
    from mufold_betaturn.training.profiles import read_profiles

    def adjusted(schedule: Schedule, name: str, epochs: int | None) -> Schedule:
        balanced = schedule.balanced if balance is None else balance in (name, "both")
        return replace(schedule, epochs=epochs or schedule.epochs, balanced=balanced)

    if start and recipe_name:
        raise click.UsageError("--from takes its settings from that model. Leave out --recipe.")
    if not valid and not folds:
        raise click.UsageError("Give --valid DATA, which `dataset --valid` makes, or --folds N.")
    recipe = recipes.adapting(start) if start else recipes.read_recipe(recipe_name)
    recipe = replace(
        recipe,
        two_class=adjusted(recipe.two_class, "two-class", epochs),
        nine_class=adjusted(recipe.nine_class, "nine-class", type_epochs),
        seed=recipe.seed if seed is None else seed,
    )
    if profile_files and not recipe.external:
        raise click.UsageError("This recipe reads no profile. Add --recipe paper.")
    train_set, valid_set = DataSet.read(data), DataSet.read(valid) if valid else None
    chains = train_set.chains + (valid_set.chains if valid_set else [])
    with Terminal(quiet=quiet) as terminal:
        settings: dict[str, Any] = {"threads": threads, "progress": terminal.progress}
        settings["profiles"] = read_profiles(profile_files, chains)
        if threads:
            limits = ("TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "NPROC")
            os.environ.update(dict.fromkeys(limits, str(threads)))
        import_tensorflow()
        from mufold_betaturn.training import cross_validation, trainer

        if folds:
            figures = cross_validation.cross_validate(
                train_set, valid_set, folds, output, recipe, **settings
            )
            _print_summary(figures["summary"])
            log.info("Done. Each fold's model and figures are in %s", output.absolute())
        elif valid_set:
            trainer.train(train_set, valid_set, output, recipe, **settings)
            log.info("Done. Use it with --model %s", output.absolute())


def _print_summary(summary: dict[str, dict[str, float]]) -> None:
    click.echo(f"{'MCC':<10}{'Mean':>7}{'SD':>7}{'Folds':>7}")
    for name, row in summary.items():
        title = name.title() if name.islower() else f"Type {label(name)}"
        click.echo(f"{title:<10}{row['mean']:7.3f}{row['sd']:7.3f}{row['folds']:7}")
