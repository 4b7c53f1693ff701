"""From labelled chains to a model folder: fit, calibrate, pick thresholds, export."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from msgspec import UNSET

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features import Features
from mufold_betaturn.networks.heads import STAND_IN_HEADS, Floats, Head
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import FORMAT_VERSION, Manifest, Recipe
from mufold_betaturn.runtime.model import Model, load_model
from mufold_betaturn.runtime.scorer import Scorer
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.training import calibration, stand_ins
from mufold_betaturn.training.batches import all_labels, examples_of
from mufold_betaturn.training.chains import DataSet, folds_of
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.export import Weights, export, read_members, set_weights, weights_of
from mufold_betaturn.training.fitting import Fitter, TrainingData
from mufold_betaturn.training.targets import NINE_CLASS, TWO_CLASS
from mufold_betaturn.training.teacher import teach
from mufold_betaturn.training.workshop import Workshop, sha256

log = logging.getLogger(__name__)


def train(
    train_set: DataSet,
    valid_set: DataSet,
    folder: Path,
    recipe: Recipe,
    *,
    profiles: Mapping[str, Floats] = {},
    threads: int | None = None,
    progress: Progress = no_progress,
) -> Model:
    """Writes a new model folder. The same call after an interruption carries on."""
    folder = folder.resolve()
    summaries = (train_set.summary(), valid_set.summary())
    teacher = load_model(recipe.teacher) if recipe.teacher else None
    history: list[object] = [
        summaries,
        _digest(profiles),
        recipe.encoder,
        teacher and teacher.sha256,
        recipe.seed,
    ]
    start = _start_of(recipe)
    workshop = Workshop(folder, [*history, start and start.sha256])
    run = _Run(recipe, start, workshop, usable_cpus(threads), progress)
    data = run.prepare(train_set, valid_set, profiles)
    if teacher:
        teach(teacher, data, run.threads, progress)
    logits = run.fit_deepdin(replace(data, peptides=recipe.peptides or 0))

    fits = {
        head.name: calibration.fit(head, values, all_labels(data.valid, head))[0]
        for head, values in logits.items()
    }
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        name=folder.name,
        recipe=recipe,
        thresholds=calibration.thresholds(logits, fits, data.valid),
        calibration=fits,
        data={"train": summaries[0], "valid": summaries[1]},
        files=workshop.checksums(),
    )
    workshop.finish(manifest)
    return load_model(folder)


class _Run:
    def __init__(
        self,
        recipe: Recipe,
        start: Model | None,
        workshop: Workshop,
        threads: int,
        progress: Progress,
    ) -> None:
        self.recipe, self.start, self.workshop = recipe, start, workshop
        self.threads, self.progress = threads, progress

    def prepare(
        self, train_set: DataSet, valid_set: DataSet, profiles: Mapping[str, Floats]
    ) -> TrainingData:
        """The examples, with every feature at hand."""
        recipe, settings = self.recipe, self.recipe.stand_ins
        count = 1 if settings is UNSET or self.start else settings.folds
        placed = list(zip(train_set.chains, folds_of(train_set.chains, count), strict=True))
        folds = [examples_of((c for c, at in placed if at == n), profiles) for n in range(count)]
        data = TrainingData(list(chain(*folds)), examples_of(valid_set.chains, profiles))
        if settings is not UNSET and not self.start:
            stand_ins.check_labels(data.train)
        self.workshop.open()
        self.embed = filled_cache(
            recipe.encoder, data.valid + data.train, self.threads, self.progress
        )
        if settings is UNSET:
            return data
        if self.start:
            scorer = Scorer(self.start, self.embed)
            return stand_ins.keep_stand_ins(scorer, self.start, data, self.workshop.draft)
        features = Features(settings.architecture, recipe.encoder, self.embed)
        return stand_ins.fit_stand_ins(
            Fitter(settings.architecture, features, STAND_IN_HEADS, recipe.seed, self.progress),
            settings,
            folds,
            data.valid,
            lambda name: self.workshop.checkpoint(name, settings),
            self.workshop.draft,
        )

    def fit_deepdin(self, data: TrainingData) -> dict[Head, Floats]:
        """Exports both networks, and returns their logits for the validation set."""
        recipe = self.recipe
        features = Features(recipe.architecture, recipe.encoder, self.embed)
        fitter = Fitter(
            recipe.architecture,
            features,
            TWO_CLASS.heads,
            recipe.seed,
            self.progress,
            muon=bool(recipe.muon),
        )
        network, count = fitter.network, recipe.members or 1
        steps = ((TWO_CLASS, recipe.two_class), (NINE_CLASS, recipe.nine_class))
        shared = (recipe.architecture, count, recipe.muon or False, recipe.peptides or 0)
        members: dict[str, list[Weights]] = {task.name: [] for task, _ in steps}
        logits: dict[Head, list[Floats]] = {h: [] for task, _ in steps for h in task.exported}
        for member in range(count):
            if count > 1:
                log.info("Member %d of %d", member + 1, count)
            fitter.restart((recipe.seed * count + member) % 2**32)
            if not self.start:
                fitter.standardise(data)
            # A new nine-class network starts from the weights that the two-class one ends with.
            for task, schedule in steps:
                checkpoint = self.workshop.checkpoint(task.name, shared, schedule)
                if self.start:
                    set_weights(network, read_members(network, self.start, task.name)[member])
                fitter.fit(task, schedule, data, checkpoint, is_trained=self.start is not None)
                members[task.name].append(weights_of(network))
                for head, values in fitter.all_logits(task, data.valid).items():
                    logits[head].append(values)
        for task, _ in steps:
            export(network, task, self.workshop.draft, members[task.name])
        return {head: np.mean(values, axis=0) for head, values in logits.items()}


def _start_of(recipe: Recipe) -> Model | None:
    if recipe.start is UNSET:
        return None
    start = load_model(recipe.start)
    own, theirs = (
        (r.architecture, r.encoder, r.stand_ins, r.members or 1)
        for r in (recipe, start.manifest.recipe)
    )
    if own != theirs:
        raise BetaTurnError(f"The recipe's networks differ from those of its start, {start.name}.")
    return start


def _digest(profiles: Mapping[str, Floats]) -> dict[str, str]:
    return {name: sha256(rows.tobytes()) for name, rows in profiles.items()}
