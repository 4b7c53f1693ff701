"""Builds PDB files from dihedral angles."""

import numpy as np
from Bio.SeqUtils import seq3

EXTENDED, HELIX = (-120, 135), (-60, -45)
TYPE_ANGLES = {
    "I": [(-60, -30), (-90, 0)],
    "Ip": [(60, 30), (90, 0)],
    "II": [(-60, 120), (80, 0)],
    "IIp": [(60, -120), (-80, 0)],
}


def _next_atom(a, b, c, length, angle, torsion):
    along = (c - b) / np.linalg.norm(c - b)
    normal = np.cross(b - a, along)
    normal /= np.linalg.norm(normal)
    angle, torsion = np.radians([angle, torsion])
    across = np.cos(torsion) * np.cross(normal, along) + np.sin(torsion) * normal
    return c + length * (np.sin(angle) * across - np.cos(angle) * along)


def atom_lines(sequence, angles, chain="A", first=1, shift=0, cis_before=None, b_factor=10):
    """Four ATOM records a residue."""
    n, ca, c = np.array([[0, 0, 0], [1.458, 0, 0], [2.009, 1.422, 0]]) + shift
    lines = []
    for i, (letter, (_, psi)) in enumerate(zip(sequence, angles, strict=True)):
        oxygen = _next_atom(n, ca, c, 1.231, 120.5, psi + 180)
        for name, (x, y, z) in zip(("N", "CA", "C", "O"), (n, ca, c, oxygen), strict=True):
            residue = f"{seq3(letter).upper()} {chain}{first + i:4}"
            place = f"{x:8.3f}{y:8.3f}{z:8.3f}"
            lines.append(f"ATOM      1  {name:4}{residue}    {place}  1.00{b_factor:6.2f}")
        if i + 1 < len(sequence):
            after = _next_atom(n, ca, c, 1.329, 116.2, psi)
            alpha = _next_atom(ca, c, after, 1.458, 121.7, 0 if i + 1 == cis_before else 180)
            n, ca, c = after, alpha, _next_atom(c, after, alpha, 1.525, 111.2, angles[i + 1][0])
    return lines


def hairpin(turn_type="I", **options):
    """MKVTPDGTVE, with one turn, from its fourth residue to its seventh."""
    return atom_lines(
        "MKVTPDGTVE", [EXTENDED] * 4 + TYPE_ANGLES[turn_type] + [EXTENDED] * 4, **options
    )


def seqres(sequence, chain="A"):
    names = [seq3(letter).upper() for letter in sequence]
    rows = [" ".join(names[i : i + 13]) for i in range(0, len(names), 13)]
    return [f"SEQRES {n:3} {chain} {len(names):4}  {row}" for n, row in enumerate(rows, 1)]


def write_pdb(path, lines):
    path.write_text("\n".join([*lines, "END", ""]))
    return path
