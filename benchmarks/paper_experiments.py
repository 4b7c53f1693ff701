"""Two of the paper's experiments, redone with the paper model's recipe on 2,000 chains.

    python benchmarks/paper_experiments.py train.jsonl.gz valid.jsonl.gz test.jsonl.gz \
        --profiles a.npz b.npz

1. One nine-class network against nine one-type networks, on the validation set.
2. Type I from each feature alone, without each, and from all four, on the test set.

The chains are those that have a real profile, and `train` must be the bundled model's own
training set, so that each chain gets its stand-ins from the network that never saw it.
"""

import argparse
import random
import tempfile
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from mufold_betaturn import TYPES
from mufold_betaturn.features import Features, frag1d
from mufold_betaturn.features.stand_ins import stand_ins
from mufold_betaturn.networks.deepdin import reading_name
from mufold_betaturn.networks.heads import (
    FREQUENCIES,
    IN_TURN,
    IS_TURN,
    RESIDUE_TYPES,
    TURN_TYPE,
    calibrated,
)
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.runtime.scorer import Scorer
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.training import calibration, metrics
from mufold_betaturn.training.batches import all_labels, examples_of
from mufold_betaturn.training.chains import folds_of, read_chains
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.fitting import Fitter, TrainingData
from mufold_betaturn.training.profiles import read_profiles
from mufold_betaturn.training.stand_ins import from_any_source, real_profile
from mufold_betaturn.training.targets import NINE_CLASS, TWO_CLASS, UNKNOWN

CHAINS = 2000


def with_stand_ins(model, chains, profiles, fold=None):
    examples = examples_of(chains, profiles)
    encoder = model.manifest.recipe.encoder
    scorer = Scorer(model, filled_cache(encoder, examples, usable_cpus(), no_progress))
    networks = slice(None) if fold is None else slice(fold, fold + 1)
    return [replace(e, supplied=stand_ins(scorer.stand_in_logits(e)[networks])) for e in examples]


def as_in_the_paper(example):
    """The real profile, and one state for each residue."""
    supplied = {"profile": real_profile(example)}
    for name, parts in (("frag1d", frag1d.PARTS), ("ss8", 1)):
        states = np.hsplit(example.supplied[name], parts)
        decided = [(p == p.max(1, keepdims=True)) & (p > 0) for p in states]
        supplied[name] = np.hstack(decided, dtype=np.float32)
    return replace(example, supplied=supplied)


def of_one_type(examples, column):
    """Relabelled, so that the two-class network learns this type against all else."""

    def relabelled(labels):
        in_type = labels[RESIDUE_TYPES][:, [column]]
        return labels | {
            IN_TURN: np.where(labels[IN_TURN] == 1, in_type, labels[IN_TURN]),
            IS_TURN: np.where(labels[IS_TURN] == 1, labels[TURN_TYPE] == column, labels[IS_TURN]),
        }

    return [replace(example, labels=relabelled(example.labels)) for example in examples]


def type_mcc(p, examples, column):
    """The MCC among the chains that contain the type, and its bootstrap samples."""
    known = all_labels(examples, IS_TURN)[:, 0] != UNKNOWN
    truth = all_labels(examples, TURN_TYPE)[known, 0] == column
    chain = np.repeat(range(len(examples)), [len(e.labels[IS_TURN]) for e in examples])[known]
    called = metrics.held_out_calls(p[known], truth, chain)
    rows = np.isin(chain, chain[truth])
    counted = called[rows], truth[rows]
    return metrics.Counts.of(*counted).mcc, metrics.resampled_mcc(*counted, chain[rows])


class Laboratory:
    def __init__(self, recipe, folder):
        self.recipe = recipe
        features = Features(recipe.architecture, None, None)
        self.fitter = Fitter(recipe.architecture, features, TWO_CLASS.heads, recipe.seed)
        self.network = self.fitter.network
        self.untrained = self.network.get_weights()
        self._checkpoints = (Path(folder, f"{number}.npz") for number in count())

    def fitted(self, task, schedule, data, head, scored):
        """Fits, and returns the head's calibrated probabilities for the `scored` examples."""
        self.fitter.fit(task, schedule, data, next(self._checkpoints))
        logits = self.fitter.all_logits(task, data.valid)[head]
        fit, _ = calibration.fit(head, logits, all_labels(data.valid, head))
        logits = self.fitter.all_logits(task, scored)[head]
        return calibrated({head: logits}, {head.name: fit})[head][:, 0]

    def joint_or_separate(self, train, valid):
        recipe, data = self.recipe, TrainingData(train, valid, from_any_source)
        self.network.set_weights(self.untrained)
        self.fitter.standardise(data)
        p_turn = self.fitted(TWO_CLASS, recipe.two_class, data, IS_TURN, valid)[:, 1:]
        two_class = self.network.get_weights()
        joint = p_turn * self.fitted(NINE_CLASS, recipe.nine_class, data, TURN_TYPE, valid)
        print("| Type | Joint | Its own network | Difference |\n|---|---|---|---|")
        for column, name in enumerate(TYPES):
            self.network.set_weights(two_class)
            own = replace(data, train=of_one_type(train, column), valid=of_one_type(valid, column))
            p = self.fitted(TWO_CLASS, recipe.nine_class, own, IS_TURN, valid)[:, 1]
            (one, ones), (other, others) = (
                type_mcc(p, valid, column) for p in (joint[:, column], p)
            )
            low, high = metrics.interval(others - ones)
            change = f"{other - one:+.3f} ({low:+.3f} to {high:+.3f})"
            print(f"| {name} | {one:.3f} | {other:.3f} | {change} |", flush=True)

    def feature_table(self, train, valid, test):
        train, valid, test = (
            [as_in_the_paper(e) for e in examples if FREQUENCIES in e.soft]
            for examples in (train, valid, test)
        )
        data = TrainingData(of_one_type(train, 0), of_one_type(valid, 0))
        names = set(self.recipe.architecture.feature_filters)
        print("| Features | Type I MCC |\n|---|---|")
        for kept in (*({n} for n in sorted(names)), *(names - {n} for n in sorted(names)), names):
            self.network.set_weights(self.untrained)
            self.fitter.standardise(data)
            for name in names - kept:
                scale = self.network.get_layer(reading_name(name)).scale
                scale.assign(scale * 0)
            p = self.fitted(TWO_CLASS, self.recipe.two_class, data, IS_TURN, test)[:, 1]
            mcc, samples = type_mcc(p, test, 0)
            low, high = metrics.interval(samples)
            print(
                f"| {', '.join(sorted(kept))} | {mcc:.3f} ({low:.3f} to {high:.3f}) |", flush=True
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs=3, metavar="DATA", help="train, valid and test")
    parser.add_argument("--profiles", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()

    model = load_model("paper")
    recipe = model.manifest.recipe
    chains, valid, test = map(read_chains, arguments.sets)
    profiles = read_profiles(arguments.profiles, chains + valid + test)
    placed = zip(chains, folds_of(chains, recipe.stand_ins.folds), strict=True)
    chosen = random.Random(0).sample([pair for pair in placed if pair[0].id in profiles], CHAINS)
    train = []
    for fold in range(recipe.stand_ins.folds):
        train += with_stand_ins(model, [c for c, at in chosen if at == fold], profiles, fold)
    valid = with_stand_ins(model, valid, profiles)
    test = with_stand_ins(model, [chain for chain in test if chain.id in profiles], profiles)
    with tempfile.TemporaryDirectory() as folder:
        laboratory = Laboratory(recipe, folder)
        laboratory.joint_or_separate(train, valid)
        laboratory.feature_table(train, valid, test)


if __name__ == "__main__":
    main()
