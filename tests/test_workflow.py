import gzip
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import PROTEIN_G, ROOT, UBIQUITIN, environment, run, table

from mufold_betaturn import BetaTurnError, Protein, read_fasta
from mufold_betaturn.workflow import pieces

FASTA = f"""\
>a first
{UBIQUITIN}
>a again
{PROTEIN_G.lower()}:{UBIQUITIN}*MK
>=bad
MK?
>a~2
{PROTEIN_G}
>short_dna|Chain B|5'-D(*CP*GP)-3'
CGCG
>a
{UBIQUITIN}
>dna
{"ACGT" * 9}
>empty
"""
CRASH_ONCE = """
import os, sys
if any(word.endswith("000001.fasta") for word in sys.argv) and not os.path.exists("crashed"):
    open("crashed", "w").close()
    os.kill(os.getpid(), 9)
"""


def snakemake(folder, *settings):
    snakefile = ROOT / "mufold_betaturn" / "workflow" / "Snakefile"
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, "--cores", "2", "--config"]
    command += ["fasta=my $input.fasta", "model=lite", "piece_residues=70", "threads=1", *settings]
    return subprocess.run(
        command, cwd=folder, env=environment(PYTHONPATH=folder), capture_output=True, text=True
    )


def test_the_workflow_equals_a_single_run_and_retries_and_resumes(tmp_path):
    (tmp_path / "my $input.fasta").write_text(FASTA)
    options = ("--model", "lite", "--level", "turn", "--all", "--failures", tmp_path / "single")
    single = run("predict", tmp_path / "my $input.fasta", *options, status=3).stdout
    work = tmp_path / "turns.tsv.gz.pieces"
    (tmp_path / "sitecustomize.py").write_text(CRASH_ONCE)
    result = snakemake(tmp_path, "level=turn", "all=true")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "crashed").exists()
    assert gzip.decompress((tmp_path / "turns.tsv.gz").read_bytes()).decode() == single
    assert (tmp_path / "turns.tsv.gz.failures.tsv").read_text() == (tmp_path / "single").read_text()

    tables = sorted((work / "predicted").glob("*.tsv"))
    assert len(tables) == 4
    made = tables[0].stat().st_mtime_ns
    tables[1].unlink()
    (tmp_path / "turns.tsv.gz").unlink()
    assert snakemake(tmp_path, "level=turn", "all=true").returncode == 0
    assert gzip.decompress((tmp_path / "turns.tsv.gz").read_bytes()).decode() == single
    assert tables[0].stat().st_mtime_ns == made


def test_a_mistyped_setting_is_refused(tmp_path):
    result = snakemake(tmp_path, "levl=turn")
    assert (result.returncode, "any of output, model, level" in result.stderr) == (1, True)


@given(
    st.lists(st.tuples(st.text("ab~2:>= ", max_size=4), st.text("ACGTMKacg*:-.?\n", max_size=30))),
    st.integers(1, 50),
)
def test_the_pieces_hold_the_proteins_of_a_single_run(tmp_path_factory, records, residues):
    folder = tmp_path_factory.mktemp("pieces")
    text = "".join(f">{header}\n{body}\n" for header, body in [*records, ("a", "MKLP")])
    (folder / "in").write_text(text)
    pieces.split(str(folder / "in"), folder, residues)
    files = [path for path in sorted(folder.glob("*.fasta")) if path.stat().st_size]
    again = [protein for path in files for protein in read_fasta(path, all_protein=True)]
    whole = [record for record in read_fasta(folder / "in") if isinstance(record, Protein)]
    assert [(p.id, p.sequence) for p in again] == [(p.id, p.sequence) for p in whole]


def test_a_piece_whose_records_all_fail_is_kept_but_a_breakdown_is_not(tmp_path):
    (tmp_path / "piece").write_text(">a\nMK?\n")
    files = [tmp_path / name for name in ("piece", "table", "failures")]
    pieces.predict(*files, ["--model", "lite"], tmp_path / "log")
    assert (files[1].read_text(), table(files[2].read_text())[0]["id"]) == ("", "a")
    (tmp_path / "piece").write_text(">a\nMKLP\n")
    with pytest.raises(BetaTurnError, match="status 1"):
        pieces.predict(*files, ["--model", "missing"], tmp_path / "log")
