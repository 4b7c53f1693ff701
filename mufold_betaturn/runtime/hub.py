"""The only code that uses the network: one file from the Hugging Face hub."""

from __future__ import annotations

import errno
import logging
from pathlib import Path
from typing import Any

from huggingface_hub import (
    get_hf_file_metadata,
    hf_hub_download,
    hf_hub_url,
    try_to_load_from_cache,
)
from tqdm import tqdm

from mufold_betaturn.progress import Progress
from mufold_betaturn.runtime.manifest import Encoder

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)

log = logging.getLogger(__name__)


class UnreachableError(Exception):
    pass


def fetch(encoder: Encoder, name: str, folder: Path, progress: Progress) -> Path:
    """The caller holds the checkpoint's lock, so a partial download is that of a killed run."""
    for partial in folder.glob(f"*/blobs/{encoder.sha256}*.incomplete"):
        partial.unlink()
    cached = try_to_load_from_cache(encoder.repository, name, folder, encoder.revision)
    if isinstance(cached, str):
        return Path(cached)
    size = f"{encoder.bytes / 1e6:,.0f} MB"
    log.warning("Downloading the encoder %s (%s), once, to %s.", encoder.repository, size, folder)
    with progress(f"Downloading {size}", encoder.bytes) as advance:

        class Reporter(tqdm):
            def __init__(self, *_: Any, **__: Any) -> None:
                super().__init__(disable=True)

            def update(self, n: float = 1) -> None:
                advance(n)

        try:
            # One try first: with no network, the download itself would retry for minutes.
            url = hf_hub_url(encoder.repository, name, revision=encoder.revision)
            get_hf_file_metadata(url, token=False)
            path = hf_hub_download(
                encoder.repository,
                name,
                revision=encoder.revision,
                cache_dir=folder,
                token=False,
                tqdm_class=Reporter,
            )
        except Exception as error:  # The hub's transports have no common base for their errors.
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            cause = str(error.__cause__ or error).strip().partition("\n")[0]
            raise UnreachableError(cause or type(error).__name__) from error
    return Path(path)
