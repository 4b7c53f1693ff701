"""Embeds each training sequence once, and keeps it on disk as float16."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.features import Piece
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.files import home, replacing
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.encoder_store import encoder_key, load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Encoder
from mufold_betaturn.runtime.workers import Workers, share_threads

FORMAT_VERSION = 1


class EmbeddingCache:
    """A file for each sequence and layer, so that runs resume and share what they have."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        root = home() / "features" / f"v{FORMAT_VERSION}" / encoder_key(encoder)
        self._folders = [root / f"layer{layer}" for layer in encoder.layers]

    def __call__(self, sequence: str) -> NDArray[np.float16]:
        return np.hstack([np.load(path) for path in self._paths(sequence)])

    def fill(self, sequences: Iterable[str], threads: int, progress: Progress) -> None:
        missing = [s for s in dict.fromkeys(sequences) if not self._holds(s)]
        if not missing:
            return
        for folder in self._folders:
            folder.mkdir(parents=True, exist_ok=True)
        graph = load_encoder(self._encoder, progress=progress)
        workers: Workers[str, NDArray[np.float32]] = Workers(
            lambda share: Embedder(self._encoder, Network(graph, share)),
            share_threads(threads, encoder=True),
        )
        with progress("Embedding", sum(map(len, missing))) as advance:
            for sequence, embedding in zip(missing, workers.map(missing), strict=True):
                layers = np.hsplit(embedding.astype(np.float16), len(self._folders))
                for path, layer in zip(self._paths(sequence), layers, strict=True):
                    with replacing(path) as draft, draft.open("wb") as file:
                        np.save(file, layer)
                advance(len(sequence))

    def _holds(self, sequence: str) -> bool:
        size = len(sequence) * self._encoder.width * np.dtype(np.float16).itemsize
        return all(path.is_file() and path.stat().st_size > size for path in self._paths(sequence))

    def _paths(self, sequence: str) -> list[Path]:
        name = hashlib.sha256(sequence.encode()).hexdigest()
        return [folder / f"{name}.npy" for folder in self._folders]


def filled_cache(
    encoder: Encoder | None, pieces: Iterable[Piece], threads: int, progress: Progress
) -> EmbeddingCache | None:
    if encoder is None:
        return None
    cache = EmbeddingCache(encoder)
    cache.fill((piece.sequence for piece in pieces), threads, progress)
    return cache
