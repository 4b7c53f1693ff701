"""Where a training run's settings come from."""

from __future__ import annotations

from pathlib import Path

import msgspec
from msgspec.structs import replace

from mufold_betaturn.errors import InputError
from mufold_betaturn.runtime.manifest import Recipe, Schedule
from mufold_betaturn.runtime.model import DEFAULT_MODEL, bundled_models, load_model
from mufold_betaturn.text import read_lines

_ADAPTATION = Schedule(
    epochs=4, learning_rate=0.0003, weight_decay=0.1, batch_windows=4, balanced=False
)


def read_recipe(name: str | None) -> Recipe:
    """That of a model, or the one in a JSON file.

    The default has no teacher, who would outvote the user's labels and may know held-out chains.
    """
    if name is None:
        return replace(read_recipe(DEFAULT_MODEL), teacher=None)
    if name in bundled_models() or not Path(name).is_file():
        return load_model(name).manifest.recipe
    try:
        return msgspec.json.decode("\n".join(read_lines(name)), type=Recipe)
    except msgspec.DecodeError as error:
        raise InputError(
            f"{name} is no recipe: {error}. Start from the `recipe` in a model's manifest.json."
        ) from error


def adapting(model: str) -> Recipe:
    """A gentle schedule that starts from the model's weights, and learns from the labels alone."""
    recipe = load_model(model).manifest.recipe
    return replace(
        recipe,
        start=model,
        teacher=None,
        muon=msgspec.UNSET,
        two_class=replace(_ADAPTATION, balanced=recipe.two_class.balanced),
        nine_class=replace(_ADAPTATION, balanced=recipe.nine_class.balanced),
    )
