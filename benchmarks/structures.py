"""Times `assign` beside mkdssp on the same files, and on ever more copies of one structure.

python benchmarks/structures.py FOLDER --grow 1igy.pdb.gz
"""

import argparse
import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gemmi

from mufold_betaturn.structures.files import read_structure, structure_files

ASSIGN = [sys.executable, "-m", "mufold_betaturn", "assign", "-q"]


def measure(command):
    """Seconds, peak megabytes and whether it succeeded."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    return time.perf_counter() - start, usage.ru_maxrss / 1024, status == 0


def side_by_side(files, folder):
    """On the files that both programs accept, unpacked beforehand."""
    usable, theirs = [], 0.0
    for file in map(Path, files):
        plain = folder / file.name.removesuffix(".gz")
        content = file.read_bytes()
        plain.write_bytes(gzip.decompress(content) if file.suffix == ".gz" else content)
        seconds, _, succeeded = measure(["mkdssp", "--output-format=dssp", plain])
        if succeeded and measure([*ASSIGN, plain])[2]:
            usable.append(plain)
            theirs += seconds
    rate = len(usable) / theirs
    print(f"mkdssp, one process a file, on {len(usable)} of {len(files)}: {rate:.2f} a second")
    for batch in (usable, usable * 10):
        ours = len(batch) / measure([*ASSIGN, *batch])[0]
        print(f"assign, {len(batch)} files with its start: {ours:.1f} a second, {ours / rate:.0f}x")


def growth(file, folder):
    original = read_structure(file)
    for copies in (1, 10, 100):
        structure = gemmi.Structure()
        model = gemmi.Model(1)
        for number in range(copies):
            copy = original[0].clone()
            shift = gemmi.Vec3(*(200 * (number // 5**axis % 5) for axis in range(3)))
            copy.transform_pos_and_adp(gemmi.Transform(gemmi.Mat33(), shift))
            for chain in copy:
                chain.name += str(number)
                model.add_chain(chain)
        structure.add_model(model)
        structure.setup_entities()
        structure.make_mmcif_document().write_file(str(folder / "big.cif"))
        seconds, megabytes, succeeded = measure([*ASSIGN, folder / "big.cif"])
        assert succeeded
        print(f"{model.count_atom_sites():,} atoms: {seconds:.2f} s, {megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("structures", nargs="+")
    parser.add_argument("--grow", metavar="FILE", required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        side_by_side(structure_files(arguments.structures), Path(folder))
        growth(arguments.grow, Path(folder))


if __name__ == "__main__":
    main()
