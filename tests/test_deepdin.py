import keras
import numpy as np
import pytest
from safetensors.numpy import load
from support import PROTEIN_G, UBIQUITIN, random_protein

from mufold_betaturn.features import Features
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.heads import EXPORTED
from mufold_betaturn.networks.layers import Convolution
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Architecture
from mufold_betaturn.training.batches import examples_of, inputs_of, pack, places
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.targets import TWO_CLASS

HEADS = TWO_CLASS.heads


def load_network(model, name):
    """A model's float weights in Keras, and its features."""
    recipe = model.manifest.recipe
    embed = (
        Embedder(recipe.encoder, Network(load_encoder(recipe.encoder))) if recipe.encoder else None
    )
    features = Features(recipe.architecture, recipe.encoder, embed)
    network = deepdin.build(recipe.architecture, features.widths, HEADS)
    weights = load(model.read(f"{name}.safetensors"))
    for layer in network.layers:
        for variable in layer.weights:
            variable.assign(weights[f"{layer.name}/{variable.name}"])
    return network, features


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("length", [4, 50, 699])
def test_padding_changes_nothing(training, length):
    architecture = Architecture({"physchem": 8, "esm2": 8}, 8, 16, 0.3, embedding_dropout=0.3)
    network = deepdin.build(architecture, {"physchem": 7, "esm2": 5}, HEADS)
    generator = np.random.default_rng(0)
    # The padding is noise, not zeros: only the mask may hide it.
    padded = {
        "physchem": generator.normal(size=(3, 700, 7)).astype(np.float32),
        "esm2": generator.normal(size=(3, 700, 5)).astype(np.float32),
        "mask": np.tile(np.arange(700) < length, (3, 1)).astype(np.float32),
    }
    start = [variable.numpy() for variable in network.variables]  # Dropout's seeds too.

    def outputs_and_statistics(inputs):
        for variable, values in zip(network.variables, start, strict=True):
            variable.assign(values)
        return network(inputs, training=training), network.get_weights()

    long, long_state = outputs_and_statistics(padded)
    short, short_state = outputs_and_statistics({k: v[:, :length] for k, v in padded.items()})
    assert (long["residues"].shape[1], long["windows"].shape[1]) == (700, 697)
    np.testing.assert_allclose(long["residues"][:, :length], short["residues"], atol=1e-3)
    np.testing.assert_allclose(long["windows"][:, : length - 3], short["windows"], atol=1e-3)
    for one, other in zip(long_state, short_state, strict=True):
        np.testing.assert_allclose(one, other, atol=1e-4)


def test_our_convolution_equals_the_layers_of_keras():
    x = np.random.default_rng(0).normal(size=(2, 30, 5)).astype(np.float32)
    ours, mask = Convolution(6, 3, 0.0, "ours"), np.ones((2, 30), np.float32)
    theirs = keras.Sequential(
        [
            keras.Input((None, 5)),
            keras.layers.Conv1D(6, 3, padding="same", use_bias=False),
            keras.layers.BatchNormalization(momentum=0.95),
            keras.layers.ReLU(),
        ]
    )
    ours(x, mask)
    theirs.set_weights(ours.get_weights())
    for training in (True, False):
        expected = theirs(x, training=training)
        np.testing.assert_allclose(ours(x, mask, training=training)[0], expected, atol=1e-5)


@pytest.mark.parametrize("name", EXPORTED)
@pytest.mark.parametrize("model", ["lite", "standard"])
def test_litert_on_one_piece_equals_keras_on_a_shared_padded_window(request, model, name):
    model = request.getfixturevalue(model).model
    network, features = load_network(model, name)
    exported = Network(model.read(f"{name}.tflite"))
    sequences = [UBIQUITIN, random_protein(4), PROTEIN_G]
    windows = pack(examples_of(Chain("id", s, "0" * len(s)) for s in sequences))
    assert len(windows) == 1
    outputs = network(inputs_of(windows, 1, features))
    for row, start, example in places(windows):
        inputs = {name: values[None, None] for name, values in features(example).items()}
        for head, logits in zip(EXPORTED[name], exported(inputs), strict=True):
            rows = slice(start, start + len(example.labels[head]))
            expected = outputs[head.level][row, rows, deepdin.columns(head, HEADS)]
            np.testing.assert_allclose(logits[0, 0], expected, atol=1e-3)
