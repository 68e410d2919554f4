import os

import pandas as pd
import pytest

from reprolib.data.csv_output import csv_bytes
from reprolib.errors import InputError
from reprolib.report import display
from reprolib.storage import write_files
from reprolib.study.result_files import check_folder


def test_users_text_stays_text():
    rows = pd.DataFrame({"title": ["=1+1", "<script>", "@x"], "value": [-1.5, 2, 3]})
    assert csv_bytes(rows) == b"title,value\n'=1+1,-1.5\n<script>,2\n'@x,3\n"
    for page in (display.Table(rows), display.prose("<script>"), display.notice("<script>", command="<script>")):
        assert "<script>" not in page._repr_html_() and "&lt;script&gt;" in page._repr_html_()


def test_long_text_is_shown_whole():
    assert "word " * 40 + "end" in display.Table({"note": ["word " * 40 + "end"]})._repr_html_()


@pytest.mark.parametrize("name", ["metrics.csv", "manifest.json", "claims.csv"])
def test_other_people_s_files_are_never_replaced(tmp_path, name):
    (tmp_path / "notes.csv").write_text("kept")
    check_folder(tmp_path, ["claims.csv"])
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        check_folder(tmp_path, ["claims.csv"])


def test_a_full_disk_leaves_every_earlier_file_whole(tmp_path, monkeypatch):
    write_files(tmp_path, {"a": b"old", "b": b"old"})
    syncs = []

    def fill_up(descriptor):
        syncs.append(descriptor)
        if len(syncs) == 2:
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(InputError, match="No space"):
        write_files(tmp_path, {"a": b"new", "b": b"new"})
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a": b"old", "b": b"old"}
