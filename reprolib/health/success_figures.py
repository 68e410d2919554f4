"""Figures of success: what a model claims for its picks, and what they achieve."""

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML

from reprolib.health import worlds
from reprolib.health.chapter import Chapter
from reprolib.health.lineup import ROLES
from reprolib.health.measures import BLENDS
from reprolib.health.simulator import Dials
from reprolib.health.success import MEASURED, RANDOM, SELF_GRADED
from reprolib.study import display, plots

RATES = {SELF_GRADED: "self-graded", MEASURED: "measured", RANDOM: "random choice"}
NO_OUTCOMES = "The data has too few outcomes, so the efficacy parts are off."
NO_WORLDS = "Only the simulator has dials: set data to simulated."


def three_rates(intervals: pd.DataFrame, panel: str) -> None:
    """Each model's three rates, with a panel for each value of that column."""
    rows = intervals[intervals["metric"].isin(RATES) & intervals["model"].isin(ROLES)]
    rows = rows.sort_values("metric", key=lambda names: names.map(list(RATES).index), kind="stable")
    plots.dots(rows.assign(rate=rows["metric"].map(RATES), title="success rate, " + rows[panel]), "rate", "title")


def rates(chapter: Chapter) -> HTML | None:
    if not chapter.has_outcomes:
        return display.prose(NO_OUTCOMES)
    three_rates(chapter.results.select(recipe=["tuned"]), "protocol")
    return None


def trade_off(chapter: Chapter) -> HTML | None:
    if not chapter.has_outcomes:
        return display.prose(NO_OUTCOMES)
    figure, axes = plots.panels(len(chapter.with_outcomes), 3.1)
    for ax, protocol in zip(axes, chapter.with_outcomes, strict=True):
        for number, name in enumerate(("health", "recommended")):
            settings = [f"blend={weight:g}" for weight in BLENDS]
            rows = chapter.results.select(protocol=[protocol], recipe=["tuned"], model=[name], setting=settings)
            points = rows[rows["metric"] == MEASURED].merge(
                rows[rows["metric"] == "auc"], on="setting", suffixes=("", "_x")
            )
            style = {"color": plots.COLOURS[number]}
            ax.plot(points["mean_x"], points["mean"], marker=plots.MARKERS[number], markersize=4, label=name, **style)
            ax.vlines(points["mean_x"], points["low"], points["high"], alpha=0.4, **style)
        random = chapter.results.estimate(chapter.tuned("health")._replace(protocol=protocol), RANDOM).mean
        ax.axhline(random, color="0.3", linestyle="--", linewidth=0.9, label="random choice")
        ax.set(xlabel=f"AUC of adoption, {protocol}", ylabel="measured success rate")
    plots.legend(figure)
    plt.show()
    return None


def along_dials(intervals: pd.DataFrame, dial: str) -> None:
    values = {worlds.label(Dials()._replace(**{dial: value})): value for value in worlds.DIALLED[dial]}
    rows = intervals[intervals["setting"].isin(values)]
    rows = rows.assign(**{dial: rows["setting"].map(values)}).sort_values(dial, kind="stable")
    figure, axes = plots.panels(len(worlds.FOLLOWED), 2.9, share_y=True)
    for ax, name in zip(axes, worlds.FOLLOWED, strict=True):
        own = rows[rows["model"] == name]
        plots.lines(ax, own.assign(rate=own["metric"].map(RATES)), dial, "mean", "rate", list(RATES.values()))
        for reference, line in zip(worlds.REFERENCES, (":", "--", "-"), strict=True):
            level = rows[(rows["model"] == reference) & (rows["metric"] == MEASURED)]
            ax.plot(level[dial], level["mean"], line, color="0.3", linewidth=0.9, label=reference)
        ax.set(title=name, xticks=list(values.values()))
    axes[0].set_ylabel("success rate")
    plots.legend(figure)
    plt.show()


def dial(chapter: Chapter, name: str) -> HTML | None:
    if not chapter.has_worlds:
        return display.prose(NO_WORLDS)
    along_dials(chapter.results.intervals(), name)
    return None
