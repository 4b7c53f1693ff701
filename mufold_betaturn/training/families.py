"""Groups homologous chains with MMseqs2, and splits a set so that no family is divided."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence

from mufold_betaturn.errors import FeatureError, InputError, ProgramError
from mufold_betaturn.features.sources.program import find_executable
from mufold_betaturn.features.sources.runner import Runner

INSTALL = "Install MMseqs2, for example with `apt install mmseqs2`."

_SEARCH = ("-s", "7", "-e", "0.001", "--min-seq-id", "0.3", "--max-seqs", "2000", "--dbtype", "1")
_MIN_ALIGNED = 40
_MIN_SEARCHABLE = 15  # MMseqs2 finds nothing for shorter ones, and fails if it has no others.


def families_of(sequences: Sequence[str], threads: int) -> list[int]:
    """Equal numbers for sequences that a path of matches connects."""
    distinct = {sequence: number for number, sequence in enumerate(dict.fromkeys(sequences))}
    parent = list(range(len(distinct)))

    def root(number: int) -> int:
        while parent[number] != number:
            parent[number] = number = parent[parent[number]]
        return number

    for one, other in _matches(list(distinct), threads):
        parent[root(one)] = root(other)
    numbers: dict[int, int] = {}
    return [numbers.setdefault(root(distinct[sequence]), len(numbers)) for sequence in sequences]


def split_by_family(families: Sequence[Hashable], shares: Sequence[float], seed: int) -> list[int]:
    """Each chain's part: 0 for the rest, and from 1 on a part of about each of `shares`."""
    sizes = Counter(families)
    if len(sizes) <= len(shares):
        raise InputError(
            f"{len(shares) + 1} sets need as many families, and the chains form {len(sizes)}."
        )
    order = list(sizes)
    random.Random(seed).shuffle(order)
    order.remove(max(order, key=sizes.__getitem__))  # The largest is kept for training.
    part_of: dict[Hashable, int] = {}
    for part, share in enumerate(shares, 1):
        room = share * len(families)
        spare = order[: len(order) - (len(shares) - part)]
        taken = []
        for family in spare:
            if sizes[family] <= room:
                taken.append(family)
                room -= sizes[family]
        part_of |= dict.fromkeys(taken or [min(spare, key=sizes.__getitem__)], part)
        order = [family for family in order if family not in part_of]
    return [part_of.get(family, 0) for family in families]


def _matches(sequences: list[str], threads: int) -> Iterator[tuple[int, int]]:
    program = find_executable("mmseqs", INSTALL)
    searchable = {n: s for n, s in enumerate(sequences) if len(s) - s.count("X") >= _MIN_SEARCHABLE}
    if len(searchable) < 2:
        return
    runner = Runner(None)
    try:
        with runner.job() as job:
            records = (f">{number}\n{sequence}\n" for number, sequence in searchable.items())
            (job.folder / "all.fasta").write_text("".join(records))
            files = ("all.fasta", "all.fasta", "matches.tsv", "scratch")
            output = ("--format-output", "query,target,alnlen", "--threads", str(threads))
            job.run(program, "easy-search", *files, *_SEARCH, *output)
            with (job.folder / "matches.tsv").open() as matches:
                for one, other, aligned in (map(int, line.split()) for line in matches):
                    shorter = min(len(sequences[one]), len(sequences[other]))
                    if aligned >= min(_MIN_ALIGNED, shorter / 2):
                        yield one, other
    except FeatureError as error:
        raise ProgramError(f"The search for homologues failed: {error}.") from error
