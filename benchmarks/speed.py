"""Times the whole `predict` command beside bare encoders, on the same sequences and threads.

    pip install '.[benchmark]'
    python benchmarks/speed.py valid.fasta proteome.fasta.gz --residues 10000

Our times include start-up and output. The encoders' leave out imports, loading and a warm-up,
and they take one sequence at a time, so that they compute no padding. Long proteins are cut into
the same 700-residue pieces for all.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch
from transformers import AutoTokenizer, EsmModel

from mufold_betaturn import Protein, read_fasta
from mufold_betaturn.runtime.graph import LENGTH, Graph
from mufold_betaturn.runtime.litert import Network
from mufold_betaturn.runtime.model import load_model
from mufold_betaturn.runtime.workers import Workers, usable_cpus
from mufold_betaturn.windows import split

COMMAND = [sys.executable, "-m", "mufold_betaturn"]
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
BASELINES = ("float32", "bfloat16", "onnx")


def seconds_of(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start


def sample(fasta, residues):
    sequences = [p.sequence for p in read_fasta(fasta) if isinstance(p, Protein)]
    random.Random(0).shuffle(sequences)
    enough = np.searchsorted(np.cumsum([len(s) for s in sequences]), residues) + 1
    return sequences[:enough]


def command_rate(sequences, model, threads, folder):
    fasta = folder / "sample.fasta"
    fasta.write_text("".join(f">{n}\n{sequence}\n" for n, sequence in enumerate(sequences)))
    options = ["--model", model, "--threads", str(threads), "--device", "cpu", "--protein"]
    seconds = seconds_of([*COMMAND, "predict", fasta, *options, "-o", folder / "out.tsv"])
    return sum(map(len, sequences)) / seconds


def encoder_rate(encode, sequences, patience):
    """Gives up after `patience` seconds, and counts what was done until then."""
    encode(UBIQUITIN[:20])
    start, residues = time.perf_counter(), 0
    for sequence in sequences:
        for piece in split(len(sequence)):
            encode(sequence[piece])
        residues += len(sequence)
        if time.perf_counter() - start > patience:
            break
    return residues / (time.perf_counter() - start), residues < sum(map(len, sequences))


def bare_encoder(name, repository, threads, folder):
    tokenizer = AutoTokenizer.from_pretrained(repository)
    network = EsmModel.from_pretrained(repository, add_pooling_layer=False).eval()

    def tokens(sequence):
        return tokenizer(sequence, return_tensors="pt")["input_ids"]

    if name != "onnx":
        network = network.to(getattr(torch, name))
        return torch.inference_mode()(lambda sequence: network(tokens(sequence)))

    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    class LastLayer(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.network = network

        def forward(self, ids):
            return self.network(ids).last_hidden_state

    exported, quantised = str(folder / "float.onnx"), str(folder / "int8.onnx")
    shapes = {"input_names": ["ids"], "dynamic_axes": {"ids": {1: "length"}}}
    torch.onnx.export(LastLayer(), (tokens(UBIQUITIN),), exported, dynamo=False, **shapes)
    quantize_dynamic(exported, quantised, per_channel=True)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(quantised, settings)
    return lambda sequence: session.run(None, {"ids": tokens(sequence).numpy()})


def product_limit(encoder, threads, folder):
    """Residues a second if the encoder were nothing but LiteRT's int8 matrix products."""
    width, rows, repeats, generator = encoder.width, 256, 100, np.random.default_rng(0)
    graph = Graph(int8=True)
    x = graph.input("x", [LENGTH, width])
    kernel = generator.normal(size=(4 * width, width)).astype(np.float32)
    graph.save(folder / "product.tflite", [graph.dense(x, kernel, kernel[:, 0].copy())])
    content = (folder / "product.tflite").read_bytes()
    workers = Workers(lambda _: Network(content), [1] * threads)
    jobs = [{"x": kernel[:rows]}] * repeats * threads
    for _ in range(2):  # The first pass warms up.
        start = time.perf_counter()
        for _ in workers.map(jobs):
            pass
    return rows * len(jobs) / (time.perf_counter() - start) / (3 * max(encoder.layers))


def cold_starts(model, repository):
    load = f"import torch, transformers; transformers.EsmModel.from_pretrained({repository!r})"
    commands = (
        [*COMMAND, "predict", "-s", UBIQUITIN, "--model", model],
        [sys.executable, "-c", load],
    )
    ours, theirs = (min(seconds_of(command) for _ in range(3)) for command in commands)
    print(f"One protein in a new process: {ours:.2f} s; loading PyTorch's encoder: {theirs:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("fasta", nargs="+", type=Path)
    parser.add_argument("--model", default="standard")
    parser.add_argument("--threads", type=int, default=usable_cpus())
    parser.add_argument("--residues", type=int, default=100_000, help="to sample from each file")
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=BASELINES)
    parser.add_argument("--patience", type=float, default=600, help="seconds for each baseline")
    arguments = parser.parse_args()
    model, threads = arguments.model, arguments.threads
    encoder = load_model(model).manifest.recipe.encoder
    subprocess.run([*COMMAND, "download", "-q", model], check=True)
    torch.set_num_threads(threads)
    print(
        f"PyTorch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, {threads} threads"
    )
    samples = [sample(fasta, arguments.residues) for fasta in arguments.fasta]
    print("| Residues a second |", " | ".join(fasta.name for fasta in arguments.fasta), "|")

    def row(title, cells):
        print(f"| {title} |", " | ".join(cells), "|", flush=True)

    row("Residues in the sample", (f"{sum(map(len, one)):,}" for one in samples))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        row(model, (f"{command_rate(one, model, threads, folder):,.0f}" for one in samples))
        for name in arguments.baselines:
            encode = bare_encoder(name, encoder.repository, threads, folder)
            rates = (encoder_rate(encode, one, arguments.patience) for one in samples)
            row(name, (f"{rate:,.0f}" + " (cut short)" * is_cut for rate, is_cut in rates))
        row("int8 products alone", [f"{product_limit(encoder, threads, folder):,.0f}"])
    cold_starts(model, encoder.repository)


if __name__ == "__main__":
    main()
