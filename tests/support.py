"""What several test files need."""

import csv
import hashlib
import io
import json
import os
import pty
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from mufold_betaturn.runtime.manifest import Encoder

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
DATA = ROOT / "tests" / "data"
EXAMPLE = ROOT / "docs" / "examples" / "proteins.fasta"
COMMAND = [sys.executable, "-m", "mufold_betaturn"]

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
PROTEIN_G = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"


def require(condition, reason):
    """Skips a test that lacks something, except in CI, where nothing may be lacking."""
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def require_program(name):
    require(shutil.which(name), f"{name} is not installed")


def heed_interrupts():
    """For a child process: background jobs inherit that they ignore these signals."""
    for stop in (signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, signal.SIG_DFL)


def wait_until(condition):
    """The limit is only there so that a broken test ends."""
    for _ in range(6000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("waited for two minutes")


def environment(**changes):
    return os.environ | {name: str(value) for name, value in changes.items()}


def run(*arguments, status=0, **options):
    """Runs the command as a user would, and checks its exit status."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(
        [*COMMAND, *map(str, arguments)], stderr=subprocess.PIPE, encoding="utf-8", **options
    )
    assert result.returncode == status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def on_a_terminal(*arguments, stream="stdout", **options):
    """What the command shows on a terminal that gets one of its streams."""
    screen, terminal = pty.openpty()
    streams = {"stdout": subprocess.DEVNULL, stream: terminal}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **streams, **options) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    return shown.decode()


def table(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t", quoting=csv.QUOTE_NONE))


def random_protein(length, seed=0):
    return "".join(random.Random(seed).choices(AMINO_ACIDS, k=length))


def write_motif_chains(path, count, seed):
    """Chains whose turns follow a rule: the two middle residues decide."""
    codes = {"PD": "1", "NG": "2", "PG": "3"}
    generator = random.Random(seed)
    with path.open("w") as file:
        for number in range(count):
            sequence = "".join(
                generator.choices([*AMINO_ACIDS, *codes], k=generator.randint(40, 99))
            )
            turn = "".join(
                codes.get(sequence[i + 1 : i + 3], "0") for i in range(len(sequence) - 3)
            )
            chain = {"id": f"chain{seed}.{number}", "sequence": sequence, "turn": turn + "---"}
            chain["ss8"] = "".join("T" if letter in "PNDG" else "H" for letter in sequence)
            chain["shape"] = "".join({"P": "R", "N": "T", "D": "K"}.get(c, "A") for c in sequence)
            chain["family"] = number // 2
            print(json.dumps(chain), file=file)
    return path


def write_toy_encoder(folder):
    """A checkpoint with ESM-2's layout and random weights, for tests of what surrounds it."""
    generator, width = np.random.default_rng(0), 16
    shapes = {"esm.encoder.emb_layer_norm_after": (width,)}
    for layer in ("esm.encoder.layer.0", "esm.encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (width, width)
        shapes[f"{layer}.attention.LayerNorm"] = shapes[f"{layer}.LayerNorm"] = (width,)
        shapes[f"{layer}.intermediate.dense"] = (4 * width, width)
        shapes[f"{layer}.output.dense"] = (width, 4 * width)
    weights = {"esm.embeddings.word_embeddings.weight": generator.normal(size=(33, width))}
    for name, shape in shapes.items():
        weights[f"{name}.weight"] = generator.normal(len(shape) == 1, 0.1, shape)
        weights[f"{name}.bias"] = generator.normal(0, 0.1, shape[0])
    folder.mkdir()
    path = folder / "model.safetensors"
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, path)
    content = path.read_bytes()
    digest = hashlib.sha256(content).hexdigest()
    return Encoder("tests/toy", "0" * 40, digest, len(content), width, heads=2, layers=(1, 2))
