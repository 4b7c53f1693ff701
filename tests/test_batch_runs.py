"""What a pipeline or a cluster relies on."""

import gzip
import os
import resource
import shutil
import signal
import subprocess
import threading

import pytest
from support import (
    COMMAND,
    EXAMPLE,
    ROOT,
    UBIQUITIN,
    environment,
    heed_interrupts,
    random_protein,
    run,
    table,
    wait_until,
)

from mufold_betaturn import Predictor
from mufold_betaturn.runtime.encoder_store import prepared_path

LITE = ("predict", "-q", "--model", "lite")


@pytest.fixture(scope="module")
def expected():
    return run(*LITE, EXAMPLE).stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interruption_keeps_the_earlier_result_and_leaves_nothing_like_one(tmp_path, stop):
    (tmp_path / "out.tsv").write_text("earlier")
    command = [*COMMAND, *LITE, "-", "-o", tmp_path / "out.tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=heed_interrupts) as process:
        process.stdin.write("".join(f">p{n}\n{UBIQUITIN}\n" for n in range(200)).encode())
        process.stdin.flush()
        wait_until(lambda: any(path.stat().st_size > 999 for path in tmp_path.iterdir()))
        process.send_signal(stop)
        assert process.wait() == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert (tmp_path / "out.tsv").read_text() == "earlier"
    drafts = list(tmp_path.glob(".out.tsv.*.part"))
    assert (len(drafts), len(list(tmp_path.iterdir()))) == (
        (1, 2) if stop == signal.SIGKILL else (0, 1)
    )


def test_each_result_appears_while_the_input_is_still_open():
    command = [*COMMAND, *LITE, "-", "--format", "jsonl"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        process.stdin.write(">p0\n")
        for number in range(3):
            print(f"{UBIQUITIN}\n>p{number + 1}", file=process.stdin, flush=True)
            assert process.stdout.readline().startswith(f'{{"id": "p{number}"')
        watchdog.cancel()
        assert process.communicate()[0] == ""


def test_a_full_disk_is_status_1_and_keeps_the_earlier_result(tmp_path):
    assert "No space left" in run(*LITE, EXAMPLE, "-o", "/dev/full", status=1).stderr
    (tmp_path / "out.tsv").write_text("earlier")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (7000, 7000))

    result = run(*LITE, EXAMPLE, "-o", tmp_path / "out.tsv", preexec_fn=limit, status=1)
    assert "Cannot write" in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_head_is_quiet(tmp_path):
    (tmp_path / "in.fasta").write_text("".join(f">p{n}\n{UBIQUITIN}\n" for n in range(200)))
    script = 'set -o pipefail; "$@" | head -n 2'
    command = ["bash", "-c", script, "bash", *COMMAND, *LITE, tmp_path / "in.fasta"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout.count("\n"), result.stderr) == (0, 2, "")


def test_output_to_a_device_a_named_pipe_and_gzip(tmp_path, expected):
    assert run(*LITE, EXAMPLE, "-o", "/dev/stdout").stdout == expected
    os.mkfifo(tmp_path / "pipe")
    with subprocess.Popen([*COMMAND, *LITE, EXAMPLE, "-o", tmp_path / "pipe"]):
        assert (tmp_path / "pipe").read_text() == expected
    run(*LITE, EXAMPLE, "-o", tmp_path / "out.tsv.gz")
    assert gzip.decompress((tmp_path / "out.tsv.gz").read_bytes()).decode() == expected


def test_a_replaced_file_stays_private(tmp_path, expected):
    path = tmp_path / "out.tsv"
    path.touch(0o600)
    run(*LITE, EXAMPLE, "-o", path)
    assert (path.read_text(), path.stat().st_mode & 0o777) == (expected, 0o600)


def test_a_read_only_installation_and_home_work(standard, tmp_path):
    package, encoder = (
        tmp_path / "mufold_betaturn",
        prepared_path(standard.model.manifest.recipe.encoder),
    )
    shutil.copytree(ROOT / "mufold_betaturn", package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copytree(ROOT / "weights", package / "weights")
    cache = tmp_path / ".cache" / "mufold-betaturn" / "encoders"
    cache.mkdir(parents=True)
    (cache / encoder.name).symlink_to(encoder)
    subprocess.run(["chmod", "-R", "a-w", tmp_path], check=True)
    # Root heeds permissions only without this capability.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    try:
        assert subprocess.run([*as_user, "touch", tmp_path / "x"], capture_output=True).returncode
        command = [*as_user, *COMMAND, "predict", "-q", EXAMPLE]
        result = subprocess.run(
            command, env={"HOME": tmp_path, "PATH": os.defpath}, cwd=tmp_path, capture_output=True
        )
    finally:
        subprocess.run(["chmod", "-R", "u+w", tmp_path], check=True)
    assert (result.returncode, result.stderr, result.stdout.count(b"\n")) == (0, b"", 1 + 76 + 56)


def test_eight_runs_at_once_do_not_disturb_each_other(standard, tmp_path):
    sequences = [random_protein(30, seed) for seed in range(8)]
    commands = [
        ["predict", "-q", "-s", s, "-o", tmp_path / f"{n}.tsv"] for n, s in enumerate(sequences)
    ]
    processes = [subprocess.Popen([*COMMAND, *command]) for command in commands]
    assert [process.wait() for process in processes] == [0] * 8
    for number, prediction in enumerate(standard.predict_many(sequences)):
        rows = table((tmp_path / f"{number}.tsv").read_text())
        assert [row["p_turn"] for row in rows] == [f"{p:.3f}" for p in prediction.residues.p_turn]


@pytest.mark.parametrize(("letters", "cause"), [(b"ACGT", "DNA"), (b"MKLP", "200,000")])
def test_a_chromosome_on_one_line_is_refused_under_a_memory_cap(tmp_path, letters, cause):
    with (tmp_path / "chr1.fa").open("wb") as file:
        file.writelines([b">chr1\n", *[letters * 250_000] * 250])

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    result = run(
        "predict",
        tmp_path / "chr1.fa",
        preexec_fn=limit,
        status=1,
        env=environment(OPENBLAS_NUM_THREADS=2),
    )
    (tmp_path / "chr1.fa").unlink()
    assert cause in result.stderr


def test_threads_default_to_the_cpus_that_the_process_may_use():
    def confine():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])

    assert "1 CPU thread." in run("predict", EXAMPLE, "--model", "lite", preexec_fn=confine).stderr


def test_one_thread_starts_no_other():
    before = set(threading.enumerate())
    for _ in Predictor("lite", threads=1).predict_many([UBIQUITIN] * 3):
        assert set(threading.enumerate()) <= before
