"""How good the served lists are in the month after a shop's export ends.

Run as: python benchmarks/shop_lists.py online-retail.csv.gz

Both chapters run at `quick` on the Online Retail lines from before November 2011. Their lists are then scored against
that month with pandas alone, so that the figures share no code with the package's own.

The package's baselines are plain counts with nothing to tune. So each is also counted here with older orders weighing
less, at the half-life that scores best on October.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.data.csv_output import csv_bytes
from reprolib.storage import write_files

VALIDATION_START, START, END = "2011-10-01", "2011-11-01", "2011-12-01"
HALF_LIVES = (7, 15, 30, 60, 120, 240, 480)  # days
BASELINES = {"cprfa": "co-occurrence", "dae": "buy-again"}
MEASURES = {"cprfa": "share of co-purchases covered", "dae": "precision@10"}
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"
Measure = Callable[[pd.DataFrame, pd.DataFrame], float]


def reprolib(*arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("reprolib"), *map(str, arguments)], check=True)
    return time.perf_counter() - started


def co_purchases_covered(lists: pd.DataFrame, month: pd.DataFrame) -> float:
    """The share of the month's ordered pairs in one order whose second product is on the first one's list."""
    lines = month[["InvoiceNo", "StockCode"]].drop_duplicates()
    sizes, shown = lines["InvoiceNo"].value_counts(), lines.merge(lists, left_on="StockCode", right_on="query")
    hits = shown.merge(lines, left_on=["InvoiceNo", "item_id"], right_on=["InvoiceNo", "StockCode"])
    return len(hits) / (sizes * (sizes - 1)).sum()


def precision(lists: pd.DataFrame, month: pd.DataFrame) -> float:
    """The share of a list that its customer bought, over the known customers who came back."""
    bought = month.loc[month["CustomerID"].isin(lists["query"]), ["CustomerID", "StockCode"]].drop_duplicates()
    hits = bought.merge(lists, left_on=["CustomerID", "StockCode"], right_on=["query", "item_id"])
    return len(hits) / 10 / bought["CustomerID"].nunique()


def recency_weighted_lists(baseline: str, lines: pd.DataFrame, half_life: int) -> pd.DataFrame:
    """A baseline's top ten for each product or customer, when an order's weight halves every ``half_life`` days."""
    lines = lines.drop_duplicates(["InvoiceNo", "StockCode"])
    dates = pd.to_datetime(lines["InvoiceDate"])
    weight = 0.5 ** ((dates.max() - dates) / pd.Timedelta(days=half_life)).to_numpy()
    item, items = pd.factorize(lines["StockCode"])
    if baseline == "co-occurrence":
        cells, queries = (pd.factorize(lines["InvoiceNo"])[0], item), items
        scores = (sparse.csr_array((weight, cells)).T @ sparse.csr_array((np.ones(len(item)), cells))).toarray()
        np.fill_diagonal(scores, -1)
    else:
        customer, queries = pd.factorize(lines["CustomerID"])
        scores = sparse.csr_array((weight, (customer, item))).toarray()[queries != ""]
        queries = queries[queries != ""]
        # Popularity orders the products of one order, which tie, and fills a short list.
        scores = np.where(scores > 0, 1 + scores, 0) + 1e-9 * (scores > 0).mean(axis=0)
    return pd.DataFrame({"query": queries.repeat(10), "item_id": items[np.argpartition(-scores, 10)[:, :10].ravel()]})


def tuned_baseline(baseline: str, measure: Measure, sales: pd.DataFrame) -> tuple[str, pd.DataFrame]:
    """The name and the lists of the recency-weighted baseline. No line from November on is read."""
    past = sales[sales["InvoiceDate"] < START]
    is_validation = past["InvoiceDate"] >= VALIDATION_START
    earlier, october = past[~is_validation], past[is_validation]
    best = max(HALF_LIVES, key=lambda days: measure(recency_weighted_lists(baseline, earlier, days), october))
    return f"{baseline} with a half-life of {best} days", recency_weighted_lists(baseline, past, best)


if __name__ == "__main__":
    export, table = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False), []
    sales = export[export["Quantity"].astype(int) > 0]
    month = sales[sales["InvoiceDate"].between(START, END, inclusive="left")]
    with tempfile.TemporaryDirectory() as folder:
        export[export["InvoiceDate"] < START].to_csv(data := Path(folder, "shop.csv"), index=False)
        for (chapter, baseline), measure in zip(BASELINES.items(), (co_purchases_covered, precision), strict=True):
            out, file = Path(folder, chapter), Path(folder, "lists.csv")
            options = {"data": data, "profile": "quick", "results_dir": out, "models": f"recommended,{baseline}"}
            reprolib("run", chapter, *(word for pair in options.items() for word in ("-p", *pair)))
            name, lists = tuned_baseline(baseline, measure, sales)
            compared = {name: (lists, np.nan)}
            for model in (baseline, "recommended"):
                seconds = reprolib("recommend", out, "--all", "--model", model, "--output", file)
                compared[model] = pd.read_csv(file, dtype=str, keep_default_na=False), round(seconds, 1)
            for model in (baseline, name, "recommended"):
                lists, seconds = compared[model]
                figures = {"value": measure(lists, month), "lists": lists["query"].nunique(), "seconds": seconds}
                table.append({"chapter": chapter, "model": model, "measure": MEASURES[chapter], **figures})
                print(table[-1], flush=True)
    write_files(RESULTS, {"shop_lists.csv": csv_bytes(pd.DataFrame(table))})
