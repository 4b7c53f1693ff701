"""Trains one model for each fold of a set's families, and scores it on the fold it never saw."""

from __future__ import annotations

import json
import logging
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mufold_betaturn.errors import BetaTurnError, InputError
from mufold_betaturn.files import replacing
from mufold_betaturn.networks.heads import Floats
from mufold_betaturn.predictor import Predictor
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import Recipe
from mufold_betaturn.runtime.model import MANIFEST, load_model
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.sequences import Protein
from mufold_betaturn.training.batches import examples_of
from mufold_betaturn.training.chains import DataSet, folds_of
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.evaluation import Evaluation
from mufold_betaturn.training.families import split_by_family
from mufold_betaturn.training.trainer import train

SUMMARY = "cross-validation.json"
_VALID_SHARE = 0.1

log = logging.getLogger(__name__)


def cross_validate(
    data: DataSet,
    valid: DataSet | None,
    count: int,
    folder: Path,
    recipe: Recipe,
    *,
    profiles: Mapping[str, Floats] = {},
    threads: int | None = None,
    progress: Progress = no_progress,
) -> dict[str, Any]:
    """Without `valid`, each model sets a tenth of its own training families aside for that."""
    if any(chain.family is None for chain in data.chains):
        raise InputError(
            f"Not every chain of {data.name} has a `family`, so homologues would leak between "
            "folds. Make the set with `dataset`, with MMseqs2 installed."
        )
    if folder.exists() and any(not path.name.startswith("fold-") for path in folder.iterdir()):
        raise BetaTurnError(f"{folder} already exists. Choose another folder, or remove that one.")
    if recipe.teacher:
        log.warning(
            "The figures will be too good if the recipe's teacher, %s, was trained on relatives "
            "of these chains.",
            recipe.teacher,
        )
    placed = list(zip(data.chains, folds_of(data.chains, count), strict=True))
    figures = []
    for fold in range(count):
        log.info("Fold %d of %d", fold + 1, count)
        held_out = [chain for chain, at in placed if at == fold]
        rest = DataSet(data.name, [chain for chain, at in placed if at != fold])
        sets = (rest, valid) if valid else _set_aside(rest, recipe.seed)
        target = folder / f"fold-{fold + 1}"
        if not _is_trained(target, sets, recipe):
            train(*sets, target, recipe, profiles=profiles, threads=threads, progress=progress)
        cache = filled_cache(recipe.encoder, examples_of(held_out), usable_cpus(threads), progress)
        predictor = Predictor(target, threads=threads, embeddings=cache)
        predictions = predictor.predict_many(Protein(c.id, c.sequence) for c in held_out)
        figures.append(Evaluation(zip(held_out, predictions, strict=True)).figures())
    summary = {"summary": _summarised(figures), "folds": figures}
    with replacing(folder / SUMMARY) as draft:
        draft.write_text(json.dumps(summary, indent=2) + "\n")
    return summary


def _set_aside(data: DataSet, seed: int) -> tuple[DataSet, DataSet]:
    parts = split_by_family([str(chain.family) for chain in data.chains], [_VALID_SHARE], seed)
    placed = list(zip(data.chains, parts, strict=True))
    kept, aside = ([chain for chain, at in placed if at == part] for part in (0, 1))
    return DataSet(data.name, kept), DataSet(data.name, aside)


def _is_trained(folder: Path, sets: tuple[DataSet, DataSet], recipe: Recipe) -> bool:
    """By this very run, before it was interrupted."""
    if not (folder / MANIFEST).exists():
        return False
    manifest = load_model(folder).manifest
    return manifest.recipe == recipe and [*manifest.data.values()] == [s.summary() for s in sets]


def _summarised(figures: list[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """Each MCC's mean and standard deviation. A fold without a type says nothing about it."""
    values = {level: [fold[f"{level}_mcc"] for fold in figures] for level in ("residue", "turn")}
    for name in figures[0]["type_mcc"]:
        values[name] = [
            fold["type_mcc_paper"][name] for fold in figures if fold["type_count"][name]
        ]
    return {
        name: {"mean": statistics.mean(mcc), "sd": statistics.stdev(mcc), "folds": len(mcc)}
        for name, mcc in values.items()
        if len(mcc) > 1
    }
