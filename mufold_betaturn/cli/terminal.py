"""Messages and progress bars, on standard error."""

from __future__ import annotations

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from mufold_betaturn.cli.destination import is_terminal
from mufold_betaturn.progress import Advance
from mufold_betaturn.text import printable
from mufold_betaturn.turns import Prediction

if TYPE_CHECKING:
    from rich.progress import Progress

_SHOWN_OF_A_KIND = 5


def counted(predictions: Iterable[Prediction], advance: Advance) -> Iterator[Prediction]:
    for prediction in predictions:
        advance(len(prediction.sequence))
        yield prediction


class Terminal(logging.Handler):
    """Shows the library's log while it is open, summing up warnings that repeat."""

    def __init__(self, *, quiet: bool) -> None:
        super().__init__(logging.WARNING if quiet else logging.INFO)
        self._console = Console(stderr=True, markup=False, emoji=False, highlight=False)
        self.shows_bars = not quiet and sys.stderr.isatty()
        self._warnings: Counter[str] = Counter()
        self._latest: dict[str, str] = {}
        self._log = logging.getLogger("mufold_betaturn")

    def __enter__(self) -> Terminal:
        self._log.setLevel(logging.INFO)
        self._log.propagate = False
        self._log.addHandler(self)
        return self

    def __exit__(self, *_: object) -> None:
        if self.shows_bars:
            self._bars.stop()  # After an error, a reader may not have closed its bar yet.
        self._log.removeHandler(self)
        self._log.propagate = True
        for kind, count in self._warnings.items():
            if count > _SHOWN_OF_A_KIND:
                more = count - _SHOWN_OF_A_KIND
                self._say(f"{more:,} more of this kind, the last: {self._latest[kind]}", "yellow")

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            kind = getattr(record, "kind", record.msg)
            self._warnings[kind] += 1
            self._latest[kind] = record.getMessage()
            if self._warnings[kind] > _SHOWN_OF_A_KIND:
                return
        style = {logging.WARNING: "yellow", logging.ERROR: "red"}.get(record.levelno)
        self._say(record.getMessage(), style)

    @contextmanager
    def progress(self, description: str, total: float | None) -> Iterator[Advance]:
        if not self.shows_bars:
            yield lambda amount: None
            return
        bars = self._bars
        task = bars.add_task(printable(description), total=total)
        bars.start()
        try:
            yield partial(bars.advance, task)
        finally:
            bars.refresh()
            bars.update(task, visible=False)
            if not any(other.visible for other in bars.tasks):
                bars.stop()

    def make_way_for(self, output: Path) -> None:
        """Ends the bars if results are about to appear on the terminal."""
        if self.shows_bars and is_terminal(output):
            self._bars.stop()
            self.shows_bars = False

    @cached_property
    def _bars(self) -> Progress:
        from rich import progress

        return progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
            progress.TimeElapsedColumn(),
            progress.TimeRemainingColumn(),
            console=self._console,
            transient=True,
            redirect_stdout=False,
        )

    def _say(self, message: str, style: str | None) -> None:
        self._console.print(printable(message), style=style, soft_wrap=True)
