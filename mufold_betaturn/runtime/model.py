"""Finds and opens model folders."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import msgspec

from mufold_betaturn.errors import ModelError
from mufold_betaturn.runtime.manifest import FORMAT_VERSION, Manifest

DEFAULT_MODEL = "standard"
DEFAULT_WITH_SOURCES = "paper"
MANIFEST = "manifest.json"


class _Versioned(msgspec.Struct):
    format_version: int


@dataclass(frozen=True)
class Model:
    folder: Path
    manifest: Manifest

    @property
    def name(self) -> str:
        return self.manifest.name

    @property
    def sha256(self) -> str:
        """Identifies the whole folder, since the manifest holds the other files' checksums."""
        return hashlib.sha256(msgspec.json.encode(self.manifest)).hexdigest()

    def read(self, name: str) -> bytes:
        """One of the folder's files, checked against the manifest."""
        path = self.folder / name
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != self.manifest.files.get(name):
            raise ModelError(f"{path} is missing or damaged. Copy or install the model again.")
        return content


def bundled_models() -> dict[str, Path]:
    weights = Path(str(resources.files("mufold_betaturn.weights")))
    return {path.parent.name: path.parent for path in sorted(weights.glob(f"*/{MANIFEST}"))}


def load_model(name_or_folder: str | os.PathLike[str]) -> Model:
    """A string is a bundled model's name if there is one; otherwise it is a folder."""
    bundled = bundled_models()
    is_bundled = isinstance(name_or_folder, str) and name_or_folder in bundled
    folder = bundled[str(name_or_folder)] if is_bundled else Path(name_or_folder)
    path = folder / MANIFEST
    if not path.is_file():
        raise ModelError(
            f"There is no model '{name_or_folder}'. Choose one of {', '.join(bundled)}, "
            f"or a folder made by `train`, which holds a {MANIFEST}."
        )
    content = path.read_bytes()
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version != FORMAT_VERSION:
            raise ModelError(
                f"{folder} is a model of format {version}, and this release reads format "
                f"{FORMAT_VERSION}. Upgrade mufold-betaturn."
            )
        return Model(folder, msgspec.json.decode(content, type=Manifest))
    except msgspec.DecodeError as error:
        raise ModelError(f"{path} is damaged ({error}). Copy or train the model again.") from error
