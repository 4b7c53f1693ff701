from dataclasses import replace

import keras
import numpy as np
import pytest
from support import PROTEIN_G, UBIQUITIN, random_protein

from mufold_betaturn.features import Features
from mufold_betaturn.networks import deepdin
from mufold_betaturn.networks.deepdin import columns
from mufold_betaturn.networks.heads import EXPORTED
from mufold_betaturn.networks.layers import Convolution
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Architecture
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.training.batches import examples_of, inputs_of, pack, places
from mufold_betaturn.training.chains import Chain
from mufold_betaturn.training.export import read_members, set_weights
from mufold_betaturn.training.optimisers import Muon, orthogonalised
from mufold_betaturn.training.targets import TWO_CLASS

HEADS = TWO_CLASS.heads


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("length", [4, 50, 699])
def test_padding_changes_nothing(training, length):
    architecture = Architecture(
        {"physchem": 8, "esm2": 8}, 8, 16, 0.3, 0.3, dilated=True, context_filters=4
    )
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


@pytest.mark.parametrize(("inputs", "filters"), [(5, 6), (6, 5)])
def test_our_convolution_equals_the_layers_of_keras(inputs, filters):
    x = np.random.default_rng(0).normal(size=(2, 30, inputs)).astype(np.float32)
    ours, mask = Convolution(filters, 3, 0.0, "ours"), np.ones((2, 30), np.float32)
    theirs = keras.Sequential(
        [
            keras.Input((None, inputs)),
            keras.layers.Conv1D(filters, 3, padding="same", use_bias=False),
            keras.layers.BatchNormalization(momentum=0.95),
            keras.layers.ReLU(),
        ]
    )
    by_channel = x.transpose(2, 0, 1)
    ours(by_channel, mask)
    kernel, *others = ours.get_weights()
    theirs.set_weights([kernel.transpose(1, 2, 0), *others])
    for training in (True, False):
        [found] = ours(by_channel, mask, training=training)
        expected = theirs(x, training=training)
        np.testing.assert_allclose(np.transpose(found, (1, 2, 0)), expected, atol=1e-5)


@pytest.mark.parametrize("name", EXPORTED)
@pytest.mark.parametrize("model", ["lite", "standard", "paper"])
def test_litert_on_one_piece_equals_keras_on_a_shared_padded_window(model, name):
    """`lite` pools and dilates, `standard` is an ensemble, and `paper` is stored as float32."""
    model, generator = load_model(model), np.random.default_rng(0)
    recipe = model.manifest.recipe
    features = Features(recipe.architecture, recipe.encoder, None)
    network = deepdin.build(recipe.architecture, features.widths, HEADS)

    def with_noise(example):
        rows, wanted = len(example.sequence), features.widths.keys() - {"physchem", "one-hot"}
        noise = {f: generator.random((rows, features.widths[f]), "f") / 5 for f in sorted(wanted)}
        return replace(example, supplied=noise)

    chains = (Chain("id", s, "0" * len(s)) for s in (UBIQUITIN, random_protein(4), PROTEIN_G))
    windows = pack(map(with_noise, examples_of(chains)))
    assert len(windows) == 1
    outputs = []
    for weights in read_members(network, model, name):
        set_weights(network, weights)
        outputs.append(network(inputs_of(windows, 1, features)))
    exported = Network(model.read(f"{name}.tflite"))
    for row, start, example in places(windows):
        inputs = {name: values[None, None] for name, values in features(example).items()}
        for head, logits in zip(EXPORTED[name], exported(inputs), strict=True):
            place = row, slice(start, start + len(example.labels[head])), columns(head, HEADS)
            expected = np.mean([member[head.level][place] for member in outputs], axis=0)
            # The two files round their kernels to half precision apart.
            np.testing.assert_allclose(logits[0, 0], expected, atol=0.02)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_muon_keeps_a_gradients_directions_and_evens_out_their_sizes(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).normal(size=shape), full_matrices=False)
    gradient = (left * np.geomspace(50, 1, 8)) @ right
    sizes = left.T @ orthogonalised(keras.ops.cast(gradient, "float32")).numpy() @ right.T
    np.testing.assert_allclose(sizes, np.diag(np.diag(sizes)), atol=1e-3)
    np.testing.assert_allclose(np.diag(sizes), 1, atol=0.35)


def test_muon_moves_its_kernels_and_adamw_all_else():
    kernel, other = (keras.Variable(np.zeros((4, 3, 5), np.float32)) for _ in range(2))
    gradient = keras.ops.cast(np.random.default_rng(0).normal(size=(4, 3, 5)), "float32")
    optimiser = Muon([kernel])
    optimiser.learning_rate = 1.0
    optimiser.apply([gradient, gradient], [kernel, other])
    expected = -0.2 * 15**0.5 * orthogonalised(keras.ops.reshape(gradient, (4, 15)))
    np.testing.assert_allclose(kernel.numpy().reshape(4, 15), expected, atol=1e-3)
    np.testing.assert_allclose(other.numpy(), -np.sign(gradient), atol=1e-2)
