"""Checks `scan` against known chemistry, and prediction on peptides cut out of their proteins.

python benchmarks/design.py test.jsonl.gz --model standard --turns 20 --longest 130
"""

import argparse
import random

import numpy as np

from mufold_betaturn import TYPES, Level, Predictor, scan
from mufold_betaturn.training import metrics
from mufold_betaturn.training.chains import read_chains

# A type, a place in its turn counted from 0, and the amino acid that is known to suit it.
EXPECTED = [("II", 2, "G"), ("Ip", 2, "G"), ("IIp", 1, "G"), ("I", 1, "P"), ("II", 1, "P")]


def rank(predictor, sequence, start, name, place, letter):
    """Of `letter` among all twenty at that place, by the window's probability of the type."""
    position, column = start + place, TYPES.index(name)
    variants = scan(predictor, sequence, region=(position, position), window=start).variants
    p = {variant.changes[0][1]: variant.windows.p_types[0, column] for variant in variants}
    p[sequence[position - 1]] = variants[0].wild_type.p_types[0, column]
    return 1 + sum(other > p[letter] for other in p.values())


def chemistry(predictor, chains, count):
    print("| Expected | Turns | Median rank | First | Top three | Median where it is not native |")
    print("|---|---|---|---|---|---|")
    for name, place, letter in EXPECTED:
        code = str(1 + TYPES.index(name))
        turns = [(c.sequence, i) for c in chains for i, own in enumerate(c.turn, 1) if own == code]
        turns = random.Random(0).sample(turns, min(count, len(turns)))
        ranks = np.array([rank(predictor, *turn, name, place, letter) for turn in turns])
        foreign = ranks[[sequence[start + place - 1] != letter for sequence, start in turns]]
        cells = [f"{letter} at i+{place} of {name}", len(turns), f"{np.median(ranks):g}"]
        cells += [f"{np.mean(ranks <= best):.0%}" for best in (1, 3)]
        cells += [f"{np.median(foreign):g} ({len(foreign)} turns)" if len(foreign) else "-"]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def peptides(predictor, chains):
    """Each chain is cut into peptides end to end. Their windows are scored both ways."""
    whole = [p.windows for p in predictor.predict_many(chain.sequence for chain in chains)]
    print("| Residues | Turns | MCC in the protein | MCC alone | Calibration error alone |")
    print("|---|---|---|---|---|")
    for size in (12, 20):
        cuts = [
            (number, slice(start, start + size), slice(start, start + size - 3))
            for number, chain in enumerate(chains)
            for start in range(0, len(chain.sequence) - size + 1, size)
        ]
        codes = np.array([code for n, _, windows in cuts for code in chains[n].turn[windows]])
        known, truth = codes != "-", codes[codes != "-"] != "0"
        inside = np.concatenate([whole[n].called[windows] for n, _, windows in cuts])[known]
        found = predictor.predict_many(chains[n].sequence[residues] for n, residues, _ in cuts)
        alone = Level.join([prediction.windows for prediction in found]).select(known)
        figures = [metrics.Counts.of(called, truth).mcc for called in (inside, alone.called)]
        figures += [metrics.calibration_error(alone.p_turn, truth)]
        print(f"| {size} | {truth.sum():,} |", " | ".join(f"{x:.3f}" for x in figures), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--model", default="standard")
    parser.add_argument("--turns", type=int, default=100, help="drawn at random for each check")
    parser.add_argument("--longest", type=int, default=700, help="residues, for the scans")
    parser.add_argument("--every", type=int, default=1, help="cut up only every nth chain")
    arguments = parser.parse_args()
    predictor, chains = Predictor(arguments.model), read_chains(arguments.data)
    short = [chain for chain in chains if len(chain.sequence) <= arguments.longest]
    chemistry(predictor, short, arguments.turns)
    peptides(predictor, chains[:: arguments.every])


if __name__ == "__main__":
    main()
