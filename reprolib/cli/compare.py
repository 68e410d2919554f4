"""A comparison of models as text, Markdown, LaTeX or CSV."""

import math
import re

import pandas as pd
from tabulate import tabulate

from reprolib.data.csv_output import csv_bytes
from reprolib.metrics import LOWER_IS_BETTER
from reprolib.report.display import with_interval

STYLES = {"text": "simple", "markdown": "github", "latex": "latex_booktabs"}


def written(table: pd.DataFrame, form: str) -> str:
    if form == "csv":
        return csv_bytes(table).decode().rstrip("\n")
    metric, protocol, against = table.iloc[0][["metric", "protocol", "against"]]
    rows = [["model", metric, f"minus {against}", "standing"]]
    for row in table.itertuples():
        low, high = row.difference_low, row.difference_high
        standing = "" if row.model == against else "level" if math.isfinite(high - low) else "unknown"
        if low > 0 or high < 0:
            standing = "better" if (high < 0) == (metric in LOWER_IS_BETTER) else "worse"
        figures = with_interval(row.mean, row.low, row.high, ".4f"), with_interval(row.difference, low, high, "+.4f")
        cells = [row.model, *figures, f"{standing} (unpaired)" if row.paired is False else standing]
        rows.append([cell.replace("\N{NO-BREAK SPACE}", " ") for cell in cells])
    if form == "markdown":
        rows = [[re.sub(r"([\\|*_<`$&]|\](?=\())", r"\\\1", cell) for cell in row] for row in rows]
    note = (
        f"Test {metric} under {protocol}, where {'lower' if metric in LOWER_IS_BETTER else 'higher'} is better, "
        f"with 95% intervals. A model is level with {against} if the interval of their paired difference holds 0."
    )
    if any(row[-1].startswith("unknown") for row in rows):
        note += " One repeat gives no interval, so run two or more to learn a standing."
    if left_out := table.attrs.get("left_out"):
        note += f" Left out, for want of this figure: {', '.join(left_out)}. Choose another with --metric."
    shown = tabulate(rows[1:], rows[0], STYLES[form], disable_numparse=True)
    return f"% {note}\n{shown}" if form == "latex" else f"{shown}\n\n{note}"
