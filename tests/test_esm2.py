"""Our ESM-2 against values from Hugging Face's `transformers` (see data/esm2_reference.py)."""

import json

import numpy as np
import pytest
from support import DATA, require

from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.files import home
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime import hub
from mufold_betaturn.runtime.encoder_store import CHECKPOINT, convert, load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import Encoder

REFERENCE = json.loads((DATA / "esm2-reference.json").read_text())
SMALLEST = Encoder(
    repository="facebook/esm2_t6_8M_UR50D",
    revision="c731040fcd8d73dceaa04b0a8e6329b345b0f5df",
    sha256="24c5fa474c48f3b754b86efe752d5f189d2bcd88190fa2270fc92b2ef3034189",
    bytes=31_384_292,
    width=320,
    heads=20,
    layers=(6,),
)


def compared(encoder, graph):
    top_layer = Embedder(encoder, Network(graph))(REFERENCE["sequence"])[:, -encoder.width :]
    ours = top_layer[REFERENCE["residues"], :: REFERENCE["channel_step"]]
    return ours, np.array(REFERENCE[encoder.repository])


def test_the_float_graph_gives_the_same_embeddings(tmp_path):
    try:
        checkpoint = hub.fetch(SMALLEST, CHECKPOINT, home() / "downloads", no_progress)
    except hub.UnreachableError as error:
        require(False, f"the model hub cannot be reached: {error}")
    convert(SMALLEST, checkpoint, tmp_path / "float.tflite", int8=False)
    ours, theirs = compared(SMALLEST, (tmp_path / "float.tflite").read_bytes())
    # `transformers` takes the rotary frequencies as the checkpoint rounds them, to float16.
    np.testing.assert_allclose(ours, theirs, atol=1e-3)


def test_the_int8_encoder_of_standard_stays_close(standard):
    encoder = standard.model.manifest.recipe.encoder
    ours, theirs = compared(encoder, load_encoder(encoder))
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] == pytest.approx(1, abs=0.005)
    np.testing.assert_allclose(ours, theirs, atol=0.05)
