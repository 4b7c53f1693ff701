import os

import pytest
from hypothesis import HealthCheck, settings
from support import SHARED, require

from mufold_betaturn import ModelError, Predictor
from mufold_betaturn.runtime.encoder_store import load_encoder
from mufold_betaturn.runtime.model import load_model

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")
for variable in [name for name in os.environ if name.startswith("MUFOLD_BETATURN_")]:
    if variable != "MUFOLD_BETATURN_HOME":
        del os.environ[variable]


@pytest.fixture(scope="session")
def shared():
    require((SHARED / "score.py").is_file(), f"the reference data is not in {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def lite():
    return Predictor("lite")


@pytest.fixture(scope="session")
def ready():
    """Gives a bundled model, with its encoder prepared."""

    def prepared(name):
        model = load_model(name)
        try:
            if encoder := model.manifest.recipe.encoder:
                load_encoder(encoder)
        except ModelError as error:
            require("Cannot download" not in str(error), str(error))
            raise
        return model

    return prepared


@pytest.fixture(scope="session")
def standard(ready):
    return Predictor(ready("standard").folder)
