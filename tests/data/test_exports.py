"""Exports that are easy to misread. Each is read as the clean file is, or refused with what settles it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.cli.options import typed_parameters
from reprolib.data.scales import are_counts, check_scale
from reprolib.errors import InputError
from reprolib.registry import read_data
from reprolib.tasks.links.products import good_rating
from reprolib.tasks.ratings.side_features import side_features

RNG, N = np.random.default_rng(0), 240
WHEN = pd.Series(pd.Timestamp("2024-04-03 08:00") + pd.to_timedelta(np.arange(N) * 437, "min"))
DAY, EPOCH = WHEN.dt.floor("D"), (WHEN - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
PAIRS = pd.DataFrame({"user_id": [f"u{n % 12}" for n in range(N)], "item_id": [str(n // 12 + 1) for n in range(N)]})
RATINGS, EVENTS = PAIRS.assign(rating=RNG.integers(1, 6, N)), PAIRS.assign(item_id=RNG.integers(30, size=N))
ADOPTIONS = PAIRS.assign(timestamp=WHEN, outcome=RNG.random(N) < 0.5)
MAIN = {"dae": "ratings.csv", "word2vec": "events.csv", "health": "adoptions.csv", "cprfa": "orders.csv"}


def load(chapter, table=None, data=".", **parameters):
    if table is not None:
        Path(MAIN[chapter]).write_bytes(table if isinstance(table, bytes) else table.to_csv(index=False).encode())
    return read_data(chapter, typed_parameters(chapter, [("data", data), *parameters.items()]))


def digest(*arguments, **parameters):
    return load(*arguments, **parameters).content.digest


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (WHEN.dt.strftime("%Y%m%d%H%M%S"), WHEN),
        (WHEN.dt.strftime("%Y%m%d%H%M"), WHEN),
        (WHEN.dt.strftime("%Y%m%d"), DAY),
        (WHEN.dt.strftime("%d%m%Y"), DAY),
        (WHEN.dt.strftime("%m%d%Y").astype(int), DAY),
        (WHEN.dt.strftime("%d %b %Y, %H:%M"), WHEN),
        (WHEN.dt.strftime("%B %d, %Y %I:%M %p"), WHEN),
        (WHEN.dt.strftime("%a, %d %b %Y %H:%M:%S +0000"), WHEN),
        (WHEN.dt.strftime("%d-%b-%y"), DAY),
        (EPOCH * 10**6, WHEN),
        (EPOCH * 10**9, WHEN),
    ],
    ids=lambda column: str(column[0]),
)
@pytest.mark.parametrize(("chapter", "table"), [("dae", RATINGS), ("word2vec", EVENTS)], ids=["dae", "word2vec"])
def test_times_in_any_usual_form(chapter, table, written, meant):
    assert digest(chapter, table.assign(timestamp=written)) == digest(chapter, table.assign(timestamp=meant))


def test_a_spreadsheet_s_days_are_dates():
    days = RATINGS.assign(timestamp=(EPOCH / 86_400 + 25_569).round(7))
    assert digest("dae", days) == digest("dae", RATINGS.assign(timestamp=WHEN))


def test_digits_that_could_start_with_the_day_or_the_month_are_refused():
    with pytest.raises(InputError, match=r"line 2: .*-p dates"):
        load("dae", RATINGS.assign(timestamp=["04052024", "05062024"] * (N // 2)))


@pytest.mark.parametrize("column", [{"review_date": WHEN}, {"left": WHEN}, {"epochSeconds": EPOCH}], ids=list)
def test_the_one_column_of_times_is_read_under_any_name(column):
    born = PAIRS["user_id"].map(lambda user: f"19{70 + len(user)}-01-01")
    assert digest("dae", RATINGS.assign(**column, Born=born)) == digest("dae", RATINGS.assign(timestamp=WHEN))
    assert load("dae", RATINGS.assign(**column, Born=born)).reading.unread == {"ratings.csv": ["Born"]}
    assert digest("dae", RATINGS.assign(**column), columns="timestamp=none") == digest("dae", RATINGS)


def test_two_columns_of_times_are_refused_and_a_large_id_is_no_time():
    with pytest.raises(InputError, match="timestamp=written"):
        load("dae", RATINGS.assign(written=WHEN, edited=WHEN))
    assert digest("dae", RATINGS.assign(review=EPOCH)) == digest("dae", RATINGS)


def test_the_date_of_an_outcome_is_read_or_asked_for():
    later = WHEN + pd.Timedelta(days=60)
    clean = digest("health", ADOPTIONS.assign(outcome_timestamp=later))
    assert digest("health", ADOPTIONS.assign(outcome_date=later)) == clean != digest("health", ADOPTIONS)
    with pytest.raises(InputError, match="outcome_timestamp=follow_up"):
        load("health", ADOPTIONS.assign(follow_up=later))
    assert digest("health", columns="outcome_timestamp=follow_up") == clean
    ignored = {digest("health", columns=f"{name}=none") for name in ("outcome_timestamp", "follow_up")}
    assert ignored == {digest("health", ADOPTIONS)}


def test_a_clock_beside_the_date_is_read_and_a_duration_is_not():
    apart = EVENTS.assign(Date=WHEN.dt.date, **{"Start Time": WHEN.dt.time}, Duration="3:45")
    assert digest("word2vec", apart) == digest("word2vec", EVENTS.assign(timestamp=WHEN))
    with pytest.raises(InputError, match="time_of_day=start_time"):
        load("word2vec", apart.assign(End=WHEN.dt.time))


@pytest.mark.parametrize("step", [1, -1])
def test_the_file_orders_the_plays_of_one_day(step):
    plays = EVENTS.assign(user_id="u", item_id=EVENTS["item_id"] % 3, timestamp=DAY)
    assert load("word2vec", plays[::step]).content.plays["item"].tolist() == plays["item_id"].tolist()


@pytest.mark.parametrize(
    ("scale", "code", "count"),
    [
        (range(-10, 11), 99, 60),
        (range(1, 6), -1, 30),
        (range(1, 11), 0, 150),
        (range(1, 6), 45, 1),
        (range(-3, 4), -99, 9),
    ],
)
def test_a_code_or_a_slip_among_ratings_is_refused_until_it_is_dropped_or_kept(scale, code, count):
    table = RATINGS.assign(rating=np.append([code] * count, RNG.choice(scale, N - count)))
    with pytest.raises(InputError, match=f"line 2: .*not_rated {code},"):
        load("dae", table)
    assert len(load("dae", not_rated="none").content.ratings) == N
    assert digest("dae", not_rated=str(code)) == digest("dae", table[count:])


@given(
    st.sampled_from([(0, 1), (-1, 1), (1, 5), (0, 5), (0, 10), (-10, 10), (0, 100)]),
    st.floats(0, 2),
    st.integers(0, 99),
)
def test_an_ordinary_scale_is_taken_for_ratings(ends, tilt, seed):
    levels = np.arange(ends[0], ends[1] + 1)
    chances = np.exp(tilt * np.linspace(0, 2, len(levels)))
    ratings = np.random.default_rng(seed).choice(levels, 300, p=chances / chances.sum()).astype(float)
    check_scale(pd.Series(ratings), Path("ratings.csv"))
    assert not are_counts(ratings)


def test_counts_in_a_column_of_ratings_are_taken_as_counts():
    dataset = load("dae", RATINGS.assign(rating=np.ceil(RNG.lognormal(1.5, 1.4, N))))
    assert dataset.content.is_implicit and "taken as counts" in dataset.reading.notes[0]
    assert not load("dae", not_rated="none").content.is_implicit


def test_with_no_rating_a_column_that_could_be_one_is_asked_about():
    with pytest.raises(InputError, match=r"rating=grade.*rating=none"):
        load("dae", RATINGS.rename(columns={"rating": "grade"}))
    assert load("dae", columns="rating=none").content.is_implicit
    assert digest("dae", columns="rating=grade") == digest("dae", RATINGS)


def test_a_point_that_may_count_thousands_is_refused():
    with pytest.raises(InputError, match=r"line 4: .*-p decimal"):
        load("dae", RATINGS.assign(rating=["400", "800", "1.200"] * (N // 3)))
    assert set(load("dae", decimal="comma").content.ratings["rating"]) == {400, 800, 1200}


CSV = RATINGS.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("ratings.csv", f"{CSV}Total,240,731\n"),
        ("ratings.csv", "\ufeff" + RATINGS[:100].to_csv(index=False) + "\ufeff" + RATINGS[100:].to_csv(index=False)),
        ("ratings.csv", f"{HEADER},\n" + BODY.replace("\n", ",x\n")),
        ("ratings.csv", CSV.replace("item_id", "parent_asin")),
        ("ratings.csv", CSV + "".join(f"{nobody},1,3\n" for nobody in ("NULL", "\\N", "NA", "#N/A", "nan", ""))),
        ("ratings.txt", CSV.replace(",", " ")),
        ("listens.dat", CSV.replace(",", "\t")),
        ("shop.inter", "user_id:token\titem_id:token\trating:float\n" + BODY.replace(",", "\t")),
    ],
    ids=["totals", "joined", "unnamed", "amazon", "guests", "spaces", "dat", "typed"],
)
def test_other_layouts_of_the_same_ratings(name, text):
    Path("other").mkdir()
    Path("other", name).write_text(text, encoding="utf-8")
    assert digest("dae", data="other") == digest("dae", RATINGS)


def test_guests_are_counted_and_an_item_may_be_called_na():
    table = EVENTS.assign(timestamp=WHEN, user_id=["NA", "NA", "u"] * (N // 3), item_id="NA")
    data = load("word2vec", table).content
    assert (data.sizes, data.dropped) == ({"users": 1, "items": 1, "rows": 80}, {"blank user_id": 160})


def test_a_file_with_no_header_says_so_and_is_read_by_position():
    with pytest.raises(InputError, match=r"no header.*user_id=1,item_id=2"):
        load("dae", RATINGS[["rating", "item_id", "user_id"]].to_csv(index=False, header=False).encode())
    assert digest("dae", columns="user_id=3,item_id=2,rating=1") == digest("dae", RATINGS)
    assert digest("dae", RATINGS, columns="user_id=1,item_id=2,rating=3") == digest("dae", RATINGS)


def test_a_message_names_only_the_missing_column():
    with pytest.raises(InputError, match=r"has no column item_id\. Its columns are user_id, thing, rating\."):
        load("dae", RATINGS.rename(columns={"item_id": "thing"}))


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([f"9.787{n % 6}E+12" for n in range(N)], "line 2: .*rounded"),
        ([f"{n % 20}{'.0' * (n > 100)}" for n in range(N)], "20 ids of item_id have two spellings"),
        ([str(n % 20).zfill(3 * (n > 100)) for n in range(N)], "two spellings"),
    ],
    ids=["rounded", "points", "zeros"],
)
def test_ids_that_a_spreadsheet_damaged_are_refused(ids, message):
    with pytest.raises(InputError, match=message):
        load("dae", RATINGS.assign(item_id=ids))


def test_a_few_twins_stay_apart_and_zeros_lost_in_one_table_are_refused():
    assert len(load("dae", RATINGS.assign(item_id=["007", *RATINGS["item_id"][1:]])).content.items) == 21
    Path("ratings.csv").unlink()
    pd.DataFrame({"item_id": [f"{n:03}" for n in range(90, 130)], "title": "Chair"}).to_csv("items.csv", index=False)
    pd.DataFrame({"source": range(90, 129), "target": range(91, 130)}).to_csv("links.csv", index=False)
    with pytest.raises(InputError, match="the id '90' is '090' in another table"):
        load("cprfa")


def test_a_track_is_its_artist_and_its_name_and_a_file_with_no_user_has_one():
    history = pd.DataFrame({"timestamp": WHEN, "artist": ["A", "B"] * (N // 2), "track": ["x", "y", "z"] * (N // 3)})
    data = load("word2vec", history).content
    assert data.sizes == {"users": 1, "items": 6, "rows": N}
    assert data.items.iloc[0].to_dict() == {"item_id": "A | x", "artist": "A", "title": "x"}
    with pytest.raises(InputError, match="user_id=cookie"):
        load("word2vec", history.assign(cookie=RNG.integers(9, size=N)))


def test_sessions_need_no_user_or_time_and_adoptions_no_time():
    data = load("word2vec", pd.DataFrame({"session_id": [2, 1, 2, 1, 2], "item_id": list("cbacc")})).content
    assert (data.plays["item"].tolist(), data.sizes["sessions"], data.is_timed) == ([1, 2, 2, 0, 2], 2, False)
    trial = ADOPTIONS.drop(columns="timestamp").assign(propensity=0.25)
    assert load("health", trial).content.adoptions["propensity"].eq(0.25).all()
    with pytest.raises(InputError, match="line 2: a propensity"):
        load("health", trial.assign(propensity=25))


@pytest.mark.parametrize("form", ["{}, {}", "{};{}", "['{}', '{}']"])
def test_listed_values_are_features(form):
    kinds = [form.format("ABCD"[n % 4], "ABCD"[(n + 1 + n // 4 % 3) % 4]) for n in range(20)]
    pd.DataFrame({"item_id": range(1, 21), "kind": kinds}).to_csv("items.csv", index=False)
    assert side_features(load("dae", RATINGS).content).items.shape == (20, 4)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("红楼梦 The Movie (1999)", "gbk"),
        ("Солярис", "cp1251"),
        ("Żółta książka", "cp1250"),
        ("千と千尋の神隠し", "shift_jis"),
        ("기생충", "euc_kr"),
    ],
)
def test_another_encoding_is_asked_for_and_applies_only_where_it_is_needed(title, encoding):
    Path("items.csv").write_text(f"item_id,title\n2,Plain\n1,{title}\n", encoding=encoding)
    with pytest.raises(InputError, match=r"items.csv, line 3: .*-p encoding"):
        load("dae", RATINGS.replace("u1", "José"))
    data = load("dae", encoding=encoding).content
    assert (data.items["title"][0], data.users["user_id"][0]) == (title, "José")


def test_a_stray_byte_in_utf8_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"line 242: .*encoding"):
        load("dae", CSV.replace("u1,", "José,").encode() + b"Jos\xe9,1,3\n")


@pytest.mark.parametrize("title", ["Amélie", "Größe 2½ – «neu»", "L’été", "Ça", "Ærø £5", "São João", "Nº 5™"])
def test_western_text_is_still_read(title):
    Path("items.csv").write_text(f"item_id,title\n1,{title}\n", encoding="cp1252")
    assert load("dae", RATINGS).content.items["title"][0] == title


def test_quotes_after_a_backslash():
    Path("items.csv").write_text('"ISBN";"Title"\n"1";"The \\"Blue\\" Room; a tale"\n')
    assert load("dae", RATINGS).content.items["title"][0] == 'The "Blue" Room; a tale'


def test_a_table_in_two_forms_must_have_the_same_rows():
    RATINGS.to_excel("ratings.xlsx", index=False)
    assert digest("dae", RATINGS) == digest("dae", data="ratings.xlsx")
    with pytest.raises(InputError, match=r"ratings.csv and ratings.xlsx"):
        load("dae", RATINGS[:100])
    assert load("dae", data="ratings.csv").content.sizes["rows"] == 100


def test_an_optional_table_that_is_something_else_is_named_and_left_out():
    Path("ratings.dat").write_text(BODY.replace(",", "::").replace("\n", "::5\n"))
    Path("users.dat").write_text("u1::9170\n")
    dataset = load("dae")
    assert list(dataset.content.users) == ["user_id"] and "users.dat was left out" in dataset.reading.notes[0]


def test_a_good_rating_follows_the_scale():
    assert [good_rating(pd.DataFrame({"rating": [1, top]})) for top in (4.5, 5, 10, 95)] == [3, 3, 6, 60]


SHOP = """InvoiceNo,StockCode,Description,Quantity,InvoiceDate,UnitPrice,CustomerID
1,A,MUG,2,2024-01-01 10:00,2.5,17.0
1,A,MUG,1,2024-01-01 10:00,2.5,17.0
1,B,TEA,1,2024-01-01 10:00,1.5,17.0
C2,A,damaged,(1),2024-01-02 10:00,2.5,17.0
3,A,MUG (OLD),1,2024-01-03 10:00,2.5,
3,C,,1,2024-01-03 10:00,2.5,
4,A,MUG,5,2024-01-04 10:00,2.5,17.0
"""


def test_a_shop_s_export_gives_orders_and_purchases():
    orders = load("cprfa", SHOP.encode()).content
    assert orders.sets.tolist() == [[0, 0], [0, 1], [1, 0], [1, 2], [2, 0]] and not len(orders.links)
    assert orders.items["title"].tolist() == ["MUG", "TEA", ""]
    assert orders.dropped == {"return, or a quantity of 0": 1, "repeated line of an order": 1}
    dataset = load("dae", data="orders.csv")
    assert dataset.content.ratings[["item", "rating"]].to_numpy().tolist() == [[0, 3], [0, 5], [1, 1]]
    assert dataset.content.dropped == orders.dropped | {"blank user_id": 2}
    assert dataset.content.has_repeats and dataset.reading.unread == {"orders.csv": ["UnitPrice"]}


def test_the_title_of_a_review_is_not_that_of_its_item():
    assert "title" not in load("dae", RATINGS.assign(title=[f"Review {n}" for n in range(N)])).content.items


LINES = PAIRS.assign(order_id=np.arange(N) // 4, user_id=np.arange(N) // 4 % 20 + 1, item_id=np.arange(N) % 17)
LINES["timestamp"] = WHEN[LINES["order_id"]].to_numpy()


@pytest.mark.parametrize(
    ("chapter", "table", "remedy"),
    [
        ("cprfa", LINES.assign(product_id=LINES["item_id"], item_id=range(N)), "item_id=product_id"),
        ("cprfa", LINES.assign(product_id=LINES["item_id"], item_id=np.arange(N) % 4), "item_id=product_id"),
        ("cprfa", LINES.assign(Stück=[1, 2, -1] * (N // 3)), "quantity=stück"),
        ("dae", LINES.assign(product_qty=1), "quantity=product_qty"),
        ("dae", LINES.assign(review_score=RATINGS["rating"]), "rating=review_score"),
    ],
)
def test_a_column_that_would_change_the_orders_is_asked_about(chapter, table, remedy):
    with pytest.raises(InputError, match=remedy):
        load(chapter, table)
    assert load(chapter, columns=remedy).content.sizes["items"] == 17


def test_orders_as_tills_write_them():
    first_lines = LINES.astype(str).mask(
        LINES["order_id"].duplicated().to_numpy()[:, None] & [True, False, False, True], ""
    )
    assert digest("dae", first_lines) == digest("dae", LINES) and digest("cprfa", first_lines) == digest("cprfa", LINES)
    assert load("cprfa", LINES.assign(order_id=LINES["order_id"] % 5)).content.sizes["orders"] == 60
    assert load("cprfa", LINES.astype(str).replace({"order_id": {"7": "NULL"}})).content.dropped == {
        "blank order_id": 4
    }
    assert (
        load("dae", LINES.assign(user_id=LINES["user_id"].where(LINES.index < 120, 0))).content.dropped["blank user_id"]
        == 120
    )


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (WHEN.dt.strftime("%d%m%y"), "-p dates"),
        (WHEN.dt.strftime("%y%m%d%H%M%S"), None),
        (["9999-12-31", *WHEN[1:]], "no date"),
    ],
)
def test_times_that_would_be_put_in_a_wrong_order_are_refused(times, message):
    with pytest.raises(InputError, match=message):
        load("dae", RATINGS.assign(timestamp=times))


def test_blank_ratings_can_be_dropped_and_a_position_orders_a_session():
    with pytest.raises(InputError, match="not_rated blank"):
        load("dae", RATINGS.assign(rating=["N/A", "", *RATINGS["rating"][2:]]))
    assert digest("dae", not_rated="blank") == digest("dae", RATINGS[2:])
    session = pd.DataFrame({"session_id": 1, "position": [10, 2, 3], "item_id": list("abc")})
    assert load("word2vec", session).content.plays["item"].tolist() == [1, 2, 0]
