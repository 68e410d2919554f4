"""Tables in the forms that people save them in, through every chapter's reader."""

import gzip
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.cli.options import typed_parameters
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_table
from reprolib.errors import InputError
from reprolib.registry import CHAPTERS, read_data

WHEN = pd.to_datetime(["2024-01-31 14:00", "2024-02-01 09:30", "2024-02-02 00:00"])
PAIRS = pd.DataFrame({"user_id": ["007", "7", "Na"], "item_id": [1, 2, 3_000_000_000]})
ITEMS = pd.DataFrame(
    {
        "item_id": PAIRS["item_id"],
        "title": ["Café; größe 2, «neuf»", 'None "x"', "Crème brûlée für zwei"],
        "price": [1.5, 20.0, np.nan],
        "in_stock": [True, False, True],
    }
)
TABLES = {
    "cprfa": {"items": ITEMS, "links": pd.DataFrame({"source": [1, 2], "target": [2, 3_000_000_000]})},
    "dae": {"items": ITEMS, "ratings": PAIRS.assign(rating=[4.5, 3, 0.5], timestamp=WHEN)},
    "health": {"items": ITEMS, "adoptions": PAIRS.assign(timestamp=WHEN, outcome=[True, None, False])},
    "word2vec": {"items": ITEMS, "events": PAIRS.assign(timestamp=WHEN)},
}


def titled(table, stem):
    rows = table.to_csv(index=False).replace("\n", "\n,,\n\n")
    Path(f"{stem}.csv").write_text(
        f"Product,,\nProduct, Item\nSKU, all, of, the, shop, today\nExported today\n\n{rows}", encoding="utf-8"
    )


def titled_sheet(table, stem):
    with pd.ExcelWriter(f"{stem}.xlsx") as workbook:
        pd.DataFrame({"Notes": ["none"]}).to_excel(workbook, sheet_name="About")
        table.to_excel(workbook, sheet_name="Export", startrow=2, startcol=1, index=False)


def apart(table):
    if "timestamp" not in table:
        return table
    return table.assign(Date=WHEN.date, Time=WHEN.strftime("%H:%M")).drop(columns="timestamp")


def packed_parquet(table, stem):
    Path(f"{stem}.parquet.gz").write_bytes(gzip.compress(table.to_parquet()))


def text(suffix=".csv", header=str, index=False, **options):
    return lambda table, stem: table.rename(columns=header).to_csv(f"{stem}{suffix}", index=index, **options)


FORMS = {
    "German": text(sep=";", decimal=",", encoding="cp1252", date_format="%d.%m.%Y %H:%M", lineterminator="\r\n"),
    "American": text(encoding="utf-8-sig", date_format="%m/%d/%Y %I:%M %p", float_format="%.2f"),
    "quoted commas": text(decimal=","),
    "Unicode text": text(".txt", sep="\t", encoding="utf-16"),
    "capitals": text(".tsv.gz", str.upper, sep="\t"),
    "usual names": text(".csv.xz", {"user_id": "userId", "item_id": "Product ID", "timestamp": "Date"}),
    "an index": text(".csv.zip", index=True),
    "date and time apart": lambda table, stem: text()(apart(table), stem),
    "a title and empty rows": titled,
    "Excel": lambda table, stem: table.to_excel(f"{stem}.xlsx", index=False),
    "a second sheet": titled_sheet,
    "Parquet": lambda table, stem: table.set_axis(list("abc")[: len(table)]).to_parquet(f"{stem}.parquet"),
    "floats in Parquet": lambda table, stem: packed_parquet(
        table.astype({table.select_dtypes(int).columns[0]: float}), stem
    ),
}


def load(chapter, data, **parameters):
    return read_data(chapter, typed_parameters(chapter, {"data": str(data), **parameters}.items()))


def saved(chapter, folder, form):
    Path(folder).mkdir()
    for name, table in TABLES[chapter].items():
        form(table, f"{folder}/{name}")
    return folder


def clean(chapter):
    return load(chapter, saved(chapter, "clean", text())).content.digest


def ratings(*lines, **parameters):
    Path("r.csv").write_text("\n".join(lines), encoding="utf-8")
    return load("dae", "r.csv", **parameters).content.ratings


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_form_has_the_digest_of_the_clean_file(chapter, form):
    assert load(chapter, saved(chapter, "other", FORMS[form])).content.digest == clean(chapter)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_one_workbook_can_hold_all_tables(chapter):
    with pd.ExcelWriter("shop.xlsx") as workbook:
        for name, table in TABLES[chapter].items():
            table.to_excel(workbook, sheet_name=name.title(), index=False)
    dataset = load(chapter, "shop.xlsx")
    assert (dataset.name, dataset.content.digest) == ("shop", clean(chapter))
    with zipfile.ZipFile("shop.zip", "w") as archive:
        archive.write("shop.xlsx")
    assert load(chapter, "shop.zip").content.digest == dataset.content.digest


@pytest.mark.parametrize(
    "columns",
    ["item_id=Artikel Nr,title=Name", "Artikel Nr=item_id,name=title", '{"item_id": "artikel nr", "title": "Name"}'],
)
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_other_names_are_given_as_columns(chapter, columns):
    folder = saved(chapter, "other", text(header={"item_id": "Artikel Nr", "title": "Name"}))
    with pytest.raises(InputError, match="-p columns"):
        load(chapter, folder)
    assert load(chapter, folder, columns=columns).content.digest == clean(chapter)


def test_a_name_given_for_one_table_leaves_another_alone():
    folder = saved("cprfa", "other", text(header={"source": "item_id", "target": "also"}))
    assert load("cprfa", folder, columns="source=item_id,target=also").content.digest == clean("cprfa")


def test_what_was_read_is_said():
    assert load("dae", saved("dae", "a", FORMS["German"])).reading.files["items.csv"] == "Windows-1252 with semicolons"
    assert "userid as user_id" in load("dae", saved("dae", "b", FORMS["usual names"])).reading.files["ratings.csv.xz"]


def test_another_encoding_is_named():
    Path("r.csv").write_bytes("user_id,item_id,rating\n红色连衣裙,蓝色衬衫,5\n".encode("gbk"))
    assert load("dae", "r.csv", encoding="gbk").content.users["user_id"].item() == "红色连衣裙"
    with pytest.raises(InputError, match="-p encoding"):
        load("dae", "r.csv")
    with pytest.raises(InputError, match="not text in utf-8"):
        load("dae", "r.csv", encoding="utf-8")


def test_a_zip_of_one_table_under_any_name():
    with zipfile.ZipFile("export.zip", "w") as archive:
        archive.writestr("export (1).csv", "user,item,stars\na,b,4\n")
    assert load("dae", "export.zip").content.sizes == {"users": 1, "items": 1, "rows": 1}


def test_a_spreadsheets_leading_zeros_are_kept():
    workbook = openpyxl.Workbook()
    for row in (["user_id", "item_id", "rating"], [7, "a", 1], [7, "a", 2]):
        workbook.active.append(row)
    workbook.active["A2"].number_format = "000"
    workbook.save("r.xlsx")
    assert load("dae", "r.xlsx").content.users["user_id"].tolist() == ["007", "7"]


def test_unclear_dates_name_the_parameter_that_settles_them():
    for dates in (("01/02/2024", "03/02/2024"), ("1/2/24", "3/2/24")):
        lines = ["user_id,item_id,rating,timestamp", *(f"a,{item},1,{date}" for item, date in enumerate(dates))]
        with pytest.raises(InputError, match=r"line 2: .* -p dates day-first"):
            ratings(*lines)
        times = {order: ratings(*lines, dates=f"{order}-first")["time"] for order in ("day", "month")}
        assert pd.to_datetime(times["day"], unit="s").astype(str).tolist() == ["2024-02-01", "2024-02-03"]
        assert pd.to_datetime(times["month"], unit="s").astype(str).tolist() == ["2024-01-02", "2024-03-02"]


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1,234", "12"], "point", [1234, 12]),
        (["1,234", "12"], "comma", [1.234, 12]),
        (["1,234", "2,5"], "auto", [1.234, 2.5]),
        (["1,234", "2.5"], "auto", [1234, 2.5]),
        (["1.234,5", "2"], "auto", [1234.5, 2]),
        (["1.234", "2,5", "1.5"], "auto", [1.234, 2.5, 1.5]),
        (["1.234", "2"], "auto", [1.234, 2]),
        (["1.234", "2"], "comma", [1234, 2]),
    ],
)
def test_decimal_and_thousands_marks(cells, decimal, expected):
    lines = ["user_id,item_id,rating", *(f'a,{item},"{cell}"' for item, cell in enumerate(cells))]
    assert ratings(*lines, decimal=decimal)["rating"].tolist() == expected


@pytest.mark.parametrize(
    ("lines", "parameters", "message"),
    [
        (["user_id,item_id,rating", 'a,b,"1,234"'], {}, "line 2: the rating '1,234' .* -p decimal comma"),
        (["user_id,item_id,rating", 'a,b,"1,234"', "a,c,1.234"], {}, "-p decimal comma"),
        (["user_id,sku,asin,rating", "a,b,c,1"], {}, "both sku and asin could be item_id; .* -p columns item_id=sku"),
        (["user_id,item_id,rating,zeit", "a,b,1,2"], {"columns": "timestamp=ziet"}, "'ziet' for timestamp"),
        (["user_id,item_id,rating"], {"columns": "kunde"}, "write it as user_id=Customer"),
        (["user_id,item_id,rating"], {"encoding": "klingon"}, "an encoding such as"),
    ],
)
def test_what_is_unclear_is_refused_with_its_remedy(lines, parameters, message):
    with pytest.raises(InputError, match=message):
        ratings(*lines, **parameters)


@pytest.mark.parametrize("save", ["to_excel", "to_parquet"])
def test_a_number_stored_as_a_number_is_not_guessed_at(save):
    file = "r.xlsx" if save == "to_excel" else "r.parquet"
    getattr(PAIRS.assign(rating=[1.234, 2, 3]), save)(file)
    assert load("dae", file, decimal="comma").content.ratings["rating"].tolist() == [1.234, 2, 3]


@pytest.mark.parametrize(
    ("name", "values"), [("version", ["1.1", "1.10"]), ("shelves", ["1,2", "1,2,3"]), ("category", ["1,234", "2.50"])]
)
def test_codes_that_look_like_numbers_stay_as_they_are(name, values):
    pd.DataFrame({"item_id": ["a", "b"], name: values}).to_csv("t.csv", index=False)
    assert read_table(Path("t.csv"), Wanted(["item_id"]), Reading())[name].tolist() == values


def test_a_nested_parquet_column_is_left_out_and_named():
    PAIRS.assign(rating=1, extra=[{"a": 1}] * 3).to_parquet("r.parquet")
    assert load("dae", "r.parquet").reading.files == {"r.parquet": "Parquet, without the nested extra"}


def test_the_id_of_items_is_not_taken_for_that_of_a_rating():
    Path("items.csv").write_text("id,sku\n1,2\n2,1\n")
    Path("ratings.csv").write_text("id,user_id,item_id,rating\n1,a,2,5\n")
    with pytest.raises(InputError, match="both id and sku"):
        load("dae", "ratings.csv")
    assert load("dae", "ratings.csv", columns="item_id=id").content.items.values.tolist() == [["2", "1"]]


def test_a_column_with_a_usual_name_can_be_turned_off():
    assert "time" not in ratings("user_id,item_id,rating,date", "a,b,1,someday", columns="timestamp=none")


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    Path("~draft.csv").write_text("user_id,item_id,rating\na,b,1\n")
    assert load("dae", "~draft.csv").content.sizes["rows"] == 1


def test_two_sheets_of_one_table_are_not_half_read():
    with pd.ExcelWriter("r.xlsx") as workbook:
        for month in ("Jan", "Feb"):
            TABLES["dae"]["ratings"].to_excel(workbook, sheet_name=month)
    with pytest.raises(InputError, match="sheets Jan and Feb"):
        load("dae", "r.xlsx")


@pytest.mark.parametrize(
    ("name", "message"), [("r.xlsx", "no Excel"), ("r.parquet", "no Parquet"), ("r.xls", "Save it")]
)
def test_a_file_that_is_not_what_it_is_called(name, message):
    Path(name).write_text("user_id,item_id,rating\na,b,1\n")
    with pytest.raises(InputError, match=message):
        load("dae", name)


cells = st.text('abc 07,;"|=<éüß€\n', min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    st.lists(st.tuples(cells, cells), min_size=1, max_size=8),
    st.sampled_from(",;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_any_cells_come_back_as_they_were_written(tmp_path_factory, rows, delimiter, encoding, ending):
    table, folder = pd.DataFrame(rows, columns=["source", "target"]), tmp_path_factory.mktemp("cells")
    table.to_csv(folder / "t.csv", index=False, sep=delimiter, encoding=encoding, lineterminator=ending)
    table.to_parquet(folder / "t.parquet")
    for name in ("t.csv", "t.parquet"):
        assert list(read_table(folder / name, Wanted(list(table)), Reading()).itertuples(index=False)) == rows
