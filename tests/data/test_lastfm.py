import gzip
import lzma
import shutil
import unicodedata
from datetime import UTC, datetime
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.data import lastfm
from reprolib.data.lastfm import FILE, read_plays
from reprolib.errors import InputError

ROWS = [
    'ann\t2009-05-04T10:08:00Z\t\tNone\t\t"Heroes',
    "ann\t2009-05-04T10:04:00Z\tmbid\tN/A\tmbid\tNA",
    'ann\t2009-05-04T10:00:00Z\t\tBjörk\t\t12"',
    "007\t2009-05-04T10:00:00Z\tmbid\tN/A\t\tNA",
]
CLEAN = "\n".join([*ROWS, ""])
EVENTS = "user_id,item_id,timestamp\n"


def read(content, name=FILE):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_plays(Path(name))


def test_quotes_and_names_that_look_missing_are_text():
    data = read(CLEAN)
    assert data.users["user_id"].tolist() == ["007", "ann"] and not data.dropped
    assert data.items[["artist", "title"]].to_numpy().tolist() == [["Björk", '12"'], ["N/A", "NA"], ["None", '"Heroes']]
    start = datetime(2009, 5, 4, 10, tzinfo=UTC).timestamp()
    assert data.plays.to_numpy().tolist() == [[0, 1, start], [1, 0, start], [1, 1, start + 240], [1, 2, start + 480]]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\n".join(reversed(ROWS)), "plays.txt"),
        ("\ufeff" + CLEAN.replace("\n", "\r\n\r\n"), FILE),
        (CLEAN.replace("\n", "\r"), FILE),
        (CLEAN.replace("\n", "\t\t\n") + "\t\t\t\t\t\n", FILE),
        (unicodedata.normalize("NFD", CLEAN).replace("\t", " \t"), FILE),
        (CLEAN.replace("T10:08:00Z", "T12:08:00+02:00").replace("2009-05-04T10:00:00Z", "1241431200000"), FILE),
        ("\n".join('"' + row.replace('"', '""').replace("\t", '"\t"') + '"' for row in ROWS), FILE),
        (gzip.compress(CLEAN.encode(), mtime=0), "plays.tsv.gz"),
        (lzma.compress(CLEAN.encode()), f"{FILE}.xz"),
    ],
    ids=["reversed", "windows", "mac", "padded", "decomposed", "zones", "quoted", "gzip", "xz"],
)
def test_files_that_mean_the_same_have_one_digest(content, name):
    data = read(content, name)
    assert data.digest == read(CLEAN).digest and not data.dropped


@pytest.mark.parametrize("form", ["gztar", "zip"])
def test_an_archive_is_read_without_unpacking(form):
    Path("lastfm-dataset-1K").mkdir()
    for name, content in ((FILE, CLEAN), ("README.txt", "About"), (f"._{FILE}", "metadata")):
        Path("lastfm-dataset-1K", name).write_bytes(content.encode())
    archive = Path(shutil.make_archive("lastfm-dataset-1K", form, ".", "lastfm-dataset-1K"))
    shutil.rmtree("lastfm-dataset-1K")
    data = read_plays(archive)
    assert list(Path().iterdir()) == [Path(archive.name)]
    assert (data.digest, data.lastfm_md5) == (read(CLEAN).digest, read(CLEAN).lastfm_md5)
    with pytest.raises(InputError, match=r"damaged|not a whole"):
        read(archive.read_bytes()[:150], archive.name)


@pytest.mark.parametrize("block_bytes", [1, 100, 10**6])
def test_bad_rows_are_counted_with_their_lines(block_bytes, monkeypatch):
    monkeypatch.setattr(lastfm, "BLOCK_BYTES", block_bytes)
    bad = ["", "ann\t2009-05-04T11:00:00Z\tshort", "bob\t2009-02-30T10:00:00Z\t\tOnly\t\tHere", ROWS[0] + "\textra"]
    data = read("\n".join([ROWS[0], *bad, *ROWS, "ann\t2009-05-04T12:00:00Z\t\tArtist\t\t"]))
    assert data.bad_rows.lines == {
        "wrong number of fields": [3, 5],
        "bad date": [4],
        "blank user, artist or title": [10],
    }
    assert data.dropped.total() == 5 and data.dropped["copy of another row"] == 1
    assert data.digest == read(CLEAN).digest


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN + "a\tb\n" * 25, FILE, r"25 of 29 rows .*wrong number of fields on lines 5, 6, .* and 5 more"),
        (CLEAN.replace("2009-05-04", "May"), FILE, "4 of 4 rows .*bad date on lines 1, 2, 3, 4"),
        (CLEAN.replace("\t", ","), FILE, "six fields between tabs"),
        (CLEAN.encode("cp1252"), FILE, "not UTF-8"),
        ("", FILE, "no plays"),
        ("\n\n", FILE, "no plays"),
        (EVENTS, "events.csv", "no plays"),
        (EVENTS + "a,x,soon\na,y,now\na,z,2024-01-31", "events.csv", "2 of 3 rows .*bad date on lines 2, 3"),
        (EVENTS + "a,x,45322.58\na,y,45322.59", "events.csv", "line 2: .*days or seconds"),
        (EVENTS + "a,x,01/02/2024 10:00\na,y,never", "events.csv", "line 2: .*day or month first"),
        ("user\titem\twhen\na\tx\t1", "events.tsv", "no column timestamp or session_id. .* are when"),
    ],
)
def test_what_cannot_be_read_is_refused_with_the_reason(content, name, message):
    with pytest.raises(InputError, match=message):
        read(content, name)


def test_a_line_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lastfm, "BLOCK_BYTES", 1)
    monkeypatch.setattr(lastfm, "MAX_LINE_BYTES", 100)
    with pytest.raises(InputError, match="line 5: it is longer"):
        read(CLEAN + "x" * 200)


def test_a_bar_in_a_name_joins_no_tracks():
    names = [["A | B", "C"], ["A", "B | C"], ["A |", "C"], ["A", "| C"], ["|", "|"]]
    data = read("".join(f"u\t1241431200\t\t{artist}\t\t{title}\n" for artist, title in names))
    assert sorted(data.items[["artist", "title"]].to_numpy().tolist()) == sorted(names)


def test_own_events_take_their_items_and_count_bad_rows():
    Path("items.csv").write_text("item_id;Artist\n007;Bond\nunplayed;Nobody\n")
    rows = "a,007,2024-01-31 10:00\na,7,1706695260\na,7\n,7,1706695260\nb,7,2024-13-01\n"
    rows += "b,7,2024-01-31T11:00+01:00\nb,7,5\na,7,1706695260000"
    data = read(EVENTS + rows, "events.csv")
    assert data.items.to_numpy().tolist() == [["007", "Bond"], ["7", ""]]
    assert data.plays["time"].tolist() == [1706695200, 1706695260, 1706695200]
    assert data.bad_rows.lines == {"wrong number of fields": [4], "blank user_id": [5], "bad date": [6, 8]}
    assert data.dropped["item without a play"] == 1 and read_plays(Path()).digest == data.digest


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from("wxyz"), st.integers(0, 3)), min_size=1), st.randoms())
def test_the_order_of_rows_means_nothing_and_every_row_is_kept_or_counted(rows, random):
    lines = [f"{user},{item},{time}" for user, item, time in rows]
    data = read(EVENTS + "\n".join(lines), "events.csv")
    assert len(data.plays) == len(set(rows)) == len(rows) - data.dropped.total()
    assert data.plays.groupby("user")["time"].is_monotonic_increasing.all()
    assert read(EVENTS + "\n".join(random.sample(lines, len(lines))), "events.csv").digest == data.digest


def test_plays_at_one_moment_do_not_follow_their_ids():
    rows = "".join(f"u,{item},{day * 86_400}\n" for day in range(200) for item in "ab")
    firsts = read(EVENTS + rows, "events.csv").plays["item"][::2]
    assert 0.35 < firsts.mean() < 0.65


@pytest.mark.parametrize(
    "stray", ["1.7E+09", "03/04/2024 10:00", "0001-01-01T00:00:00Z", "1970-01-01", "0", "1e17", ""]
)
def test_one_stray_timestamp_is_a_bad_row(stray):
    data = read(EVENTS + "".join(f"u,a,{1_700_000_000 + n}\n" for n in range(200)) + f"u,b,{stray}", "events.csv")
    assert len(data.plays) == 200 and list(data.bad_rows.lines.values()) == [[202]]
