"""A model folder in the making, which appears under its name only once it is whole."""

from __future__ import annotations

import hashlib
import shutil
from pathlib import Path

import msgspec

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.runtime.manifest import Manifest
from mufold_betaturn.runtime.model import MANIFEST


class Workshop:
    """The folder beside the model's, with the checkpoints and the model as far as it has got."""

    def __init__(self, folder: Path, history: list[object]) -> None:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise BetaTurnError(
                f"{folder} already exists. Choose another folder, or remove that one."
            )
        self._folder, self._history = folder, history
        self._work = folder.with_name(f"{folder.name}.checkpoints")
        self.draft = self._work / "model"

    def open(self) -> None:
        shutil.rmtree(self.draft, ignore_errors=True)
        self.draft.mkdir(parents=True)

    def checkpoint(self, name: str, *settings: object) -> Path:
        """Named by all that leads up to it, so that only the same run can resume from it."""
        self._history += settings
        return self._work / f"{name}-{sha256(msgspec.json.encode(self._history))[:16]}.npz"

    def checksums(self) -> dict[str, str]:
        return {path.name: sha256(path.read_bytes()) for path in sorted(self.draft.iterdir())}

    def finish(self, manifest: Manifest) -> None:
        text = msgspec.json.format(msgspec.json.encode(manifest))
        (self.draft / MANIFEST).write_bytes(text + b"\n")
        if self._folder.exists():
            self._folder.rmdir()
        self.draft.rename(self._folder)
        shutil.rmtree(self._work)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
