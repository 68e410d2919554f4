"""How good the served lists are in the month after a shop's export ends.

Run as: python benchmarks/shop_lists.py online-retail.csv.gz

Both chapters run at `quick` on the Online Retail lines from before November 2011. Their lists are then scored against
that month with pandas alone, so that the figures share no code with the package's own.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from reprolib.data.csv_output import csv_bytes
from reprolib.storage import write_files

START, END = "2011-11-01", "2011-12-01"
BASELINES = {"cprfa": "co-occurrence", "dae": "buy-again"}
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"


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


if __name__ == "__main__":
    export, table = pd.read_csv(sys.argv[1], dtype=str, keep_default_na=False), []
    month = export[export["InvoiceDate"].between(START, END, inclusive="left") & (export["Quantity"].astype(int) > 0)]
    with tempfile.TemporaryDirectory() as folder:
        export[export["InvoiceDate"] < START].to_csv(data := Path(folder, "shop.csv"), index=False)
        for (chapter, baseline), measure in zip(BASELINES.items(), (co_purchases_covered, precision), strict=True):
            out, file = Path(folder, chapter), Path(folder, "lists.csv")
            options = {"data": data, "profile": "quick", "results_dir": out, "models": f"recommended,{baseline}"}
            reprolib("run", chapter, *(word for pair in options.items() for word in ("-p", *pair)))
            for model in (baseline, "recommended"):
                seconds = reprolib("recommend", out, "--all", "--model", model, "--output", file)
                lists = pd.read_csv(file, dtype=str, keep_default_na=False)
                figures = {
                    "value": measure(lists, month),
                    "lists": lists["query"].nunique(),
                    "seconds": round(seconds, 1),
                }
                table.append(
                    {"chapter": chapter, "model": model, "measure": measure.__name__.replace("_", " "), **figures}
                )
                print(table[-1], flush=True)
    write_files(RESULTS, {"shop_lists.csv": csv_bytes(pd.DataFrame(table))})
