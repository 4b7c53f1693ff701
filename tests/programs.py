"""Small stand-ins for Frag1D and MUFold-SS, with the traps of the real ones, and feature files."""

import shlex
import sys
from textwrap import dedent

from support import AMINO_ACIDS

# A query that starts with one of these letters makes a stand-in misbehave.
CRASH, SILENT, WRONG, HANG, GIVE_UP = "CSWHY"

_MISBEHAVIOUR = """
import os, subprocess, sys, time
from pathlib import Path

def read_query(path, home):
    header, sequence = Path(path).read_text().split()
    assert header == ">query" and sequence.isupper()
    with (home / "calls").open("a") as calls:
        print(sequence, file=calls)
    print("working hard", flush=True)
    if sequence[0] == "C":
        sys.exit("out of\\tmemory")
    if sequence[0] == "S":
        sys.exit(0)
    if sequence[0] == "H":
        child = subprocess.Popen(["sleep", "600"])
        (home / "child.draft").write_text(str(child.pid))
        (home / "child.draft").rename(home / "child")
        child.wait()
    if sequence.startswith("NEAR"):  # Ends only if another one runs beside it.
        while len((home / "calls").read_text().split()) < 2:
            time.sleep(0.01)
    return sequence.replace("W", "A") if sequence[0] == "W" else sequence
"""

_FRAG1D = """
home = Path(sys.argv[0]).parent
if not (home / "data").is_dir():  # As when it is started through a link.
    sys.exit(0)
options = dict(zip(sys.argv[1:-1:2], sys.argv[2:-1:2]))
assert set(options) == {"-cpu", "-blastdb", "-outpath", "-outname", "-tmpdir"}
assert os.path.isabs(options["-blastdb"])
Path(options["-tmpdir"], "litter").touch()
sequence = read_query(sys.argv[-1], home)
assert 10 <= len(sequence) <= 8000
rows = [f"{n} {aa} R 0.8 A 0.7 H 0.7" for n, aa in enumerate(sequence[:-1], 1)]
rows += [f"{len(sequence)} {sequence[-1]} R 0.874 G 0.000 T 0.000", "//END"]
if sequence[0] == "Y":
    rows = ["Frag1D failed for this query//END"]
output = Path(options["-outpath"], options["-outname"] + ".predfrag1d")
output.write_text("\\n".join(["# Frag1D", "//BEGIN query 1, id = query_0", *rows]))
"""

_MUFOLD_SS = """
sequence = read_query(sys.argv[1], Path(__file__).parent)
output = Path(sys.argv[2].removeprefix("--to="))
output.write_text(f">query\\n{sequence}\\n{'T' * len(sequence)}\\n")
"""


def _write_script(path, body):
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable} -S\n" + dedent(_MISBEHAVIOUR) + body)
    path.chmod(0o755)
    return path


def install_frag1d(folder):
    """Returns the script and the database."""
    script = _write_script(folder / "frag1d" / "frag1d.sh", _FRAG1D)
    (script.parent / "data").mkdir()
    (folder / "uniref.00.phr").touch()
    return script, folder / "uniref"


def install_mufold_ss(folder):
    """Returns the script and the command template."""
    script = _write_script(folder / "my $(ss8)" / "predict.py", _MUFOLD_SS)
    return script, shlex.quote(str(script)) + " {fasta} --to={output}"


def calls_of(script):
    path = script.parent / "calls"
    return path.read_text().split() if path.exists() else []


def hhm_text(sequence, transitions="0 * * * * * * 1000 0 0"):
    lines = ["HHsearch 1.5", "SEQ", ">Consensus", "xxx", "#", "HMM    " + "\t".join(AMINO_ACIDS)]
    lines += ["M->M\tM->I", "0\t*"]
    for number, letter in enumerate(sequence, 1):
        emissions = "\t".join("0" if letter == other else "*" for other in AMINO_ACIDS)
        lines += [f"{letter} {number} {emissions}\t{number}", f"   {transitions}\t", ""]
    return "\n".join([*lines, "//", ""])


def frag1d_text(sequence):
    return "".join(f"{n:5} {aa} R 0.8 A 0.7 H 0.7\n" for n, aa in enumerate(sequence, 1))


def netsurfp_text(*proteins):
    """Each protein is a header, a sequence and its states."""
    names = "id, seq, n, rsa, asa, q3, p[q3_H], p[q3_E], p[q3_C], q8, "
    lines = [names + ", ".join(f"p[q8_{state}]" for state in "GHIBESTC") + ", phi, psi, disorder"]
    for header, sequence, states in proteins:
        for n, (letter, state) in enumerate(zip(sequence, states, strict=True), 1):
            lines.append(f">{header},{letter},{n},.5,9,C,.1,.1,.8,{state}" + ",0.125" * 11)
    return "\n".join(lines) + "\n"
