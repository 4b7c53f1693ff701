from __future__ import annotations

import platform
from importlib import metadata

import click

from mufold_betaturn import __version__
from mufold_betaturn.files import HOME_VARIABLE, home
from mufold_betaturn.runtime.encoder_store import read_prepared
from mufold_betaturn.runtime.litert import BACKEND
from mufold_betaturn.runtime.model import DEFAULT_MODEL, Model, bundled_models, load_model
from mufold_betaturn.runtime.workers import usable_cpus

_PACKAGES = ("ai-edge-litert", "tensorflow", "keras", "numpy", "biopython")


@click.command()
def info() -> None:
    """Show versions and models: what is ready, and how to get what is not."""
    _section(
        "Versions",
        {
            "mufold-betaturn": __version__,
            "Python": platform.python_version(),
            **{package: _version(package) for package in _PACKAGES},
        },
    )
    _section(
        "Models",
        {
            name + " (default)" * (name == DEFAULT_MODEL): _readiness(load_model(name))
            for name in bundled_models()
        },
    )
    _section(
        "Machine",
        {
            "Device": f"CPU ({platform.machine()}), {usable_cpus()} usable, back end {BACKEND}",
            "Cache folder": f"{home()} ({HOME_VARIABLE} moves it)",
        },
    )


def _section(title: str, lines: dict[str, str]) -> None:
    click.secho(title, bold=True)
    for label, text in lines.items():
        click.echo(f"  {label:<20}{text}")


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return f"not installed: pip install {package}"


def _readiness(model: Model) -> str:
    encoder = model.manifest.recipe.encoder
    if encoder is None:
        return "ready; reads the sequence alone"
    if read_prepared(encoder):
        return f"ready; reads {encoder.repository}"
    return (
        f"needs {encoder.repository} ({encoder.bytes / 1e6:,.0f} MB): "
        f"mufold-betaturn download {model.name}"
    )
