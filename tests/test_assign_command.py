import json
import subprocess
import sys

import pytest
from backbones import hairpin, seqres, write_pdb
from support import require, run, table

DEBIAN_PYTHON = "/usr/bin/python3"


@pytest.fixture
def structure(tmp_path):
    return write_pdb(tmp_path / "my pin.pdb", seqres("HHMKVTPDGTVE") + hairpin(first=-4))


def test_turn_rows(structure):
    text = run("assign", structure).stdout
    assert text.startswith(
        "id chain start end sequence type phi1 psi1 phi2 psi2 ca_distance hbond ".replace(" ", "\t")
    )
    row = table(text)[0]
    assert list(row.values())[:8] == ["my_pin", "A", "-1", "2", "TPDG", "I", "-60.0", "-30.0"]
    assert list(row.values())[11:] == ["1", "NA", "10.0", "1", "6"]


def test_residue_rows_join_with_a_prediction_of_the_fasta(structure, tmp_path):
    run("assign", structure, structure, "-o", tmp_path / "chains.fa")
    predicted = table(run("predict", tmp_path / "chains.fa", "--model", "lite").stdout)
    observed = table(run("assign", structure, structure, "--level", "residue").stdout)
    assert [list(row.values())[:3] for row in observed] == [list(r.values())[:3] for r in predicted]
    assert {row["id"] for row in observed} == {"my_pin_A", "my_pin~2_A"}
    assert [row["in_turn"] for row in observed[:7]] == ["NA", "NA", "0", "0", "0", "1", "1"]
    assert [row["author_number"] for row in observed[:3]] == ["NA", "NA", "-4"]


def test_json_from_standard_input(structure):
    document = json.loads(
        run("assign", "-", "--format", "json", input=structure.read_text()).stdout
    )
    [chain] = document["proteins"]
    assert (chain["id"], chain["sequence"]) == ("stdin_A", "HHMKVTPDGTVE")
    assert [row["in_turn"] for row in chain["residues"][1:6]] == [None, False, False, False, True]
    assert chain["turns"][0]["type"] == "I"


def test_one_bad_file_in_a_folder_is_status_3(structure, tmp_path):
    (tmp_path / "deeper").mkdir()
    write_pdb(tmp_path / "deeper" / "=trace.ent", hairpin()[1::4])
    (tmp_path / "cut.cif").write_text("data_x\nloop_\n_atom_site.id\n_atom_site.x\n1")
    (tmp_path / "notes.txt").write_text("no structure")
    result = run("assign", tmp_path, "--failures", tmp_path / "failures.tsv", status=3)
    assert {row["id"] for row in table(result.stdout)} == {"my_pin"}
    causes = {row["id"]: row["cause"] for row in table((tmp_path / "failures.tsv").read_text())}
    assert list(causes) == ["cut", "'=trace"]
    assert "damaged mmCIF" in causes["cut"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["a.fasta", "-o", "out.tsv"], 1, "use `predict`"),
        (["missing.pdb"], 1, "No such file"),
        (["empty"], 1, "holds no file"),
        (["my pin.pdb", "--models", "2"], 1, "no model 2"),
        (["my pin.pdb", "--models", "last"], 2, "first, all"),
        ([".", "-o", "my pin.pdb"], 2, "is an input"),
    ],
)
def test_faults(structure, tmp_path, arguments, status, cause):
    (tmp_path / "a.fasta").write_text(">a\nMKLP\n")
    (tmp_path / "empty").mkdir()
    result = run("assign", *arguments, cwd=tmp_path, status=status)
    assert cause in result.stderr
    assert (result.stdout, (tmp_path / "out.tsv").exists()) == ("", False)


def test_pymol_selects_and_colours_the_turns_whatever_the_names(tmp_path):
    has_pymol = subprocess.run(["sh", "-c", f"{DEBIAN_PYTHON} -c 'import pymol'"]).returncode == 0
    require(has_pymol, "Debian's python3-pymol is not installed")
    lines = hairpin("II", chain=" ", first=-4) + hairpin("I", chain="+", first=-4, shift=40)
    path = write_pdb(tmp_path / "all\"'; quit\npython end\né.pdb", lines)
    run("assign", path, "-o", tmp_path / "turns.pml")
    show = "iterate turns_II and name CA and color turn_II, print('found', repr(chain), resi)"
    command = [DEBIAN_PYTHON, "-m", "pymol", "-cqk", tmp_path / "turns.pml", "-d", show]
    command += ["-d", show.replace("II", "I")]
    output = subprocess.check_output(command, text=True, cwd=tmp_path)
    found = [line for line in output.splitlines() if line.startswith("found")]
    assert found == [f"found '{chain}' {number}" for chain in ("", "+") for number in range(-1, 3)]


def test_assign_needs_no_tensorflow_and_no_program(structure):
    program = f"""
import sys, mufold_betaturn
print(len(mufold_betaturn.assign({str(structure)!r})), {{"tensorflow", "keras"}} & set(sys.modules))
"""
    assert (
        subprocess.check_output([sys.executable, "-c", program], env={"PATH": ""}) == b"1 set()\n"
    )
