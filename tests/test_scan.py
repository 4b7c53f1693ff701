import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import AMINO_ACIDS, EXAMPLE, UBIQUITIN, random_protein, run, table

from mufold_betaturn import TYPES, Predictor, scan, scan_figure

SCAN = ("scan", EXAMPLE, "--id", "ubiquitin", "--model", "lite")


@settings(max_examples=15)
@given(st.data())
def test_a_variant_equals_the_prediction_of_its_sequence(lite, data):
    wild = random_protein(data.draw(st.sampled_from([4, 90, 1400]))) + "*" + random_protein(30, 1)
    places = st.sampled_from([i for i, letter in enumerate(wild, 1) if letter != "*"])
    changes = data.draw(
        st.dictionaries(places, st.sampled_from(AMINO_ACIDS), min_size=1, max_size=3)
    )
    result = scan(
        lite, wild, mutations=["+".join(f"{wild[i - 1]}{i}{changes[i]}" for i in changes)]
    )
    [variant] = result.variants
    mutated = "".join(changes.get(i, letter) for i, letter in enumerate(wild, 1))
    for windows, sequence in ((variant.windows, mutated), (variant.wild_type, wild)):
        whole = lite.predict(sequence).windows
        rows = np.array([any(0 <= i - start <= 3 for i in changes) for start in whole.position])
        np.testing.assert_array_equal(windows.position, whole.position[rows])
        np.testing.assert_array_equal(windows.p_types, whole.p_types[rows])


@pytest.mark.parametrize(("position", "pieces"), [(10, 1), (650, 2), (3000, 1)])
def test_only_the_pieces_that_a_change_touches_are_computed(position, pieces):
    predictor, computed = Predictor("lite"), []
    original = predictor.scorers.map
    predictor.scorers.map = lambda jobs: original(computed.append(job) or job for job in jobs)
    assert len(scan(predictor, random_protein(3100), region=(position, position)).variants) == 19
    assert len(computed) == 20 * pieces


def test_rows_equal_those_of_predict(standard):
    rows = table(run("scan", "-s", UBIQUITIN, "--mutations", "g47v, Ala46Asn + G47D").stdout)
    mutated = UBIQUITIN[:45] + "ND" + UBIQUITIN[47:]
    both = table(run("predict", "-s", UBIQUITIN, "-s", mutated, "--level", "turn", "--all").stdout)
    assert [(row["variant"], row["start"]) for row in rows] == [
        *(("G47V", str(start)) for start in range(44, 48)),
        *(("A46N+G47D", str(start)) for start in range(43, 48)),
    ]
    assert " ".join(rows[0]).startswith(
        "id variant start end sequence p_turn delta_p_turn type p_I delta_p_I "
    )
    for row in rows[4:]:
        before, after = (window for window in both if window["start"] == row["start"])
        assert (row["sequence"], row["type"]) == (after["sequence"], after["type"])
        for name in ("p_turn", *(f"p_{name}" for name in TYPES)):
            assert row[name] == after[name]
            assert float(row[f"delta_{name}"]) == pytest.approx(
                float(after[name]) - float(before[name])
            )


def test_a_region_gets_every_substitution_and_every_window_that_overlaps_it():
    rows = table(run(*SCAN, "--region", "1-2").stdout)
    variants = [f"{wild}{new}" for wild in ("M1", "Q2") for new in AMINO_ACIDS if new != wild[0]]
    assert [(r["variant"], r["start"]) for r in rows] == [(v, s) for v in variants for s in "12"]


def test_ranking_finds_the_asparagine_glycine_turn_and_the_map_is_drawn(tmp_path):
    options = ("--region", "45-48", "--type", "I'", "--top", 3, "--plot", tmp_path / "map.svg")
    rows = json.loads(run(*SCAN, *options, "--format", "json").stdout)["rows"]
    assert (len(rows), rows[0]["variant"], rows[0]["sequence"]) == (3 * 7, "A46N", "FNGK")
    gains = [row["delta_p_Ip"] for row in rows[::7]]
    assert gains == sorted(gains, reverse=True)
    assert ">G47<" in (tmp_path / "map.svg").read_text()


def test_the_map_holds_each_change_in_its_cell(lite):
    result = scan(lite, UBIQUITIN, region=(46, 47), window=45)
    axes = scan_figure(result, "Ip").axes[0]
    letters, cells = (
        [tick.get_text() for tick in axes.get_yticklabels()],
        axes.images[0].get_array(),
    )
    assert cells.count() == len(result.variants) == 38
    for variant in result.variants:
        [(position, letter)] = variant.changes
        assert [cells[letters.index(letter), position - 46]] == variant.delta("Ip")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--region"),
        (["--mutations", "A47V"], "residue 47 of ubiquitin is G, not A"),
        (["--mutations", "G99V"], "has 76 residues"),
        (["--mutations", "G47X"], "twenty"),
        (["--mutations", "47V"], "like G47V"),
        (["--mutations", "G47V+G47A"], "twice"),
        (["--mutations", ","], "nothing to scan"),
        (["--region", "70-80"], "does not lie within"),
        (["--region", "3", "--window", "74"], "No window"),
        (["--region", "3", "--type", "III"], "one of I, Ip"),
        (["--region", "3", "--plot", "a.txt"], ".png"),
        (["--mutations", "A46N+G47D", "--plot", "a.png"], "single"),
    ],
)
def test_a_faulty_request_is_explained(tmp_path, arguments, cause):
    result = run(*SCAN, *arguments, cwd=tmp_path, status=2)
    assert (cause in result.stderr, result.stdout, list(tmp_path.iterdir())) == (True, "", [])


def test_one_of_several_proteins_must_be_picked():
    assert "--id" in run("scan", EXAMPLE, "--region", "3", status=2).stderr
