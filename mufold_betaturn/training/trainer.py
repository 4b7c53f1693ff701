"""From labelled chains to a model folder: fit, calibrate, pick thresholds, export."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from msgspec import UNSET

from mufold_betaturn.errors import BetaTurnError
from mufold_betaturn.features import Features
from mufold_betaturn.networks.heads import STAND_IN_HEADS, Floats, Head
from mufold_betaturn.progress import Progress, no_progress
from mufold_betaturn.runtime.manifest import FORMAT_VERSION, Manifest, Recipe
from mufold_betaturn.runtime.model import Model, load_model
from mufold_betaturn.runtime.scorer import Scorer
from mufold_betaturn.runtime.workers import Workers, usable_cpus
from mufold_betaturn.training import calibration, stand_ins
from mufold_betaturn.training.batches import Example, all_labels, examples_of
from mufold_betaturn.training.chains import DataSet, folds_of
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.export import export, restore
from mufold_betaturn.training.fitting import Fitter, TrainingData
from mufold_betaturn.training.targets import NINE_CLASS, TWO_CLASS
from mufold_betaturn.training.workshop import Workshop, sha256

_TEACHER_SHARE = 0.75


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
        teach(teacher, data.train, run.threads, progress)
    logits = run.fit_deepdin(data)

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


def teach(teacher: Model, examples: list[Example], threads: int, progress: Progress) -> None:
    """Adds a better model's probabilities, which are less noisy than one structure's labels."""
    cache = filled_cache(teacher.manifest.recipe.encoder, examples, threads, progress)
    scorers = Workers(lambda _: Scorer(teacher, cache).answers, [1] * threads)
    with progress(f"Asking {teacher.name}", len(examples)) as advance:
        for example, [answers] in zip(
            examples, scorers.map([example] for example in examples), strict=True
        ):
            for head, p in answers.items():
                example.soft[head] = _TEACHER_SHARE * p + (1 - _TEACHER_SHARE) * example.truth(head)
            advance(1)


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
        fitter = Fitter(recipe.architecture, features, TWO_CLASS.heads, recipe.seed, self.progress)
        if not self.start:
            fitter.standardise(data)
        logits: dict[Head, Floats] = {}
        # A new nine-class network starts from the weights that the two-class network ends with.
        for task, schedule in ((TWO_CLASS, recipe.two_class), (NINE_CLASS, recipe.nine_class)):
            checkpoint = self.workshop.checkpoint(task.name, recipe.architecture, schedule)
            if self.start:
                restore(fitter.network, self.start, task.name)
            fitter.fit(task, schedule, data, checkpoint, is_trained=self.start is not None)
            export(fitter.network, task, self.workshop.draft)
            logits |= fitter.all_logits(task, data.valid)
        return logits


def _start_of(recipe: Recipe) -> Model | None:
    if recipe.start is UNSET:
        return None
    start = load_model(recipe.start)
    own, theirs = (
        (r.architecture, r.encoder, r.stand_ins) for r in (recipe, start.manifest.recipe)
    )
    if own != theirs:
        raise BetaTurnError(f"The recipe's networks differ from those of its start, {start.name}.")
    return start


def _digest(profiles: Mapping[str, Floats]) -> dict[str, str]:
    return {name: sha256(rows.tobytes()) for name, rows in profiles.items()}
