"""Options that several commands share."""

import logging
from pathlib import Path

import click

from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.runtime.model import DEFAULT_MODEL

log = logging.getLogger(__name__)

MODEL_VARIABLE = "MUFOLD_BETATURN_MODEL"
# Files are checked where they are opened: a missing one is a failure, not wrong usage.
PATH = click.Path(readable=False, path_type=Path)

model = click.option(
    "--model",
    metavar="NAME|DIR",
    default=DEFAULT_MODEL,
    show_default=True,
    envvar=MODEL_VARIABLE,
    show_envvar=True,
    help="A bundled model (`info` lists them), or a folder made by `train`.",
)
threads = click.option(
    "--threads",
    type=click.IntRange(min=1),
    metavar="N",
    help="CPUs to use.  [default: all that the process may use]",
)
quiet = click.option("-q", "--quiet", is_flag=True, help="Show only warnings and errors.")


def start_predictor(
    terminal: Terminal, model: str, threads: int | None, threshold: float | None = None
) -> Predictor:
    predictor = Predictor(model, threshold=threshold, threads=threads, progress=terminal.progress)
    log.info(
        "Model %s, back end %s, %d CPU thread%s.",
        predictor.model.name,
        predictor.backend,
        predictor.threads,
        "s" * (predictor.threads > 1),
    )
    return predictor
