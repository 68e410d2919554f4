import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from reprolib.data import amazon
from reprolib.data.downloads import download
from reprolib.errors import InputError
from reprolib.tasks.links import datasets, demo
from reprolib.tasks.links.parameters import LinkParameters


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.requests += 1
            if self.path not in site.files:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(site.files[self.path]) + site.bytes_withheld))
            self.end_headers()
            self.wfile.write(site.files[self.path])

    site = HTTPServer(("127.0.0.1", 0), Handler)
    site.files, site.requests, site.bytes_withheld, site.url = {}, 0, 0, f"http://127.0.0.1:{site.server_port}/"
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    yield site
    site.shutdown()
    site.server_close()


@pytest.mark.parametrize(("name", "withheld", "checksum"), [("a", 5, None), ("a", 0, "0" * 64), ("absent", 0, None)])
def test_a_broken_reply_stays_out_of_the_cache(server, tmp_path, name, withheld, checksum):
    server.files, server.bytes_withheld = {"/a": b"data"}, withheld
    with pytest.raises(InputError, match="Could not download"):
        download(server.url + name, tmp_path, checksum)
    assert not list(tmp_path.iterdir())


def test_a_local_copy_is_accepted(server, tmp_path):
    (tmp_path / "a").write_bytes(b"data")
    assert download(server.url + "a", tmp_path, hashlib.sha256(b"data").hexdigest()).read_bytes() == b"data"
    assert server.requests == 0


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
    assert server.requests == 3
