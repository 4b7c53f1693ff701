import json
import logging
from contextlib import contextmanager
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from safetensors.numpy import load
from support import (
    PROTEIN_G,
    UBIQUITIN,
    environment,
    run,
    table,
    write_motif_chains,
    write_toy_encoder,
)

from mufold_betaturn import InputError
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.features.one_hot import one_hot
from mufold_betaturn.networks.heads import IS_TURN, SS8, TURN_TYPE
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Architecture, Recipe, Schedule, StandIns
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.training.batches import examples_of, pack, random_peptide, targets_of
from mufold_betaturn.training.chains import Chain, DataSet, read_chains
from mufold_betaturn.training.embedding_cache import EmbeddingCache
from mufold_betaturn.training.fitting import TrainingData
from mufold_betaturn.training.profiles import read_profiles
from mufold_betaturn.training.recipes import adapting, read_recipe
from mufold_betaturn.training.stand_ins import fit_stand_ins
from mufold_betaturn.training.teacher import teach
from mufold_betaturn.training.trainer import train


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A small model that the command trained on chains whose turns follow a rule."""
    root = tmp_path_factory.mktemp("training")
    schedule = Schedule(3, learning_rate=0.02, weight_decay=0.01, batch_windows=1, balanced=False)
    architecture = Architecture({"one-hot": 16, "esm2": 4}, 4, 16, 0.02, modules_per_block=1)
    recipe = Recipe(architecture, schedule, schedule, write_toy_encoder(root / "encoder"))
    recipe = replace(recipe, members=2, muon=True)
    (root / "recipe.json").write_bytes(msgspec.json.encode(recipe))
    sets = [
        write_motif_chains(root / f"{n}.jsonl", count, n) for n, count in enumerate([300, 40, 40])
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUFOLD_BETATURN_HOME", str(root / "home"))
        load_encoder(recipe.encoder, root / "encoder")
        command = ("train", sets[0], "--valid", sets[1], "-o", root / "mine")
        settings = ("--recipe", root / "recipe.json", "--type-epochs", 2, "--balance", "nine-class")
        result = run(*command, *settings, "--seed", 7, env=environment())
        yield SimpleNamespace(
            folder=root / "mine", sets=sets, recipe=recipe, command=command, messages=result.stderr
        )


def test_the_network_learns_the_rule(trained):
    result = run("evaluate", trained.sets[2], "--model", trained.folder, "--format", "json")
    figures = json.loads(result.stdout)
    assert min(figures["residue_mcc"], figures["turn_mcc"], figures["type_accuracy"]) > 0.9
    assert figures["turn_calibration_error"] < 0.02
    result = run("predict", "-s", "MKLAPGKLVSNGTAW", "--level", "turn", "--model", trained.folder)
    turns = [(row["sequence"], row["type"]) for row in table(result.stdout)]
    assert turns == [("APGK", "II"), ("SNGT", "Ip")]


def test_the_manifest_records_the_options_and_only_our_messages_appear(trained):
    nine_class = replace(trained.recipe.nine_class, epochs=2, balanced=True)
    manifest = load_model(trained.folder).manifest
    assert manifest.recipe == replace(trained.recipe, nine_class=nine_class, seed=7)
    assert manifest.data["train"].chains == 300
    beginnings = [line.split()[0] for line in trained.messages.splitlines()]
    assert beginnings == (["Member"] + ["two-class,"] * 3 + ["nine-class,"] * 2) * 2 + ["Done."]
    assert not trained.folder.with_name("mine.checkpoints").exists()


def test_a_model_is_never_overwritten(trained):
    assert "already exists" in run(*trained.command, status=1).stderr


def test_an_interrupted_run_resumes_to_the_very_same_weights(trained, tmp_path, caplog):
    @contextmanager
    def interrupt(description, total):
        if description.startswith("two-class, epoch 3"):
            raise KeyboardInterrupt
        yield lambda amount: None

    caplog.set_level(logging.INFO, "mufold_betaturn")
    whole = load_model(trained.folder).manifest
    arguments = (*map(DataSet.read, trained.sets[:2]), tmp_path / "mine", whole.recipe)
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, progress=interrupt)
    assert not (tmp_path / "mine").exists()
    assert train(*arguments).manifest == whole
    assert "Resuming the two-class network after epoch 2" in caplog.text


def test_cached_embeddings_are_those_of_prediction(trained):
    encoder, sequence = trained.recipe.encoder, read_chains(trained.sets[0])[0].sequence
    fresh = Embedder(encoder, Network(load_encoder(encoder)))(sequence)
    np.testing.assert_array_equal(EmbeddingCache(encoder)(sequence), fresh.astype(np.float16))


def test_a_teachers_answers_join_the_labels_that_are_known(lite):
    turns = "0" * 40 + "-" * 16
    chains = [Chain("u", UBIQUITIN, "-" * 76, ss8="T" * 76), Chain("g", PROTEIN_G, turns)]
    examples = examples_of(chains)
    teach(lite.model, TrainingData(examples, examples_of(chains[1:])), 2, no_progress)
    targets = targets_of(pack(examples), 1, {IS_TURN: np.float32(1)})[IS_TURN.name]
    p_turn = 0.75 * lite.predict(PROTEIN_G).windows.p_turn[:40].mean()
    np.testing.assert_allclose(targets.sum(axis=(0, 1, 2)), [1 - p_turn, p_turn], rtol=2e-3)
    ubiquitin, protein_g = (example.truth(SS8)[:, 0] for example in examples)
    np.testing.assert_allclose(ubiquitin.sum(axis=1), 1, rtol=1e-5)
    helix, strand = ubiquitin[24:32, 0].mean(), ubiquitin[2:6, 0].mean()
    assert helix > strand + 0.2
    assert not protein_g.any()


def test_the_members_of_an_ensemble_start_apart(trained):
    stored = load(load_model(trained.folder).read("two-class.safetensors"))
    one, other = (stored[f"{member}transition/kernel"].ravel() for member in ("", "member2/"))
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.2


def test_training_by_default_learns_from_the_users_labels_alone():
    standard = read_recipe("standard")
    assert standard.teacher == "large"
    assert read_recipe(None) == replace(standard, teacher=None)
    assert adapting("standard").teacher is None


@given(st.integers(4, 76), st.integers(0, 99))
def test_a_peptide_keeps_the_labels_of_its_own_windows(length, seed):
    def labelled(sequence):
        turn = "".join(str(ord(letter) % 10) for letter in sequence)
        return examples_of([Chain("u", sequence, turn)])[0]

    peptide = random_peptide(labelled(UBIQUITIN[:length]), np.random.default_rng(seed))
    assert min(length, 6) <= len(peptide.sequence) <= 30
    for head in (IS_TURN, TURN_TYPE):
        np.testing.assert_array_equal(peptide.labels[head], labelled(peptide.sequence).labels[head])


def test_the_papers_recipe_trains_with_its_stand_ins(trained, tmp_path):
    small = trained.recipe.architecture
    four = replace(small, feature_filters={"physchem": 8, "profile": 8, "frag1d": 8, "ss8": 8})
    stand_ins = StandIns(small, replace(trained.recipe.two_class, epochs=2), folds=2)
    recipe = replace(trained.recipe, architecture=four, stand_ins=stand_ins, members=1, muon=False)
    (tmp_path / "recipe.json").write_bytes(msgspec.json.encode(recipe))
    command = (*trained.command[:-1], tmp_path / "mine", "--recipe", tmp_path / "recipe.json")
    assert "--profiles" in run(*command, status=1).stderr
    chains = read_chains(trained.sets[0])[::3]
    np.savez(tmp_path / "p.npz", **{c.id: one_hot(c.sequence)[:, :20] * 255 for c in chains})
    run(*command, "--profiles", tmp_path / "p.npz")
    result = run("evaluate", trained.sets[2], "--model", tmp_path / "mine", "--format", "json")
    assert json.loads(result.stdout)["turn_mcc"] > 0.9

    options = ("--from", tmp_path / "mine", "--epochs", 1, "--type-epochs", 1)
    run("train", trained.sets[2], "--valid", trained.sets[1], *options, "-o", tmp_path / "adapted")
    before, after = (load_model(tmp_path / name).manifest.files for name in ("mine", "adapted"))
    assert after["stand-in-2.tflite"] == before["stand-in-2.tflite"]
    assert after.keys() == before.keys()


def test_a_training_chains_stand_ins_come_from_a_network_that_never_saw_it(monkeypatch):
    class Memoriser:
        """Says helix for the examples that it was last fitted on, and strand for all others."""

        network = SimpleNamespace(get_weights=list, set_weights=list)

        def standardise(self, data):
            self.seen = None

        def fit(self, task, schedule, data, checkpoint):
            self.seen = data.train

        def logits(self, task, examples):
            states = [np.eye(20)[[0 if e in self.seen else 3] * 4] * 30 for e in examples]
            return [{head: rows[:, : head.width] for head in task.exported} for rows in states]

    monkeypatch.setattr("mufold_betaturn.training.stand_ins.export", lambda *_: None)
    folds = [examples_of([Chain("c", "MKLP", "0---")] * 2) for _ in range(3)]
    settings = SimpleNamespace(names="abc", schedule=None)
    data = fit_stand_ins(Memoriser(), settings, folds, [], str, None)
    assert [example.supplied["ss8"][0].argmax() for example in data.train] == [3] * 6


@pytest.mark.parametrize(
    ("profile", "cause"), [(np.ones((3, 20)), "shape"), (-np.ones((4, 20)), "log-odds")]
)
def test_a_bad_profile_is_explained(tmp_path, profile, cause):
    np.savez(tmp_path / "p.npz", c=profile)
    with pytest.raises(InputError, match=cause):
        read_profiles([tmp_path / "p.npz"], [Chain("c", "MKLP", "0---")])
