"""From a shop's order lines to both kinds of list."""

import io
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from typer.testing import CliRunner

import reprolib
from reprolib import InputError, Study
from reprolib.cli import app
from reprolib.models.recommender import ListWarning
from reprolib.tasks.links import Graph
from reprolib.tasks.links.baselines import CoOccurrence
from reprolib.tasks.links.baskets import Baskets
from reprolib.tasks.links.evaluation import evaluate
from reprolib.tasks.links.graph import Pairs
from reprolib.tasks.links.splits import Stage
from reprolib.testing import check_model

FEW = {"profile": "quick", "repeats": 2, "trials": 1, "jobs": 1}


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def lines():
    """Customer c is in the habit of buying three products, and each product is bought with its twin."""
    rng, rows = np.random.default_rng(0), []
    for order in range(900):
        customer = rng.integers(60)
        firsts = {(7 * customer + 3 * rng.integers(3)) % 40, rng.integers(40)}
        day = pd.Timestamp("2024-01-01") + pd.Timedelta(hours=6 * order)
        rows += [(order, f"{customer}.0", f"p{n:02}{twin}", f"Thing {n}{twin}", day) for n in firsts for twin in "ab"]
    return pd.DataFrame(rows, columns=["Invoice", "Customer", "SKU", "Description", "Date"])


@pytest.fixture(scope="module")
def shop(lines, tmp_path_factory, text_encoder):
    folder, studies = tmp_path_factory.mktemp("shop"), {}
    lines.to_csv(folder / "export.csv", index=False)
    models = {"cprfa": "recommended,co-occurrence,popularity,cprfa", "dae": "recommended,buy-again,popularity,dae"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(folder / "cache"))
        for chapter, more in {"cprfa": {"text_encoder": text_encoder}, "dae": {}}.items():
            places = {"data": str(folder / "export.csv"), "results_dir": folder / chapter}
            studies[chapter] = study = Study(chapter, models=models[chapter], **places, **FEW, **more)
            study.run("strict")
            study.save()
    return studies


def test_each_product_lists_what_is_bought_with_it(shop):
    for model in ("recommended", "co-occurrence"):
        outcome = command("recommend", shop["cprfa"].folder, "--all", "-k", 1, "--model", model)
        lists = pd.read_csv(io.StringIO(outcome.stdout))
        assert len(lists) == 80 and (lists["query"].str[:3] == lists["item_id"].str[:3]).all()
        assert (lists["query"] != lists["item_id"]).all() and lists["title"].str.startswith("Thing").all()
        assert "new links" not in outcome.stderr
    assert "p00b" not in set(reprolib.load(shop["cprfa"].folder).recommend("p00a", seen="drop")["item_id"])


def test_a_new_product_borrows_the_orders_of_those_that_read_like_it(shop):
    served = reprolib.load(shop["cprfa"].folder, "recommended")
    assert "p07b" in set(served.recommend(features={"title": "Thing 7a"}, k=3)["item_id"])


def test_each_customer_s_list_may_hold_what_they_buy_again(shop, lines):
    bought = lines.groupby("Customer")["SKU"].agg(set)
    for model in ("recommended", "buy-again"):
        served = reprolib.load(shop["dae"].folder, model)
        lists = served.recommend(all=True, k=6).groupby("query")["item_id"].agg(set)
        habits = {f"{c}.0": {f"p{(7 * c + 3 * n) % 40:02}{twin}" for n in range(3) for twin in "ab"} for c in range(60)}
        assert np.mean([len(lists[customer] & habits[customer]) / 6 for customer in habits]) > 0.8
        assert not set(served.recommend(5, seen="drop")["item_id"]) & bought["5.0"]
        assert served.recommend(history=["p01a", "p02a", "p01a", "p01a"], k=2)["item_id"].isin(["p01a"]).any()


def test_orders_are_split_by_date_and_only_rankers_run(shop, lines):
    stage = shop["cprfa"].task.split("strict")
    parts = stage.validation.training.baskets, stage.validation.orders, stage.test.orders
    assert parts[0].time.max() < parts[1].time.min() <= parts[1].time.max() < parts[2].time.min()
    assert sum(map(len, parts)) == 900 and len(parts[2]) == 120
    training, held_out = shop["dae"].task.split("strict").test
    assert training.log.time.max() < held_out.log.time.min() and len(training.log) + len(held_out.log) == len(lines)
    assert {entry.model.goal for entry in shop["dae"].entries} == {"ranking"}


@pytest.mark.parametrize(
    ("chapter", "name"),
    [
        ("cprfa", "co-occurrence"),
        ("cprfa", "recommended"),
        ("dae", "buy-again"),
        ("dae", "recommended"),
        ("dae", "item-knn"),
        ("dae", "svd"),
    ],
)
def test_the_models_keep_their_contract_on_orders(shop, chapter, name):
    assert check_model(shop[chapter].lineup.entry(name, "ranking").model, shop[chapter]) is None


def test_check_says_which_protocols_run(lines):
    lines.assign(Price=1.5).to_csv("export.csv", index=False)
    facts = json.loads(command("check", "cprfa", "export.csv", "--json").stdout)
    assert {name: one["runs"] for name, one in facts["protocols"].items()} == {
        "paper": False,
        "strict": True,
        "cold": False,
    }
    assert facts["unread"] == {"export.csv": ["Customer", "Price"]} and facts["orders"] == 900


def test_orders_with_no_titles_dates_or_customers_run_without_the_models_that_read_text(lines):
    lines[["Invoice", "SKU"]].to_csv("export.csv", index=False)
    study = Study("cprfa", data="export.csv", results_dir="out", **FEW)
    study.run()
    study.save()
    assert {"co-occurrence", "recommended"} < set(study.results.roles) and "cprfa" not in study.results.roles
    assert reprolib.load("out").recommend("p03a", k=1)["item_id"].item() == "p03b"


def test_only_and_exclude_narrow_a_list_and_an_empty_one_says_why(shop):
    folder, served = shop["dae"].folder, reprolib.load(shop["dae"].folder)
    Path("stock.csv").write_text("SKU;On hand\np01a;3\np02a;1\np03a;9\nnew;1\n")
    Path("fees.txt").write_text("p02a\n")
    outcome = command("recommend", folder, "--all", "--only", "stock.csv", "--exclude", "fees.txt", "--output", "l.csv")
    assert outcome.stdout == "" and "'new'" in outcome.stderr
    lists = pd.read_csv("l.csv", dtype={"query": str})
    assert len(lists) == 120 and set(lists["item_id"]) == {"p01a", "p03a"}
    same = served.recommend(all=True, only=["p01a", "p02a", "p03a"], exclude=Path("fees.txt"))
    pd.testing.assert_frame_equal(lists, same, check_dtype=False)
    with pytest.warns(ListWarning, match="--seen keep"):
        assert served.recommend("0", only="p00a", seen="drop").empty
    assert (
        "leave no item"
        in command("recommend", folder, "--for", "0", "--only", "fees.txt", "--exclude", "fees.txt").stderr
    )
    with pytest.raises(InputError, match="look like 'p00a'"):
        served.recommend("0", exclude=["Thing 0a"])


def baskets(*orders, width=12):
    cells = np.array([(row, product) for row, order in enumerate(orders) for product in order], np.int32).T
    return Baskets(sparse.csr_array((np.ones(cells.shape[1], np.float32), tuple(cells)), (len(orders), width)), None)


def test_the_precision_of_a_product_s_list_by_hand(products):
    """Product 0 lists 1 to 5 first. Its two test lines find 1 and 2 of those, out of 2 and 3 other products."""
    size = len(products)
    earlier, later = baskets(range(6), range(11), width=size), baskets([0, 1, 99], [0, 1, 2, 50], width=size)
    graph = Graph(earlier.links(), np.ones(size, bool), True, baskets=earlier)
    stage = Stage(graph, later.links(), Pairs(np.array([0, 0]), np.array([1, 7]), np.array([True, False])), later)
    units = evaluate(CoOccurrence(products).fit(graph), stage, 0.0, 100, 0).query("unit == 0").set_index("metric")
    assert units.loc[["precision@5", "precision@10", "recall@10"], "value"].tolist() == pytest.approx([0.3, 0.15, 0.6])
    assert units.loc[["precision@10", "recall@10"], "weight"].tolist() == [2, 5]


def test_memory_follows_the_lines_and_not_the_pairs():
    whole = baskets(range(6000), width=6000)  # 36 million pairs
    tracemalloc.start()
    links = whole.links()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(links) == 60_000 and peak < 80e6


def test_a_shop_whose_customers_have_all_bought_everything_is_served():
    rng = np.random.default_rng(0)
    rows = [
        (order, order % 12, item, 10**9 + 40_000 * order) for order in range(400) for item in rng.permutation(4)[:2]
    ]
    pd.DataFrame(rows, columns=["order_id", "user_id", "item_id", "timestamp"]).to_csv("tiny.csv", index=False)
    assert len(Study("dae", data="tiny.csv", models="dae", **FEW).fit("dae").recommend(1)) == 4
