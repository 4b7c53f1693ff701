"""What the networks read. A feature turns a piece of sequence into a row for each residue."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from mufold_betaturn.features import frag1d, one_hot, physchem, profile, ss8
from mufold_betaturn.runtime.manifest import Architecture, Encoder

Compute = Callable[[str], NDArray[Any]]

MASK = "mask"
"""The input that is 1 at residues and 0 at padding: the paper's NoSeq flag, inverted."""

_WIDTHS = {
    "physchem": physchem.WIDTH,
    "one-hot": one_hot.WIDTH,
    "profile": profile.WIDTH,
    "frag1d": frag1d.WIDTH,
    "ss8": ss8.WIDTH,
}


@dataclass(frozen=True, eq=False)
class Piece:
    """At most 700 residues, with the features that do not follow from them alone."""

    sequence: str
    supplied: Mapping[str, NDArray[Any]] = field(default_factory=dict)


class Features:
    """The inputs of one network. `embed` is the encoder, or a cache of it."""

    def __init__(
        self, architecture: Architecture, encoder: Encoder | None, embed: Compute | None
    ) -> None:
        widths = _WIDTHS | ({"esm2": encoder.width * len(encoder.layers)} if encoder else {})
        self.widths: dict[str, int] = {name: widths[name] for name in architecture.feature_filters}
        self._computed: dict[str, Compute] = {
            "physchem": physchem.physchem,
            "one-hot": one_hot.one_hot,
            **({"esm2": embed} if embed else {}),
        }

    def __call__(self, piece: Piece) -> dict[str, NDArray[Any]]:
        given = piece.supplied
        return {
            name: given[name] if name in given else self._computed[name](piece.sequence)
            for name in self.widths
        }
