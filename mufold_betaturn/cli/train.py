from __future__ import annotations

import logging
import os
from pathlib import Path

import click
import msgspec
from msgspec.structs import replace

from mufold_betaturn.cli import options
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.errors import InputError
from mufold_betaturn.runtime.litert import muted_stderr
from mufold_betaturn.runtime.manifest import Recipe, Schedule
from mufold_betaturn.runtime.model import DEFAULT_MODEL, bundled_models, load_model
from mufold_betaturn.text import read_lines

log = logging.getLogger(__name__)


@click.command()
@click.argument("data")
@click.option(
    "--valid",
    required=True,
    metavar="DATA",
    help="Labelled chains that choose the epoch, the calibration and the thresholds.",
)
@click.option(
    "-o", "--output", required=True, type=options.PATH, metavar="DIR", help="The new model folder."
)
@click.option(
    "--recipe",
    "recipe_name",
    default=DEFAULT_MODEL,
    show_default=True,
    metavar="NAME|DIR|FILE",
    help="Use the settings (not the weights) of this model, or those in a JSON file.",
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
    valid: str,
    output: Path,
    recipe_name: str,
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
    """

    from mufold_betaturn.training.chains import DataSet
    from mufold_betaturn.training.profiles import read_profiles

    def adjusted(schedule: Schedule, name: str, epochs: int | None) -> Schedule:
        balanced = schedule.balanced if balance is None else balance in (name, "both")
        return replace(schedule, epochs=epochs or schedule.epochs, balanced=balanced)

    recipe = _read_recipe(recipe_name)
    recipe = replace(
        recipe,
        two_class=adjusted(recipe.two_class, "two-class", epochs),
        nine_class=adjusted(recipe.nine_class, "nine-class", type_epochs),
        seed=recipe.seed if seed is None else seed,
    )
    if profile_files and not recipe.external:
        raise click.UsageError("This recipe reads no profile. Add --recipe paper.")
    train_set, valid_set = DataSet.read(data), DataSet.read(valid)
    profiles = read_profiles(profile_files, train_set.chains + valid_set.chains)
    with Terminal(quiet=quiet) as terminal:
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        if threads:
            os.environ["TF_NUM_INTRAOP_THREADS"] = os.environ["NPROC"] = str(threads)
        with muted_stderr():
            from mufold_betaturn.training import trainer
        logging.getLogger("tensorflow").setLevel(logging.ERROR)

        trainer.train(
            train_set,
            valid_set,
            output,
            recipe,
            profiles=profiles,
            threads=threads,
            progress=terminal.progress,
        )
        log.info("Done. Use it with --model %s", output.absolute())


def _read_recipe(name: str) -> Recipe:
    if name in bundled_models() or not Path(name).is_file():
        return load_model(name).manifest.recipe
    try:
        return msgspec.json.decode("\n".join(read_lines(name)), type=Recipe)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{name} is no recipe: {error}. Start from the `recipe` in a model's manifest.json."
        ) from error
