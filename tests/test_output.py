import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import AMINO_ACIDS, UBIQUITIN, table

from mufold_betaturn import TYPES, Protein
from mufold_betaturn.output import WRITERS, Options

TYPE_COLUMNS = "p_I p_Ip p_II p_IIp p_IV p_VIa1 p_VIa2 p_VIb p_VIII"


def written(name, predictions, **options):
    return "".join(WRITERS[name](predictions, Options(**options)))


@pytest.mark.parametrize(
    ("level", "columns"),
    [
        ("residue", "id position residue in_turn p_turn type"),
        ("turn", "id start end sequence is_turn p_turn type"),
    ],
)
def test_columns(level, columns):
    assert written("tsv", [], level=level) == f"{columns} {TYPE_COLUMNS}\n".replace(" ", "\t")


def test_turn_rows_are_the_called_turns(lite):
    prediction = lite.predict(UBIQUITIN)
    assert prediction.turns
    assert table(written("tsv", [prediction], level="turn")) == [
        {
            "id": "seq1",
            "start": str(turn.start),
            "end": str(turn.end),
            "sequence": turn.sequence,
            "is_turn": "1",
            "p_turn": f"{turn.p_turn:.3f}",
            "type": turn.type,
            **{f"p_{name}": f"{turn.p_types[name]:.3f}" for name in TYPES},
        }
        for turn in prediction.turns
    ]


def as_cell(value):
    if isinstance(value, float):
        return f"{value:.3f}"
    return "-" if value is None else str(int(value) if isinstance(value, bool) else value)


@given(
    sequences=st.lists(st.text(AMINO_ACIDS + "X*", max_size=40).map(lambda s: s + "G"), max_size=3),
    header=st.text(),
    all_windows=st.booleans(),
)
def test_all_formats_say_the_same(lite, sequences, header, all_windows):
    proteins = [Protein(f'é%s"\\{n}', s, header, "a.fa") for n, s in enumerate(sequences)]
    predictions = list(lite.predict_many(proteins))
    options = {"all_windows": all_windows, "about": {"version": "1"}}
    lines = [json.loads(line) for line in written("jsonl", predictions, **options).splitlines()]
    assert json.loads(written("json", predictions, **options)) == {
        "version": "1",
        "proteins": lines,
    }
    assert [Protein(p["id"], p["sequence"], p["header"], p["file"]) for p in lines] == proteins
    for level in ("residue", "turn"):
        rows = [row for protein in lines for row in protein[f"{level}s"]]
        cells = [{name: as_cell(value) for name, value in row.items()} for row in rows]
        assert table(written("tsv", predictions, level=level, **options)) == cells


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", '"=1+1"'])
def test_an_id_is_no_formula_in_tsv_and_unchanged_in_json(lite, name):
    prediction = lite.predict(Protein(name, "MK"))
    assert table(written("tsv", [prediction]))[0]["id"] == "'" + name
    assert json.loads(written("jsonl", [prediction]))["id"] == name
