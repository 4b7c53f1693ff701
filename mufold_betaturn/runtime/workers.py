"""Spreads pieces over the cores, keeping their order and a bounded queue."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import LifoQueue
from typing import Generic, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

# Deep enough that short pieces keep the other workers busy while one has a long piece.
_QUEUED_PER_WORKER = 16
_THREADS_PER_ENCODER = 4


def usable_cpus(limit: int | None = None) -> int:
    """Those that this process may run on, which under a scheduler are fewer than all."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(filter(None, (count, limit)), default=1)


def share_threads(threads: int, *, encoder: bool) -> list[int]:
    """How many threads each worker gets.

    Separate workers are faster than one with as many threads, but each holds its own copy of
    the encoder, so beyond two they take several threads each.
    """
    count = max(min(threads, 2), math.ceil(threads / _THREADS_PER_ENCODER)) if encoder else threads
    return [len(range(worker, threads, count)) for worker in range(count)]


class Workers(Generic[Job, Result]):
    """Functions that are costly to make and not thread-safe, each made when first needed.

    A single worker runs in the caller's thread, so that one thread means one core, unless it
    should work `ahead`.
    """

    def __init__(
        self,
        make: Callable[[int], Callable[[Job], Result]],
        threads: list[int],
        *,
        ahead: bool = False,
    ) -> None:
        self._make = make
        self._count = len(threads)
        self._is_inline = self._count == 1 and not ahead
        # A number stands for a worker not yet made. The first is made at once, so that its
        # faults and LiteRT's greeting come before any work.
        self._idle: LifoQueue[Callable[[Job], Result] | int] = LifoQueue()
        for share in threads[1:]:
            self._idle.put(share)
        self._idle.put(make(threads[0]))

    def map(self, jobs: Iterable[Job]) -> Generator[Result, None, None]:
        if self._is_inline:
            yield from map(self._run, jobs)
            return
        pool = ThreadPoolExecutor(self._count)
        queue: deque[Future[Result]] = deque()

        def futures() -> Iterator[Future[Result]]:
            try:
                for job in jobs:
                    yield pool.submit(self._run, job)
            except Exception as error:  # Raised in its turn, after the results before it.
                failure: Future[Result] = Future()
                failure.set_exception(error)
                yield failure

        try:
            for future in futures():
                queue.append(future)
                while queue and (queue[0].done() or len(queue) > self._count * _QUEUED_PER_WORKER):
                    yield queue.popleft().result()
            while queue:
                yield queue.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _run(self, job: Job) -> Result:
        worker = self._idle.get()
        try:
            if isinstance(worker, int):
                worker = self._make(worker)
            return worker(job)
        finally:
            self._idle.put(worker)
