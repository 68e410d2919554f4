"""One look for every figure: a colour-blind safe palette, a marker for each colour, and intervals drawn."""

import textwrap
import time
from collections.abc import Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import HTML, DisplayHandle
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from reprolib.report.display import prose
from reprolib.report.fonts import legible
from reprolib.study.results import Results

COLOURS = sns.color_palette("colorblind")
MARKERS = "osD^vPX*<>"
WIDTH = 8.0
SECONDS_BETWEEN_DRAWINGS = 1.0
CLAIMED = (0.0, 0.62, 0.45, 0.12)


def panels(
    count: int = 1, height: float = 3.2, share_y: bool = False, widths: Sequence[float] | None = None, rows: int = 1
) -> tuple[Figure, list[Axes]]:
    sns.set_theme(style="whitegrid", palette=COLOURS, font_scale=0.85, rc={"text.parse_math": False, "figure.dpi": 110})
    figure, axes = plt.subplots(
        rows,
        max(count, 1),
        figsize=(WIDTH, height),
        sharey=share_y,
        width_ratios=widths,
        squeeze=False,
        layout="constrained",
    )
    plt.close(figure)  # so that a notebook shows it once, as the value of a cell
    return figure, list(axes.flat)


def style(number: int) -> dict[str, Any]:
    """The colour and the marker of the series with this number."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def finish(figure: Figure, legend: bool = True) -> Figure | HTML:
    """The figure with one legend above its panels and a font for every script, or a sentence if it is empty."""
    if not any(_has_marks(ax) for ax in figure.axes):
        return prose()
    for ax in figure.axes:
        if ax.get_title() and not (_has_marks(ax) or ax.collections):
            ax.text(0.5, 0.5, "not run", transform=ax.transAxes, ha="center", color="0.4", backgroundcolor="white")
    entries = {
        label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    if legend and entries:
        columns = min(len(entries), 6 if max(map(len, entries)) <= 12 else 5)
        figure.legend(entries.values(), entries, loc="outside upper center", ncols=columns, frameon=False)
    for text in (text for text in figure.findobj(Text) if not text.get_text().isascii()):
        lines, families = legible(text.get_text().splitlines())
        text.set(text="\n".join(lines), fontfamily=families)
    return figure


class LiveCurve:
    """Draws a learning curve while a model trains, as in ``model.fit(split, watch=LiveCurve())``."""

    def __init__(self) -> None:
        self.handle, self.due = DisplayHandle(), 0.0

    def __call__(self, curve: pd.DataFrame, is_whole: bool) -> None:
        if time.monotonic() < self.due and not is_whole:
            return
        figure, axes = panels(len(columns := curve.columns.drop("epoch")), 2.5)
        for ax, column in zip(axes, columns, strict=False):
            lines(ax, curve.assign(line=column), "epoch", column, "line")
            ax.set_ylabel("training loss" if column == "loss" else column)
        (self.handle.update if self.due else self.handle.display)(figure)
        self.due = time.monotonic() + SECONDS_BETWEEN_DRAWINGS


def comparison(results: Results, metrics: Sequence[str], by: str = "protocol", **allowed: Any) -> Figure | HTML:
    """Every model's figures with their intervals, among the rows that ``Results.select`` allows.

    Colours stand for the `protocol`, `recipe` or `slice`, or with `condition` for the first two together.
    """
    rows = results.select(**allowed, metric=metrics, model=results.roles)
    return dots(
        rows.assign(slice=rows["slice"].replace("", "all"), condition=rows["protocol"] + ", " + rows["recipe"]), by
    )


def training_curves(curves: pd.DataFrame, highest_loss: float = np.inf, **labels: str) -> Figure | HTML:
    """A panel for each column of the `curves` table that is given a label, and a line for each model."""
    figure, axes = panels(len(labels), 3.3)
    for ax, (column, label) in zip(axes, labels.items(), strict=True):
        if len(curves):
            lines(ax, curves[np.isfinite(curves["loss"])], "epoch", column, "model", curves["model"].unique())
        ax.set_ylabel(label)
        if column == "loss" and ax.get_ylim()[1] > highest_loss:
            ax.set_ylim(0, highest_loss)
    return finish(figure)


def dots(
    rows: pd.DataFrame, by: str, panel: str = "metric", y: str = "model", zero_line: bool = False
) -> Figure | HTML:
    """Each row's ``mean`` with its ``low`` and ``high``: a line for each ``y``, a colour for each ``by``.

    Rows of a claim have ``above`` and ``below``, and the range that it claims is tinted.
    """
    if rows.empty:
        return prose()
    names, groups, titles = (list(rows[column].unique()) for column in (y, by, panel))
    line = max(0.14 + 0.08 * len(groups), 0.18 * max(name.count("\n") + 1 for name in names))
    figure, axes = panels(len(titles), 1.1 + len(names) * line, share_y=True)
    for ax, title in zip(axes, titles, strict=True):
        for number, group in enumerate(groups):
            shown = rows[(rows[panel] == title) & (rows[by] == group)]
            height = shown[y].map(names.index).to_numpy(float) + (number - (len(groups) - 1) / 2) * 0.7 / len(groups)
            ax.hlines(height, shown["low"], shown["high"], color=COLOURS[number], linewidth=1.4)
            ax.plot(shown["mean"], height, MARKERS[number], color=COLOURS[number], markersize=4.5, label=group)
        _frame(ax, rows[rows[panel] == title], zero_line)
        for stripe in range(0, len(names), 2):
            ax.axhspan(stripe - 0.5, stripe + 0.5, color="0.95", zorder=0, linewidth=0)
        if "above" in rows:
            claimed = rows[rows[panel] == title].drop_duplicates(y)
            start, end = (claimed[side].clip(*ax.get_xlim()) for side in ("above", "below"))
            ax.barh(claimed[y].map(names.index), end - start, 1, start, color=CLAIMED, linewidth=0, zorder=0.2)
        ax.grid(axis="y", visible=False)
        ax.set_xlabel(textwrap.fill(title, 66 // len(titles)))
    axes[0].set_yticks(range(len(names)), names)
    axes[0].set_ylim(len(names) - 0.5, -0.5)
    return finish(figure, legend=len(groups) > 1)


def lines(
    ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str, order: Sequence[str] | None = None, bars: bool = False
) -> None:
    """A line for each value of ``by``, with a band, or ``bars``, where the rows have ``low`` and ``high``."""
    for number, group in enumerate(rows[by].unique() if order is None else order):
        shown, colour = rows[rows[by] == group], style(number)["color"]
        if shown.empty:
            continue
        ax.plot(shown[x], shown[y], markersize=3.5, label=group, **style(number))
        if bars:
            ax.vlines(shown[x], shown["low"], shown["high"], color=colour, linewidth=0.9, alpha=0.7)
        elif "low" in shown:
            ax.fill_between(shown[x], shown["low"], shown["high"], color=colour, alpha=0.2, linewidth=0)
    ax.set_xlabel(x)
    ax.locator_params(axis="x", integer=bool((rows[x].astype(float) % 1 == 0).all()))


def _has_marks(ax: Axes) -> bool:
    """A rule across the panel, such as the level of chance, is no mark."""
    lines = [
        line
        for line in ax.lines
        if type(line) is Line2D and line.get_transform() is ax.transData and np.size(line.get_xdata())
    ]
    points = [marks for marks in ax.collections if isinstance(marks, PathCollection) and np.size(marks.get_offsets())]
    return bool(lines or points or ax.images or ax.patches or ax.texts)


def _frame(ax: Axes, rows: pd.DataFrame, zero_line: bool) -> None:
    """A very wide interval runs off the panel rather than squeezing all the others."""
    anchors = np.append(rows["mean"], [0] * zero_line)
    if zero_line:
        ax.axvline(0, color="0.25", linewidth=0.9)
    widths = rows["high"] - rows["low"]
    ordinary = rows[np.isfinite(widths) & (widths <= max(np.ptp(anchors) / 2, 4 * widths.median()))]
    ends = np.concatenate([anchors, ordinary["low"], ordinary["high"]])
    margin = max(np.ptp(ends), 1e-3) / 20
    ax.set_xlim(ends.min() - margin, ends.max() + margin)
    ax.locator_params(axis="x", nbins=4 if len(ax.figure.axes) < 3 else 3, steps=[1, 2, 5, 10])
