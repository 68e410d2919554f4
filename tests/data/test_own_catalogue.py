import zipfile

import pytest

from reprolib.data.own_catalogue import read_catalogue
from reprolib.errors import InputError

ITEMS = 'item_id,title,category\n007,"Café, größe 2",NA\n7,None,Tea\nb,"Two\nlines",Tea\n'
LINKS = "source,target\n007,7\n7,b\n7,gone\n"


def write(folder, **tables):
    folder.mkdir(exist_ok=True)
    for name, content in tables.items():
        (folder / f"{name}.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def test_ids_and_missing_looking_names_stay_text(tmp_path):
    catalogue = read_catalogue(write(tmp_path, items=ITEMS, links=LINKS))
    assert catalogue.items[["item_id", "title", "category"]].to_numpy().tolist() == [
        ["007", "Café, größe 2", "NA"],
        ["7", "None", "Tea"],
        ["b", "Two lines", "Tea"],
    ]
    assert catalogue.links.tolist() == [[0, 1], [1, 2]]
    assert catalogue.dropped == {"link to a product outside the catalogue": 1}


@pytest.mark.parametrize(
    "items",
    [
        ITEMS.encode("utf-8-sig"),
        ITEMS.encode("utf-16"),
        ITEMS.encode("cp1252"),
        ITEMS.replace("\n", "\r\n"),
        "Our shop\n\n" + ITEMS + ",,\n\n",
        "Item ID;TITLE;Category;\nb;Two lines;Tea;\n7; None ;Tea;\n007;Café, größe 2;NA;\n7;None;Tea;\n",
        "category\titem_id\ttitle\nNA\t007\tCafé, größe 2\nTea\t7\tNone\nTea\tb\tTwo lines",
    ],
)
def test_files_as_people_save_them_give_the_same_digest(tmp_path, items):
    clean = read_catalogue(write(tmp_path / "clean", items=ITEMS, links=LINKS))
    assert read_catalogue(write(tmp_path / "saved", items=items, links=LINKS)).digest == clean.digest


def test_quotes_in_a_tsv_file_swallow_no_rows(tmp_path):
    items = 'item_id\ttitle\n007\t"Oak table\n7\t"Heroes" LP\nb\tShelf 12"\nc\t"Rug, 5"" pile"\n'
    titles = read_catalogue(write(tmp_path, items=items, links=LINKS)).items["title"].tolist()
    assert titles == ['"Oak table', '"Heroes" LP', 'Shelf 12"', 'Rug, 5" pile']


def test_a_zip_with_sets_ratings_and_photos(tmp_path):
    with zipfile.ZipFile(tmp_path / "shop.zip", "w") as archive:
        archive.writestr("__MACOSX/._shop", "")
        archive.writestr("shop/Items.csv", ITEMS)
        archive.writestr("shop/sets.csv", "set_id,item_id\nx,007\nx,7\ny,7\ny,b\ny,b\n")
        archive.writestr("shop/ratings.csv", "user_id;item_id;rating\nu;b;4,5\nv;b;4.5\n")
        archive.writestr("shop/images/007.JPG", b"P5 1 1 255 x")
    catalogue = read_catalogue(tmp_path / "shop.zip")
    assert catalogue.links.tolist() == [[0, 1], [1, 0], [1, 2], [2, 1]]
    assert catalogue.ratings.to_numpy().tolist() == [[2, 4.5, 2]]
    assert list(catalogue.photos) == ["007"]
    assert catalogue.dropped == {"repeated set member": 1}


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"items": ITEMS + "c,a,b,c\n"}, r"items\.csv, line 6: 4 fields"),
        ({"items": ITEMS + 'c,"open,Tea\nd,x,Tea\n'}, "line 6: a quote"),
        ({"items": ITEMS + "7,Other,Tea\n"}, "line 6: the id '7'"),
        ({"items": "item_id,price\n1,2\n"}, "title or a description"),
        ({"items": ""}, "it is empty"),
        ({"links": "from,to\n1,2\n"}, "no column source or target"),
        ({"links": LINKS + "7,\n"}, r"links\.csv, line 5: target is blank"),
        ({"sets": "set_id,item_id\n"}, "both"),
        ({"ratings": "item_id,rating\n7,good\n"}, "line 2: the rating 'good'"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, tables, message):
    with pytest.raises(InputError, match=message):
        read_catalogue(write(tmp_path, **{"items": ITEMS, "links": LINKS} | tables))
