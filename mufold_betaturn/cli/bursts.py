"""Lets the results of a slow pipe's records out while the pipe is still waiting."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from queue import Empty, Queue
from typing import TypeVar

Item = TypeVar("Item")

_PAUSE_SECONDS = 0.2
_READ_AHEAD = 64


def bursts(items: Iterator[Item]) -> Iterator[Iterator[Item]]:
    """The items, in runs that end wherever the source pauses. Use up each before the next."""
    queue: Queue[tuple[Item] | Exception] = Queue(_READ_AHEAD)
    is_over = False

    def read() -> None:
        try:
            while True:
                queue.put((next(items),))
        except Exception as error:  # The end is one too.
            queue.put(error)

    def burst(entry: tuple[Item] | Exception) -> Iterator[Item]:
        nonlocal is_over
        while isinstance(entry, tuple):
            yield entry[0]
            try:
                entry = queue.get(timeout=_PAUSE_SECONDS)
            except Empty:
                return
        is_over = True
        if not isinstance(entry, StopIteration):
            raise entry

    threading.Thread(target=read, daemon=True).start()
    while not is_over:
        yield burst(queue.get())
