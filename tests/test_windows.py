from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import random_protein

from mufold_betaturn.features import Piece
from mufold_betaturn.windows import cross_fade, split


@given(st.integers(1, 200_000))
@example(700)
@example(701)
@example(1300)
@example(1301)
def test_pieces_cover_the_chain_and_overlap(length):
    pieces = split(length)
    assert (pieces[0].start, pieces[-1].stop) == (0, length)
    assert {piece.stop - piece.start for piece in pieces} == {min(length, 700)}
    assert all(a.start < b.start <= a.stop - 100 for a, b in pairwise(pieces))
    assert 600 * (len(pieces) - 1) < max(length - 100, 1)


@given(st.integers(4, 5000), st.sampled_from([0, 3]))
def test_fading_puts_every_row_in_its_place(length, lost):
    rows = np.arange(length - lost, dtype=np.float32)[:, None]
    pieces = split(length)
    faded = cross_fade(pieces, [rows[piece.start : piece.stop - lost] for piece in pieces])
    np.testing.assert_allclose(faded, rows, rtol=1e-6)


@given(st.integers(701, 5000))
def test_pieces_that_disagree_leave_no_step(length):
    pieces = split(length)
    results = [np.full((700, 1), number % 2, np.float32) for number in range(len(pieces))]
    assert np.abs(np.diff(cross_fade(pieces, results)[:, 0])).max() < 0.02


@pytest.mark.parametrize("length", [1, 3, 4, 699, 700, 701, 1400])
@pytest.mark.parametrize("model", ["lite", "standard"])
def test_every_residue_and_window_comes_once(request, model, length):
    prediction = request.getfixturevalue(model).predict(random_protein(length))
    assert prediction.residues.position.tolist() == list(range(1, length + 1))
    assert prediction.windows.position.tolist() == list(range(1, length - 2))
    p = prediction.residues.p_turn
    assert (p == 0).all() if length < 4 else ((p > 0) & (p < 1)).all()


def test_a_cut_chain_gives_what_the_uncut_one_would(lite):
    # A repeat, because `lite` reads each piece's average, which must be alike in all of them.
    sequence = random_protein(47) * 53
    [(residues, windows)] = lite.scorers.map([Piece(sequence)])
    prediction = lite.predict(sequence)
    np.testing.assert_allclose(prediction.residues.p_turn, residues[:, 0], atol=0.03)
    np.testing.assert_allclose(prediction.windows.p_turn, windows[:, 0], atol=0.03)
