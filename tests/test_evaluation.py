import json
import subprocess
import sys

import numpy as np
import pytest
from support import run, write_motif_chains

from mufold_betaturn.training import metrics


def test_evaluate_equals_the_independent_scorer(shared, tmp_path):
    data = shared / "data" / "valid.jsonl.gz"
    scorer = [sys.executable, shared / "score.py", data]
    fasta = subprocess.check_output(scorer, text=True)
    run("predict", "-", "--model", "lite", "--all", "-o", tmp_path / "p.jsonl", input=fasta)
    theirs = json.loads(subprocess.check_output([*scorer, tmp_path / "p.jsonl"]))
    ours = json.loads(run("evaluate", data, "--model", "lite", "--format", "json").stdout)
    assert {name: ours[name] for name in theirs} == theirs
    low, high = ours["turn_mcc_interval"]
    assert 0.28 < low < ours["turn_mcc"] < high < low + 0.05


def test_the_table_has_a_row_for_each_level_and_type(tmp_path):
    data = write_motif_chains(tmp_path / "set.jsonl", 3, seed=0)
    text = run("evaluate", data, "--model", "lite", "--plot", tmp_path / "curves.svg").stdout
    assert "Observed frequency" in (tmp_path / "curves.svg").read_text()
    assert text.count("Type ") == 9
    assert "Residue" in text
    assert "3 chains" in text


def test_the_bootstrap_draws_whole_chains():
    truth, chain = np.tile([True, False], 50), np.repeat([0, 1], 50)
    samples = metrics.resampled_mcc(truth == (chain == 0), truth, chain)
    assert set(samples) == {-1, 0, 1}
    assert np.mean(samples == 0) == pytest.approx(0.5, abs=0.05)


def test_measures_on_a_case_worked_by_hand():
    p, truth = np.array([0.9, 0.7, 0.7, 0.2, 0.2]), np.array([1, 1, 0, 1, 0], bool)
    counts = metrics.Counts.of(p > 0.5, truth)
    assert (counts.mcc, counts.precision, counts.recall) == pytest.approx((1 / 6, 2 / 3, 2 / 3))
    assert metrics.average_precision(p, truth) == pytest.approx((1 + 2 / 3 + 3 / 5) / 3)
    assert metrics.calibration_error(p, truth) == pytest.approx((0.1 + 0.4 + 0.6) / 5)
