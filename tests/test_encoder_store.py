"""Getting an encoder, from a stand-in for the model hub on the loopback address."""

import shutil
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace
from support import COMMAND, EXAMPLE, environment, run, write_toy_encoder

from mufold_betaturn.runtime.encoder_store import prepared_path
from mufold_betaturn.runtime.model import load_model


@pytest.fixture
def hub(tmp_path):
    encoder = write_toy_encoder(tmp_path / "checkpoint")
    manifest = load_model("standard").manifest
    manifest = replace(manifest, recipe=replace(manifest.recipe, encoder=encoder))
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "manifest.json").write_bytes(msgspec.json.encode(manifest))
    hub = SimpleNamespace(
        content=(tmp_path / "checkpoint" / "model.safetensors").read_bytes(),
        downloads=0,
        requested=threading.Event(),
        may_finish=threading.Event(),
        download=("download", tmp_path / "model"),
        prepared=lambda: list((tmp_path / "home").glob("encoders/*.tflite")),
    )
    hub.may_finish.set()

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("X-Repo-Commit", encoder.revision)
            self.send_header("ETag", encoder.sha256)
            self.send_header("Content-Length", len(hub.content))
            self.end_headers()

        def do_GET(self):
            if not self.path.endswith("model.safetensors"):
                return self.send_error(404)
            hub.downloads += 1
            self.do_HEAD()
            self.wfile.write(hub.content[:999])
            hub.requested.set()
            hub.may_finish.wait()
            self.wfile.write(hub.content[999:])

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        hub.env = settings_for(server.server_port, tmp_path / "home")
        yield hub
        hub.may_finish.set()
        server.shutdown()


def settings_for(port, home):
    return environment(
        HF_ENDPOINT=f"http://127.0.0.1:{port}",
        HF_HUB_OFFLINE=0,
        NO_PROXY="127.0.0.1",
        MUFOLD_BETATURN_HOME=home,
    )


@pytest.fixture
def offline(tmp_path):
    with socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        yield settings_for(refusing.getsockname()[1], tmp_path / "offline")


def test_a_download_is_announced_and_happens_once(hub):
    assert "tests/toy (0 MB)" in run(*hub.download, env=hub.env).stderr
    assert "Downloading" not in run(*hub.download, env=hub.env).stderr
    assert (hub.downloads, len(hub.prepared())) == (1, 1)


def test_simultaneous_first_runs_share_one_download(hub):
    runs = [subprocess.Popen([*COMMAND, *hub.download], env=hub.env) for _ in range(3)]
    assert [process.wait() for process in runs] == [0, 0, 0]
    assert (hub.downloads, len(hub.prepared())) == (1, 1)


def test_a_killed_download_damages_nothing(hub, tmp_path):
    hub.may_finish.clear()
    with subprocess.Popen([*COMMAND, *hub.download], env=hub.env) as process:
        assert hub.requested.wait(120)
        process.kill()
    hub.may_finish.set()
    assert not hub.prepared()
    run(*hub.download, env=hub.env)
    assert hub.prepared()
    assert not list(tmp_path.rglob("*.incomplete"))


def test_a_wrong_download_is_refused_and_not_kept(hub):
    right, hub.content = hub.content, hub.content[:-4] + b"oops"
    assert "SHA-256" in run(*hub.download, env=hub.env, status=1).stderr
    assert not hub.prepared()
    hub.content = right
    run(*hub.download, env=hub.env)


def test_a_damaged_encoder_is_prepared_again(hub):
    run(*hub.download, env=hub.env)
    [path] = hub.prepared()
    whole = path.read_bytes()
    path.write_bytes(whole[:-500])
    run(*hub.download, env=hub.env)
    assert (path.read_bytes(), hub.downloads) == (whole, 1)


def test_from_a_folder_needs_no_network_and_is_checked(hub, offline, tmp_path):
    assert "no " in run(*hub.download, "--from", tmp_path, env=offline, status=1).stderr
    (tmp_path / "model.safetensors").write_bytes(hub.content[:-1])
    assert "SHA-256" in run(*hub.download, "--from", tmp_path, env=offline, status=1).stderr
    assert "ready" in run(*hub.download, "--from", tmp_path / "checkpoint", env=offline).stderr


def test_without_a_network_the_error_names_the_ways_out(offline, tmp_path):
    result = run("predict", EXAMPLE, "-o", tmp_path / "out.tsv", env=offline, status=1)
    announcement, error = result.stderr.splitlines()
    assert "595 MB" in announcement
    assert "--from" in error
    assert "--model lite" in error
    assert not (tmp_path / "out.tsv").exists()


def test_a_copied_encoder_predicts_offline(standard, offline, tmp_path):
    copy = tmp_path / "offline" / "encoders"
    copy.mkdir(parents=True)
    shutil.copy(prepared_path(standard.model.manifest.recipe.encoder), copy)
    assert "ubiquitin" in run("predict", EXAMPLE, env=offline).stdout
    assert len(list((tmp_path / "offline").rglob("*"))) == 2
