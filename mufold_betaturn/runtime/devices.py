"""Chooses between LiteRT on the CPU and TensorFlow, without importing TensorFlow in vain."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from mufold_betaturn.errors import ModelError
from mufold_betaturn.runtime.litert import muted_stderr
from mufold_betaturn.runtime.manifest import Encoder

Device = Literal["auto", "cpu", "gpu"]
Backend = Literal["auto", "litert", "tensorflow"]

GPU_EXTRA = "pip install '.[gpu]' in the project's folder adds the CUDA libraries"

_DRIVER_FILES = ("/dev/nvidiactl", "/dev/dxg")  # The second is that of Windows's WSL.
# A guess: a fast core's multiplications a second, and a generous time for TensorFlow's start.
_CPU_RATE, _START_SECONDS = 1.5e11, 60

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Hardware:
    backend: Literal["litert", "tensorflow"]
    device: Literal["cpu", "gpu"]


def check_choice(device: Device, backend: Backend) -> None:
    if device not in get_args(Device) or backend not in get_args(Backend):
        raise ValueError(f"device is one of {get_args(Device)}, and backend of {get_args(Backend)}")
    if (device, backend) == ("gpu", "litert"):
        raise ValueError("the back end litert runs on the CPU only")


def choose(
    device: Device, backend: Backend, threads: int, encoder: Encoder | None, residues: int
) -> Hardware:
    check_choice(device, backend)
    on_cpu = Hardware("tensorflow" if backend == "tensorflow" else "litert", "cpu")
    if device == "cpu" or backend == "litert":
        return on_cpu
    if device == "auto":
        seconds = (
            residues * 12 * encoder.width**2 * max(encoder.layers) / _CPU_RATE if encoder else 0
        )
        is_worth_it = backend == "tensorflow" or seconds / threads > _START_SECONDS
        if not (is_worth_it and has_gpu_driver()):
            return on_cpu
    if start_tensorflow(threads):
        return Hardware("tensorflow", "gpu")
    cause = f"TensorFlow cannot use it: {GPU_EXTRA}" if has_gpu_driver() else ""
    if device == "gpu":
        problem = (
            f"There is a GPU driver, but {cause}" if cause else "There is no NVIDIA GPU to use"
        )
        raise ModelError(f"{problem}. Or use --device cpu.")
    log.warning("Running on the CPU. There is a GPU driver, but %s.", cause)
    return on_cpu


def has_gpu_driver() -> bool:
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(Path(file).exists() for file in _DRIVER_FILES)


def import_tensorflow() -> None:
    """Without its log lines."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with muted_stderr():
        import tensorflow  # noqa: F401
    logging.getLogger("tensorflow").setLevel(logging.ERROR)


def start_tensorflow(threads: int) -> bool:
    """Sets it up for prediction, and tells whether it has a GPU."""
    import_tensorflow()
    import tensorflow as tf

    with muted_stderr():
        gpus = tf.config.list_physical_devices("GPU")
    with suppress(RuntimeError):  # A program that already runs TensorFlow keeps its settings.
        # Threads take whole batches: an operation shared among them would round differently.
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(threads)
        # Optimising thousands of operations would double the start.
        tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
        for gpu in gpus:
            tf.config.experimental.set_memory_growth(gpu, True)
    return bool(gpus)
