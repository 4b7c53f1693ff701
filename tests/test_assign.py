import gzip
import json
import re
import subprocess

import numpy as np
import pytest
from backbones import EXTENDED, HELIX, TYPE_ANGLES, atom_lines, hairpin, seqres, write_pdb
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, UBIQUITIN, require_program, table

from mufold_betaturn import TYPES, InputError, assign
from mufold_betaturn.features import ss8
from mufold_betaturn.structures import geometry, rule
from mufold_betaturn.structures.files import name_without_extensions
from mufold_betaturn.text import read_lines
from mufold_betaturn.training.chains import read_chains


@pytest.fixture
def chains(tmp_path):
    return lambda lines, **options: assign(write_pdb(tmp_path / "x.pdb", lines), **options)


@pytest.fixture
def awkward(shared):
    def read(name, **options):
        [path] = (shared / "structures" / "awkward").glob(f"{name}*")
        return {chain.chain: chain for chain in assign(path, **options)}

    return read


def turns(chain):
    return [(turn.author_start, turn.author_end, turn.type) for turn in chain.turns]


@pytest.mark.parametrize("turn_type", TYPE_ANGLES)
def test_ideal_turns(chains, turn_type):
    [chain] = chains(hairpin(turn_type))
    [turn] = (turn for turn in chain.turns if turn.start == 4)
    assert (turn.end, turn.sequence, turn.type, turn.hbond) == (7, "TPDG", turn_type, True)
    angles = [turn.phi1, turn.psi1, turn.phi2, turn.psi2]
    assert angles == pytest.approx(np.ravel(TYPE_ANGLES[turn_type]), abs=0.2)


@pytest.mark.parametrize(("letter", "turn_type"), [("P", "VIa1"), ("A", "IV")])
def test_a_type_vi_needs_a_cis_proline(chains, letter, turn_type):
    angles = [EXTENDED, (-60, 120), (-90, 0), EXTENDED]
    assert turns(*chains(atom_lines(f"AA{letter}A", angles, cis_before=2))) == [
        ("1", "4", turn_type)
    ]


def test_a_helix_holds_no_turn_even_without_oxygens(chains):
    lines = atom_lines("A" * 14, [HELIX] * 14)
    for kept in (lines, [line for line in lines if line[13] != "O"]):
        [chain] = chains(kept)
        assert (chain.turns, chain.ss8) == ([], "C" + "H" * 12 + "C")


@given(
    missing=st.sets(st.integers(0, 39), max_size=12),
    first=st.integers(-50, 900),
    declared=st.booleans(),
)
def test_resolved_residues_find_their_places(chains, missing, first, declared):
    lines = atom_lines(UBIQUITIN[:40], [EXTENDED] * 40, first=first)
    lines = [line for number, line in enumerate(lines) if number // 4 not in missing]
    [chain] = chains(seqres(UBIQUITIN[:40]) * declared + lines)
    numbers = [None if i in missing else str(first + i) for i in range(40)]
    masked = "".join("X" if i in missing else UBIQUITIN[i] for i in range(40))
    assert chain.sequence == (UBIQUITIN[:40] if declared else masked.strip("X"))
    resolved = [i for i in range(40) if i not in missing]
    assert chain.author_numbers == (
        numbers if declared else numbers[resolved[0] : resolved[-1] + 1]
    )


@pytest.mark.parametrize(
    ("declared", "sequence"),
    [
        ("HHMKVTADGTVEWW", "HHMKVTPDGTVEWW"),
        ("HHMKVTPWWDGTVE", "HHMKVTPDGTVE"),
        ("HHMKVTDGTVE", "HHMKVTPDGTVE"),
        ("CCCCCCCCCCCC", "MKVTPDGTVE"),
    ],
)
def test_coordinates_outrank_a_stale_sequence(chains, declared, sequence):
    [chain] = chains(seqres(declared) + hairpin())
    assert chain.sequence == sequence
    assert all(t.sequence == sequence[t.start - 1 : t.end] for t in chain.turns)


def test_molecules_that_share_a_chain_name_stay_apart(chains):
    one, other = hairpin(chain=" "), hairpin(chain=" ", shift=50)
    in_segments = [
        f"{line:72}{name}" for part, name in ((one, "P1"), (other, "P2")) for line in part
    ]
    for lines in ([*one, "TER", *other], in_segments, one + other):
        first, second = chains(lines)
        assert (first.id, second.id) == ("x__", "x__~2")
        assert turns(first) == turns(second) != []
    [whole] = chains([*one[:20], "TER", *one[20:]])
    assert turns(whole) == turns(first)


def test_ligands_are_no_residues_and_force_field_names_are(chains):
    ligand = [
        line.replace("ATOM  ", "HETATM") for line in atom_lines("E", [HELIX], first=99, shift=30)
    ]
    calcium = "HETATM    1 CA    CA A 100      40.000  40.000  40.000  1.00 10.00"
    [chain] = chains([line.replace("LYS", "HIE") for line in hairpin()] + ligand + [calcium])
    assert chain.sequence == "MHVTPDGTVE"


@given(
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    space=st.sampled_from([" ", "\xa0"]),
    title=st.sampled_from(["", "Mein Modell für Montag\n\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_file_reads_the_same_however_it_was_saved(
    tmp_path, chains, encoding, newline, space, title, pack
):
    text = (title + "\n".join(hairpin())).replace("\n", newline).replace(" ", space)
    (tmp_path / "saved.cif").write_bytes(pack(text.encode(encoding)))
    assert assign(tmp_path / "saved.cif")[0].turns == chains(hairpin())[0].turns


@given(st.data())
def test_a_damaged_file_gives_chains_or_a_message(tmp_path, data):
    text = "\n".join(seqres("MKVTPDGTVE") + hairpin())
    start = data.draw(st.integers(0, len(text)))
    damage = data.draw(st.sampled_from(["", "\n", "nan", "1e99", "\0", "é", "data_", "\nENDMDL\n"]))
    (tmp_path / "x.pdb").write_text(
        text[:start] + damage + text[start + data.draw(st.integers(0, 99)) :]
    )
    try:
        found = assign(tmp_path / "x.pdb")
    except InputError:
        return
    assert all(t.sequence == c.sequence[t.start - 1 : t.end] for c in found for t in c.turns)


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("a/1ubq.CIF.gz", "1ubq"),
        ("run 1.v2.pdb", "run_1.v2"),
        ("1ubq.pdb1", "1ubq"),
        ("x.txt", "x"),
    ],
)
def test_the_id_is_the_name_without_extensions(file, name):
    assert name_without_extensions(file) == name


def test_agreement_with_the_top500_labels(shared):
    labelled = {chain.id: chain for chain in read_chains(shared / "data" / "test.jsonl.gz")}
    ours, theirs = set(), set()
    for path in (shared / "structures" / "top500").iterdir():
        named = ((chain.id.replace("__", "_A"), chain) for chain in assign(path))
        [(name, chain)] = (pair for pair in named if pair[0] in labelled)
        assert chain.sequence == labelled[name].sequence
        ours |= {(name, turn.start, turn.type) for turn in chain.turns}
        codes = enumerate(labelled[name].turn, 1)
        theirs |= {(name, i, TYPES[int(code) - 1]) for i, code in codes if code not in "0-"}
    assert len(theirs) == 282
    assert len(ours & theirs) / len(ours | theirs) >= 0.98


def test_types_and_shapes_follow_from_the_validation_sets_angles(shared):
    types, shapes = [], []
    for chain in read_chains(shared / "data" / "valid.jsonl.gz"):
        phi, psi = np.array(chain.phi, float), np.array(chain.psi, float)
        i = np.array([i for i, code in enumerate(chain.turn) if code not in "0-"], int)
        angles = np.stack([phi[i + 1], psi[i + 1], phi[i + 2], psi[i + 2]], axis=1)
        cis = np.array([chain.cis[k] + chain.sequence[k] == "1P" for k in i + 2], bool)
        found = zip(i, rule.turn_types(angles, cis), strict=True)
        types += [name == TYPES[int(chain.turn[k]) - 1] for k, name in found]
        shapes += [
            a == b for a, b in zip(geometry.shapes(phi, psi), chain.shape, strict=True) if b != "-"
        ]
    assert np.mean(types) > 0.995  # The set's angles are rounded.
    assert np.mean(shapes) > 0.96


@pytest.mark.parametrize("name", ["1igy.pdb", "3o5r.pdb", "2xhe.pdb", "1k6p.pdb"])
def test_secondary_structure_equals_that_of_mkdssp(shared, tmp_path, name):
    require_program("mkdssp")
    path = tmp_path / name
    original = shared / "structures" / "awkward" / f"{name}.gz"
    # mkdssp takes the last of alternative conformations, and we take the first.
    lines = [line for line in read_lines(original) if not re.match(r"ATOM.{12}[B-Z2-9]", line)]
    path.write_text("\n".join(line for line in lines if not line.startswith("ANISOU")) + "\n")
    output = subprocess.check_output(["mkdssp", "--output-format=dssp", path], text=True)
    tracks = ss8.parse(output.splitlines())
    theirs = "".join(ss8.STATES[i] for track in tracks for i in track.rows.argmax(axis=1))
    ours = "".join(chain.ss8 for chain in assign(original)).replace("-", "")
    assert np.mean([a == b for a, b in zip(ours, theirs, strict=True)]) > 0.995


def test_thrombin_has_author_names_in_both_formats(awkward):
    pdb, mmcif = awkward("1a4w.pdb"), awkward("1a4w.cif")
    assert list(pdb) == list(mmcif) == ["L", "H", "I"]
    for name, chain in pdb.items():
        assert (chain.sequence, chain.turns) == (mmcif[name].sequence, mmcif[name].turns)
        assert chain.author_numbers == mmcif[name].author_numbers
    [turn] = (turn for turn in pdb["H"].turns if turn.author_start == "36")
    assert (turn.author_end, turn.type, round(turn.ca_distance, 1)) == ("38", "VIb", 5.1)
    assert pdb["I"].sequence[pdb["I"].author_numbers.index("363")] == "Y"


def test_numbering_is_kept_in_file_order_and_its_jumps_are_no_breaks(awkward):
    ribonuclease = awkward("1dix")["A"]
    assert ribonuclease.author_numbers[:6] == ["1X", "2X", "3X", "4X", "2", "3"]
    assert ("80", "83", "VIb") in turns(ribonuclease)
    antibody = awkward("1igy")
    assert np.isnan(antibody["B"].ca_distance).sum() == 3
    assert ("93", "96") in [turn[:2] for turn in turns(antibody["A"])]
    assert next(filter(None, awkward("1o1z")["A"].author_numbers)) == "-3"


def test_no_window_spans_a_real_break(awkward):
    chain = awkward("2xhe")["A"]
    last = chain.author_numbers.index("509")
    assert chain.author_numbers[last + 1 : last + 53] == [None] * 51 + ["561"]
    assert np.isnan(chain.ca_distance[last - 2 : last + 52]).all()


def test_alternative_conformations_and_selenomethionine(awkward):
    [turn] = (turn for turn in awkward("3o5r")["A"].turns if turn.author_start == "118")
    angles = [turn.phi1, turn.psi1, turn.phi2, turn.psi2]
    assert (turn.type, [round(angle) for angle in angles]) == ("VIa1", [-78, 131, -97, -2])
    assert [np.isnan(c.ca_distance).sum() for c in awkward("1k6p").values()] == [3, 3]
    capsid = awkward("1a8o")["A"]
    assert (capsid.sequence[0], capsid.author_numbers[0], "-" in capsid.ss8) == ("M", "151", False)


def test_the_protein_is_found_among_dna_by_its_author_name(awkward):
    assert list(awkward("5ugo")) == ["A"]


def test_models(shared, caplog):
    path = shared / "structures" / "awkward" / "1l2y.pdb.gz"
    assert [chain.model for chain in assign(path)] == [1]
    assert "38 models" in caplog.text
    assert [chain.model for chain in assign(path, models=[2, 38])] == [2, 38]
    assert len({chain.phi[5] for chain in assign(path, models="all")}) == 38
    with pytest.raises(InputError, match="no model 39"):
        assign(path, models=[39])


def test_plddt_is_given_for_predicted_structures_alone(awkward, chains):
    for name in ("AF-Q5VSL9", "AF-V9WDR2"):
        chain = awkward(name)["A"]
        assert [t.min_plddt for t in chain.turns] == [
            chain.plddt[t.start - 1 : t.end].min() for t in chain.turns
        ]
    assert (awkward("AF-Q5VSL9")["A"].plddt < 50).sum() == 127
    assert {turn.min_plddt for turn in awkward("2xhe")["A"].turns} == {None}
    as_fraction = hairpin(b_factor=0.9)[:16] + hairpin(b_factor=0.4)[16:]
    assert chains(as_fraction)[0].turns[0].min_plddt == pytest.approx(40)


def test_b_factors_in_a_file_without_a_header_are_not_taken_for_plddt(chains):
    by_residue = hairpin(b_factor=90)[:16] + hairpin(b_factor=40)[16:]
    by_atom = [f"{line[:60]}{20 + number:6.2f}" for number, line in enumerate(by_residue)]
    crystal = "CRYST1   50.000   50.000   50.000  90.00  90.00  90.00 P 1           1"
    files = by_residue, by_atom, [crystal, *by_residue]
    assert [chains(lines)[0].turns[0].min_plddt for lines in files] == [40, None, None]


@pytest.mark.parametrize(
    ("name", "cause"), [("1lzh", "C-alpha"), ("pdb1gdr", "C-alpha"), ("1bna", "nucleic acid")]
)
def test_a_file_without_a_backbone_names_the_cause(awkward, name, cause):
    with pytest.raises(InputError, match=cause):
        awkward(name)


def test_the_shipped_lists_name_the_chains_of_the_three_sets(shared):
    for name in ("train", "valid", "test"):
        rows = table((ROOT / "docs" / "chains" / f"{name}.tsv").read_text())
        with gzip.open(shared / "data" / f"{name}.jsonl.gz") as lines:
            assert [row["id"] for row in rows] == [json.loads(line)["id"] for line in lines]
