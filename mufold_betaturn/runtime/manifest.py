"""The contents of a model's manifest.json: how it was made, and how to read its outputs."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta, Struct

FORMAT_VERSION = 1

Count = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
FeatureName = Literal["physchem", "one-hot", "esm2"]
NetworkName = Literal["two-class", "nine-class"]


class _Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Encoder(_Section, frozen=True):
    """An ESM-2 checkpoint on the model hub, and the layers of it that DeepDIN reads."""

    repository: Annotated[str, Meta(pattern=r"^[\w.-]+/[\w.-]+$")]
    revision: Annotated[str, Meta(pattern="^[0-9a-f]{40}$")]
    sha256: Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
    bytes: Count
    width: Count
    heads: Count
    layers: Annotated[tuple[Count, ...], Meta(min_length=1)]


class Architecture(_Section, frozen=True):
    feature_filters: Annotated[dict[FeatureName, Count], Meta(min_length=1)]
    """The features that the networks read, and the filters of each one's convolution."""
    branch_filters: Count
    transition_filters: Count
    dropout: Fraction
    embedding_dropout: Fraction = 0.0
    modules_per_block: Count = 4


class Schedule(_Section, frozen=True):
    epochs: Count
    learning_rate: Annotated[float, Meta(gt=0)]
    weight_decay: Annotated[float, Meta(ge=0)]
    batch_windows: Count
    balanced: bool


class Recipe(_Section, frozen=True):
    """Everything that `train` needs besides data."""

    architecture: Architecture
    two_class: Schedule
    nine_class: Schedule
    encoder: Encoder | None = None
    teacher: str | None = None
    """A model whose probabilities for the training chains are learned beside their labels."""
    seed: Annotated[int, Meta(ge=0)] = 0

    def __post_init__(self) -> None:
        if ("esm2" in self.architecture.feature_filters) != (self.encoder is not None):
            raise ValueError("the feature esm2 and the section encoder need each other")


class Thresholds(_Section, frozen=True):
    residue: Fraction
    turn: Fraction


class Calibration(_Section, frozen=True):
    """A head's logits become `scale * logits + bias`."""

    scale: float
    bias: tuple[float, ...]


class DataSummary(_Section, frozen=True):
    file: str
    sha256: str
    chains: int
    residues: int


class Manifest(_Section, frozen=True):
    format_version: int
    name: str
    recipe: Recipe
    thresholds: Thresholds
    calibration: dict[str, Calibration]
    data: dict[Literal["train", "valid"], DataSummary]
    files: dict[str, str]
    """The SHA-256 of each other file in the folder."""
