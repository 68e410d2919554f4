"""One look for every figure: a colour-blind safe palette, a marker for each colour, and intervals drawn."""

import textwrap
from collections.abc import Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

COLOURS = sns.color_palette("colorblind")
MARKERS = "osD^vPX*<>"
WIDTH = 8.0
CLAIMED = (0.0, 0.62, 0.45, 0.12)


def panels(
    count: int = 1, height: float = 3.2, share_y: bool = False, widths: Sequence[float] | None = None, rows: int = 1
) -> tuple[Figure, list[Axes]]:
    sns.set_theme(style="whitegrid", palette=COLOURS, font_scale=0.85, rc={"text.parse_math": False, "figure.dpi": 110})
    figure, axes = plt.subplots(
        rows, count, figsize=(WIDTH, height), sharey=share_y, width_ratios=widths, squeeze=False, layout="constrained"
    )
    return figure, list(axes.flat)


def legend(figure: Figure) -> None:
    """One legend above all panels."""
    entries = {
        label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside upper center", ncols=min(len(entries), 6), frameon=False)


def dots(rows: pd.DataFrame, by: str, panel: str = "metric", y: str = "model", zero_line: bool = False) -> None:
    """Each row's ``mean`` with its ``low`` and ``high``: a line for each ``y``, a colour for each ``by``.

    Rows of a claim have ``above`` and ``below``, and the range that it claims is tinted.
    """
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
    if len(groups) > 1:
        legend(figure)
    plt.show()


def lines(ax: Axes, rows: pd.DataFrame, x: str, y: str, by: str, order: Sequence[str] | None = None) -> None:
    """A line for each value of ``by``, with a band where the rows have ``low`` and ``high``."""
    for number, group in enumerate(rows[by].unique() if order is None else order):
        shown, colour = rows[rows[by] == group], COLOURS[number % len(COLOURS)]
        if shown.empty:
            continue
        ax.plot(shown[x], shown[y], marker=MARKERS[number % len(MARKERS)], markersize=3.5, color=colour, label=group)
        if "low" in shown:
            ax.fill_between(shown[x], shown["low"], shown["high"], color=colour, alpha=0.2, linewidth=0)
    ax.set_xlabel(x)
    ax.locator_params(axis="x", integer=True)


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
