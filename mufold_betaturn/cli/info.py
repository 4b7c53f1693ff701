from __future__ import annotations

import platform
import shutil
from importlib import metadata, resources
from pathlib import Path

import click

from mufold_betaturn import __version__
from mufold_betaturn.cli import options
from mufold_betaturn.cli.engine import with_sources
from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features.sources import Sources, frag1d, hhsuite
from mufold_betaturn.features.sources.folder import FeatureFolder
from mufold_betaturn.features.sources.supply import programs_of
from mufold_betaturn.files import HOME_VARIABLE, home
from mufold_betaturn.runtime.devices import GPU_EXTRA, has_gpu_driver
from mufold_betaturn.runtime.encoder_store import read_prepared
from mufold_betaturn.runtime.manifest import EXTERNAL
from mufold_betaturn.runtime.model import DEFAULT_MODEL, Model, bundled_models, load_model
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.text import printable

_PACKAGES = ("ai-edge-litert", "tensorflow", "keras", "numpy", "biopython")


@click.command()
@with_sources
def info(sources: Sources) -> None:
    """Show which models and programs are ready.

    For those that are not, it says how to get them.
    """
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
    _section("The paper's programs", _programs(sources))
    _section(
        "Machine",
        {
            "CPU": f"{platform.machine()}, {usable_cpus()} usable",
            "GPU": f"driver found; {GPU_EXTRA}" if has_gpu_driver() else "none",
            "Workflow": str(resources.files("mufold_betaturn.workflow") / "Snakefile"),
            "Cache folder": f"{home()} ({HOME_VARIABLE} moves it)",
        },
    )


def _section(title: str, lines: dict[str, str]) -> None:
    click.secho(title, bold=True)
    for label, text in lines.items():
        click.echo(f"  {label:<20}{printable(text)}")


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return f"not installed: pip install {package}"


def _programs(sources: Sources) -> dict[str, str]:
    def setting(name: str) -> str:
        return f"{options.flag(name)} or {options.variable(name)}"

    hhblits, hhmake = shutil.which("hhblits"), shutil.which("hhmake")
    missing = f"not found. {hhsuite.INSTALL}"
    lines = {
        "hhblits": f"{hhblits}; needs a database: {setting('hhblits_db')}" if hhblits else missing,
        "hhmake": hhmake or missing,
        "frag1d": f"not set: {setting('frag1d')}. {frag1d.INSTALL}",
        "mufold-ss": f"not set: {setting('mufold_ss')}",
    }
    for name, check in programs_of(sources).items():
        try:
            lines[name] = f"ready: {check().description}"
        except BetaTurnError as error:
            lines[name] = f"not ready. {error}"
    if sources.features is not None:
        try:
            found = FeatureFolder(Path(sources.features).expanduser(), EXTERNAL).features
            lines["files"] = f"{sources.features} has: {', '.join(sorted(found))}"
        except BetaTurnError as error:
            lines["files"] = f"not ready. {error}"
    return lines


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
