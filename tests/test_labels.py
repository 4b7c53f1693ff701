import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mufold_betaturn import InputError
from mufold_betaturn.networks.heads import IN_TURN, IS_TURN, RESIDUE_TYPES, TURN_TYPE, softmax
from mufold_betaturn.training import calibration
from mufold_betaturn.training.batches import examples_of, pack, places
from mufold_betaturn.training.chains import Chain, folds_of, read_chains
from mufold_betaturn.training.targets import CA_DISTANCE, SS8, balanced_weights, labels_of

CHAIN = {"id": "c", "sequence": "MKLPDGKTAW", "turn": "-013------"}


def test_windows_label_the_residues_that_they_cover():
    distances = [None, 6.95, 6.94, *[None] * 7]
    labels = labels_of(Chain(**CHAIN, ca_distance=distances))
    assert labels[IS_TURN].ravel().tolist() == [-1, 0, 1, 1, -1, -1, -1]
    assert labels[TURN_TYPE].ravel().tolist() == [-1, -1, 0, 2, -1, -1, -1]
    assert labels[IN_TURN].ravel().tolist() == [-1, 0, 1, 1, 1, 1, 1, -1, -1, -1]
    assert labels[RESIDUE_TYPES][:, 0].tolist() == [-1, -1, 1, 1, 1, 1, 0, -1, -1, -1]
    assert labels[RESIDUE_TYPES][:, 2].tolist() == [-1, -1, 0, 1, 1, 1, 1, -1, -1, -1]
    assert labels[CA_DISTANCE][:3].ravel().tolist() == [-1, 4, 3]
    assert (labels[SS8] == -1).all()


def test_balanced_weights_are_the_papers():
    labels = np.array([[0], [0], [0], [1], [-1]])
    np.testing.assert_allclose(balanced_weights(IS_TURN, labels), [[4 / 6, 4 / 2]])


@given(st.lists(st.integers(1, 1500), max_size=40))
def test_packing_keeps_every_piece_apart_and_inside_its_window(lengths):
    examples = examples_of(Chain("c", "A" * length, "0" * length) for length in lengths)
    placed = list(places(pack(examples)))
    assert sorted(id(example) for *_, example in placed) == sorted(map(id, examples))
    taken = np.zeros((len(examples), 701), int)
    for row, start, example in placed:
        assert start + len(example.sequence) <= 700
        taken[row, start : start + len(example.sequence) + 1] += 1
    assert (taken <= 1).all()


@given(st.lists(st.integers(0, 9), max_size=40))
def test_a_family_stays_in_one_fold_and_no_fold_is_empty(families):
    families += [0, 1, 2]
    folds = folds_of([Chain(**CHAIN, family=family) for family in families], 3)
    assert len(set(zip(families, folds, strict=True))) == len(set(families))
    assert set(folds) == {0, 1, 2}


def test_calibration_undoes_a_distortion():
    generator = np.random.default_rng(0)
    logits = generator.normal(size=(20_000, 9)).astype(np.float32)
    labels = (logits + generator.gumbel(size=logits.shape)).argmax(axis=1)[:, None]
    distorted = 3 * logits + np.arange(9, dtype=np.float32)
    fit, _ = calibration.fit(TURN_TYPE, distorted, labels)
    assert fit.scale == pytest.approx(1 / 3, abs=0.01)
    assert np.abs(softmax(fit.scale * distorted + fit.bias) - softmax(logits)).mean() < 0.005


def test_the_threshold_falls_where_the_classes_part():
    p = np.linspace(0, 1, 1001, dtype=np.float32)
    assert calibration.best_threshold(p, p >= 0.37) == pytest.approx(0.37, abs=0.011)


def test_a_data_set_saved_on_windows_reads_the_same(tmp_path):
    line = json.dumps(CHAIN | {"format_version": 1, "note": "unused"})
    (tmp_path / "set.jsonl").write_bytes(f"{line}\r\n\r\n{line}".encode("utf-16"))
    assert read_chains(tmp_path / "set.jsonl") == [Chain(**CHAIN)] * 2


def test_a_family_may_be_anything(tmp_path):
    (tmp_path / "set.jsonl").write_text(json.dumps(CHAIN | {"family": ["PF00240", 1.5]}))
    assert read_chains(tmp_path / "set.jsonl")[0].family == ["PF00240", 1.5]


def test_nan_is_unknown_and_a_number_may_be_text(tmp_path):
    (tmp_path / "set.jsonl").write_text(json.dumps(CHAIN | {"ca_distance": [np.nan, "5.5"] * 5}))
    [chain] = read_chains(tmp_path / "set.jsonl")
    assert labels_of(chain)[CA_DISTANCE][:2].ravel().tolist() == [-1, 1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (">a", "line 1.*JSON object"),
        (json.dumps({"id": "c", "sequence": "MKLP"}), "missing required field `turn`"),
        (json.dumps(CHAIN | {"turn": "000"}), "10 residues but 3 in `turn`"),
        (json.dumps(CHAIN | {"ss8": "HHHHHLLLLL"}), "`ss8` of 'c' holds 'L'"),
        (json.dumps(CHAIN | {"sequence": "MKLP-GKTAW"}), "letters alone"),
        (json.dumps(CHAIN | {"turn": "-" * 10}), "no chain with a labelled window"),
        (json.dumps(CHAIN | {"format_version": 2}), "Upgrade"),
    ],
)
def test_a_bad_data_set_is_explained(tmp_path, line, cause):
    (tmp_path / "set.jsonl").write_text(line)
    with pytest.raises(InputError, match=cause):
        read_chains(tmp_path / "set.jsonl")
