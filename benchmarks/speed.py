"""Times the whole `predict` command beside the bare encoder in PyTorch, on the same sequences.

    pip install '.[benchmark]'
    python benchmarks/speed.py seqs.fasta

Our times include start-up and output. PyTorch's leaves out imports, loading and a warm-up, and
takes one sequence at a time, so that it computes no padding.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from transformers import AutoTokenizer, EsmModel

from mufold_betaturn import Protein, read_fasta
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.runtime.workers import usable_cpus

COMMAND = [sys.executable, "-m", "mufold_betaturn"]


def time_command(fasta: Path, model: str, threads: int, output: Path) -> float:
    subprocess.run([*COMMAND, "download", "-q", model], check=True)
    options = ["--model", model, "--threads", str(threads), "--all", "-o", output]
    start = time.perf_counter()
    subprocess.run([*COMMAND, "predict", "-q", fasta, *options], check=True)
    return time.perf_counter() - start


def time_pytorch(sequences: list[str], threads: int) -> float:
    encoder = load_model("standard").manifest.recipe.encoder
    torch.set_num_threads(threads)
    tokenizer = AutoTokenizer.from_pretrained(encoder.repository)
    network = EsmModel.from_pretrained(encoder.repository, add_pooling_layer=False).eval()
    inputs = [tokenizer(sequence, return_tensors="pt") for sequence in sequences]
    with torch.inference_mode():
        network(**inputs[0])
        start = time.perf_counter()
        for tokens in inputs:
            network(**tokens)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("fasta", type=Path)
    parser.add_argument("--threads", type=int, default=usable_cpus())
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the predictions here")
    arguments = parser.parse_args()
    sequences = [p.sequence for p in read_fasta(arguments.fasta) if isinstance(p, Protein)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        seconds = {
            model: time_command(
                arguments.fasta, model, arguments.threads, folder / f"{model}.jsonl"
            )
            for model in ("standard", "lite")
        }
    baseline = seconds["PyTorch float32"] = time_pytorch(sequences, arguments.threads)
    residues = sum(map(len, sequences))
    print(f"{len(sequences):,} sequences, {residues:,} residues, {arguments.threads} threads")
    print(f"PyTorch {torch.__version__} on {torch.backends.cpu.get_cpu_capability()}")
    for name, taken in seconds.items():
        print(
            f"{name:<16}{taken:8.1f} s{residues / taken:9,.0f} residues/s{baseline / taken:8.2f}x"
        )


if __name__ == "__main__":
    main()
