"""Reads the sequence profiles that teach a model its profile feature."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from mufold_betaturn.errors import InputError
from mufold_betaturn.features.profile import EMISSIONS
from mufold_betaturn.networks.heads import Floats
from mufold_betaturn.training.chains import Chain


def read_profiles(files: Iterable[Path], chains: Iterable[Chain]) -> dict[str, Floats]:
    """The residue frequencies of those chains that have them, by id. A row of zeros is unknown."""
    lengths = [(chain.id, len(chain.sequence)) for chain in chains]
    profiles = {}
    for file in files:
        try:
            with np.load(file) as archive:
                names = set(archive)
                for name, length in (pair for pair in lengths if pair[0] in names):
                    profiles[name] = _frequencies(archive[name].astype(np.float32), name, length)
        except (ValueError, TypeError, EOFError, BadZipFile) as error:
            raise InputError(
                f"Cannot use {file} as an .npz with a profile for each id: {error}"
            ) from error
    return profiles


def _frequencies(values: Floats, name: str, length: int) -> Floats:
    if values.shape != (length, EMISSIONS):
        raise ValueError(f"{name!r} has the shape {values.shape}, not {(length, EMISSIONS)}.")
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"{name!r} holds values that are no frequencies, such as log-odds.")
    return np.asarray(values / np.maximum(values.sum(axis=1, keepdims=True), 1e-9))
