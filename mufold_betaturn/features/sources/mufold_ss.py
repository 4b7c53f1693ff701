"""MUFold-SS, or any predictor of eight states. Its command line is unknown, so users give it."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from mufold_betaturn.features.sources.program import Program, find_executable, fingerprints
from mufold_betaturn.features.sources.runner import Job

_PLACEHOLDER = re.compile(r"\{(fasta|output)\}")
_SHELL_OPERATOR = re.compile(r"[|&;]{1,2}|[12&]?[<>].*")
_EXAMPLE = "as in 'predict-ss8 {fasta} {output}'"


def split_template(template: str) -> list[str]:
    try:
        words = shlex.split(template)
    except ValueError as error:
        raise ValueError(f"--mufold-ss cannot be split into words: {error}") from error
    if set(_PLACEHOLDER.findall(template)) != {"fasta", "output"}:
        raise ValueError(f"--mufold-ss needs {{fasta}} and {{output}}, {_EXAMPLE}")
    if operator := next(filter(_SHELL_OPERATOR.fullmatch, words), None):
        raise ValueError(f"--mufold-ss runs without a shell: put '{operator}' into a script")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111 (most words are no paths)


class MUFoldSS(Program):
    name, feature = "mufold-ss", "ss8"

    def __init__(self, template: str) -> None:
        program, *self._arguments = split_template(template)
        self._path = find_executable(program, f"--mufold-ss starts with a program, {_EXAMPLE}.")
        self.description = shlex.join([str(self._path), *self._arguments])
        # In `python predict.py --weights model.h5`, the other words matter more than the first.
        named = [word.rpartition("=")[2] for word in self._arguments]
        files = [Path(word) for word in named if os.path.isfile(word)]  # noqa: PTH113 (long words)
        self.settings = [self._arguments, fingerprints([self._path, *files])]

    def run(self, fasta: Path, job: Job, cpus: int) -> Path:
        paths = {"fasta": fasta, "output": job.folder / "query.ss8"}
        words = [_PLACEHOLDER.sub(lambda match: str(paths[match[1]]), w) for w in self._arguments]
        job.run(self._path, *words, inside=False)  # The template's paths may be relative.
        return paths["output"]
