"""Runs `predict` on a file and checks it: every row once, peak memory, and jumps at seams.

    python benchmarks/large_inputs.py proteome.fasta.gz --model standard

A seam is where a 700-residue piece starts or ends inside a protein. Linux only.
"""

import argparse
import json
import resource
import subprocess
import sys
import time

import numpy as np

from mufold_betaturn import Protein, read_fasta
from mufold_betaturn.windows import split


def check_rows(protein: Protein, result: dict) -> None:
    sequence = protein.sequence
    residues = [(i + 1, letter) for i, letter in enumerate(sequence) if letter != "*"]
    starts = [i + 1 for i in range(len(sequence) - 3) if "*" not in sequence[i : i + 4]]
    if (
        result["id"] != protein.id
        or [(row["position"], row["residue"]) for row in result["residues"]] != residues
        or [row["start"] for row in result["turns"]] != starts
    ):
        sys.exit(f"{protein.id}: rows are missing, repeated or out of order")


def jumps(rows: list[dict], length: int) -> tuple[np.ndarray, np.ndarray]:
    """The steps in p_turn from row to row: at seams, and elsewhere."""
    steps = np.abs(np.diff([row["p_turn"] for row in rows]))
    pieces, lost = split(length), length - len(rows)
    at_seam = np.zeros(len(steps), bool)
    at_seam[[piece.start - 1 for piece in pieces[1:]]] = True
    at_seam[[piece.stop - lost - 1 for piece in pieces[:-1]]] = True
    return steps[at_seam], steps[~at_seam]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("fasta", nargs="+")
    parser.add_argument("--model", default="standard")
    arguments = parser.parse_args()
    proteins = [p for p in read_fasta(*arguments.fasta) if isinstance(p, Protein)]
    options = ["-q", "--all", "--format", "jsonl", "--model", arguments.model]
    command = [sys.executable, "-m", "mufold_betaturn", "predict", *arguments.fasta, *options]
    steps = {"residues": [], "turns": []}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for protein, line in zip(proteins, process.stdout, strict=True):
            result = json.loads(line)
            check_rows(protein, result)
            if len(split(len(protein.sequence))) > 1 and "*" not in protein.sequence:
                for level, found in steps.items():
                    found.append(jumps(result[level], len(protein.sequence)))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6
    residues = sum(len(protein.sequence) for protein in proteins)
    print(f"{len(proteins):,} proteins, {residues:,} residues: every row once")
    print(f"status {process.returncode}, {seconds:,.0f} s, peak memory {peak:,.0f} MB")
    for level, found in steps.items():
        if found:
            seams, others = (np.concatenate(part) for part in zip(*found, strict=True))
            ratio = seams.mean() / others.mean()
            print(f"{level}: the mean jump at {len(seams)} seams is {ratio:.2f}x that elsewhere")


if __name__ == "__main__":
    main()
