"""Where the paper's three external features come from: programs, or files that they wrote."""

from __future__ import annotations

import os
from collections.abc import Collection
from dataclasses import dataclass

DEFAULT_TIMEOUT = 7200.0

Location = str | os.PathLike[str]


@dataclass(frozen=True, kw_only=True)
class Sources:
    """Each field means what the `predict` option of its name does."""

    hhblits_db: Location | None = None
    frag1d: Location | None = None
    frag1d_db: Location | None = None
    mufold_ss: str | None = None
    features: Location | None = None
    cache: Location | None = None
    timeout: float = DEFAULT_TIMEOUT

    def __post_init__(self) -> None:
        if (self.frag1d is None) != (self.frag1d_db is None):
            raise ValueError("Frag1D needs both its script (--frag1d) and --frag1d-db")
        if not self.timeout > 0:
            raise ValueError(f"the timeout must be above 0 seconds, not {self.timeout}")
        if self.mufold_ss is not None:
            from mufold_betaturn.features.sources.mufold_ss import split_template

            split_template(self.mufold_ss)

    @property
    def by_program(self) -> set[str]:
        """The features for which a program is named."""
        named = {"profile": self.hhblits_db, "frag1d": self.frag1d, "ss8": self.mufold_ss}
        return {feature for feature, setting in named.items() if setting is not None}

    def suit(self, features: Collection[str]) -> bool:
        """Whether a model that reads these external features has a use for all that is named."""
        return self.by_program <= set(features) and (self.features is None or bool(features))

    def __bool__(self) -> bool:
        return bool(self.by_program) or self.features is not None
