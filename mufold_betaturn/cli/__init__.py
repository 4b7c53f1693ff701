"""The command line: one file a command. Only this package prints or exits."""

from __future__ import annotations

import os
import signal
import sys
from typing import Any

import click

from mufold_betaturn import __version__
from mufold_betaturn.cli.assign import assign
from mufold_betaturn.cli.dataset import dataset
from mufold_betaturn.cli.download import download
from mufold_betaturn.cli.evaluate import evaluate
from mufold_betaturn.cli.info import info
from mufold_betaturn.cli.predict import predict
from mufold_betaturn.cli.report import report
from mufold_betaturn.cli.scan import scan
from mufold_betaturn.cli.train import train
from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.text import printable


class _Commands(click.Group):
    """Turns expected failures into a sentence and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Python would complain of the pipe again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            ctx.exit(0)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except BetaTurnError as error:
            raise click.ClickException(printable(str(error))) from error
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{place}{error.strerror or error}.")) from error


@click.group(
    "mufold-betaturn",
    cls=_Commands,
    commands=[predict, report, scan, assign, dataset, download, info, train, evaluate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="mufold-betaturn %(version)s")
def commands() -> None:
    """Predict protein beta-turns and their nine types from sequence.

    Start with: mufold-betaturn predict seqs.fasta
    """


def main() -> None:
    # As an exception, so that unfinished files and running programs go when the job is ended.
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    commands(prog_name=commands.name)
