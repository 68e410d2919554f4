import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reprolib.data import amazon, downloads
from reprolib.data.downloads import download
from reprolib.errors import InputError
from reprolib.tasks.links import datasets, demo
from reprolib.tasks.links.parameters import LinkParameters

DATA = bytes(range(256)) * 4096


@pytest.fixture
def server(monkeypatch):
    """Each reply takes the next of its `faults`: a status, or a number of bytes after which it breaks off."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "PAUSES", (0, 0))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests.append(self.headers)
            fault = site.faults.pop(0) if site.faults else {}
            if self.path not in site.files or "status" in fault:
                return self.send_error(fault.get("status", 404))
            content = site.files[self.path]
            start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if site.has_ranges else 0
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", str(len(content) - start))
            self.send_header("ETag", hashlib.md5(content).hexdigest())
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(content[start:][: fault.get("bytes")])

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.files, site.requests, site.faults, site.has_ranges = {"/a": DATA}, [], [], True
    site.url = f"http://127.0.0.1:{site.server_port}/"
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    site.shutdown()
    site.server_close()


@pytest.mark.parametrize(
    ("name", "faults", "checksum", "requests"),
    [("a", [{"status": 503}] * 9, None, 3), ("a", [], "md5:0", 1), ("absent", [], None, 1)],
)
def test_a_broken_reply_stays_out_of_the_cache(server, tmp_path, name, faults, checksum, requests):
    server.faults = list(faults)
    with pytest.raises(InputError, match="Could not download"):
        download(server.url + name, tmp_path, checksum)
    assert not list(tmp_path.iterdir()) and len(server.requests) == requests


def test_a_passing_fault_is_tried_again_under_our_own_name(server, tmp_path):
    server.faults = [{"status": 503}, {"status": 429}]
    assert download(server.url + "a", tmp_path).read_bytes() == DATA
    assert all(headers["User-Agent"].startswith("reprolib/") for headers in server.requests)


def test_it_goes_on_after_any_number_of_cuts_while_each_try_gets_further(server, tmp_path):
    server.faults = [{"bytes": 2**17}] * 99
    assert download(server.url + "a", tmp_path, f"md5:{hashlib.md5(DATA).hexdigest()}").read_bytes() == DATA
    assert [headers["Range"] for headers in server.requests if "Range" in headers] == [
        f"bytes={start}-" for start in range(2**17, len(DATA), 2**17)
    ]


@pytest.mark.parametrize(
    ("now", "has_ranges", "asks_for_rest"),
    [(DATA, True, True), (DATA, False, True), (DATA[::-1], True, False)],
    ids=range(3),
)
def test_a_later_run_goes_on_unless_the_file_has_changed(server, tmp_path, now, has_ranges, asks_for_rest):
    server.faults = [{"bytes": 2**19}, *[{"status": 503}] * 2]
    with pytest.raises(InputError, match="again to go on"):
        download(server.url + "a", tmp_path)
    server.files, server.has_ranges = {"/a": now}, has_ranges
    assert download(server.url + "a", tmp_path).read_bytes() == now
    assert (server.requests[-1]["Range"] == f"bytes={2**19}-") == asks_for_rest


def test_a_local_copy_is_accepted(server, tmp_path):
    (tmp_path / "a").write_bytes(b"data")
    assert download(server.url + "a", tmp_path, f"sha256:{hashlib.sha256(b'data').hexdigest()}").read_bytes() == b"data"
    assert not server.requests


def test_official_files_are_fetched_once_and_then_found_by_auto(server, tmp_path, monkeypatch):
    demo.write(tmp_path, seed=0, n_products=20)
    for file in tmp_path.iterdir():
        folder = "image_features/categoryFiles" if file.suffix == ".b" else "categoryFiles"
        server.files[f"/{folder}/{file.name.replace('Demo', 'Digital_Music')}"] = file.read_bytes()
    monkeypatch.setattr(amazon, "OFFICIAL_2014", server.url)
    for data in ("amazon", "amazon", "auto"):
        dataset = datasets.load(LinkParameters(data=data, category="music"))
        assert (dataset.name, dataset.evidence, len(dataset.content.items)) == ("music", "original", 20)
        assert dataset.content.image_features and dataset.content.ratings is not None
    assert len(server.requests) == 3
