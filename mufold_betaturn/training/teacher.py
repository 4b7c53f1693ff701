"""Distillation: a better model's probabilities are less noisy than one structure's labels."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from mufold_betaturn.features import Compute, Features, Piece
from mufold_betaturn.features.stand_ins import stand_ins
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.heads import Head, calibrated
from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.model import Model
from mufold_betaturn.runtime.scorer import Logits, Networks, Scorer
from mufold_betaturn.runtime.workers import Workers
from mufold_betaturn.training import calibration
from mufold_betaturn.training.batches import all_labels
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.export import read_members, write_graph
from mufold_betaturn.training.fitting import TrainingData
from mufold_betaturn.training.targets import GEOMETRY, NINE_CLASS, TWO_CLASS

_TEACHER_SHARE = 0.75
_ASKED = (replace(TWO_CLASS, exported=(*TWO_CLASS.exported, *GEOMETRY)), NINE_CLASS)


def teach(teacher: Model, data: TrainingData, threads: int, progress: Progress) -> None:
    """Mixes its probabilities for turns, types and geometry into the training targets."""
    encoder = teacher.manifest.recipe.encoder
    cache = filled_cache(encoder, data.valid + data.train, threads, progress)
    workers = Workers(_askers(teacher, cache), [1] * threads)
    with progress(f"Asking {teacher.name}", len(data.valid) + len(data.train)) as advance:
        of_valid = list(workers.map(data.valid))
        advance(len(data.valid))
        # A model's geometry is not calibrated, and is noise if its chains had no such labels.
        fits = dict(teacher.manifest.calibration)
        for head in GEOMETRY:
            logits = np.concatenate([one[head] for one in of_valid])
            fits[head.name], _ = calibration.fit(head, logits, all_labels(data.valid, head))
        for example, found in zip(data.train, workers.map(data.train), strict=True):
            for head, p in calibrated(found, fits).items():
                example.soft[head] = _TEACHER_SHARE * p + (1 - _TEACHER_SHARE) * example.truth(head)
            advance(1)


def _askers(teacher: Model, embed: Compute | None) -> Callable[[int], Callable[[Piece], Logits]]:
    """The teacher's own graphs lack the geometry, so new ones are made from its weights."""
    recipe = teacher.manifest.recipe
    features = Features(recipe.architecture, recipe.encoder, embed)
    network = deepdin.build(recipe.architecture, features.widths, TWO_CLASS.heads)
    graphs: list[tuple[bytes, Sequence[Head]]] = []
    with TemporaryDirectory() as folder:
        for task in _ASKED:
            path = Path(folder, task.name)
            write_graph(network, task, read_members(network, teacher, task.name), path)
            graphs.append((path.read_bytes(), task.exported))

    def asker(threads: int) -> Callable[[Piece], Logits]:
        networks = Networks(features, [(Network(graph), heads) for graph, heads in graphs])
        scorer = Scorer(teacher, embed) if recipe.external else None

        def ask(piece: Piece) -> Logits:
            supplied = stand_ins(scorer.stand_in_logits(piece)) if scorer else {}
            [[two_class, nine_class]] = networks([Piece(piece.sequence, supplied)])
            return two_class | nine_class

        return ask

    return asker
