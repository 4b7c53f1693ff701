from __future__ import annotations

import logging
from pathlib import Path

import click

from mufold_betaturn.cli import options
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.runtime.encoder_store import load_encoder, prepared_path
from mufold_betaturn.runtime.model import DEFAULT_MODEL, load_model

log = logging.getLogger(__name__)


@click.command()
@click.argument("name", default=DEFAULT_MODEL, envvar=options.variable("model"))
@click.option(
    "--from",
    "source",
    type=options.PATH,
    metavar="DIR",
    help="Take the encoder's model.safetensors from this folder, and use no network.",
)
@options.quiet
def download(name: str, source: Path | None, quiet: bool) -> None:
    """Fetch and prepare the encoder that a model needs.

    `predict` does this by itself on first use. The encoder goes into your cache folder, or
    into $MUFOLD_BETATURN_HOME.
    """
    with Terminal(quiet=quiet) as terminal:
        encoder = load_model(name).manifest.recipe.encoder
        if encoder is None:
            log.info("%s is ready: it needs no download.", name)
            return
        load_encoder(encoder, source, terminal.progress)
        log.info("%s is ready. Its encoder is %s", name, prepared_path(encoder))
