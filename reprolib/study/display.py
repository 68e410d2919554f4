"""Tables and sentences for a notebook or a page. Whatever text they are given stays text."""

import html
import inspect
import math
from collections.abc import Sequence
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown

from reprolib.study.claims import Claim

# MathJax would typeset a title such as $x$; Sphinx and Jupyter each know one of these classes.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def table(rows: pd.DataFrame) -> HTML:
    markup = rows.to_html(index=False, na_rep="", border=0, justify="left")
    return HTML(f'<div class="reprolib-table {NO_MATH}">{markup}</div>')


def prose(*paragraphs: str) -> HTML:
    return HTML(f'<div class="{NO_MATH}">{"".join(f"<p>{html.escape(text)}</p>" for text in paragraphs)}</div>')


def notice(headline: str, *paragraphs: str, command: str = "") -> HTML:
    body = prose(*paragraphs).data + (f"<pre>{html.escape(command)}</pre>" if command else "")
    style = "border-left: 4px solid #de8f05; padding: 0.1em 1em"
    return HTML(f'<div class="{NO_MATH}" style="{style}"><p><strong>{html.escape(headline)}</strong></p>{body}</div>')


def source(*definitions: Any) -> Markdown:
    return Markdown("```python\n" + "\n\n".join(map(inspect.getsource, definitions)) + "```")


def with_interval(mean: float, low: float, high: float, signed: bool = False) -> str:
    if math.isnan(mean):
        return ""
    form = "+.4f" if signed else ".3f"
    return f"{mean:{form}} [{low:{form}},\N{NO-BREAK SPACE}{high:{form}}]"


def figures(intervals: pd.DataFrame, columns: str) -> pd.DataFrame:
    """A row for each model and a column for each value of ``columns``, in the order in which they come."""
    cells = [with_interval(*row) for row in intervals[["mean", "low", "high"]].to_numpy()]
    wide = intervals.assign(cell=cells).pivot(index="model", columns=columns, values="cell")
    return wide.loc[intervals["model"].unique(), intervals[columns].unique()].rename_axis(columns=None).reset_index()


def verdict_overview(claims: Sequence[Claim], judged: pd.DataFrame) -> pd.DataFrame:
    """Each claim's overall verdict under each protocol and recipe."""
    overall = judged[judged["comparison"] == "all"].assign(under=lambda rows: rows["protocol"] + ", " + rows["recipe"])
    wide = overall.pivot(index="claim", columns="under", values="verdict")
    names = {claim.id: f"{claim.id}{'†' * claim.our_reading}" for claim in claims}
    statements = pd.DataFrame({"claim": names, "statement": {claim.id: claim.statement for claim in claims}})
    return statements.join(wide)


def verdict_details(
    judged: pd.DataFrame, labels: Sequence[str] = ("claim", "comparison"), paper_form: str = "{:.2%}"
) -> pd.DataFrame:
    gaps = [with_interval(row.estimate, row.low, row.high, signed=True) for row in judged.itertuples()]
    paper = ["" if math.isnan(value) else paper_form.format(value) for value in judged["paper_value"]]
    details = judged[list(labels)].assign(paper=paper, difference=gaps, verdict=judged["verdict"], note=judged["note"])
    return details if any(paper) else details.drop(columns="paper")
