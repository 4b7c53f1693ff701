"""The contents of a model's manifest.json: how it was made, and how to read its outputs."""

from __future__ import annotations

from collections.abc import Collection
from typing import Annotated, Literal, get_args

from msgspec import UNSET, Meta, Struct, UnsetType

FORMAT_VERSION = 1

Count = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
ExternalName = Literal["profile", "frag1d", "ss8"]
FeatureName = Literal["physchem", "one-hot", "esm2", ExternalName]

EXTERNAL: tuple[ExternalName, ...] = get_args(ExternalName)
"""The features that the paper takes from other programs."""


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
    dilated: bool | UnsetType = UNSET
    """Whether each module of a block reaches twice as far as the one before."""
    context_filters: Count | UnsetType = UNSET
    """Channels that are averaged over the whole piece, and given to each of its residues."""


class Schedule(_Section, frozen=True):
    epochs: Count
    learning_rate: Annotated[float, Meta(gt=0)]
    weight_decay: Annotated[float, Meta(ge=0)]
    batch_windows: Count
    balanced: bool


class StandIns(_Section, frozen=True):
    """Networks that predict the external features, each trained without one fold of the chains."""

    architecture: Architecture
    schedule: Schedule
    folds: Annotated[int, Meta(ge=2)]

    @property
    def names(self) -> list[str]:
        return [f"stand-in-{fold}" for fold in range(1, self.folds + 1)]


class Recipe(_Section, frozen=True):
    """Everything that `train` needs besides data."""

    architecture: Architecture
    two_class: Schedule
    nine_class: Schedule
    encoder: Encoder | None = None
    teacher: str | None = None
    """A model whose probabilities for the training chains are learned beside their labels."""
    seed: Annotated[int, Meta(ge=0)] = 0
    # What is UNSET is left out of the manifest, and so of the checksum that names the model.
    stand_ins: StandIns | UnsetType = UNSET
    start: str | UnsetType = UNSET
    """A model whose weights are adapted, in place of random ones. Its stand-ins are kept."""
    members: Count | UnsetType = UNSET
    """Each network is trained this many times from different seeds, and the logits are averaged."""
    muon: bool | UnsetType = UNSET
    """Whether Muon moves the convolutions' kernels, in place of AdamW."""
    peptides: Fraction | UnsetType = UNSET
    """The chance that an epoch also has a short stretch of a chain, as a sequence of its own."""

    def __post_init__(self) -> None:
        read = set(self.architecture.feature_filters)
        if bool(self.external) != (self.stand_ins is not UNSET):
            raise ValueError(f"the features {EXTERNAL} and the section stand_ins need each other")
        if self.stand_ins is not UNSET:
            if self.stand_ins.architecture.feature_filters.keys() & EXTERNAL:
                raise ValueError("the stand-ins cannot read a feature that they predict")
            read |= set(self.stand_ins.architecture.feature_filters)
        if ("esm2" in read) != (self.encoder is not None):
            raise ValueError("the feature esm2 and the section encoder need each other")
        if self.peptides and self.encoder:
            raise ValueError("peptides cannot be cut from embeddings, which are of whole pieces")

    @property
    def external(self) -> list[ExternalName]:
        return [name for name in EXTERNAL if name in self.architecture.feature_filters]

    def encoder_beside(self, supplied: Collection[str]) -> Encoder | None:
        """The encoder, unless only the stand-ins read it and `supplied` leaves them nothing."""
        is_read = "esm2" in self.architecture.feature_filters or set(self.external) - set(supplied)
        return self.encoder if is_read else None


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
