"""The figures of the lessons across papers."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from _ext import lessons
from _ext.lessons import Contest
from reprolib.report import plots

STEPS = {"as-published": "as published", "paper": "tuned", "strict": "strict"}
KINDS = ("the paper's model", "recommended", "simple", "other")


def rankings(contests: Sequence[Contest]) -> Figure:
    figure, axes = _grid(len(contests), 2.0)
    for ax, contest in zip(axes, contests, strict=True):
        ranks = pd.DataFrame({label: contest.merits(under).mean(axis=1) for under, label in STEPS.items()})
        ranks = ranks.rank(ascending=False, method="first")
        for model, places in ranks.iterrows():
            is_papers = model == contest.overview.name
            colour = plots.COLOURS[0] if is_papers else "0.55"
            ax.plot(places, marker="o", markersize=4, color=colour, linewidth=2.4 if is_papers else 1)
            ax.annotate(model, (2, places.iloc[-1]), (6, 0), textcoords="offset points", va="center", fontsize=8)
        ax.set(title=contest.label, xlim=(-0.25, 2.65), ylim=(len(ranks) + 0.4, 0.6), ylabel="rank")
        ax.set(yticks=range(1, len(ranks) + 1), xlabel="recipe and protocol")
        ax.grid(visible=False)
    return figure


def movement(rows: pd.DataFrame) -> Figure:
    shares = {name: 100 * rows[name] for name in ("mean", "low", "high")}
    plots.dots(rows.assign(**shares, title="pairs of models that change order, %"), "change", "title", "contest")


def simple_leads(rows: pd.DataFrame) -> Figure:
    figure, (ax,) = plots.panels(1, 1.1 + 0.15 * len(rows))
    names = list(rows["contest"].unique())
    for number, (protocol, shown) in enumerate(rows.groupby("protocol")):
        height, colour = shown["contest"].map(names.index) + 0.36 * number - 0.18, plots.COLOURS[number]
        ax.hlines(height, shown["low"], shown["high"], color=colour)
        ax.plot(shown["mean"], height, plots.MARKERS[number], color=colour, markersize=4.5, label=protocol)
    ax.set_xscale("symlog", linthresh=0.1)
    ax.set_xticks([-1, -0.1, 0, 0.1, 1, 10])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.axvline(0, color="0.25", linewidth=0.9)
    ax.set_yticks(range(len(names)), names)
    ax.set(ylim=(len(names) - 0.5, -0.5), xlabel="lead of the simple model over the paper's")
    return plots.finish(figure)


def quality_and_cost(contests: Sequence[Contest]) -> Figure:
    figure, axes = _grid(len(contests), 2.5)
    for ax, contest in zip(axes, contests, strict=True):
        rows = lessons.costs(contest)
        kind = rows["role"].map({"paper": KINDS[0], "recommended": KINDS[1]}).fillna(KINDS[3])
        kind = kind.mask(rows["model"].isin(contest.task.simple), KINDS[2])
        for number, name in enumerate(KINDS):
            shown, colour = rows[kind == name], "0.6" if name == "other" else plots.COLOURS[number]
            ax.vlines(shown["seconds"], shown["low"], shown["high"], color=colour, linewidth=1)
            ax.plot(shown["seconds"], shown["mean"], plots.MARKERS[number], color=colour, markersize=5, label=name)
        best = rows[kind == KINDS[2]].sort_values("mean", ascending=contest.task.lower_is_better).iloc[0]
        place = best["seconds"], best["mean"]
        ax.annotate(best["model"], place, (-3, 5), textcoords="offset points", ha="right", fontsize=8)
        ax.set(title=contest.label, xscale="log", xlabel="CPU seconds", ylabel=contest.task.metric)
        ax.margins(0.3, 0.15)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_inverted(contest.task.lower_is_better)
    return plots.finish(figure)


def _grid(count: int, height: float) -> tuple[Figure, list[Axes]]:
    rows = (count + 1) // 2
    figure, axes = plots.panels(2, rows * height, rows=rows)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]
