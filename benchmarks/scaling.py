"""How time and memory change with the input's size, the threads and the sequences' length.

python benchmarks/scaling.py proteome.fasta.gz --model standard --residues 2000
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from mufold_betaturn import Predictor, Protein, read_fasta
from mufold_betaturn.output import WRITERS, Options

PEPTIDE = 12


def first(sequences, residues):
    for sequence in sequences:
        if residues > 0:
            yield sequence
        residues -= len(sequence)


def measure(title, sequences, model, threads):
    with tempfile.TemporaryDirectory() as folder:
        fasta = Path(folder, "in.fasta")
        fasta.write_text("".join(f">{n}\n{sequence}\n" for n, sequence in enumerate(sequences)))
        options = ["--model", model, "--threads", str(threads), "--device", "cpu", "--protein"]
        command = [sys.executable, "-m", "mufold_betaturn", "predict", "-q", fasta, *options]
        start = time.perf_counter()
        process = subprocess.Popen([*command, "-o", Path(folder, "out.tsv")])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    assert status == 0
    residues, cores = sum(map(len, sequences)), (usage.ru_utime + usage.ru_stime) / seconds
    cells = f"{residues:,} | {seconds:.1f} | {residues / seconds:,.0f} | {cores:.2f}"
    print(f"| {title} | {threads} | {cells} | {usage.ru_maxrss / 1024:,.0f} |", flush=True)


def formatting(sequences):
    """Against the fastest model, on one thread."""
    start = time.perf_counter()
    predictions = list(Predictor("lite", threads=1).predict_many(sequences))
    rows = sum(map(len, sequences))
    seconds = {"predicting with lite": time.perf_counter() - start}
    for name in ("tsv", "jsonl"):
        start = time.perf_counter()
        sum(map(len, WRITERS[name](predictions, Options())))
        seconds[name] = time.perf_counter() - start
    print(
        "Seconds a million rows:", {name: round(s / rows * 1e6, 1) for name, s in seconds.items()}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("fasta")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--residues", type=int, default=20_000, help="in the smaller input")
    parser.add_argument("--peptides", type=int, default=20_000)
    arguments = parser.parse_args()
    model, residues = arguments.model, arguments.residues
    sequences = [p.sequence for p in read_fasta(arguments.fasta) if isinstance(p, Protein)]
    random.Random(0).shuffle(sequences)
    cut = (s[i : i + PEPTIDE] for s in sequences for i in range(0, len(s) - PEPTIDE, PEPTIDE))
    peptides = list(dict.fromkeys(first(cut, 2 * PEPTIDE * arguments.peptides)))[
        : arguments.peptides
    ]

    print("| Input | Threads | Residues | Seconds | Residues a second | Cores busy | Peak MB |")
    measure("Proteins", list(first(sequences, residues)), model, 1)
    measure("Proteins", list(first(sequences, residues)), model, 2)
    measure("Ten times as many", list(first(sequences, 10 * residues)), model, 2)
    measure(f"{len(peptides):,} peptides of {PEPTIDE}", peptides, model, 2)
    formatting(list(first(sequences, 50_000)))


if __name__ == "__main__":
    main()
