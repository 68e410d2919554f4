import gzip
import shutil

import pandas as pd
import pytest

from reprolib.data import cells
from reprolib.data.movielens import read_ratings
from reprolib.errors import InputError

TITLE = "Café, The: Part 2 (1995)"
ONE_M = {
    "ratings.dat": "1::10::5::100\n2::10::3::200\n2::7::4::300\n",
    "movies.dat": f'10::{TITLE}::Action|Comedy\n7::"Tide (1990)::Drama\n8::Unrated (1991)::Drama\n',
    "users.dat": "1::F::25::10::02460\n2::M::56::16::98107-2117\n",
}
CLEAN = "user_id,item_id,rating,timestamp\n007,a,4.5,1706709600\n7,a,2,1706709660\n7,NA,0.5,1706709720\n"


def read(folder, files, encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(encoding))
    return read_ratings(folder)


def triples(data):
    rows = data.ratings
    return list(
        zip(data.users["user_id"][rows["user"]], data.items["item_id"][rows["item"]], rows["rating"], strict=True)
    )


def test_the_1m_layout_as_a_folder_a_zip_or_its_ratings_file(tmp_path):
    data = read(tmp_path / "ml", ONE_M, "latin-1")
    assert triples(data) == [("1", "10", 5), ("2", "10", 3), ("2", "7", 4)]
    assert data.items["title"].tolist() == [TITLE, '"Tide (1990)']
    assert data.users["zip"].tolist() == ["02460", "98107-2117"] and data.dropped == {"item without a rating": 1}
    shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "ml")
    assert (
        read_ratings(tmp_path / "packed.zip").digest == read_ratings(tmp_path / "ml/ratings.dat").digest == data.digest
    )
    assert read(tmp_path / "resaved", ONE_M).digest == data.digest


def test_the_100k_layout(tmp_path):
    item = f"10|{TITLE}|01-Jan-1995||address|0|1|0|0|0|1" + "|0" * 13
    data = read(tmp_path, {"u.data": "1\t10\t5\t100\n", "u.item": item, "u.user": "1|24|M|writer|85711"}, "latin-1")
    assert data.items.to_dict("records") == [{"item_id": "10", "title": TITLE, "genres": "Action|Comedy"}]
    assert data.users.iloc[0].to_dict() == {
        "user_id": "1",
        "age": "24",
        "gender": "M",
        "occupation": "writer",
        "zip": "85711",
    }


def test_a_csv_release_has_half_stars_and_no_user_file(tmp_path):
    files = {"ratings.csv": "userId,movieId,rating,timestamp\n1,10,3.5,100\n", "links.csv": "movieId,imdbId\n10,1\n"}
    data = read(tmp_path, files | {"movies.csv": f'movieId,title,genres\n10,"{TITLE}",Action\n'})
    assert (
        triples(data) == [("1", "10", 3.5)] and data.items["title"].item() == TITLE and list(data.users) == ["user_id"]
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ","), "cp1252"),
        ("Our ratings\n\n" + CLEAN.replace("user_id", "User ID").replace("\n7,a", "\n,,,\n\n 7 , a") + "\n", "utf-8"),
        (CLEAN.replace("\n7,a", "\nuser_id,item_id,rating,timestamp\n7,a"), "utf-8"),
        (CLEAN.replace("0\n", "0000\n"), "utf-8"),
        (
            "timestamp,rating,item_id,user_id\n2024-01-31T15:02:00+01:00,0.5,NA,7\n2024-01-31 14:01,2.0,a,7\n"
            "2024-01-31T14:00:00Z,4.5,a,007",
            "utf-8",
        ),
    ],
)
def test_a_file_as_people_save_it_means_the_same(tmp_path, text, encoding, monkeypatch):
    clean = read(tmp_path / "clean", {"ratings.csv": CLEAN})
    assert triples(clean) == [("007", "a", 4.5), ("7", "NA", 0.5), ("7", "a", 2)]
    monkeypatch.setattr(cells, "CHUNK_ROWS", 2)
    assert read(tmp_path / "saved", {"ratings.csv": text}, encoding).digest == clean.digest


def test_a_compressed_file_under_any_name(tmp_path):
    (tmp_path / "export.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert len(read_ratings(tmp_path / "export.csv.gz").ratings) == 3


def test_of_two_ratings_of_one_item_the_later_counts_and_the_drop_is_reported(tmp_path):
    timed = read(tmp_path / "timed", {"ratings.csv": "user_id,item_id,rating,timestamp\nu,i,5,20\nu,i,1,10\n"})
    untimed = read(tmp_path / "untimed", {"ratings.csv": "user_id,item_id,rating\nu,i,5\nu,i,1\n"})
    assert (triples(timed), triples(untimed)) == ([("u", "i", 5)], [("u", "i", 1)])
    assert timed.dropped == untimed.dropped == {"earlier rating of the same item by the same user": 1}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ratings.csv": ""}, "ratings.csv .* it is empty"),
        ({"ratings.dat": ""}, "ratings.dat has no ratings"),
        ({"ratings.csv": "user_id,item_id,rating\n"}, "ratings.csv has no ratings"),
        ({"ratings.csv": CLEAN.replace(",2,", ",good,")}, "line 3: the rating 'good' is not a number"),
        ({"ratings.csv": CLEAN.replace(",2,", ",nan,")}, "line 3: the rating 'nan' is not a number"),
        ({"ratings.csv": CLEAN.replace(",2,", ",,")}, "line 3: rating is blank"),
        ({"ratings.csv": CLEAN.replace("4.5", "4,5")}, "line 2: 5 fields"),
        ({"ratings.dat": "1::10::5::100\n\n2::10\n"}, "line 3: 2 fields"),
        ({"ratings.csv": CLEAN.replace("1706709660", "soon")}, "line 3: the timestamp 'soon'"),
        ({"ratings.csv": CLEAN, "items.csv": "item_id,title\na,One\na,Two\n"}, "line 3: the id 'a' already"),
        ({"ratings.csv": CLEAN, "users.csv": "user_id,age\n7.0,30\n"}, "No user_id of users.csv"),
        ({"notes.md": ""}, "has no ratings.csv"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, files)


def test_movielens_1m_as_published(real_data):
    data = read_ratings(real_data / "ml-1m.zip")
    assert (len(data.users), len(data.items), len(data.ratings)) == (6040, 3706, 1_000_209)
    assert pd.Series(["Misérables, Les (1995)"]).isin(data.items["title"]).all()
