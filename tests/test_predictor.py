import itertools
import json
import subprocess
import sys

import numpy as np
import pytest
from Bio.Seq import Seq
from Bio.SeqRecord import SeqRecord
from support import DATA, PROTEIN_G, ROOT, UBIQUITIN, random_protein

from mufold_betaturn import TYPES, Predictor, SequenceError
from mufold_betaturn.runtime.model import bundled_models
from mufold_betaturn.runtime.workers import share_threads


@pytest.mark.parametrize("model", bundled_models())
def test_bundled_models_give_their_stored_predictions(ready, model):
    """int8 arithmetic differs a little between processors, hence the wider tolerance."""
    stored = json.loads((DATA / "protein-g-predictions.json").read_text())[model]
    tolerance = 0.03 if ready(model).manifest.recipe.encoder else 0.001
    prediction = Predictor(model).predict(PROTEIN_G)
    np.testing.assert_allclose(prediction.residues.p_turn, stored["residues"], atol=tolerance)
    np.testing.assert_allclose(prediction.windows.p_turn, stored["windows"], atol=tolerance)
    np.testing.assert_allclose(prediction.windows.p_types[45], stored["types_46"], atol=tolerance)


def test_standard_finds_the_well_known_turns_of_ubiquitin(standard):
    found = {turn.sequence: turn.type for turn in standard.predict(UBIQUITIN).turns}
    assert found.items() >= {"TLTG": "I", "EPSD": "I", "FAGK": "Ip"}.items()


def test_levels_and_types_agree(lite):
    prediction = lite.predict(random_protein(900))
    residues, windows = prediction.residues, prediction.windows
    np.testing.assert_allclose(windows.p_types.sum(axis=1), windows.p_turn, atol=1e-5)
    assert (residues.p_types <= residues.p_turn[:, None] + 1e-6).all()
    inside = {p for turn in prediction.turns for p in range(turn.start, turn.end + 1)}
    above = set(residues.position[residues.p_turn.astype(float).round(3) >= lite.residue_threshold])
    assert set(residues.position[residues.called]) == inside | above
    assert inside
    for turn in prediction.turns:
        assert turn.sequence == prediction.sequence[turn.start - 1 : turn.end]
        assert turn.type == max(TYPES, key=turn.p_types.get)


def test_a_threshold_calls_residues_only_inside_turns():
    prediction = Predictor("lite", threshold=0.4).predict(random_protein(900))
    assert min(round(turn.p_turn, 3) for turn in prediction.turns) >= 0.4
    inside = {p for turn in prediction.turns for p in range(turn.start, turn.end + 1)}
    assert set(prediction.residues.position[prediction.residues.called]) == inside


def test_the_sides_of_a_break_are_predicted_apart(lite):
    joined = lite.predict(f"{UBIQUITIN}*{PROTEIN_G}")
    apart = [lite.predict(side).windows.p_turn for side in (UBIQUITIN, PROTEIN_G)]
    assert joined.residues.position.tolist() == [*range(1, 77), *range(78, 134)]
    assert joined.windows.position.tolist() == [*range(1, 74), *range(78, 131)]
    np.testing.assert_array_equal(joined.windows.p_turn, np.concatenate(apart))


@pytest.mark.parametrize("model", ["lite", "standard"])
def test_rare_letters_are_read_as_their_kin_and_shown_as_given(request, model):
    rare, kin = request.getfixturevalue(model).predict_many(["MUDGOPBNZGJ", "MCDGKPXNXGX"])
    assert rare.sequence == "MUDGOPBNZGJ"
    np.testing.assert_array_equal(rare.residues.p_turn, kin.residues.p_turn)


def test_four_unknown_residues_are_no_turn():
    prediction = Predictor("lite", threshold=0).predict("MDG" + "X" * 7 + "PGK")
    assert prediction.windows.position[prediction.windows.p_turn == 0].tolist() == [4, 5, 6, 7]
    assert prediction.residues.position[~prediction.residues.called].tolist() == [7]


@pytest.mark.parametrize("model", ["lite", "standard"])
def test_threads_and_neighbours_change_nothing(request, model):
    sequences = [random_protein(length, length) for length in (90, 5, 2, 40, 61)]
    together = Predictor(model, threads=1).predict_many(sequences)
    for sequence, prediction in zip(sequences, together, strict=True):
        alone = request.getfixturevalue(model).predict(sequence)
        np.testing.assert_array_equal(prediction.windows.p_types, alone.windows.p_types)


@pytest.mark.parametrize("threads", [1, 2, 3, 8, 9, 64])
@pytest.mark.parametrize("encoder", [False, True])
def test_every_thread_is_used_once(threads, encoder):
    shares = share_threads(threads, encoder=encoder)
    assert sum(shares) == threads
    assert min(shares) >= 1


def test_predict_many_is_lazy(lite):
    endless = lite.predict_many(itertools.repeat(PROTEIN_G))
    assert [p.id for p in itertools.islice(endless, 2)] == ["seq1", "seq2"]


def test_biopython_records_keep_their_id(lite):
    prediction = lite.predict(SeqRecord(Seq(PROTEIN_G.lower()), "2GB1", description="2GB1 G"))
    assert (prediction.id, prediction.header, prediction.sequence) == ("2GB1", "2GB1 G", PROTEIN_G)
    assert lite.predict(Seq(PROTEIN_G)).turns == prediction.turns


@pytest.mark.parametrize("sequence", ["", "Ac-GPGR-NH2", "MKL:MKL", "MK?"])
def test_a_bad_sequence_raises(lite, sequence):
    with pytest.raises(SequenceError):
        lite.predict(sequence)


def test_proteins_before_a_bad_one_keep_their_results(lite):
    predictions = lite.predict_many([UBIQUITIN, PROTEIN_G, "MK?"])
    assert [next(predictions).sequence for _ in range(2)] == [UBIQUITIN, PROTEIN_G]
    with pytest.raises(SequenceError, match="seq3"):
        next(predictions)


def test_wrong_types_raise(lite):
    with pytest.raises(TypeError):
        lite.predict(None)
    with pytest.raises(TypeError):
        lite.predict_many(UBIQUITIN)


def test_prediction_is_silent_and_loads_no_training_or_network_code(standard):
    program = """
import os, sys
before = dict(os.environ)
import mufold_betaturn.cli
mufold_betaturn.Predictor().predict("MKLPDGK")
unwanted = {"tensorflow", "keras", "huggingface_hub", "mufold_betaturn.training"}
print(unwanted & set(sys.modules), before == dict(os.environ))
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("set() True\n", "")


def test_the_example_in_the_manual_runs(standard, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec((ROOT / "docs" / "usage.md").read_text().split("```python")[1].split("```")[0], {})
    assert "protein_G 0." in capsys.readouterr().out
