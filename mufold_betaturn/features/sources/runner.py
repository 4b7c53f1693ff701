"""Runs outside programs, so that none outlives its time limit or our own run."""

from __future__ import annotations

import os
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from mufold_betaturn.errors import FeatureError

Command = Sequence[str | Path]

_LOG_BYTES, _LOG_LINES = 600, 5


class Runner:
    """Shared by the threads of one run."""

    def __init__(self, timeout: float | None) -> None:
        self._timeout = timeout
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._is_stopped = False

    @contextmanager
    def job(self) -> Iterator[Job]:
        """A folder to work in. A failure inside the block gets the end of the log."""
        with TemporaryDirectory(prefix="betaturn-", ignore_cleanup_errors=True) as folder:
            job = Job(self, Path(folder))
            try:
                yield job
            except FeatureError as error:
                ending = job.end_of_log()
                raise FeatureError(
                    f"{error}. The log ends: {ending}" if ending else error
                ) from None

    def run(self, command: Command, log: Path, folder: Path | None) -> None:
        name = Path(command[0]).name
        with self._lock, log.open("ab") as file:
            if self._is_stopped:
                raise FeatureError("the run was stopped")
            try:
                # In a group of its own, since these programs are scripts that start others.
                process = subprocess.Popen(
                    command,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=subprocess.STDOUT,
                    start_new_session=True,
                )
            except OSError as error:
                raise FeatureError(f"{name} could not start ({error.strerror})") from error
            self._running.add(process)
        try:
            status = process.wait(self._timeout)
        except subprocess.TimeoutExpired as error:
            raise FeatureError(f"{name} ran for over {error.timeout:g} s (--timeout)") from None
        finally:
            with self._lock:
                self._running.remove(process)
                _kill_group(process)
            process.wait()
        if status < 0:
            raise FeatureError(f"{name} was ended by signal {-status}")
        if status:
            raise FeatureError(f"{name} ended with status {status}")

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            for process in self._running:
                _kill_group(process)


@dataclass(frozen=True)
class Job:
    runner: Runner
    folder: Path

    def run(self, *command: str | Path, inside: bool = True) -> None:
        """`inside` makes the job's folder the working one, which then takes any stray files."""
        self.runner.run(command, self.folder / "log", self.folder if inside else None)

    def end_of_log(self) -> str:
        with suppress(FileNotFoundError), (self.folder / "log").open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _LOG_BYTES))
            lines = [" ".join(line.decode(errors="replace").split()) for line in file]
            return " | ".join([line for line in lines if line][-_LOG_LINES:]).rstrip(".")
        return ""


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
