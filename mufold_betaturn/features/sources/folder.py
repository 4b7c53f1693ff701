"""The files in --features. They are found by listing, so that no id ever becomes a path."""

from __future__ import annotations

import logging
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from mufold_betaturn.errors import FeatureError, InputError
from mufold_betaturn.features import ss8
from mufold_betaturn.features.sources.hhsuite import HHmake
from mufold_betaturn.features.sources.program import read_feature
from mufold_betaturn.features.sources.runner import Runner
from mufold_betaturn.features.tracks import Floats, rows_for
from mufold_betaturn.text import read_lines

# In order of preference.
EXTENSIONS = {
    "profile": ("hhm", "a3m"),
    "frag1d": ("predfrag1d",),
    "ss8": ("ss8", "ss8_simp", "dssp"),
}
_FEATURE_OF = {end: feature for feature, ends in EXTENSIONS.items() for end in ends} | {
    "csv": "ss8"
}
# Porter5 and others add their extension to the FASTA file's.
_FILE_NAME = re.compile(
    rf"(?P<id>[^.].*?)(?:\.fa|\.faa|\.fasta)?\.(?P<end>{'|'.join(_FEATURE_OF)})(?:\.gz|\.bz2|\.xz)?",
    re.IGNORECASE,
)
_REPEAT = re.compile(r"~\d+$")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    path: Path
    extension: str
    labelled: ss8.Labelled | None = None
    """One protein of a table that holds many."""


class FeatureFolder:
    def __init__(self, path: Path, features: Collection[str]) -> None:
        self.path = path
        self._by_id: dict[tuple[str, str], Entry] = {}
        self._by_sequence: dict[str | None, Entry] = {}
        try:
            named = [(_FILE_NAME.fullmatch(file.name), file) for file in sorted(path.iterdir())]
        except OSError as error:
            raise InputError(f"Cannot list --features {path}: {error.strerror}.") from error
        files = [(match["end"].lower(), match["id"], file) for match, file in named if match]
        for extension, name, file in sorted(files, key=lambda f: list(_FEATURE_OF).index(f[0])):
            if _FEATURE_OF[extension] not in features:
                continue
            if extension == "csv":
                self._add_table(file)
            else:
                self._by_id.setdefault((_FEATURE_OF[extension], _key(name)), Entry(file, extension))
        self.features = {feature for feature, _ in self._by_id}
        if not self.features:
            ends = ", ".join(f"ID.{end}" for name in features for end in EXTENSIONS[name])
            raise InputError(f"--features {path} holds none of {ends} or a NetSurfP-3.0 CSV.")
        has_alignments = any(entry.extension == "a3m" for entry in self._by_id.values())
        self._hhmake = HHmake() if has_alignments else None

    def find(self, feature: str, name: str, sequence: str) -> Entry | None:
        """A repeated id may use the first one's file, if its sequence proves the same."""
        by_id = (self._by_id.get((feature, _key(n))) for n in (name, _REPEAT.sub("", name)))
        entry = next(filter(None, by_id), None)
        if feature == "ss8" and (entry is None or entry.labelled):
            if entry and entry.labelled and entry.labelled[0] == sequence:
                return entry
            return self._by_sequence.get(sequence, entry)  # Servers rewrite ids.
        return entry

    def read(self, feature: str, entry: Entry, sequence: str, runner: Runner) -> Floats:
        title = f"the file {entry.path}"
        if entry.labelled:
            try:
                return rows_for(sequence, [ss8.track(entry.labelled)])
            except FeatureError as error:
                raise FeatureError(f"{title} cannot be used: {error}") from error
        if entry.extension != "a3m" or self._hhmake is None:
            return read_feature(feature, entry.path, sequence, title)
        with runner.job() as job:
            plain = job.folder / "query.a3m"
            try:
                with plain.open("w", encoding="utf-8") as file:
                    lines = (line.strip(" \t\0\ufeff") for line in read_lines(entry.path))
                    file.writelines(f"{line}\n" for line in lines if line)
                output = self._hhmake.run(plain, job)
            except (FeatureError, InputError) as error:
                raise FeatureError(f"{title} cannot be used: {str(error).rstrip('.')}") from error
            return read_feature(feature, output, sequence, title)

    def _add_table(self, file: Path) -> None:
        if not any(map(ss8.is_netsurfp, read_lines(file))):
            log.warning("%s is no NetSurfP-3.0 CSV with eight states, and is passed over.", file)
            return
        try:
            proteins = ss8.read_netsurfp(read_lines(file))
        except FeatureError as error:
            raise InputError(f"{file} cannot be used: {error}.") from error
        for name, labelled in proteins:
            entry = Entry(file, "csv", labelled)
            self._by_id.setdefault(("ss8", _key(name)), entry)
            self._by_sequence.setdefault(labelled[0], entry)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name)  # macOS stores accents decomposed.
