"""How slow work tells its caller about progress, without printing."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[float], None]
Progress = Callable[[str, float | None], AbstractContextManager[Advance]]
"""Opens a task, given its description and its total amount of work where that is known."""


@contextmanager
def no_progress(description: str, total: float | None) -> Iterator[Advance]:
    yield lambda amount: None
