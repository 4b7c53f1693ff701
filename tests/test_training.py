import json
import logging
from contextlib import contextmanager
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from support import (
    PROTEIN_G,
    UBIQUITIN,
    environment,
    run,
    table,
    write_motif_chains,
    write_toy_encoder,
)

from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.networks.deepdin import columns
from mufold_betaturn.networks.heads import IS_TURN
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.manifest import Architecture, Recipe, Schedule
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.training.batches import assemble, examples_of, pack
from mufold_betaturn.training.chains import Chain, read_chains
from mufold_betaturn.training.embedding_cache import EmbeddingCache
from mufold_betaturn.training.fitting import _Trainer
from mufold_betaturn.training.targets import HEADS
from mufold_betaturn.training.trainer import _teach, train


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A small model that the command trained on chains whose turns follow a rule."""
    root = tmp_path_factory.mktemp("training")
    schedule = Schedule(3, learning_rate=0.02, weight_decay=0.01, batch_windows=1, balanced=False)
    architecture = Architecture({"one-hot": 16, "esm2": 4}, 4, 16, 0.02, modules_per_block=1)
    recipe = Recipe(architecture, schedule, schedule, write_toy_encoder(root / "encoder"))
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
    assert beginnings == ["two-class,"] * 3 + ["nine-class,"] * 2 + ["Done."]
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
    arguments = (*trained.sets[:2], tmp_path / "mine", whole.recipe)
    with pytest.raises(KeyboardInterrupt):
        train(*arguments, progress=interrupt)
    assert not (tmp_path / "mine").exists()
    assert train(*arguments).manifest == whole
    assert "Resuming the two-class network after epoch 2" in caplog.text


def test_cached_embeddings_are_those_of_prediction(trained):
    encoder, sequence = trained.recipe.encoder, read_chains(trained.sets[0])[0].sequence
    fresh = Embedder(encoder, load_encoder(encoder))(sequence)
    np.testing.assert_array_equal(EmbeddingCache(encoder)(sequence), fresh.astype(np.float16))


def test_a_teachers_answers_join_the_labels_that_are_known(lite):
    turns = "0" * 40 + "-" * 16
    examples = examples_of([Chain("u", UBIQUITIN, "-" * 76), Chain("g", PROTEIN_G, turns)])
    _teach(lite.model, examples, 2, no_progress)
    _, labels = assemble(pack(examples), 1, {})
    logits = {
        level: np.zeros((1, rows, sum(h.width for h in HEADS if h.level == level)), np.float32)
        for level, rows in (("residues", 700), ("windows", 697))
    }
    logits["windows"][..., columns(IS_TURN, HEADS)] = np.log([0.9, 0.1])
    trainer = _Trainer(None, {head: np.float32(head == IS_TURN) for head in HEADS})
    target = 0.75 * lite.predict(PROTEIN_G).windows.p_turn[:40].mean()
    expected = -target * np.log(0.1) - (1 - target) * np.log(0.9)
    assert float(trainer.compute_loss(None, labels, logits, None, True)) == pytest.approx(
        expected, 1e-4
    )
