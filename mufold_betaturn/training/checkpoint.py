"""All that is needed to carry on fitting after an interruption, saved after each epoch."""

from __future__ import annotations

import math
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
from numpy.typing import NDArray

from mufold_betaturn.files import replacing


class Checkpoint:
    """Restores the variables from `path`, if it exists."""

    def __init__(self, variables: Sequence[keras.Variable], path: Path) -> None:
        self._variables, self._path = variables, path
        self._losses: list[float] = []
        self._best_loss = math.inf
        self.best_weights: list[NDArray[np.float32]] = []
        if path.exists():
            with np.load(path) as saved:
                self._losses = saved["losses"].tolist()
                self._best_loss = float(saved["lowest"])
                self.best_weights = [saved[key] for key in saved if key.startswith("best")]
                for number, variable in enumerate(variables):
                    variable.assign(saved[f"now{number}"])

    @property
    def epochs_done(self) -> int:
        return len(self._losses)

    def offer(self, loss: float, weights: list[NDArray[np.float32]]) -> None:
        if loss < self._best_loss:
            self._best_loss, self.best_weights = loss, weights

    def finish_epoch(self, loss: float, weights: list[NDArray[np.float32]]) -> None:
        self.offer(loss, weights)
        self._losses.append(loss)
        arrays = {f"now{i}": variable.numpy() for i, variable in enumerate(self._variables)}
        arrays |= {f"best{i}": values for i, values in enumerate(self.best_weights)}
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, losses=self._losses, lowest=self._best_loss, **arrays)
