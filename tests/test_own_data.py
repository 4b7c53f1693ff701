"""From a user's structures to a data set, a model and its figures."""

import json
import random
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from backbones import EXTENDED, TYPE_ANGLES, atom_lines, hairpin, seqres, write_pdb
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, UBIQUITIN, environment, require_program, run, table

from mufold_betaturn import Predictor
from mufold_betaturn.runtime.manifest import Architecture, Recipe, Schedule
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.training.chains import read_chains
from mufold_betaturn.training.families import split_by_family


def write_motif_structure(path, sequence):
    """Straight, but for a type I turn at each WW and a type I' at each CC."""
    angles = [EXTENDED] * len(sequence)
    for i in range(len(sequence) - 1):
        if turn_type := {"WW": "I", "CC": "Ip"}.get(sequence[i : i + 2]):
            angles[i : i + 2] = TYPE_ANGLES[turn_type]
    write_pdb(path, atom_lines(sequence, angles))


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    require_program("mmseqs")
    root, generator = tmp_path_factory.mktemp("own data"), random.Random(0)
    (root / "structures").mkdir()
    for number in range(60):
        stretches = (
            "".join(generator.choices("ADEFGHIKLMNPQRSTVY", k=generator.randint(6, 14)))
            for _ in range(6)
        )
        sequence = "".join(s + generator.choice(["WW", "CC"]) for s in stretches) + "AKE"
        write_motif_structure(root / "structures" / f"m{number}.pdb", sequence)
        write_motif_structure(root / "structures" / f"m{number}-mutant.pdb", "MKL" + sequence[5:])
    sets = [root / f"{name}.jsonl.gz" for name in ("train", "valid", "test")]
    run("dataset", root / "structures", "-o", sets[0], "--valid", sets[1], "--test", sets[2])
    schedule = Schedule(12, learning_rate=0.02, weight_decay=0.01, batch_windows=1, balanced=False)
    architecture = Architecture({"one-hot": 16}, 4, 16, 0.02, 0, 1, context_filters=2)
    (root / "recipe.json").write_bytes(
        msgspec.json.encode(Recipe(architecture, schedule, schedule, peptides=0.3))
    )
    run("train", sets[0], "--valid", sets[1], "--recipe", root / "recipe.json", "-o", root / "mine")
    return SimpleNamespace(root=root, sets=sets, model=root / "mine")


def test_homologues_share_a_family_and_a_set(own):
    places = {c.id: (n, c.family) for n, path in enumerate(own.sets) for c in read_chains(path)}
    assert all(places[f"m{n}_A"] == places[f"m{n}-mutant_A"] for n in range(60))
    assert len({family for _, family in places.values()}) == len(set(places.values())) > 20
    assert [len(read_chains(path)) for path in own.sets] == [96, 12, 12]


def test_the_network_learns_from_structures(own):
    found = Predictor(own.model).predict("AKELVSTAWWKELVSTEACCKELVST").turns
    assert {("AWWK", "I"), ("ACCK", "Ip")} <= {(turn.sequence, turn.type) for turn in found}
    held_out = [own.root / "structures" / f"{c.id[:-2]}.pdb" for c in read_chains(own.sets[2])]
    options = ("--model", own.model, "--format", "json")
    figures = json.loads(run("evaluate", *held_out, *options).stdout)
    assert figures == json.loads(run("evaluate", own.sets[2], *options).stdout)
    assert figures["turn_mcc"] > 0.9


def test_adapting_a_bundled_model_improves_it_on_the_users_kind_of_protein(own, tmp_path):
    options = ("--from", "lite", "--type-epochs", 1, "-o", tmp_path / "adapted")
    messages = run("train", own.sets[0], "--valid", own.sets[1], *options).stderr
    assert "two-class, before training" in messages
    before, after = (
        json.loads(run("evaluate", own.sets[2], "--model", model, "--format", "json").stdout)
        for model in ("lite", tmp_path / "adapted")
    )
    assert after["turn_mcc"] > before["turn_mcc"] + 0.2
    assert load_model(tmp_path / "adapted").manifest.recipe.start == "lite"


def test_cross_validation_reports_mean_and_spread_and_resumes(own, tmp_path):
    command = ("train", own.sets[0], "--folds", 2, "--from", own.model, "-o", tmp_path / "cv")
    command += ("--epochs", 1, "--type-epochs", 1)
    first = run(*command)
    result = json.loads((tmp_path / "cv" / "cross-validation.json").read_text())
    scores = [fold["turn_mcc"] for fold in result["folds"]]
    assert [fold["chains"] for fold in result["folds"]] == [48, 48]
    assert result["summary"]["turn"] == pytest.approx(
        {"mean": np.mean(scores), "sd": np.std(scores, ddof=1), "folds": 2}
    )
    assert f"{np.mean(scores):.3f}" in first.stdout
    assert "already exists" in run(*command, status=1).stderr
    (tmp_path / "cv" / "cross-validation.json").unlink()
    again = run(*command)
    assert (again.stdout, "epoch" in again.stderr) == (first.stdout, False)


@given(st.lists(st.integers(0, 12), max_size=60), st.integers(0, 9))
def test_a_split_divides_no_family_and_leaves_no_set_empty(families, seed):
    families += [0, 1, 2]
    parts = split_by_family(families, [0.1, 0.3], seed)
    assert len(set(zip(families, parts, strict=True))) == len(set(families))
    assert set(parts) == {0, 1, 2}


def test_a_record_marks_what_is_unresolved_and_copies_count_once(tmp_path):
    lines = seqres("HHMKVTPDGTVE") + seqres("HHMKVTPDGTVE", "B")
    path = write_pdb(tmp_path / "x.pdb", lines + hairpin()[8:] + hairpin(chain="B", shift=40))
    result = run("dataset", path, env=environment(PATH=""))
    [record] = map(json.loads, result.stdout.splitlines())
    assert (record["id"], record["sequence"], record["family"]) == ("x_B", "HHMKVTPDGTVE", None)
    assert (record["turn"][:6], record["turn"][-3:], record["ss8"][:3]) == ("--0001", "---", "--C")
    assert (record["phi"][:4], record["format_version"]) == ([None, None, None, -120], 1)
    assert "no families" in result.stderr


def test_nothing_is_split_without_families(tmp_path):
    path = write_pdb(tmp_path / "x.pdb", hairpin())
    options = ("-o", tmp_path / "a", "--valid", tmp_path / "b")
    assert "MMseqs2" in run("dataset", path, *options, env=environment(PATH=""), status=1).stderr
    chain = {"id": "u", "sequence": UBIQUITIN, "turn": "0" * 76}
    (tmp_path / "set.jsonl").write_text(json.dumps(chain))
    result = run("train", tmp_path / "set.jsonl", "--folds", 5, "-o", tmp_path / "cv", status=1)
    assert "`family`" in result.stderr


def test_unsure_parts_of_a_predicted_structure_get_no_labels(shared):
    path = shared / "structures" / "awkward" / "AF-Q5VSL9-F1-model_v4.pdb.gz"
    assert json.loads(run("dataset", path, "--min-plddt", 50).stdout)["ss8"].count("-") == 127


def test_the_shipped_list_rebuilds_the_test_sets_chains(shared, tmp_path):
    listed = table((ROOT / "docs" / "chains" / "test.tsv").read_text())
    files = [shared / f"structures/top500/{name}.pdb.gz" for name in ("1aqz", "1bbz", "1lmb")]
    run("dataset", *files, "--chains", ROOT / "docs/chains/test.tsv", "-o", tmp_path / "a.jsonl")
    original = {chain.id: chain for chain in read_chains(shared / "data" / "test.jsonl.gz")}
    rebuilt = read_chains(tmp_path / "a.jsonl")
    assert len(rebuilt) == 3 < len(listed)
    for chain in rebuilt:
        for field in ("sequence", "turn", "family", "helical", "cis"):
            assert getattr(chain, field) == getattr(original[chain.id], field)


def test_a_listed_domain_is_cut_out(tmp_path):
    (tmp_path / "list.csv").write_text("PDB,chain,id,family,first,last\n1ABC,A,part,f,KV,GT\n")
    path = write_pdb(tmp_path / "pdb1abc.ent", hairpin())
    record = json.loads(run("dataset", path, "--chains", tmp_path / "list.csv").stdout)
    assert (record["id"], record["sequence"], record["turn"][-3:]) == ("part", "KVTPDGT", "---")
