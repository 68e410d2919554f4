import bz2
import gzip
import json
import lzma

import numpy as np
import pytest

from reprolib.data import amazon, files
from reprolib.errors import InputError

IN_2014 = {
    "asin": "0000000007",
    "title": "Caf&eacute; <b>mug</b>",
    "description": "It's blue. Holds 2 < 3 cups.",
    "brand": "None",
    "categories": [["Home", "Mugs"]],
    "related": {"also_bought": ["B2", "B2", "GONE", "0000000007"], "also_viewed": ["B3"]},
}
SHARED = {"title": "Café mug", "description": ["It's blue.", "Holds 2 < 3 cups."]}
LINKS = IN_2014["related"]["also_bought"]
IN_2018 = SHARED | {"asin": "0000000007", "brand": "None", "category": ["Home", "Mugs"], "also_buy": LINKS}
IN_2023 = SHARED | {
    "parent_asin": "0000000007",
    "store": "None",
    "categories": ["Home", "Mugs"],
    "bought_together": LINKS,
}
OTHERS = '\n{"asin": "B2", "brand": "Acme", "categories": [["Home", "Pots"]]}\n\n{"asin": "B3", "title": null}\n'


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "meta_Home.json").write_text(repr(IN_2014) + OTHERS)
    return tmp_path


def test_products_links_and_what_was_dropped(shop):
    catalogue = amazon.read_category(shop, "Home")
    assert catalogue.items.to_numpy().tolist() == [
        ["0000000007", "Café mug", "Café mug. It's blue. Holds 2 < 3 cups.", "Mugs", "None\tHome\tMugs"],
        ["B2", "", "Acme, Home, Pots", "Pots", "Acme\tHome\tPots"],
        ["B3", "", "", "", ""],
    ]
    assert catalogue.links.tolist() == [[0, 1]]
    reasons = ["link to a product outside the catalogue", "link from a product to itself", "repeated link"]
    assert catalogue.dropped == dict.fromkeys(reasons, 1)


@pytest.mark.parametrize(
    ("record", "name", "pack"),
    [
        (IN_2018, "meta_Home.json.gz", gzip.compress),
        (IN_2018, "meta_Home.json.xz", lzma.compress),
        (IN_2023, "meta_Home.jsonl.bz2", bz2.compress),
        (IN_2023, "meta_Home.jsonl", lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")),
    ],
)
def test_every_release_gives_the_same_catalogue(shop, record, name, pack):
    expected = amazon.read_category(shop, "Home").digest
    (shop / "meta_Home.json").unlink()
    (shop / name).write_bytes(pack((OTHERS + json.dumps(record)).encode()))
    assert amazon.read_category(shop, "Home").digest == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ratings_Home.csv", "U1,B2,5.0,1\nU2,B2,5.0,1\nU1,0000000007,2.0,1\nU1,GONE,1.0,1"),
        ("Home.csv", "B2,U1,5.0,1\nB2,U2,5.0,1\n0000000007,U1,2.0,1\nGONE,U1,1.0,1"),
        ("Home.csv", "user_id,parent_asin,rating,timestamp\nU1,B2,5,1\nU2,B2,5,1\nU1,0000000007,2,1\nU1,GONE,1,1"),
        (
            "Home.jsonl",
            '{"parent_asin": "B2", "asin": "VARIANT", "rating": 5.0}\n{"asin": "B2", "overall": 5}\n'
            '{"asin": "0000000007", "overall": 2}\n{"asin": "GONE", "overall": 1}',
        ),
    ],
)
def test_ratings_in_every_layout(shop, name, text):
    (shop / name).write_text(text)
    catalogue = amazon.read_category(shop, "Home")
    assert catalogue.ratings.to_numpy().tolist() == [[0, 2, 1], [1, 5, 2]]
    assert catalogue.dropped["rating of a product outside the catalogue"] == 1


@pytest.mark.parametrize(
    "line",
    [
        "{'asin': open('ran', 'w').name}",
        '{"asin": "B9", "tit',
        "[1]",
        '{"title": "x"}',
        '{"asin": "B9", "title": 5}',
        "[" * 9999,
    ],
    ids=["call", "cut", "list", "no asin", "wrong type", "deep"],
)
def test_a_bad_line_is_named_and_never_run(shop, line, monkeypatch):
    monkeypatch.chdir(shop)
    (shop / "meta_Home.json").write_text(OTHERS + line)
    with pytest.raises(InputError, match=r"meta_Home\.json, line 5: "):
        amazon.read_category(shop, "Home")
    assert not (shop / "ran").exists()


@pytest.mark.parametrize("line", ["U1,B2,five,1", "U1,B2,nan,1", "U1;B2;5;1"])
def test_a_bad_rating_is_named(shop, line):
    (shop / "ratings_Home.csv").write_text(f"U1,B2,5.0,1\n{line}\n")
    with pytest.raises(InputError, match=r"ratings_Home\.csv, line 2: "):
        amazon.read_category(shop, "Home")


def test_damaged_empty_and_overlong_files(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_BYTES", 200)
    contents = {"damaged": gzip.compress(OTHERS.encode())[:-12], "no products": gzip.compress(b"")}
    for cause, content in (contents | {"longer than": gzip.compress(b"x" * 201)}).items():
        (tmp_path / "meta_Home.json.gz").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            amazon.read_category(tmp_path, "Home")


def test_image_features_keep_only_the_rows_asked_for(tmp_path):
    file = tmp_path / "image_features_Home.b"
    file.write_bytes(b"".join(b"B00000000%d" % n + np.full(4096, n, "<f4").tobytes() for n in range(3)))
    features = amazon.read_image_features(file, ["B000000002", "MISSING", "B000000001"])
    np.testing.assert_array_equal(features[:, [0, -1]], [[2, 2], [np.nan, np.nan], [1, 1]])
    file.write_bytes(file.read_bytes()[:-1])
    with pytest.raises(InputError, match="cut short"):
        amazon.read_image_features(file, ["B000000002"])


def test_real_samples_of_each_release(real_data):
    samples = real_data / "amazon-format-samples"
    for pattern, count in (("2014_meta*", 200), ("2018_meta*", 150), ("2023_meta*", 5)):
        products = list(amazon.read_products(next(samples.glob(pattern))))
        assert len(products) == count
        assert any(product.categories and product.description for product in products)
        assert not any("<span" in product.title or "&amp;" in product.title for product in products)
