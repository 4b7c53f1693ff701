import functools
import gzip
import itertools
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import programs
import pytest
from programs import calls_of, frag1d_text, hhm_text, netsurfp_text
from support import (
    COMMAND,
    EXAMPLE,
    PROTEIN_G,
    UBIQUITIN,
    environment,
    heed_interrupts,
    on_a_terminal,
    random_protein,
    require_program,
    run,
    table,
    wait_until,
)

from mufold_betaturn import FeatureError, InputError, Predictor, ProgramError, Protein, Sources
from mufold_betaturn.features.embedding import Embedder
from mufold_betaturn.features.sources.supply import Supply
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.manifest import EXTERNAL
from mufold_betaturn.runtime.model import load_model

SUMO = "EYIKLKVIGQDSSEIHFKVKMTTHLKKLKESYCQRQGVPMNSLRFLFEGQRIADNHTPKELGMEEEDVIEVYQEQTGG"
NEDD8 = "MLIKVKTLTGKEIEIDIEPTDKVERIKERVEEKEGIPPQQQRLIYSGKQMNDEKTAADYKILGGSVLHLVLALRGG"


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    """A real HHblits database of two families."""
    require_program("hhblits")
    folder = tmp_path_factory.mktemp("hh suite")
    (folder / "msa").mkdir()
    (folder / "msa" / "nedd8").write_text(f">nedd8\n{NEDD8}\n")
    (folder / "msa" / "sumo").write_text(f">sumo\n{SUMO}\n")
    translate = shutil.which("cstranslate") or "/usr/libexec/hhsuite/cstranslate-plain"
    for command in (
        "ffindex_build -s tiny_a3m.ffdata tiny_a3m.ffindex msa",
        f"{translate} -f -x 0.3 -c 4 -I a3m -i tiny_a3m -o tiny_cs219",
    ):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "tiny"


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """The two stand-in programs, an empty folder for files, and a home with no encoder."""
    monkeypatch.setenv("MUFOLD_BETATURN_HOME", str(tmp_path / "home"))
    script, blast = programs.install_frag1d(tmp_path)
    ss_script, template = programs.install_mufold_ss(tmp_path)
    (tmp_path / "files").mkdir()
    return SimpleNamespace(
        frag1d=script,
        frag1d_settings={"frag1d": script, "frag1d_db": blast},
        ss=ss_script,
        template=template,
        files=tmp_path / "files",
        options=["--frag1d", script, "--frag1d-db", blast, "--mufold-ss", template],
    )


def supplied(*sequences, threads=2, **settings):
    proteins = [s if isinstance(s, Protein) else Protein("p", s) for s in sequences]
    return list(Supply(Sources(**settings), EXTERNAL).stream(iter(proteins), threads, no_progress))


def with_profiles(folder, **sequences):
    for name, sequence in sequences.items():
        (folder / f"{name}.hhm").write_text(hhm_text(sequence))
    return "".join(f">{name}\n{sequence}\n" for name, sequence in sequences.items())


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def test_the_three_programs_run_from_the_environment_without_an_encoder(tools, database):
    settings = environment(
        MUFOLD_BETATURN_HHBLITS_DB=database,
        MUFOLD_BETATURN_FRAG1D=tools.frag1d,
        MUFOLD_BETATURN_FRAG1D_DB=tools.frag1d_settings["frag1d_db"],
        MUFOLD_BETATURN_MUFOLD_SS=tools.template,
        HF_HUB_OFFLINE=1,
    )
    text = f">../$(touch x);a\n{UBIQUITIN.lower()}*\n"
    result = run("predict", "-", "--format", "json", input=text, env=settings, cwd=tools.files)
    document = json.loads(result.stdout)
    [protein] = document["proteins"]
    assert (document["model"]["name"], len(protein["residues"])) == ("paper", 76)
    assert protein["features"] == {"profile": "hhblits", "frag1d": "frag1d", "ss8": "mufold-ss"}
    assert "profile from hhblits; frag1d from frag1d; ss8 from mufold-ss" in result.stderr
    assert list(tools.files.iterdir()) == []
    assert run("info", env=settings).stdout.count("ready: ") == 3


def test_hhblits_finds_the_relative_and_keeps_a_tag(tools, database):
    tagged, orphan = supplied("HHHHHHGS" + UBIQUITIN, PROTEIN_G, hhblits_db=database)
    [rows] = tagged.rows["profile"]
    assert rows[2, :20].nonzero()[0].tolist() == [6]
    assert rows[9, :20].nonzero()[0].tolist() == [9, 13]  # Ubiquitin's Q2 is L in NEDD8.
    assert rows[9, 21] == 0  # No pseudocounts.
    assert (orphan.rows["profile"][0][:, :20] > 0).sum() == len(PROTEIN_G)


def test_an_alignment_goes_through_hhmake_however_it_was_saved(tools):
    require_program("hhmake")
    text = f"#76\t1\r\n>101\r\n{UBIQUITIN}\r\n>b\r\n{NEDD8[:9]}ggg{NEDD8[9:]}\r\n\0"
    (tools.files / "p.a3m.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    (tools.files / "ragged.a3m").write_text(f">a\n{UBIQUITIN}\n>b\nMQI\n")
    good, bad = supplied(UBIQUITIN, Protein("ragged", UBIQUITIN), features=tools.files)
    assert good.rows["profile"][0][1, :20].nonzero()[0].tolist() == [9, 13]
    assert "ragged.a3m cannot be used: hhmake ended with status 1. The log ends: " in bad.cause


def test_every_mix_of_sources_works(standard, tmp_path, database):
    encoder = load_model("paper").manifest.recipe.encoder
    embed = functools.cache(Embedder(encoder, Network(load_encoder(encoder))))
    script, blast = programs.install_frag1d(tmp_path)
    choices = {
        "profile": ({"hhblits_db": database}, "p.hhm", hhm_text(PROTEIN_G)),
        "frag1d": ({"frag1d": script, "frag1d_db": blast}, "p.predfrag1d", frag1d_text(PROTEIN_G)),
        "ss8": ({"mufold_ss": programs.install_mufold_ss(tmp_path)[1]}, "p.ss8", ">\n" + "T" * 56),
    }
    results = {}
    for mix in itertools.product(["program", "file", "stand-in"], repeat=3):
        settings, folder = {"cache": tmp_path / "cache"}, tmp_path / "-".join(mix)
        folder.mkdir()
        for source, (program, name, text) in zip(mix, choices.values(), strict=True):
            settings |= {"program": program, "file": {"features": folder}}.get(source, {})
            if source == "file":
                (folder / name).write_text(text)
        predictor = Predictor("paper", sources=Sources(**settings), embeddings=embed)
        prediction = predictor.predict(Protein("p", PROTEIN_G))
        origins = [origin.partition(":")[0] for origin in prediction.features.values()]
        assert [o if o in ("file", "stand-in") else "program" for o in origins] == list(mix)
        results[mix] = prediction.windows.p_turn
    # Here each program says what its file does, and neither what the stand-in does.
    for one, other in itertools.combinations(results, 2):
        is_alike = [s == "stand-in" for s in one] == [s == "stand-in" for s in other]
        assert np.allclose(results[one], results[other], atol=1e-3) == is_alike


def test_transitions_and_counts_cannot_mislead_the_bundled_weights(tools):
    (tools.files / "p.predfrag1d").write_text(frag1d_text(UBIQUITIN))
    (tools.files / "p.ss8").write_text(">p\n" + "C" * 76)
    results = []
    for transitions in ("0 * * * * * * 1000 0 0", "5 5471 5471 2000 249 2000 249 14000 9000 9000"):
        (tools.files / "p.hhm").write_text(hhm_text(UBIQUITIN, transitions))
        predictor = Predictor(sources=Sources(features=tools.files))
        results.append(predictor.predict(Protein("p", UBIQUITIN)).windows.p_types)
    np.testing.assert_array_equal(*results)


def test_a_failing_program_fails_its_protein_alone(tools, tmp_path):
    first = {"crash": programs.CRASH, "silent": programs.SILENT, "wrong": programs.WRONG}
    sequences = {name: letter + PROTEIN_G for name, letter in first.items()}
    sequences |= {"gave_up": programs.GIVE_UP + PROTEIN_G, "short": "MKLPDG", "good": PROTEIN_G}
    text = with_profiles(tools.files, **sequences) + f">lacking\n{UBIQUITIN}\n"
    options = [*tools.options, "--features", tools.files, "--failures", tmp_path / "failures"]
    (tmp_path / "tmp").mkdir()
    settings = environment(TMPDIR=tmp_path / "tmp")
    result = run("predict", "-", *options, input=text, status=3, env=settings)
    assert {row["id"] for row in table(result.stdout)} == {"good"}
    causes = {row["id"]: row["cause"] for row in table((tmp_path / "failures").read_text())}
    assert "status 1. The log ends: working hard | out of memory" in causes["crash"]
    assert "frag1d wrote no result" in causes["silent"]
    assert "mufold-ss wrote no result" in causes["silent"]
    assert "another sequence (residue 1 is A, not W)" in causes["wrong"]
    assert "Frag1D failed" in causes["gave_up"]
    assert "at least 10 residues" in causes["short"]
    assert "no lacking.hhm or lacking.a3m" in causes["lacking"]
    assert all(f"{name} failed: " in result.stderr for name in causes)
    assert UBIQUITIN not in calls_of(tools.frag1d)
    assert list((tmp_path / "tmp").iterdir()) == []


def test_if_every_protein_fails_there_is_no_output(tools, tmp_path):
    text = with_profiles(tools.files, only=programs.CRASH + PROTEIN_G)
    options = [*tools.options, "--features", tools.files, "-o", tmp_path / "out.tsv"]
    assert "No protein" in run("predict", "-", *options, input=text, status=1).stderr
    assert not (tmp_path / "out.tsv").exists()
    sources = Sources(features=tools.files, mufold_ss=tools.template, **tools.frag1d_settings)
    with pytest.raises(FeatureError, match="only failed"):
        Predictor(sources=sources).predict(Protein("only", programs.CRASH + PROTEIN_G))


def test_the_timeout_ends_the_whole_process_group(tools):
    [failure] = supplied(programs.HANG + PROTEIN_G, mufold_ss=tools.template, timeout=2)
    assert "ran for over 2 s (--timeout)" in failure.cause
    wait_until(lambda: not is_alive((tools.ss.parent / "child").read_text()))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interruption_ends_the_whole_process_group(tools, tmp_path, stop):
    (tmp_path / "in.fasta").write_text(with_profiles(tools.files, p=programs.HANG + PROTEIN_G))
    arguments = ["predict", tmp_path / "in.fasta", *tools.options, "--features", tools.files]
    child = tools.frag1d.parent / "child"
    with subprocess.Popen([*COMMAND, *arguments], preexec_fn=heed_interrupts) as process:
        wait_until(child.exists)
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
    wait_until(lambda: not is_alive(child.read_text()))


def test_a_terminal_shows_the_searches_progress(tools, tmp_path):
    (tmp_path / "in.fasta").write_text(with_profiles(tools.files, p=PROTEIN_G))
    arguments = ["predict", tmp_path / "in.fasta", *tools.options, "--features", tools.files]
    assert "Searches done" in on_a_terminal(
        *arguments, stream="stderr", env=environment(TERM="xterm")
    )


def test_searches_run_side_by_side(tools):
    outcomes = supplied("NEARA", "NEARC", mufold_ss=tools.template, timeout=60, threads=2)
    assert [outcome.origins["ss8"] for outcome in outcomes] == ["mufold-ss"] * 2


def test_results_are_cached_by_sequence_program_options_and_database(tools, tmp_path):
    def searches(*sequences, **changes):
        before = len(calls_of(tools.frag1d)), len(calls_of(tools.ss))
        supplied(*sequences, **{"mufold_ss": tools.template, **tools.frag1d_settings} | changes)
        return len(calls_of(tools.frag1d)) - before[0], len(calls_of(tools.ss)) - before[1]

    assert searches(PROTEIN_G, PROTEIN_G) == (1, 1)
    assert searches(PROTEIN_G, UBIQUITIN) == (1, 1)
    assert searches(PROTEIN_G, mufold_ss=tools.template + " --fast") == (0, 1)
    (tmp_path / "uniref.00.phr").write_text("a new release")
    assert searches(PROTEIN_G) == (1, 0)
    os.utime(tools.ss, (0, time.time() + 9))
    assert searches(PROTEIN_G) == (0, 1)
    for entry in (tmp_path / "home" / "searches" / "v1").glob("*/*/*"):
        entry.write_text(entry.read_text()[:40])
    assert searches(PROTEIN_G) == (1, 1)
    assert searches(programs.WRONG + PROTEIN_G) == searches(programs.WRONG + PROTEIN_G) == (1, 1)


def test_two_runs_can_share_a_cache(tools, tmp_path):
    sequences = {f"p{n}": "M" + random_protein(30, n) for n in range(6)}
    (tmp_path / "in.fasta").write_text(with_profiles(tools.files, **sequences))
    options = [*tools.options, "--features", tools.files, "--cache", tmp_path / "shared"]
    command = [*COMMAND, "predict", tmp_path / "in.fasta", *options]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    one, other = (process.communicate()[0] for process in runs)
    assert (one, [process.returncode for process in runs]) == (other, [0, 0])
    assert len(list((tmp_path / "shared").glob("v1/*/*/*"))) == 12


def test_long_chains_are_split_for_frag1d_and_breaks_are_respected(tools):
    [result] = supplied("M" * 8001 + "*MK*" + PROTEIN_G, **tools.frag1d_settings)
    long, too_short, last = result.rows["frag1d"]
    assert sorted(map(len, calls_of(tools.frag1d))) == [56, 8000]  # Its two pieces are alike.
    assert (len(long), too_short, len(last)) == (8001, None, 56)


def test_frag1d_may_be_a_link_and_its_database_under_blastdb(tools, tmp_path, monkeypatch):
    (tmp_path / "link.sh").symlink_to(tools.frag1d)
    monkeypatch.setenv("BLASTDB", f"/nowhere:{tmp_path}")
    [result] = supplied(PROTEIN_G, frag1d=tmp_path / "link.sh", frag1d_db="uniref")
    assert result.origins["frag1d"] == "frag1d"


def test_frag1d_is_given_no_path_that_a_shell_would_split(tools, tmp_path):
    (tmp_path / "a;b.phr").touch()
    with pytest.raises(ProgramError, match="cannot handle the ';'"):
        supplied(PROTEIN_G, frag1d=tools.frag1d, frag1d_db=tmp_path / "a;b")


def test_files_are_matched_by_listing(tools, tmp_path):
    (tmp_path / "outside.ss8").write_text(">a\nCCCC")
    (tools.files / "._a.ss8").write_bytes(b"\0\5")
    (tools.files / "a.fasta.SS8").write_text(">a\nHHHH")
    (tools.files / "sp|P1|e\u0301.ss8_simp").write_text(">a\nMKLP\nEEEE")
    (tools.files / "all.csv").write_text(
        netsurfp_text(("b x, y", "GGGG", "TTTT"), ("c_1", "WWWW", "SSSS"))
    )
    (tools.files / "notes.csv").write_text("a,b\n")
    asked = {"a": "MKLP", "a~2": "MK*LP", "sp|P1|é": "MKLP", "b": "GGGG", "c/1": "WWWW"}
    asked |= {"../outside": "MKLP", "b~2": "AAAA"}
    *found, outside, other = supplied(*map(Protein, asked, asked.values()), features=tools.files)
    states = ["HGIEBTSC"[result.rows["ss8"][-1][-1].argmax()] for result in found]
    assert states == list("HHETS")
    assert found[3].origins == {"profile": "stand-in", "frag1d": "stand-in", "ss8": "file:all.csv"}
    assert "no ../outside.ss8" in outside.cause
    assert "another sequence" in other.cause


def test_a_program_does_the_proteins_that_have_no_file(tools):
    (tools.files / "a.ss8").write_text(">a\nHHHH")
    proteins = Protein("a", "MKLP"), Protein("b", "MKLA")
    results = supplied(*proteins, features=tools.files, mufold_ss=tools.template)
    assert [result.origins["ss8"] for result in results] == ["file:a.ss8", "mufold-ss"]


def test_a_folder_without_feature_files_is_no_reason_to_use_stand_ins(tools):
    with pytest.raises(InputError, match=r"holds none of ID\.hhm"):
        supplied(PROTEIN_G, features=tools.files)


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["--model", "lite", "--features", "."], 2, "lite cannot use --features"),
        (["--model", "standard", "--hhblits-db", "x"], 2, "cannot use --hhblits-db"),
        (["--cache", "x"], 2, "cannot use --cache"),
        (["--frag1d", "x"], 2, "--frag1d-db"),
        (["--features", ""], 2, "is empty"),
        (["--mufold-ss", "ss {fasta}"], 2, "{output}"),
        (["--mufold-ss", "ss {fasta} > {output}"], 2, "without a shell"),
        (["--mufold-ss", "ss {fasta} {output}", "--timeout", "nan"], 2, "timeout"),
        (["--mufold-ss", "no-such-ss {fasta} {output}"], 1, "no-such-ss was not found"),
        (["--frag1d", "nowhere/frag1d.sh", "--frag1d-db", "x"], 1, "was not found"),
        (["--frag1d", "frag1d", "--frag1d-db", "x"], 1, "no BLAST database x"),
        (["--features", "nowhere"], 1, "No such file"),
    ],
)
def test_faults_are_found_before_any_work(tools, tmp_path, arguments, status, cause):
    result = run("predict", EXAMPLE, *arguments, cwd=tmp_path, status=status)
    assert cause in result.stderr
    assert (result.stdout, calls_of(tools.frag1d)) == ("", [])


def test_a_wrong_database_gets_a_hint_and_a_missing_program_its_package(tools, database):
    command = ("predict", EXAMPLE, "--hhblits-db", database.parent)
    assert f"Did you mean {database}?" in run(*command, status=1).stderr
    assert "apt install hhsuite" in run(*command, status=1, env=environment(PATH="")).stderr


def test_what_is_typed_wins_over_the_environment(tools):
    settings = environment(MUFOLD_BETATURN_HHBLITS_DB="nowhere")
    messages = run("predict", EXAMPLE, "--model", "lite", env=settings).stderr
    assert "lite has no use for MUFOLD_BETATURN_HHBLITS_DB" in messages
    options = [*tools.options, "--features", tools.files]
    text, settings = (
        with_profiles(tools.files, p=PROTEIN_G),
        environment(MUFOLD_BETATURN_MODEL="lite"),
    )
    assert "Model paper" in run("predict", "-", *options, input=text, env=settings).stderr
    with pytest.raises(ValueError, match="cannot use"):
        Predictor("lite", sources=Sources(features=tools.files))


def test_evaluate_scores_the_chains_that_have_files(tools, tmp_path):
    with_profiles(tools.files, b=PROTEIN_G)
    chains = [{"id": n, "sequence": PROTEIN_G, "turn": "01" * 28} for n in "ab"]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, chains)))
    options = [*tools.options, "--features", tools.files, "--format", "json"]
    result = run("evaluate", tmp_path / "set.jsonl", *options, status=3)
    assert json.loads(result.stdout)["chains"] == 1
