"""Where we keep files, and how they come to be whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

HOME_VARIABLE = "MUFOLD_BETATURN_HOME"


def home() -> Path:
    """The cache folder, for encoders and training features."""
    chosen = os.environ.get(HOME_VARIABLE)
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("mufold-betaturn")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields an empty file that takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    draft = path.with_name(_draft_name(path, secrets.token_hex(4)))
    draft.touch(exist_ok=False)
    try:
        if path.exists():
            shutil.copymode(path, draft)
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Removes what killed runs left of `path`. Hold a lock that keeps live runs out."""
    for draft in path.parent.glob(_draft_name(path, "*")):
        draft.unlink()


def _draft_name(path: Path, token: str) -> str:
    return f".{path.name[:50]}.{token}.part"  # Cut, since a name's length is limited.
