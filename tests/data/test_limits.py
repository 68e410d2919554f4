"""What is past a limit is refused before it is unpacked, decoded or parsed."""

import bz2
import gzip
import io
import tarfile
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from reprolib.data import amazon, files, lastfm, photos, sheets
from reprolib.data.movielens import read_ratings
from reprolib.errors import InputError

HEADER = b"user_id,item_id,rating\n"
BOMB = HEADER + b"1,1,1\n" * 300_000


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(files, "HARMLESS_BYTES", 2**20)


def zipped(name, members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member, content)
    return Path(name)


def test_a_line_without_end():
    Path("r.csv.gz").write_bytes(gzip.compress(HEADER + b"x" * (files.MAX_LINE_BYTES + 2**20), 1))
    with pytest.raises(InputError, match=r"line 2: .* limit of 16 MiB"):
        read_ratings(Path("r.csv.gz"))


@pytest.mark.parametrize("name", ["r.csv.gz", "r.csv.bz2", "r.zip", "r.xlsx", "nested.zip"])
def test_a_bomb(small_limits, name):
    if name.endswith((".gz", ".bz2")):
        Path(name).write_bytes((gzip if name.endswith(".gz") else bz2).compress(BOMB))
    else:
        zipped(name, {"ratings.csv.gz": gzip.compress(BOMB)} if name == "nested.zip" else {"ratings.csv": BOMB})
    with pytest.raises(InputError, match="unpacks to over 200 times its size"):
        read_ratings(Path(name))


def test_what_is_too_large_however_it_is_packed(monkeypatch):
    Path("r.csv").write_bytes(BOMB)
    pd.DataFrame({"user_id": [1, 2], "item_id": 1, "rating": 1}).to_parquet("r.parquet")
    monkeypatch.setattr(files, "MAX_TABLE_BYTES", 2**20)
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 2**20)
    monkeypatch.setattr(sheets, "MAX_PARQUET_CELLS", 5)
    for path in (Path("r.csv"), zipped("r.zip", {"ratings.csv": BOMB}), Path("r.parquet")):
        with pytest.raises(InputError, match="limit"):
            read_ratings(path)


@pytest.mark.parametrize("depth", [amazon.MAX_NESTING + 1, 900, 100_000])
def test_deep_nesting(depth):
    Path("meta.json").write_text('{"asin": "a", "categories": ' + "[" * depth + '"x"' + "]" * depth + "}")
    with pytest.raises(InputError, match="line 1: lists are nested deeper than the limit of 20"):
        list(amazon.read_products(Path("meta.json")))


@pytest.mark.parametrize("size", [(11_000, 11_000), (50_000, 50_000), (1, 5_000)])
def test_a_photo_is_refused_by_its_header(size):
    Path("a.png").write_bytes(b"P5 %d %d 255 " % size)
    with pytest.raises(InputError, match="past the limit"):
        photos.check_photo(Path("a.png"))


def test_a_large_photo_is_kept_small():
    Image.new("RGB", (4096, 1024)).save("a.jpg")
    assert photos.open_photo(Path("a.jpg")).size == (2048, 512)


def test_an_archive_writes_nothing(tmp_path):
    (tmp_path / "in").mkdir()
    escapes = ["../escaped.csv", str(tmp_path / "absolute.csv")]
    archive = zipped(tmp_path / "in/r.zip", {"ratings.csv": HEADER + b"a,b,1\n", **dict.fromkeys(escapes, b"x")})
    play = b"u\t2009-05-04T23:08:57Z\t\tartist\t\ttitle\n"
    with tarfile.open(tmp_path / "in/plays.tgz", "w:gz") as tar:
        for name in (*escapes, f"../{lastfm.FILE}"):
            member = tarfile.TarInfo(name)
            member.size = len(play)
            tar.addfile(member, io.BytesIO(play))
    assert len(read_ratings(archive).ratings) == len(lastfm.read_plays(tmp_path / "in/plays.tgz").plays) == 1
    assert sorted(file.name for file in tmp_path.rglob("*")) == ["in", "plays.tgz", "r.zip"]
    assert not list(Path().iterdir()) and not Path("../escaped.csv").exists()
