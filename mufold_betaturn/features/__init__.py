"""What the networks read. A feature turns a piece of sequence into a row for each residue."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from mufold_betaturn.features import one_hot, physchem
from mufold_betaturn.runtime.manifest import Recipe

Compute = Callable[[str], NDArray[Any]]


@dataclass(frozen=True)
class Feature:
    width: int
    compute: Compute


def features_of(recipe: Recipe, embed: Compute | None) -> dict[str, Feature]:
    """A recipe's features by name. `embed` is its encoder, or a cache of it."""
    known = {
        "physchem": Feature(physchem.WIDTH, physchem.physchem),
        "one-hot": Feature(one_hot.WIDTH, one_hot.one_hot),
    }
    if recipe.encoder and embed:
        known["esm2"] = Feature(recipe.encoder.width * len(recipe.encoder.layers), embed)
    return {name: known[name] for name in recipe.architecture.feature_filters}
