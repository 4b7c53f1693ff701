"""The options that choose a model and what it runs on, for every command that predicts."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, get_args

import click
from click.core import ParameterSource

from mufold_betaturn import __version__
from mufold_betaturn.cli import options
from mufold_betaturn.cli.terminal import Terminal
from mufold_betaturn.features.sources import DEFAULT_TIMEOUT, Sources
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.runtime.devices import Backend, Device
from mufold_betaturn.runtime.model import DEFAULT_MODEL, DEFAULT_WITH_SOURCES, load_model

Command = Callable[..., None]

_TUNING = {"cache", "timeout"}

log = logging.getLogger(__name__)


def _option(name: str, metavar: str, help: str, **settings: Any) -> Callable[[Command], Command]:
    envvar = options.variable(name)
    return click.option(
        options.flag(name), metavar=metavar, help=help, envvar=envvar, show_envvar=True, **settings
    )


_MODEL = _option(
    "model",
    "NAME|DIR",
    f"A bundled model (`info` lists them), or a folder made by `train`. Default: {DEFAULT_MODEL}, "
    f"or {DEFAULT_WITH_SOURCES} if a program or --features is named.",
)
_SOURCE_OPTIONS = [
    _option("hhblits_db", "PREFIX", "Search this database with HHblits for the profile."),
    _option("frag1d", "PATH", "Run this frag1d.sh for the shape strings."),
    _option("frag1d_db", "DB", "The BLAST database for Frag1D."),
    _option("mufold_ss", "COMMAND", "Predict eight states with this, as in 'ss {fasta} {output}'."),
    _option("features", "DIR", "Read ID.hhm, ID.a3m, ID.predfrag1d, ID.ss8 or NetSurfP CSV here."),
    _option("cache", "DIR", "Keep the programs' results here. Default: in the cache folder."),
    _option(
        "timeout",
        "SECONDS",
        f"End a program that takes longer on one protein. Default: {DEFAULT_TIMEOUT:g}.",
        type=float,
    ),
]
_HARDWARE_OPTIONS = [
    click.option(
        "--device",
        type=click.Choice(get_args(Device)),
        default="auto",
        show_default=True,
        help="auto takes a GPU if there is one and the job is large.",
    ),
    click.option(
        "--backend",
        type=click.Choice(get_args(Backend)),
        default="auto",
        show_default=True,
        help="auto is litert on the CPU, and tensorflow on a GPU.",
    ),
    options.threads,
]


@dataclass(frozen=True)
class Engine:
    model: str
    sources: Sources
    unused: tuple[str, ...]
    """Variables that name sources for which the model has no use."""
    device: Device
    backend: Backend
    threads: int | None

    def start(self, terminal: Terminal, residues: int, threshold: float | None = None) -> Predictor:
        predictor = Predictor(
            self.model,
            sources=self.sources,
            threshold=threshold,
            threads=self.threads,
            device=self.device,
            backend=self.backend,
            expected_residues=residues,
            progress=terminal.progress,
        )
        name, threads = predictor.model.name, predictor.threads
        where = "GPU" if predictor.device == "gpu" else f"{threads} CPU thread{'s' * (threads > 1)}"
        log.info("Model %s, back end %s, %s.", name, predictor.backend, where)
        if origins := predictor.supply.describe():
            log.info("Features: %s.", "; ".join(f"{f} from {origins[f]}" for f in origins))
        if self.unused:
            log.info("%s has no use for %s.", name, " or ".join(self.unused))
        return predictor


def about(predictor: Predictor) -> dict[str, Any]:
    """What made the predictions."""
    thresholds = {"residue": predictor.residue_threshold, "turn": predictor.turn_threshold}
    return {
        "version": __version__,
        "model": {
            "name": predictor.model.name,
            "sha256": predictor.model.sha256,
            "thresholds": thresholds,
            "backend": predictor.backend,
        },
    }


def with_engine(command: Command) -> Command:
    """Adds the options, and hands them to the command as `engine`."""
    return _decorated(_given_engine(command), [_MODEL, *_SOURCE_OPTIONS, *_HARDWARE_OPTIONS])


def with_model(command: Command) -> Command:
    """The same for a command that makes up sequences, for which no feature can be supplied."""
    return _decorated(_given_engine(command), [_MODEL, *_HARDWARE_OPTIONS])


def _given_engine(command: Command) -> Command:
    @functools.wraps(command)
    def wrapper(
        model: str | None, device: Device, backend: Backend, threads: int | None, **arguments: Any
    ) -> None:
        if (device, backend) == ("gpu", "litert"):
            raise click.UsageError("--backend litert runs on the CPU only. Leave it out.")
        chosen = _model_and_sources(model, _take_sources(arguments))
        command(engine=Engine(*chosen, device, backend, threads), **arguments)

    return wrapper


def with_sources(command: Command) -> Command:
    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        sources = _sources_of(_take_sources(arguments))
        command(sources=sources, **arguments)

    return _decorated(wrapper, _SOURCE_OPTIONS)


def _decorated(command: Command, decorators: list[Callable[[Command], Command]]) -> Command:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def _take_sources(arguments: dict[str, Any]) -> dict[str, Any]:
    settings = {field.name: arguments.pop(field.name, None) for field in fields(Sources)}
    return {name: value for name, value in settings.items() if value is not None}


def _sources_of(settings: dict[str, Any]) -> Sources:
    if empty := [name for name, value in settings.items() if value == ""]:
        raise click.UsageError(f"{options.flag(empty[0])} is empty.")
    try:
        return Sources(**settings)
    except ValueError as error:
        raise click.UsageError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error


def _model_and_sources(
    model: str | None, given: dict[str, Any]
) -> tuple[str, Sources, tuple[str, ...]]:
    """What is typed is never ignored. What the environment sets gives way to it."""
    origin = click.get_current_context().get_parameter_source
    typed = [name for name in given if origin(name) is ParameterSource.COMMANDLINE]
    if model is None:
        model = DEFAULT_WITH_SOURCES if given.keys() - _TUNING else DEFAULT_MODEL
    external = load_model(model).manifest.recipe.external
    if not external and set(typed) - _TUNING and origin("model") is ParameterSource.ENVIRONMENT:
        model = DEFAULT_WITH_SOURCES
        external = load_model(model).manifest.recipe.external
    if not external and not typed:
        unused = tuple(options.variable(name) for name in given if name not in _TUNING)
        return model, Sources(), unused
    if not external or not _sources_of(given).suit(external):
        named = " and ".join(map(options.flag, typed or given))
        raise click.UsageError(
            f"The model {model} cannot use {named}. "
            f"Leave that out, or use --model {DEFAULT_WITH_SOURCES}."
        )
    return model, _sources_of(given), ()
