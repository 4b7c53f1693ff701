"""From labelled chains to a model folder: fit, calibrate, pick thresholds, export."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features import features_of
from mufold_betaturn.networks.heads import IN_TURN, IS_TURN, Floats, Head, calibrated, probabilities
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import (
    FORMAT_VERSION,
    Calibration,
    DataSummary,
    Manifest,
    NetworkName,
    Recipe,
    Schedule,
    Thresholds,
)
from mufold_betaturn.runtime.model import MANIFEST, Model, load_model
from mufold_betaturn.runtime.scorer import Scorer
from mufold_betaturn.runtime.workers import Workers, usable_cpus
from mufold_betaturn.text import Source, name_of
from mufold_betaturn.training import calibration
from mufold_betaturn.training.batches import Example, all_labels, examples_of
from mufold_betaturn.training.chains import Chain, read_chains
from mufold_betaturn.training.embedding_cache import EmbeddingCache
from mufold_betaturn.training.export import export
from mufold_betaturn.training.fitting import TrainingData, fit, new_network
from mufold_betaturn.training.targets import UNKNOWN
from mufold_betaturn.turns import covered, reaches


def train(
    train_file: Source,
    valid_file: Source,
    folder: Path,
    recipe: Recipe,
    *,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Model:
    """Writes a new model folder. The same call after an interruption carries on."""
    folder = folder.resolve()
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise BetaTurnError(f"{folder} already exists. Choose another folder, or remove that one.")
    train_chains, valid_chains = read_chains(train_file), read_chains(valid_file)
    summaries = (_summary(train_file, train_chains), _summary(valid_file, valid_chains))
    work = folder.with_name(f"{folder.name}.checkpoints")
    work.mkdir(parents=True, exist_ok=True)

    train_examples, valid_examples = examples_of(train_chains), examples_of(valid_chains)
    del train_chains, valid_chains
    cpus = usable_cpus(threads)
    teacher = load_model(recipe.teacher) if recipe.teacher else None
    cache = _embeddings(recipe, valid_examples + train_examples, cpus, progress)
    if teacher:
        _teach(teacher, train_examples, cpus, progress)
    data = TrainingData(train_examples, valid_examples, features_of(recipe, cache))

    draft = work / "model"
    draft.mkdir(exist_ok=True)
    network = new_network(recipe, data)
    logits: dict[Head, Floats] = {}
    history: list[object] = [[s.sha256 for s in summaries], recipe.architecture, recipe.encoder]
    history += [teacher and teacher.sha256]
    # The nine-class network starts from the weights that the two-class network ends with.
    stages: dict[NetworkName, Schedule] = {
        "two-class": recipe.two_class,
        "nine-class": recipe.nine_class,
    }
    for name, schedule in stages.items():
        # Named by all that leads up to it, so that only the same run can resume from it.
        history += [schedule, recipe.seed]
        checkpoint = work / f"{name}-{_sha256(msgspec.json.encode(history))[:16]}.npz"
        logits |= fit(network, name, schedule, data, recipe.seed, checkpoint, progress)
        export(network, name, draft)

    fits = {
        head.name: calibration.fit(head, values, all_labels(data.valid, head))[0]
        for head, values in logits.items()
    }
    (draft / MANIFEST).unlink(missing_ok=True)
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name=folder.name,
        recipe=recipe,
        thresholds=_thresholds(logits, fits, data.valid),
        calibration=fits,
        data={"train": summaries[0], "valid": summaries[1]},
        files={path.name: _sha256(path.read_bytes()) for path in sorted(draft.iterdir())},
    )
    (draft / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    if folder.exists():
        folder.rmdir()
    draft.rename(folder)
    shutil.rmtree(work)
    return load_model(folder)


def _embeddings(
    recipe: Recipe, examples: list[Example], threads: int, progress: Progress
) -> EmbeddingCache | None:
    if recipe.encoder is None:
        return None
    cache = EmbeddingCache(recipe.encoder)
    cache.fill((example.sequence for example in examples), threads, progress)
    return cache


def _teach(teacher: Model, examples: list[Example], threads: int, progress: Progress) -> None:
    """Adds a better model's probabilities, which are less noisy than one structure's labels."""
    cache = _embeddings(teacher.manifest.recipe, examples, threads, progress)
    scorers = Workers(lambda _: Scorer(teacher, cache).answers, [1] * threads)
    with progress(f"Asking {teacher.name}", len(examples)) as advance:
        all_answers = scorers.map(example.sequence for example in examples)
        for example, answers in zip(examples, all_answers, strict=True):
            example.taught.update(answers)
            advance(1)


def _thresholds(
    logits: Mapping[Head, Floats], fits: Mapping[str, Calibration], valid: list[Example]
) -> Thresholds:
    p_residue, p_window = (rows[:, 0] for rows in probabilities(calibrated(logits, fits)))
    in_turn, is_turn = all_labels(valid, IN_TURN)[:, 0], all_labels(valid, IS_TURN)[:, 0]
    known = is_turn != UNKNOWN
    turn = calibration.best_threshold(p_window[known], is_turn[known] == 1)

    ends = np.cumsum([len(example.labels[IS_TURN]) for example in valid])
    calls = np.split(reaches(p_window, turn), ends[:-1])
    inside = np.concatenate(
        [covered(c, len(e.sequence)) for c, e in zip(calls, valid, strict=True)]
    )
    known = in_turn != UNKNOWN
    residue = calibration.best_threshold(p_residue[known], in_turn[known] == 1, inside[known])
    return Thresholds(residue=residue, turn=turn)


def _summary(source: Source, chains: list[Chain]) -> DataSummary:
    return DataSummary(
        file=Path(name_of(source)).name,
        sha256=_sha256(msgspec.json.encode(chains)),
        chains=len(chains),
        residues=sum(len(chain.sequence) for chain in chains),
    )


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
