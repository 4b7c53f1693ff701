import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from programs import frag1d_text, hhm_text, netsurfp_text
from support import AMINO_ACIDS, UBIQUITIN

from mufold_betaturn import FeatureError
from mufold_betaturn.features import frag1d, profile, ss8
from mufold_betaturn.features.sources.program import read_feature
from mufold_betaturn.features.tracks import rows_for
from mufold_betaturn.text import read_lines
from mufold_betaturn.training.chains import read_chains


def porter(sequence, states):
    rows = enumerate(zip(sequence, states, strict=True), 1)
    body = "".join(f"{n}\t{aa}\t{state}" + "\t0.125" * 8 + "\n" for n, (aa, state) in rows)
    return "#\tAA\tSS\tG\tH\tI\tE\tB\tC\tS\tT\n" + body


def raptorx(sequence, states):
    rows = porter(sequence, states.replace("C", "L")).replace("\t", " ").partition("\n")[2]
    return "#DeepConCNF_SS8: eight-class secondary structure\n#probabilities\n\n" + rows


def dssp(sequence, states):
    pairs = zip(sequence.replace("C", "a"), states.replace("C", " "), strict=True)
    rows = [f"{n:5}{n:5} B {aa}  {state}   0   0" for n, (aa, state) in enumerate(pairs, 3)]
    other_chain = ["    1    1 A W  P", "    2        !*"]
    return "\n".join(["==== DSSP", "  #  RESIDUE AA STRUCTURE", *other_chain, *rows])


LAYOUTS = [
    porter,
    raptorx,
    dssp,
    lambda sequence, states: f">name\n{sequence}\n{states.replace('C', 'L')}\n",
    lambda sequence, states: f">name\n{states[:3]}\n{states[3:].replace('C', '-').lower()}\n",
    lambda sequence, states: netsurfp_text(("a, b", "W", "C"), ("c,d", sequence, states)),
    lambda sequence, states: netsurfp_text(("x", sequence, states)).replace(",", ";"),
    lambda sequence, states: "".join(
        f"{line},extra,\n"
        for line in netsurfp_text(("x, y", sequence, states)).upper().splitlines()
    ),
]


@given(
    residues=st.lists(st.tuples(*map(st.sampled_from, (AMINO_ACIDS, ss8.STATES))), min_size=4),
    layout=st.sampled_from(LAYOUTS),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_every_layout_of_eight_states_reads_alike(tmp_path, residues, layout, encoding, newline):
    sequence, states = map("".join, zip(*residues, strict=True))
    path = tmp_path / "any.ss8"
    path.write_text(layout(sequence, states), encoding, newline=newline)
    rows = read_feature("ss8", path, sequence, "it")
    np.testing.assert_array_equal(rows, np.eye(8)[["HGIEBTSC".index(s) for s in states]])


def test_the_real_profile(shared):
    rows = read_feature("profile", shared / "samples" / "ubiquitin.hhm", UBIQUITIN, "it")
    assert rows.shape == (76, 30)
    glutamine = 2**-1.337
    assert rows[1, [0, 13]] == pytest.approx([0, glutamine / (glutamine + 0.05)])
    assert rows[1, 20:] == pytest.approx([1 / 1.5, 0, 0, 0, 0, 0, 0, 2.385 / 7.385, 0, 0])


def test_real_deep_profiles_match_their_chains(shared):
    chains = [c for n in ("valid", "test") for c in read_chains(shared / f"data/{n}.jsonl.gz")]
    sequences = {chain.id: chain.sequence for chain in chains}
    files = list((shared / "data" / "hhm").iterdir())
    assert len(files) == 18
    for path in files:
        rows = read_feature("profile", path, sequences[path.stem], "it")[:, :20]
        np.testing.assert_allclose((0.05 * rows / (1 - rows)).sum(axis=1), 1, atol=0.02)


@pytest.mark.parametrize(
    ("name", "length", "first", "states"),
    [("query", 265, "GSHM", "RTT"), ("testseq-2009", 367, "EEGL", "RHA")],
)
def test_real_frag1d_output(shared, name, length, first, states):
    [track] = frag1d.parse(read_lines(shared / "samples" / f"{name}.predfrag1d"))
    assert (track.rows.shape, track.sequence[:4]) == ((length, 14), first)
    assert "".join(("HSR" + "SHT" + "SRUVKATG")[i] for i in track.rows[0].nonzero()[0]) == states
    assert track.rows.sum(axis=1).tolist() == [3] * (length - 1) + [1]


def test_a_certain_stand_in_equals_the_programs_output():
    coil, alpha = np.eye(8, dtype=np.float32)[[[7] * 5, [5] * 5]]
    [track] = frag1d.parse(frag1d_text("MKLPD").splitlines())
    np.testing.assert_array_equal(frag1d.from_states(coil, alpha), track.rows)


def test_rare_letters_may_be_rewritten_and_gap_rows_are_dropped():
    assert len(rows_for("MUKB", profile.parse(hhm_text("-XC-KD").splitlines()))) == 4


@pytest.mark.parametrize(
    ("parse", "text", "cause"),
    [
        (profile.parse, ">a\nMKLP", "no HH-suite profile"),
        (profile.parse, hhm_text("MKLP")[:-4], "cut short"),
        (profile.parse, hhm_text("MKLP", "0 * *"), "line 9 is cut short"),
        (profile.parse, hhm_text("MKLPD"), "5 residues, not 4"),
        (profile.parse, hhm_text("MKAP"), "residue 3 is A, not L"),
        (frag1d.parse, "//BEGIN\nFrag1D failed for this query//END", "Frag1D failed"),
        (frag1d.parse, "# Num AA\n", "no residue rows"),
        (frag1d.parse, frag1d_text("MKLP")[:-7], "line 4"),
        (frag1d.parse, frag1d_text("MKLP").replace(" A ", " Q "), "state 'Q'"),
        (ss8.parse, "", "no residue rows"),
        (ss8.parse, "1 M C 0.9 0.1 0.0", "three states"),
        (ss8.parse, ">a\nMKLP\n", "state"),
        (ss8.parse, ">a\nCCCC\n>b\nHHHH", "several records"),
        (ss8.parse, ">a\nCCCCC", "5 residues, not 4"),
        (ss8.parse, netsurfp_text(("a", "MKLP", "CCCC")).replace(",2,", ",3,"), "out of order"),
    ],
)
def test_a_bad_file_is_explained(parse, text, cause):
    with pytest.raises(FeatureError, match=cause):
        rows_for("MKLP", parse(text.splitlines()))


@given(st.sampled_from([profile.parse, frag1d.parse, ss8.parse]), st.data())
def test_a_damaged_file_gives_its_rows_or_a_message(parse, data):
    whole = {profile.parse: hhm_text("MKLP"), frag1d.parse: frag1d_text("MKLP")}
    text = whole.get(parse) or data.draw(st.sampled_from(LAYOUTS))("MKLP", "CHTE")
    start = data.draw(st.integers(0, len(text)))
    text = text[:start] + data.draw(st.text(max_size=3)) + text[start + 2 :]
    try:
        rows = rows_for("MKLP", parse(text.splitlines()))
    except FeatureError:
        return
    assert len(rows) == 4
    assert ((rows >= 0) & (rows <= 1)).all()
