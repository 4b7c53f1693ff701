import json

import numpy as np
import pytest
from support import EXAMPLE, PROTEIN_G, UBIQUITIN, environment, random_protein, run

from mufold_betaturn import Predictor, SequenceError
from mufold_betaturn.runtime import devices
from mufold_betaturn.runtime.devices import Hardware
from mufold_betaturn.runtime.model import bundled_models, load_model

SEQUENCES = [UBIQUITIN, "MK", PROTEIN_G, "GEWTYDDATKTFTVTE", "SWTWENGKWTWK", "GPGR*MKLPDG"]


@pytest.fixture(scope="module")
def batched():
    return Predictor("lite", backend="tensorflow", device="cpu")


def assert_like_litert(predictor):
    reference = Predictor(predictor.model.folder, backend="litert")
    ours, theirs = (list(one.predict_many(SEQUENCES)) for one in (predictor, reference))
    for level in ("residues", "windows"):
        for field in ("p_turn", "p_types"):
            a, b = (
                np.concatenate([getattr(getattr(p, level), field) for p in found])
                for found in (ours, theirs)
            )
            assert np.abs(a - b).mean() <= 0.01
            assert np.abs(a - b).max() <= 0.2


@pytest.mark.parametrize("model", bundled_models())
def test_tensorflow_agrees_with_litert(ready, model):
    assert_like_litert(Predictor(ready(model).folder, backend="tensorflow", device="cpu"))


def test_the_gpu_agrees_with_litert(standard):
    if not devices.has_gpu_driver():
        pytest.skip("there is no GPU")
    assert_like_litert(Predictor(device="gpu"))


def test_threads_and_neighbours_change_nothing(standard, tmp_path):
    sequences = [random_protein(length, length) for length in (9, 12, 14, 30, 31, 70, 13, 11)]
    results = []
    for threads, chosen in ((1, sequences), (2, sequences[:1:-1])):
        text = "".join(f">{sequence}\n{sequence}\n" for sequence in chosen)
        options = ("--backend", "tensorflow", "--device", "cpu", "--threads", threads, "--all")
        result = run("predict", "-q", "-", *options, "--format", "json", input=text)
        document = json.loads(result.stdout)
        assert (document["model"]["backend"], result.stderr) == ("tensorflow", "")
        results.append(document["proteins"])
    assert results[0][:1:-1] == results[1]


def test_order_and_long_proteins_survive_batching(batched, lite):
    sequences = [random_protein(length, length) for length in (1500, 5, 700, 20, 6, 64) * 5]
    pairs = zip(batched.predict_many(sequences), lite.predict_many(sequences), strict=True)
    for ours, theirs in pairs:
        np.testing.assert_allclose(ours.windows.p_types, theirs.windows.p_types, atol=1e-4)
    predictions = batched.predict_many([PROTEIN_G, "MK?"])
    assert next(predictions).sequence == PROTEIN_G
    with pytest.raises(SequenceError):
        next(predictions)


def test_a_batch_that_does_not_fit_is_split(lite):
    import tensorflow as tf

    from mufold_betaturn.errors import ModelError
    from mufold_betaturn.runtime.batching import BatchedNetwork

    network = BatchedNetwork(lite.model.read("two-class.tflite"), "cpu")
    generator, whole, room = np.random.default_rng(0), network._function, 2
    widths = {"physchem": 7, "one-hot": 21}
    items = [
        {
            name: generator.random((1, 1, length, width), np.float32)
            for name, width in widths.items()
        }
        for length in range(5, 12)
    ]
    expected = network.many(items)

    def cramped(inputs, mask):
        if len(mask) > room:
            raise tf.errors.ResourceExhaustedError(None, None, "out of memory")
        return whole(inputs, mask)

    network._function = cramped
    for found, wanted in zip(network.many(items), expected, strict=True):
        np.testing.assert_allclose(found[0], wanted[0], atol=1e-4)
    room = 0
    with pytest.raises(ModelError, match="no memory"):
        network.many(items)


@pytest.mark.parametrize(
    ("model", "residues", "driver", "usable", "chosen", "starts"),
    [
        ("standard", 10**7, True, True, Hardware("tensorflow", "gpu"), 1),
        ("standard", 10**7, True, False, Hardware("litert", "cpu"), 1),
        ("standard", 10**7, False, False, Hardware("litert", "cpu"), 0),
        ("standard", 10**4, True, True, Hardware("litert", "cpu"), 0),
        ("lite", 10**9, True, True, Hardware("litert", "cpu"), 0),
    ],
)
def test_auto_takes_a_gpu_only_for_a_large_job(
    monkeypatch, model, residues, driver, usable, chosen, starts
):
    started = []
    monkeypatch.setattr(devices, "has_gpu_driver", lambda: driver)
    monkeypatch.setattr(devices, "start_tensorflow", lambda threads: started.append(1) or usable)
    encoder = load_model(model).manifest.recipe.encoder
    assert (devices.choose("auto", "auto", 4, encoder, residues), len(started)) == (chosen, starts)


def test_asking_for_a_gpu_that_is_not_there_is_an_error():
    command = ("predict", EXAMPLE, "--model", "lite", "--device", "gpu")
    result = run(*command, status=1, env=environment(CUDA_VISIBLE_DEVICES=""))
    assert result.stderr == "Error: There is no NVIDIA GPU to use. Or use --device cpu.\n"
    assert "CPU only" in run(*command, "--backend", "litert", status=2).stderr
