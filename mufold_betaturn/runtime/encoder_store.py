"""Fetches an encoder's checkpoint, and prepares it once into the cache folder."""

from __future__ import annotations

import hashlib
import zlib
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.errors import ModelError
from mufold_betaturn.files import HOME_VARIABLE, home, remove_drafts, replacing
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import Encoder

GRAPH_VERSION = 1
"""Raise this when a change to the encoder's graph changes its inputs or its outputs."""

CHECKPOINT = "model.safetensors"
_CHECKSUM_BYTES = 4


def encoder_key(encoder: Encoder) -> str:
    return f"{encoder.sha256[:16]}-graph{GRAPH_VERSION}"


def prepared_path(encoder: Encoder) -> Path:
    layers = "-".join(map(str, encoder.layers))
    return home() / "encoders" / f"{encoder_key(encoder)}-layers{layers}.tflite"


def read_prepared(encoder: Encoder) -> bytes | None:
    """The prepared graph, unless it is absent or damaged, as by a copy that broke off."""
    path = prepared_path(encoder)
    if not path.is_file():
        return None
    content = path.read_bytes()
    is_whole = content[-_CHECKSUM_BYTES:] == _checksum(memoryview(content)[:-_CHECKSUM_BYTES])
    return content if is_whole else None


def load_encoder(
    encoder: Encoder, source: Path | None = None, progress: Progress = no_progress
) -> bytes:
    """The encoder's int8 graph, prepared first if need be: from `source`, or else the hub."""
    if content := read_prepared(encoder):
        return content
    from filelock import FileLock

    path = prepared_path(encoder)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f"{encoder.sha256}.lock")):
            if content := read_prepared(encoder):  # Another run held the lock and did the work.
                return content
            remove_drafts(path)
            checkpoint = _supplied(encoder, source) if source else _downloaded(encoder, progress)
            with progress("Preparing the encoder", None), replacing(path) as draft:
                convert(encoder, checkpoint, draft)
                with draft.open("r+b") as file:
                    file.write(_checksum(file.read()))
    except OSError as error:
        raise ModelError(
            f"Cannot prepare the encoder in {home()} ({error}). "
            f"Set {HOME_VARIABLE} to a folder that you can write to and that has room."
        ) from error
    return path.read_bytes()


def convert(encoder: Encoder, checkpoint: Path, target: Path, *, int8: bool = True) -> None:
    from safetensors import safe_open

    from mufold_betaturn.networks import esm2
    from mufold_betaturn.runtime.graph import Graph

    def weights(name: str) -> NDArray[np.float32]:
        # Opened anew each time, or every page that was read would stay in memory.
        with safe_open(checkpoint, "numpy") as file:
            if name not in file.keys():  # noqa: SIM118
                raise ModelError(f"{encoder.repository} has no {name}. Check the recipe's layers.")
            return np.asarray(file.get_tensor(name), np.float32)

    graph = Graph(int8=int8)
    graph.save(target, esm2.build(graph, weights, encoder.heads, encoder.layers))


def _supplied(encoder: Encoder, source: Path) -> Path:
    checkpoint = source / CHECKPOINT if source.is_dir() else source
    way_out = f"Get it from {_address(encoder)}"
    if not checkpoint.is_file():
        raise ModelError(f"There is no {checkpoint}. {way_out}")
    if not _matches(encoder, checkpoint):
        raise ModelError(
            f"{checkpoint} is incomplete or is not {encoder.repository}: "
            f"its SHA-256 should be {encoder.sha256}. {way_out}"
        )
    return checkpoint


def _downloaded(encoder: Encoder, progress: Progress) -> Path:
    from mufold_betaturn.runtime import hub

    try:
        checkpoint = hub.fetch(encoder, CHECKPOINT, home() / "downloads", progress)
    except hub.UnreachableError as error:
        raise ModelError(
            f"Cannot download the encoder {encoder.repository} ({error}). "
            f"Try again with a network; or fetch {_address(encoder)} elsewhere and run "
            "`mufold-betaturn download MODEL --from DIR`; or use `--model lite`, "
            "which needs no download."
        ) from error
    if not _matches(encoder, checkpoint):
        checkpoint.resolve().unlink()
        checkpoint.unlink(missing_ok=True)
        raise ModelError(
            f"The download of {encoder.repository} has the wrong SHA-256 and was deleted. "
            "Try again, or use `mufold-betaturn download MODEL --from DIR`."
        )
    return checkpoint


def _address(encoder: Encoder) -> str:
    return f"https://huggingface.co/{encoder.repository}/resolve/{encoder.revision}/{CHECKPOINT}"


def _matches(encoder: Encoder, checkpoint: Path) -> bool:
    with checkpoint.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == encoder.sha256


def _checksum(content: bytes | memoryview) -> bytes:
    # Seeded, so that a file of zeros does not pass.
    return zlib.crc32(content, 1).to_bytes(_CHECKSUM_BYTES)
