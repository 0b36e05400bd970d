import hashlib
import importlib.util
import os
import subprocess
import sys
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import docgauge as dg
from docgauge.datasets.sources import fetch

TABLE = b"text,label\n" + b"cat,a\ndog,b\n" * 10
SHA256 = hashlib.sha256(TABLE).hexdigest()


class Handler(BaseHTTPRequestHandler):
    """The path says how to behave."""

    def do_GET(self):
        self.server.asked.append(self.path)
        first = self.server.asked.count(self.path) == 1
        if self.path == "/gone" or (self.path == "/busy" and first):
            return self.send_error(404 if self.path == "/gone" else 503)
        if self.path == "/slow":
            time.sleep(1)
        body = TABLE.upper() if self.path == "/corrupt" else TABLE
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[:20] if self.path == "/cut" and first else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DOCGAUGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetch, "PAUSE_SECONDS", 0)
    return tmp_path / "cache"


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def card(server, write):
    def card(*paths, checksums=f'sha256 = "{SHA256}"'):
        urls = [f"http://127.0.0.1:{server.server_port}/{path}" for path in paths]
        return write("cards/pets.toml", f'path = "pets.csv"\n[files."pets.csv"]\nurls = {urls}\n{checksums}')

    return card


def landed(cache):
    return [path for path in cache.glob("downloads/*/*") if path.suffix != ".lock"]


@pytest.mark.parametrize(
    "asked", [["/ok"], ["/busy", "/busy"], ["/cut", "/cut"], ["/gone", "/ok"], ["/corrupt", "/ok"]], ids="".join
)
def test_a_download_retries_tries_the_next_mirror_and_happens_once(load, card, server, cache, asked):
    path = card(*dict.fromkeys(name[1:] for name in asked))
    assert len(load(path).train) == len(load(path, counts="log").train) == 14
    assert server.asked == asked
    assert [file.read_bytes() for file in landed(cache)] == [TABLE]


@pytest.mark.parametrize(
    "checksums",
    [f'sha256 = ["{"0" * 64}", "{SHA256}"]', f'sha256 = "{"0" * 64}"\nmd5 = "{hashlib.md5(TABLE).hexdigest()}"'],
)
def test_any_listed_checksum_will_do(load, card, checksums):
    assert len(load(card("ok", checksums=checksums)).train) == 14


def test_a_failure_leaves_nothing_and_says_which_file_to_put_where(load, card, cache):
    path = card("gone", "corrupt")
    with pytest.raises(dg.InputError, match=r"(?s)Cannot get pets\.csv.*404.*corrupt.*DOCGAUGE_DATA") as failure:
        load(path)
    assert not landed(cache)
    (folder,) = cache.glob("downloads/*")
    assert f"put it in {folder} " in str(failure.value)
    (folder / "pets.csv").write_bytes(TABLE)
    assert len(load(path).train) == 14


def test_no_network(load, card, monkeypatch):
    def unreachable(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr("requests.get", unreachable)
    with pytest.raises(dg.InputError, match=r"(?s)no connection.*put it in"):
        load(card("ok"))


def test_the_data_folder_comes_first_and_is_checked(load, card, server, write, monkeypatch):
    local = write("data/pets.csv", TABLE)
    monkeypatch.setenv("DOCGAUGE_DATA", str(local.parent))
    assert len(load(card("ok")).train) == 14
    local.write_bytes(TABLE[:-6])
    with pytest.raises(dg.InputError, match=r"data/pets\.csv is corrupt"):
        load(card("ok"))
    assert not server.asked


def test_a_corrupt_file_in_the_cache_is_fetched_again(load, card, cache):
    load(card("ok"))
    landed(cache)[0].write_bytes(b"damaged")
    assert len(load(card("ok")).train) == 14


def test_a_copy_on_this_machine_is_preferred_to_an_earlier_source(load, server, write):
    write("second.csv", TABLE)
    card = f"""
        sources = [{{ path = "first.csv" }}, {{ path = "second.csv" }}]
        files."first.csv".urls = "http://127.0.0.1:{server.server_port}/ok"
        files."second.csv".sha256 = "{SHA256}"
    """
    assert len(load(write("pets.toml", card)).train) == 14
    assert not server.asked


def test_two_processes_that_start_at_once_download_once(card, server):
    code = "import sys, docgauge as dg; print(dg.load_dataset(sys.argv[1], stop_words=None).fingerprint)"
    command = [sys.executable, "-W", "ignore", "-c", code, card("slow")]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert len({process.communicate()[0] for process in processes}) == 1
    assert [process.returncode for process in processes] == [0, 0]
    assert server.asked == ["/slow"]


@pytest.fixture
def wheel_card(tmp_path, write, monkeypatch):
    """A card for a wheel that only this test's pip configuration can find."""
    name = "pet_corpus-1.0-py3-none-any.whl"
    (tmp_path / "index").mkdir()
    with zipfile.ZipFile(tmp_path / "index" / name, "w") as wheel:
        wheel.writestr("pet_corpus/pets.csv", TABLE)
        wheel.writestr(
            "pet_corpus-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        wheel.writestr(
            "pet_corpus-1.0.dist-info/METADATA",
            "Metadata-Version: 2.1\nName: pet-corpus\nVersion: 1.0\nRequires-Dist: absent\n",
        )
    for key in [key for key in os.environ if key.startswith("PIP_")]:
        monkeypatch.delenv(key)
    monkeypatch.setenv(
        "PIP_CONFIG_FILE", str(write("pip.conf", f"[global]\nno-index = true\nfind-links = {tmp_path}/index\n"))
    )
    digest = hashlib.sha256((tmp_path / "index" / name).read_bytes()).hexdigest()
    return write(
        "pets.toml",
        f'path = "{name}/pet_corpus/pets.csv"\n[files."{name}"]\nwheel = "pet-corpus==1.0"\nsha256 = "{digest}"',
    )


def test_a_wheel_comes_through_the_pip_configuration_and_is_not_installed(load, wheel_card, capsys):
    assert len(load(wheel_card).train) == 14
    assert capsys.readouterr().err.splitlines() == [
        "Fetching pet-corpus==1.0 from your package index for the corpora in it; it is not installed."
    ]
    assert importlib.util.find_spec("pet_corpus") is None


def test_a_wheel_that_the_index_lacks(load, wheel_card):
    wheel_card.write_text(wheel_card.read_text().replace("==1.0", "==2.0"))
    with pytest.raises(dg.InputError, match=r"(?s)pip failed: No matching distribution.*put it in"):
        load(wheel_card)
