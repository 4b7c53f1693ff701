import re
import subprocess
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from backbones import hairpin, write_pdb
from hypothesis import given
from hypothesis import strategies as st
from support import (
    EXAMPLE,
    UBIQUITIN,
    environment,
    on_a_terminal,
    random_protein,
    require_program,
    run,
)

from mufold_betaturn import Protein, assign, figure
from mufold_betaturn.output import WRITERS, Options
from mufold_betaturn.output.style import label
from mufold_betaturn.structures.matching import observe

LITE = ("--model", "lite")


def texts_of(svg):
    return [node.text for node in ElementTree.parse(svg).findall(".//{*}text")]


@given(length=st.integers(1, 300), seed=st.integers(0, 99))
def test_in_text_everything_lines_up_under_its_residue(lite, length, seed):
    prediction = lite.predict(random_protein(length, seed))
    blocks = "".join(WRITERS["text"]([prediction], Options())).partition(" start ")[0]
    sequence, confidence, drawn = "", "", set()
    for line in blocks.splitlines()[1:]:
        margin, body = line[:12].strip(), line[12:]
        if margin.isdecimal():
            offset, sequence = int(margin), sequence + body
        elif margin == "confidence":
            confidence += body
        else:
            names = re.finditer("VIII|VIa1|VIa2|VIb-|IV--|II′-|II--|I′--|I---", body)
            drawn |= {(offset + name.start(), name[0].strip("-")) for name in names}
    assert sequence == prediction.sequence
    assert confidence == "".join(f"{min(p, 0.9):.3f}"[2] for p in prediction.residues.p_turn)
    assert drawn == {(turn.start, label(turn.type)) for turn in prediction.turns}


def test_text_is_coloured_on_a_terminal_alone():
    command = ("predict", "-q", EXAMPLE, "--format", "text", *LITE)
    plain = run(*command).stdout
    coloured = on_a_terminal(*command, env=environment(TERM="xterm", NO_COLOR=""))
    assert "\x1b[" in coloured
    assert re.sub("\x1b.*?m", "", coloured).split() == plain.split()
    assert (
        on_a_terminal(*command, env=environment(TERM="xterm", NO_COLOR=1)).split() == plain.split()
    )
    assert "\x1b" not in plain + run("predict", "-", *command[3:], input=">\x1b[2J\nMKLP").stdout


@pytest.mark.parametrize("options", [(), ("--all",)])
def test_gff3_passes_the_validator_whatever_the_ids(tmp_path, lite, options):
    require_program("gt")
    names = ["sp|P1|A", ">a;b=c,d%é", "#x", "sp|P1|A~2"]
    text = "".join(f">{name}\n{UBIQUITIN}*MK\n" for name in names) + ">none\nMK\n"
    run("predict", "-", *LITE, *options, "-o", tmp_path / "out.gff", input=text)
    command = ["gt", "gff3validator", "-typecheck", "so", tmp_path / "out.gff"]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "input is valid GFF3\n"
    rows = [line.split("\t") for line in (tmp_path / "out.gff").read_text().splitlines()]
    found = [(unquote(r[0]), int(r[3]), int(r[4])) for r in rows if r[2:3] == ["beta_turn"]]
    turns = lite.predict(UBIQUITIN).turns
    assert found == [(name, turn.start, turn.end) for name in names for turn in turns]


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF")])
def test_the_extension_chooses_the_picture(tmp_path, name, start):
    result = run("report", "-q", "-", *LITE, "-o", tmp_path / name, input=">蛋白\nMKLPDG\n>b\nM")
    assert ((tmp_path / name).read_bytes()[:4], result.stderr) == (start, "")


def test_a_figure_shows_the_region_its_turns_and_the_id_as_it_is(tmp_path, lite):
    name = r"<b>$\frac$&"
    text = f">other\nMK?\n>{name}\n{UBIQUITIN}\n"
    run(
        "report",
        "-",
        *LITE,
        "--id",
        name,
        "--region",
        "41-60",
        "-o",
        tmp_path / "a.svg",
        input=text,
    )
    texts = texts_of(tmp_path / "a.svg")
    assert f"{name}, residues 41\N{EN DASH}60" in texts
    assert UBIQUITIN[40:60] in "".join(texts)
    assert f"Threshold ({lite.turn_threshold})" in texts
    assert "I\N{PRIME}" in texts


@pytest.mark.parametrize("length", [4, 12, 640, 641, 9000])
def test_every_turn_has_a_bar_and_the_figure_fits_a_page(lite, length):
    prediction = lite.predict(random_protein(length))
    drawing = figure(prediction)
    tracks = [axes for axes in drawing.axes if axes.get_ylabel() == "Predicted"]
    bars = [
        path.get_extents() for axes in tracks for c in axes.collections for path in c.get_paths()
    ]
    assert {round(bar.intervalx.mean() - 1.5) for bar in bars} == {
        t.start for t in prediction.turns
    }
    assert (drawing.get_size_inches() <= (7.2, 15)).all()


def test_a_prediction_shows_as_its_figure_in_a_notebook(lite):
    assert lite.predict(Protein("p", UBIQUITIN))._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("sequence", "start"),
    [("MKVTPDGTVE", 4), ("HHHHMKVTPDGTVEW", 8), ("KVTPDGT", 3), ("WWMKVTPEGTVE", 6)],
)
def test_observed_turns_move_to_the_sequences_own_positions(tmp_path, sequence, start):
    chains = assign(write_pdb(tmp_path / "x.pdb", hairpin(first=101)))
    seen = observe(sequence, chains)
    assert (seen.turns[0].start, seen.turns[0].author_start) == (start, "104")
    assert seen.resolved.tolist() == [letter not in "HW" for letter in sequence]
    assert observe(UBIQUITIN + "VTPDG", chains) is None


@pytest.mark.parametrize(
    ("arguments", "records", "status", "cause"),
    [
        (["-o", "a.tsv"], 1, 2, ".html"),
        (["-o", "a.png", "--region", "9-2"], 1, 2, "45-48"),
        (["-o", "a.png", "--region", "77-80"], 1, 1, "has 76 residues"),
        (["-o", "a.png", "--id", "p7"], 2, 1, "no record p7. The ids begin: p0, p1"),
        (["-o", "a.png", "--structure", "x.pdb"], 1, 1, "No chain of x.pdb"),
        (["-o", "a.png"], 11, 1, "at most 10"),
        (["-o", "a.html"], 2001, 1, "at most 2,000"),
    ],
)
def test_faults_are_found_before_a_model_is_loaded(tmp_path, arguments, records, status, cause):
    write_pdb(tmp_path / "x.pdb", hairpin())
    text = "".join(f">p{n}\n{UBIQUITIN}\n" for n in range(records))
    messages = run("report", "-", *arguments, input=text, cwd=tmp_path, status=status).stderr
    assert cause in messages
    assert "Model" not in messages
    assert [path.name for path in tmp_path.iterdir()] == ["x.pdb"]
