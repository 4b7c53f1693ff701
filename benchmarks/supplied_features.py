"""What supplying a feature does to the paper model's MCC, against its stand-in on the same chains.

    python benchmarks/supplied_features.py test.jsonl.gz --profiles a.npz b.npz
    python benchmarks/supplied_features.py valid.jsonl.gz test.jsonl.gz --hhm FOLDER

Each feature is written as its program would write it, and read back through --features.
"""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from mufold_betaturn import Predictor, Protein, Sources
from mufold_betaturn.features.alphabet import AMINO_ACIDS
from mufold_betaturn.features.one_hot import one_hot
from mufold_betaturn.networks.heads import IN_TURN, IS_TURN
from mufold_betaturn.progress import no_progress
from mufold_betaturn.runtime.workers import usable_cpus
from mufold_betaturn.training import metrics
from mufold_betaturn.training.batches import examples_of
from mufold_betaturn.training.chains import read_chains
from mufold_betaturn.training.embedding_cache import filled_cache
from mufold_betaturn.training.profiles import read_profiles
from mufold_betaturn.training.targets import UNKNOWN, labels_of

STRUCTURES = str.maketrans("HGIEBTSC-", "HHHSSRRRR")
SHAPE_GROUPS = str.maketrans("RSUVAKGT", "SSSSHHTT")


def write_profile(profiles, chain, folder):
    """Where the profile is unknown, the residue stands alone, as if it had no homologue."""
    rows = profiles[chain.id]
    rows = np.where(rows.any(1, keepdims=True), rows, one_hot(chain.sequence)[:, :20])
    lines = ["HMM " + " ".join(AMINO_ACIDS), "M->M", "0"]
    for position, (letter, row) in enumerate(zip(chain.sequence, rows, strict=True), 1):
        emissions = " ".join(str(round(-1000 * np.log2(p))) if p else "*" for p in row)
        lines += [f"{letter} {position} {emissions} {position}", "0 * * * * * * 1000 0 0"]
    (folder / f"{chain.id}.hhm").write_text("\n".join([*lines, "//"]))


def write_true_ss8(chain, folder):
    (folder / f"{chain.id}.ss8").write_text(f">{chain.id}\n{chain.ss8}\n")


def write_true_frag1d(chain, folder):
    shapes = chain.shape.replace("-", "R")
    columns = chain.ss8.translate(STRUCTURES), shapes, shapes.translate(SHAPE_GROUPS)
    rows = enumerate(zip(chain.sequence, *columns, strict=True), 1)
    text = "".join(f"{n} {aa} {sec} 1 {s8} 1 {s3} 1\n" for n, (aa, sec, s8, s3) in rows)
    (folder / f"{chain.id}.predfrag1d").write_text(text)


def calls(predictor, chains):
    """For each level: the calls, the truth and the chain of every labelled row."""
    predictions = predictor.predict_many(Protein(c.id, c.sequence) for c in chains)
    rows = {IN_TURN: [], IS_TURN: []}
    for number, (chain, prediction) in enumerate(zip(chains, predictions, strict=True)):
        for head, found in rows.items():
            labels, called = labels_of(chain)[head][:, 0], getattr(prediction, head.level).called
            known = labels != UNKNOWN
            found.append((called[known], labels[known] == 1, np.full(known.sum(), number)))
    return [[np.concatenate(part) for part in zip(*found, strict=True)] for found in rows.values()]


def compare(title, chains, write, start):
    with tempfile.TemporaryDirectory() as folder:
        for chain in chains:
            write(chain, Path(folder))
        supplied = calls(start(sources=Sources(features=folder)), chains)
    cells = []
    for before, after in zip(calls(start(), chains), supplied, strict=True):
        old, new = (metrics.Counts.of(*rows[:2]).mcc for rows in (before, after))
        low, high = metrics.interval(metrics.resampled_mcc(*after) - metrics.resampled_mcc(*before))
        cells.append(f"{old:.3f} → {new:.3f}: {new - old:+.3f} ({low:+.3f} to {high:+.3f})")
    print(f"| {title} | {len(chains)} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--model", default="paper")
    given = parser.add_mutually_exclusive_group(required=True)
    given.add_argument("--profiles", nargs="+", type=Path, help="archives of frequencies by id")
    given.add_argument("--hhm", type=Path, help="a folder of whole ID.hhm files")
    arguments = parser.parse_args()

    chains = [chain for file in arguments.data for chain in read_chains(file)]
    if arguments.hhm:
        files = {path.stem: path for path in arguments.hhm.glob("*.hhm")}
        chains = [chain for chain in chains if chain.id in files]
    encoder = Predictor(arguments.model).model.manifest.recipe.encoder
    cache = filled_cache(encoder, examples_of(chains), usable_cpus(), no_progress)
    start = partial(Predictor, arguments.model, embeddings=cache)

    print("| Supplied | Chains | Residue MCC | Turn MCC |\n|---|---|---|---|")
    if arguments.hhm:
        compare("Whole .hhm files", chains, lambda c, to: shutil.copy(files[c.id], to), start)
        return
    profiles = read_profiles(arguments.profiles, chains)
    profiled = [chain for chain in chains if chain.id in profiles]
    compare("Real profiles", profiled, partial(write_profile, profiles), start)
    compare("True eight states (upper bound)", chains, write_true_ss8, start)
    compare("True Frag1D states (upper bound)", chains, write_true_frag1d, start)


if __name__ == "__main__":
    main()
