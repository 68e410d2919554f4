"""How tables and sentences look in a notebook or on a page. Whatever text they are given stays text."""

import html
import inspect
import math
from typing import Any

import pandas as pd
from IPython.display import HTML, Markdown

from reprolib.study.intervals import Estimate

# MathJax would typeset a title such as $x$; Sphinx and Jupyter each know one of these classes.
NO_MATH = "tex2jax_ignore mathjax_ignore"
NOT_RUN = "This run has nothing to show here: it lacks the models, the protocol or the data that this needs."


class Table(pd.DataFrame):
    """A DataFrame that a notebook shows whole and without its index, or as a sentence if it is empty."""

    def _repr_html_(self) -> str:
        if self.empty:
            return prose(NOT_RUN).data
        markup = self.rename_axis(columns=None).to_html(index=False, na_rep="", border=0, justify="left")
        return f'<div class="reprolib-table {NO_MATH}">{markup}</div>'


def prose(*paragraphs: str) -> HTML:
    """The paragraphs that are not blank, or else a sentence that says why there are none."""
    shown = [text for text in paragraphs if text] or [NOT_RUN]
    return HTML(f'<div class="{NO_MATH}">{"".join(f"<p>{html.escape(text)}</p>" for text in shown)}</div>')


def notice(headline: str, *paragraphs: str, command: str = "") -> HTML:
    body = prose(*paragraphs).data + (f"<pre>{html.escape(command)}</pre>" if command else "")
    style = "border-left: 4px solid #de8f05; padding: 0.1em 1em"
    return HTML(f'<div class="{NO_MATH}" style="{style}"><p><strong>{html.escape(headline)}</strong></p>{body}</div>')


def source(*definitions: Any) -> Markdown:
    """The code of these classes and functions."""
    return Markdown("```python\n" + "\n\n".join(map(inspect.getsource, definitions)) + "```")


def with_interval(mean: float, low: float, high: float, form: str = ".3f") -> str:
    """A single repeat has no interval, so its figure stands alone."""
    if math.isnan(mean):
        return ""
    return f"{mean:{form}}" + f" [{low:{form}},\N{NO-BREAK SPACE}{high:{form}}]" * math.isfinite(high - low)


def gap(difference: Estimate | None) -> str:
    return with_interval(difference.mean, *difference.interval(), form="+.4f") if difference else ""


def standing(difference: Estimate, lower_is_better: bool = False) -> str:
    low, high = difference.interval()
    if low <= 0 <= high:
        return "not distinguishable from"
    return "ahead of" if (high < 0) == lower_is_better else "behind"
