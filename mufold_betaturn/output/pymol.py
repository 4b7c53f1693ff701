"""A PyMOL script that loads each structure, and selects and colours its turns by type."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from mufold_betaturn.output.rows import Options
from mufold_betaturn.output.style import rgb
from mufold_betaturn.structures.observed import NO_CHAIN_NAME, Assignment
from mufold_betaturn.turns import TYPES

# Python, not PyMOL's command language, which has no way to quote a name.
_START = "# Beta-turns by type. Open this file with PyMOL.\npython\nfrom pymol import cmd\n\n"


def pymol(chains: Iterable[Assignment], options: Options) -> Iterator[str]:
    yield _START
    for name in TYPES:
        shares = [round(value / 255, 3) for value in rgb(name)]
        yield f'cmd.set_color("turn_{name}", {shares})\n'
    for number, (origin, of_file) in enumerate(groupby(chains, lambda chain: chain.origin), 1):
        # The number keeps names apart that differ in case or in odd characters, and off keywords.
        name = f"{re.sub(r'[^A-Za-z0-9]', '_', origin.name)[:60]}_{number}"
        yield f'\ncmd.load({str(Path(origin.file).absolute())!a}, "{name}")\n'
        yield f'cmd.show_as("cartoon", "%{name} and polymer")\ncmd.color("gray90", "%{name}")\n'
        yield from _turns(name, list(of_file))
    yield "\ncmd.deselect()\npython end\n"


def _turns(name: str, chains: list[Assignment]) -> Iterator[str]:
    chains = [chain for chain in chains if chain.model == chains[0].model]
    for turn_type in TYPES:
        for chain in chains:
            places = {
                i for t in chain.turns if t.type == turn_type for i in range(t.start - 1, t.end)
            }
            if places:
                command = f'"turns_{turn_type}", {_selection(name, chain, places)!a}, merge=1'
                yield f"cmd.select({command})\n"
    # Where turns overlap, a residue takes the colour of the one in whose middle it lies.
    for chain in chains:
        types = chain.types
        for turn_type in filter(types.__contains__, TYPES):
            places = {i for i, own in enumerate(types) if own == turn_type}
            yield f'cmd.color("turn_{turn_type}", {_selection(name, chain, places)!a})\n'


def _selection(name: str, chain: Assignment, places: set[int]) -> str:
    numbers = [_escaped(chain.author_numbers[i] or "") for i in sorted(places)]
    chain_name = "" if chain.chain == NO_CHAIN_NAME else _escaped(chain.chain)
    # PyMOL cuts a word at 1,024 characters.
    lists = ("resi " + "+".join(numbers[i : i + 100]) for i in range(0, len(numbers), 100))
    return f'%{name} and polymer and chain "{chain_name}" and ({" or ".join(lists)})'


def _escaped(word: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", r"\\\g<0>", word)
