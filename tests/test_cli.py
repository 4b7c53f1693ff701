import gzip
import json
import shutil
import subprocess

import pytest
from support import (
    COMMAND,
    EXAMPLE,
    PROTEIN_G,
    ROOT,
    UBIQUITIN,
    environment,
    on_a_terminal,
    run,
    table,
)

LITE = ("predict", "--model", "lite")


@pytest.fixture(scope="module")
def expected():
    return run(*LITE, EXAMPLE).stdout


def test_results_and_one_line_of_messages():
    result = run(*LITE, EXAMPLE, "--threads", 1)
    assert "".join(row["residue"] for row in table(result.stdout)) == UBIQUITIN + PROTEIN_G
    assert result.stderr == "Model lite, back end litert, 1 CPU thread.\n"


def test_standard_input_even_compressed(expected):
    assert run(*LITE, "-", input=EXAMPLE.read_text()).stdout == expected
    packed = gzip.compress(EXAMPLE.read_bytes())
    result = subprocess.run([*COMMAND, *LITE, "-q", "-"], input=packed, capture_output=True)
    assert (result.stdout.decode(), result.stderr) == (expected, b"")


def test_a_typed_sequence_is_always_protein():
    result = run(*LITE, "-s", "ACGT" * 6, "-s", "gpgr", "--level", "turn", "--all")
    assert [row["id"] for row in table(result.stdout)] == ["seq1"] * 21 + ["seq2"]
    assert result.stderr.count("fewer than 50") == 1


def test_the_extension_chooses_format_and_compression(tmp_path, lite):
    path = tmp_path / "out.JSON.gz"
    run("predict", EXAMPLE, EXAMPLE, "-o", path, env=environment(MUFOLD_BETATURN_MODEL="lite"))
    document = json.loads(gzip.decompress(path.read_bytes()))
    assert list(document) == ["version", "model", "proteins"]
    assert document["model"] == {
        "name": "lite",
        "sha256": lite.model.sha256,
        "thresholds": {"residue": lite.residue_threshold, "turn": lite.turn_threshold},
        "backend": "litert",
    }
    again = document["proteins"][2]
    assert (again["id"], again["file"]) == ("ubiquitin~2", str(EXAMPLE))
    assert again["header"] == "ubiquitin human, PDB 1UBQ"


def test_failed_records_give_status_3_and_the_rest_is_written(tmp_path):
    text = f">=bad\x1b[2J\nMK?\n>good\n{PROTEIN_G}\n>empty\n"
    files = ("-o", tmp_path / "out.tsv", "--failures", tmp_path / "failures.tsv")
    result = run(*LITE, "-", "-q", *files, input=text, status=3)
    assert len(table((tmp_path / "out.tsv").read_text())) == len(PROTEIN_G)
    failures = table((tmp_path / "failures.tsv").read_text())
    assert [row["id"] for row in failures] == ["'=bad\x1b[2J", "empty"]
    assert "standard input, line 1: =bad\\x1b[2J failed: it holds '?'" in result.stderr


def test_records_left_out_keep_status_0_and_are_summed_up():
    text = "".join(f">dna{n}\n{'ACGT' * 9}\n" for n in range(30)) + f">p\n{PROTEIN_G}\n"
    messages = run(*LITE, "-", "-q", input=text).stderr.splitlines()
    assert len(messages) == 6
    assert messages[-1].startswith("25 more")
    assert "dna0\t" in run(*LITE, "-", "--protein", input=text).stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b">dna\n" + b"ACGT" * 9, "DNA"),
        (b">peptide\nAc-GPGR-NH2", "chemists"),
        (b"", "empty"),
        (gzip.compress(EXAMPLE.read_bytes())[:-8], "truncated"),
    ],
)
def test_no_result_is_status_1_and_keeps_the_earlier_file(tmp_path, content, cause):
    (tmp_path / "in.fasta").write_bytes(content)
    (tmp_path / "out.tsv").write_text("earlier")
    result = run(*LITE, "in.fasta", "-o", "out.tsv", cwd=tmp_path, status=1)
    assert cause in result.stderr
    assert "in.fasta" in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.fasta", "out.tsv"]
    assert (tmp_path / "out.tsv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([EXAMPLE, "missing.fasta"], 1, "missing.fasta: No such file"),
        ([EXAMPLE, "."], 1, "is a folder"),
        ([EXAMPLE, "--model", "huge"], 1, "lite, paper, standard"),
        ([EXAMPLE, "-o", "missing/out.tsv"], 1, "Cannot write missing/out.tsv"),
        ([EXAMPLE, "-o", "."], 1, "Cannot write"),
        ([], 2, "-s SEQUENCE"),
        (["-s", EXAMPLE], 2, "is a file"),
        ([EXAMPLE, "-o", "out.csv"], 2, ".tsv"),
        ([EXAMPLE, "-o", "out.xlsx.gz"], 2, ".tsv"),
        ([EXAMPLE, "-o", "out", "--failures", "./out"], 2, "different"),
        ([EXAMPLE, "--threshold", "50"], 2, "--threshold"),
        ([EXAMPLE, "--threshold", "nan"], 2, "--threshold"),
    ],
)
def test_faults_are_found_before_any_output(tmp_path, arguments, status, cause):
    result = run(*LITE, *arguments, cwd=tmp_path, status=status)
    assert cause in result.stderr
    assert (result.stdout, list(tmp_path.iterdir())) == ("", [])


def test_an_input_is_never_replaced(tmp_path):
    path = shutil.copyfile(EXAMPLE, tmp_path / "in.fasta")
    (tmp_path / "link.tsv").symlink_to(path)
    run(*LITE, path, "-o", tmp_path / "link.tsv", status=2)
    run(*LITE, path, "--failures", path, status=2)
    with path.open() as stdin:
        run(*LITE, "-", "-o", path, stdin=stdin, status=2)
    assert path.read_text() == EXAMPLE.read_text()


@pytest.mark.parametrize(
    ("command", "title"),
    [(["predict", EXAMPLE], "residues"), (["scan", "-s", "MKLP", "--region", "2"], "variants")],
)
def test_a_terminal_gets_a_progress_bar(command, title):
    shown = on_a_terminal(
        *command, "--model", "lite", stream="stderr", env=environment(TERM="xterm")
    )
    assert f"Predicting {title}" in shown
    assert "100%" in shown


def test_info_says_how_to_get_what_is_missing(tmp_path):
    text = run("info", env=environment(MUFOLD_BETATURN_HOME=tmp_path)).stdout
    assert "(595 MB): mufold-betaturn download standard" in text
    assert str(tmp_path) in text


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("manifest.json", lambda c: c.replace(b'version": 1', b'version": 2'), "Upgrade"),
        ("manifest.json", lambda content: content[:99], "damaged"),
        ("two-class.tflite", lambda content: content[:-99], "damaged"),
    ],
)
def test_a_bad_model_folder_is_named(tmp_path, name, change, cause):
    path = shutil.copytree(ROOT / "weights" / "lite", tmp_path / "mine") / name
    path.write_bytes(change(path.read_bytes()))
    assert cause in run("predict", EXAMPLE, "--model", path.parent, status=1).stderr


def test_the_readme_shows_real_output(standard):
    rows = table(run("predict", EXAMPLE, "--level", "turn").stdout)
    lines = (ROOT / "README.md").read_text().splitlines()
    shown = [line.split() for line in lines if line.startswith("ubiquitin ")]
    assert shown
    for _, start, _, sequence, _, p_turn, turn_type, *_ in shown:
        row = next(row for row in rows if row["start"] == start)
        assert (row["sequence"], row["type"]) == (sequence, turn_type)
        assert float(row["p_turn"]) == pytest.approx(float(p_turn), abs=0.03)
